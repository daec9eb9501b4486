package terms

import (
	"math"
	"slices"

	"condp/internal/kernels"
	"condp/model/internal/dense"
)

// A regression explains the last column of some rows by a few of the others. It works on the rows
// of their Gram matrix that it needs, so that thousands of columns cost little.
type regression struct {
	rows    dense.Matrix
	costs   []float64 // of each column that may be chosen, in the criterion
	squares []float64 // of each column
	gram    map[int][]float64
}

func newRegression(rows dense.Matrix, costs []float64) *regression {
	r := &regression{rows: rows, costs: costs, squares: make([]float64, rows.Cols), gram: map[int][]float64{}}
	for i := range rows.Rows {
		kernels.AddMul(r.squares, rows.Row(i), rows.Row(i))
	}
	return r
}

// products returns those of a column with every column.
func (r *regression) products(column int) []float64 {
	if r.gram[column] == nil {
		r.gram[column] = dense.TMul(r.rows.Block(0, column, r.rows.Rows, 1), r.rows).Data
	}
	return r.gram[column]
}

// A support is some columns, with their least-squares fit.
type support struct {
	columns      []int
	coefficients []float64
	squares      float64 // of the residuals
	// criterion is N·log(squares) plus the columns' costs.
	criterion float64
	// These are the columns whose entry and whose removal leave the least criterion, or −1.
	entering, leaving int
}

// fit returns the support of some columns, of which the first so many never leave.
func (r *regression) fit(columns []int, held int) support {
	// Under these shares of its square, a column is a combination of the others, and the target is explained as far as the quadrature goes.
	const collinear, exact = 1e-8, 1e-5
	k, target := len(columns), r.rows.Cols-1
	products, inner := dense.New(k, r.rows.Cols), dense.New(k, k)
	for i, column := range columns {
		copy(products.Row(i), r.products(column))
		for j, other := range columns {
			inner.Row(i)[j] = products.Row(i)[other]
		}
		inner.Row(i)[i] = inner.Row(i)[i]*(1+collinear/10) + collinear
	}
	root := dense.InverseRoot(inner)
	along := dense.T(dense.Mul(root, products)) // each column, in an orthonormal basis of the support
	explained := along.Row(target)
	s := support{columns: columns, coefficients: dense.TMulVec(root, explained), entering: -1, leaving: -1}
	floor := exact*r.squares[target] + collinear
	s.squares = max(r.squares[target]-dense.Dot(explained, explained), 0) + floor
	misfit := func(squares float64) float64 { return float64(r.rows.Rows) * math.Log(max(squares, floor)) }

	least := math.Inf(1)
	for j, product := range r.products(target)[:target] {
		own := along.Row(j)
		left, shared := r.squares[j]-dense.Dot(own, own), product-dense.Dot(own, explained)
		if left > collinear*r.squares[j] && !slices.Contains(columns, j) {
			if after := misfit(s.squares-shared*shared/left) + r.costs[j]; after < least {
				s.entering, least = j, after
			}
		}
	}
	least = math.Inf(1)
	inverse := dense.TMul(root, root)
	for i := held; i < k; i++ {
		s.criterion += r.costs[columns[i]]
		if after := misfit(s.squares+s.coefficients[i]*s.coefficients[i]/inverse.Row(i)[i]) - r.costs[columns[i]]; after < least {
			s.leaving, least = columns[i], after
		}
	}
	s.criterion += misfit(s.squares)
	return s
}

// search returns the support of least criterion that it finds, with some held columns and at most so many in all. It
// adds a few columns too many, as two may help only together, and then takes all out again, as a false one may have led the way.
func (r *regression) search(held []int, most int) support {
	const overshoot, passes = 3, 4
	best := r.fit(held, len(held))
	for range passes {
		s, before := best, best.criterion
		keep := func(columns []int) {
			s = r.fit(columns, len(held))
			if s.criterion < best.criterion && len(columns) <= most {
				best = s
			}
		}
		for s.entering >= 0 && len(s.columns) < len(best.columns)+overshoot {
			keep(append(slices.Clone(s.columns), s.entering))
		}
		for s.leaving >= 0 {
			keep(slices.DeleteFunc(slices.Clone(s.columns), func(column int) bool { return column == s.leaving }))
		}
		if !(best.criterion < before) {
			break
		}
	}
	return best
}
