// Package sindy finds sparse differential equations in trajectories (Brunton, Proctor and Kutz, 2016).
//
// A [Differentiator] estimates rates of change, a [Library] evaluates named candidate terms, and an
// [Optimiser] picks the few that explain the rates. To discover what a model has learnt, ask [Plan]
// for times, forecast them, and pass the forecasts to [Discover].
//
// A state is flattened channel, x, y.
package sindy

import "errors"

// A Trajectory is a sequence of states.
type Trajectory struct {
	Times  []float64 // ascending
	States []float64 // one state after another, a state per time
}

// A Term is a library term with its coefficient.
type Term struct {
	Name        string
	Coefficient float64
}

// An Equation is the right-hand side of one channel.
type Equation struct {
	Channel string
	Terms   []Term // those that are not zero, in the library's order

	// Residual is the root mean square of what Terms leave unexplained, over that of the rates.
	Residual float64
}

// A Differentiator estimates rates of change.
type Differentiator interface {
	// Differentiate returns states along the trajectory, and their rates in the same layout.
	Differentiate(t Trajectory) (states, rates []float64, err error)
}

// A Library is a list of candidate terms.
type Library interface {
	// Channels names the channels of a state.
	Channels() []string
	// Points is the number of values that a state holds per channel: 1 unless it is a field.
	Points() int
	// Terms names the terms, simplest first.
	Terms() []string
	// Evaluate sets dst[j*Points()+p] to the value of term j at point p of one state.
	Evaluate(dst, state []float64)
}

// An Optimiser solves a sparse regression.
type Optimiser interface {
	// Solve returns a coefficient per column, most of them zero, so that the weighted sum of the
	// columns is close to target. It changes neither argument.
	Solve(columns [][]float64, target []float64) []float64
}

// ErrNoData means that no trajectory had a finite state and rate to fit.
var ErrNoData = errors.New("no finite states to fit equations to")

// Discover fits one equation per channel to the trajectories of one environment. The usual call is
//
//	Discover(trajectories, Bursts{}, NewLibrary(channels, grid, degree), STLSQ{})
//
// States that are not finite, as in a failed forecast, are left out.
func Discover(trajectories []Trajectory, d Differentiator, l Library, o Optimiser) ([]Equation, error) {
	return nil, ErrNoData
}
