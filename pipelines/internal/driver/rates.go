package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"condp/internal/partfile"
	"condp/internal/store"
	"condp/model/catalog"
	"condp/pipelines/internal/stages"
	"condp/schemas/fault"
	"condp/schemas/table"
)

// trialEffort is the share of a training's budget that each learning rate is tried with.
const trialEffort = 0.1

// learningRate returns the one that t should use. A run searches once for each
// model and system, on the first training that needs it, and keeps the outcome in
// its rates table.
func (r *Run) learningRate(ctx context.Context, t stages.Training) (float64, error) {
	candidates := catalog.TraitsOf(t.Settings.Name).Rates
	if t.Settings.Rate > 0 || len(candidates) == 0 {
		return t.Settings.Rate, nil
	}
	name := t.Settings.Name
	if r.Manifest.Study {
		name = partfile.RatesWriter(name, *t.Cell.System)
	} else if r.Manifest.Validation != nil { // One fold trains on what another must not see.
		name = t.Cell.ID
	}
	path := r.Folder.Paths().Rates.PartOf(name, 0)
	rows, err := table.Read[table.Rate](ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		if rows, err = r.tryRates(ctx, t, candidates); err == nil {
			err = table.Write(ctx, path, rows)
		}
	}
	if err != nil {
		return 0, err
	}
	chosen := slices.IndexFunc(rows, func(row table.Rate) bool { return row.Chosen })
	if chosen < 0 {
		return 0, store.Damaged(path, errors.New("no rate is chosen"))
	}
	return rows[chosen].Rate, nil
}

// tryRates trains briefly at each rate, and chooses the one that validates best.
func (d Driver) tryRates(ctx context.Context, t stages.Training, candidates []float64) ([]table.Rate, error) {
	trials, rows := make([]stages.Training, len(candidates)), make([]table.Rate, len(candidates))
	for i, rate := range candidates {
		trial := t
		trial.Trial, trial.Cell.ID = true, fmt.Sprintf("%s-trial%d", t.Cell.ID, i)
		trial.Settings.Rate, trial.Settings.Effort = rate, trialEffort*cmp.Or(t.Settings.Effort, 1)
		trials[i], rows[i] = trial, table.Rate{Cell: t.Cell, Rate: rate}
	}
	errs := together(ctx, trials, func(some []stages.Training) error { return d.converge(ctx, "searching", some) })
	best := -1
	for i, err := range errs {
		if fault.IsInput(err) { // too high a rate can diverge
			continue
		} else if err != nil {
			return nil, err
		}
		outcome, err := trials[i].Outcome(ctx)
		if err != nil {
			return nil, err
		}
		loss := outcome.DescentLoss
		rows[i].ValidationLoss = loss
		if loss != nil && (best < 0 || *loss < *rows[best].ValidationLoss) {
			best = i
		}
	}
	if best < 0 {
		return nil, cmp.Or(cmp.Or(errs...), fault.Inputf("%s diverged at each of the learning rates %v\nGive a lower one with --set model.rate=.", t.Settings.Name, candidates))
	}
	rows[best].Chosen = true
	return rows, nil
}
