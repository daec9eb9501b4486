package mixed

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"condp/model"
	"condp/numerics/kernels"
)

// A site is an environment that is being fitted.
type site struct {
	design []float64
	traces []trace
	x      []float64 // its coordinates
}

func (u *units) newSite(env []model.Trajectory, covariates []float64) *site {
	s := &site{design: u.design(covariates)}
	for _, t := range env {
		if series := u.series(t, nil); series.known > 0 {
			s.traces = append(s.traces, trace{series: series})
		}
	}
	return s
}

// A bowl is a site's cost near the coordinates at which it was filtered.
type bowl struct {
	cost      float64 // half the sum of the squared innovations
	volume    float64 // the rest of the negative log-likelihood
	count     int
	gradient  []float64
	curvature *mat.Dense
}

// survey filters a site at some coordinates. The cost is infinite if there is no solution.
func (f *filter) survey(s *site, x []float64) bowl {
	b := f.flat()
	f.set(x)
	for i := range s.traces {
		if !f.run(&s.traces[i]) {
			b.cost = math.Inf(1)
			return b
		}
		b.add(&s.traces[i])
	}
	if mirror(b.curvature); !kernels.Finite(mat.Trace(b.curvature) + b.cost) {
		b.cost = math.Inf(1)
	}
	return b
}

func (f *form) flat() bowl {
	return bowl{gradient: make([]float64, f.weights), curvature: square(f.weights)}
}

// add fills only the lower triangle of the curvature.
func (b *bowl) add(t *trace) {
	b.volume += t.volume
	for row := range slices.Chunk(t.rows, 1+len(b.gradient)) {
		b.cost, b.count = b.cost+row[0]*row[0]/2, b.count+1
		addScaled(b.gradient, row[0], row[1:])
		addLowerOuter(b.curvature, row[1:])
	}
}

// cost returns that of a site at other coordinates, with the steps and gains of its last survey.
func (f *filter) cost(s *site, x []float64) (sum float64) {
	f.set(x)
	for i := range s.traces {
		sum += f.replay(&s.traces[i])
	}
	return sum
}

// longestMove bounds the change of any coordinate in one step.
const longestMove = 1

// stride returns the share of a step that moves no coordinate too far.
func stride(step []float64) float64 {
	return longestMove / max(slices.Max(step), -slices.Min(step), longestMove)
}

// backtrack returns the longest of a few lengths at which the cost is under a bar, and that cost.
// If there is none, it returns zero and the bar.
func backtrack(length, bar float64, cost func(length float64) float64) (float64, float64) {
	const tries, shortening = 4, 3
	for range tries {
		if c := cost(length); c < bar {
			return length, c
		}
		length /= shortening
	}
	return 0, bar
}
