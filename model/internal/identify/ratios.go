package identify

import (
	"maps"
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"

	"condp/internal/formula"
	"condp/internal/stats"
)

// Environments often differ in one rate that several terms hold, as r does in r·x·(1 − x/K), or in a growth and the
// consumption that feeds it. Written out, such a law has several coefficients that vary, and would pay for each in every environment.

// possibleRatios returns the ties of a population's trial, with scaled ones for the coefficients that vary together. It also returns
// about how many nats those would save: in each environment, the logarithm of a coefficient's spread over that of its ratio.
func (c *comparison) possibleRatios(t trial) (scaled ties, gain float64) {
	const together = 0.5 // the greatest spread of a ratio, as a share of each coefficient's
	if !c.population {
		return nil, 0
	}
	scaled = ties{}
	maps.Copy(scaled, t.ties)
	var leaders []place
	for _, at := range t.structure.coefficients() {
		if _, tied := t.ties[at]; tied {
			continue
		}
		values, least, leader := t.structure.constant(at), together, place{}
		for _, other := range leaders {
			if share := ratioSpread(values, t.structure.constant(other)); share < least {
				least, leader = share, other
			}
		}
		if least < together {
			scaled[at], gain = tie{leader, true}, gain-float64(len(values))*math.Log(least)
		} else {
			leaders = append(leaders, at)
		}
	}
	return scaled, gain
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

// ratioSpread returns how much the ratio of two constants varies, as a share of the one that varies less. It is NaN if that does not.
func ratioSpread(a, b []float64) float64 {
	ratios := lo.Map(a, func(v float64, i int) float64 { return v / b[i] })
	return relativeSpread(ratios) / min(relativeSpread(a), relativeSpread(b))
}

// relativeSpread returns the median distance from the median, as a share of that. A few environments may hardly show a constant.
func relativeSpread(values []float64) float64 {
	median := stats.Median(values)
	return stats.Median(lo.Map(values, func(v float64, _ int) float64 { return math.Abs(v/median - 1) }))
}

// tryFluxes tries the best few laws of a population with one line as a multiple of another, where their rates are about
// that already. Lines are searched one at a time, so each may have found another approximation of one flux.
func (c *comparison) tryFluxes() {
	const few = 3
	if !c.population || c.lines == nil {
		return
	}
	for _, t := range lo.Slice(c.ranked(), 0, few) {
		var structures []Structure
		for part := range t.structure {
			for source := range t.structure {
				if f, ok := c.multiple(t.structure, part, source); ok {
					structures = append(structures, t.structure.with(part, []formula.Formula{f})...)
				}
			}
		}
		c.improve(t.known, structures)
	}
}

// multiple returns the formula of a source, scaled to the rates of another part, if the two are nearly parallel in a typical environment.
func (c *comparison) multiple(s Structure, part, source int) (_ formula.Formula, ok bool) {
	const parallel = 0.9 // as a cosine
	foreign := func(t formula.Term) bool { return !c.Holes[part].has(t, c.Holes[source].key(t)) }
	if part == source || c.lines[part] == nil || len(s[part]) == 0 || len(s[source].Columns()) == 0 || slices.ContainsFunc(s[source], foreign) {
		return nil, false
	}
	var ratios, cosines []float64
	for env, r := range c.lines[part].regressions {
		e := formula.Evaluator{Data: r.Data, Table: env}
		own, other := make([]float64, len(r.Data[0])), make([]float64, len(r.Data[0]))
		if e.Sum(own, s[part]) && e.Sum(other, s[source]) {
			product := floats.Dot(own, other)
			ratios, cosines = append(ratios, product/floats.Dot(other, other)), append(cosines, product/floats.Norm(own, 2)/floats.Norm(other, 2))
		}
	}
	f := s[source].Clone()
	for _, term := range f {
		floats.Scale(stats.Median(ratios), term.Coefficient)
	}
	return f, math.Abs(stats.Median(cosines)) > parallel
}
