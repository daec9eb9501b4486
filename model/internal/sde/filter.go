package sde

import (
	"math"
	"slices"

	"condp/internal/censor"
	"condp/internal/kernels"
	"condp/model/internal/dense"
	"condp/model/internal/residual"
	"condp/model/internal/timeline"
)

// wild is the most standard deviations that a measurement counts for under process noise.
const wild = 3

// A Trace is a timeline, and the record of a filter's last pass over it.
type Trace struct {
	timeline.Timeline
	// Guess is that of each free start, whose unknown is its distance from there.
	Guess []float64
	// Resumed means that the recording began earlier, so that the first state may be any.
	Resumed bool
	// Lenient sets no value aside for its distance.
	Lenient bool
	// Exact sets the state to each value, once that has been taken in for what it says of the hidden ones.
	Exact bool
	// From is the state at the origin, if [Trace.Resume] gave one. Such a trace has no use for its starts, and is never lenient.
	From *State
	// Stops means that a pass is to end in a [State].
	Stops bool
	// Smoothed means that a pass keeps its steps, as [Filter.Tally] needs.
	Smoothed bool

	// Shifted reports that values left their predictions lastingly, after From.
	Shifted     bool
	Innovations []Innovation
	// Rows has the derivatives of each innovation's Z: by the starts, and then by the coordinates.
	Rows dense.Matrix

	solution solution

	// Only a stochastic pass has ticks. Their numbers are a linearStep, or a measurement's
	// gain and then its prediction's derivatives by the state.
	ticks   []tick
	numbers []float64
	pace    float64
	answers []Answer
	reached float64 // the time of the last question that was answered
}

// An Innovation sets a measurement against its prediction from all before it. That of a censored value is its stand-in's: see [residual.Match].
type Innovation struct {
	timeline.Event
	Predicted float64
	Z         float64 // their difference, in standard deviations
	Cost      float64 // the negative log-likelihood, without log(2π)/2
	// Score and Information are the cost's slope and expected curvature in Z. Both are zero unless the value counts.
	Score, Information float64
	Outlier            bool

	exact bool // it is a zero that was predicted exactly, and so left out

	sd, level float64 // of the difference, and what its proportional variance is multiplied by
	jump      float64 // the variance that a wild value added to its prediction
	gain      int     // its place among the numbers
	arrivals  int     // of boluses before it, in a pass that did not go by its solution
	// spread is sd, but of the value itself. Only a stand-in has an edge, which is the limit's distance in those, and a remainder.
	spread, edge, remainder float64
}

// Variance returns that of the value's difference.
func (in *Innovation) Variance() float64 { return in.spread * in.spread }

// Residual returns Z, or for a censored value the quantile of its error at a share that is drawn.
func (in *Innovation) Residual(draw func() float64) float64 {
	if side, _ := censor.Split(in.Value); side != censor.None {
		return residual.Quantile(side, in.edge, draw())
	}
	return in.Z
}

// settle takes the final sd, and returns the difference that goes with it. Both become the stand-in's, if the value needs one.
func (in *Innovation) settle(c residual.Comparison) (difference float64) {
	in.spread = in.sd
	if !c.Ranged() {
		in.Cost = c.Cost(in.sd)
		return c.Difference
	}
	m := c.Match(in.spread)
	in.Cost, in.sd, in.remainder = m.Cost, in.spread/math.Sqrt(m.Information), m.Remainder/in.Variance()
	return m.Z() * in.sd
}

// Counts reports whether the value was taken in.
func (in *Innovation) Counts() bool { return in.Information > 0 }

// Counted returns Z as it was taken in, which is less if the value was wild.
func (in *Innovation) Counted() float64 {
	if in.Wild() {
		return in.Score
	}
	return in.Z
}

// Wild reports whether the value was too far off to count in full.
func (in *Innovation) Wild() bool { return in.jump > 0 }

// Weight returns the inverse of the difference's variance.
func (in *Innovation) Weight() float64 { return 1 / (in.sd * in.sd) }

// A tick is one thing that a stochastic pass did.
type tick struct {
	kind   uint8
	at     int     // a step's place among the numbers, or that of an innovation or an answer
	length float64 // of a step; zero for a switch
}

const (
	stepped = iota
	measured
	asked
)

// A Filter serves one goroutine.
type Filter struct {
	// Work is about the nanoseconds used, counted so as to be repeatable. Past the Budget, every pass fails.
	Work, Budget float64
	// Failure is the latest of any pass. Only the caller clears it.
	Failure Failure

	point
	control
	explicit *explicit
	implicit *implicit
	exact    *exact
	room     dense.Matrix
	layout   Layout
	switcher Switcher // or nil
	noise    *Noise
	x, key   []float64 // the latter is scratch
	pace     float64

	stochastic, kalman bool // the noise is; the trace's values move its state, as they also do after a State
	recording          bool // this pass keeps its ticks
	linear             bool // it takes exact steps
	gliding            bool // nothing moves its state at a measurement or a question, so a step may pass those
	halts              []float64
	doses              schedule
	cycler             *Filter   // finds steady states, once one has been needed
	twins              []*Filter // that work side by side, once any have been needed
	streaks            []Streak
	pins               pins

	byState, cross []float64
	covariance     dense.Matrix
	half, pushed   dense.Matrix // scratch, of the sizes of a transition and of a step's pushes
	ask            func(question int)
	watch          func(method stepper, length float64) // unless nil, it sees each step before that is taken
}

// NewFilter returns one that has no noise or coordinates yet.
func NewFilter(system System) *Filter {
	layout := system.Layout()
	n := layout.States
	f := &Filter{
		Budget: math.Inf(1), point: point{system: system, n: n, z: make([]float64, n)}, layout: layout, streaks: make([]Streak, layout.Channels),
		byState: make([]float64, n), cross: make([]float64, n), covariance: dense.New(n, n), half: dense.New(n, n), pushed: dense.New(nodes*n, n),
	}
	f.explicit, f.implicit = newExplicit(&f.point, layout.Cost), newImplicit(&f.point, layout.Cost)
	f.exact = &exact{point: &f.point}
	f.switcher, _ = system.(Switcher)
	f.inflow = &f.doses.sum
	if formula, ok := system.(Formula); ok && layout.Widest > 0 {
		f.recorded = &recording{formula: formula, n: n, widest: layout.Widest}
	}
	return f
}

// Starts returns how many unknown starts each trajectory has.
func (f *Filter) Starts() int { return len(f.layout.Free) }

// Channels returns how many the system has.
func (f *Filter) Channels() int { return f.layout.Channels }

// Room returns a matrix of any contents for the filter's goroutine, which is valid until the next call.
func (f *Filter) Room(rows, cols int) dense.Matrix {
	f.room = dense.Resized(f.room, rows, cols)
	return f.room
}

// SetNoise takes the noise, which must not change while it is in use.
func (f *Filter) SetNoise(n *Noise) {
	f.noise, f.stochastic = n, n.Stochastic()
	f.tolerance, f.floor = f.system.Tolerance(n)
}

// Set takes the coordinates.
func (f *Filter) Set(x []float64) { f.x, f.pace = x, f.system.Set(x) }

// Run filters a trace, with sensitivities to its starts and to the first so many
// coordinates. It reports whether it reached the end.
func (f *Filter) Run(t *Trace, starts []float64, coordinates int) bool {
	t.Innovations, t.ticks, t.numbers, t.answers, t.pace = t.Innovations[:0], t.ticks[:0], t.numbers[:0], t.answers[:0], f.pace
	columns := f.Starts() + coordinates
	t.Rows, t.Innovations = kernels.Dense(slices.Grow(t.Rows.Data[:0], t.Known*columns), 0, columns), slices.Grow(t.Innovations, t.Known)
	f.covaried, t.Shifted = f.stochastic || t.From != nil, false
	if f.remembers(t, columns) {
		return f.runFromSolution(t, starts)
	}
	return f.walk(t, starts, columns, func(e timeline.Event) {
		predicted, variance := f.observe(e.Index, t.newRow())
		f.measure(t, e, predicted, variance)
	})
}

// newRow appends one of zeros.
func (t *Trace) newRow() []float64 {
	t.Rows.Data, t.Rows.Rows = append(t.Rows.Data, make([]float64, t.Rows.Cols)...), t.Rows.Rows+1
	return t.Rows.Data[len(t.Rows.Data)-t.Rows.Cols:]
}

// Replay returns the cost of a trace at other coordinates and starts. It holds the last run's outliers and, with process
// noise, its gains and variances, so that the cost has the slopes which that run found. It is infinite if there is no solution.
func (f *Filter) Replay(t *Trace, starts []float64) (cost float64) {
	held := t.Innovations
	f.covaried = false
	solved := f.walk(t, starts, 0, func(e timeline.Event) {
		own, _ := f.recost(t, &held[0], f.system.Observe(e.Index, f.z, f.time, nil, nil))
		cost, held = cost+own, held[1:]
	})
	return finiteIf(solved, cost)
}

// finiteIf returns a cost, or infinity if that is NaN or has no solution.
func finiteIf(solved bool, cost float64) float64 {
	if !solved || math.IsNaN(cost) {
		return math.Inf(1)
	}
	return cost
}

// recost returns the cost of a value under another prediction, and moves the state by the gain that the value had, times a difference.
func (f *Filter) recost(t *Trace, in *Innovation, predicted float64) (cost, difference float64) {
	if in.exact && predicted != 0 && f.layout.Onsets {
		return f.noise.Error(in.Index).ZeroCost(f.noise.OutlierLimit), 0
	}
	if !in.Counts() {
		return in.Cost, 0
	}
	c := f.noise.Error(in.Index).CompareWithin(in.Allowed, in.Value, predicted, 0)
	if !f.kalman {
		return c.Cost(math.Sqrt(c.Variance)), 0
	}
	difference = c.Difference
	if c.Ranged() {
		difference = c.Match(in.spread).Slope * in.sd * in.sd / in.spread
	}
	dense.AddScaled(f.z, difference, t.numbers[in.gain:])
	return c.Cost(in.spread), difference
}

// walk passes along a timeline, with so many columns of sensitivities.
func (f *Filter) walk(t *Trace, starts []float64, columns int, measure func(timeline.Event)) bool {
	if t.Exact {
		defer f.tighten(exactTolerance)()
	}
	if !f.begin(t, starts, columns) {
		return false
	}
	stop := 0 // the next event that no step may pass
	for i, e := range t.Events {
		for stop < i || f.gliding && stop < len(t.Events)-1 && t.Events[stop].Kind.Reads() {
			stop++
		}
		f.recording = f.covaried && t.Smoothed && i < t.Known
		if !f.reach(t, e.Time, t.Events[stop].Time, t.DosesFirst && e.Kind.Reads()) {
			return false
		}
		f.explicit.joined = f.explicit.joined && f.gliding && e.Kind.Reads()
		switch e.Kind {
		case timeline.Input:
			f.system.Hold(t.Inputs[e.Index])
			f.exact.ready = false
		case timeline.Measurement:
			measure(e)
			if t.Exact {
				f.pin(t, e)
			}
		case timeline.Question:
			f.ask(e.Index)
		case timeline.Dose:
			if !f.dose(t, e) {
				return false
			}
		}
		if f.layout.Guarded {
			f.switcher.Settle(f.z, f.time)
		}
	}
	return true
}

func (f *Filter) begin(t *Trace, starts []float64, columns int) bool {
	f.kalman = f.stochastic || t.From != nil
	f.reset(0, min(f.Starts(), columns), columns)
	f.gliding, f.pins = f.gliding && !t.Exact, pins{}
	f.system.Begin(&t.Timeline, f.z, f.byCoordinate())
	switch {
	case t.From == nil:
		f.start(t, starts)
	case t.From.Mean == nil:
		return false
	default:
		f.restore(t.From)
	}
	return len(t.Events) == 0 || f.face(t.Events[len(t.Events)-1].Time)
}

// reset puts the filter at zero at a time, with so many columns of sensitivities, of which the first are by starts.
func (f *Filter) reset(time float64, starts, columns int) {
	f.slopes, f.spare, f.starts = dense.Resized(f.slopes, f.n, columns), dense.Resized(f.spare, f.n, columns), starts
	clear(f.slopes.Data)
	clear(f.z)
	clear(f.covariance.Data)
	clear(f.streaks)
	f.linear = !f.kalman && f.solvesExactly()
	f.time, f.halts, f.gliding = time, nil, !f.kalman && !f.layout.Guarded
	f.control = control{explicitStep: longestStep * f.layout.Gap, implicitStep: longestStep * f.layout.Gap, patience: f.payoff(), stopped: time, ahead: time}
	f.explicit.reset()
	f.implicit.pastLength = 0
	f.doses.arrivals = 0
	f.cancelDoses()
}

// solvesExactly reports whether a pass without a covariance does.
func (f *Filter) solvesExactly() bool { return f.layout.Linear && f.n <= mostLinearStates }

// face readies a system that has switches for a solve up to an end.
func (f *Filter) face(end float64) (ok bool) {
	if f.switcher == nil {
		return true
	}
	f.switcher.Settle(f.z, f.time)
	f.halts, ok = f.switcher.Halts(f.time, end)
	return ok
}

// start adds what is unknown of the system's start.
func (f *Filter) start(t *Trace, starts []float64) {
	for k, i := range f.layout.Free {
		unit := max(math.Abs(t.Guess[k]), 1)
		f.z[i] = t.Guess[k] + unit*starts[k]
		if f.slopes.Cols > 0 {
			f.slopes.Row(i)[k] = unit
		}
	}
	for i := range f.n {
		f.covariance.Row(i)[i] = f.startVariance(t, i)
	}
}

func (f *Filter) startVariance(t *Trace, i int) float64 {
	const anywhere = 4
	if t.Resumed {
		return anywhere
	}
	return f.noise.Variances[Start][i]
}

// observe returns an output's mean and variance now, and sets its zeroed slopes. It
// leaves its derivatives by the state in f.byState, and its covariance with that in f.cross.
func (f *Filter) observe(output int, slopes []float64) (mean, variance float64) {
	clear(f.byState)
	clear(f.cross)
	mean = f.system.Observe(output, f.z, f.time, f.byState, slopes[f.Starts():])
	for i, slope := range f.byState {
		if slope != 0 {
			dense.AddLong(slopes, slope, f.slopes.Row(i))
			if f.covaried {
				dense.AddLong(f.cross, slope, f.covariance.Row(i))
			}
		}
	}
	return mean, max(dense.Dot(f.cross, f.byState), 0)
}

// measure takes in a value, given its prediction, whose slopes are the trace's last row.
func (f *Filter) measure(t *Trace, e timeline.Event, predicted, variance float64) {
	row, errorModel := t.Rows.Data[len(t.Rows.Data)-t.Rows.Cols:], f.noise.Error(e.Index)
	c := errorModel.CompareWithin(e.Allowed, e.Value, predicted, variance)
	in := Innovation{Event: e, Predicted: predicted, sd: math.Sqrt(c.Slope*c.Slope*variance + c.Variance), level: c.Level, arrivals: f.doses.arrivals}
	in.Z = c.Difference / in.sd
	if c.Ranged() {
		in.edge, in.Z = in.Z, c.Match(in.sd).Z()
	}
	limit, resumed := f.noise.OutlierLimit, t.From != nil
	if resumed && !f.stochastic {
		limit *= t.From.Misfit
	}
	deferred := f.defers(t, &in)
	shifts := f.follow(&in, limit) && resumed
	t.Shifted = t.Shifted || shifts
	judged := func() bool {
		return (resumed || !t.Lenient) && !shifts && (!f.stochastic || e.Spike && !e.Edge || resumed && t.returns(&in, errorModel))
	}
	in.exact = errorModel.SkipZeros && !errorModel.Logged && e.Value == 0 && predicted == 0
	switch {
	case deferred, f.noise.SkipSpikes && e.Spike, in.exact:
		clear(row)
	case limit > 0 && math.Abs(in.Z) > limit && judged():
		in.Outlier, in.Cost = true, c.OutlierCost(limit)
		clear(row)
	case f.kalman:
		f.update(t, &in, c, row, shifts)
	default:
		in.settle(c)
		in.Score, in.Information = c.Score()
		dense.Rescale(row, -c.Slope/in.sd)
	}
	t.Innovations = append(t.Innovations, in)
}

// update is Kalman's. It turns the prediction's slopes into the innovation's row.
func (f *Filter) update(t *Trace, in *Innovation, c residual.Comparison, row []float64, shifts bool) {
	difference, slope := c.Miss(), c.Slope
	dense.Rescale(f.byState, slope)
	dense.Rescale(f.cross, slope)
	// A wild value is a slip or a jump of the state, and only later values can tell which. So half of
	// its excess goes to each. At the start it is the state that the user gives. Without process noise, only a shift is a jump.
	excess, norm := difference*difference/(wild*wild)-in.sd*in.sd, dense.Dot(f.byState, f.byState)
	if excess > 0 && norm > 0 && (f.stochastic || shifts) {
		in.jump = excess / 2
		if t.given(in) || shifts && !f.stochastic {
			excess = difference * difference
			in.jump = excess
		}
		in.sd = math.Sqrt(in.sd*in.sd + excess)
		dense.AddOuter(f.covariance, in.jump/(norm*norm), f.byState)
		dense.AddScaled(f.cross, in.jump/norm, f.byState)
	}
	difference = in.settle(c)
	in.Score, in.Information, in.gain = difference/in.sd, 1, len(t.numbers)
	dense.Rescale(row, -slope/in.sd)
	for i, v := range f.cross {
		gain := v * in.Weight()
		f.z[i] += gain * difference
		t.numbers = append(t.numbers, gain)
	}
	gain, scaled := t.numbers[in.gain:], f.half.Row(0)
	dense.Scale(scaled, in.sd, gain)
	dense.AddRankOne(f.slopes, scaled, row)
	dense.Scale(scaled, -1, gain)
	dense.AddRankOne(f.covariance, scaled, f.cross)
	if f.noise.Wary && f.stochastic && in.Wild() && !t.given(in) && !t.Stops && in.Event == t.Events[t.Known-1] {
		counted := difference * in.Weight()
		dense.AddOuter(f.covariance, counted*counted*(1-wild*wild/(in.Z*in.Z)), f.cross)
	}
	t.numbers, t.ticks = append(t.numbers, f.byState...), append(t.ticks, tick{kind: measured, at: len(t.Innovations)})
}
