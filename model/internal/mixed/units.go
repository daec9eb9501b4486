package mixed

import (
	"cmp"
	"math"
	"slices"

	"condp/model"
	"condp/model/internal/scaling"
	"condp/model/internal/stored"
)

// These choose the units of a new model. A stored one has its own.
const (
	// movesInUnit is how many standard deviations a channel travels in a unit of time, unless the trajectories end sooner.
	movesInUnit = 6
	// A weight is weightScale·sinh(x) of its coordinate x. So a large one varies by a factor and keeps
	// its sign, while a small one can pass through zero. A knee is kneeScale·exp(x), and the pace exp(x).
	weightScale, kneeScale = 0.5, 0.5
	// boundReaches is how many times the largest value in training a nonlinear term sees of a
	// state. Beyond that it is constant, so that no solution blows up in a finite time.
	boundReaches = 3
	// covariateLimit is the most standard deviations that a covariate counts for.
	covariateLimit = 10
)

// A gauge takes a quantity from the user's units to the model's.
type gauge struct {
	zero, size float64
	// anchored means that zero is the user's own, so that the distance from it is a level.
	anchored bool
}

// newGauge keeps the zero of an amount, and centres anything else: a quantity that takes both
// signs, or that stays far from zero, as a temperature in kelvins does.
func newGauge(m model.Moments) gauge {
	const farFromZero = 2 // ranges
	if m.Min >= 0 && m.Min <= farFromZero*(m.Max-m.Min) {
		return gauge{size: cmp.Or(math.Hypot(m.Mean, m.SD()), 1), anchored: true}
	}
	if m.Min == m.Max {
		return gauge{zero: m.Mean, size: math.Abs(m.Mean)}
	}
	return gauge{zero: m.Mean, size: m.SD()}
}

func (g gauge) of(v float64) float64 { return (v - g.zero) / g.size }

// units are those of the training data.
type units struct {
	data             model.Summary
	channels, inputs []gauge
	covariates       []stored.Scale
	dose             float64
	time             float64
	gap, span        float64 // the mean gap and the longest trajectory, in units of time
	speed            float64 // standard deviations that a channel travels in a unit of time
	reach            float64 // the largest size of a channel
	clockPower       float64 // bends the clock so that the mean time of a measurement is halfway

	weightScale, kneeScale, bound, covariateLimit float64
}

func newUnits(data model.Summary) *units {
	u := &units{
		data: data, dose: cmp.Or(math.Hypot(data.Doses.Mean, data.Doses.SD()), 1), clockPower: 1,
		weightScale: weightScale, kneeScale: kneeScale, covariateLimit: covariateLimit,
	}
	for _, m := range data.Channels {
		u.channels = append(u.channels, newGauge(m))
	}
	for _, m := range data.Inputs {
		u.inputs = append(u.inputs, newGauge(m))
	}
	for _, m := range data.Covariates {
		u.covariates = append(u.covariates, covariateScale(m))
	}
	u.time, u.speed = data.Durations.Mean, 1
	if data.Gaps.Count > 0 {
		move := scaling.New(data).Time
		u.time = min(u.time, movesInUnit*move)
		u.speed = u.time / move
	}
	u.measure()
	u.span, u.bound = data.Durations.Max/u.time, boundReaches*u.reach
	if halfway := (data.Times.Mean - data.Times.Min) / data.Durations.Max; halfway > 0 && halfway < 0.5 {
		u.clockPower = math.Log(0.5) / math.Log(halfway)
	}
	return u
}

// measure finds the training data's mean gap and reach, in the units that have been set.
func (u *units) measure() {
	elapsed := u.data.Durations.Mean * float64(u.data.Durations.Count)
	u.gap = elapsed / float64(u.data.Gaps.Count+u.data.Leads.Count) / u.time
	for c, m := range u.data.Channels {
		u.reach = max(u.reach, u.channels[c].of(m.Max), -u.channels[c].of(m.Min))
	}
}

// covariateScale standardises a covariate. A positive one counts by its logarithm, and a constant not at all.
func covariateScale(m model.Moments) stored.Scale {
	switch {
	case m.Min == m.Max:
		return stored.Scale{}
	case m.Min > 0:
		variance := math.Log1p(m.Squares / float64(m.Count) / (m.Mean * m.Mean))
		return stored.Scale{Zero: math.Log(m.Mean) - variance/2, Size: math.Sqrt(variance), Log: true}
	}
	return stored.Scale{Zero: m.Mean, Size: m.SD()}
}

// design returns a 1 and then the standardised covariates.
func (u *units) design(covariates []float64) []float64 {
	row := make([]float64, 1+len(u.covariates))
	row[0] = 1
	for j, v := range covariates {
		s := u.covariates[j]
		if s.Size == 0 || math.IsNaN(v) {
			continue
		}
		if s.Log {
			v = math.Log(max(v, 0))
		}
		row[1+j] = min(max((v-s.Zero)/s.Size, -u.covariateLimit), u.covariateLimit)
	}
	return row
}

// What happens at a stop, in the order of things at one time.
type event uint8

const (
	measured event = iota
	asked
	dosed
	switched // the inputs changed
	stepped  // in a trace only
)

// A stop is a time at which the solver halts.
type stop struct {
	event
	time  float64 // since the start
	index int     // of the channel, the time asked for, or the inputs
	value float64 // the measurement, or the dose
}

// A series is a trajectory in the model's units. It ends with the last measurement or question.
type series struct {
	stops  []stop
	inputs [][]float64 // the first hold from the start
	known  int         // how many stops lead up to the last measurement
}

func (u *units) series(t model.Trajectory, questions []float64) series {
	var s series
	start, end := t.Origin(), 0.0
	add := func(e event, time float64, index int, value float64) {
		s.stops = append(s.stops, stop{e, max(time-start, 0) / u.time, index, value})
	}
	for i, time := range t.Times {
		for c, v := range t.At(i) {
			if !math.IsNaN(v) {
				add(measured, time, c, u.channels[c].of(v))
			}
		}
	}
	for i, time := range questions {
		add(asked, time, i, 0)
	}
	for _, stop := range s.stops {
		end = max(end, stop.time)
	}
	for i, time := range t.DoseTimes {
		if (time-start)/u.time < end {
			add(dosed, time, 0, t.Doses[i]/u.dose)
		}
	}
	for i, time := range t.InputTimes {
		if i > 0 && (time-start)/u.time >= end {
			break
		}
		inputs := make([]float64, len(u.inputs))
		for j, g := range u.inputs {
			inputs[j] = g.of(t.Inputs[i*len(inputs)+j])
		}
		if s.inputs = append(s.inputs, inputs); i > 0 {
			add(switched, time, i, 0)
		}
	}
	if s.inputs == nil {
		s.inputs = [][]float64{make([]float64, len(u.inputs))}
	}
	slices.SortStableFunc(s.stops, func(a, b stop) int { return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.event, b.event)) })
	for i, stop := range s.stops {
		if stop.event == measured {
			s.known = i + 1
		}
	}
	return s
}
