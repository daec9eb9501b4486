package v1

import (
	"math"
	"slices"

	"condp/internal/kernels"
	"condp/internal/linear"
	"condp/internal/syntax"
	"condp/numerics/equation"
)

// A balance sizes the unknowns of a law, by least squares in their logarithms: terms that are
// added are equally large, and the argument of a function such as exp is 1.
type balance struct {
	names  []string
	known  map[string]float64
	normal []float64 // the Gram matrix of the equations
}

// A logSize is the logarithm of a size: a factor for each name's own, and a constant.
// It is nil for zero, which can stand beside anything.
type logSize []float64

func newBalance(names []string, known map[string]float64) *balance {
	return &balance{names, known, make([]float64, (len(names)+1)*(len(names)+1))}
}

func (b *balance) constant(v float64) logSize {
	if v == 0 {
		return nil
	}
	return append(make(logSize, len(b.names)), math.Log(math.Abs(v)))
}

func mix(a float64, f logSize, b float64, g logSize) logSize {
	if f == nil || g == nil {
		return nil
	}
	sum := make(logSize, len(f))
	for i := range sum {
		sum[i] = a*f[i] + b*g[i]
	}
	return sum
}

func (b *balance) equate(f, g logSize) {
	difference := mix(1, f, -1, g)
	for i, v := range difference {
		if v != 0 {
			kernels.AddScaled(b.normal[i*len(f):][:len(f)], v, difference)
		}
	}
}

// matchTerms says that each term of e, which may be nil, has a size.
func (b *balance) matchTerms(e *equation.Expr, size logSize) {
	switch {
	case e == nil:
	case e.Op == syntax.Add || e.Op == syntax.Sub || e.Op == syntax.Neg:
		for _, arg := range e.Args {
			b.matchTerms(arg, size)
		}
	default:
		b.equate(b.sizeOf(e), size)
	}
}

// sizeOf returns e's size, and notes what its parts say of each other.
func (b *balance) sizeOf(e *equation.Expr) logSize {
	one := b.constant(1)
	switch e.Op {
	case syntax.Number:
		return b.constant(e.Value)
	case syntax.Name:
		if size, ok := b.known[e.Name]; ok {
			return b.constant(size)
		}
		one[slices.Index(b.names, e.Name)] = 1
		return one
	case syntax.Neg, syntax.Abs:
		return b.sizeOf(e.Args[0])
	case syntax.Sqrt:
		return mix(0.5, b.sizeOf(e.Args[0]), 0, one)
	case syntax.Mul:
		return mix(1, b.sizeOf(e.Args[0]), 1, b.sizeOf(e.Args[1]))
	case syntax.Div:
		return mix(1, b.sizeOf(e.Args[0]), -1, b.sizeOf(e.Args[1]))
	case syntax.Pow:
		const highest = 10
		power := e.Args[1].Eval(b.known)
		b.matchTerms(e.Args[1], one)
		if !(math.Abs(power) <= highest) {
			power = 1
		}
		return mix(power, b.sizeOf(e.Args[0]), 0, one)
	case syntax.Add, syntax.Sub, syntax.Min, syntax.Max:
		f, g := b.sizeOf(e.Args[0]), b.sizeOf(e.Args[1])
		b.equate(f, g)
		if f == nil || g == nil {
			return append(f, g...)
		}
		return mix(0.5, f, 0.5, g)
	}
	b.matchTerms(e.Args[0], one)
	return one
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
