package transforms

import (
	"context"

	"condp/model"
	"condp/schemas/table"
)

// writeCandidates records what a trained model chose among, if it sized itself.
func (t Training) writeCandidates(ctx context.Context) error {
	m, err := loadTrained(ctx, t.Trained())
	if err != nil {
		return err
	}
	var rows []table.Candidate
	m.predictors.Lend(func(p model.Predictor) {
		if sizer, ok := p.(model.Sizer); ok {
			for _, c := range sizer.Candidates() {
				rows = append(rows, table.Candidate{
					Cell: t.Cell, Terms: c.Terms, Hidden: int64(c.Hidden), Wiring: c.Wiring, CodeSize: int64(c.CodeSize), Weights: int64(c.Weights),
					Freedom: table.Finite(c.Freedom), Error: table.Finite(c.Error), Share: c.Share,
				})
			}
		}
	})
	return writeAny(ctx, t.Run.Candidates().PartOf(t.Cell.ID, 0), rows)
}
