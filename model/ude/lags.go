package ude

import (
	"cmp"
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/language"
	"condp/model/internal/dense"
	"condp/model/internal/nlme"
	"condp/model/internal/sde"
	"condp/model/internal/timeline"
)

// A value that comes before a dose's arrival says nothing of the lag to a descent, and under proportional errors one just after it
// allows only a sliver of lags. So each value's time is a wall in the likelihood, which a subject has to be lifted over. The same holds for a switch in time.

// An onset is the time of such an arrival or switch on a trace's clock, as a function of the coordinates. It also gives its slopes by the own ones.
type onset func(x []float64) (time float64, slopes []float64)

// timedCoordinates returns the own ones that move an onset, or nil.
func (m *ude) timedCoordinates() (timed []int) {
	for i, k := range m.order[:m.own] {
		name := m.Parameters[k].Name
		if m.isMoment(name) || slices.ContainsFunc(m.Doses, func(d language.Dose) bool { return d.Lag != nil && d.Lag.Uses(name) }) {
			timed = append(timed, i)
		}
	}
	return timed
}

// nearestOnset returns the one nearest to a time among those that the own coordinates move, and the time from which it counts. It is nil if there is none.
func (s *system) nearestOnset(t *sde.Trace, x []float64, time float64) (nearest onset, since float64) {
	least := math.Inf(1)
	consider := func(o onset, from float64) {
		at, slopes := o(x)
		if distance := math.Abs(at - time); from < time && distance < least && dense.Dot(slopes, slopes) > 0 {
			nearest, since, least = o, from, distance
		}
	}
	z := make([]float64, len(s.States))
	s.Begin(&t.Timeline, z, dense.New(len(z), 0))
	for _, e := range t.Events {
		for path := 0; path < len(s.Doses) && e.Kind == timeline.Dose; path++ {
			r := timeline.Regimen{First: e.Time}
			if t.Regimens != nil {
				r = t.Regimens[e.Index]
			}
			arrival := func(given float64) onset {
				return func(x []float64) (float64, []float64) {
					d := sde.NewDelivery(len(z), s.own)
					s.Set(x)
					s.Dose(path, r.Route, e.Value, given, z, d)
					return given + d.Values[sde.Lag], d.Slopes.Row(sde.Lag)
				}
			}
			given := r.First
			if r.Repeats > 0 {
				first, _ := arrival(given)(x)
				given += r.Interval * min(max(math.Round((time-first)/r.Interval), 0), float64(r.Repeats))
			}
			consider(arrival(given), given)
		}
	}
	for i, k := range s.order[:s.own] {
		if !s.isMoment(s.Parameters[k].Name) {
			continue
		}
		consider(func(x []float64) (time float64, slopes []float64) {
			slopes = make([]float64, s.own)
			time, slopes[i] = s.axis(i).Value(x[i])
			return time - t.Origin, slopes
		}, 0)
	}
	return nearest, since
}

// at returns coordinates near x at which the onset is at a time, by Newton's method, or nil if it finds none.
func (o onset) at(time, within float64, x []float64) []float64 {
	const iterations = 12
	x = slices.Clone(x)
	for range iterations {
		now, slopes := o(x)
		if math.Abs(now-time) <= within {
			return x
		}
		dense.AddScaled(x[:len(slopes)], (time-now)/dense.Dot(slopes, slopes), slopes)
	}
	return nil
}

// hop improves a tuning of the own coordinates, by descending from either side of the values that it misses most. It leaves the filter with the given noise.
func (m *ude) hop(tuner *nlme.Tuner, noise *sde.Noise, s *nlme.Subject, best nlme.Tuning) nlme.Tuning {
	const mostHops, gain = 4, 0.5 // nats
	lenient := *noise
	lenient.OutlierLimit = 0
	tuner.Filter.SetNoise(noise)
	for hops := 0; hops < mostHops && m.timed != nil && len(best.Mean) > 0; hops++ {
		from := best
		for _, landing := range m.landings(tuner, s, from) {
			at := descend(tuner, noise, s, landing)
			if at.Totals.Outliers > 0 { // which the hop may have left too far off to be drawn in
				other := descend(tuner, noise, s, descend(m.holdingOnsets(*tuner, landing.Mean), &lenient, s, landing))
				at = lo.Ternary(other.Cost < at.Cost, other, at)
			}
			if at.Cost < best.Cost-gain {
				best = at
			}
		}
		if best.Cost == from.Cost {
			break
		}
	}
	return best
}

// holdingOnsets returns a tuner that keeps the timed coordinates as they are in a code.
func (m *ude) holdingOnsets(tuner nlme.Tuner, code []float64) *nlme.Tuner {
	tuner.Prior = nlme.Gaussian{Mean: slices.Clone(tuner.Prior.Mean), Precision: dense.Clone(tuner.Prior.Precision)}
	for _, i := range m.timed {
		tuner.Prior.Mean[i] = code[i]
		hold{at: i}.pin(tuner.Prior.Precision)
	}
	return &tuner
}

// landings returns tunings in which an onset comes just before, or just after, each of a tuning's worst values. Each is the best of
// some whose distances from that value halve. No onset is put before a zero, as the likelihood has a spurious spike there.
func (m *ude) landings(tuner *nlme.Tuner, s *nlme.Subject, from nlme.Tuning) (all []nlme.Tuning) {
	const halvings, accuracy = 12, 0.01
	const slack = 10 // nats that a hop may gain, beside the value's own misfit
	x, look := tuner.Coordinates(from.Mean), *tuner
	look.Iterations = 0
	if !s.View(tuner.Filter, x, from.Starts, 0).Solved {
		return nil
	}
	for _, value := range worstValues(s) {
		o, since := m.newSystem().nearestOnset(value.trace, x, value.Time)
		for _, side := range []float64{-1, 1} {
			if o == nil || side < 0 && value.Value == 0 {
				continue
			}
			best, distance := nlme.Tuning{Cost: math.Inf(1)}, value.Time-since
			for range halvings {
				distance /= 2
				moved := o.at(value.Time+side*distance, accuracy*distance, x)
				if moved == nil || tuner.Prior.Penalty(moved) > tuner.Prior.Penalty(x)+square(min(math.Abs(value.Z), nlme.OutlierLimit))/2+slack {
					continue
				}
				if at := look.Tune(s, moved[:len(from.Mean)], from.Starts); at.Cost < best.Cost {
					best = at
				}
			}
			if best.Mean != nil {
				all = append(all, best)
			}
		}
	}
	return all
}

// A miss is a value of a trace that lay far from its prediction.
type miss struct {
	sde.Innovation
	trace *sde.Trace
}

// worstValues returns those of a subject's last filtering. Where many subjects are on a wrong side, the noise has grown to hide that, so the limit is low.
func worstValues(s *nlme.Subject) (misses []miss) {
	const limit, most = 2, 2 // standard deviations, and values
	for i := range s.Traces {
		for _, in := range s.Traces[i].Innovations {
			if math.Abs(in.Z) > limit {
				misses = append(misses, miss{in, &s.Traces[i]})
			}
		}
	}
	slices.SortStableFunc(misses, func(a, b miss) int { return cmp.Compare(math.Abs(b.Z), math.Abs(a.Z)) })
	return misses[:min(len(misses), most)]
}

// hopAll fits a candidate again for as long as some of its subjects gain by a hop.
func (t *trial) hopAll(best candidate, iterations int) candidate {
	const mostRounds = 4
	for round := 0; round < mostRounds && t.timed != nil && best.Own > 0; round++ {
		c, hopped := best.clone(), false
		tuner := t.tuner(t.filter, c.Fixed, t.population(&c.Fit, c.Own))
		t.filter.SetNoise(&c.Noise)
		for _, s := range t.subjectsOf(c.dosesFirst) {
			from := tuner.Tune(s, c.Coordinates(s)[:c.Own], c.Locals[s.Index].Starts)
			if to := t.hop(tuner, &c.Noise, s, from); to.Cost < from.Cost {
				c.Locals[s.Index], hopped = nlme.Local{Own: to.Mean, Starts: to.Starts}, true
			}
		}
		if !hopped {
			break
		}
		c = t.fit(c, iterations)
		if !(t.score(c) < t.score(best)) {
			break
		}
		best = c
	}
	return best
}
