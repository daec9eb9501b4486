package v1

import (
	"cmp"
	"math"
	"slices"

	"condp/model"
	"condp/model/internal/stored"
)

const (
	affine, quadratic, saturating, cubic, clocked = "linear", "quadratic", "saturating", "cubic", "clocked"
	feeding, lagging, circling, trailing          = "feeding", "lagging", "circling", "trailing"

	clockCosines     = 5
	fewestForClock   = 4   // trajectories
	maxCoordinates   = 120 // of any form but the first
	maxFixedEffects  = 500 // likewise
	maxHiddenStates  = 16
	maxMixedChannels = 16
)

type shape struct {
	terms  string
	hidden int
	wiring string
}

// shapes are the candidates, in the order in which a verdict holds them.
var shapes = [...]shape{
	{affine, 0, feeding},
	{quadratic, 0, feeding},
	{affine, 1, feeding},
	{affine, 1, circling},
	{clocked, 0, feeding},
	{saturating, 0, feeding},
	{affine, 1, trailing},
	{quadratic, 1, feeding},
	{cubic, 0, feeding},
	{affine, 2, feeding},
	{saturating, 1, feeding},
	{quadratic, 1, circling},
	{affine, 2, lagging},
	{affine, 2, trailing},
	{clocked, 1, trailing},
}

// forms returns the candidates that were tried under some settings, without their shares and codes.
func forms(s model.Settings, data model.Summary) (tried []stored.Member) {
	var allowed []shape
	clock := data.Doses.Count == 0 && len(data.Inputs) == 0 && data.Spans.Count >= fewestForClock
	for _, sh := range shapes {
		sh.hidden = cmp.Or(s.Hidden, sh.hidden)
		if (clock || sh.terms != clocked) && !slices.Contains(allowed, sh) {
			allowed = append(allowed, sh)
		}
	}
	count := math.Ceil(float64(len(allowed)) * min(cmp.Or(s.Effort, 1), 1))
	for i, sh := range allowed[:int(count)] {
		m := stored.Member{Terms: sh.terms, Hidden: sh.hidden, Wiring: sh.wiring, Coordinates: coordinates(sh, data)}
		if sh.terms == clocked {
			m.Cosines = clockCosines
		}
		if size := len(m.Coordinates); i == 0 || size <= maxCoordinates && size*(1+len(data.Covariates)) <= maxFixedEffects {
			tried = append(tried, m)
		}
	}
	return tried
}

// coordinates lays a shape out. One that is too large first loses the products that lack
// the rate's own state, and then the linear links between its channels.
func coordinates(sh shape, data model.Summary) []stored.Coordinate {
	l := layout{shape: sh, channels: len(data.Channels), states: len(data.Channels) + sh.hidden, inputs: len(data.Inputs), dosed: data.Doses.Count > 0}
	l.fill()
	if len(l.all) > maxCoordinates {
		l.ownProducts = true
		l.fill()
	}
	if len(l.all) > maxCoordinates {
		l.uncoupled = true
		l.fill()
	}
	return l.all
}

type layout struct {
	shape
	channels, states, inputs      int
	dosed, ownProducts, uncoupled bool
	all                           []stored.Coordinate
}

func (l *layout) fill() {
	l.all = nil
	for i := range l.states {
		l.addLinear(i)
		if l.terms != affine && l.terms != clocked && !l.isSource(i) {
			l.addProducts(i)
		}
	}
	forStates := func(role string) {
		for i := range l.states {
			l.all = append(l.all, stored.Coordinate{Role: role, State: i})
		}
	}
	if l.dosed {
		forStates(stored.Dose)
	}
	forStates(stored.Start)
	if l.terms == saturating {
		forStates(stored.HalfSaturation)
	}
	l.all = append(l.all, stored.Coordinate{Role: stored.Pace})
}

// isSource reports whether state i is hidden, and is neither a channel's velocity nor its trend.
func (l *layout) isSource(i int) bool {
	velocity, trend := l.wiring == circling && i < 2*l.channels, l.wiring == trailing && i == l.states-1
	return i >= l.channels && !velocity && !trend
}

func (l *layout) addTerm(state int, factors ...string) {
	l.all = append(l.all, stored.Coordinate{Role: stored.Rate, State: state, Factors: factors})
}

func (l *layout) addLinear(i int) {
	if i < l.channels {
		l.addTerm(i)
	}
	for j := range l.states {
		linked := !l.uncoupled || max(i, j) >= l.channels
		if l.isSource(i) {
			linked = l.wiring == lagging && j == i+1
		}
		if linked || j == i {
			l.addTerm(i, stored.Factor(stored.Plain, j))
		}
	}
	for j := range l.inputs {
		l.addTerm(i, stored.Factor(stored.Input, j))
	}
	if l.terms == clocked && i < l.channels {
		for k := range clockCosines {
			l.addTerm(i, stored.Factor(stored.Cosine, k+1))
		}
	}
}

func (l *layout) addProducts(i int) {
	clipped := func(j int) string { return stored.Factor(stored.Clipped, j) }
	for j := range l.inputs {
		l.addTerm(i, stored.Factor(stored.Input, j), clipped(i))
	}
	for j := range l.states {
		if l.isSource(j) {
			l.addTerm(i, clipped(j), clipped(i))
			continue
		}
		if l.terms == saturating {
			l.addTerm(i, stored.Factor(stored.Saturated, j))
		}
		for k := range l.states {
			own := k == i || j == i && l.terms == quadratic
			if l.isSource(k) || l.ownProducts && !own {
				continue
			}
			if l.terms != saturating && k <= j {
				l.addTerm(i, clipped(j), clipped(k))
			}
			if l.terms == cubic {
				l.addTerm(i, stored.Factor(stored.Square, j), clipped(k))
			}
			if l.terms == saturating && j != k {
				l.addTerm(i, stored.Factor(stored.Saturated, j), clipped(k))
			}
		}
	}
}
