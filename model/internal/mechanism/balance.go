package mechanism

import (
	"math"
	"slices"

	"condp/internal/kernels"
	"condp/internal/linear"
	"condp/internal/syntax"
	"condp/numerics/equation"
)

// A balance is a dimensional analysis. Terms that are added are taken to be about
// equally large, and the argument of a function such as exp to be about 1. In
// logarithms these are linear equations, whose least-squares solution gives each
// unknown a size that follows the data's units.
type balance struct {
	names   []string
	known   map[string]float64
	spreads map[string]float64 // of the measured states
	normal  []float64          // the Gram matrix of the equations
}

// A form is the logarithm of a size: a factor for each name's own, and a constant.
// It is nil for zero, which can stand beside anything.
type form []float64

func newBalance(names []string, known, spreads map[string]float64) *balance {
	return &balance{names, known, spreads, make([]float64, (len(names)+1)*(len(names)+1))}
}

func (b *balance) number(v float64) form {
	if v == 0 {
		return nil
	}
	return append(make(form, len(b.names)), math.Log(math.Abs(v)))
}

func combine(a float64, f form, b float64, g form) form {
	if f == nil || g == nil {
		return nil
	}
	sum := make(form, len(f))
	for i := range sum {
		sum[i] = a*f[i] + b*g[i]
	}
	return sum
}

func (b *balance) equate(f, g form) {
	difference := combine(1, f, -1, g)
	for i, v := range difference {
		if v != 0 {
			kernels.AddScaled(b.normal[i*len(f):][:len(f)], v, difference)
		}
	}
}

// match says that each term of e, which may be nil, has a size.
func (b *balance) match(e *equation.Expr, size form) {
	switch {
	case e == nil:
	case e.Op == syntax.Add || e.Op == syntax.Sub || e.Op == syntax.Neg:
		for _, arg := range e.Args {
			b.match(arg, size)
		}
	default:
		b.equate(b.measure(e), size)
	}
}

// measure returns e's size, and notes what its parts say of each other.
func (b *balance) measure(e *equation.Expr) form {
	one := b.number(1)
	switch e.Op {
	case syntax.Number:
		return b.number(e.Value)
	case syntax.Name:
		if size, ok := b.known[e.Name]; ok {
			return b.number(size)
		}
		one[slices.Index(b.names, e.Name)] = 1
		return one
	case syntax.Neg, syntax.Abs:
		return b.measure(e.Args[0])
	case syntax.Sqrt:
		return combine(0.5, b.measure(e.Args[0]), 0, one)
	case syntax.Mul:
		return combine(1, b.measure(e.Args[0]), 1, b.measure(e.Args[1]))
	case syntax.Div:
		return combine(1, b.measure(e.Args[0]), -1, b.measure(e.Args[1]))
	case syntax.Pow:
		const highest = 10
		power := e.Args[1].Eval(b.known)
		b.match(e.Args[1], one)
		if !(math.Abs(power) <= highest) {
			power = 1
		}
		return combine(power, b.measure(e.Args[0]), 0, one)
	case syntax.Add, syntax.Sub, syntax.Min, syntax.Max:
		// What is taken from a state that stays far from zero lies near it, as an ambient temperature does.
		const near = 0.1
		size := b.either(e.Args[0], e.Args[1])
		for _, arg := range e.Args {
			if spread := b.spreads[arg.Name]; e.Op == syntax.Sub && 0 < spread && spread < near*b.known[arg.Name] {
				return b.number(spread)
			}
		}
		return size
	case syntax.If:
		b.measure(e.Args[0])
		return b.either(e.Args[1], e.Args[2])
	case syntax.Less, syntax.LessEq:
		b.either(e.Args[0], e.Args[1])
		return one
	case syntax.Sign:
		b.measure(e.Args[0])
		return one
	}
	b.match(e.Args[0], one)
	return one
}

// either returns the size of two expressions that are alike. Where both sizes are known, as
// in 1 + 0.001*x, they need not be, and the greater counts.
func (b *balance) either(first, second *equation.Expr) form {
	f, g := b.measure(first), b.measure(second)
	if f == nil || g == nil {
		return append(f, g...)
	}
	if n := len(b.names); slices.Equal(f[:n], g[:n]) {
		return append(f[:n:n], max(f[n], g[n]))
	}
	b.equate(f, g)
	return combine(0.5, f, 0.5, g)
}

// solve returns each name's size. What the equations leave open is near 1.
func (b *balance) solve() []float64 {
	const ridge, reach = 1e-6, 200 // e^reach can still be squared
	n := len(b.names)
	factor, sizes := make([]float64, n*n), make([]float64, n)
	for i := range n {
		copy(factor[i*n:][:n], b.normal[i*(n+1):])
		factor[i*n+i] += ridge * (1 + ridge*factor[i*n+i])
		sizes[i] = -b.normal[i*(n+1)+n]
	}
	if linear.Cholesky(factor, n) {
		linear.SolveCholesky(factor, n, sizes)
	} else {
		clear(sizes)
	}
	for i, name := range b.names {
		sizes[i] = math.Exp(min(max(sizes[i], -reach), reach))
		if b.known[name] > 0 {
			sizes[i] = b.known[name]
		}
	}
	return sizes
}
