package assess

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"condp/internal/linear"
)

// A regression holds the normal equations of a least-squares fit of y on x, which add up.
type regression struct {
	Count   float64
	Gram    []float64 // Σ x·xᵀ
	Moments []float64 // Σ x·y
	Squares float64   // Σ y²
}

func (r *regression) add(y float64, x ...float64) {
	if r.Count == 0 {
		r.Gram, r.Moments = make([]float64, len(x)*len(x)), make([]float64, len(x))
	}
	r.Count++
	r.Squares += y * y
	floats.AddScaled(r.Moments, y, x)
	for i, v := range x {
		floats.AddScaled(r.Gram[i*len(x):][:len(x)], v, x)
	}
}

func (r *regression) merge(other regression) {
	switch {
	case other.Count == 0:
	case r.Count == 0:
		*r = regression{other.Count, slices.Clone(other.Gram), slices.Clone(other.Moments), other.Squares}
	default:
		r.Count += other.Count
		r.Squares += other.Squares
		floats.Add(r.Gram, other.Gram)
		floats.Add(r.Moments, other.Moments)
	}
}

// unexplained returns the residual sum of squares. A slight ridge lets regressors be collinear or zero.
func (r regression) unexplained() float64 {
	const ridge = 1e-9
	n, factor, whitened := len(r.Moments), slices.Clone(r.Gram), slices.Clone(r.Moments)
	for i := range n {
		factor[i*n+i] *= 1 + ridge
		if factor[i*n+i] == 0 {
			factor[i*n+i] = 1
		}
	}
	if n == 0 || !linear.Cholesky(factor, n) {
		return r.Squares
	}
	linear.SolveLower(factor, n, whitened)
	return max(r.Squares-floats.Dot(whitened, whitened), 0)
}

// test returns the share of Σ y² that x explains beyond chance, and the p-value of the F test that it explains none.
func (r regression) test() (share, p float64) {
	const fewestSpare = 3
	terms := float64(len(r.Moments))
	spare := r.Count - terms
	if spare < fewestSpare || r.Squares == 0 {
		return 0, 1
	}
	left := max(r.unexplained(), math.Nextafter(r.Squares, math.Inf(1))-r.Squares)
	f := (r.Squares - left) / terms / (left / spare)
	return 1 - left/spare/(r.Squares/r.Count), distuv.F{D1: terms, D2: spare}.Survival(f)
}
