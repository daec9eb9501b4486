package identify

import (
	"math"
	"slices"

	"condp/internal/formula"
)

func power(column, n int) formula.Factor { return formula.Factor{Column: column, Power: n} }

func product(factors ...formula.Factor) formula.Term { return formula.Term{Factors: factors} }

func call(function string, argument ...formula.Term) formula.Factor {
	return formula.Factor{Function: function, Inner: argument, Power: 1}
}

func over(sum ...formula.Term) formula.Factor { return formula.Factor{Inner: sum, Power: -1} }

// A catalogue lists the terms that a search may add. A term with inner constants stands in it at a few values, spread over the data.
type catalogue struct {
	*prior
	tables int
	terms  []formula.Term
}

// A carrier is the product that a form multiplies, such as the predator beside a saturating prey.
type carrier = []formula.Factor

// catalogueOf returns the library, a few forms of each variable, and all the forms of some.
func catalogueOf(p *prior, tables, degree int, among []int) []formula.Term {
	c := catalogue{prior: p, tables: tables}
	for _, t := range p.Library {
		c.add(t.Factors, carrier{})
	}
	linear, quadratic := []carrier{{}}, []carrier{{}}
	for i, x := range among {
		linear = append(linear, carrier{power(x, 1)})
		for _, y := range among[:i+1] {
			quadratic = append(quadratic, carrier{power(y, 1), power(x, 1)})
		}
	}
	quadratic = append(quadratic, linear[1:]...)
	if degree < 2 {
		quadratic = linear
	}
	for x := range p.variables() {
		switch {
		case !(p.most[x] > p.least[x]):
		case slices.Contains(among, x):
			c.saturations(x, linear, quadratic)
			c.functions(x, linear, quadratic)
			for _, y := range among {
				c.pairs(x, y)
			}
			if degree > 2 && p.variables() > len(among) { // as the library may then lack its cubes
				c.add(carrier{power(x, 1)}, quadratic...)
			}
		default:
			c.outline(x)
		}
	}
	return c.terms
}

// add enters a form times each of some carriers.
func (c *catalogue) add(form []formula.Factor, carriers ...carrier) {
	for _, factors := range carriers {
		f, ok := formula.Formula{product(slices.Concat(factors, form)...)}.Clone().Normalise(c.tables)
		if ok && !c.forbids(f[0]) {
			c.terms = append(c.terms, f[0])
		}
	}
}

func (c *catalogue) constant(value float64) []float64 {
	return slices.Repeat([]float64{value}, c.tables)
}

func (c *catalogue) times(value float64, factors ...formula.Factor) formula.Term {
	return formula.Term{Coefficient: c.constant(value), Factors: factors}
}

func (c *catalogue) size(x int) float64 { return max(c.most[x], -c.least[x]) }

// saturation returns 1/(k + x^n), which is halved at a share of x's size.
func (c *catalogue) saturation(x, n int, share float64) formula.Factor {
	return over(c.times(math.Pow(share*c.size(x), float64(n))), product(power(x, n)))
}

// outline adds enough of a variable's forms to show that it matters.
func (c *catalogue) outline(x int) {
	const share = 0.4
	carriers := []carrier{{}}
	if c.own >= 0 && c.own != x {
		carriers = append(carriers, carrier{power(c.own, 1)})
		c.add(c.phase("sin", x, c.own), carrier{})
	}
	if c.positive(x) {
		c.add(carrier{power(x, 1), c.saturation(x, 1, share)}, carriers...)
		c.add(carrier{c.saturation(x, 2, share)}, carriers...)
	} else {
		c.add(carrier{call("tanh", c.times(1/(share*c.size(x)), power(x, 1)))}, carrier{})
	}
	c.add(carrier{call("sin", product(power(x, 1)))}, carrier{})
}

// saturations adds the terms of Michaelis and Menten, of Hill, and of inhibition.
func (c *catalogue) saturations(x int, linear, quadratic []carrier) {
	for _, share := range []float64{0.03, 0.1, 0.25, 0.45, 0.7, 1.2} {
		if c.positive(x) {
			c.add(carrier{c.saturation(x, 1, share)}, quadratic...)
			c.add(carrier{c.saturation(x, 1, share), power(x, 2)}, linear[1:]...)
		}
		c.add(carrier{c.saturation(x, 2, share)}, quadratic...)
		c.add(carrier{c.saturation(x, 2, share), power(x, 2)}, linear[1:]...)
		if !c.positive(x) || share < 0.1 {
			continue
		}
		for n := 3; n <= formula.MaxPower; n++ {
			c.add(carrier{c.saturation(x, n, share)}, linear...)
			c.add(carrier{c.saturation(x, n, share), power(x, n)}, linear...)
		}
		for _, n := range []float64{2.5, 6} {
			divisor := over(c.times(math.Pow(share*c.size(x), n)), product(formula.Factor{Column: x, Power: 1, Exponent: c.constant(n)}))
			c.add(carrier{divisor}, linear...)
			divisor.Hill = true
			c.add(carrier{divisor}, linear...)
		}
	}
}

// functions adds powers, growth laws, waves and switches.
func (c *catalogue) functions(x int, linear, quadratic []carrier) {
	bare, span := product(power(x, 1)), c.most[x]-c.least[x]
	others := slices.DeleteFunc(slices.Clone(linear), func(k carrier) bool { return len(k) > 0 && k[0].Column == x })
	if c.positive(x) {
		c.add(carrier{call("log", bare)}, linear...)
		c.add(carrier{call("sqrt", bare)}, others...)
		for _, n := range []float64{0.6, 1.4, 2.5} {
			c.add(carrier{{Column: x, Power: 1, Exponent: c.constant(n)}}, others...)
		}
		if c.least[x] > c.most[x]/1000 {
			c.add(carrier{power(x, -1)}, quadratic...)
			c.add(carrier{power(x, -2)}, others...)
		}
	} else {
		c.add(carrier{call("abs", bare)}, carrier{power(x, 1)})
	}
	c.add(carrier{power(x, 4)}, carrier{})
	c.add(carrier{call("sin", bare)}, linear...)
	c.add(carrier{call("cos", bare)}, linear...)
	for _, steepness := range []float64{1.5, 4, 12} {
		multiple := c.times(steepness/span, power(x, 1))
		c.add(carrier{call("tanh", multiple)}, carrier{})
		c.add(carrier{call("sin", multiple)}, carrier{})
		c.add(carrier{call("cos", multiple)}, carrier{})
		for _, k := range []float64{steepness / span, -steepness / span} {
			growth := call("exp", c.times(k, power(x, 1)))
			c.add(carrier{growth}, linear...)
			for share := 0.2; share < 1 && steepness > 2; share += 0.3 {
				c.add(carrier{over(c.times(math.Exp(k*(c.least[x]+share*span))), product(growth))}, carrier{})
			}
		}
	}
}

// pairs adds the forms of two variables that are no product of a form and a carrier.
func (c *catalogue) pairs(x, y int) {
	wave := func(function string, column int) formula.Factor { return call(function, product(power(column, 1))) }
	c.add(carrier{wave("sin", x), wave("cos", y)}, carrier{})
	if x != y && c.least[y] > 0 { // as an angle turns in polar coordinates
		c.add(carrier{power(y, -1)}, carrier{wave("sin", x)}, carrier{wave("cos", x)})
	}
	if x < y {
		c.add(carrier{wave("sin", x), wave("sin", y)}, carrier{})
		c.add(carrier{wave("cos", x), wave("cos", y)}, carrier{})
		c.add(c.phase("sin", x, y), carrier{})
		c.add(c.phase("cos", x, y), carrier{})
	}
	if x >= y || !c.positive(x) || !c.positive(y) {
		return
	}
	for _, ratio := range []float64{0.2, 1, 5} { // a share of a total, and competition for one site
		rivals := []formula.Term{c.times(ratio*c.most[y]/c.most[x], power(x, 1)), product(power(y, 1))}
		carriers := []carrier{{power(x, 1)}, {power(y, 1)}, {power(x, 1), power(y, 1)}}
		c.add(carrier{over(rivals...)}, carriers...)
		c.add(carrier{over(append(rivals, c.times(c.most[y]/2))...)}, carriers...)
	}
}

// phase returns a wave of the difference of two angles.
func (c *catalogue) phase(function string, x, y int) carrier {
	return carrier{call(function, product(power(min(x, y), 1)), formula.Term{Negative: true, Factors: carrier{power(max(x, y), 1)}})}
}
