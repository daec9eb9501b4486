package formula

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"condp/internal/linear"
	"condp/internal/optim"
)

// An Effort bounds the Levenberg–Marquardt steps of a fit.
type Effort struct {
	steps int
	gain  float64 // the share of the error that a step must promise
}

// The efforts. A genetic search fits thousands of formulas, and their offspring go on from where they stopped.
var (
	Hasty    = Effort{6, 0.01}
	Careful  = Effort{30, 1e-3}
	Thorough = Effort{50, 1e-6}
)

const (
	// ridge lets a term that is zero or repeats another, in one table, take a coefficient of no weight.
	ridge = 1e-14
	// nudge is a constant's relative change in a finite difference: the root of float64's precision.
	nudge = 1e-8
	// longestStep limits that of an inner constant, in its logarithm.
	longestStep = 1
)

// A slot is a constant within a term, where it acts non-linearly.
type slot struct {
	term  int
	value *float64
}

// Fit changes the table's constants in f, and returns the share of the target's squares that is left. It is variable projection: the
// coefficients are solved for at each trial of the other constants.
func (e *Evaluator) Fit(f Formula, target []float64, effort Effort) float64 {
	var slots []slot
	x := make([]float64, len(f)) // the coefficients, which only keep their places, and then the slots
	for i := range f {
		for _, c := range f[i : i+1].Constants()[1:] {
			slots, x = append(slots, slot{i, &c[e.Table]}), append(x, c[e.Table])
		}
	}
	columns := make([][]float64, len(x)+1) // the terms, their slopes, and the residual
	for i := range columns {
		columns[i] = e.Borrow(len(target))
	}
	defer e.Release(columns...)
	for i, t := range f {
		if !slices.ContainsFunc(slots, func(s slot) bool { return s.term == i }) && !e.Column(columns[i], t.Factors) {
			return math.Inf(1)
		}
	}
	project := func(x []float64) float64 {
		for i, slot := range slots {
			*slot.value = x[len(f)+i]
		}
		for i, slot := range slots {
			if (i == 0 || slots[i-1].term != slot.term) && !e.Column(columns[slot.term], f[slot.term].Factors) {
				return math.Inf(1)
			}
		}
		return e.solve(f, columns[:len(f)], columns[len(x)], target)
	}
	squares := project(x)
	if len(slots) > 0 && squares > 0 && squares < math.Inf(1) {
		search := optim.NewMarquardt(x, effort.gain)
		for step := 0; search.Tell(e.expand(f, slots, columns, squares, search)) && step < effort.steps; step++ {
			// Steps are taken in the logarithm, as a straight one tends to leap across zero into a pole.
			for i := len(f); i < len(x); i++ {
				if from := search.Best[i]; from != 0 {
					search.Trial[i] = from * math.Exp(min(max(search.Trial[i]/from-1, -longestStep), longestStep))
				}
			}
			squares = project(search.Trial)
		}
		if !slices.Equal(search.Best, search.Trial) {
			squares = project(search.Best)
		}
	}
	if squares == 0 {
		return 0
	}
	return squares / floats.Dot(target, target)
}

// solve sets f's coefficients by least squares, and returns the sum of the residual's squares.
func (e *Evaluator) solve(f Formula, terms [][]float64, residual, target []float64) float64 {
	gram, coefficients := normalEquations(terms, target)
	if !linear.Cholesky(gram, len(f)) {
		return math.Inf(1)
	}
	linear.SolveCholesky(gram, len(f), coefficients)
	floats.ScaleTo(residual, -1, target)
	for i, c := range coefficients {
		f[i].Coefficient[e.Table] = c
		floats.AddScaled(residual, c, terms[i])
	}
	return floats.Dot(residual, residual)
}

// expand describes the logarithm of the error around the last projection.
func (e *Evaluator) expand(f Formula, slots []slot, columns [][]float64, squares float64, search *optim.Marquardt) optim.Quadratic {
	q := optim.Quadratic{Cost: math.Log(squares) / 2}
	if search.Best != nil && !(q.Cost < search.At.Cost) {
		return q
	}
	for i, slot := range slots {
		e.slope(columns[len(f)+i], columns[slot.term], f[slot.term], slot.value)
	}
	last := len(columns) - 1
	q.Curvature, q.Gradient = normalEquations(columns[:last], columns[last])
	floats.Scale(1/squares, q.Curvature)
	floats.Scale(1/squares, q.Gradient)
	return q
}

func normalEquations(columns [][]float64, target []float64) (gram, products []float64) {
	n := len(columns)
	gram, products = make([]float64, n*n), make([]float64, n)
	for i, column := range columns {
		for j := range i + 1 {
			gram[i*n+j] = floats.Dot(column, columns[j])
		}
		gram[i*n+i] *= 1 + ridge
		if gram[i*n+i] == 0 {
			gram[i*n+i] = 1
		}
		products[i] = floats.Dot(column, target)
	}
	return gram, products
}

// slope sets the derivative of a term by one of its inner constants, given its column.
func (e *Evaluator) slope(dst, column []float64, t Term, constant *float64) {
	value := *constant
	step := nudge * max(math.Abs(value), math.SmallestNonzeroFloat32)
	*constant += step
	e.Column(dst, t.Factors)
	*constant = value
	floats.Sub(dst, column)
	floats.Scale(t.Coefficient[e.Table]/step, dst)
}

// Span returns a column of so many rows for each constant of f: the directions in which a fit can move it.
func (e *Evaluator) Span(f Formula, rows int) (columns [][]float64) {
	for i, t := range f {
		column := e.Borrow(rows)
		e.Column(column, t.Factors)
		columns = append(columns, column)
		for _, constant := range f[i : i+1].Constants()[1:] {
			columns = append(columns, e.Borrow(rows))
			e.slope(columns[len(columns)-1], column, t, &constant[e.Table])
		}
	}
	return columns
}

// Column sets dst to what a product adds to the target, and reports whether it is smooth.
func (e *Evaluator) Column(dst []float64, factors []Factor) bool {
	if e.Project == nil {
		return e.Product(dst, factors)
	}
	values := e.Borrow(len(e.Data[0]))
	defer e.Release(values)
	smooth := e.Product(values, factors)
	e.Project(dst, values)
	return smooth
}
