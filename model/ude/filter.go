package ude

import (
	"math"
	"slices"

	"condp/model"
	"condp/numerics/kernels"
)

const (
	// startSpread is the standard deviation of a start's prior, in units of the
	// state's size. It matters only for what the measurements cannot tell.
	startSpread = 10
	// hiddenStart is the first guess of a hidden state, in the same units.
	hiddenStart = 0.5
)

// A shot is a trajectory as it is solved: from its origin, in one go.
type shot struct {
	model.Trajectory
	origin float64
	guess  []float64 // of the starts, which are counted from it
	// gains holds each measured value's variance and Kalman gain. They are kept
	// while two points are compared, so that the cost has the slopes that we compute.
	gains []float64
}

func (m *ude) newShot(traj model.Trajectory) shot {
	s := shot{Trajectory: traj.Measured(), origin: traj.Start}
	if len(s.Times) > 0 {
		first := s.Times[0]
		if s.origin = min(s.origin, first); len(m.free) == len(m.States) && (len(s.DoseTimes) == 0 || s.DoseTimes[0] >= first) {
			s.origin = first // nothing is known of the time before
		}
	}
	for _, state := range m.free {
		guess := hiddenStart
		if c := m.Channel(state); c >= 0 {
			guess = m.units.Mean[c]
			for i := range slices.Backward(s.Times) {
				if v := s.At(i)[c]; !math.IsNaN(v) {
					guess = v
				}
			}
			if m.logged[c] {
				guess = math.Exp(guess)
			}
			guess /= m.Sizes[state]
		}
		s.guess = append(s.guess, guess)
	}
	return s
}

// A noise says how the measurements may differ from the equations.
type noise struct {
	variances []float64 // of each channel: a measurement's and a mean gap's drift together
	drift     float64   // the ratio of the second to the first
}

// A filter follows measurements with an extended Kalman filter, which makes multiple
// shooting continuous. With much drift each gap restarts from its measurement, and
// with none the trajectory is one solution from its origin.
type filter struct {
	*flow
	measurement []float64 // each channel's variance
	unit        float64   // of the flow's covariance; zero without drift

	byState, reach, rows []float64 // scratch
}

func (m *ude) newFilter() *filter {
	n := len(m.States)
	return &filter{flow: m.newFlow(), measurement: make([]float64, len(m.Channels)), byState: make([]float64, n), reach: make([]float64, n)}
}

func (f *filter) setNoise(n noise) {
	finest, typical := math.Inf(1), 0.0 // beside a channel's size, and beside its spread
	for c, v := range n.variances {
		f.measurement[c] = v / (1 + n.drift)
		size := math.Hypot(f.units.Mean[c], f.units.SD[c])
		if f.logged[c] {
			size = math.Exp(f.units.Mean[c] - f.data.Channels[c].Min)
		}
		finest, typical = min(finest, math.Sqrt(v)/size), typical+v/(f.units.SD[c]*f.units.SD[c])/float64(len(n.variances))
	}
	tolerance := min(max(toleranceShare*finest, minTolerance), maxTolerance)
	f.solver.RelTol, f.solver.AbsTol = tolerance, tolerance
	for i := range f.diffusion {
		share := typical
		if c := f.Channel(i); c >= 0 {
			share = n.variances[c] / (f.units.SD[c] * f.units.SD[c])
		}
		f.diffusion[i] = share * square(f.Spreads[i]/f.Sizes[i])
	}
	// The solver sees a mean gap's drift at a size at which its tolerance is slack.
	unit := slices.Max(f.diffusion) / (covarianceSlack * tolerance)
	kernels.Scale(f.diffusion, 1/(unit*f.data.Gaps.Mean), f.diffusion)
	f.unit = unit * n.drift / (1 + n.drift)
}

// observe returns a channel's value now, and the variance that the drift gives it.
// It sets the zeroed byUnknown to its slopes.
func (f *filter) observe(c int, byUnknown []float64) (value, variance float64) {
	state, covariance, slopes := f.split(f.y)
	f.evaluate(f.observed, f.now, state)
	f.derive(f.observed, c, 1, f.byState, byUnknown)
	chain(byUnknown, f.byState, slopes)
	clear(f.reach)
	chain(f.reach, f.byState, covariance)
	return f.values[c], f.unit * max(kernels.Dot(f.reach, f.byState), 0)
}

// A misfit adds up how values missed their predictions.
type misfit struct {
	squares, counts []float64 // of each channel, in units of the predicted deviations
	volume          float64   // the sum of those deviations' logarithms
}

func (m *ude) newMisfit() misfit {
	return misfit{squares: make([]float64, len(m.Channels)), counts: make([]float64, len(m.Channels))}
}

// measure takes in the shot's values at point i, and appends their rows of [J r] to
// f.rows. It reads their gains from the given place on, or appends them there.
func (f *filter) measure(s *shot, i int, gainsAt *int, sum *misfit) {
	state, covariance, slopes := f.split(f.y)
	n, columns := len(state), f.columns
	for c, measured := range s.At(i) {
		if math.IsNaN(measured) {
			continue
		}
		f.rows = append(f.rows, make([]float64, columns+1)...)
		row := f.rows[len(f.rows)-columns-1:]
		value, variance := f.observe(c, row[:columns])
		row[columns], variance = value-measured, variance+f.measurement[c]
		if *gainsAt == len(s.gains) {
			s.gains = append(s.gains, variance)
			for _, v := range f.reach {
				s.gains = append(s.gains, f.unit*v/variance)
			}
		}
		gains := s.gains[*gainsAt:][:n+1]
		*gainsAt += n + 1
		if f.unit > 0 {
			for j, gain := range gains[1:] {
				state[j] -= gain * row[columns]
				kernels.AddScaled(slopes[j*columns:][:columns], -gain, row[:columns])
				kernels.AddScaled(covariance[j*n:][:n], -f.unit*f.reach[j]/variance, f.reach)
			}
		}
		kernels.Scale(row, 1/math.Sqrt(gains[0]), row)
		sum.squares[c], sum.counts[c], sum.volume = sum.squares[c]+row[columns]*row[columns], sum.counts[c]+1, sum.volume+math.Log(gains[0])/2
	}
	if f.unit == 0 {
		clear(covariance) // it only kept the solver's steps stable for the slopes
	}
}

// follow filters a shot, and adds its rows and its starts' prior to the zeroed g.
// It returns their cost, which is infinite if the equations cannot be solved.
func (f *filter) follow(s *shot, starts []float64, g gram, sum *misfit) float64 {
	const rowsAtOnce = 128
	f.begin(s, starts, g.n)
	f.rows = f.rows[:0]
	gainsAt := 0
	for i, time := range s.Times {
		if !f.moveTo(time) {
			return math.Inf(1)
		}
		if f.measure(s, i, &gainsAt, sum); len(f.rows) >= rowsAtOnce*(g.n+1) || i == len(s.Times)-1 {
			g.addRows(f.rows)
			f.rows = f.rows[:0]
		}
	}
	cost := g.row(g.n)[0] / 2
	for i, start := range starts {
		cost += g.addPrior(i, 1.0/(startSpread*startSpread), start)
	}
	for i := range g.n + 1 {
		if !kernels.Finite(g.row(i)[0]) {
			return math.Inf(1)
		}
	}
	return cost
}
