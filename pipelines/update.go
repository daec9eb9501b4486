package pipelines

import (
	"cmp"
	"context"
	"fmt"

	"condp/internal/calendar"
	"condp/internal/predict"
	"condp/internal/prose"
	"condp/internal/reader"
	"condp/internal/runs"
	"condp/internal/store"
	"condp/internal/work"
	"condp/pipelines/internal/driver"
	"condp/pipelines/internal/report"
	"condp/pipelines/internal/stages"
	"condp/schemas/fault"
	"condp/schemas/run"
	"condp/schemas/table"
)

// Update writes a run that has the model and the environments of the run in from, with the rows of data taken into
// their codes and states. With rebuild, the environments of data start afresh. It does not depend on from afterwards.
func Update(ctx context.Context, from string, data Data, rebuild bool, o Options) (Outcome, error) {
	d, b, heritage, err := succeed(ctx, from, o)
	if err != nil {
		return Outcome{}, err
	}
	paths := b.Folder.Paths()
	if kept, err := b.HasStates(ctx); err != nil || !kept {
		return Outcome{}, cmp.Or(err, lackOfStates(b))
	}
	if err := b.Run.Check(ctx, string(paths.Codes), string(paths.Parameters), string(paths.Health), string(paths.Diagnostics)); err != nil {
		return Outcome{}, err
	}
	// What was found of the model as a whole bears on its forecasts still.
	heritage.diagnostics = []table.Diagnostic{}
	err = table.Each(ctx, paths.Diagnostics, func(row table.Diagnostic) {
		if row.Env == nil {
			heritage.diagnostics = append(heritage.diagnostics, row)
		}
	})
	if err != nil {
		return Outcome{}, err
	}
	ask := func(source *reader.Source, _ *stages.Grouping) error {
		source.Cancels = true
		return nil
	}
	outcome, err := withBaseData(ctx, d, b, data, ask, func(in *intake) (Outcome, error) {
		recipe := heritage.recipe("update", b, in)
		recipe.Update = &run.Update{From: b.Run.Knowledge(), Rebuild: rebuild}
		return produce(ctx, d, recipe, in.source.Hashes, func(ctx context.Context, r *driver.Run) error {
			in.announce(d.Progress)
			if err := inherit(ctx, r, heritage); err != nil {
				return err
			}
			return b.Run.UnlessReplaced(ctx, update(ctx, r, b, in))
		})
	})
	if h := outcome.Health; err == nil && h.Unused > 0 {
		d.Progress.Warn(fmt.Sprintf("%s of these environments were older than their states reach, and are not used: %s\n"+
			"Nothing is lost if they were taken in before. Otherwise give the whole history of those environments to\n"+
			"  condp update %s HISTORY --rebuild --out RUN3", prose.Count(int(h.Unused), "value"), h.Late, prose.ShellWord(o.Out)))
	}
	return outcome, err
}

func lackOfStates(b runs.Base) error {
	return fault.Inputf("%s has no states to go on from, as it is simulated, is of an older condp, or has lost that table\n"+
		"Make a run that has them, from the history so far:\n  condp adapt %s HISTORY --out RUN2", b.Folder, prose.ShellWord(string(b.Folder)))
}

func update(ctx context.Context, r *driver.Run, b runs.Base, in *intake) error {
	u := stages.Updating{
		Base: b.Fitted, Fitted: r.MeasuredCell(), BaseParts: len(b.Index), DataParts: in.parts().To, Data: in.staged(),
		Calendar: calendar.Calendar(in.mapping.Calendar), Rebuild: r.Manifest.Update.Rebuild, Claim: r.Claim,
		SharedClock: predict.SharedClock(in.mapping.Calendar.Origin != nil, b.Model.Summary.Times.Min, b.Model.Summary.Times.Max),
	}
	some, err := predict.ReadStates(ctx, b.Folder.Paths().States.Part(0), in.layout)
	if err != nil {
		return err
	}
	u.StateValues = predict.StateValues(in.layout, some)
	if !in.reaches(r.Driver) {
		if u.Data, err = in.into(ctx, r.Driver, table.Table(store.Join(r.Folder.Paths().Scratch, "rows"))); err != nil {
			return err
		}
	}
	if err := r.Do(ctx, "updating", driver.Chain(u.Update()).Completing(r.Folder.Paths().States)); err != nil {
		return err
	}
	roster, err := work.LoadResult[stages.Roster](ctx, u.Roster())
	if err != nil {
		return err
	}
	r.Manifest.Codes = roster.Index
	return r.Do(ctx, "watching", driver.Chain(u.Health(work.Span{To: len(roster.Index)})))
}

// Health says how the environments of an update stand.
type Health struct {
	OK, Shifted, Stale, New Tally
	Values                  int64 // that were taken in
	Unused                  int64 // values and doses that were older than a state reaches
	Late                    Tally // the environments that had such
	Refit                   bool  // the whole fleet's errors have grown
	Headline, Advice        string
}

func healthOf(ctx context.Context, r *driver.Run) (*Health, error) {
	c, err := report.CensusOf(ctx, r.Folder)
	return &Health{
		OK: tallyOf(c.OK), Shifted: tallyOf(c.Shifted), Stale: tallyOf(c.Stale), New: tallyOf(c.New), Late: tallyOf(c.Late),
		Values: c.Values, Unused: c.Unused, Refit: c.Degraded(), Headline: c.Headline(), Advice: c.Advice(),
	}, err
}
