package pipelines

import (
	"cmp"
	"context"
	"slices"

	"condp/pipelines/internal/report"
	"condp/schemas/fault"
	"condp/schemas/manifest"
)

// Report writes the report and the figures of a finished run again, from its tables alone, and
// returns the report's path. It shows the named cell in detail, or with none the run's main one.
func Report(ctx context.Context, folder, cell string) (string, error) {
	clearAbandoned(folder)
	r, err := driver{}.openFinished(ctx, folder)
	if err != nil {
		return "", err
	}
	if r.manifest.Model == nil && len(r.manifest.Cells) == 0 {
		return "", fault.Inputf("%s holds a dataset, but no results to report\nTrain a model with 'condp fit' or 'condp run'.", folder)
	}
	if cell != "" {
		if _, err := r.base(cell); err != nil {
			return "", err
		}
	}
	if err := r.check(ctx, r.inventory().tables()...); err != nil {
		return "", err
	}
	_, err = r.report(ctx, cell)
	return report.Path(r.folder), r.unlessReplaced(ctx, err)
}

// report writes the run's report, unless it is only a dataset, and returns its verdict.
func (r *run) report(ctx context.Context, id string) ([]string, error) {
	if r.manifest.Model == nil && len(r.manifest.Cells) == 0 {
		return nil, nil
	}
	c, err := r.reportedCell(id)
	if err == nil && c != nil {
		err = r.addFindings(ctx, c)
	}
	if err != nil {
		return nil, err
	}
	return report.Write(ctx, report.Run{Folder: r.folder, Manifest: r.manifest, Cell: c})
}

// reportedCell returns the named cell, or else the spec's own model, or else the first that was trained.
func (r *run) reportedCell(id string) (*report.Cell, error) {
	m := r.manifest
	if m.Model != nil {
		return &report.Cell{Keys: r.measuredCell().Keys, Trainings: measuredTrainings(m)}, nil
	}
	if !m.Study {
		id = cmp.Or(id, m.Spec.Model.Name)
	}
	trained := r.trainedCells()
	if len(trained) == 0 {
		return nil, nil
	}
	c, err := r.simulatedCell(trained[max(slices.IndexFunc(trained, func(c manifest.Cell) bool { return c.ID == id }), 0)])
	return &report.Cell{Keys: c.files.Keys, Trainings: []string{c.Checkpoint}, Experiment: &c.experiment}, err
}

func (r *run) addFindings(ctx context.Context, c *report.Cell) error {
	f, err := r.findings(ctx, c.Keys.ID)
	if err == nil && f == nil {
		f = new(Findings)
		f.Methods, err = r.unjudged(ctx, c.Keys.ID)
	}
	if err != nil {
		return err
	}
	for _, method := range f.Methods {
		c.Findings = append(c.Findings, report.Finding(method))
	}
	c.ModelError = f.ModelError
	return nil
}
