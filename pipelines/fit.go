package pipelines

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"condp/internal/calendar"
	"condp/internal/dataset"
	"condp/internal/gather"
	"condp/internal/prose"
	"condp/internal/reader"
	"condp/internal/store"
	"condp/model"
	"condp/model/catalog"
	"condp/pipelines/internal/driver"
	"condp/pipelines/internal/stages"
	"condp/schemas/fault"
	"condp/schemas/input"
	"condp/schemas/run"
	"condp/schemas/spec"
)

// Fit trains a model on the user's data, and stores a code for each environment.
func Fit(ctx context.Context, data Data, settings spec.Model, o Options) (Outcome, error) {
	return learn(ctx, data, settings, o, drawHindcasts, func(in *intake, informed model.Settings) (lesson, error) {
		census, _ := in.census()
		return lesson{command: "fit", work: func(ctx context.Context, r *driver.Run) error {
			measurements, err := in.into(ctx, r.Driver, r.Folder.Paths().Measurements)
			if err != nil {
				return err
			}
			t := r.Training(r.MeasuredCell().Keys, informed, measurements, in.parts())
			if census, taken := in.census(); taken { // unless an older build settled the data otherwise
				err = store.WriteJSON(ctx, t.Census(), census)
			}
			if err == nil {
				err = r.Train(ctx, []stages.Training{t})
			}
			if err != nil {
				return err
			}
			return adaptTo(ctx, r, in, measurements)
		}}, in.checkSummary(census.Summary, informed)
	})
}

// A lesson is what a command that trains does with the user's data.
type lesson struct {
	command    string
	validation *run.Validation
	work       func(context.Context, *driver.Run) error
}

// learn reads the data, has plan check them against the model's full settings, and carries out its lesson in a run.
func learn(ctx context.Context, data Data, settings spec.Model, o Options, draw func(dataset.Layout) stages.Lottery, plan func(*intake, model.Settings) (lesson, error)) (Outcome, error) {
	d, err := newDriver(o)
	if err != nil {
		return Outcome{}, err
	}
	settings = settings.Plain()
	if err := cmp.Or(settings.Check(), catalog.Check(driver.ModelSettings(settings))); err != nil {
		return Outcome{}, fault.Input(err)
	}
	if settings.Equations != "" && !catalog.TraitsOf(settings.Name).Equations {
		return Outcome{}, fault.Inputf("the model %s cannot use equations\nUse --model ude or condp, or leave out --equations.", settings.Name)
	}
	if settings.DoseOrder != "" && data.Mapping.Dose == "" && !reader.IsRecords(data.Mapping) {
		return Outcome{}, fault.Inputf("--dose-order is given, but no column holds doses\nName it with --dose.")
	}
	if _, err := d.Reach(d.Out); err != nil {
		return Outcome{}, err
	}
	flags := flagsOf(data.Mapping)
	data.Mapping.Settled = input.Settled{} // Another fit's, if the mapping is a run's.
	data.Mapping.Calendar.Order = cmp.Or(data.Mapping.Calendar.Order, orderToContinue(ctx, d))
	ask := func(source *reader.Source, g *stages.Grouping) error {
		g.Ways, g.Sample = possibleWays(source.Mapping, settings.Equations), draw(dataset.LayoutOf(source.Mapping))
		return nil
	}
	return withIntake(ctx, d, data, ask, func(in *intake) (Outcome, error) {
		if err := in.Times.Check(in.source, 0); err != nil {
			return Outcome{}, err
		}
		if settings.Unnamed && in.Environments == 1 {
			settings.Name = modelOfOne(ctx, d)
		}
		informed, law, err := driver.WithEquations(settings, in.columns(), in.layout.Log)
		if err != nil {
			return Outcome{}, err
		}
		informed.AlwaysTuned, informed.Censored = true, in.Totals.Ranged()
		if dates := calendar.Calendar(in.mapping.Calendar); dates.Origin != nil {
			informed.Calendar = &dates
		}
		in.settleFor(informed.Equations)
		informed = driver.OnGrid(informed, in.mapping)
		l, err := plan(in, informed)
		if fault.IsInput(err) && settings.Unnamed && settings.Name != driver.EquationsModel { // CoNDP's field has no place for much that equations can say.
			settings.Name, informed.Name = driver.EquationsModel, driver.EquationsModel
			l, err = plan(in, informed)
		}
		if err != nil {
			return Outcome{}, fmt.Errorf("%s: %w", prose.Abridge(data.Paths, len(data.Paths)), err)
		}
		recipe := run.Recipe{
			Command: l.command, Seed: o.Seed, Shards: o.Shards, Model: &settings, Mapping: in.mapping, Data: in.identity(), Validation: l.validation,
		}
		return produce(ctx, d, recipe, in.source.Hashes, func(ctx context.Context, r *driver.Run) error {
			in.settle(r.Manifest.Mapping.Settled) // which another build may have chosen, if the run is resumed
			r.Manifest.Paths, r.Manifest.Flags = data.Paths, flags
			in.announce(d.Progress)
			announceLaw(d.Progress, law)
			return l.work(ctx, r)
		})
	})
}

// modelOfOne returns the default model for equations and one environment, in which CoNDP's field has nothing to
// vary with. A run that is to be continued keeps its own.
func modelOfOne(ctx context.Context, d driver.Driver) string {
	if m, err := run.ReadManifest(ctx, d.Out); err == nil && m.Model != nil && !d.Overwrite && catalog.TraitsOf(m.Model.Name).Equations {
		return m.Model.Name
	}
	return driver.EquationsModel
}

// possibleWays returns those that settleFor may choose, so that one pass can take the census of each.
func possibleWays(m input.Mapping, equations string) []input.Settled {
	ways := []input.Settled{m.Settled}
	if (equations == "" || m.Grid.IsField()) && len(m.Log) > 0 {
		ways = append(ways, input.Settled{Start: m.Settled.Start, Natural: true})
	}
	if m.Start == "" && hasInitialValue(equations) {
		ways = append(ways, input.Settled{Start: new(0.0)})
	}
	return ways
}

// settleFor chooses how a model with these equations, which may be nil, is to see the rows.
func (in *intake) settleFor(known *model.Equations) {
	m, way := in.mapping, in.mapping.Settled
	switch {
	// Equations are about the channel itself, whatever the data hold. A field that is learnt is about what it sees.
	case known == nil && len(m.Log) > 0:
		// An input could be the rate of doses if it is 0 at times, and never less.
		way.Natural = m.Dose != "" || slices.ContainsFunc(in.Inputs, func(input gather.Interval) bool { return input.From == 0 && input.To > 0 })
	// Those of a field are solved on its own values.
	case known != nil && len(m.Log) > 0 && m.Grid.IsField():
		way.Natural, known.Logged = true, nil
	// Unless --start says, initial values are at time 0 if most recordings begin soon after it.
	case known != nil && m.Start == "" && hasInitialValue(known.Text) && m.Calendar.Origin == nil && in.NearZero:
		way.Start = new(0.0)
	}
	in.settle(way)
}

// checkSummary finds data that the model would refuse, before the output is touched.
func (in *intake) checkSummary(summary model.Summary, settings model.Settings) error {
	var empty []string
	for c, name := range in.layout.Channels {
		if summary.Environments == 0 || summary.Channels[c].Count == 0 {
			empty = append(empty, name)
		}
	}
	if len(empty) > 0 && summary.Censored > 0 {
		return fault.Inputf("there is no value of %s that is not censored, and limits alone cannot be fitted\nName the other channels with --state.", prose.Abridge(empty, len(empty)))
	} else if len(empty) > 0 {
		return fault.Inputf("there is no value of %s\nName the channels that were measured with --state.", prose.Abridge(empty, len(empty)))
	}
	if dose := in.mapping.Dose; dose != "" && summary.Doses.Count == 0 {
		return fault.Inputf("there is no dose in %s, in any trajectory that was measured\nGive --dose the column of the amounts.", dose)
	}
	if _, err := json.Marshal(summary); err != nil {
		return fault.Inputf("the times or the values are so large that their variance overflows\nUse larger units.")
	}
	if _, err := catalog.New(settings, summary); err != nil || settings.Equations == nil || summary.Routes == nil {
		return fault.Input(err)
	}
	law, err := settings.Equations.Law()
	if err == nil {
		err = law.CheckSpans(summary.Routes)
	}
	return fault.Input(err)
}
