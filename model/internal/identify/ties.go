package identify

import (
	"maps"
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/formula"
)

// A place is that of a constant in a structure.
type place struct{ part, constant int }

// A tie holds a constant to the size of another, or of unit, or to one value in all the environments.
type tie struct {
	kind tieKind
	to   place
}

type tieKind int

const (
	equal    tieKind = iota // to an earlier constant, or to unit
	scaled                  // to a free constant, by a ratio that the environments share
	relative                // the same, by a ratio of each one's own
	affine                  // scaled, and with a shared offset
	shared
)

type ties map[place]tie

// unit stands for the number 1, which is the coefficient of a velocity in its position's rate.
var unit = place{part: -1}

// tiePrice is what a tie costs. A relative one costs relativePrice more, as a few environments often vary together by chance.
const tiePrice, relativePrice = 0.7, 1.5

func (tied ties) price() float64 {
	return float64(len(tied))*tiePrice + float64(lo.CountBy(lo.Values(tied), func(t tie) bool { return t.kind == relative }))*relativePrice
}

// possibleTies returns the ties that a trial's estimates allow, in groups that stand or fall together. A term that leaves
// one line and enters another at the same rate conserves a total. In any two lines, the same term may have the same inner constants.
func (c *comparison) possibleTies(t trial) (groups []ties) {
	var keys []string
	places, inner := map[string][]place{}, map[string]int{}
	for part, f := range t.structure {
		at := place{part: part}
		for _, term := range f {
			key, count := c.Holes[part].key(term), len(formula.Formula{term}.Constants())
			if _, seen := places[key]; !seen {
				keys = append(keys, key)
			}
			places[key], inner[key], at.constant = append(places[key], at), count-1, at.constant+count
		}
		if own := c.Holes[part].own; own >= 0 && len(f) == 1 && len(f[0].Factors) == 1 && t.constant(place{part, 0}).sign > 0 {
			x := f[0].Factors[0]
			if x.Inner == nil && x.Exponent == nil && x.Power == 1 && x.Column != own && x.Column < len(c.Law.States) && t.agree(place{part, 0}, unit) {
				groups = append(groups, ties{{part, 0}: {to: unit}})
				key := c.Holes[part].key(f[0])
				places[key] = places[key][:len(places[key])-1]
			}
		}
	}
	for _, key := range keys {
		for offset := range inner[key] + 1 {
			var left []place
			for _, at := range places[key] {
				left = append(left, place{at.part, at.constant + offset})
			}
			for len(left) > 1 {
				first, group, opposed := left[0], ties{}, false
				left = slices.DeleteFunc(left[1:], func(other place) bool {
					differ := t.constant(other).sign != t.constant(first).sign
					if offset > 0 && differ || !t.agree(first, other) {
						return false
					}
					group[other], opposed = tie{to: first}, opposed || differ
					return true
				})
				if opposed || offset > 0 && len(group) > 0 {
					groups = append(groups, group)
				}
			}
		}
	}
	return groups
}

// agree reports whether two constants may be of one size in every environment. It is lenient, as a fit will decide.
func (t trial) agree(a, b place) bool {
	const allowed, exact, far = 12, 1e-4, 0.5
	squares := 0.0
	for _, estimates := range t.fitted.Estimates {
		first, value, sd := estimates[t.place(t.constant(a).name)], 1.0, 0.0
		if b != unit {
			second := estimates[t.place(t.constant(b).name)]
			value, sd = second.Value, second.SD
		}
		z := (first.Value - value) / min(math.Hypot(math.Hypot(first.SD, sd), exact*value), far*math.Abs(value))
		squares += z*z - 2
	}
	return squares < allowed
}

// tie fits a trial with all the ties that it allows. If that gains nothing, it takes them in one at a time.
func (c *comparison) tie(t trial) (all []trial) {
	const mostSingly = 4
	groups, every := c.possibleTies(t), ties{}
	for _, group := range groups {
		maps.Copy(every, group)
	}
	if len(every) == 0 {
		return nil
	}
	all = append(all, c.fit(c.write(t.structure, t.known, every), trialEffort))
	if c.cost(all[0]) < c.cost(t) || len(groups) == 1 || len(groups) > mostSingly {
		return all
	}
	for _, group := range groups {
		maps.Copy(group, t.ties)
		tied := c.fit(c.write(t.structure, t.known, group), trialEffort)
		all = append(all, tied)
		if c.cost(tied) < c.cost(t) {
			t = tied
		}
	}
	return all
}
