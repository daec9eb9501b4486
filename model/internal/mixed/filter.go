package mixed

import (
	"math"
	"slices"

	"condp/numerics/kernels"
)

const (
	// longestStep, in mean gaps, keeps the transition accurate even where the mean is at rest.
	longestStep = 1.5
	// A trajectory may take so many tries of a step for each stop or longest step, and never more than maxSteps between two stops.
	triesEach, maxSteps = 40, 1 << 18
	// runaway is the size of a state, in reaches, at which a solution counts as diverged.
	runaway = 1e4
	// wild is the most standard deviations that a measurement counts for.
	wild = 3
)

// A tick is one thing that the filter did.
type tick struct {
	stop
	span float64 // of a step; for a measurement, the deviation of its innovation
	data int     // where its numbers begin in the trace
}

// A trace is the record of a filter's pass over a series, as far as the last measurement. With its steps and
// gains held fixed, the cost is a smooth sum of squares. Its numbers are, for a step, the transition,
// the stages' responses and their states; and for a measurement, the gain and the squared level.
type trace struct {
	series
	ticks   []tick
	numbers []float64
	// rows holds, for each measurement, its whitened innovation and that one's derivative by each coordinate.
	rows   []float64
	volume float64 // the sum of the logarithms of the innovations' deviations
	pace   float64
}

// A belief is a Gaussian state, given the coordinates, and the mean's derivatives by those.
type belief struct {
	state, covariance []float64
	slopes            [][]float64
}

func (b belief) clone() belief {
	slopes := newRows(len(b.slopes), len(b.slopes[0]))
	for i, row := range b.slopes {
		copy(slopes[i], row)
	}
	return belief{slices.Clone(b.state), slices.Clone(b.covariance), slopes}
}

func (b belief) variances() []float64 {
	all := make([]float64, len(b.state))
	for i := range all {
		all[i] = b.covariance[i*len(all)+i]
	}
	return all
}

// A filter is an extended Kalman filter. It serves one goroutine.
type filter struct {
	stepper
	noise
	now     belief
	spare   [][]float64
	scratch []float64
	// answer, if set, is told the belief at each time asked for.
	answer func(index int, b belief, recorded bool)
}

func newFilter(f *form, variances noise) *filter {
	n := f.states
	return &filter{
		stepper: newStepper(f), noise: variances, spare: newRows(n, f.weights), scratch: make([]float64, n*n),
		now: belief{make([]float64, n), make([]float64, n*n), newRows(n, f.weights)},
	}
}

// run passes over t's series at the coordinates that were set, and reports whether it reached the end.
func (f *filter) run(t *trace) bool {
	t.ticks, t.numbers, t.rows, t.volume = t.ticks[:0], t.numbers[:0], t.rows[:0], 0
	t.pace = f.w[f.pace]
	f.restart(t)
	clear(f.now.covariance)
	for i, row := range f.now.slopes {
		clear(row)
		row[f.firstStart+i], f.now.covariance[i*f.states+i] = f.slopes[f.firstStart+i], f.noise[startNoise][i]
	}
	c := course{step: longestStep * f.gap, tolerance: f.tolerance(len(f.channels))}
	for i, s := range t.stops {
		c.recorded = i < t.known
		if !f.travel(t, &c, s.time) {
			return false
		}
		done := tick{stop: s, data: len(t.numbers)}
		switch s.event {
		case measured:
			done.span = f.measure(t, s.index, s.value)
		case asked:
			f.answer(s.index, f.now, c.recorded)
		case dosed:
			for i, row := range f.now.slopes {
				row[f.firstDose+i] += s.value * f.slopes[f.firstDose+i]
			}
		}
		if f.drive(t, s); c.recorded {
			t.ticks = append(t.ticks, done)
		}
	}
	return kernels.Finite(t.volume)
}

func (f *filter) restart(t *trace) {
	copy(f.now.state, f.w[f.firstStart:])
	f.held = t.inputs[0]
}

// drive applies a dose or a change of the inputs to the mean.
func (f *filter) drive(t *trace, s stop) {
	switch s.event {
	case dosed:
		addScaled(f.now.state, s.value, f.w[f.firstDose:])
	case switched:
		f.held = t.inputs[s.index]
	}
}

// A course is the solver's progress along a series.
type course struct {
	time, step, tolerance float64
	tries                 float64 // that are left
	recorded              bool
}

// travel takes adaptive steps that end exactly at a time.
func (f *filter) travel(t *trace, c *course, until float64) bool {
	const safety, mostShrinking, mostGrowth = 0.85, 0.2, 5
	n, longest := f.states, longestStep*f.gap
	if (until-c.time)/longest > maxSteps {
		return false
	}
	for c.tries += triesEach * (1 + (until-c.time)/longest); c.time < until; c.tries-- {
		count := math.Ceil((until - c.time) / c.step)
		h, at, length := (until-c.time)/count, len(t.numbers), (1+stages)*n*n+stages*n
		t.numbers = slices.Grow(t.numbers, length)
		numbers, miss := t.numbers[at:at+length], math.Inf(1)
		if f.step(f.now.state, c.time, h) {
			miss = f.linearise(numbers, numbers[n*n:], f.now.state, c.time, h) / c.tolerance
		}
		if c.tries < 0 || h == 0 || math.IsNaN(miss) {
			return false
		}
		if next := h * min(max(safety/math.Sqrt(math.Sqrt(miss)), mostShrinking), mostGrowth); miss > 1 || next > c.step {
			c.step = min(next, longest)
		}
		if miss > 1 {
			continue
		}
		copy(numbers[(1+stages)*n*n:], f.values)
		f.advance(t, stepNumbers{numbers, n}, h)
		if c.recorded {
			t.ticks, t.numbers = append(t.ticks, tick{stop{event: stepped, time: c.time}, h, at}), t.numbers[:at+length]
		}
		if c.time += h; count == 1 {
			c.time = until
		}
		if !(dot(f.now.state, f.now.state) < runaway*runaway*max(f.reach*f.reach, 1)) {
			return false
		}
	}
	return true
}

// stepNumbers are those of one step in a trace.
type stepNumbers struct {
	all []float64
	n   int
}

func (s stepNumbers) transition() []float64    { return s.all[:s.n*s.n] }
func (s stepNumbers) response(k int) []float64 { return s.all[(1+k)*s.n*s.n:][:s.n*s.n] }
func (s stepNumbers) state(k int) []float64    { return s.all[(1+stages)*s.n*s.n+k*s.n:][:s.n] }

// exposure returns the variance of a stage's rates under white noise of unit strength.
func (t *trace) exposure(stage int, h float64) float64 { return t.pace / (h * radauA[stages-1][stage]) }

// advance takes the belief through the step that was just linearised.
func (f *filter) advance(t *trace, s stepNumbers, h float64) {
	n, b, transition := f.states, &f.now, s.transition()
	copy(b.state, f.end())
	for i, row := range f.spare {
		clear(row)
		for j, old := range b.slopes {
			addScaled(row, transition[i*n+j], old)
			f.scratch[i*n+j] = dot(transition[i*n:][:n], b.covariance[j*n:])
		}
	}
	b.slopes, f.spare = f.spare, b.slopes
	for i := range n {
		for j := range i + 1 {
			b.covariance[i*n+j] = dot(f.scratch[i*n:][:n], transition[j*n:])
		}
	}
	for k := range stages {
		response := s.response(k)
		f.addForcing(b.slopes, response, &f.points[k])
		for l, z := range s.state(k) {
			variance := t.exposure(k, h) * f.driftOf(l, z)
			for i := range n {
				for j := range i + 1 {
					b.covariance[i*n+j] += variance * response[i*n+l] * response[j*n+l]
				}
			}
		}
	}
	for i := range n {
		for j := range i {
			b.covariance[j*n+i] = b.covariance[i*n+j]
		}
	}
}

// measure takes in a value of channel c, and returns the deviation of its innovation.
func (f *filter) measure(t *trace, c int, value float64) float64 {
	n, b := f.states, &f.now
	column := f.scratch[:n]
	copy(column, b.covariance[c*n:])
	level := b.state[c]*b.state[c] + column[c]
	variance := column[c] + f.scatterOf(c, level)
	innovation := value - b.state[c]
	// A wild value is a slip of the measurement or a jump of the state, and only later values can tell which.
	if excess := innovation*innovation/(wild*wild) - variance; excess > 0 {
		variance, column[c] = variance+excess, column[c]+excess/2
		b.covariance[c*n+c] = column[c]
	}
	sd := math.Sqrt(variance)
	t.rows, t.volume = append(t.rows, innovation/sd), t.volume+math.Log(sd)
	for _, slope := range b.slopes[c] {
		t.rows = append(t.rows, -slope/sd)
	}
	for i, v := range column {
		gain := v / variance
		b.state[i] += gain * innovation
		addScaled(b.slopes[i], gain*sd, t.rows[len(t.rows)-f.weights:])
		addScaled(b.covariance[i*n:][:n], -gain, column)
		t.numbers = append(t.numbers, gain)
	}
	t.numbers = append(t.numbers, level)
	return sd
}

// replay returns half the sum of the squared innovations at the coordinates that were set, with t's steps and gains.
func (f *filter) replay(t *trace) (cost float64) {
	f.restart(t)
	z := f.now.state
	for _, done := range t.ticks {
		switch done.event {
		case stepped:
			if !f.step(z, done.time, done.span) {
				return math.Inf(1)
			}
			copy(z, f.end())
		case measured:
			innovation := done.value - z[done.index]
			cost += innovation * innovation / (2 * done.span * done.span)
			addScaled(z, innovation, t.numbers[done.data:])
		default:
			f.drive(t, done.stop)
		}
	}
	return cost
}
