package nlme

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"condp/internal/kernels"
	"condp/model/internal/dense"
	"condp/model/internal/sde"
)

// A PastShape has the sizes of a model's [model.Trajectory.Past]. Curved is how many rows of the curvature that keeps.
type PastShape struct{ States, Channels, Coordinates, Curved int }

// A past is a filter's state, and what the values up to there said of the noise and of the coordinates.
type past struct {
	sde.State
	totals    ChannelTotals
	curvature dense.Matrix
}

// numbers returns the place of each, in the stored order that package stored gives.
func (p *past) numbers(shape PastShape) []*float64 {
	all := []*float64{&p.totals.Values, &p.totals.Squares}
	rows := [][]float64{p.Coordinates, p.Mean, p.Slopes.Data, p.Covariance.Data}
	for i := range shape.Curved {
		rows = append(rows, p.curvature.Row(i)[i:])
	}
	for _, row := range rows {
		for i := range row {
			all = append(all, &row[i])
		}
	}
	for c := range p.Streaks {
		all = append(all, &p.Streaks[c].Length, &p.Streaks[c].Last, &p.Streaks[c].Pending)
	}
	for _, d := range p.Underway {
		for _, row := range [][]float64{d.Values, d.Slopes.Data} {
			for i := range row {
				all = append(all, &row[i])
			}
		}
	}
	return all
}

// decode returns the zero past unless the numbers are one of this shape.
func (shape PastShape) decode(numbers []float64) past {
	n, size := shape.States, shape.Coordinates
	p := past{curvature: dense.New(size, size), State: sde.State{
		Coordinates: make([]float64, size), Mean: make([]float64, n), Slopes: dense.New(n, size), Covariance: dense.New(n, n), Streaks: make([]sde.Streak, shape.Channels),
	}}
	places := p.numbers(shape)
	if left := len(numbers) - len(places); left > 0 {
		for range left / ((sde.Amounts + n) * (1 + size)) {
			p.Underway = append(p.Underway, sde.NewDelivery(n, size))
		}
		places = p.numbers(shape)
	}
	if len(places) != len(numbers) || !kernels.Finite(floats.Sum(numbers)) {
		return past{}
	}
	for i, place := range places {
		*place = numbers[i]
	}
	for i := range shape.Curved {
		for j, v := range p.curvature.Row(i)[i:] {
			p.curvature.Row(i + j)[i] = v
		}
	}
	p.Misfit = math.Sqrt(max(p.totals.Squares/max(p.totals.Values, 1), 1))
	return p
}

// Add gives s a trace, which goes on from a stored past unless that is nil. After a damaged one, s has no solution.
func (s *Subject) Add(t sde.Trace, stored []float64, shape PastShape) {
	if stored != nil {
		p := shape.decode(stored)
		t.Resume(&p.State)
		s.Before = s.Before.Plus(p.totals)
		if s.earlier.Rows == 0 {
			s.earlier = p.curvature
		} else if p.curvature.Rows > 0 {
			dense.Add(s.earlier, 1, p.curvature)
		}
	}
	s.Traces = append(s.Traces, t)
}

// Carried reports whether any trace goes on from a past.
func (s *Subject) Carried() bool {
	return slices.ContainsFunc(s.Traces, func(t sde.Trace) bool { return t.From != nil })
}

// Shifted reports whether such a trace left its predictions lastingly, in the last filtering.
func (s *Subject) Shifted() bool {
	return slices.ContainsFunc(s.Traces, func(t sde.Trace) bool { return t.Shifted })
}

// Carry returns the stored past of a subject that has one trace, at some coordinates and starts. It is nil if there is no solution.
func (s *Subject) Carry(f *sde.Filter, x, starts []float64, shape PastShape) []float64 {
	t := &s.Traces[0]
	t.Stops = true
	v := s.View(f, x, starts, len(x))
	if !v.Solved || t.Known == 0 && t.From == nil {
		return nil
	}
	var startMoves dense.Matrix
	if f.Starts() > 0 {
		startMoves = v.survey.startMoves[0]
	}
	p := past{f.State(v.survey.startSlopes, startMoves), v.Totals, v.Curvature}
	var numbers []float64
	for _, place := range p.numbers(shape) {
		numbers = append(numbers, *place)
	}
	if !kernels.Finite(floats.Sum(numbers)) {
		return nil
	}
	return numbers
}
