// Package report writes report.html and its figures from a run's tables. It loads
// no model, and reads a bounded sample of each table that grows with the data.
package report

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"slices"

	"condp/internal/experiment"
	"condp/internal/store"
	"condp/schemas/run"
	"condp/schemas/table"
)

// A Run is what a report is made from.
type Run struct {
	Folder   run.Folder
	Manifest run.Manifest
	Cell     *Focus // nil if the run has trained none
}

// A Focus is the cell that is shown in detail, and what is known of its equations.
type Focus struct {
	Keys       table.Cell
	Trainings  []string               // the writers of its parts of the training table
	Experiment *experiment.Experiment // nil for a user's data
	Findings   []Finding              // the refit first
	ModelError float64                // where those of the findings are measured
	Account    Account
}

// An Account puts the findings into sentences, as in package pipelines.
type Account = struct {
	Verdict []string
	Doubt   string
	Rivals  []Listing
	Measure []string
}

// A Listing is some lines of equations.
type Listing = struct {
	Caption   string
	Equations []string
}

// A Finding is what one method of discovery found, as in package pipelines.
type Finding struct {
	Method       string
	Env          string
	Equations    []string
	Error        float64
	Fit, Checked int
}

// ownFigure tells our files from any that a user has put beside them.
const ownFigure = `^(forecasts(-\d)?|backtest|shifts|errors|calibration|training|environments|coefficients|table-1|figure-[3-7]|sweeps|predictive-check|predictions|weighted-residuals|effects)\.svg$`

// Write makes the run's report and figures agree with its tables, and returns the sentences that it opens with.
func Write(ctx context.Context, r Run) ([]string, error) {
	p, err := r.compose(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, f := range p.figures() {
		names = append(names, f.Name+".svg")
		if err := update(ctx, store.Join(r.Folder.Paths().Figures, f.Name+".svg"), []byte(f.SVG())); err != nil {
			return nil, err
		}
	}
	if err := removeFigures(ctx, r.Folder, names...); err != nil {
		return nil, err
	}
	html, err := p.render()
	if err != nil {
		return nil, err
	}
	return append([]string{p.Verdict.Headline}, p.Verdict.Notes...), update(ctx, r.Folder.Paths().Report, html)
}

// update leaves alone a file that has the content already.
func update(ctx context.Context, path string, content []byte) error {
	if old, err := store.Read(ctx, path); err == nil && bytes.Equal(old, content) {
		return nil
	}
	return store.WriteBytes(ctx, path, content)
}

// Remove deletes a run's report and figures.
func Remove(ctx context.Context, f run.Folder) error {
	return errors.Join(store.Remove(ctx, f.Paths().Report), removeFigures(ctx, f))
}

func removeFigures(ctx context.Context, f run.Folder, except ...string) error {
	own := regexp.MustCompile(ownFigure)
	return store.Sweep(ctx, f.Paths().Figures, func(name string) bool {
		return store.IsTemporary(name) || own.MatchString(name) && !slices.Contains(except, name)
	})
}
