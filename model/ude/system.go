package ude

import (
	"math"
	"slices"

	"condp/internal/censor"
	"condp/internal/kernels"
	"condp/internal/language"
	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/nlme"
	"condp/model/internal/sde"
	"condp/model/internal/timeline"
	"condp/numerics/equation"
)

// A system is the law with its coordinates, as an [sde.System]. Its outputs are the channels, the states, and what the law derives.
type system struct {
	*ude
	programs
	passes []pass
	inflow sde.Inflow
	lean   lean

	weights                 []float64 // all the coordinates, of which the networks read theirs
	variables, byCoordinate []float64 // the law's, and each parameter's slope by its coordinate
	values, unused, givens  []float64 // scratch
	coordinateOf            []int     // each parameter
	shown                   []int     // the state that each channel is, or −1
	origin, direction       float64   // of the time
}

func (m *ude) newSystem() *system {
	s := &system{
		ude: m, programs: m.programs.clone(), variables: make([]float64, m.firstSide()+m.programs.guardCount), byCoordinate: make([]float64, len(m.order)),
		values: make([]float64, max(len(m.States), len(m.Channels), m.programs.guardCount, doseValues*len(m.Doses), len(m.Outputs)+len(m.order))), unused: make([]float64, len(m.States)),
	}
	s.coordinateOf = make([]int, len(m.order))
	for i, k := range m.order {
		s.coordinateOf[k] = i
	}
	for _, e := range m.Observed {
		s.shown = append(s.shown, slices.IndexFunc(m.States, func(name string) bool { return e.Equal(equation.Var(name)) }))
	}
	for _, net := range m.networks {
		s.passes = append(s.passes, net.newPass())
	}
	return s
}

func (m *ude) newFilter() *sde.Filter { return sde.NewFilter(m.Twin()) }

func (s *system) Layout() sde.Layout {
	const tries, runaway = 300, 1e60
	n := len(s.States)
	cost := float64(30*n + 3*(s.globals-len(s.order)))
	return sde.Layout{
		States: n, Channels: len(s.Channels), Paths: len(s.Doses), Free: s.free, Gap: s.data.Gaps.Mean, Tries: tries, Runaway: runaway, Cost: cost,
		Guarded: s.guardCount > 0, Onsets: s.timed != nil, Jumps: s.jumps, Linear: s.linear, Widest: s.widest(),
	}
}

func (s *system) Set(x []float64) float64 {
	s.weights, s.lean.on = x, false
	for i, k := range s.order {
		s.variables[s.FirstParameter()+k], s.byCoordinate[i] = s.Axes[k].Value(x[i])
	}
	for _, h := range s.holds {
		s.variables[s.FirstParameter()+s.order[h.at]], s.byCoordinate[h.at] = h.value, 0
	}
	return 1
}

// Tolerance makes a step's error a small share of the noise. That error is about the estimate to the power 3/2.
func (s *system) Tolerance(n *sde.Noise) (relative, floor float64) {
	const tightest, loosest = 3e-8, 3e-4
	share, floor, finest := 5e-5, 0.1, math.Inf(1)
	if n.Stochastic() { // the errors of the steps neither add up nor grow, as the measurements correct them
		share, floor = 10*share, 10*floor
	}
	for c, size := range s.sizes {
		level, errors := math.Hypot(s.units.Mean[c], s.units.SD[c])/size, n.Error(c)
		if s.logged[c] {
			level = 1
		}
		sd, atZero := math.Sqrt(errors.Variance(level*level)), math.Sqrt(errors.Variance(0))
		if errors.Log {
			sd, atZero = level*math.Sqrt(errors.Proportional), errors.Floor*math.Sqrt(errors.Proportional)
		}
		finest, floor = min(finest, sd/level), min(floor, coarse(10*atZero/sd))
	}
	return min(max(coarse(math.Pow(share*finest, 2.0/3)), tightest), loosest), floor
}

// coarse rounds to a power of two, so that a slight change of the noise seldom asks for a new solution.
func coarse(v float64) float64 { return math.Exp2(math.Round(math.Log2(v))) }

func (s *system) Begin(line *timeline.Timeline, z []float64, slopes dense.Matrix) {
	s.origin, s.direction = line.Origin, 1
	if line.Backward {
		s.direction = -1
	}
	copy(s.variables[s.FirstCovariate():s.AmountAt()], line.Covariates)
	s.Hold(line.Inputs[0])
	s.evaluate(s.initials, z, 0)
	for i := range z {
		z[i] += s.values[i] / s.Sizes[i]
		s.derive(s.initials, i, 1/s.Sizes[i], s.unused, slopes.Row(i))
	}
}

func (s *system) Hold(inputs []float64) { copy(s.variables[s.FirstInput():], inputs) }

func (s *system) Infuse(inflow sde.Inflow) { s.inflow = inflow }

func (s *system) Dose(path, route int, amount, time float64, z []float64, d sde.Delivery) bool {
	line := s.Doses[path]
	if !line.Takes(route) {
		return false
	}
	s.variables[s.AmountAt()] = amount
	s.evaluate(s.doses, z, time)
	for k := range doseValues {
		row, size := k, 1.0
		if k == sde.Amounts {
			row, size = k+line.State, s.Sizes[line.State]
		}
		d.Values[row] = s.values[path*doseValues+k] / size
		if d.Slopes.Cols > 0 {
			s.derive(s.doses, path*doseValues+k, 1/size, s.unused, d.Slopes.Row(row))
		}
	}
	if line.Span == nil {
		d.Values[sde.Span] = sde.NoSpan
	}
	return true
}

func (s *system) Rates(rates, jacobian, z []float64, time float64, slopes dense.Matrix) {
	if s.lean.on {
		s.leaningRates(rates, jacobian, z, time, slopes)
		return
	}
	s.evaluate(s.rates, z, time)
	n := len(z)
	for i := range rates {
		factor := s.direction / s.Sizes[i]
		rates[i] = factor * s.values[i]
		if jacobian != nil {
			s.derive(s.rates, i, factor, jacobian[i*n:][:n], slopes.Row(i))
		}
	}
	s.inflow.AddTo(rates, slopes)
}

func (s *system) Observe(output int, z []float64, time float64, byState, byCoordinate []float64) float64 {
	if k := output - s.firstDerived(); k >= 0 {
		s.evaluate(s.derived, z, time)
		if byState != nil {
			s.derive(s.derived, k, 1, byState, byCoordinate)
		}
		return s.values[k]
	}
	if state := output - len(s.Channels); state >= 0 {
		if byState != nil {
			byState[state] = 1
		}
		return z[state]
	}
	if state := s.shown[output]; state >= 0 {
		factor := s.Sizes[state] / s.sizes[output]
		if byState != nil {
			byState[state] = factor
		}
		return factor * z[state]
	}
	s.evaluate(s.observed, z, time)
	if byState != nil {
		s.derive(s.observed, output, 1/s.sizes[output], byState, byCoordinate)
	}
	return s.values[output] / s.sizes[output]
}

// evaluate sets s.values to a program's, at a state and a time.
func (s *system) evaluate(p *language.Program, z []float64, time float64) {
	for i, v := range z {
		s.variables[i] = v * s.Sizes[i]
	}
	s.variables[s.TimeAt()] = s.origin + s.direction*time
	for i := range s.passes {
		s.passes[i].forward(s.variables, s.Sizes, s.weights)
	}
	p.Evaluate(s.values, s.variables)
}

// derive adds the slopes of factor times value i by the states and by the parameters' coordinates, and returns that by
// the time. It sets any by the weights.
func (s *system) derive(p *language.Program, i int, factor float64, byState, byCoordinate []float64) (byTime float64) {
	gradient, n := p.Gradient(i), len(byState)
	for _, at := range p.Inputs(i) {
		if at < n && len(s.passes) == 0 {
			byState[at] += factor * gradient[at] * s.Sizes[at]
		} else if at >= n && at-n < len(s.coordinateOf) && s.coordinateOf[at-n] < len(byCoordinate) {
			k := s.coordinateOf[at-n]
			byCoordinate[k] += factor * gradient[at] * s.byCoordinate[k]
		}
	}
	if len(s.passes) > 0 {
		kernels.Scale(gradient, factor, gradient)
		factor = 1
		if len(byCoordinate) < s.globals {
			byCoordinate = nil
		}
		for k := range s.passes {
			s.passes[k].backward(gradient, byCoordinate, s.Sizes, s.weights)
		}
		for j := range byState {
			byState[j] += gradient[j] * s.Sizes[j]
		}
	}
	return factor * gradient[s.TimeAt()] * s.direction
}

// originOf returns where a trajectory is solved from. That is its first measurement if nothing is known of the time before.
func (m *ude) originOf(t model.Trajectory) float64 {
	if len(t.Times) > 0 && len(m.free) == len(m.States) && (len(t.DoseTimes) == 0 || t.DoseTimes[0] >= t.Times[0]) {
		return t.Times[0]
	}
	return t.Origin()
}

func (m *ude) conventionOf(dosesFirst bool) timeline.Convention {
	c := m.convention
	c.DosesFirst = dosesFirst
	return c
}

// newTrace guesses each free start from its channel's first value that is no spike. A value that
// is common in the training data is none, as it may be a peak between sparse times.
func (m *ude) newTrace(t model.Trajectory, dosesFirst bool) sde.Trace {
	const hiddenStart, common = 0.5, 2.5 // standard deviations
	t = t.Measured()
	trace := sde.Trace{Timeline: m.conventionOf(dosesFirst).Forward(t, m.originOf(t), nil)}
	for i, e := range trace.Events {
		if e.Spike {
			scale := m.convention.Channels[e.Index]
			trace.Events[i].Spike = math.Abs(scale.Zero+scale.Size*e.Value-m.units.Mean[e.Index]) > common*m.units.SD[e.Index]
		}
	}
	for _, state := range m.free {
		guess := hiddenStart
		if c := m.Channel(state); c >= 0 {
			guess = m.convention.Channels[c].Of(m.units.Mean[c])
			for _, e := range trace.Events {
				if e.Kind == timeline.Measurement && e.Index == c && !e.Spike {
					guess = censor.Number(e.Value)
					break
				}
			}
			if m.logged[c] {
				guess = math.Exp(guess)
			}
			guess *= m.sizes[c] / m.Sizes[state]
		}
		trace.Guess = append(trace.Guess, guess)
	}
	return trace
}

// newSubject returns an environment's measured trajectories, for fitting.
func (m *ude) newSubject(index int, env []model.Trajectory, dosesFirst bool) *nlme.Subject {
	s := &nlme.Subject{Index: index, Design: []float64{1}}
	for _, t := range env {
		if trace := m.newTrace(t, dosesFirst); trace.Known > 0 {
			s.Add(trace, t.Past, m.pastShape())
		}
	}
	return s
}

// pastShape keeps the curvature's rows of the own parameters, by which those follow the shared ones.
func (m *ude) pastShape() nlme.PastShape {
	return nlme.PastShape{States: len(m.States), Channels: len(m.Channels), Coordinates: m.globals, Curved: m.own}
}
