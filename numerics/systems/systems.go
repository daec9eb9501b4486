package systems

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"condp/numerics/sindy"
)

// Params holds a system's parameters by name. Names are case-sensitive.
type Params map[string]float64

// A System is a family of differential equations, of which [Params] pick one. Every method that
// takes Params needs all of them: change a copy from Defaults, or use [Resolve]. A System is safe for
// concurrent use.
type System interface {
	// Channels names the channels.
	Channels() []string

	// Grid is the periodic grid of a field, and zero for an ordinary differential equation. A state
	// has len(Channels()) × Grid().Points() values.
	Grid() sindy.Grid

	// Defaults returns a new map of all the parameters, at their default values.
	Defaults() Params

	// Start draws a first state. It can fail as Simulate does, if it involves a spin-up.
	Start(p Params, rng *rand.Rand) ([]float64, error)

	// Simulate returns the states at times, one after another, of the trajectory that is at start
	// at times[0]. Times must not descend. A blow-up wraps [ode.ErrDiverged], and a system too stiff
	// to solve wraps [ode.ErrMaxSteps].
	Simulate(p Params, start, times []float64) ([]float64, error)

	// Truth returns each channel's right-hand side, in the terms of [sindy.NewLibrary].
	Truth(p Params) []sindy.Equation
}

var table = map[string]System{
	"lv":   lotkaVolterra{},
	"go":   glycolysis{},
	"gs":   grayScott{},
	"ns":   navierStokes{},
	"heat": heat{},
}

// Names returns the names of the systems, sorted.
func Names() []string { return slices.Sorted(maps.Keys(table)) }

// Lookup returns the named system, or an error that lists the names.
func Lookup(name string) (System, error) {
	s, ok := table[name]
	if !ok {
		return nil, fmt.Errorf("there is no system %q; choose from %s, or give equations of your own", name, strings.Join(Names(), ", "))
	}
	return s, nil
}

// Resolve returns all the parameters of s: the defaults, overridden by changes. A name that s does
// not have, or a value that is not finite, is an error.
func Resolve(s System, changes Params) (Params, error) {
	p := s.Defaults()
	maps.Copy(p, changes)
	if err := checkParams(s, p); err != nil {
		return nil, err
	}
	return p, nil
}

func term(coefficient float64, name string) sindy.Term {
	return sindy.Term{Name: name, Coefficient: coefficient}
}
