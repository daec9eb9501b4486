package stages

import (
	"context"

	"condp/internal/predict"
	"condp/internal/store"
	"condp/internal/work"
	"condp/model"
	"condp/model/catalog"
	"condp/schemas/table"
)

// WriteHistory gathers the logs of a finished training into its part of the training table,
// after entering any candidates in theirs.
func (t Training) WriteHistory(ctx context.Context) error {
	m, err := predict.Load(ctx, t.Trained())
	if err != nil {
		return err
	}
	if err := t.writeCandidates(ctx, m); err != nil {
		return err
	}
	var rows []table.Round
	for round := 1; round <= m.Rounds; round++ {
		var log roundLog
		if err := store.ReadJSON(ctx, t.log(round), &log); err != nil {
			return err
		}
		for _, shard := range log.Rows {
			rows = append(rows, shard.row(t.Cell))
		}
	}
	return table.Write(ctx, t.Run.Paths().Training.PartOf(t.Cell.ID, 0), rows)
}

// writeCandidates records what a trained model chose among, if it sized itself.
func (t Training) writeCandidates(ctx context.Context, m *predict.Model) error {
	if !catalog.TraitsOf(t.Settings.Name).Sizes {
		return nil
	}
	var rows []table.Candidate
	m.Predictors.Lend(func(p model.Predictor) {
		if sizer, ok := p.(model.Sizer); ok {
			for _, c := range sizer.Candidates() {
				rows = append(rows, table.Candidate{
					Cell: t.Cell, Terms: c.Terms, Hidden: int64(c.Hidden), Wiring: c.Wiring, CodeSize: int64(c.CodeSize), Weights: int64(c.Weights),
					Freedom: table.Finite(c.Freedom), Error: table.Finite(c.Error), Share: c.Share,
				})
			}
		}
	})
	return work.WriteAny(ctx, t.Run.Paths().Candidates.PartOf(t.Cell.ID, 0), rows)
}
