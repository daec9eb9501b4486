package pipelines

import (
	"context"
	"slices"
	"strings"

	"condp/internal/stages"
	"condp/internal/store"
	"condp/pipelines/internal/report"
	"condp/schemas/manifest"
	"condp/schemas/table"
)

// An Outcome describes a finished run.
type Outcome struct {
	Folder    string
	Report    string // the path of its report, if it has one
	Unchanged bool   // the run was finished already
	Study     bool   // it has a dataset for each ratio, value and seed
	Tables    []TableSize
	Summary   []table.Summary
	// Parameters holds those of the first few environments of a run on the user's data.
	Parameters []table.Estimate

	// Chosen holds the forms that the model of a fit chose for itself, if it did.
	Chosen     []table.Candidate
	Estimation Estimation
	// Retraced is the verdict on a fit or an adaptation, in a few sentences.
	Retraced []string

	Trial      *manifest.Validation // what a validation withheld
	Validation []table.Validation
	Judgement  Judgement

	Findings *Findings // of the command's own discovery
}

// A Judgement puts a validation into words.
type Judgement struct {
	Trial      string   // what was withheld
	Channels   []string // how the model did on each
	Conclusion string   // whether it is worth using
}

// TableSize gives a table's path within its run, and its number of rows.
type TableSize struct {
	Name string
	Rows int64
}

func (r *run) describe(ctx context.Context) (_ Outcome, err error) {
	o, data := Outcome{Folder: string(r.folder), Study: r.manifest.Study}, stages.Dataset{Run: r.folder}
	if o.Trial = r.manifest.Validation; o.Trial != nil {
		if err := table.Each(ctx, r.folder.Validation(), func(row table.Validation) { o.Validation = append(o.Validation, row) }); err != nil {
			return o, err
		}
		o.Judgement.Trial = report.DescribeTrial(*o.Trial)
		o.Judgement.Channels, o.Judgement.Conclusion = report.Judge(*o.Trial, o.Validation)
	}
	if written, err := store.Exists(ctx, report.Path(r.folder)); err != nil {
		return o, err
	} else if written {
		o.Report = report.Path(r.folder)
	}
	tables := append(r.folder.Results(), data.Environments())
	for _, split := range stages.Splits() {
		tables = append(tables, data.Parquet(split))
	}
	for _, t := range tables {
		if committed, err := t.Committed(ctx); err != nil {
			return o, err
		} else if !committed {
			continue
		}
		rows, err := t.Count(ctx)
		if err != nil {
			return o, err
		}
		o.Tables = append(o.Tables, TableSize{strings.TrimPrefix(strings.TrimPrefix(string(t), o.Folder), "/"), rows})
	}
	if r.manifest.Model != nil {
		if o.Parameters, err = firstEstimates(ctx, r.folder.Parameters(), r.manifest.Model.Name); err != nil {
			return o, err
		}
	}
	if r.manifest.Model != nil && o.Trial == nil {
		if err := table.Each(ctx, r.folder.Candidates(), func(row table.Candidate) {
			if row.Share > 0 {
				o.Chosen = append(o.Chosen, row)
			}
		}); err != nil {
			return o, err
		}
	}
	if o.Estimation, err = r.estimation(ctx); err != nil {
		return o, err
	}
	err = table.Each(ctx, r.folder.Summary(), func(row table.Summary) { o.Summary = append(o.Summary, row) })
	return o, err
}

// firstEstimates returns a cell's rows of a table for as many environments as fit a screen.
func firstEstimates(ctx context.Context, t table.Table, cell string) (rows []table.Estimate, err error) {
	const shown = 12
	parts, err := t.Parts(ctx, cell)
	var envs []string
	for _, part := range parts {
		more, err := table.Read[table.Estimate](ctx, part)
		if err != nil {
			return nil, err
		}
		for _, row := range more {
			if envs = slices.Compact(append(envs, row.Env)); len(envs) > shown {
				return rows, nil
			}
			rows = append(rows, row)
		}
	}
	return rows, err
}
