package stages

import (
	"context"
	"math"
	"slices"

	"condp/internal/censor"
	"condp/internal/dataset"
	"condp/internal/output"
	"condp/internal/predict"
	"condp/model"
	"condp/schemas/table"
)

// Hindcasts are only a sample to look at, so that their cost does not grow with the data.
const (
	hindcastValues = 1 << 16 // in all, roughly
	hindcastTimes  = 64      // that are measured, in each half of a trajectory
	curveTimes     = 96      // that are evenly spaced, to draw the curve between those
	fieldTimes     = 2       // in each half of a field's trajectory
	mostFields     = 4
)

// HindcastSize returns the most environments that are forecast again.
func HindcastSize(l dataset.Layout) int {
	if l.Grid.IsField() {
		return min(max(hindcastValues/(l.Width()*2*fieldTimes), 1), mostFields)
	}
	return max(hindcastValues/(l.Width()*2*hindcastTimes), 1)
}

// within returns the indices, in a part of so many environments, of those that have some positions.
func (a Assessing) within(positions []int, part, environments int) (indices []int) {
	for _, position := range positions {
		if i := position - a.First[part]; 0 <= i && i < environments {
			indices = append(indices, i)
		}
	}
	return indices
}

// hindcast forecasts the longest trajectory of each sampled environment from its first half and
// the stored code, and writes the forecasts beside the measurements.
func (a Assessing) hindcast(ctx context.Context, m *predict.Model, part int, envs [][]dataset.Trajectory, codes map[string]table.Code) error {
	layout, shown := a.Data.Layout, a.within(a.Shown, part, len(envs))
	if len(shown) == 0 {
		return nil
	}
	var queries []model.Query
	var measured []model.Trajectory
	for _, e := range shown {
		var longest model.Trajectory
		for _, t := range envs[e] {
			if t := model.Trajectory(t).Measured(); len(t.Times) > len(longest.Times) {
				longest = t
			}
		}
		if len(longest.Times) > 0 {
			q := fromFirstHalf(layout, predict.Modelled(layout, dataset.Trajectory(longest)))
			q.Code, q.Tuned = predict.Belief(codes[longest.Env]), true
			queries, measured = append(queries, q), append(measured, longest)
		}
	}
	forecasts, err := m.Forecast(ctx, queries)
	if err != nil {
		return err
	}
	var rows []table.Hindcast
	for j, q := range queries {
		forecast := m.Present(layout, q, forecasts[j], predict.DefaultLevel)
		forecast.Task = table.Transductive
		rows = a.appendRows(rows, forecast, measured[j], slices.Max(q.Context.Times))
	}
	return table.Write(ctx, a.Fitted.Run.Paths().Hindcasts.PartOf(a.Fitted.Keys.ID, part), rows)
}

// fromFirstHalf asks for t at a sample of its times, and at enough others to draw a curve.
func fromFirstHalf(layout dataset.Layout, t model.Trajectory) model.Query {
	distinct := slices.Compact(slices.Clone(t.Times))
	half := (len(distinct) + 1) / 2
	t.InputsUntil = nil // they are known for as long as it was measured
	given, _ := slices.BinarySearch(t.Times, math.Nextafter(distinct[half-1], math.Inf(1)))
	q := model.Query{Context: t.Slice(0, given)}
	if layout.Grid.IsField() {
		q.Times = append(predict.Evenly(distinct[:half], fieldTimes), predict.Evenly(distinct[half:], fieldTimes)...)
		return q
	}
	q.Times = append(predict.Evenly(distinct[:half], hindcastTimes), predict.Evenly(distinct[half:], hindcastTimes)...)
	q.Times = predict.WithEvenTimes(q.Times, distinct[0], distinct[len(distinct)-1], curveTimes)
	return q
}

// appendRows adds a row for each value of a forecast, and another for each of its first few replicates.
func (a Assessing) appendRows(rows []table.Hindcast, f output.Forecast, t model.Trajectory, givenUntil float64) []table.Hindcast {
	const mostReplicates = 4
	layout, n := a.Data.Layout, 0
	for estimate := range output.Rows(f, layout.Channels, layout.Grid) {
		row, before := table.Hindcast{Cell: a.Fitted.Keys, Row: estimate, Given: estimate.Time <= givenUntil}, len(rows)
		for i, _ := slices.BinarySearch(t.Times, row.Time); i < len(t.Times) && t.Times[i] == row.Time && len(rows) < before+mostReplicates; i++ {
			if value := t.At(i)[n%layout.Width()]; censor.Recorded(value) {
				row.Value = table.Finite(value)
				row.Below, row.Above = censor.Cells(value)
				rows = append(rows, row)
			}
		}
		n++
		if len(rows) == before {
			rows = append(rows, row)
		}
	}
	return rows
}
