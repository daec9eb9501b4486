// Package ude fits universal differential equations: a user's equations, with
// small networks for their unknown parts. All of it is in float64.
//
// The unknowns come in three levels, and each is eliminated into the next:
//
//	starts   a trajectory's states at its origin, where no line gives them
//	own      an environment's parameters, which are its code
//	global   the mean of the own parameters, the shared ones, and the networks' weights
//
// Parameters are in the coordinates of [mechanism.Axis], and states in units of
// their sizes. docs/equations.md describes the method.
package ude

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"condp/model"
	"condp/model/internal/flat"
	"condp/model/internal/mechanism"
	"condp/model/internal/scaling"
	"condp/numerics/equation"
	"condp/numerics/random"
)

// maxGlobals bounds the normal equations, whose cost grows with its cube.
const maxGlobals = 1000

// ude is the model's architecture.
type ude struct {
	*mechanism.Mechanism
	data   model.Summary
	units  scaling.Units
	effort float64
	logged []bool // of each channel

	rates, observed, initials, doses *equation.Program
	networks                         []network

	free    []int // the states whose starts are inferred
	order   []int // the law's parameters: first the own ones, then the shared
	own     int
	globals int
}

// New returns the model of s.Equations. Without any, every rate is unknown.
func New(s model.Settings, data model.Summary) (model.Model, error) {
	var known model.Equations
	if s.Equations != nil {
		known = *s.Equations
	}
	for c := len(known.Columns.Channels); c < data.Shape.Channels; c++ {
		known.Columns.Channels = append(known.Columns.Channels, "x"+strconv.Itoa(c))
	}
	law, err := known.Law()
	if err != nil {
		return nil, err
	}
	return build(law, known.Logged, s, data)
}

func build(law *equation.Law, logged []bool, s model.Settings, data model.Summary) (*ude, error) {
	switch {
	case data.Shape.IsField():
		return nil, errors.New("equations are for states of a few numbers, and not for a field; leave out --grid, or use --model condp without equations")
	case s.Hidden > 0:
		return nil, mechanism.ErrHidden
	case len(law.Channels) != data.Shape.Channels || len(law.Inputs) != len(data.Inputs) || len(law.Covariates) != len(data.Covariates):
		return nil, errors.New("the equations were read for other columns than the data have")
	}
	if err := checkActivation(cmp.Or(s.Activation, defaultActivation)); err != nil {
		return nil, err
	}
	sized, err := mechanism.New(law, data, logged)
	if err != nil {
		return nil, err
	}
	m := &ude{Mechanism: sized, data: data, units: scaling.New(data), effort: cmp.Or(s.Effort, 1)}
	m.logged = make([]bool, len(law.Channels))
	copy(m.logged, logged)
	observed := slices.Clone(law.Observed)
	for c, e := range observed {
		if m.logged[c] {
			const below = 10 // a prediction of zero is so far under the least value, rather than infinitely
			observed[c] = equation.New(equation.Log, equation.New(equation.Max, e, equation.Num(math.Exp(data.Channels[c].Min-below))))
		}
	}
	m.rates, m.observed, m.initials, m.doses = m.Compile(law.Rates), m.Compile(observed), m.Compile(law.Initials), m.Compile(law.Doses)
	for i, initial := range law.Initials {
		if initial == nil {
			m.free = append(m.free, i)
		}
	}
	for _, shared := range []bool{false, true} {
		m.own = len(m.order)
		for k, p := range law.Parameters {
			if p.Shared == shared {
				m.order = append(m.order, k)
			}
		}
	}
	m.globals = len(m.order)
	for _, d := range m.describeNetworks(s) {
		if err := m.addNetwork(d); err != nil {
			return nil, err
		}
	}
	if m.globals > maxGlobals {
		return nil, fmt.Errorf("the networks and parameters are %d numbers, and the limit is %d; lower model.width or model.depth, or give nn fewer arguments", m.globals, maxGlobals)
	}
	return m, nil
}

func (m *ude) CodeSize() int { return m.own }

func (m *ude) Start(seed uint64) model.Params {
	key := random.NewKey(seed, "weights")
	t := m.newTrained()
	t.global = m.draw(key, 0)
	return model.Params{Weights: flat.Pack(t.parts()...), Codes: make([]float32, m.data.Environments*m.own), Memo: flat.Pack(key)}
}

// axis returns that of the i-th global unknown, which is a parameter.
func (m *ude) axis(i int) mechanism.Axis { return m.Axes[m.order[i]] }

// The places of the law's variables, after the states.
func (m *ude) firstParameter() int { return len(m.States) }
func (m *ude) firstPart() int      { return m.firstParameter() + len(m.Parameters) }
func (m *ude) firstInput() int     { return m.firstPart() + len(m.Parts) }
func (m *ude) firstCovariate() int { return m.firstInput() + len(m.Inputs) }
func (m *ude) amountAt() int       { return m.firstCovariate() + len(m.Covariates) }
func (m *ude) timeAt() int         { return m.amountAt() + 1 }
