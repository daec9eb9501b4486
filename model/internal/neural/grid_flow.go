package neural

import (
	"math"
	"slices"

	"condp/internal/autodiff"
	"condp/model/internal/attention"
	"condp/model/internal/flat"
	"condp/model/internal/fourier"
	"condp/model/internal/network"
)

// gridFlow solves by ETDRK4 (Cox and Matthews 2002) on the Fourier coefficients:
// the linear part is exact, so diffusion sets no limit on the step. It takes one
// lane at a time, as the grid's points already fill the vector units.
type gridFlow[T autodiff.Float] struct {
	*grid
	analyse, synthesise *autodiff.Separable[T]
	project             *autodiff.Separable[T] // analyses a rate
	dx, dy              *autodiff.Separable[T] // of values
	slopeX, slopeY      *autodiff.Separable[T] // from coefficients
	multipliers, high   []T                    // rows over the modes
	// These have such a row for each state. Smooth data say nothing of the top
	// third of the spectrum, so the linear part may only damp it; the other modes
	// are free to grow, by a factor of e in a step.
	inverse, damped, free []T
	sources               []T // rows over the points: ones, and then the forcings
	fields                recycled[gridField[T]]
}

func newGridFlow[T autodiff.Float](b *grid) *gridFlow[T] {
	separable := func(x, y []float64) *autodiff.Separable[T] {
		return autodiff.NewSeparable(b.x.N, b.y.N, flat.Converted[T](x), flat.Converted[T](y))
	}
	points := b.Space.Points()
	f := &gridFlow[T]{
		grid:    b,
		analyse: separable(b.x.Analysis, b.y.Analysis), synthesise: separable(b.x.Synthesis, b.y.Synthesis),
		project: separable(b.x.Projection, b.y.Projection),
		dx:      separable(b.x.Derivative, nil), dy: separable(nil, b.y.Derivative),
		slopeX: separable(b.x.Slopes, b.y.Synthesis), slopeY: separable(b.x.Synthesis, b.y.Slopes),
		multipliers: make([]T, symbols*points), high: make([]T, points), inverse: make([]T, points), sources: make([]T, (1+forcings)*points),
	}
	const unit = fourier.ReferenceWave * fourier.ReferenceWave
	for at := range points {
		i, j := at/b.y.N, at%b.y.N
		kx, ky := b.x.Wave(i), b.y.Wave(j)
		square, differenceX, differenceY := kx*kx+ky*ky, 2-2*math.Cos(kx), 2-2*math.Cos(ky)
		for row, m := range [symbols]float64{-kx * kx, -ky * ky, -square * square / 16, square - differenceX - differenceY, differenceX * differenceY / 4} {
			if !b.x.Held(i) && !b.y.Held(j) {
				f.multipliers[row*points+at] = T(m / unit)
			}
		}
		if b.x.High(i) || b.y.High(j) {
			f.high[at] = 1
		}
		if square > 0 {
			f.inverse[at] = T(unit / square)
		}
		x, y := 2*math.Pi*float64(i)/float64(b.x.N), 2*math.Pi*float64(j)/float64(b.y.N)
		for wave, phase := range [forcings / 2]float64{x, y, x + y, x - y} {
			f.sources[(1+2*wave)*points+at], f.sources[(2+2*wave)*points+at] = T(math.Cos(phase)), T(math.Sin(phase))
		}
	}
	flat.Fill(f.sources[:points], 1)
	f.inverse, f.damped = slices.Repeat(f.inverse, b.States), slices.Repeat(f.high, b.States)
	for _, damped := range f.damped {
		f.free = append(f.free, 1-damped)
	}
	return f
}

func (f *gridFlow[T]) reset() { f.fields.used = 0 }

// solve keeps the stages of the last few steps. Of any others it keeps one state, and computes them again for the gradient.
func (f *gridFlow[T]) solve(v *network.View[T], z, u autodiff.Var, spans []float64, step float64) autodiff.Var {
	field, steps := f.bind(v, u, spans[0], step, nil)
	z = v.Transform(f.analyse, z)
	const keptSteps, keptValues = 12, 16 << 10 // of the states of those steps, whose stages take about 60 times as many
	for left := steps; left > 0; left-- {
		if left > min(keptSteps, keptValues/f.Width()) {
			z = v.Recompute(field, 0, z)
		} else {
			z = field.Apply(v.Tape, 0, z)
		}
	}
	return v.Transform(f.synthesise, z)
}

// gridField is one step under one control.
type gridField[T autodiff.Float] struct {
	*gridFlow[T]
	terms           autodiff.Var // the leaf of the controlled weights
	bound           network.BoundUnits
	monomials       *autodiff.Monomials
	weights, forced autodiff.Var // of the monomials; the sum of the constant and the forcings
	inverses, gains autodiff.Var // None without the transport tier
	outputWeights   autodiff.Var // None without the network
	// With x = h·L: exp(x/2), exp(x), and the weights of the stages.
	half, whole, toStage, first, middle, final autodiff.Var
}

// bind records the step that crosses a span under u, and returns how many of them
// it takes. It leaves out a tier whose weights are all zero and not in effective.
func (f *gridFlow[T]) bind(v *network.View[T], u autodiff.Var, span, step float64, effective []int) (*gridField[T], int) {
	n, points, steps := f.States, f.Space.Points(), newSpan(span, step).Steps
	var used [networkTier + 1]bool
	for i, w := range v.Weights[f.controlled.Offset:f.controlled.End()] {
		if w != 0 {
			used[f.tierOf(f.controlled.Offset+i%f.controlled.Cols)] = true
		}
	}
	for _, e := range effective {
		used[f.tierOf(e)] = true
	}

	g := f.fields.next()
	*g = gridField[T]{gridFlow: f, terms: v.Var(f.controlled)}
	row := v.Dense(v.Reshape(attention.WithOne(v.Tape, u), 1, f.codeSize+1), autodiff.None, g.terms, autodiff.Linear)
	all := v.Reshape(row, f.controlled.Cols, 1)
	part := func(s network.Slot) autodiff.Var {
		return v.Reshape(v.Rows(all, s.Offset, s.Rows*s.Cols), s.Rows, s.Cols)
	}
	pick := func(index []int) autodiff.Var { return v.Reshape(v.Gather(row, index), n, len(index)/n) }
	terms := &f.pointwise[localTier]
	if used[transportTier] {
		terms, g.inverses = &f.pointwise[transportTier], v.Param(f.inverse, nil, n, points)
		g.gains = v.Dense(part(f.highGain), v.Filled(n, 1, 1), v.Param(f.high, nil, 1, points), autodiff.Linear)
	}
	g.monomials, g.weights = &terms.monomials, pick(terms.weights)
	g.forced = v.Dense(pick(terms.sources), autodiff.None, v.Param(f.sources, nil, len(terms.sources)/n, points), autodiff.Linear)
	if used[networkTier] {
		g.bound, g.outputWeights = v.BindUnits(f.units), part(f.output)
	}

	const fastestDecay = -200 // beyond, a mode has long vanished
	h := T(span / float64(max(steps, 1)))
	x := v.Dense(v.Scale(h, part(f.linear)), autodiff.None, v.Param(f.multipliers, nil, symbols, points), autodiff.Linear)
	x = v.Add(v.Clip(v.Mul(x, v.Param(f.free, nil, n, points)), fastestDecay, 1), v.Clip(v.Mul(x, v.Param(f.damped, nil, n, points)), fastestDecay, 0))
	phi3 := v.Map(x, thirdPhi)
	phi2 := v.Shift(v.Mul(x, phi3), 0.5)
	phi1 := v.Shift(v.Mul(x, phi2), 1)
	g.half = v.Exp(v.Scale(0.5, x))
	g.whole, g.toStage = v.Mul(g.half, g.half), v.Scale(h, v.Mul(phi1, v.Inverse(v.Shift(g.half, 1))))
	g.first = v.Combine([]T{h, -3 * h, 4 * h}, phi1, phi2, phi3)
	g.middle, g.final = v.Combine([]T{2 * h, -4 * h}, phi2, phi3), v.Combine([]T{-h, 4 * h}, phi2, phi3)
	return g, steps
}

// thirdPhi returns (eˣ − 1 − x − x²/2)/x³ and its derivative.
func thirdPhi(x float64) (y, slope float64) {
	if math.Abs(x) < 0.02 { // where the formula cancels
		return 1.0/6 + x*(1.0/24+x*(1.0/120+x/720)), 1.0/24 + x*(1.0/60+x/240)
	}
	inverse := 1 / x
	second := ((math.Exp(x)-1)*inverse - 1) * inverse
	y = (second - 0.5) * inverse
	return y, (second - 3*y) * inverse
}

// Apply records one step of the coefficients z.
func (g *gridField[T]) Apply(t *autodiff.Tape[T], _ int, z autodiff.Var) autodiff.Var {
	decayed, atZ := t.Mul(g.half, z), g.nonlinear(t, z)
	a := t.AddMul(decayed, g.toStage, atZ)
	atA := g.nonlinear(t, a)
	atB := g.nonlinear(t, t.AddMul(decayed, g.toStage, atA))
	atC := g.nonlinear(t, t.AddMul(t.Mul(g.half, a), g.toStage, t.Combine([]T{2, -1}, atB, atZ)))
	return t.AddMul(t.AddMul(t.AddMul(t.Mul(g.whole, z), g.first, atZ), g.middle, t.Add(atA, atB)), g.final, atC)
}

// nonlinear records the coefficients of all parts but the linear one.
func (g *gridField[T]) nonlinear(t *autodiff.Tape[T], coefficients autodiff.Var) autodiff.Var {
	clip := T(2 * max(g.Reach, 1))
	z := t.Bound(t.Transform(g.synthesise, coefficients), clip)
	rate := g.forced
	if g.outputWeights != autodiff.None {
		rate = t.Add(rate, t.Dense(g.outputWeights, autodiff.None, network.ApplyUnits(t, g.bound, z, z), autodiff.Linear))
	}
	if g.gains == autodiff.None {
		return t.Transform(g.project, g.addMonomials(t, rate, z))
	}
	factors := append(make([]autodiff.Var, 0, 5), z, t.Transform(g.dx, z), t.Transform(g.dy, z))
	if g.States <= maxProductStates {
		stream := t.Mul(g.inverses, coefficients)
		bound := clip * T(float64(max(g.x.N, g.y.N))*fourier.ReferenceWave/(2*math.Pi)+1) // of ψ's gradient, for the longest wave
		factors = append(factors, t.Bound(t.Transform(g.slopeX, stream), bound), t.Bound(t.Transform(g.slopeY, stream), bound))
	}
	return t.Mul(g.gains, t.Transform(g.project, g.addMonomials(t, rate, factors...)))
}

// addMonomials records rate plus the weighted monomials of the factors, of which z is the first.
func (g *gridField[T]) addMonomials(t *autodiff.Tape[T], rate autodiff.Var, factors ...autodiff.Var) autodiff.Var {
	if g.States <= max(maxCubicStates, maxProductStates) {
		return t.Polynomial(g.monomials, g.weights, rate, factors...)
	}
	// Many states share few kinds of term, which suits a matrix product.
	z := factors[0]
	features := append(append(make([]autodiff.Var, 0, 4), z, t.Products(&g.squares, z, z)), factors[1:]...)
	return t.Add(rate, t.Dense(g.weights, autodiff.None, t.Stack(features...), autodiff.Linear))
}
