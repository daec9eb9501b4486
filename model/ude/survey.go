package ude

import (
	"math"
	"slices"

	"condp/model"
	"condp/numerics/kernels"
)

// A site takes so many local steps in a survey: many from its first guess, and
// few when it follows a global step.
const coldSteps, warmSteps = 20, 4

// The places of a survey's single numbers.
const (
	costBefore    = iota // at the best point so far
	costAfter            // at the trial, under the same gains
	volume               // what turns the cost into the marginal likelihood
	lostCount            // sites that cannot be solved even at the best point
	siteCount            // all others
	shotCount            // their shots
	ownDetermined        // how many own parameters their data determine
	totalCount
)

// A survey is what some sites say of a trial. Surveys add up, as all of one is a single slice.
type survey struct {
	all                                         []float64
	totals, squares, counts, deviations, locals []float64
	normal                                      gram // in the global unknowns
}

// newSurvey returns one with room for so many local unknowns.
func (m *ude) newSurvey(locals int) survey {
	s := survey{all: make([]float64, totalCount+2*len(m.Channels)+m.own+gramSize(m.globals)+locals)}
	rest := s.all
	take := func(n int) (part []float64) {
		part, rest = rest[:n], rest[n:]
		return part
	}
	s.totals, s.squares, s.counts, s.deviations = take(totalCount), take(len(m.Channels)), take(len(m.Channels)), take(m.own)
	s.normal, s.locals = gram{m.globals, take(gramSize(m.globals))}, rest
	return s
}

func (s survey) values() (count float64) {
	for _, c := range s.counts {
		count += c
	}
	return count
}

// survey fits the sites' local unknowns to the descent's trial, and linearises them there.
func (f *filter) survey(sites []site, d *descent) survey {
	s := f.newSurvey(len(d.locals))
	f.setNoise(d.noise)
	var before, after *model.Code
	var spreads []float64
	if !d.Pooled && f.own > 0 {
		before, after, spreads = d.population(), d.population(), d.spreads
		copy(after.Mean, d.trial)
	}
	for i := range sites {
		site := &sites[i]
		l, steps := f.resume(site, d, before)
		if !kernels.Finite(l.cost) {
			s.totals[lostCount]++
			copy(s.locals[site.at:], l.x)
			continue
		}
		s.totals[costBefore] += l.cost
		if d.Moved {
			x := slices.Clone(l.x)
			if d.Pooled {
				copy(x[:f.own], d.trial)
			}
			l = f.linearise(site, d.trial, x, after)
		}
		var v view
		if l = f.settle(site, d.trial, l, after, steps); kernels.Finite(l.cost) {
			v = f.view(site, d.trial, l.x, spreads)
		}
		copy(s.locals[site.at:], l.x)
		switch {
		case kernels.Finite(l.cost + v.cost + v.volume):
			s.add(v, l.x, d.trial, spreads)
			s.totals[shotCount] += float64(len(site.shots))
		case d.Moved:
			s.totals[costAfter] = math.Inf(1)
			return s
		default:
			s.totals[lostCount]++
		}
	}
	return s
}

// resume finds a site's gains and cost at the descent's best point, and how many
// steps it deserves. A site that cannot be solved there starts afresh.
func (f *filter) resume(s *site, d *descent, prior *model.Code) (l local, steps int) {
	x := slices.Clone(d.locals[s.at:][:f.localSize(len(s.shots))])
	if d.Warm {
		s.forgetGains()
		if l = f.linearise(s, d.global, x, prior); kernels.Finite(l.cost) {
			return l, warmSteps
		}
	}
	clear(x)
	if copy(x[:f.own], d.global); !d.Pooled {
		copy(x, s.guess)
	}
	s.forgetGains()
	return f.linearise(s, d.global, x, prior), coldSteps
}

func (s survey) add(v view, own, mean, spreads []float64) {
	s.totals[costAfter] += v.cost
	s.totals[volume] += v.volume
	s.totals[siteCount]++
	kernels.AddScaled(s.squares, 1, v.squares)
	kernels.AddScaled(s.counts, 1, v.counts)
	s.normal.addTail(v.gram, len(spreads))
	for i, spread := range spreads {
		variance := v.variance(len(spreads), i)
		s.deviations[i] += (own[i]-mean[i])*(own[i]-mean[i]) + variance
		s.totals[ownDetermined] += 1 - variance/(spread*spread)
	}
}
