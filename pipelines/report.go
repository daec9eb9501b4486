package pipelines

import (
	"cmp"
	"context"
	"slices"

	"condp/internal/inventory"
	"condp/internal/runs"
	"condp/pipelines/internal/driver"
	"condp/pipelines/internal/report"
	"condp/schemas/fault"
	"condp/schemas/run"
)

// Report writes the report and the figures of a finished run again, from its tables alone, and
// returns the report's path. It shows the named cell in detail, or with none the run's main one.
func Report(ctx context.Context, folder, cell string) (string, error) {
	driver.ClearAbandoned(folder)
	r, err := driver.Driver{}.OpenFinished(ctx, folder)
	if err != nil {
		return "", err
	}
	if r.Manifest.Model == nil && len(r.Manifest.Cells) == 0 {
		return "", fault.Inputf("%s holds a dataset, but no results to report\nTrain a model with 'condp fit' or 'condp run'.", folder)
	}
	if cell != "" {
		if _, err := r.Base(cell); err != nil {
			return "", err
		}
	}
	if err := r.Check(ctx, r.Tables()...); err != nil {
		return "", err
	}
	_, err = writeReport(ctx, r, cell)
	return r.Folder.Paths().Report, r.UnlessReplaced(ctx, err)
}

// writeReport writes the run's report, unless it is only a dataset, and returns its verdict.
func writeReport(ctx context.Context, r *driver.Run, id string) ([]string, error) {
	if r.Manifest.Model == nil && len(r.Manifest.Cells) == 0 {
		return nil, nil
	}
	c, err := reportedCell(&r.Run, id)
	if err == nil && c != nil {
		err = addFindings(ctx, r, c)
	}
	if err != nil {
		return nil, err
	}
	return report.Write(ctx, report.Run{Folder: r.Folder, Manifest: r.Manifest, Cell: c})
}

// reportedCell returns the named cell, or else the spec's own model, or else the first that was trained.
func reportedCell(r *runs.Run, id string) (*report.Focus, error) {
	m := r.Manifest
	if m.Model != nil {
		return &report.Focus{Keys: r.MeasuredCell().Keys, Trainings: inventory.Trainings(m.Model.Name, m.Validation)}, nil
	}
	if !m.Study {
		id = cmp.Or(id, m.Spec.Model.Name)
	}
	trained := r.TrainedCells()
	if len(trained) == 0 {
		return nil, nil
	}
	c, err := r.SimulatedCell(trained[max(slices.IndexFunc(trained, func(c run.Cell) bool { return c.ID == id }), 0)])
	return &report.Focus{Keys: c.Results.Keys, Trainings: []string{c.Checkpoint}, Experiment: &c.Experiment}, err
}

func addFindings(ctx context.Context, r *driver.Run, c *report.Focus) error {
	f, err := findingsOf(ctx, r, c.Keys.ID)
	if err == nil && f == nil {
		f = new(Findings)
		f.Methods, err = unjudged(ctx, r, c.Keys.ID)
	}
	if err != nil {
		return err
	}
	for _, method := range f.Methods {
		c.Findings = append(c.Findings, report.Finding(method))
	}
	c.ModelError, c.Account = f.ModelError, f.Account
	return nil
}
