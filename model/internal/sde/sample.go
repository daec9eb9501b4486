package sde

import (
	"cmp"
	"math"
	"slices"

	"condp/internal/curve"
	"condp/model/internal/timeline"
	"condp/numerics/random"
)

const (
	// Process noise enters a draw at each question, and at kicksInGap even times in a mean gap, up to mostKicks of those.
	kicksInGap, mostKicks = 2, 1 << 13
	// pathTolerance makes half a step short enough for a parabola to follow it, to about a thousandth.
	pathTolerance = 1e-4
)

// The numbers of the questions that a sampler adds.
const (
	kick    = -1 - iota // process noise enters
	release             // the measurements have ended
)

// A Sampler draws the answers of a trace through the solver, at any coordinates and starts.
//
// Where values have moved the state, it replays them under the gains of the trace's own pass, and adds a draw of the filter's error
// at the last one. The answers before that are the smoother's, and only their errors are drawn.
type Sampler struct {
	filter   *Filter
	answered *Trace
	run      Trace
	outputs  []int
	// known is the time of the last measurement, and interval that between two kicks.
	known, interval float64
	stream          random.Stream
	state           []float64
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
	// Values has a place for each [Answer]. One that is smoothed gains its error, and any other is set if it is reached.
	Values []float64
	// Path, unless it is nil, gains the outputs along each step of the solver, from a question at the time Since or before.
	// That is not before the last measurement, if the values move the state.
	Path  *curve.Path
	Since float64
}

// Sample draws at the filter's coordinates, and reports whether it reached the end.
func (s *Sampler) Sample(d Sample) bool {
	f, t := s.filter, s.answered
	corrected := f.stochastic || t.From != nil
	var miss []float64
	if corrected && d.Scale > 0 {
		miss = f.drawErrors(d.Values, t, d.Scale, s.stream.Reset(d.Key))
	}
	free, kicks := !corrected, kicker{Sampler: s, key: d.Key}
	if d.Path != nil {
		defer f.tighten(pathTolerance)()
		defer func() { f.watch = nil }()
		f.watch = func(method stepper, length float64) {
			if free && f.time+length > d.Since {
				s.extend(d.Path, method, length)
			}
		}
	}
	f.covaried, s.run.pace = false, d.Scale*d.Scale*f.pace
	f.ask = func(question int) {
		if question == release {
			free = true
			f.release(miss)
		}
		kicks.kick()
		for i, output := range s.outputs {
			if free && question >= 0 {
				d.Values[question*len(s.outputs)+i] = f.system.Observe(output, f.z, f.time, nil, nil)
			}
		}
		if d.Path != nil && f.time >= d.Since {
			f.linear = false // Exact steps have no dense output.
		}
	}
	held := t.Innovations
	return f.walk(&s.run, d.Starts, 0, func(e timeline.Event) {
		if corrected {
			f.recost(t, &held[0], f.system.Observe(e.Index, f.z, f.time, nil, nil))
			held = held[1:]
		}
	})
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

// extend adds the two halves of the step that is being taken to a path.
func (s *Sampler) extend(path *curve.Path, method stepper, length float64) {
	f, width := s.filter, len(s.outputs)
	for k, share := range [...]float64{0, 0.25, 0.5, 0.75, 1} {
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
}

// Lean has the rates follow a move from x only to first order, but for its curved part. The system must be a [Leaner], and have been set to the whole move.
// Recorded rates would not follow, so they are set aside until undo is called.
func (f *Filter) Lean(x, curved, whole []float64) (undo func()) {
	f.system.(Leaner).Lean(x, curved, whole)
	recorded := f.recorded
	f.recorded = nil
	return func() { f.recorded = recorded }
}
