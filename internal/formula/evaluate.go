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
	"exp": {syntax.Exp, false}, "log": {syntax.Log, false}, "sqrt": {syntax.Sqrt, false}, "abs": {syntax.Abs, true},
}

// Functions returns the names of the functions that a search may use, sorted.
func Functions() []string { return slices.Sorted(maps.Keys(functions)) }

// maxPhase is the largest argument of a sine, over the number of rows. A faster wave passes between
// the rows, and so can be bent through any of them.
const maxPhase = 0.5

// A row of a product takes about so many nanoseconds, and a function so many more.
const productWork, callWork = 4, 12

// An Evaluator computes formulas down the columns of one table.
type Evaluator struct {
	Data  [][]float64 // the columns, which may be replaced but not changed
	Table int         // which value of each constant applies
	// Project, unless it is nil, is the linear map from a formula's values to the target, as an integral is.
	Project func(target, values []float64)
	Work    float64 // about the nanoseconds spent, counted so as to be repeatable
	spare   [][]float64
	logs    map[*float64][]float64 // of columns, by their first values' addresses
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
	e.Work += float64(len(dst) * (productWork + len(factors)))
	for _, f := range factors {
		if f.Hill {
			if !e.hill(scratch, f) {
				return false
			}
			floats.Mul(dst, scratch)
			continue
		}
		base, ok := e.base(scratch, f)
		if !ok {
			return false
		}
		for range f.Power {
			floats.Mul(dst, base)
		}
		if f.Power < 0 && e.nearPole(base, f) {
			return false
		}
		for range -f.Power {
			floats.Div(dst, base)
		}
	}
	return true
}

// nearPole reports whether a divisor with some values comes near zero. One that changes sign has a pole between two rows, which no
// trajectory could cross. A sum whose terms cancel must also stay half of its own range away.
func (e *Evaluator) nearPole(values []float64, f Factor) bool {
	least, most := floats.Min(values), floats.Max(values)
	if !(least*most > 0) {
		return true
	}
	cancels := f.Function == "" && slices.ContainsFunc(f.Inner, func(t Term) bool {
		odd := slices.ContainsFunc(t.Factors, func(f Factor) bool {
			return f.Function != "exp" && f.Power%2 != 0 && (f.Inner != nil || floats.Min(e.Data[f.Column]) < 0)
		})
		return odd || t.Negative || t.Coefficient != nil && t.Coefficient[e.Table] < 0
	})
	return cancels && min(math.Abs(least), math.Abs(most)) < (most-least)/2
}

// hill sets dst to x^n/(k + x^n), and reports whether k is positive.
func (e *Evaluator) hill(dst []float64, f Factor) bool {
	k := f.Inner[0].Coefficient[e.Table]
	e.Product(dst, f.Inner[1].Factors)
	for i, v := range dst {
		dst[i] = v / (k + v)
	}
	return k > 0
}

// base returns f before its whole power, in scratch unless it is a column.
func (e *Evaluator) base(scratch []float64, f Factor) ([]float64, bool) {
	switch {
	case f.Exponent != nil:
		e.Work += float64(2 * callWork * len(scratch))
		for i, log := range e.logarithms(e.Data[f.Column]) {
			scratch[i] = math.Exp(f.Exponent[e.Table] * log)
		}
	case f.Inner == nil:
		return e.Data[f.Column], true
	case !e.Sum(scratch, f.Inner):
		return nil, false
	case (f.Function == "sin" || f.Function == "cos") && floats.Max(scratch)-floats.Min(scratch) > maxPhase*float64(len(scratch)):
		return nil, false
	case f.Function != "":
		op := functions[f.Function].op
		e.Work += float64(callWork * len(scratch))
		for i, v := range scratch {
			scratch[i] = op.Apply(v, 0)
		}
	}
	return scratch, true
}

// logarithms returns those of a column, which every trial of an exponent needs.
func (e *Evaluator) logarithms(column []float64) []float64 {
	if len(column) == 0 {
		return nil
	}
	if e.logs == nil {
		e.logs = map[*float64][]float64{}
	}
	logs := e.logs[&column[0]]
	for i := len(logs); i < len(column); i++ {
		logs = append(logs, math.Log(column[i]))
	}
	e.logs[&column[0]] = logs
	return logs[:len(column)]
}
