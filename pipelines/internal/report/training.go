package report

import (
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"condp/internal/stats"
	"condp/pipelines/internal/chart"
	"condp/schemas/table"
)

// mostFolds is how many of a validation's trainings are shown.
const mostFolds = 7

func (r Run) trainingSection(ctx context.Context) (section, error) {
	s, f := section{Title: "Training"}, chart.Figure{Title: "Loss in each stage"}
	writers := r.Cell.Trainings[:min(len(r.Cell.Trainings), mostFolds)]
	rounds, err := readAll[table.Round](ctx, r.Folder.Paths().Training, writers...)
	for _, stage := range lo.PartitionBy(rounds, func(row table.Round) string { return row.Stage }) {
		p := chart.Panel{Title: stage[0].Stage, X: chart.Axis{Label: "round", Whole: true}, Y: chart.Axis{Label: "loss", Log: true}}
		for _, fold := range lo.PartitionBy(stage, func(row table.Round) string { return row.ID }) {
			training, heldOut := losses(fold)
			if i := slices.Index(writers, fold[0].ID); len(writers) > 1 {
				training.Colour, heldOut.Colour = chart.Distinct(i).Colour, chart.Distinct(i).Colour
				training.Name, heldOut.Name = fmt.Sprint("fold ", i+1), fmt.Sprintf("fold %d, held out", i+1)
			}
			p.Series = append(p.Series, training, heldOut)
			p.Y.Log = p.Y.Log && !slices.ContainsFunc(slices.Concat(training.Y, heldOut.Y), func(v float64) bool { return v <= 0 })
		}
		// A stage of one round has no curve.
		if slices.ContainsFunc(p.Series, func(s chart.Series) bool { return len(s.X) > 1 }) {
			f.Panels = append(f.Panels, p)
		}
	}
	f.Columns = columnsFor(len(f.Panels))
	s.draw("training", f, "Each stage has a loss of its own, so compare values only within a panel. The training loss is the mean over the shards.")
	return s, err
}

// losses returns the curves of one training's stage.
func losses(rows []table.Round) (training, heldOut chart.Series) {
	training = chart.Series{Name: "training", Style: chart.Style{Colour: chart.Blue, Line: chart.Solid}}
	heldOut = chart.Series{Name: "held out", Style: chart.Style{Colour: chart.Vermilion, Line: chart.Dashed}}
	for _, shards := range lo.PartitionBy(rows, func(row table.Round) int64 { return row.Round }) {
		round := float64(shards[0].Round)
		if loss := table.Finite(stats.Mean(pluck(shards, func(row table.Round) float64 { return orNaN(row.Loss) }))); loss != nil {
			training.Add(round, *loss)
		}
		if loss := shards[0].ValidationLoss; loss != nil {
			heldOut.Add(round, *loss)
		}
	}
	for _, s := range []*chart.Series{&training, &heldOut} {
		s.X, s.Y = thinned(s.X, mostPoints), thinned(s.Y, mostPoints)
	}
	return training, heldOut
}
