package stages

import (
	"context"
	"math"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/predict"
	"condp/model"
	"condp/schemas/dataset"
	"condp/schemas/output"
	"condp/schemas/table"
)

func init() { beam.RegisterDoFn(&hindcastFn{}) }

// Hindcasts are only a sample to look at, so that their cost does not grow with the data.
const (
	hindcastValues = 1 << 16 // in all, roughly
	hindcastTimes  = 64      // that are measured, in each half of a trajectory
	curveTimes     = 96      // that are evenly spaced, to draw the curve between those
	fieldTimes     = 2       // in each half of a field's trajectory
	mostFields     = 4
)

// A Hindcasting says whose data a cell is to forecast again.
type Hindcasting struct {
	Cell  Cell
	Data  Source
	Parts []SampledPart
}

// A SampledPart is one that holds some of a sample's environments.
type SampledPart struct {
	Part    int
	Indices []int // of those environments, within the part
}

// HindcastSize returns the most environments that are forecast again.
func HindcastSize(l dataset.Layout) int {
	if l.Grid.IsField() {
		return min(max(hindcastValues/(l.Width()*2*fieldTimes), 1), mostFields)
	}
	return max(hindcastValues/(l.Width()*2*hindcastTimes), 1)
}

// NewHindcasting finds the environments at some ascending positions, given that of each part's first.
func NewHindcasting(c Cell, data Source, first, positions []int) Hindcasting {
	h := Hindcasting{Cell: c, Data: data}
	for _, position := range positions {
		next, _ := slices.BinarySearch(first, position+1)
		if len(h.Parts) == 0 || h.Parts[len(h.Parts)-1].Part != next-1 {
			h.Parts = append(h.Parts, SampledPart{Part: next - 1})
		}
		last := &h.Parts[len(h.Parts)-1]
		last.Indices = append(last.Indices, position-first[last.Part])
	}
	return h
}

// Hindcasts returns the path of the hindcasts of h.Parts[i].
func (h Hindcasting) Hindcasts(i int) string {
	return h.Cell.Run.Paths().Hindcasts.PartOf(h.Cell.Keys.ID, h.Parts[i].Part)
}

// Hindcast takes a PCollection<Batch> of indices of h.Parts. In each sampled environment it
// forecasts the longest trajectory from its first half and the stored code, and writes
// the forecasts beside the measurements.
func Hindcast(s beam.Scope, h Hindcasting, parts beam.PCollection) {
	beam.ParDo0(s.Scope("Hindcast"), &hindcastFn{h}, parts)
}

type hindcastFn struct{ Hindcasting Hindcasting }

func (f *hindcastFn) ProcessElement(ctx context.Context, parts Batch) error {
	h := f.Hindcasting
	return parts.eachWithModel(ctx, h.Cell.Trained, h.Hindcasts, h.hindcast)
}

func (h Hindcasting) hindcast(ctx context.Context, m *predict.Model, i int) error {
	part, layout := h.Parts[i].Part, h.Data.Layout
	envs, err := h.Data.environments(ctx, part)
	if err != nil {
		return err
	}
	codes, err := h.Cell.readCodes(ctx, part)
	if err != nil {
		return err
	}
	var queries []model.Query
	var measured []model.Trajectory
	for _, e := range h.Parts[i].Indices {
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
		rows = h.appendRows(rows, forecast, measured[j], slices.Max(q.Context.Times))
	}
	return table.Write(ctx, h.Hindcasts(i), rows)
}

// fromFirstHalf asks for t at a sample of its times, and at enough others to draw a curve.
func fromFirstHalf(layout dataset.Layout, t model.Trajectory) model.Query {
	distinct := slices.Compact(slices.Clone(t.Times))
	half := (len(distinct) + 1) / 2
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
func (h Hindcasting) appendRows(rows []table.Hindcast, f output.Forecast, t model.Trajectory, givenUntil float64) []table.Hindcast {
	const mostReplicates = 4
	layout, n := h.Data.Layout, 0
	for estimate := range output.Rows(f, layout.Channels, layout.Grid) {
		row, before := table.Hindcast{Cell: h.Cell.Keys, Row: estimate, Given: estimate.Time <= givenUntil}, len(rows)
		for i, _ := slices.BinarySearch(t.Times, row.Time); i < len(t.Times) && t.Times[i] == row.Time && len(rows) < before+mostReplicates; i++ {
			if row.Value = table.Finite(t.At(i)[n%layout.Width()]); row.Value != nil {
				rows = append(rows, row)
			}
		}
		if n++; len(rows) == before {
			rows = append(rows, row)
		}
	}
	return rows
}
