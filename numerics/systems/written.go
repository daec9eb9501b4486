package systems

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"condp/internal/kernels"
	"condp/internal/language"
	"condp/internal/syntax"
	"condp/numerics/equation"
	"condp/numerics/sindy"
)

// writtenTolerance is relative to each state's size. It is as tight as that of the
// most delicate built-in system, since nothing is known of this one.
const writtenTolerance = 1e-11

// written is a system whose equations are text.
type written struct {
	law                       *language.Law
	starts                    [][2]float64 // of each state that has no initial value
	rates, initials, observed *language.Program
}

// Written returns the system of some equations. Its channels are the states that
// are not declared hidden, and the definitions that no line uses, unless they are
// named. Each state starts from its initial value, or else uniformly in its range.
//
// Its Start and Simulate take all the states, and Simulate returns the channels. A
// parameter's default is its starting value, and NaN if it has none.
func Written(text string, channels []string, starts map[string][2]float64) (System, error) {
	system, err := language.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("equations: %w", err)
	}
	if system.HasNetwork() || len(system.Doses) > 0 {
		return nil, errors.New("the equations to simulate cannot have nn() or a dose; what the model is to know goes in model.equations")
	}
	if len(channels) == 0 {
		channels = system.Outputs()
	}
	if len(channels) == 0 || len(slices.Compact(slices.Sorted(slices.Values(channels)))) < len(channels) {
		return nil, fmt.Errorf("the channels are %q; there must be at least one, and none twice", channels)
	}
	law, err := system.Bind(equation.Columns{Channels: channels})
	if err != nil {
		return nil, fmt.Errorf("equations: %w", err)
	}
	s := &written{law: law, starts: make([][2]float64, len(law.States))}
	for _, name := range slices.Sorted(maps.Keys(starts)) {
		i, r := slices.Index(law.States, name), starts[name]
		switch {
		case i < 0:
			return nil, fmt.Errorf("starts has %q, but the states are %s", name, strings.Join(law.States, ", "))
		case law.Initials[i] != nil:
			return nil, fmt.Errorf("starts.%s has no effect, as the equations give %s(0); keep one of the two", name, name)
		case !(r[0] <= r[1]) || !kernels.Finite(r[1]-r[0]):
			return nil, fmt.Errorf("starts.%s is [%v, %v], but must be [low, high] with finite low <= high", name, r[0], r[1])
		}
		s.starts[i] = r
	}
	for i, name := range law.States {
		if _, ok := starts[name]; !ok && law.Initials[i] == nil {
			return nil, fmt.Errorf("the state %s has no start; give it a range under [starts], such as %s = [1, 2], or a line such as %s(0) = 1", name, name, syntax.Quote(name))
		}
	}
	compile := func(exprs []*equation.Expr) *language.Program {
		program, _ := language.Compile(exprs, law.Variables()) // a law holds no other names
		return program
	}
	s.rates, s.initials, s.observed = compile(law.Rates), compile(law.Initials), compile(law.Observed)
	return s, nil
}

func (s *written) Channels() []string { return s.law.Channels }

func (s *written) Grid() sindy.Grid { return sindy.Grid{} }

func (s *written) Defaults() Params {
	p := Params{}
	for _, parameter := range s.law.Parameters {
		p[parameter.Name] = parameter.Start
	}
	return p
}

// variables returns the law's, with the states and the time at zero.
func (s *written) variables(p Params) []float64 {
	values := make([]float64, len(s.law.Variables()))
	for k, parameter := range s.law.Parameters {
		values[len(s.law.States)+k] = p[parameter.Name]
	}
	return values
}

func (s *written) Start(p Params, rng *rand.Rand) ([]float64, error) {
	start := make([]float64, len(s.starts))
	s.initials.Clone().Evaluate(start, s.variables(p))
	for i, r := range s.starts {
		start[i] += r[0] + (r[1]-r[0])*rng.Float64()
	}
	return start, checkParams(s, p)
}

func (s *written) Simulate(p Params, start, times []float64) ([]float64, error) {
	n, channels := len(s.law.States), len(s.law.Channels)
	if err := checkSized(s, n, p, start, times); err != nil {
		return nil, err
	}
	// The solver sees each state in units of its start, so that the tolerance suits any units.
	sizes, scaled, fallback := make([]float64, n), make([]float64, n), 1.0
	for _, v := range start {
		if v != 0 {
			fallback = min(fallback, math.Abs(v))
		}
	}
	for i, v := range start {
		sizes[i] = max(math.Abs(v), math.Abs(s.starts[i][0]), math.Abs(s.starts[i][1]))
		if sizes[i] == 0 {
			sizes[i] = fallback
		}
		scaled[i] = v / sizes[i]
	}
	variables, rates, observed := s.variables(p), s.rates.Clone(), s.observed.Clone()
	set := func(t float64, y []float64) {
		for i, size := range sizes {
			variables[i] = y[i] * size
		}
		variables[len(variables)-1] = t
	}
	stops, err := s.stops(p, times)
	if err != nil {
		return nil, err
	}
	states, err := solve(func(rate []float64, t float64, y []float64) {
		set(t, y)
		rates.Evaluate(rate, variables)
		for i, size := range sizes {
			rate[i] /= size
		}
	}, writtenTolerance, scaled, times, stops...)
	if err != nil {
		return nil, err
	}
	values := make([]float64, len(times)*channels)
	for k, t := range times {
		set(t, states[k*n:])
		observed.Evaluate(values[k*channels:], variables)
		if !allFinite(values[k*channels:][:channels]) {
			return nil, fmt.Errorf("a channel is not finite at t = %g", t)
		}
	}
	return values, nil
}

// stops returns the times at which the rates switch, or may have a pulse.
func (s *written) stops(p Params, times []float64) ([]float64, error) {
	if len(times) == 0 || slices.Contains(s.law.States, syntax.Time) {
		return nil, nil
	}
	return language.Stops(s.law.Rates, p, times[0], times[len(times)-1])
}

// Truth multiplies each rate out. A channel that is no state, or whose rate is no
// polynomial in the channels, is inexpressible.
func (s *written) Truth(p Params) []sindy.Equation {
	truths := make([]sindy.Equation, len(s.law.Channels))
	for c, name := range s.law.Channels {
		truths[c] = sindy.Equation{Channel: name, Inexpressible: true}
	}
	hidden := slices.DeleteFunc(slices.Clone(s.law.States), func(name string) bool { return slices.Contains(s.law.Channels, name) })
	for i, rate := range s.law.Rates {
		c := slices.Index(s.law.Channels, s.law.States[i])
		if c < 0 {
			continue
		}
		truths[c].Inexpressible = false
		for _, t := range language.Expand(rate, append(slices.Clone(s.law.States), syntax.Time)) {
			if coefficient := t.Coefficient.Eval(p); coefficient != 0 {
				timed := t.Shape.Uses(syntax.Time) && !slices.Contains(s.law.States, syntax.Time)
				truths[c].Terms = append(truths[c].Terms, term(coefficient, t.Name))
				truths[c].Inexpressible = truths[c].Inexpressible || !t.Monomial || timed || t.Shape.Uses(hidden...)
			}
		}
	}
	return truths
}
