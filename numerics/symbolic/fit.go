// Package symbolic finds a formula that explains a column of numbers by other columns, in several
// tables at once: one structure for all, and constants of its own for each.
//
// [Problem.Evolve] searches by genetic programming, and returns a [Front] of size against error.
// [Problem.Fit] fits the constants of any one formula.
package symbolic

import (
	"math"

	"condp/internal/formula"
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
	// Among, unless it is nil, has the only columns of which a search builds terms.
	Among  []int
	Tables []Table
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

// Fit returns f with its constants fitted to each table. Those within a term start from their values
// in f; its coefficients may be left out.
func (p Problem) Fit(f formula.Formula) Candidate {
	f = f.Clone()
	for i := range f {
		f[i].Coefficient = make([]float64, len(p.Tables))
	}
	return (&fitter{Problem: p}).fit(f, formula.Thorough, math.Inf(1))
}

// Transfer is like Fit for a formula whose constants belong to other tables. Each of p's starts from
// those of a few of them, and goes on with the best.
func (p Problem) Transfer(f formula.Formula) Candidate {
	const mostStarts = 4
	from := f.Constants()
	if len(from) == len(f) {
		return p.Fit(f)
	}
	c, sum := Candidate{Formula: f.MapConstants(func([]float64) []float64 { return make([]float64, len(p.Tables)) })}, 0.0
	for i := range p.Tables {
		one, best := fitter{Problem: p}, Candidate{Error: math.Inf(1)}
		one.Tables = p.Tables[i : i+1]
		for start := range min(len(from[0]), mostStarts) {
			own := f.MapConstants(func(values []float64) []float64 { return []float64{values[start]} })
			if next := one.fit(own, formula.Hasty, math.Inf(1)); start == 0 || next.Error < best.Error {
				best = next
			}
		}
		best = one.fit(best.Formula, formula.Thorough, math.Inf(1))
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
func (s *fitter) fit(f formula.Formula, e formula.Effort, limit float64) Candidate {
	tables, sum := float64(len(s.Tables)), 0.0
	for i, t := range s.Tables {
		s.Data, s.Table = t.Columns, i
		sum += s.Evaluator.Fit(f, t.Target, e)
		if !(sum <= limit*limit*tables && sum < math.Inf(1)) {
			return Candidate{f, math.Inf(1)}
		}
	}
	return Candidate{f, math.Sqrt(sum / tables)}
}
