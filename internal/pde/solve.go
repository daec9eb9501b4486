package pde

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"

	"condp/internal/kernels"
	"condp/internal/spectral"
	"condp/internal/syntax"
	"condp/numerics/equation"
)

// A Term adds Coefficient times Shape to a channel's rate.
type Term struct {
	Channel     int
	Coefficient float64
	Shape       *equation.Expr
}

// A Solver follows u' = L·u + N(u, t) by ETDRK4 (Cox and Matthews 2002). L has the terms that act on each mode
// alone, such as a channel's own diffusion and dispersion. It is exact, so they set no limit on the step.
// A Solver serves one goroutine.
type Solver struct {
	// Steps counts those that it has taken.
	Steps int

	space     *Space
	evaluator *Evaluator
	explicit  [][]valued // N, for each channel
	// L takes element i of a state to real(linear[i])·u[i] + imag(linear[i])·u[partners[i]].
	linear   []complex128
	partners []int     // nil if no wave travels
	held     []float64 // L on the modes of fixed edges, which drives the others but not those
	drift    []float64 // the rates of those modes

	weights []weights // of the latest few steps
	work    [7][]float64
	rate    []float64
}

type valued struct {
	coefficient float64
	values      []float64
}

// weights are those of a step of length h. With z = h·L, they are exp(z/2), exp(z), and those of the stages.
type weights struct {
	h                                          float64
	half, whole, toStage, first, middle, final []complex128
}

// NewSolver returns one for the sum of some terms.
func (s *Space) NewSolver(terms []Term) *Solver {
	v := &Solver{space: s, evaluator: s.NewEvaluator(), explicit: make([][]valued, len(s.Columns.Channels)), linear: make([]complex128, s.Size())}
	v.rate = make([]float64, v.evaluator.nodes)
	for i := range v.work {
		v.work[i] = make([]float64, s.Size())
	}
	for _, t := range terms {
		if t.Coefficient != 0 && !v.addLinear(t) {
			v.explicit[t.Channel] = append(v.explicit[t.Channel], valued{t.Coefficient, v.evaluator.Add(t.Shape)})
		}
	}
	if s.Held != nil {
		v.held, v.drift = make([]float64, s.Size()), make([]float64, s.Size())
		for i, l := range v.linear {
			if s.IsHeld(i) {
				v.held[i], v.linear[i] = real(l), 0
			}
		}
	}
	return v
}

// addLinear adds a term to L, if it belongs there. An odd derivative does so only along the first axis of a ring.
func (v *Solver) addLinear(t Term) bool {
	s, axis, stride := v.space, 0, v.space.Waves[1]
	if s.Points[0] == 1 {
		axis, stride = 1, 1
	}
	d, ok := s.derivatives[t.Shape.Name]
	travels := d.Orders[axis]%2 == 1
	if t.Shape.Op != syntax.Name || !ok || d.Channel != t.Channel || d.Orders[1-axis]%2 == 1 || travels && s.fine[axis].Boundary != spectral.Periodic {
		return false
	}
	if travels && v.partners == nil {
		for i := range v.linear {
			wave := i % s.Modes() / stride
			partner, _ := s.fine[axis].Partner(wave)
			v.partners = append(v.partners, i+(partner-wave)*stride)
		}
	}
	for mode, factor := range s.symbol(d) {
		l := complex(t.Coefficient*factor, 0)
		if travels {
			_, sign := s.fine[axis].Partner(mode / stride)
			l *= complex(0, sign*s.Numbers(axis)[mode/stride])
		}
		v.linear[t.Channel*s.Modes()+mode] += l
	}
	return true
}

// Damping returns the rate at which L makes each element of a state decay, or 0 where it does not.
func (v *Solver) Damping() []float64 {
	return lo.Map(v.linear, func(l complex128, _ int) float64 { return max(-real(l), 0) })
}

// A Gap is a stretch of time to cross.
type Gap struct {
	From, Span float64
	// Ends is a state at the gap's end, to whose fixed edges the others move at an even pace. If it is nil, they stay.
	Ends []float64
}

// Cross takes a state across a gap in so many equal steps, and reports whether it is still finite.
func (v *Solver) Cross(state []float64, g Gap, steps int) bool {
	for i := range v.drift {
		v.drift[i] = 0
		if g.Ends != nil && g.Span > 0 && v.space.IsHeld(i) {
			v.drift[i] = (g.Ends[i] - state[i]) / g.Span
		}
	}
	for i := 0; i < steps && g.Span > 0; i++ {
		h := g.Span / float64(steps)
		v.step(state, g.From+float64(i)*h, v.weigh(h))
		if !kernels.Finite(floats.Dot(state, state)) {
			return false
		}
	}
	return true
}

// A Tolerance bounds the error of crossing a gap: a share of the state's change, plus a length.
type Tolerance struct{ Relative, Absolute float64 }

// Settle is like Cross, but doubles the steps until that changes the result by less than a tolerance.
// It returns how many it took, or 0 if the most that are allowed do not suffice.
func (v *Solver) Settle(state []float64, g Gap, steps, most int, t Tolerance) int {
	rough := slices.Clone(state)
	for finite := v.Cross(rough, g, steps); steps <= most; steps *= 2 {
		fine := slices.Clone(state)
		sound := v.Cross(fine, g, 2*steps)
		if finite && sound && floats.Distance(rough, fine, 2) <= t.Relative*floats.Distance(state, fine, 2)+t.Absolute {
			copy(state, rough)
			return steps
		}
		rough, finite = fine, sound
	}
	return 0
}

func (v *Solver) step(u []float64, time float64, w *weights) {
	v.Steps++
	decayed, a, b, atU, atA, atB, atC := v.work[0], v.work[1], v.work[2], v.work[3], v.work[4], v.work[5], v.work[6]
	v.nonlinear(atU, u, time)
	v.multiply(decayed, nil, w.half, u)
	v.multiply(a, decayed, w.toStage, atU)
	v.nonlinear(atA, a, time+w.h/2)
	v.multiply(b, decayed, w.toStage, atA)
	v.nonlinear(atB, b, time+w.h/2)
	for i := range b {
		b[i], atA[i] = 2*atB[i]-atU[i], atA[i]+atB[i]
	}
	v.multiply(decayed, nil, w.half, a)
	v.multiply(a, decayed, w.toStage, b)
	v.nonlinear(atC, a, time+w.h)
	v.multiply(a, nil, w.whole, u)
	v.multiply(a, a, w.first, atU)
	v.multiply(a, a, w.middle, atA)
	v.multiply(u, a, w.final, atC)
}

// multiply sets dst to base, which may be nil or dst, plus a function of L times u.
func (v *Solver) multiply(dst, base []float64, by []complex128, u []float64) {
	if base == nil {
		clear(dst)
		base = dst
	}
	for i, m := range by {
		dst[i] = base[i] + real(m)*u[i]
	}
	for i, partner := range v.partners {
		dst[i] += imag(by[i]) * u[partner]
	}
}

func (v *Solver) nonlinear(dst, state []float64, time float64) {
	e, modes := v.evaluator, v.space.Modes()
	e.Evaluate(state, time)
	for c, terms := range v.explicit {
		own, driven := dst[c*modes:][:modes], false
		// The edges' ramps reach inside. What L does to them, and their own motion, is the sines' to make up.
		for mode := range v.space.Held {
			i := c*modes + mode
			e.spare[mode] = v.held[i]*state[i] - v.drift[i]
			driven = driven || e.spare[mode] != 0
		}
		switch {
		case driven:
			e.basis.Synthesise(v.rate, e.spare)
		case terms == nil:
			clear(own)
			continue
		default:
			clear(v.rate)
		}
		for _, t := range terms {
			floats.AddScaled(v.rate, t.coefficient, t.values)
		}
		e.basis.Project(own, v.rate)
	}
	floats.Add(dst[:len(v.drift)], v.drift)
}

// weigh returns the weights of a step. Times that were written in single precision have gaps that differ by rounding alone.
func (v *Solver) weigh(h float64) *weights {
	const kept, rounding = 4, 1e-7
	if i := slices.IndexFunc(v.weights, func(w weights) bool { return math.Abs(w.h-h) <= rounding*h }); i >= 0 {
		return &v.weights[i]
	}
	var w weights
	if len(v.weights) == kept {
		w, v.weights = v.weights[0], v.weights[1:]
	} else {
		for _, list := range []*[]complex128{&w.half, &w.whole, &w.toStage, &w.first, &w.middle, &w.final} {
			*list = make([]complex128, len(v.linear))
		}
	}
	w.h = h
	for i, l := range v.linear {
		step := complex(h, 0)
		half := cmplx.Exp(step * l / 2)
		phi1, phi2, phi3 := phis(step*l, half*half)
		w.half[i], w.whole[i] = half, half*half
		w.toStage[i], _, _ = phis(step*l/2, half)
		w.toStage[i] *= step / 2
		w.first[i], w.middle[i], w.final[i] = step*(phi1-3*phi2+4*phi3), step*(2*phi2-4*phi3), step*(4*phi3-phi2)
	}
	v.weights = append(v.weights, w)
	return &v.weights[len(v.weights)-1]
}

// phis returns φ₁, φ₂ and φ₃ of z, given φ₀ = exp(z). Each is (the one before − its value at 0)/z.
func phis(z, exp complex128) (phi1, phi2, phi3 complex128) {
	const small = 0.02 // under which that formula cancels
	square := real(z)*real(z) + imag(z)*imag(z)
	if square < small*small {
		phi3 = 1.0/6 + z*(1.0/24+z*(1.0/120+z*(1.0/720+z*(1.0/5040))))
		phi2 = 0.5 + z*phi3
		return 1 + z*phi2, phi2, phi3
	}
	inverse := complex(real(z)/square, -imag(z)/square)
	phi1 = (exp - 1) * inverse
	phi2 = (phi1 - 1) * inverse
	return phi1, phi2, (phi2 - 0.5) * inverse
}
