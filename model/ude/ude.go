// Package ude fits universal differential equations: a user's equations, with
// small networks for their unknown parts. All of it is in float64.
//
// It gives the engine of package nlme a compiled law, and searches for the best fit. The coordinates are the parameters
// that each environment has for itself, which are its code, then the shared ones, and then the networks' weights.
// Parameters are in the coordinates of [mechanism.Axis], and states in units of their sizes.
package ude

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/samber/lo"

	"condp/internal/language"
	"condp/model"
	"condp/model/internal/flat"
	"condp/model/internal/mechanism"
	"condp/model/internal/nlme"
	"condp/model/internal/scaling"
	"condp/model/internal/stored"
	"condp/model/internal/timeline"
	"condp/numerics/random"
)

// maxGlobals bounds the normal equations, whose cost grows with its cube.
const maxGlobals = 1000

// ude is the model's architecture.
type ude struct {
	*mechanism.Mechanism
	data   model.Summary
	units  scaling.Units
	logged []bool    // of each channel
	sizes  []float64 // of each channel, or of what it is the logarithm of
	// convention is that of the timelines, but for the order at a dose.
	convention timeline.Convention

	effort               float64
	objective, doseOrder string
	unprofiled           bool

	programs programs
	networks []network
	plain    *nlme.Family // with nothing tied or pinned

	free    []int // the states whose starts are inferred
	order   []int // the law's parameters: first the own ones, then the shared
	own     int
	globals int
	holds   []hold
	timed   []int   // as in [nlme.Family]
	blocks  [][]int // of the own coordinates that are correlated

	carried   int  // how many environments, as in mostCarried
	tabulated bool // its weights end in the population table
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

func build(law *language.Law, logged []bool, s model.Settings, data model.Summary) (*ude, error) {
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
	if err := law.CheckRoutes(data.Routes); err != nil {
		return nil, err
	}
	sized, err := mechanism.New(law, data, logged)
	if err != nil {
		return nil, err
	}
	m := &ude{Mechanism: sized, data: data, units: scaling.New(data), effort: cmp.Or(s.Effort, 1), objective: s.Objective, doseOrder: s.DoseOrder}
	m.logged = make([]bool, len(law.Channels))
	copy(m.logged, logged)
	m.convention = timeline.Convention{Time: 1, Dose: 1}
	for range law.Inputs {
		m.convention.Inputs = append(m.convention.Inputs, stored.Scale{Size: 1})
	}
	for c, size := range m.units.SD {
		scale := stored.Scale{Size: size}
		if m.logged[c] {
			scale, size = stored.Scale{Zero: m.units.Mean[c], Size: 1}, math.Exp(m.units.Mean[c])
		}
		m.convention.Channels, m.sizes = append(m.convention.Channels, scale), append(m.sizes, size)
	}
	m.programs = m.compile()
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
	m.globals, m.blocks, m.holds = len(m.order), m.correlated(), m.holdsOf(s.Held)
	m.timed, m.tabulated = m.timedCoordinates(), data.Environments >= fewestForSpread
	if data.Units != nil {
		m.tabulated = data.Units.Law.Population
	}
	for _, d := range m.describeNetworks(s) {
		if err := m.addNetwork(d); err != nil {
			return nil, err
		}
	}
	if m.globals > maxGlobals {
		return nil, fmt.Errorf("the networks and parameters are %d numbers, and the limit is %d; lower model.width or model.depth, or give nn fewer arguments", m.globals, maxGlobals)
	}
	m.plain, m.carried = m.family(0, -1), min(data.Environments, mostCarried)
	return m, nil
}

// correlated returns the blocks of own coordinates, in the order of their first ones.
func (m *ude) correlated() (blocks [][]int) {
	blockOf := func(i int) int { return m.Parameters[m.order[i]].Block }
	for _, block := range lo.PartitionBy(lo.Range(m.own), blockOf) {
		if blockOf(block[0]) != 0 && len(block) > 1 {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func (m *ude) CodeSize() int { return m.own }

func (m *ude) Start(seed uint64) model.Params {
	key, t := random.NewKey(seed, "weights"), m.newTrained()
	t.fixed = m.draw(key.Rand(), 0)
	return model.Params{Weights: flat.Pack(t.parts()...), Codes: make([]float32, m.carried*m.own), Memo: flat.Pack(key)}
}

// axis returns that of coordinate i, which is of a parameter.
func (m *ude) axis(i int) mechanism.Axis { return m.Axes[m.order[i]] }

// firstSide is the place that follows the law's variables.
func (m *ude) firstSide() int { return m.TimeAt() + 1 }
