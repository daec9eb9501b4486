package fieldlaw

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"condp/internal/pde"
	"condp/model"
	"condp/model/internal/stored"
)

// A filter follows a track through the solver, and gives the likelihood of a law from its errors of prediction.
//
// It is a Kalman filter in which each mode has a variance P of its own. Over a gap of length Δ,
//
//	P ← a²·P + process·power·Δ
//
// where a is the mode's decay under the law's linear part, and power its mean square in the data. The second term
// stands for all that the first leaves out: errors that grow or pass between modes, and any misfit. So the filter
// remembers for as long as the system can be predicted, and starts each gap from a state with little of the noise.
type filter struct {
	field
	space  *pde.Space
	scales []stored.FieldChannel
	// coarseness is the least noise that it assumes, as a share of a channel's motion.
	coarseness float64
	process    float64
}

// A pass is the result of filtering one track.
type pass struct {
	cost      float64   // the negative log-likelihood of all but the first snapshot; infinite if the law has no solution
	residuals []float64 // the standardised errors of prediction
	steps     []int     // that the solver takes over each gap
	// These are kept only if they are asked for. They are those after each snapshot.
	states, variances [][]float64
}

// A course says how a pass is to go.
type course struct {
	damping []float64 // of each mode. It does not follow the law that is tried, so that neither do the gains
	steps   []int     // nil leaves them to be found, in at most budget of them
	budget  int
	keep    bool
}

// variance returns that of the noise that is assumed in a channel.
func (f filter) variance(channel int) float64 {
	sd := max(f.scales[channel].Noise, f.coarseness*f.scales[channel].Motion)
	return sd * sd
}

// stepWork returns what a step of the solver costs, in nodes.
func (f filter) stepWork() int { return f.space.Nodes()[0] * f.space.Nodes()[1] * len(f.channels) }

// settle crosses a gap in as many steps as it needs, starting from a guess of that. It returns 0 if there is no solution.
func (f filter) settle(solver *pde.Solver, state []float64, g pde.Gap, guess int) int {
	const fewestAllowed, mostAllowed, gapWork = 32, 2048, 1 << 21
	// The error stays well under the noise, and under what that leaves unknown of a coefficient.
	const finest, coarsest, ofNoise = 5e-5, 3e-4, 0.01
	t := pde.Tolerance{Relative: coarsest, Absolute: math.Inf(1)}
	for c, scale := range f.scales {
		noise := max(math.Sqrt(f.variance(c)), 10*leastNoise*scale.Motion)
		t.Relative = min(t.Relative, max(ofNoise*noise/scale.Motion, finest))
		t.Absolute = min(t.Absolute, ofNoise*noise*math.Sqrt(float64(f.space.Modes()))/2)
	}
	return solver.Settle(state, g, max(guess/2, 1), min(max(gapWork/f.stepWork(), fewestAllowed), mostAllowed), t)
}

// start returns the first snapshot with each mode shrunk by its share of noise, as Wiener's filter does, and the variances of that.
func (f filter) start(t *track) (state, variances []float64) {
	state, variances = slices.Clone(t.seen[0]), make([]float64, f.space.Size())
	for i, power := range t.opening {
		c := i / f.space.Modes()
		noise, holes := f.scales[c].Noise, 1-t.shares[0][c]
		switch {
		case f.space.IsHeld(i) && t.moving:
			variances[i] = noise * noise
		case f.space.IsHeld(i):
			variances[i] = noise * noise / float64(len(t.Times))
		default:
			gain := power / (power + noise*noise)
			// The error of filling a hole in grows as the square of its width.
			state[i], variances[i] = gain*state[i], gain*f.variance(c)+math.Pow(holes, 4)*max(power, t.power[i], holes*f.scales[c].Motion*f.scales[c].Motion)
		}
	}
	return state, variances
}

func (f filter) run(solver *pde.Solver, t *track, how course) (p pass) {
	state, variances := f.start(t)
	p.steps, p.residuals = how.steps, make([]float64, 0, (len(t.Times)-1)*len(state))
	taken, first := 1, solver.Steps
	for i := range t.Times {
		if i > 0 {
			var solved bool
			g := t.gap(i)
			if how.steps == nil {
				taken = f.settle(solver, state, g, taken)
				p.steps, solved = append(p.steps, taken), taken > 0 && solver.Steps-first <= how.budget
			} else {
				solved = solver.Cross(state, g, how.steps[i-1])
			}
			if !solved {
				p.cost, p.residuals = math.Inf(1), nil
				return p
			}
			for k, rate := range how.damping {
				if x := 2 * rate * g.Span; !f.space.IsHeld(k) {
					variances[k] = variances[k]/(1+x*(1+x/2)) + f.process*t.power[k]*g.Span/(1+x/2)
				}
			}
			for c := range f.channels {
				f.measure(&p, t, i, c, state, variances)
			}
		}
		if how.keep {
			p.states, p.variances = append(p.states, slices.Clone(state)), append(p.variances, slices.Clone(variances))
		}
	}
	return p
}

// measure takes in one channel of snapshot i. Where only a share s of the points was measured, an error of prediction
// has s times the mode's own error, and the rest of all the modes' errors as further noise.
func (f filter) measure(p *pass, t *track, i, channel int, state, variances []float64) {
	modes, share, noise := f.space.Modes(), t.shares[i][channel], f.variance(channel)
	state, variances = state[channel*modes:][:modes], variances[channel*modes:][:modes]
	seen, rest, count := t.seen[i][channel*modes:][:modes], t.rests[i][channel], float64(f.points())
	p.residuals = p.residuals[:len(p.residuals)+modes]
	errors := floats.SubTo(p.residuals[len(p.residuals)-modes:], seen, state)
	if share < 1 {
		rest, count = f.compare(errors, f.of(t.At(i), channel), state)
	}
	aliased, product, logarithms := (1-share)*floats.Sum(variances)/float64(f.points()), 1.0, 0.0
	for k, e := range errors {
		if f.space.IsHeld(k) {
			state[k], errors[k] = seen[k], 0
			continue
		}
		total := share*variances[k] + noise + aliased
		gain := min(variances[k]/total, 1)
		state[k], variances[k], errors[k] = state[k]+gain*e, variances[k]*(1-share*gain), e/math.Sqrt(total)
		product *= total / noise
		if product > 1e200 {
			product, logarithms = 1, logarithms+math.Log(product)
		}
	}
	p.cost += (floats.Dot(errors, errors) + rest/noise + share*(logarithms+math.Log(product)) + count*math.Log(2*math.Pi*noise)) / 2
	if t.moving { // Each value at an edge is then a parameter, which fits the noise.
		const price = 2
		p.cost += price * (float64(f.points()) - float64(max(f.Points[0]-2, 1)*max(f.Points[1]-2, 1)))
	}
}

// compare sets errors to the amplitudes of what some values have beyond a channel's state, which is nothing where they are
// missing. It returns the sum of the squares that the modes leave out, and how many values there are.
func (f filter) compare(errors, values, state []float64) (rest, count float64) {
	basis, misses := f.space.NewBasis(), make([]float64, len(values))
	basis.Synthesise(misses, state)
	var squares model.Tally
	for p, v := range values {
		addSquare(&squares, v-misses[p])
		misses[p] = v - misses[p]
		if math.IsNaN(v) {
			misses[p] = 0
		}
	}
	basis.Project(errors, misses)
	return squares.Sum - floats.Dot(errors, errors), squares.Count
}

// perturbed returns a draw from a belief about a state.
func perturbed(state, variances []float64, r *rand.Rand) []float64 {
	state = slices.Clone(state)
	for i, v := range variances {
		state[i] += math.Sqrt(v) * r.NormFloat64()
	}
	return state
}
