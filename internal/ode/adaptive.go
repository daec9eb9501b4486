package ode

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"condp/internal/kernels"
)

const (
	// defaultTolerance is about ten float32 roundings, the least that both element types can meet.
	defaultTolerance = 1e-6

	// maxSteps is far more than a non-stiff problem needs between two stops, and still
	// fails within a fraction of a second on a small stiff one.
	maxSteps = 100_000

	// safety aims a step below the tolerance, as a rejected step is wasted whole.
	safety = 0.9

	// The error estimate holds only near the step that gave it, so the next stays within these factors.
	minFactor, maxFactor = 0.2, 5.0

	// stretch lets a step grow a little to reach a stop, rather than leave a sliver before it.
	stretch = 1.05

	// firstChange is the share of its size by which the first step may move the state.
	firstChange = 0.01

	// minStep is the shortest step as a share of |t|: a few roundings of the clock.
	minStep = 1e-15

	// huge is within sight of float32's limit. When a step from such a value overflows, the step is
	// not to blame, and shorter ones would creep along the limit until they looked like stiffness.
	huge = 1e30

	// longState is the size of state from which a call to a vector kernel pays for itself.
	longState = 64

	// stages is the number of stages of DormandPrince.
	stages = 7
)

// A Problem is y' = Field(t, y) from a known state, with optional jumps.
type Problem[T kernels.Float] struct {
	// Field sets rate to the rate of change at (t, y). It must not keep either slice, nor change y.
	Field func(rate []T, t float64, y []T)

	T0    float64
	Start []T // the state at T0, before any event at T0

	// Events are ascending times at which the solver stops and calls Jump. A requested time equal
	// to an event's sees the state before the jump. Events before T0 are ignored, as are those at
	// or after the last requested time.
	Events []float64

	// Jump may change y in place at Events[event], and may switch Field to another regime: Field is
	// evaluated afresh afterwards. If Jump is nil, events are only stops.
	Jump func(event int, y []T)
}

// Adaptive solves problems by [DormandPrince] with step-size control. The zero value is ready to
// use. It keeps its buffers, so that it allocates nothing once warm, and serves one goroutine at a
// time. A result never depends on earlier solves.
type Adaptive[T kernels.Float] struct {
	// A step is accepted if the root mean square of error / (AbsTol + RelTol·|y|) is at most 1.
	// Zero means 1e-6.
	RelTol, AbsTol float64

	field    func(rate []T, t float64, y []T)
	t, h     float64     // h is the next step to try, or zero after a start or a jump
	y, trial []T         // the state at t, and the input of a stage
	k        [stages][]T // k[0] is the rate at t whenever h is not zero
	estimate []T         // of the last trial's error
	weights  [stages]T
	buffer   []T // begins with k
}

// Solve writes the state at each of times, one after another, to dst. Times must not descend or lie
// before p.T0. Steps end exactly on them; nothing is interpolated.
//
// If the solve fails, the error wraps [ErrMaxSteps] or [ErrDiverged], and the states that were not
// reached are NaN.
func (s *Adaptive[T]) Solve(dst []T, p Problem[T], times []float64) error {
	n := len(p.Start)
	if len(dst) != n*len(times) {
		panic("ode: dst must hold one state per time")
	}
	if err := checkAscending("time", times, p.T0); err != nil {
		return err
	}
	if err := checkAscending("event", p.Events, math.Inf(-1)); err != nil {
		return err
	}
	s.reset(p)
	event, _ := slices.BinarySearch(p.Events, p.T0)
	for i, time := range times {
		for ; event < len(p.Events) && p.Events[event] < time; event++ {
			if err := s.advance(p.Events[event]); err != nil {
				return abandon(dst[i*n:], err)
			}
			if p.Jump != nil {
				p.Jump(event, s.y)
				s.h = 0
			}
		}
		if err := s.advance(time); err != nil {
			return abandon(dst[i*n:], err)
		}
		copy(dst[i*n:], s.y)
	}
	return nil
}

func checkAscending(what string, times []float64, previous float64) error {
	for i, time := range times {
		if !(time >= previous) || math.IsInf(time, 0) {
			return fmt.Errorf("%ss must be finite and ascend, but %s %d is %g, after %g", what, what, i, time, previous)
		}
		previous = time
	}
	return nil
}

func abandon[T kernels.Float](unreached []T, err error) error {
	for i := range unreached {
		unreached[i] = T(math.NaN())
	}
	return err
}

func (s *Adaptive[T]) reset(p Problem[T]) {
	n := len(p.Start)
	s.buffer = slices.Grow(s.buffer[:0], (stages+3)*n)[:(stages+3)*n]
	for i := range s.k {
		s.k[i] = s.buffer[i*n:][:n:n]
	}
	rest := s.buffer[stages*n:]
	s.y, s.trial, s.estimate = rest[:n:n], rest[n:2*n:2*n], rest[2*n:]
	copy(s.y, p.Start)
	s.field, s.t, s.h = p.Field, p.T0, 0
}

// advance steps until the time is exactly stop.
func (s *Adaptive[T]) advance(stop float64) error {
	ceiling := maxFactor
	for tried := 0; s.t < stop; tried++ {
		if s.h == 0 {
			s.field(s.k[0], s.t, s.y)
			s.h = s.firstStep(stop - s.t)
		}
		if !(s.h > minStep*math.Abs(s.t)) {
			return fmt.Errorf("%w at t = %g", ErrDiverged, s.t)
		}
		if tried == maxSteps {
			return fmt.Errorf("%w: %d steps of about %.1g reached only t = %g", ErrMaxSteps, maxSteps, s.h, s.t)
		}
		end := s.t + s.h
		if s.t+stretch*s.h >= stop {
			end = stop
		}
		h := end - s.t
		square := s.try(h, end)
		factor := stepFactor(square)
		if !(square <= 1) {
			s.h, ceiling = h*factor, 1
			if overflowed := !(square <= math.MaxFloat64); s.h == 0 || overflowed && (isHuge(s.y) || isHuge(s.k[0])) {
				return fmt.Errorf("%w at t = %g", ErrDiverged, s.t)
			}
			continue
		}
		next := h * min(factor, ceiling)
		if end == stop && factor >= 1 {
			// A step cut short by a stop is no evidence against the longer one that was planned.
			next = max(next, s.h)
		}
		s.t, s.h, ceiling = end, next, maxFactor
		s.y, s.trial = s.trial, s.y
		copy(s.k[0], s.k[stages-1])
	}
	return nil
}

func isHuge[T kernels.Float](values []T) bool {
	return slices.ContainsFunc(values, func(v T) bool { return v > huge || v < -huge })
}

// stepFactor returns the change of step that would bring a mean square error to just under 1.
func stepFactor(square float64) float64 {
	if math.IsNaN(square) {
		return minFactor
	}
	// The estimate is of order h^5, so the factor is square^(−1/10). A float's bits are nearly its
	// logarithm, which gives that to 6%; math.Pow would cost as much as a small system's stages.
	one := int64(math.Float64bits(1))
	root := math.Float64frombits(uint64(one - (int64(math.Float64bits(square))-one)/10))
	return min(max(safety*root, minFactor), maxFactor)
}

// firstStep guesses a step of at most span from the rate alone. It is NaN if the state or its rate
// is not finite.
func (s *Adaptive[T]) firstStep(span float64) float64 {
	rel, abs := cmp.Or(s.RelTol, defaultTolerance), cmp.Or(s.AbsTol, defaultTolerance)
	var size, speed float64
	for i, y := range s.y {
		scale := abs + rel*math.Abs(float64(y))
		size = max(size, math.Abs(float64(y))/scale)
		speed = max(speed, math.Abs(float64(s.k[0][i]))/scale)
	}
	if math.IsInf(speed, 0) {
		return math.NaN()
	}
	// A state at zero would otherwise get a step that the clock cannot resolve.
	resolvable := 2 * minStep * math.Abs(s.t)
	return max(min(span, firstChange*max(size, 1)/speed), resolvable)
}

// try takes one step of size h into s.trial, and returns its mean square error in units of the
// tolerance. That is NaN or infinite if the step left the finite numbers.
func (s *Adaptive[T]) try(h, end float64) float64 {
	if len(s.y) < longState {
		s.stepShort(h, end)
	} else {
		s.stepLong(h, end)
	}
	rel, abs := cmp.Or(s.RelTol, defaultTolerance), cmp.Or(s.AbsTol, defaultTolerance)
	var sum float64
	for i, y := range s.trial {
		size := math.Abs(float64(y))
		if size > math.MaxFloat64 {
			return size
		}
		ratio := float64(s.estimate[i]) / (abs + rel*size)
		sum += ratio * ratio
	}
	return sum / float64(max(len(s.y), 1))
}

// stepLong sets the stages, s.trial and s.estimate with vector kernels.
func (s *Adaptive[T]) stepLong(h, end float64) {
	for i := 1; i < stages; i++ {
		s.combine(s.trial, h, DormandPrince.A[i])
		kernels.AddScaled(s.trial, 1, s.y)
		s.field(s.k[i], min(s.t+DormandPrince.C[i]*h, end), s.trial)
	}
	s.combine(s.estimate, h, DormandPrince.Error)
}

// combine sets dst = h·Σ coefficients[i]·k[i].
func (s *Adaptive[T]) combine(dst []T, h float64, coefficients []float64) {
	m, n := len(coefficients), len(dst)
	for i, c := range coefficients {
		s.weights[i] = T(h * c)
	}
	kernels.MatMul(kernels.Dense(dst, 1, n), kernels.Dense(s.weights[:m], 1, m), kernels.Dense(s.buffer[:m*n], m, n), kernels.Set)
}

// stepShort is stepLong written out, as for a few channels the calls would cost more than the arithmetic.
func (s *Adaptive[T]) stepShort(h, end float64) {
	a, c, e := DormandPrince.A, DormandPrince.C, DormandPrince.Error
	y := s.y
	n := len(y)
	z, k0, k1, k2, k3, k4, k5, k6 := s.trial[:n], s.k[0][:n], s.k[1][:n], s.k[2][:n], s.k[3][:n], s.k[4][:n], s.k[5][:n], s.k[6][:n]

	w0 := T(h * a[1][0])
	for i := range y {
		z[i] = y[i] + w0*k0[i]
	}
	s.field(k1, s.t+c[1]*h, z)
	w0, w1 := T(h*a[2][0]), T(h*a[2][1])
	for i := range y {
		z[i] = y[i] + (w0*k0[i] + w1*k1[i])
	}
	s.field(k2, s.t+c[2]*h, z)
	w0, w1, w2 := T(h*a[3][0]), T(h*a[3][1]), T(h*a[3][2])
	for i := range y {
		z[i] = y[i] + (w0*k0[i] + w1*k1[i] + w2*k2[i])
	}
	s.field(k3, s.t+c[3]*h, z)
	w0, w1, w2, w3 := T(h*a[4][0]), T(h*a[4][1]), T(h*a[4][2]), T(h*a[4][3])
	for i := range y {
		z[i] = y[i] + (w0*k0[i] + w1*k1[i] + w2*k2[i] + w3*k3[i])
	}
	s.field(k4, s.t+c[4]*h, z)
	w0, w1, w2, w3, w4 := T(h*a[5][0]), T(h*a[5][1]), T(h*a[5][2]), T(h*a[5][3]), T(h*a[5][4])
	for i := range y {
		z[i] = y[i] + (w0*k0[i] + w1*k1[i] + w2*k2[i] + w3*k3[i] + w4*k4[i])
	}
	s.field(k5, end, z)
	w0, w2, w3, w4, w5 := T(h*a[6][0]), T(h*a[6][2]), T(h*a[6][3]), T(h*a[6][4]), T(h*a[6][5])
	for i := range y {
		z[i] = y[i] + (w0*k0[i] + w2*k2[i] + w3*k3[i] + w4*k4[i] + w5*k5[i])
	}
	s.field(k6, end, z)
	w0, w2, w3, w4, w5, w6 := T(h*e[0]), T(h*e[2]), T(h*e[3]), T(h*e[4]), T(h*e[5]), T(h*e[6])
	for i := range y {
		s.estimate[i] = w0*k0[i] + w2*k2[i] + w3*k3[i] + w4*k4[i] + w5*k5[i] + w6*k6[i]
	}
}
