package terms

import (
	"math"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/interp"

	"condp/internal/censor"
	"condp/model/internal/dense"
	"condp/model/internal/nlme"
	"condp/model/internal/sde"
	"condp/model/internal/timeline"
)

// A course is an estimate of a trace's states at the nodes of Simpson's rule: the times of its events, and those halfway between.
type course struct {
	*sde.Trace
	subject *nlme.Subject
	times   []float64
	states  dense.Matrix // a row for each time
}

// courses interpolates each channel by itself, with Akima's spline, which does not overshoot at a noisy value.
// A channel that a trace lacks stays at its mean.
func (f *form) courses(subjects []*nlme.Subject) (all []course) {
	for _, s := range subjects {
		for i := range s.Traces {
			c := course{Trace: &s.Traces[i], subject: s, times: []float64{0}}
			for _, e := range c.Events {
				if last := c.times[len(c.times)-1]; e.Time > last {
					c.times = append(c.times, (last+e.Time)/2, e.Time)
				}
			}
			c.states = dense.New(len(c.times), f.states)
			for channel := range f.channels {
				curve := f.interpolate(c.Events, channel)
				for k, time := range c.times {
					c.states.Row(k)[channel] = curve(time)
				}
			}
			all = append(all, c)
		}
	}
	return all
}

func (f *form) interpolate(events []timeline.Event, channel int) func(time float64) float64 {
	link := f.links(channel)[0]
	var times, values []float64
	for _, e := range events {
		if isUsable(e, channel) && (times == nil || e.Time > times[len(times)-1]) {
			times, values = append(times, e.Time), append(values, link.of(e.Value))
		}
	}
	var spline interp.Predictor = interp.Constant(link.of(f.channels[channel].Of(f.data.Channels[channel].Mean)))
	var akima interp.AkimaSpline
	if len(times) == 1 {
		spline = interp.Constant(values[0])
	} else if len(times) > 1 && akima.Fit(times, values) == nil {
		spline = &akima
	}
	return func(time float64) float64 { return link.undo(spline.Predict(time)) }
}

// isUsable reports whether e is a measured value of a channel that its neighbours do not both contradict.
func isUsable(e timeline.Event, channel int) bool {
	return e.Kind == timeline.Measurement && e.Index == channel && !censor.Is(e.Value) && (!e.Spike || e.Edge)
}

// smooth replaces the states of some courses by the smoother's under a fit, wherever that has a solution.
func (f *form) smooth(courses []course, fit nlme.Fit) {
	filter := f.newFilter()
	filter.SetNoise(&fit.Noise)
	for _, c := range courses {
		filter.Set(fit.Coordinates(c.subject))
		filter.Answer(c.Asking(f.convention().Asked(c.Timeline, c.times)), nil, 0, lo.Range(f.states), func(a sde.Answer) {
			if channel := a.At % f.states; math.Abs(a.Mean) < f.bound {
				c.states.Data[a.At] = a.Mean
				if g := f.channels[channel]; g.anchored { // so that it has a logarithm
					c.states.Data[a.At] = max(a.Mean, g.Of(f.data.Channels[channel].Min))
				}
			}
		})
	}
}

// A link is a scale on which a channel's noise may be even: its own, or log(z + offset), on which its rate is per capita.
type link struct {
	log    bool
	offset float64
}

// links returns those that suit a channel. The logarithm's offset is for an amount that reaches zero.
func (f *form) links(channel int) []link {
	const least = 0.01 // of a typical level
	if g := f.channels[channel]; g.anchored {
		return []link{{true, max(least-g.Of(f.data.Channels[channel].Min), 0)}, {}}
	}
	return []link{{}}
}

func (l link) of(z float64) float64 {
	if l.log {
		return math.Log(z + l.offset)
	}
	return z
}

func (l link) undo(v float64) float64 {
	if l.log {
		return math.Exp(v) - l.offset
	}
	return v
}

func (l link) slope(z float64) float64 {
	if l.log {
		return 1 / (z + l.offset)
	}
	return 1
}
