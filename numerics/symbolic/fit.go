// Package symbolic finds a formula that explains a column of numbers by other columns, in several
// tables at once: one structure for all, and constants of its own for each.
//
// [Problem.Evolve] searches by genetic programming, and returns a [Front] of size against error.
// [Problem.Fit] fits the constants of any one formula.
package symbolic

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"condp/internal/formula"
	"condp/internal/linear"
	"condp/internal/optim"
	"condp/numerics/equation"
)

// A Table is the rows of one environment.
type Table struct {
	Columns [][]float64
	Target  []float64
}

// A Problem is a target to explain in some tables, which have the same columns.
type Problem struct {
	Columns []*equation.Expr // what each is: a name, unless it is a whole term
	// Whole is how many of the last columns are ready-made terms, which are never part of another.
	Whole     int
	Forbidden []string // functions, and terms as [Problem.Name] writes them
	Tables    []Table
}

// A Candidate is a formula with fitted constants.
type Candidate struct {
	// Formula has the methods Shape, which writes it with k for each constant; Constants, which gives
	// each one's value in each table; Expr; and Size, which counts its symbols.
	Formula formula.Formula
	// Error is the root mean square of what the formula leaves of each target, over that target's.
	// It is infinite if the formula cannot be evaluated, or has a pole among the rows.
	Error float64
}

// An effort bounds the Levenberg–Marquardt steps of a fit.
type effort struct {
	steps int
	gain  float64 // the share of the error that a step must promise
}

var (
	// A search fits thousands of formulas, and their offspring go on from where they stopped.
	hasty    = effort{6, 0.01}
	thorough = effort{50, 1e-6}
)

const (
	// ridge lets a term that is zero or repeats another, in one table, take a coefficient of no weight.
	ridge = 1e-12
	// nudge is a constant's relative change in a finite difference: the root of float64's precision.
	nudge = 1e-8
	// longestStep limits that of an inner constant, in its logarithm.
	longestStep = 1
)

// Fit returns f with its constants fitted to each table. Those within a term start from their values
// in f; its coefficients may be left out.
func (p Problem) Fit(f formula.Formula) Candidate {
	f = f.Clone()
	for i := range f {
		f[i].Coefficient = make([]float64, len(p.Tables))
	}
	return (&fitter{Problem: p}).fit(f, thorough, math.Inf(1))
}

// Transfer is like Fit for a formula whose constants belong to other tables. Each of p's starts from
// those of a few of them, and keeps the best.
func (p Problem) Transfer(f formula.Formula) Candidate {
	const mostStarts = 4
	from := f.Constants()
	if len(from) == len(f) {
		return p.Fit(f)
	}
	c, sum := Candidate{Formula: f.MapConstants(func([]float64) []float64 { return make([]float64, len(p.Tables)) })}, 0.0
	for i := range p.Tables {
		one, best := p, Candidate{Error: math.Inf(1)}
		one.Tables = p.Tables[i : i+1]
		for start := range min(len(from[0]), mostStarts) {
			if next := one.Fit(f.MapConstants(func(values []float64) []float64 { return values[start : start+1] })); start == 0 || next.Error < best.Error {
				best = next
			}
		}
		to := c.Formula.Constants()
		for j, values := range best.Formula.Constants() {
			to[j][i] = values[0]
		}
		sum += best.Error * best.Error
	}
	c.Error = math.Sqrt(sum / float64(len(p.Tables)))
	return c
}

// Values returns a term without its coefficient at each row of a table. They are all 0 if it has a pole there.
func (p Problem) Values(t formula.Term, table int) []float64 {
	values := make([]float64, len(p.Tables[table].Target))
	if e := (formula.Evaluator{Data: p.Tables[table].Columns, Table: table}); !e.Product(values, t.Factors) {
		clear(values)
	}
	return values
}

type fitter struct {
	Problem
	formula.Evaluator
}

// fit changes f's constants. It gives up, with an infinite error, once that is sure to exceed limit.
func (s *fitter) fit(f formula.Formula, e effort, limit float64) Candidate {
	tables, sum := float64(len(s.Tables)), 0.0
	for i, t := range s.Tables {
		s.Data, s.Table = t.Columns, i
		if sum += s.fitTable(f, t.Target, e); !(sum <= limit*limit*tables && sum < math.Inf(1)) {
			return Candidate{f, math.Inf(1)}
		}
	}
	return Candidate{f, math.Sqrt(sum / tables)}
}

// A slot is a constant within a term, where it acts non-linearly.
type slot struct {
	term  int
	value *float64
}

// fitTable returns the share of the target's squares that is left. It is variable projection: the
// coefficients are solved for at each trial of the other constants.
func (s *fitter) fitTable(f formula.Formula, target []float64, e effort) float64 {
	var slots []slot
	x := make([]float64, len(f)) // the coefficients, which only keep their places, and then the slots
	for i := range f {
		for _, c := range f[i : i+1].Constants()[1:] {
			slots, x = append(slots, slot{i, &c[s.Table]}), append(x, c[s.Table])
		}
	}
	columns := make([][]float64, len(x)+1) // the terms, their slopes, and the residual
	for i := range columns {
		columns[i] = s.Borrow(len(target))
	}
	defer s.Release(columns...)
	project := func(x []float64) float64 {
		for i, slot := range slots {
			*slot.value = x[len(f)+i]
		}
		return s.project(f, columns[:len(f)], columns[len(x)], target)
	}
	squares := project(x)
	if len(slots) > 0 && squares > 0 && squares < math.Inf(1) {
		search := optim.NewMarquardt(x, e.gain)
		for step := 0; search.Tell(s.expand(f, slots, columns, squares, search)) && step < e.steps; step++ {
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

// project sets f's coefficients by least squares, and returns the sum of the residual's squares.
func (s *fitter) project(f formula.Formula, terms [][]float64, residual, target []float64) float64 {
	for i, t := range f {
		if !s.Product(terms[i], t.Factors) {
			return math.Inf(1)
		}
	}
	gram, coefficients := normalEquations(terms, target)
	if !linear.Cholesky(gram, len(f)) {
		return math.Inf(1)
	}
	linear.SolveCholesky(gram, len(f), coefficients)
	floats.ScaleTo(residual, -1, target)
	for i, c := range coefficients {
		f[i].Coefficient[s.Table] = c
		floats.AddScaled(residual, c, terms[i])
	}
	return floats.Dot(residual, residual)
}

// expand describes the logarithm of the error around the last projection.
func (s *fitter) expand(f formula.Formula, slots []slot, columns [][]float64, squares float64, search *optim.Marquardt) optim.Quadratic {
	q := optim.Quadratic{Cost: math.Log(squares) / 2}
	if search.Best != nil && !(q.Cost < search.At.Cost) {
		return q
	}
	for i, slot := range slots {
		value, slope := *slot.value, columns[len(f)+i]
		step := nudge * max(math.Abs(value), math.SmallestNonzeroFloat32)
		*slot.value += step
		s.Product(slope, f[slot.term].Factors)
		*slot.value = value
		floats.Sub(slope, columns[slot.term])
		floats.Scale(f[slot.term].Coefficient[s.Table]/step, slope)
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
		if gram[i*n+i] *= 1 + ridge; gram[i*n+i] == 0 {
			gram[i*n+i] = 1
		}
		products[i] = floats.Dot(column, target)
	}
	return gram, products
}
