package nlme

import (
	"math"

	"condp/internal/kernels"
	"condp/model/internal/dense"
	"condp/model/internal/sde"
)

// tilt returns the slopes of a subject's volume, log|Ω⁻¹ + H|/2, by its mean coordinates, with its own ones following their optimum. Those
// hold the flow's second derivatives, so they come from forward differences. variation is Ω⁻¹.
func (l *local) tilt(f *sde.Filter, fam *Family, variation dense.Matrix) []float64 {
	const share = 0.03 // of the step that the data would notice: far above the solver's error, and short of any bend
	own, size, probe := variation.Rows, len(l.x), l.probe()
	direct := make([]float64, size)
	for k := range size {
		move := make([]float64, size)
		move[k] = share / math.Sqrt(l.curvature.Row(k)[k]+1/math.Pow(fam.Size(k, l.x[k]), 2))
		at := l.moved(point{x: l.x, starts: l.starts}, move, 0)
		near := probe.filter(f, at.x, at.starts, own, l.Traces[0].Lenient)
		if !near.resembles(l.survey) {
			continue
		}
		dense.Add(near.curvature, 1, variation)
		direct[k] = (dense.LogDiagonal(dense.Root(near.curvature)) + dense.LogDiagonal(l.moves)) / move[k]
	}
	total := dense.TMulVec(l.slopes, direct[:own])
	dense.AddScaled(total[own:], 1, direct[own:])
	return total
}

// probe returns a copy of s that can be filtered elsewhere, while s keeps its last filtering.
func (s *Subject) probe() *Subject {
	probe := &Subject{Design: s.Design}
	for i := range s.Traces {
		probe.Traces = append(probe.Traces, *s.Traces[i].Asking(s.Traces[i].Timeline))
	}
	return probe
}

// resembles reports whether v has a solution, and counts as many values as another survey, so that the two can be compared.
func (v *survey) resembles(other *survey) bool {
	return kernels.Finite(v.Cost) && v.All().Values == other.All().Values && v.All().Outliers == other.All().Outliers
}
