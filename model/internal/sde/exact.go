package sde

import (
	"math"
	"slices"

	"condp/internal/kernels"
	"condp/model/internal/dense"
)

const (
	// mostLinearStates bounds the systems that are solved exactly, which costs the cube of that for each coordinate.
	mostLinearStates = 8
	// A unit of time moves the state by at most unitMove of itself. Taylor's series of so many terms is then good to 1e-12.
	unitMove, taylorTerms = 0.25, 9
	// mostUnits bounds a step, so that their number is an integer.
	mostUnits = 1 << 62
)

// An exact stepper solves z' = A·z + b, whose coefficients are constant. With u = (z, 1) that is u' = M·u, so
//
//	u(t + h) = exp(h·M)·u(t)
//
// It finds the exponential by scaling and squaring (Moler and Van Loan, SIAM Review 45, 2003), and its derivatives by the
// product rule. Unlike eigenvectors, that holds where two rates are equal. The powers and squares serve all steps until M changes.
type exact struct {
	*point
	ready bool // the rest is of the present M
	unit  float64
	// Each row of these is an operator: powers has those of unit·M from the first on, and squares has exp(2ᵏ·unit·M) − I for
	// as many k as were needed. Without the identity, a slow rate is not rounded away beside a fast one.
	powers, squares dense.Matrix
	part            []float64 // that of a part of a unit
	u, next         []float64 // each as one row of an operator
}

// split returns the parts of some rows of an operator. Row j has the image of the j-th unit vector, and
// that image's sensitivities. So a state with its sensitivities is a single row.
func (e *exact) split(rows []float64, count int) (images, slopes []float64) {
	return rows[:count*(e.n+1)], rows[count*(e.n+1):]
}

// apply sets dst to an operator's images of so many rows.
func (e *exact) apply(dst, operator, rows []float64, count int) {
	n, m, size := e.n, e.n+1, len(e.slopes.Data)
	images, imageSlopes := e.split(operator, m)
	from, fromSlopes := e.split(rows, count)
	to, toSlopes := e.split(dst, count)
	kernels.Affine(to, from, images, nil, count, m, m, kernels.Set)
	if size == 0 {
		return
	}
	kernels.Affine(toSlopes, from, imageSlopes, nil, count, m, size, kernels.Set)
	transition := kernels.Dense(images, m, m).Block(0, 0, n, n)
	for j := range count {
		kernels.MatMul(kernels.Dense(toSlopes[j*size:], n, e.slopes.Cols), transition, kernels.Dense(fromSlopes[j*size:], n, e.slopes.Cols), kernels.TransposeA|kernels.Accumulate)
	}
}

// prepare finds M and its derivatives from the rates at zero and at each unit vector. No unit is longer than a gap.
func (e *exact) prepare(gap float64) {
	n, m, size := e.n, e.n+1, len(e.slopes.Data)
	e.powers, e.squares = dense.Resized(e.powers, taylorTerms, m*(m+size)), kernels.Dense(e.squares.Data[:0], 0, m*(m+size))
	e.part, e.u, e.next = resized(e.part, m*(m+size)), resized(e.u, m+size), resized(e.next, m+size)
	generator, z := e.powers.Row(0), e.u[:n]
	clear(generator)
	images, slopes := e.split(generator, m)
	for j := n; j == n || j >= 0 && size > 0; j-- { // without sensitivities, the Jacobian has the rest
		clear(e.u)
		clear(e.jacobian)
		e.u[j] = 1
		forcing := slopes[j*size:][:size]
		e.system.Rates(images[j*m:][:n], e.jacobian, z, e.time, e.coordinateColumns(kernels.Dense(forcing, n, e.slopes.Cols)))
		if j < n {
			dense.AddScaled(forcing, -1, slopes[n*size:])
		}
	}
	norm := unitMove / gap
	for i := range n {
		sum := 0.0
		for j, v := range e.jacobian[i*n:][:n] {
			images[j*m+i], sum = v, sum+math.Abs(v)
		}
		norm = max(norm, sum)
	}
	e.unit, e.ready = unitMove/norm, true
	kernels.Scale(generator, e.unit, generator)
	for k := 1; k < taylorTerms; k++ {
		e.apply(e.powers.Row(k), generator, e.powers.Row(k-1), m)
	}
}

// series sets dst to the operator of a share of a unit.
func (e *exact) series(dst []float64, share float64) {
	weights := [taylorTerms]float64{share}
	for k := 1; k < taylorTerms; k++ {
		weights[k] = weights[k-1] * (share / float64(k+1))
	}
	kernels.Affine(dst, weights[:], e.powers.Data, nil, 1, taylorTerms, len(dst), kernels.Set)
}

// square returns the operator of 2ᵏ units.
func (e *exact) square(k int) []float64 {
	for s := &e.squares; s.Rows <= k; {
		*s = kernels.Dense(slices.Grow(s.Data, s.Cols)[:len(s.Data)+s.Cols], s.Rows+1, s.Cols)
		if last := s.Rows - 1; last == 0 {
			e.series(s.Row(0), 1)
		} else {
			e.apply(s.Row(last), s.Row(last-1), s.Row(last-1), e.n+1)
			dense.AddLong(s.Row(last), 2, s.Row(last-1))
		}
	}
	return e.squares.Row(k)
}

// move adds its image under an operator to the state.
func (e *exact) move(operator []float64) {
	e.apply(e.next, operator, e.u, 1)
	dense.AddLong(e.u, 1, e.next)
}

// advance takes the point's state and sensitivities through a time, unless that has too many units. It returns about the nanoseconds of that.
func (e *exact) advance(h, gap float64) (work float64, ok bool) {
	products := 1
	if !e.ready {
		e.prepare(gap)
		products += taylorTerms * e.n
	}
	units := h / e.unit
	if !(units < mostUnits) {
		return 0, false
	}
	copy(e.u, e.z)
	e.u[e.n] = 1
	copy(e.u[e.n+1:], e.slopes.Data)
	e.series(e.part, units-math.Floor(units))
	e.move(e.part)
	for k, left := 0, int64(units); left > 0; k, left = k+1, left/2 {
		if left%2 == 1 {
			e.move(e.square(k))
			products++
		}
	}
	copy(e.z, e.u)
	copy(e.slopes.Data, e.u[e.n+1:])
	return float64(products * (60 + e.n*len(e.slopes.Data))), true
}

func resized(v []float64, n int) []float64 { return slices.Grow(v[:0], n)[:n] }
