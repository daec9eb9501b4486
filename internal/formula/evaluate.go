package formula

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"condp/internal/syntax"
)

var functions = map[string]struct {
	op        syntax.Op
	symmetric bool // odd or even, so the sign of its argument is idle
}{
	"sin": {syntax.Sin, true}, "cos": {syntax.Cos, true}, "tanh": {syntax.Tanh, true},
	"exp": {syntax.Exp, false}, "log": {syntax.Log, false}, "sqrt": {syntax.Sqrt, false},
}

// Functions returns the names of the functions that a search may use, sorted.
func Functions() []string { return slices.Sorted(maps.Keys(functions)) }

// maxPhase is the largest argument of a sine, over the number of rows. A faster wave passes between
// the rows, and so can be bent through any of them.
const maxPhase = 0.5

// An Evaluator computes formulas down the columns of one table.
type Evaluator struct {
	Data  [][]float64 // the columns
	Table int         // which value of each constant applies
	spare [][]float64
}

// Borrow returns a column of scratch memory.
func (e *Evaluator) Borrow(rows int) []float64 {
	if len(e.spare) == 0 {
		return make([]float64, rows)
	}
	last := e.spare[len(e.spare)-1]
	e.spare = e.spare[:len(e.spare)-1]
	return slices.Grow(last[:0], rows)[:rows]
}

// Release takes back what was borrowed.
func (e *Evaluator) Release(columns ...[]float64) { e.spare = append(e.spare, columns...) }

// Sum sets dst to f, and reports whether f is smooth across the rows.
func (e *Evaluator) Sum(dst []float64, f Formula) bool {
	clear(dst)
	product := e.Borrow(len(dst))
	defer e.Release(product)
	for _, t := range f {
		if !e.Product(product, t.Factors) {
			return false
		}
		scale := 1.0
		if t.Coefficient != nil {
			scale = t.Coefficient[e.Table]
		} else if t.Negative {
			scale = -1
		}
		floats.AddScaled(dst, scale, product)
	}
	return true
}

// Product is like Sum, for a product of factors.
func (e *Evaluator) Product(dst []float64, factors []Factor) bool {
	for i := range dst {
		dst[i] = 1
	}
	scratch := e.Borrow(len(dst))
	defer e.Release(scratch)
	for _, f := range factors {
		base, ok := e.base(scratch, f)
		if !ok {
			return false
		}
		for range f.Power {
			floats.Mul(dst, base)
		}
		// A divisor that changes sign has a pole between two rows, which no trajectory could cross.
		if f.Power < 0 && !(floats.Min(base)*floats.Max(base) > 0) {
			return false
		}
		for range -f.Power {
			floats.Div(dst, base)
		}
	}
	return true
}

// base returns f before its whole power, in scratch unless it is a column.
func (e *Evaluator) base(scratch []float64, f Factor) ([]float64, bool) {
	switch {
	case f.Exponent != nil:
		for i, v := range e.Data[f.Column] {
			scratch[i] = math.Exp(f.Exponent[e.Table] * math.Log(v))
		}
	case f.Inner == nil:
		return e.Data[f.Column], true
	case !e.Sum(scratch, f.Inner):
		return nil, false
	case (f.Function == "sin" || f.Function == "cos") && floats.Max(scratch)-floats.Min(scratch) > maxPhase*float64(len(scratch)):
		return nil, false
	case f.Function != "":
		op := functions[f.Function].op
		for i, v := range scratch {
			scratch[i] = op.Apply(v, 0)
		}
	}
	return scratch, true
}
