// Package terms is CoNDP's field for measured data: a mixed-effects model over a library of terms,
//
//	dz = Σ w_p·φ_p(z, inputs, t)·dt + process noise
//
// whose state z is the channels and then any hidden states. Each takes a share of a dose, for each route. An
// environment's weights are w = size·sinh(x), and its coordinates x are Gaussian about a mean
// that its covariates shift. Package nlme estimates it, and package selection chooses between its shapes.
package terms

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"condp/model"
	"condp/model/internal/flat"
	"condp/model/internal/selection"
)

const (
	// MaxChannels bounds the solver, whose cost grows with its cube.
	MaxChannels = 64
	// maxGlobals bounds the fixed effects of the simplest candidate, and affordableGlobals those of any other.
	maxGlobals, affordableGlobals = 1500, 500
)

// A candidate is a form, with how it is to be fitted. Its weights are an encoded [estimate].
type candidate struct {
	*form
	simplest  *form // which finds the order at a dose for all
	codeSize  int   // or 0 to choose it
	effort    float64
	simulates bool // it has no process noise
}

// Candidates returns the shapes that suit some data.
func Candidates(s model.Settings, data model.Summary) (all []selection.Candidate, err error) {
	if data.Shape.Channels > MaxChannels {
		return nil, fmt.Errorf("the data have %d channels, and a library of terms takes at most %d", data.Shape.Channels, MaxChannels)
	}
	if err := data.Routes.CheckLearnt(data.Routes); err != nil {
		return nil, err
	}
	u, c := newUnits(data), candidate{codeSize: s.CodeSize, effort: cmp.Or(s.Effort, 1), simulates: s.Objective == "simulation"}
	shapes := u.shapes(s.Hidden)
	for _, shape := range shapes[:int(math.Ceil(float64(len(shapes))*min(c.effort, 1)))] {
		c.form = newForm(u, shape).ordered(s.DoseOrder)
		c.simplest = cmp.Or(c.simplest, c.form)
		globals := c.weights * (1 + len(data.Covariates))
		switch {
		case all == nil && globals > maxGlobals:
			return nil, fmt.Errorf("%d channels, %d inputs and %d covariates need %d weights, and the limit is %d\nLeave some out. Each level of a category counts as a covariate",
				data.Shape.Channels, len(data.Inputs), len(data.Covariates), globals, maxGlobals)
		case all == nil || c.family == sparse || c.weights <= maxWeights && globals <= affordableGlobals:
			all = append(all, c)
		}
	}
	return all, nil
}

// shapes returns the candidates, the most often useful first. hidden, unless zero, is the only number of hidden states to try.
func (u *units) shapes(hidden int) (all []shape) {
	const fewestForClock = 4 // trajectories: with fewer, a forcing would only copy them
	all = []shape{
		{linearFamily, 0, feeding}, {quadratic, 0, feeding}, {linearFamily, 1, feeding}, {linearFamily, 1, circling},
		{clocked, 0, feeding}, {saturating, 0, feeding}, {linearFamily, 1, trailing}, {quadratic, 1, feeding},
		{cubic, 0, feeding}, {linearFamily, 2, feeding}, {saturating, 1, feeding}, {quadratic, 1, circling},
		{linearFamily, 2, lagging}, {linearFamily, 2, trailing}, {clocked, 1, trailing},
	}
	// The clock could stand in for doses or inputs that follow a protocol, and then other ones would change nothing.
	if u.data.Doses.Count+len(u.inputs) > 0 || u.data.Spans.Count < fewestForClock {
		all = slices.DeleteFunc(all, func(s shape) bool { return s.family == clocked })
	}
	// The screen knows only single boluses.
	if hidden == 0 && selection.IsWide(u.data) && u.data.Routes.Plain() && u.lineSize() >= fewestInLine/2 {
		return slices.Insert(all, 1, shape{family: sparse})
	}
	if hidden == 0 {
		return all
	}
	var forced []shape
	for _, s := range all {
		s.hidden = hidden
		if !slices.Contains(forced, s) {
			forced = append(forced, s)
		}
	}
	return forced
}

func (s shape) Name() string { return fmt.Sprintf("terms.%s.%d.%s", s.family, s.hidden, s.wiring) }

// Parents returns the shapes that probe for what this one adds: a store, a companion, and its own terms. Those have none.
func (s shape) Parents() []string {
	store, companion := shape{linearFamily, 1, feeding}, shape{linearFamily, 1, circling}
	if s.hidden == 0 || s == store || s == companion {
		return nil
	}
	return []string{store.Name(), companion.Name(), shape{family: s.family}.Name()}
}

func (c candidate) Describe(weights []float32) model.Candidate {
	d := model.Candidate{Terms: c.family.String(), Hidden: c.hidden, Weights: c.weights}
	if c.hidden > 0 {
		d.Wiring = c.wiring.String()
	}
	if weights != nil {
		m := c.decode(weights)
		d.Weights, d.CodeSize, d.Freedom = m.weights, m.codeSize, m.freedom
	}
	return d
}

func (c candidate) Predictor(weights []float32) model.Predictor { return c.decode(weights).predictor() }

func (c candidate) decode(weights []float32) *member {
	e, _ := flat.Decode[estimate](weights)
	return c.member(e)
}
