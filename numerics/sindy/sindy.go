// Package sindy finds sparse differential equations in trajectories (Brunton, Proctor and Kutz, 2016).
//
// A [Differentiator] estimates rates of change, a [Library] evaluates named candidate terms, and an
// [Optimiser] picks the few that explain the rates. To discover what a model has learnt, ask [Plan]
// for times, forecast them, and pass the forecasts to [Discover].
//
// A state is flattened channel, x, y.
package sindy

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"condp/internal/kernels"
)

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

	// Inexpressible marks a true right-hand side with a part that no library term stands for. A fit
	// spreads that part over the other terms, so none of its coefficients has a true value,
	// unless Terms lists the whole right-hand side and the fit has found each of those.
	Inexpressible bool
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
	// Solve returns, for each target, a coefficient per column, most of them zero, so that the
	// weighted sum of the columns is close to the target. It changes neither argument.
	Solve(columns, targets [][]float64) [][]float64
}

// ErrNoData means that no trajectory had a finite state and rate to fit.
var ErrNoData = errors.New("no finite states to fit equations to")

// Discover fits one equation per channel to the trajectories of one environment. The usual call is
//
//	Discover(trajectories, Bursts{}, NewLibrary(channels, grid, degree), STLSQ{})
//
// States that are not finite, as in a failed forecast, are left out.
func Discover(trajectories []Trajectory, d Differentiator, l Library, o Optimiser) ([]Equation, error) {
	columns, targets, err := tabulate(trajectories, d, l)
	if err != nil {
		return nil, err
	}
	names := l.Terms()
	equations := make([]Equation, len(targets))
	for c, coefficients := range o.Solve(columns, targets) {
		equation := Equation{Channel: l.Channels()[c]}
		rest := slices.Clone(targets[c])
		for j, coefficient := range coefficients {
			if coefficient != 0 {
				equation.Terms = append(equation.Terms, Term{names[j], coefficient})
				floats.AddScaled(rest, -coefficient, columns[j])
			}
		}
		if size := norm(targets[c]); size > 0 {
			equation.Residual = norm(rest) / size
		}
		equations[c] = equation
	}
	return equations, nil
}

// tabulate returns a column per term and a target per channel, with a row for each point of each
// state that d yields.
func tabulate(trajectories []Trajectory, d Differentiator, l Library) (columns, targets [][]float64, err error) {
	points := l.Points()
	size := len(l.Channels()) * points
	if size == 0 {
		return nil, nil, ErrNoData
	}
	var states, rates []float64
	for i, t := range trajectories {
		if len(t.States) != size*len(t.Times) {
			return nil, nil, fmt.Errorf("trajectory %d has %d values, not %d at each of %d times", i, len(t.States), size, len(t.Times))
		}
		s, r, err := d.Differentiate(t)
		if err != nil {
			return nil, nil, fmt.Errorf("trajectory %d: %w", i, err)
		}
		states, rates = append(states, s...), append(rates, r...)
	}

	rows := len(states) / size * points
	columns, targets = emptyColumns(len(l.Terms()), rows), emptyColumns(len(l.Channels()), rows)
	values := make([]float64, len(columns)*points)
	for at := 0; at < len(states); at += size {
		state, rate := states[at:][:size], rates[at:][:size]
		if !kernels.Finite(norm(state) + norm(rate)) {
			continue
		}
		l.Evaluate(values, state)
		for j := range columns {
			columns[j] = append(columns[j], values[j*points:][:points]...)
		}
		for c := range targets {
			targets[c] = append(targets[c], rate[c*points:][:points]...)
		}
	}
	if len(targets[0]) == 0 {
		return nil, nil, ErrNoData
	}
	return columns, targets, nil
}

func emptyColumns(n, capacity int) [][]float64 {
	columns := make([][]float64, n)
	for j := range columns {
		columns[j] = make([]float64, 0, capacity)
	}
	return columns
}

func norm(v []float64) float64 { return math.Sqrt(floats.Dot(v, v)) }
