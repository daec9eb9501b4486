package systems

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"condp/internal/kernels"
	"condp/internal/ode"
)

// A field sets rate to the rate of change of the state y.
type field = func(rate []float64, t float64, y []float64)

// solvers saves each trajectory from growing a solver's buffers anew.
var solvers = sync.Pool{New: func() any { return new(ode.Adaptive[float64]) }}

// solve returns the states at times of y' = f(y), from start at times[0]. The tolerance bounds one
// step's error, so each system sets its own, by how much its dynamics amplify errors.
//
// f may jump at the stops, where it already has its new value.
func solve(f field, tolerance float64, start, times []float64, stops ...float64) ([]float64, error) {
	if len(times) == 0 {
		return nil, nil
	}
	solver := solvers.Get().(*ode.Adaptive[float64])
	defer solvers.Put(solver)
	solver.RelTol, solver.AbsTol = tolerance, tolerance
	states := make([]float64, len(times)*len(start))
	problem := ode.Problem[float64]{Field: f, T0: times[0], Start: start, Events: stops}
	if len(stops) > 0 {
		// The step that ends at a stop must not see what comes after it.
		ends, next := append(slices.Clone(stops), times[len(times)-1]), 0
		problem.Jump = func(stop int, _ []float64) { next = stop + 1 }
		problem.Field = func(rate []float64, t float64, y []float64) {
			f(rate, min(t, math.Nextafter(ends[next], math.Inf(-1))), y)
		}
	}
	if err := solver.Solve(states, problem, times); err != nil {
		return nil, err
	}
	return states, nil
}

// check reports the arguments of Simulate that do not fit s.
func check(s System, p Params, start, times []float64) error {
	return checkSized(s, len(s.Channels())*s.Grid().Points(), p, start, times)
}

func checkSized(s System, size int, p Params, start, times []float64) error {
	if len(start) != size {
		return fmt.Errorf("the start has %d values, but a state has %d", len(start), size)
	}
	if !allFinite(start) {
		return errors.New("the start must be finite")
	}
	if !allFinite(times) || !slices.IsSorted(times) {
		return errors.New("times must be finite and ascend")
	}
	return checkParams(s, p)
}

func allFinite(values []float64) bool {
	return lo.EveryBy(values, kernels.Finite)
}

func checkParams(s System, p Params) error {
	names := slices.Sorted(maps.Keys(s.Defaults()))
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if !slices.Contains(names, name) {
			return fmt.Errorf("there is no parameter %q; choose from %s", name, strings.Join(names, ", "))
		}
	}
	for _, name := range names {
		value, ok := p[name]
		if !ok {
			return fmt.Errorf("parameter %q has no value", name)
		}
		if !kernels.Finite(value) {
			return fmt.Errorf("parameter %q is %g, and must be finite", name, value)
		}
	}
	return nil
}
