package pipelines

import (
	"context"
	"slices"
	"strings"

	"github.com/samber/lo"

	"condp/internal/partfile"
	"condp/internal/prose"
	"condp/internal/store"
	"condp/model/catalog"
	"condp/pipelines/internal/driver"
	"condp/pipelines/internal/report"
	"condp/schemas/input"
	"condp/schemas/run"
	"condp/schemas/table"
)

// An Outcome describes a finished run.
type Outcome struct {
	Folder    string
	Report    string // the path of its report, if it has one
	Unchanged bool   // the run was finished already
	Study     bool   // it has a dataset for each ratio, value and seed
	Tables    []tableSize
	Summary   []table.Summary
	// Parameters holds those of the first few environments of a run on the user's data.
	Parameters []table.Estimate
	Population []table.Population // of a fit, or of the one that was adapted

	// Chosen holds the forms that the model of a fit chose for itself, if it did, and Choice says why.
	Chosen     []table.Candidate
	Choice     string
	Estimation Estimation
	// Retraced is the verdict on a fit or an adaptation, in a few sentences.
	Retraced []string

	Health *Health // of an update

	Trial      *run.Validation // what a validation withheld
	Validation []table.Validation
	// Backtest has a row for each channel and step ahead, over all the origins. Its Origin is NaN.
	Backtest []table.Backtest
	// Judgement puts a validation into words.
	Judgement struct {
		Trial      string   // what was withheld
		Channels   []string // how the model did on each
		Conclusion string   // whether it is worth using
	}

	Findings *Findings // of the command's own discovery
}

// tableSize gives a table's path within its run, and its number of rows.
type tableSize struct {
	Name string
	Rows int64
}

func describe(ctx context.Context, r *driver.Run) (_ Outcome, err error) {
	o, data := Outcome{Folder: string(r.Folder), Study: r.Manifest.Study}, r.Folder.Dataset("")
	o.Trial = r.Manifest.Validation
	if o.Trial != nil {
		tried, err := report.Run{Folder: r.Folder, Manifest: r.Manifest}.ReadTrial(ctx)
		if err != nil {
			return o, err
		}
		verdict := tried.Verdict()
		o.Validation, o.Backtest = tried.Channels, tried.Steps
		o.Judgement.Trial, o.Judgement.Channels, o.Judgement.Conclusion = tried.Describe(), verdict.Notes, verdict.Headline
	}
	if written, err := store.Exists(ctx, r.Folder.Paths().Report); err != nil {
		return o, err
	} else if written {
		o.Report = r.Folder.Paths().Report
	}
	tables := append(r.Folder.Paths().Results, data.Environments, data.Train.Parquet, data.Tune.Parquet, data.Test.Parquet, data.Targets.Parquet)
	for _, t := range tables {
		if committed, err := t.Committed(ctx); err != nil {
			return o, err
		} else if !committed {
			continue
		}
		rows, err := partfile.Count(ctx, string(t))
		if err != nil {
			return o, err
		}
		o.Tables = append(o.Tables, tableSize{strings.TrimPrefix(strings.TrimPrefix(string(t), o.Folder), "/"), rows})
	}
	if r.Manifest.Update != nil { // The rest is as the fit has said.
		o.Health, err = healthOf(ctx, r)
		return o, err
	}
	if r.Manifest.Model != nil {
		if o.Parameters, err = firstEstimates(ctx, r.Folder.Paths().Parameters, r.Manifest.Model.Name); err != nil {
			return o, err
		}
	}
	if r.Manifest.Model != nil && o.Trial == nil {
		if err := table.Each(ctx, r.Folder.Paths().Population, func(row table.Population) { o.Population = append(o.Population, row) }); err != nil {
			return o, err
		}
	}
	if m := r.Manifest; m.Command == "fit" {
		var tried []table.Candidate
		if err := table.Each(ctx, r.Folder.Paths().Candidates, func(row table.Candidate) { tried = append(tried, row) }); err != nil {
			return o, err
		}
		o.Chosen = lo.Filter(tried, func(row table.Candidate, _ int) bool { return row.Share > 0 })
		if tried != nil || catalog.TraitsOf(m.Model.Name).Sizes && m.Model.Equations == "" && !m.Mapping.Grid.IsField() {
			o.Choice = report.Choice(tried)
		}
	}
	if o.Estimation, err = estimationOf(ctx, r); err != nil {
		return o, err
	}
	err = table.Each(ctx, r.Folder.Paths().Summary, func(row table.Summary) { o.Summary = append(o.Summary, row) })
	return o, err
}

// firstEstimates returns a cell's rows of a table for as many environments as fit a screen: the first in natural order.
func firstEstimates(ctx context.Context, t table.Table, cell string) ([]table.Estimate, error) {
	const shown = 12
	var envs [][]table.Estimate
	err := table.Each(ctx, t, func(row table.Estimate) {
		at, found := slices.BinarySearchFunc(envs, row.Env, func(env []table.Estimate, name string) int { return prose.Natural(env[0].Env, name) })
		if found {
			envs[at] = append(envs[at], row)
		} else if at < shown {
			envs = slices.Insert(envs[:min(len(envs), shown-1)], at, []table.Estimate{row})
		}
	}, cell)
	return slices.Concat(envs...), err
}

// produce opens the output folder, calls work unless the run there is already
// finished, and describes the result.
func produce(ctx context.Context, d driver.Driver, recipe run.Recipe, inputs []input.Hash, work func(context.Context, *driver.Run) error) (Outcome, error) {
	r, err := d.Open(ctx, recipe, inputs)
	if err != nil {
		return Outcome{}, err
	}
	return finish(ctx, r, work)
}

func finish(ctx context.Context, r *driver.Run, work func(context.Context, *driver.Run) error) (Outcome, error) {
	unchanged := r.Manifest.State == run.Finished
	ctx = r.Claim.Guard(ctx)
	if !unchanged {
		if err := work(ctx, r); err != nil {
			return Outcome{}, err
		}
		if err := r.Commit(ctx); err != nil {
			return Outcome{}, err
		}
	}
	// A command that was stopped before its report has left its claim, so the next one writes it.
	var verdict []string
	if r.Claim != (store.Claim{}) {
		var err error
		if verdict, err = writeReport(ctx, r, ""); err != nil {
			return Outcome{}, err
		}
	}
	if err := r.Release(ctx); err != nil {
		return Outcome{}, err
	}
	outcome, err := describe(ctx, r)
	outcome.Unchanged = unchanged
	if err == nil && !unchanged && r.Manifest.Model != nil && r.Manifest.Validation == nil && r.Manifest.Update == nil {
		outcome.Retraced = verdict
	}
	return outcome, err
}
