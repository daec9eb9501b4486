package sde

import (
	"cmp"
	"math"
	"slices"

	"condp/internal/curve"
	"condp/internal/kernels"
	"condp/model/internal/dense"
	"condp/model/internal/timeline"
	"condp/numerics/random"
)

const (
	// Process noise enters a draw at each question, and at kicksInGap even times in a mean gap, up to mostKicks of those.
	kicksInGap, mostKicks = 2, 1 << 13
	// pathTolerance makes half a step short enough for a parabola to follow it, to about a thousandth.
	pathTolerance = 1e-4
	// mostCuts, in one step of a path, finds ten jumps.
	mostCuts = 200
)

// The numbers of the questions that a sampler adds.
const (
	kick    = -1 - iota // process noise enters
	release             // the measurements have ended
)

// A Sampler draws the answers of a trace through the solver, at any coordinates and starts.
//
// Where values have moved the state, it replays them under the gains of the trace's own pass, and adds a draw of the filter's error
// at the last one. The answers before that gain the smoother's correction, which is linear in the replay's innovations.
type Sampler struct {
	filter   *Filter
	answered *Trace
	run      Trace
	outputs  []int
	// known is the time of the last measurement, and interval that between two kicks.
	known, interval float64
	stream          random.Stream
	state           []float64
	cuts            int // that the present step of a path has left
}

// NewSampler returns that of a trace and its outputs, after [Filter.Answer]. The filter must keep its noise.
func (f *Filter) NewSampler(t *Trace, outputs []int) *Sampler {
	s := &Sampler{filter: f, answered: t, outputs: outputs, state: make([]float64, f.n)}
	if t.Known > 0 {
		s.known = t.Events[t.Known-1].Time
	}
	later := slices.DeleteFunc(slices.Clone(t.Events[t.Known:]), func(e timeline.Event) bool { return e.Time > t.reached })
	s.interval = max(f.layout.Gap/kicksInGap, (t.reached-s.known)/mostKicks)
	for k := 1.0; f.stochastic && s.known+k*s.interval < t.reached; k++ {
		later = append(later, timeline.Event{Kind: timeline.Question, Time: s.known + k*s.interval, Index: kick})
	}
	slices.SortStableFunc(later, func(a, b timeline.Event) int { return cmp.Compare(a.Time, b.Time) })
	s.run = Trace{Timeline: t.Timeline, Guess: t.Guess, From: t.From, Exact: t.Exact}
	s.run.Events = slices.Concat(t.Events[:t.Known], []timeline.Event{{Kind: timeline.Question, Time: s.known, Index: release}}, later)
	return s
}

// A Sample is one draw in the making.
type Sample struct {
	Starts []float64
	Scale  float64 // of the filter's error and of the process noise, as a factor on their deviations
	Key    random.Key
	// Values has a place for each [Answer], which is set if it is reached.
	Values []float64
	// Path, unless it is nil, gains the outputs along each step of the solver, from a question at the time Since or before.
	// It lacks the smoother's correction, and so does its Asked, which is otherwise like the Values.
	Path  *curve.Path
	Since float64
}

// An Outcome is how a draw ended.
type Outcome uint8

// The outcomes.
const (
	Solved   Outcome = iota
	Unsolved         // it did not reach the end
	Refuted          // a bolus came on the other side of a value, which rules that out
)

// Sample draws at the filter's coordinates.
func (s *Sampler) Sample(d Sample) (outcome Outcome) {
	f, t := s.filter, s.answered
	corrected := f.stochastic || t.From != nil
	var errors slip
	if corrected {
		errors = f.drawSlip(t, d.Scale, s.stream.Reset(d.Key))
	}
	kicks := kicker{Sampler: s, key: d.Key}
	if d.Path != nil {
		defer f.tighten(pathTolerance)()
		defer func() { f.watch = nil }()
		f.watch = func(method stepper, length float64) {
			if f.time+length > d.Since {
				s.cuts = mostCuts
				s.extend(d.Path, method, length, 0, 1)
			}
		}
	}
	f.covaried, s.run.pace = false, d.Scale*d.Scale*f.pace
	f.ask = func(question int) {
		if question == release {
			f.release(errors.state)
		}
		kicks.kick()
		for i, output := range s.outputs {
			if question >= 0 {
				d.Values[question*len(s.outputs)+i] = f.system.Observe(output, f.z, f.time, nil, nil)
			}
		}
		if d.Path != nil && f.time >= d.Since {
			f.linear = false // Exact steps have no dense output.
		}
	}
	taken := 0
	solved := f.walk(&s.run, d.Starts, 0, func(e timeline.Event) {
		in := &t.Innovations[taken]
		if passed := f.doses.arrivals != in.arrivals; corrected || passed {
			cost, difference := f.recost(t, in, f.system.Observe(e.Index, f.z, f.time, nil, nil))
			if corrected {
				errors.innovations.Data[taken] += difference / in.sd
			}
			if passed && cost-in.Cost > max(d.Scale*d.Scale, 1)*wild*wild/2 {
				outcome = Refuted
			}
		}
		taken++
	})
	if d.Path != nil {
		d.Path.Asked = slices.Clone(d.Values)
	}
	f.smoothDraw(d.Values, t, errors)
	if !solved {
		return Unsolved
	}
	return outcome
}

// release adds the filter's error to the state, which from then on gathers process noise. Without an error, nothing is random.
func (f *Filter) release(miss []float64) {
	for i, v := range miss {
		f.z[i] += v
	}
	clear(f.covariance.Data)
	if f.stochastic && miss != nil {
		f.covaried = true
		f.explicit.reset()
	}
}

// A kicker draws the state from the process noise that it has gathered. Its numbers are keyed by the interval
// that they fall in, so two plans with different events still get mostly the same noise.
type kicker struct {
	*Sampler
	key         random.Key
	cell, count int
}

func (k *kicker) kick() {
	f := k.filter
	if !f.covaried || slices.Max(f.covariance.Data) == 0 {
		return
	}
	if cell := int(math.Ceil((f.time-k.known)/k.interval - instant)); cell != k.cell {
		k.cell, k.count = cell, 0
	}
	k.count++
	f.drawState(k.stream.Reset(k.key.At(k.cell).At(k.count)))
}

// extend adds two pieces to a path, between two shares of the step that is being taken. Where an output jumps, they are
// halved until that lies in an instant, which is then a straight line.
func (s *Sampler) extend(path *curve.Path, method stepper, length, from, to float64) {
	const shortest = 1e-6 // share
	f, width, times, values := s.filter, len(s.outputs), len(path.Times), len(path.Values)
	for k, part := range [...]float64{0, 0.25, 0.5, 0.75, 1} {
		share := from + part*(to-from)
		time := f.time + share*length
		method.interpolate(s.state, share)
		path.Times = append(path.Times, time)
		for _, output := range s.outputs {
			path.Values = append(path.Values, f.system.Observe(output, s.state, time, nil, nil))
		}
		if k == 2 { // which also starts the second half
			path.Times, path.Values = append(path.Times, time), append(path.Values, path.Values[len(path.Values)-width:]...)
		}
	}
	added := kernels.Dense(path.Values[values:], len(path.Times)-times, width)
	switch {
	case !f.layout.Jumps || smooth(added):
	case s.cuts > 0 && to-from > shortest:
		path.Times, path.Values, s.cuts = path.Times[:times], path.Values[:values], s.cuts-1
		s.extend(path, method, length, from, (from+to)/2)
		s.extend(path, method, length, (from+to)/2, to)
	default:
		for _, middle := range [...]int{1, 4} {
			dense.Scale(added.Row(middle), 0.5, dense.Moved(added.Row(middle-1), 1, added.Row(middle+1)))
		}
	}
}

// smooth reports whether each output's fourth difference over two pieces is small beside its range there. That of a jump is at least the jump.
func smooth(pieces dense.Matrix) bool {
	const small, rounding = 0.02, 1e-9
	for c := range pieces.Cols {
		y := []float64{pieces.Row(0)[c], pieces.Row(1)[c], pieces.Row(2)[c], pieces.Row(4)[c], pieces.Row(5)[c]}
		if math.Abs(y[0]-4*y[1]+6*y[2]-4*y[3]+y[4]) > small*(slices.Max(y)-slices.Min(y))+rounding*math.Abs(y[2]) {
			return false
		}
	}
	return true
}

// Lean has the rates follow a move from x only to first order, but for its curved part. The system must be a [Leaner], and have been set to the whole move.
// Recorded rates would not follow, so they are set aside until undo is called.
func (f *Filter) Lean(x, curved, whole []float64) (undo func()) {
	f.system.(Leaner).Lean(x, curved, whole)
	recorded := f.recorded
	f.recorded = nil
	return func() { f.recorded = recorded }
}
