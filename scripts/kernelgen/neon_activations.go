package main

import "math"

// The kernels in this file take the steps that activations.go explains.

var withSlope = []string{"y", "slope", "x"}

// polynomial holds the coefficients, highest first, and returns a function that
// emits Horner's rule into a new register.
func (n *neon) polynomial(series []float32) func(x vector) vector {
	var terms []vector
	for _, c := range series {
		terms = append(terms, n.hold(c))
	}
	return func(x vector) vector {
		sum, spare := terms[0], n.vectors(2)
		for i, term := range terms[1:] {
			n.move(spare[i%2], term)
			n.do("fmla", spare[i%2], sum, x)
			sum = spare[i%2]
		}
		return sum
	}
}

// exponential sets up constants, and returns a function that emits x = exp(x).
func (n *neon) exponential() func(x vector) {
	twiceExp := n.polynomial(twiceExpSeries)
	low, high, shift := n.hold(expLowest), n.hold(expHighest), n.hold(expShifter)
	log2E, ln2, ln2Rest := n.hold(math.Log2E), n.hold(ln2High), n.hold(math.Ln2-ln2High)
	return func(x vector) {
		n.scope(func() {
			power := n.vector()
			n.do("fmax", x, x, low)
			n.do("fmin", x, x, high)
			n.move(power, shift)
			n.do("fmla", power, x, log2E)
			k := n.compute("fsub", power, shift)
			n.do("fmls", x, k, ln2)
			n.do("fmls", x, k, ln2Rest)
			n.do("shl #23", power, power)
			n.do("fmul", x, twiceExp(x), power)
		})
	}
}

func (n *neon) exp() {
	exp := n.exponential()
	n.sweep(1, []string{"y", "x"}, func(p neonPiece) {
		v := p.load("x")
		exp(v)
		p.store(v, "y")
	})
}

func (n *neon) silu() {
	exp, one := n.exponential(), n.hold(1)
	n.sweep(1, withSlope, func(p neonPiece) {
		v := p.load("x")
		e := n.compute("fneg", v)
		exp(e)
		sigmoid := n.compute("fdiv", one, n.compute("fadd", one, e))
		n.do("fmul", v, v, sigmoid)
		p.store(v, "y")
		n.do("fmla", sigmoid, v, n.compute("fminnm", n.compute("fmul", e, sigmoid), one))
		p.store(sigmoid, "slope")
	})
}

func (n *neon) tanh() {
	exp, one, sign := n.exponential(), n.hold(1), n.hold(signBit)
	n.sweep(1, withSlope, func(p neonPiece) {
		v := p.load("x")
		e := n.compute("orr", v, sign)
		n.do("fadd", e, e, e)
		exp(e)
		t := n.compute("fdiv", n.compute("fsub", one, e), n.compute("fadd", one, e))
		p.store(n.compute("orr", t, n.compute("and", v, sign)), "y")
		n.move(v, one)
		n.do("fmls", v, t, t)
		p.store(v, "slope")
	})
}

func (n *neon) logarithm() {
	series, one, lowest, ln2 := n.polynomial(logSeries), n.hold(1), n.hold(math.Sqrt2/2), n.hold(math.Ln2)
	n.sweep(1, withSlope, func(p neonPiece) {
		v := p.load("x")
		p.store(n.compute("fdiv", one, v), "slope")
		k := n.compute("sshr #23", n.compute("sub", v, lowest))
		m := n.compute("sub", v, n.compute("shl #23", k))
		n.do("fadd", k, n.compute("scvtf", k), n.compute("fsub", v, v))
		s := n.compute("fdiv", n.compute("fsub", m, one), n.compute("fadd", m, one))
		y := n.compute("fmul", s, series(n.compute("fmul", s, s)))
		n.do("fmla", y, k, ln2)
		p.store(y, "y")
	})
}

func (n *neon) clip() {
	low, high, one := n.scalar("lo"), n.scalar("hi"), n.hold(1)
	n.sweep(1, withSlope, func(p neonPiece) {
		v := p.load("x")
		p.store(n.compute("fmin", n.compute("fmax", v, low), high), "y")
		outside := n.compute("orr", n.compute("fcmgt", low, v), n.compute("fcmgt", v, high))
		p.store(n.compute("bic", one, outside), "slope")
	})
}
