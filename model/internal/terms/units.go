package terms

import (
	"cmp"
	"math"

	"condp/internal/sampling"
	"condp/model"
	"condp/model/internal/nlme"
	"condp/model/internal/scaling"
	"condp/model/internal/sde"
	"condp/model/internal/selection"
	"condp/model/internal/stored"
	"condp/model/internal/timeline"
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

// A variableScale takes a quantity from the user's units to the model's.
type variableScale struct {
	stored.Scale
	// anchored means that zero is the user's own, so that the distance from it is a level.
	anchored bool
}

// newVariableScale keeps the zero of an amount, and centres anything else: a quantity that takes both
// signs, or that stays far from zero, as a temperature in kelvins does.
func newVariableScale(m model.Moments) variableScale {
	const farFromZero = 2 // ranges
	if m.Min >= 0 && m.Min <= farFromZero*(m.Max-m.Min) {
		return variableScale{stored.Scale{Size: cmp.Or(math.Hypot(m.Mean, m.SD()), 1)}, true}
	}
	if m.Min == m.Max {
		return variableScale{Scale: stored.Scale{Zero: m.Mean, Size: math.Abs(m.Mean)}}
	}
	return variableScale{Scale: stored.Scale{Zero: m.Mean, Size: m.SD()}}
}

// units are those of the training data.
type units struct {
	data             model.Summary
	channels, inputs []variableScale
	covariates       []stored.Scale
	dose             float64
	time             float64
	gap, span        float64 // the mean gap and the longest trajectory, in units of time
	speed            float64 // standard deviations that a channel travels in a unit of time
	reach            float64 // the largest size of a channel
	clockPower       float64 // bends the clock so that the mean time of a measurement is halfway

	weightScale, kneeScale, bound, covariateLimit float64
	wary                                          bool // as in [sde.Noise]
}

func newUnits(data model.Summary) *units {
	u := &units{
		data: data, dose: cmp.Or(math.Hypot(data.Doses.Mean, data.Doses.SD()), 1), clockPower: 1,
		weightScale: weightScale, kneeScale: kneeScale, covariateLimit: covariateLimit, wary: true,
	}
	for _, m := range data.Channels {
		g := newVariableScale(m)
		if selection.IsWide(data) && m.Min < 0 && m.Max > 0 { // a law of products is sparse only about the user's zero
			g.Scale = stored.Scale{Size: math.Hypot(m.Mean, m.SD())}
		}
		u.channels = append(u.channels, g)
	}
	for _, m := range data.Inputs {
		u.inputs = append(u.inputs, newVariableScale(m))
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
		u.reach = max(u.reach, u.channels[c].Of(m.Max), -u.channels[c].Of(m.Min))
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

// convention returns how trajectories become the form's timelines.
func (f *form) convention() timeline.Convention {
	c := timeline.Convention{Time: f.time, Dose: f.dose, DosesFirst: f.doseOrder == "after"}
	for _, g := range f.channels {
		c.Channels = append(c.Channels, g.Scale)
	}
	for _, g := range f.inputs {
		c.Inputs = append(c.Inputs, g.Scale)
	}
	return c
}

// newSubject returns an environment's measured trajectories, for fitting.
func (f *form) newSubject(env []model.Trajectory, covariates []float64) *nlme.Subject {
	s, convention := &nlme.Subject{Design: f.design(covariates)}, f.convention()
	for _, t := range env {
		if line := convention.Forward(t, t.Origin(), nil); line.Known > 0 {
			f.add(s, t, line)
		}
	}
	return s
}

// add gives a subject a trajectory, which has a timeline.
func (f *form) add(s *nlme.Subject, t model.Trajectory, line timeline.Timeline) {
	s.Add(sde.Trace{Timeline: line, Resumed: sampling.Resumed(t)}, t.Past, f.pastShape())
}

// pastShape keeps all of the curvature, as a band needs that of the coordinates beyond the code.
func (f *form) pastShape() nlme.PastShape {
	return nlme.PastShape{States: f.states, Channels: len(f.channels), Coordinates: f.weights, Curved: f.weights}
}
