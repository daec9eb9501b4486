package identify

import (
	"maps"
	"math"

	"github.com/samber/lo"

	"condp/internal/formula"
	"condp/internal/stats"
)

// Environments often differ in one rate that several terms hold, as r does in r·x·(1 − x/K), or in a growth and the
// consumption that feeds it. Written out, such a law has several coefficients that vary, and would pay for each in every environment.
// A constant that does not vary pays too, as the prior keeps its spread from zero. Both are spared by a tie, so that no form has the advantage.

// possibleSharing returns the ties of a population's trial, with shared ones for the constants that the environments agree on, and
// ratios for the coefficients that vary together. It also returns about how many nats those would save: in each environment,
// the logarithm of a constant's spread over what is left of it.
func (c *comparison) possibleSharing(t trial) (tied ties, gain float64) {
	const leastSpread = 0.1 // about what the prior of a spread leaves, as a share of the constant
	if !c.population {
		return nil, 0
	}
	tied = ties{}
	maps.Copy(tied, t.ties)
	for part, constants := range t.constants {
		for i, k := range constants {
			if _, isTied := tied[place{part, i}]; isTied || !t.agrees(t.place(k.name)) {
				continue
			}
			tied[place{part, i}] = tie{kind: shared}
			for _, estimates := range t.fitted.Estimates {
				e := estimates[t.place(k.name)]
				gain += math.Log(math.Hypot(1, leastSpread*e.Value/math.Hypot(e.SD, roundingError*e.Value)))
			}
		}
	}
	var leaders []place
	for _, at := range t.structure.coefficients() {
		if _, isTied := tied[at]; isTied {
			continue
		}
		if own, left := t.structure.follow(at, leaders); left < 1 {
			tied[at], gain = own, gain-float64(len(c.envs))*math.Log(left)
		} else {
			leaders = append(leaders, at)
		}
	}
	return tied, gain
}

// follow returns the tie of a coefficient to the leader that it varies most with, and the share of its spread that is left. That is 1 if
// there is none. In one line, a ratio may vary too: the constants are independent in the evidence, as r and K may be, but r and r/K are not.
func (s Structure) follow(at place, leaders []place) (best tie, left float64) {
	const together, partly = 0.5, 0.85 // the greatest spread of a shared ratio, as a share of each coefficient's; and of any other
	values, left := s.constant(at), 1.0
	for _, leader := range leaders {
		other := s.constant(leader)
		spread := relativeSpread(lo.Map(values, func(v float64, i int) float64 { return v / other[i] }))
		switch share := spread / relativeSpread(values); {
		case !(share < left):
		case share < together && spread < together*relativeSpread(other):
			best, left = tie{scaled, leader}, share
		case share < partly && leader.part == at.part:
			best, left = tie{relative, leader}, share
		}
	}
	return best, left
}

// coefficients returns the place of each term's. Constant terms come last, so that a rate leads them: k·21 − k·x says more than k − k·x/21.
func (s Structure) coefficients() []place {
	var varying, constant []place
	for part, f := range s {
		at := place{part: part}
		for _, term := range f {
			if len(term.Factors) == 0 {
				constant = append(constant, at)
			} else {
				varying = append(varying, at)
			}
			at.constant += len(formula.Formula{term}.Constants())
		}
	}
	return append(varying, constant...)
}

// relativeSpread returns the mean distance from the median, as a share of that. None counts for over 1, as a few environments may hardly show a constant.
func relativeSpread(values []float64) float64 {
	median := stats.Median(values)
	return stats.Mean(lo.Map(values, func(v float64, _ int) float64 { return min(math.Abs(v/median-1), 1) }))
}

// tryPaces tries a few of a population's laws that are commoner than the best with one rate for each line, and its other
// coefficients in shared ratios to that. They may have offsets too, as where a shared loss is taken from a growth that varies.
// The estimates need not show this, as an environment that moves little tells none of them apart.
func (c *comparison) tryPaces() {
	const few = 4
	if !c.population || c.trials == nil {
		return
	}
	best := c.best()
	commoner := lo.Filter(c.ranked(), func(t trial, _ int) bool {
		return len(t.ties) == 0 && c.cost(t) < c.cost(best)+hopeless && c.structurePrice(t.structure, nil) < c.structurePrice(best.structure, nil)
	})
	for _, t := range lo.Slice(commoner, 0, few) {
		for _, kind := range []tieKind{scaled, affine} {
			if tied := t.structure.paced(kind); len(tied) > 0 && c.affords(1.5) {
				c.tryTies(t, tied)
			}
		}
	}
}

// paced ties each line's other coefficients to its first.
func (s Structure) paced(kind tieKind) ties {
	tied, leaders := ties{}, map[int]place{}
	for _, at := range s.coefficients() {
		if leader, led := leaders[at.part]; led {
			tied[at] = tie{kind, leader}
		} else {
			leaders[at.part] = at
		}
	}
	return tied
}

func (c *comparison) tryTies(t trial, tied ties) {
	c.enter([]trial{c.fit(c.write(t.structure, t.known, tied), trialEffort)})
}
