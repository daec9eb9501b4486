package neural

import (
	"condp/internal/autodiff"
	"condp/model/internal/filter"
	"condp/model/internal/network"
	"condp/model/internal/newton"
)

// A backbone is the form of the field in (6), and all else that differs between
// states that are vectors and states that are grids.
type backbone interface {
	structure() newton.Structure
	// start finishes the random starting weights.
	start(weights []float32)
	// descend sets the weights' rates and decays for a round of the field stage.
	descend(rates, decays, weights []float32)
	// open readies a tier of the weights for Gauss–Newton steps, and sets their
	// groups' prior precisions.
	open(tier int, weights, precisions []float32)
	recipe() recipe
	// prune returns a job for the solver that gives the same results as j, if it can with less work.
	prune(j job) job
	newSolver() solver
}

// A flow records the solution of (6) on a tape.
type flow[T autodiff.Float] interface {
	// reset goes along with the tape's Reset.
	reset()
	// solve moves z over each lane's span, in steps of at most step. z has a row
	// per state, and a column per lane and grid point; u has a column per lane.
	solve(v *network.View[T], z, u autodiff.Var, spans []float64, step float64) autodiff.Var
}

func newFlow[T autodiff.Float](b backbone) flow[T] {
	if g, ok := b.(*grid); ok {
		return newGridFlow[T](g)
	}
	return &vectorFlow[T]{vector: b.(*vector)}
}

// recycled hands out values that a tape refers to, and reuses them once used is
// set back to zero.
type recycled[V any] struct {
	values []*V
	used   int
}

func (r *recycled[V]) next() *V {
	if r.used == len(r.values) {
		r.values = append(r.values, new(V))
	}
	r.used++
	return r.values[r.used-1]
}

// A solver moves a batch of the filter's states, with their sensitivities.
type solver interface {
	advance(legs []*filter.Leg, j job)
}

// A job says how to solve, and what the columns of a sensitivity are.
type job struct {
	weights   []float32
	step      float64
	trusted   float64 // the field sees states out to this size at least
	outlook   outlook
	byControl bool  // the control's elements
	byDraws   bool  // and after them, the draws from the weights' posterior
	effective []int // or these effective weights

	// folds lets a batch whose legs all have one control take it into the weights, which rounds differently. That
	// suits training, whose batches depend on the data alone, and not a forecast, which must not depend on its batch.
	folds  bool
	narrow *vector // unless nil, it lays out the weights, which have been pruned
}
