package terms

import (
	"math"
	"math/cmplx"

	"condp/internal/dosing"
	"condp/model/internal/dense"
	"condp/model/internal/sde"
	"condp/model/internal/timeline"
)

// A field is a form with its weights, as an [sde.System].
type field struct {
	*form
	w, slopes []float64 // the weights, and their derivatives by their coordinates
	held      []float64 // the inputs
	inflow    sde.Inflow
	elapsed   float64 // before the timeline
	factors   []factor
}

func (f *form) newFilter() *sde.Filter {
	system := &field{form: f, w: make([]float64, f.weights), slopes: make([]float64, f.weights)}
	system.factors = f.newFactors()
	return sde.NewFilter(system)
}

func (f *field) Layout() sde.Layout {
	const tries, runaway = 40, 1e4 // reaches
	return sde.Layout{States: f.states, Channels: len(f.channels), Paths: 1, Gap: f.gap, Tries: tries, Runaway: runaway * max(f.reach, 1)}
}

// Tolerance keeps the solver's errors well under the noise. It is of an estimate that overstates them some twenty times.
func (f *field) Tolerance(n *sde.Noise) (relative, floor float64) {
	const share, tightest, loosest = 0.1, 1e-4, 1e-2
	least := math.Inf(1)
	for c := range f.channels {
		least = min(least, n.Error(c).Variance(1))
	}
	return min(max(share*math.Sqrt(least), tightest), loosest), 1
}

func (f *field) Begin(line *timeline.Timeline, z []float64, slopes dense.Matrix) {
	f.held, f.elapsed = line.Inputs[0], line.Elapsed
	f.jump(f.firstStart, 1, z, slopes)
}

func (f *field) Hold(inputs []float64) { f.held = inputs }

func (f *field) Infuse(inflow sde.Inflow) { f.inflow = inflow }

// Dose gives each state its share. That is a change of units, so an infusion is as long as its record says.
func (f *field) Dose(_, route int, amount, _ float64, _ []float64, d sde.Delivery) bool {
	r, known := f.routes().Find(max(route, dosing.First))
	if known {
		d.Values[sde.Available], d.Values[sde.Span] = amount, sde.NoSpan
		f.jump(f.firstDose+r*f.states, amount, d.Values[sde.Amounts:], d.Slopes.Block(sde.Amounts, 0, f.states, d.Slopes.Cols))
	}
	return known
}

// jump adds a multiple of some weights to the states.
func (f *field) jump(first int, factor float64, z []float64, slopes dense.Matrix) {
	dense.AddScaled(z, factor, f.w[first:])
	for i := 0; i < len(z) && slopes.Cols > 0; i++ {
		slopes.Row(i)[first+i] += factor * f.slopes[first+i]
	}
}

func (f *field) Observe(c int, z []float64, _ float64, byState, _ []float64) float64 {
	if byState != nil {
		byState[c] = 1
	}
	return z[c]
}

func (f *field) Set(x []float64) float64 {
	pace, size := math.Exp(x[f.pace]), f.weightScale
	for p, v := range x {
		switch e := math.Exp(v); {
		case p < f.firstDose:
			f.w[p], f.slopes[p] = pace*size*(e-1/e)/2, pace*size*(e+1/e)/2
		case p < f.firstKnee:
			f.w[p], f.slopes[p] = size*(e-1/e)/2, size*(e+1/e)/2
		case p < f.pace:
			f.w[p] = f.kneeScale * e
		default:
			f.w[p] = pace
		}
	}
	return pace
}

// A factor is that of some terms, at one state. It depends on one of the states at most, and on one coordinate at most.
type factor struct {
	value                 float64
	byState, byCoordinate float64
	state, coordinate     int
}

func (f *form) newFactors() []factor {
	all := make([]factor, f.waveFactor(f.waves))
	all[0].value = 1
	for i := range f.states {
		all[f.stateFactor(i)] = factor{byState: 1, state: i}
		all[f.boundedFactor(i)] = factor{state: i}
		all[f.bentFactor(i)] = factor{state: i, coordinate: min(f.firstKnee+i, f.pace)}
	}
	for k := range f.waves {
		all[f.waveFactor(k)].coordinate = f.pace
	}
	return all
}

// setFactors finds those of a state and a time.
func (f *field) setFactors(z []float64, time float64) {
	n, bound := len(z), f.bound
	plain, bounded, bent := f.factors[1:][:n], f.factors[1+n:][:n], f.factors[1+2*n:][:n]
	for i, v := range z {
		within, slope := v, 1.0
		if math.Abs(v) >= bound {
			within, slope = math.Copysign(bound, v), 0
		}
		plain[i].value, bounded[i].value, bounded[i].byState = v, within, slope
		if f.family != saturating {
			bent[i].value, bent[i].byState = within*within, 2*within*slope
			continue
		}
		knee := f.w[f.firstKnee+i]
		inverse := 1 / (knee + math.Abs(v))
		slope = knee * inverse * inverse
		bent[i].value, bent[i].byState, bent[i].byCoordinate = v*inverse, slope, -v*slope
	}
	for j, v := range f.held {
		f.factors[1+3*n+j].value = v
	}
	if f.waves == 0 {
		return
	}
	phase := math.Pi * math.Pow(min((f.elapsed+time)*f.w[f.pace]/f.span, 1), f.clockPower)
	turn := cmplx.Rect(1, phase)
	for k, wave := 0, turn; k < f.waves; k, wave = k+1, wave*turn {
		at := &f.factors[f.waveFactor(k)]
		at.value, at.byCoordinate = real(wave), -imag(wave)*float64(k+1)*f.clockPower*phase
	}
}

func (f *field) Rates(rates, jacobian, z []float64, time float64, slopes dense.Matrix) {
	f.setFactors(z, time)
	factors, w := f.factors, f.w[:len(f.terms)]
	clear(rates)
	for p, t := range f.terms {
		rates[t.state] += w[p] * factors[t.a].value * factors[t.b].value
	}
	if jacobian != nil {
		f.differentiate(jacobian, len(z))
	}
	if slopes.Cols > 0 {
		f.addForcing(slopes.Data, slopes.Stride, rates)
	}
	f.inflow.AddTo(rates, slopes)
}

// differentiate adds the rates' derivatives by the n states.
func (f *field) differentiate(jacobian []float64, n int) {
	factors, w := f.factors, f.w[:len(f.terms)]
	for p, t := range f.terms {
		a, b := &factors[t.a], &factors[t.b]
		jacobian[t.state*n+a.state] += w[p] * a.byState * b.value
		if t.b != 0 {
			jacobian[t.state*n+b.state] += w[p] * a.value * b.byState
		}
	}
}

// addForcing adds the rates' derivatives by the coordinates. Only a term's first factor has any.
func (f *field) addForcing(slopes []float64, stride int, rates []float64) {
	factors, byOwn := f.factors, f.slopes[:len(f.terms)]
	for p, t := range f.terms {
		a, b := &factors[t.a], &factors[t.b]
		slopes[t.state*stride+p] += byOwn[p] * a.value * b.value
		if a.byCoordinate != 0 {
			slopes[t.state*stride+a.coordinate] += f.w[p] * a.byCoordinate * b.value
		}
	}
	for i, rate := range rates {
		slopes[i*stride+f.pace] += rate
	}
}
