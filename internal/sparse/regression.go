// Package sparse fits a target by least squares with few of many columns.
package sparse

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"condp/internal/kernels"
)

// dependence is the share of a column that must lie outside the span of the earlier ones for it to
// count as new. Anything less could be the rounding of float32 states.
const dependence = 1e-6

// A Factorisation is the QR decomposition of columns scaled to unit length. Columns that are zero,
// not finite, or combinations of earlier ones are left out, so that the simplest terms win ties.
type Factorisation struct {
	kept    []int       // indices of the columns that remain
	lengths []float64   // of the kept columns
	q       [][]float64 // orthonormal
	r       [][]float64 // the columns of R, down to the diagonal
	inverse [][]float64 // the rows of R⁻¹
}

// Factorise uses modified Gram–Schmidt, which is stable for least squares as long as targets are
// reduced in the same way as columns.
func Factorise(columns [][]float64) *Factorisation {
	f := &Factorisation{}
	for j, column := range columns {
		r, rest, length := f.reduce(column)
		pivot := norm(rest)
		if !(pivot > dependence) {
			continue
		}
		floats.Scale(1/pivot, rest)
		for i, row := range f.inverse {
			f.inverse[i] = append(row, -floats.Dot(row, r)/pivot)
		}
		f.inverse = append(f.inverse, append(make([]float64, len(r)), 1/pivot))
		f.q, f.r = append(f.q, rest), append(f.r, append(r, pivot))
		f.kept, f.lengths = append(f.kept, j), append(f.lengths, length)
	}
	return f
}

// Screened returns the columns, with zeros for all but the likeliest few if they are too many for the rows. Those are
// taken one at a time, each being the one that cuts the target's residual most.
func Screened(columns [][]float64, target []float64) [][]float64 {
	const fewColumns = 64
	if len(columns) <= max(fewColumns, len(target)/2) {
		return columns
	}
	kept, zeros := make([][]float64, len(columns)), make([]float64, len(target))
	for j, taken := range forward(columns, target, min(shortlisted*3/2, len(target)/2)) {
		kept[j] = zeros
		if taken {
			kept[j] = columns[j]
		}
	}
	return kept
}

// reduce scales v to unit length, and splits it into coordinates in q and what they leave. A vector
// with no usable length counts as zero.
func (f *Factorisation) reduce(v []float64) (coordinates, rest []float64, length float64) {
	coordinates, rest, length = make([]float64, len(f.q)), make([]float64, len(v)), norm(v)
	if length == 0 || !kernels.Finite(length) {
		return coordinates, rest, 0
	}
	floats.ScaleTo(rest, 1/length, v)
	for i, q := range f.q {
		coordinates[i] = floats.Dot(q, rest)
		floats.AddScaled(rest, -coordinates[i], q)
	}
	return coordinates, rest, length
}

// forward marks up to n columns, taking each time the one that cuts the target's residual most. A column may be shorter than the target.
func forward(columns [][]float64, target []float64, n int) []bool {
	rests := make([][]float64, len(columns)) // of each column, outside the span of those taken
	for j, column := range columns {
		rests[j] = make([]float64, len(target))
		if length := norm(column); length > 0 && kernels.Finite(length) {
			floats.ScaleTo(rests[j][:len(column)], 1/length, column)
		}
	}
	taken := make([]bool, len(rests))
	for range n {
		next, most := -1, -1.0
		for j, rest := range rests {
			length := norm(rest)
			if gain := math.Abs(floats.Dot(rest, target)) / length; !taken[j] && length > dependence && gain > most {
				next, most = j, gain
			}
		}
		if next < 0 {
			break
		}
		taken[next] = true
		direction := rests[next]
		floats.Scale(1/norm(direction), direction)
		for j, rest := range rests {
			if !taken[j] {
				floats.AddScaled(rest, -floats.Dot(rest, direction), direction)
			}
		}
	}
	return taken
}

// A fit is the least-squares fit of a unit target by a shrinking set of unit columns. It works in the
// coordinates of Q, so its cost does not depend on the number of rows.
type fit struct {
	terms    []int       // positions among the kept columns
	rows     [][]float64 // a term's coefficient is its row times target
	target   []float64   // the part that the terms can reach
	residual float64
	length   float64 // of the target, before it was scaled
}

// newFit starts from all the kept columns.
func (f *Factorisation) newFit(target []float64) *fit {
	coordinates, rest, length := f.reduce(target)
	all := &fit{rows: f.inverse, target: coordinates, residual: norm(rest), length: length}
	for i := range f.kept {
		all.terms = append(all.terms, i)
	}
	return all.clone()
}

func (f *fit) clone() *fit {
	c := &fit{slices.Clone(f.terms), slices.Clone(f.rows), slices.Clone(f.target), f.residual, f.length}
	for i, row := range c.rows {
		c.rows[i] = slices.Clone(row)
	}
	return c
}

func (f *fit) coefficient(i int) float64 { return floats.Dot(f.rows[i], f.target) }

// size is the length of the ith term, coefficient included.
func (f *fit) size(i int) float64 { return math.Abs(f.coefficient(i)) }

// ownSize is the length of the part of the ith term that the other terms cannot stand in for.
func (f *fit) ownSize(i int) float64 { return f.size(i) / norm(f.rows[i]) }

// drop removes the ith term and refits the others. Holding a coefficient at zero confines the fit
// to the directions orthogonal to its row, so a refit is one projection.
func (f *fit) drop(i int) {
	direction := f.rows[i]
	floats.Scale(1/norm(direction), direction)
	f.terms, f.rows = slices.Delete(f.terms, i, i+1), slices.Delete(f.rows, i, i+1)
	for _, row := range f.rows {
		floats.AddScaled(row, -floats.Dot(row, direction), direction)
	}
	lost := floats.Dot(f.target, direction)
	floats.AddScaled(f.target, -lost, direction)
	f.residual = math.Hypot(f.residual, lost)
}

// only returns the fit by the marked terms alone.
func (f *fit) only(marked []bool) *fit {
	c := f.clone()
	for i, term := range slices.Backward(f.terms) {
		if !marked[term] {
			c.drop(i)
		}
	}
	return c
}

func norm(v []float64) float64 { return math.Sqrt(floats.Dot(v, v)) }
