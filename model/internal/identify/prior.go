package identify

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"condp/internal/formula"
	"condp/internal/sampling"
)

// The prior on forms, as prices in nats: minus the logarithm of about how often each stands in the rate laws of
// chemistry, biology and mechanics. A form's fitted constants are paid for apart. docs/discovery.md has the table.
const (
	termPrice = 2
	// A term that another line has already costs no more than copyPrice, and the choice among those terms.
	copyPrice = 1.5

	hillPrice, inhibitionPrice = 3, 0.5 // for a fitted power; for a divisor k + x^n with no x^n above it
	sumPrice                   = 2      // of any other divisor that is a sum, beside its terms
	sigmoidPrice               = 4      // 1/(k + exp(k*x))
	powerPrice, inversePrice   = 3.5, 4
	gompertzPrice, dragPrice   = 2.5, 2.5 // x*log(x), and x*abs(x)
	phasePrice                 = 3.5      // sin(x - y)
	noAnglePrice               = 2        // for a sine of a variable that hardly turns, or is far too large
	nestedPrice                = 7        // of any other function, beside the terms in it
)

var (
	// Mass action seldom takes more than two bodies.
	degreePrices = []float64{0.7, 0, 0.7, 2.5, 5.5, 7.5, 10}
	// Of a divisor k + x^n, by n.
	saturationPrices = []float64{1: 1.5, 2: 2.5, 3: 4.5, 4: 4}
	// Of a function of a variable itself, and of a multiple. Only an angle has a unit that needs none.
	functionPrices = map[string][2]float64{"sin": {2.5, 4.5}, "cos": {3, 5}, "exp": {6, 3.5}, "tanh": {6, 3.5}, "log": {4.5, 6}, "sqrt": {4, 6}, "abs": {6, 6}}
)

// What a law does, and not how it is written.
const (
	// A state that was never negative should not be pushed through zero, least of all one that comes near it.
	negativePrice, nearZeroPrice, nearZero = 3, 6, 0.1
	// Terms that are over largestTerm times the rate cancel by a coincidence.
	largestTerm = 5
	// A form that bends at over farBend times the size of its variable, or as far under its least value, is hardly needed.
	farBend = 1.5
	// A wave whose period is fitted, and that turns by under leastWave in the data, is only a hump, as a parabola is.
	leastWave = 1.5 * math.Pi
	// A line seldom has many bends, and a few can be bent through anything. Each costs this more than the last.
	furtherBendPrice = 2
	coincidencePrice = 4
)

// A prior prices the formulas of one hole, given the values that its columns take.
type prior struct {
	*Hole
	least, most []float64   // of each column
	rows        [][]float64 // a few of the first environment's
}

func newPrior(h *Hole, tables [][][]float64) *prior {
	const rows = 64
	p := &prior{Hole: h, least: make([]float64, len(h.Columns)), most: make([]float64, len(h.Columns))}
	for j := 0; j < len(h.Columns) && tables != nil; j++ {
		p.least[j], p.most[j] = math.Inf(1), math.Inf(-1)
		for _, columns := range tables {
			p.least[j], p.most[j] = min(p.least[j], floats.Min(columns[j])), max(p.most[j], floats.Max(columns[j]))
		}
		p.rows = append(p.rows, sampling.Spaced(tables[0][j], rows))
	}
	return p
}

// positive reports whether a column may be so, as noise takes an amount that runs out a little below zero.
func (p *prior) positive(column int) bool {
	const noise = 0.05 // of its greatest value
	return p.most[column] > 0 && p.least[column] >= -noise*p.most[column]
}

// price returns that of a term's form. Each variable but the line's own is a choice among them all.
func (p *prior) price(t formula.Term) float64 {
	nats := termPrice + p.productPrice(t)
	for _, column := range (formula.Formula{t}).Columns() {
		if column != p.own && column < p.variables() {
			nats += math.Log(float64(p.variables()))
		}
	}
	return nats
}

func (p *prior) productPrice(t formula.Term) (nats float64) {
	degree, plain := 0, true
	above := func(column, least int) bool {
		return slices.ContainsFunc(t.Factors, func(f formula.Factor) bool {
			return f.Inner == nil && f.Exponent == nil && f.Column == column && f.Power >= least
		})
	}
	for _, f := range t.Factors {
		plain = plain && f.Inner == nil && f.Exponent == nil && f.Power > 0
		x, alone := onlyVariable(f.Inner)
		switch {
		case f.Exponent != nil:
			nats += powerPrice
		case f.Inner == nil && f.Power > 0:
			degree += f.Power
		case f.Inner == nil:
			nats += inversePrice + float64(-f.Power-1)
		case f.Function == "" && alone && f.Power == -1 && x.Exponent != nil:
			nats += hillPrice
		case f.Function == "" && alone && f.Power == -1 && x.Power > 0:
			nats += saturationPrices[x.Power]
			if above(x.Column, x.Power) {
				degree -= x.Power - 1
			} else {
				nats += inhibitionPrice
			}
		case f.Function == "":
			nats += p.divisorPrice(f)
		case f.Function == "log" && alone && len(f.Inner) == 1 && x.Column == p.own && above(x.Column, 1):
			nats += gompertzPrice
		case f.Function == "abs" && alone && len(f.Inner) == 1 && above(x.Column, 1):
			nats += dragPrice
		default:
			nats += p.functionPrice(f)
		}
	}
	if degree > 0 || plain {
		nats += degreePrices[min(degree, len(degreePrices)-1)]
	}
	return nats
}

// onlyVariable returns the x^n of a sum that is that, perhaps times a constant and plus another.
func onlyVariable(sum formula.Formula) (x formula.Factor, ok bool) {
	if len(sum) == 2 && sum[0].Factors == nil {
		sum = sum[1:]
	}
	if len(sum) != 1 || len(sum[0].Factors) != 1 {
		return x, false
	}
	return sum[0].Factors[0], sum[0].Factors[0].Inner == nil
}

func (p *prior) divisorPrice(f formula.Factor) float64 {
	if last := f.Inner[len(f.Inner)-1]; len(f.Inner) == 2 && f.Inner[0].Factors == nil && len(last.Factors) == 1 && last.Factors[0].Function == "exp" {
		return sigmoidPrice + p.functionPrice(last.Factors[0]) - functionPrices["exp"][1]
	}
	return float64(-f.Power)*sumPrice + p.sumPrice(f.Inner)
}

func (p *prior) sumPrice(sum formula.Formula) (nats float64) {
	for _, t := range sum {
		nats += termPrice/2 + p.productPrice(t)
	}
	return nats
}

func (p *prior) functionPrice(f formula.Factor) (nats float64) {
	const leastTurn, mostAngle = 0.7, 1000 // radians
	if f.Power != 1 {
		nats += inversePrice
	}
	bare := func(t formula.Term) bool {
		return t.Coefficient == nil && len(t.Factors) == 1 && t.Factors[0].Inner == nil && t.Factors[0].Exponent == nil && t.Factors[0].Power == 1
	}
	wave := f.Function == "sin" || f.Function == "cos"
	x, alone := onlyVariable(f.Inner)
	switch {
	case wave && len(f.Inner) == 2 && bare(f.Inner[0]) && bare(f.Inner[1]):
		return nats + phasePrice + functionPrices[f.Function][0] - functionPrices["sin"][0]
	case !alone || x.Power != 1 || x.Exponent != nil:
		return nats + nestedPrice + p.sumPrice(f.Inner)
	case len(f.Inner) > 1: // shifted
		return nats + functionPrices[f.Function][1] + termPrice
	case !bare(f.Inner[0]):
		return nats + functionPrices[f.Function][1]
	case wave && p.rows != nil && (p.most[x.Column]-p.least[x.Column] < leastTurn || max(p.most[x.Column], -p.least[x.Column]) > mostAngle):
		nats += noAnglePrice
	}
	return nats + functionPrices[f.Function][0]
}

// conduct returns the price of what a formula does with its fitted constants.
func (p *prior) conduct(f formula.Formula) (nats float64) {
	const faint, clearly = 1e-9, 0.02
	if len(f) == 0 || p.rows == nil {
		return 0
	}
	e, values := formula.Evaluator{Data: p.rows}, make([]float64, len(p.rows[0]))
	if !e.Sum(values, f) {
		return 0
	}
	rate, bends := floats.Norm(values, math.Inf(1)), 0.0
	for i := range f {
		if len(f[i:i+1].Constants()) > 1 {
			nats, bends = nats+bends*furtherBendPrice, bends+1
		}
		nats += p.idleness(f[i]) + coincidence(f, f[i])
		if e.Sum(values, f[i:i+1]) && rate > 0 {
			nats += math.Log(max(floats.Norm(values, math.Inf(1))/(largestTerm*rate), 1))
		}
	}
	if p.own < 0 || !p.positive(p.own) {
		return nats
	}
	e.Data = slices.Clone(p.rows)
	e.Data[p.own] = slices.Repeat([]float64{faint * p.most[p.own]}, len(values))
	switch {
	case e.Sum(values, f) && floats.Min(values) >= -clearly*rate:
		return nats
	case p.least[p.own] < nearZero*p.most[p.own]:
		return nats + nearZeroPrice
	}
	return nats + negativePrice
}

// coincidence returns the price of a term that is right only in the units that the data happen to have. A logarithm needs the same
// term without it, to take up its unit. A wave of a variable that is also a factor beside it is seldom of an angle.
func coincidence(f formula.Formula, t formula.Term) (nats float64) {
	for i, factor := range t.Factors {
		x, alone := onlyVariable(factor.Inner)
		if !alone || len(factor.Inner.Constants()) > 0 {
			continue
		}
		rest := product(slices.Delete(slices.Clone(t.Factors), i, i+1)...)
		switch factor.Function {
		case "log":
			if !slices.ContainsFunc(f, func(other formula.Term) bool { return other.Key() == rest.Key() }) {
				nats += coincidencePrice
			}
		case "sin", "cos":
			if slices.ContainsFunc(rest.Factors, func(other formula.Factor) bool { return other.Inner == nil && other.Column == x.Column }) {
				nats += coincidencePrice
			}
		}
	}
	return nats
}

// idleness returns the price of a term's bends that lie far outside the data, where they only say less plainly what a straight form does.
func (p *prior) idleness(t formula.Term) (nats float64) {
	for _, f := range t.Factors {
		x, alone := onlyVariable(f.Inner)
		if !alone || f.Inner[0].Coefficient == nil || x.Power < 0 {
			continue
		}
		k, size := math.Abs(f.Inner[0].Coefficient[0]), max(p.most[x.Column], -p.least[x.Column])
		switch {
		case f.Function == "" && f.Inner[0].Coefficient[0] < 0 && p.positive(x.Column):
			nats += nestedPrice // for a pole at a state that could be reached
		case f.Function == "" && x.Exponent == nil:
			n, least := float64(x.Power), max(p.least[x.Column], 0)
			nats += math.Log(max(k/math.Pow(size, n)/farBend, math.Pow(least, n)/k/farBend, 1))
		case f.Function != "" && f.Function != "log" && len(f.Inner) == 1:
			nats += math.Log(max(1/(k*size*farBend), 1))
			if (f.Function == "sin" || f.Function == "cos") && k*(p.most[x.Column]-p.least[x.Column]) < leastWave {
				nats += coincidencePrice
			}
		}
	}
	return min(nats, nestedPrice)
}

// A priced term is what the prior of a whole law needs to know of one.
type priced struct {
	key         string
	price       float64
	coefficient float64 // in the first environment
}

func (p *prior) terms(f formula.Formula) (all []priced) {
	for _, t := range f {
		all = append(all, priced{p.key(t), p.price(t), t.Coefficient[0]})
	}
	return all
}

// formsPrice returns that of the terms of all the lines. What leaves one line often enters another, so only the
// cheapest place of a term pays for its form.
func formsPrice(lines [][]priced) (nats float64) {
	cheapest := map[string]float64{}
	for _, terms := range lines {
		for _, t := range terms {
			if price, seen := cheapest[t.key]; !seen || t.price < price {
				cheapest[t.key] = t.price
			}
		}
	}
	copied, paid := priceOfCopy(len(cheapest)), map[string]bool{}
	for _, terms := range lines {
		for _, t := range terms {
			if first := !paid[t.key] && t.price == cheapest[t.key]; first {
				nats, paid[t.key] = nats+t.price, true
			} else {
				nats += min(t.price, copied)
			}
		}
	}
	return nats
}

// priceOfCopy returns that of one among so many terms.
func priceOfCopy(terms int) float64 { return copyPrice + math.Log(float64(max(terms, 1))) }
