package sde

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"condp/internal/kernels"
	"condp/internal/ode"
	"condp/model/internal/dense"
)

// stages is that of the method of Dormand and Prince. The last one is at the step's end.
const stages = 7

// denseTerm has the highest coefficients of its dense output, which is of order four (Hairer, Nørsett and
// Wanner, Solving Ordinary Differential Equations I, section II.6).
var denseTerm = [stages]float64{
	-12715105075.0 / 11282082432, 0, 87487479700.0 / 32700410799, -10690763975.0 / 1880347072,
	701980252875.0 / 199316789632, -1453857185.0 / 822651844, 69997945.0 / 29380423,
}

// An explicit stepper takes Dormand–Prince steps of the state z and of its sensitivities S, which follow
//
//	S' = ∂f/∂z·S + ∂f/∂x
//
// For a covaried point, S has further columns that start from the identity, and so end as the transition.
type explicit struct {
	*point
	cost     float64 // of the rates
	accuracy float64 // the tolerance of its own estimate
	h        float64
	width    int // of S

	// The first row of each is the step's start, and the others are the stages' rates. Those of S hold
	// only ∂f/∂x until the step is taken.
	means, tangents dense.Matrix
	jacobians       dense.Matrix // a row for each stage
	end, estimate   []float64
	points          []float64    // z at each stage after the first
	tangent         dense.Matrix // S at a stage
	weights         [1 + stages]float64

	// joined means that the last step ended at the point, and that its last stage is the next one's first.
	joined bool
	// primed means that the first stage's rate of S is whole.
	primed bool
	// laned means that the last step was found in a lane, with all the rates of S whole.
	laned   bool
	radius  spectralBound
	entries []entry // of a stage's Jacobian
}

func newExplicit(p *point, cost float64) *explicit {
	e := &explicit{
		point: p, cost: cost, means: dense.New(1+stages, p.n), jacobians: dense.New(stages, p.n*p.n),
		end: make([]float64, p.n), estimate: make([]float64, p.n), points: make([]float64, (stages-1)*p.n), radius: newSpectralBound(p.n),
	}
	p.rates, p.jacobian = e.means.Row(1), e.jacobians.Row(0)
	return e
}

// reset readies e for a pass. The point's tolerance is of Radau's estimate, which is of order four, and this one's
// is of order five. At that power their true errors are alike. The margin is for steps that pass many measurements.
func (e *explicit) reset() {
	const margin = 4
	e.accuracy, e.joined, e.width = e.tolerance*math.Sqrt(math.Sqrt(e.tolerance))/margin, false, e.slopes.Cols
	if e.covaried {
		e.width += e.n
	}
	e.tangents, e.tangent = dense.Resized(e.tangents, 1+stages, e.n*e.width), dense.Resized(e.tangent, e.n, e.width)
}

func (e *explicit) work() (step, advance float64) {
	return 300 + stages*e.cost + float64(e.n*e.n), 300 + stages*(e.cost+float64(e.n*e.width*(10+min(e.n, 20)))/30)
}

// begin sets the point's rates and Jacobian, which a step of either kind starts from.
func (e *explicit) begin() {
	copy(e.means.Data, e.z)
	e.primed = e.joined && !e.covaried
	if e.joined {
		wide := e.n * e.width
		copy(e.rates, e.means.Data[stages*e.n:])
		copy(e.jacobian, e.jacobians.Data[(stages-1)*e.n*e.n:])
		copy(e.tangents.Data[wide:][:wide], e.tangents.Data[stages*wide:])
	} else {
		e.evaluate(0, e.z, e.time)
	}
	e.joined = false
}

// evaluate sets the rates of stage k, and such derivatives as are needed.
func (e *explicit) evaluate(k int, z []float64, time float64) {
	if e.width == 0 && 0 < k && k < stages-1 {
		e.system.Rates(e.means.Row(1+k), nil, z, time, dense.Matrix{})
		return
	}
	jacobian, forcing := e.jacobians.Row(k), e.tangents.Row(1+k)
	clear(jacobian)
	clear(forcing)
	e.system.Rates(e.means.Row(1+k), jacobian, z, time, e.coordinateColumns(kernels.Dense(forcing, e.n, e.width)))
}

// combine sets dst to start times the first of some rows, and the next ones times h and some coefficients.
func (e *explicit) combine(dst []float64, rows *dense.Matrix, start float64, coefficients []float64) {
	e.weights[0] = start
	for k, c := range coefficients {
		e.weights[1+k] = e.h * c
	}
	const narrow = 3 // up to this width, a kernel's call costs more than its work
	weights, data, width := e.weights[:1+len(coefficients)], rows.Data, rows.Cols
	if width > narrow {
		kernels.Affine(dst, weights, data, nil, 1, len(weights), width, kernels.Set)
		return
	}
	for j := range width {
		sum := 0.0
		for k, weight := range weights {
			sum += weight * data[k*width+j]
		}
		dst[j] = sum
	}
}

func (e *explicit) step(h float64) (excess float64) {
	method := &ode.DormandPrince
	e.h = h
	e.startTangent()
	e.laned = e.recorded != nil && e.width <= e.recorded.widest && e.stepInLane()
	switch {
	case e.laned:
	case e.recorded != nil && e.width > 0:
		e.stepThenDerive()
	default:
		for k := 1; k < stages; k++ {
			e.combine(e.end, &e.means, 1, method.A[k])
			e.evaluate(k, e.end, e.time+method.C[k]*h)
		}
	}
	e.combine(e.estimate, &e.means, 0, method.Error)
	miss := 0.0
	for i, v := range e.estimate {
		miss = max(miss, math.Abs(v)/(e.floor+max(math.Abs(e.z[i]), math.Abs(e.end[i]))))
	}
	if math.IsNaN(miss) || math.IsInf(miss, 0) {
		return math.Inf(1)
	}
	root := math.Sqrt(math.Sqrt(miss / e.accuracy))
	return math.Sqrt(root * math.Sqrt(root)) // the power 3/16 is near enough to 1/5, and far cheaper
}

// stepThenDerive finds the stages of z in turn, and then the derivatives at them all, each in a lane.
func (e *explicit) stepThenDerive() {
	n, wide, method, program := e.n, e.n*e.width, &ode.DormandPrince, e.recorded.node()
	for k := 1; k < stages; k++ {
		e.combine(e.end, &e.means, 1, method.A[k])
		copy(e.points[(k-1)*n:], e.end)
		if k < stages-1 {
			e.system.Rates(e.means.Data[(1+k)*n:][:n], nil, e.end, e.time+method.C[k]*e.h, dense.Matrix{})
		}
	}
	program.run(e.point, e.h, method.C[1:], e.points, true)
	clear(e.jacobians.Data[n*n:])
	clear(e.tangents.Data[2*wide:])
	for k := 1; k < stages; k++ {
		forcing := e.coordinateColumns(kernels.Dense(e.tangents.Data[(1+k)*wide:], n, e.width))
		if !program.read(e.point, k-1, e.means.Data[(1+k)*n:][:n], e.jacobians.Data[k*n*n:][:n*n], forcing) {
			e.evaluate(k, e.points[(k-1)*n:][:n], e.time+method.C[k]*e.h)
		}
	}
}

// startTangent sets S at the start of a step.
func (e *explicit) startTangent() {
	if !e.covaried {
		copy(e.tangents.Data, e.slopes.Data)
		return
	}
	for i := range e.n {
		row := e.tangents.Data[i*e.width:][:e.width]
		rest := row[copy(row, e.slopes.Row(i)):]
		clear(rest)
		rest[i] = 1
	}
}

func (e *explicit) shape() shape { return shape{e.starts, e.slopes.Cols - e.starts, e.width} }

// stepInLane finds all the stages of z and S. If any is not finite, it reports false and leaves the step to the system's own rates, which may do better.
func (e *explicit) stepInLane() bool {
	if e.wait == nil || !e.wait(e) {
		e.recorded.stage(e.shape()).step([]*explicit{e})
	}
	last := ode.DormandPrince.A[stages-1]
	e.combine(e.end, &e.means, 1, last)
	e.combine(e.tangent.Data, &e.tangents, 1, last)
	if kernels.Finite(floats.Sum(e.tangents.Data[stages*e.n*e.width:]) + floats.Sum(e.jacobians.Data[(stages-1)*e.n*e.n:])) {
		return true
	}
	e.evaluate(0, e.z, e.time)
	e.primed = false
	return false
}

// denseWeights returns those of the stages, at a share θ of a step.
func denseWeights(θ float64) (w [stages]float64) {
	rising, falling := θ*θ*(1-θ), θ*(1-θ)*(1-θ)
	for k, b := range ode.DormandPrince.B {
		w[k] = b*(θ+rising-falling) + denseTerm[k]*rising*(1-θ)
	}
	w[0], w[stages-1] = w[0]+falling, w[stages-1]-rising
	return w
}

func (e *explicit) interpolate(dst []float64, share float64) {
	w := denseWeights(share)
	e.combine(dst, &e.means, 1, w[:])
}

// glide puts the state and the sensitivities of a point that is not covaried at a share of the step that was last taken.
func (e *explicit) glide(share float64) {
	if share == 1 {
		copy(e.z, e.end)
		copy(e.slopes.Data, e.tangent.Data)
		return
	}
	e.interpolate(e.z, share)
	if e.width > 0 {
		kernels.Affine(e.slopes.Data, e.weights[:], e.tangents.Data, nil, 1, 1+stages, e.tangents.Cols, kernels.Set)
	}
}

func (e *explicit) advance(dst linearStep) {
	copy(e.z, e.end)
	if e.width == 0 {
		return
	}
	n, columns := e.n, e.slopes.Cols
	if !e.primed && !e.laned {
		e.addProduct(0, e.tangents.Row(0))
	}
	for k := 1; k < stages && !e.laned; k++ {
		e.combine(e.tangent.Data, &e.tangents, 1, ode.DormandPrince.A[k])
		if k < stages-1 || !e.covaried { // whose next step starts from the identity again
			e.addProduct(k, e.tangent.Data)
		}
	}
	if !e.covaried {
		copy(e.slopes.Data, e.tangent.Data)
		return
	}
	for i := range n {
		row := e.tangent.Data[i*e.width:][:e.width]
		copy(e.slopes.Data[i*columns:], row[:columns])
		copy(dst.all[i*n:], row[columns:])
	}
	e.setPushes(dst)
}

// addProduct adds ∂f/∂z·S to the rate of stage k. Where most of the Jacobian is zero, it takes each run of the rest by itself.
func (e *explicit) addProduct(k int, tangent []float64) {
	const fewestStates, fullest = 16, 0.2 // beyond these, one dense product is quicker
	n, jacobian, rate := e.n, e.jacobians.Row(k), e.tangents.Row(1+k)
	if n < fewestStates || float64(len(e.radius.entries)) > fullest*float64(n*n) {
		kernels.Affine(rate, jacobian, tangent, nil, n, n, e.width, kernels.Accumulate)
		return
	}
	e.entries = nonzeros(e.entries, jacobian, n)
	for rest := e.entries; len(rest) > 0; {
		i, j, run := int(rest[0].i), int(rest[0].j), 1
		for run < len(rest) && rest[run] == (entry{rest[0].i, rest[0].j + int32(run)}) {
			run++
		}
		kernels.Affine(rate[i*e.width:], jacobian[i*n+j:], tangent[j*e.width:], nil, 1, run, e.width, kernels.Accumulate)
		rest = rest[run:]
	}
}

// setPushes completes a step's derivatives. The transition Ψ(s) from a time s to the end follows Ψ' = −Ψ·∂f/∂z.
// It is known at both ends, and Hermite's cubic gives it between them.
func (e *explicit) setPushes(dst linearStep) {
	n, last, turned := e.n, e.jacobians.Row(stages-1), e.jacobians.Row(1)
	kernels.Affine(turned, dst.all, e.jacobian, nil, n, n, n, kernels.Set)
	h, pushes := e.h, dst.pushes().Data
	for k, θ := range radauNodes {
		e.interpolate(dst.states()[k*n:][:n], θ)
		weight := h * radauA[nodes-1][k]
		atEnd := weight * θ * θ * (3 - 2*θ)
		atStart, falling, rising := weight-atEnd, weight*h*θ*(1-θ)*(1-θ), weight*h*θ*θ*(1-θ)
		for i := range n {
			row := pushes[(k*n+i)*n:][:n]
			for j := range row {
				row[j] = atStart*dst.all[j*n+i] - falling*turned[j*n+i] + rising*last[j*n+i]
			}
			row[i] += atEnd
		}
	}
}
