package ude

import (
	"math"
	"slices"

	"condp/model"
	"condp/numerics/kernels"
)

const (
	// tolerance, in nats, is a step of about a tenth of a standard error.
	tolerance = 0.005
	// The damping of Levenberg–Marquardt starts here, and gives up there.
	firstDamping, maxDamping = 1e-3, 1e5
	// longestStep limits that of a logarithm or a logit, which could otherwise
	// leap onto the plateau beside a bound.
	longestStep = 1.5
)

// A site is an environment that is being fitted. Its local unknowns are its own
// parameters, and then each shot's starts.
type site struct {
	shots []shot
	guess []float64 // of its own parameters; nil takes their mean
	at    int       // the place of its local unknowns among all sites'
}

func (m *ude) newSite(trajectories []model.Trajectory) site {
	var s site
	for _, traj := range trajectories {
		if sh := m.newShot(traj); len(sh.Times) > 0 {
			s.shots = append(s.shots, sh)
		}
	}
	return s
}

func (m *ude) localSize(shots int) int { return m.own + shots*len(m.free) }

func (m *ude) startsOf(local []float64, shot int) []float64 {
	return local[m.localSize(shot):m.localSize(shot+1)]
}

// forgetGains has the next linearisation find new ones.
func (s *site) forgetGains() {
	for i := range s.shots {
		s.shots[i].gains = s.shots[i].gains[:0]
	}
}

// A local is a site's cost around some local unknowns.
type local struct {
	x     []float64
	cost  float64
	shots []gram // over the starts, and then any own parameters that may move
	misfit
}

// linearise returns a site's cost around x. With no prior, its own parameters are held.
func (f *filter) linearise(s *site, global, x []float64, prior *model.Code) local {
	l, columns := local{x: x, misfit: f.newMisfit()}, len(f.free)
	if prior != nil {
		columns, l.cost = columns+f.own, prior.Distance(x[:f.own])/2
	}
	f.setUnknowns(global, x)
	for i := 0; i < len(s.shots) && kernels.Finite(l.cost); i++ {
		l.shots = append(l.shots, newGram(columns))
		l.cost += f.follow(&s.shots[i], f.startsOf(x, i), l.shots[i], &l.misfit)
	}
	return l
}

// reduce eliminates the starts. It returns each shot's factor, and the problem in
// the own parameters with their prior.
func (m *ude) reduce(l local, prior *model.Code, damping float64) (factors []gram, own gram) {
	if own = newGram(0); prior != nil {
		own = newGram(m.own)
		own.addBelief(*prior, l.x)
	}
	for _, g := range l.shots {
		g = g.clone()
		for i := range g.n {
			g.row(i)[0] *= 1 + damping
		}
		g.eliminate(len(m.free))
		own.addTail(g, len(m.free))
		factors = append(factors, g)
	}
	return factors, own
}

// addBelief adds a prior on the first unknowns, which are at x.
func (g gram) addBelief(prior model.Code, x []float64) {
	n := len(prior.Mean)
	for i := range n {
		row := g.row(i)
		kernels.AddScaled(row[:n-i], 1, prior.Precision[i*n+i:][:n-i])
		for j, mean := range prior.Mean {
			row[len(row)-1] += prior.Precision[i*n+j] * (x[j] - mean)
		}
	}
}

// localStep returns where a damped step from l leads, and the gain that it promises.
func (m *ude) localStep(l local, prior *model.Code, damping float64) (x []float64, gain float64) {
	factors, own := m.reduce(l, prior, damping)
	step, free := make([]float64, len(l.x)), len(m.free)
	own.eliminate(own.n)
	gain = own.substitute(own.n, step)
	shotStep := append(make([]float64, free), step[:own.n]...)
	for i, g := range factors {
		gain += g.substitute(free, shotStep)
		copy(m.startsOf(step, i), shotStep)
	}
	x = slices.Clone(l.x)
	kernels.AddScaled(x, m.stride(step[:m.own]), step)
	return x, gain
}

// stride returns the share of a step in the first parameters that may be taken.
func (m *ude) stride(step []float64) float64 {
	longest := longestStep
	for i, v := range step {
		if m.axis(i).Bounded() {
			longest = max(longest, math.Abs(v))
		}
	}
	return longestStep / longest
}

// settle takes at most so many Levenberg–Marquardt steps in a site's local unknowns, under its gains.
func (f *filter) settle(s *site, global []float64, best local, prior *model.Code, steps int) local {
	for damping := 0.0; steps > 0 && kernels.Finite(best.cost) && damping < maxDamping; steps-- {
		x, gain := f.localStep(best, prior, damping)
		if gain < tolerance {
			break
		}
		if l := f.linearise(s, global, x, prior); l.cost < best.cost {
			best, damping = l, damping/10
		} else {
			damping = max(10*damping, firstDamping)
		}
	}
	return best
}

// A view is a site's problem in all the unknowns, with its local ones eliminated.
type view struct {
	// gram is over the own parameters, if they may move, and then the global unknowns.
	gram
	cost float64
	misfit
}

// view linearises a site by every unknown. spreads are those of the own parameters
// about their mean; with none, they are that mean.
func (f *filter) view(s *site, global, x, spreads []float64) view {
	v, g := view{gram: newGram(len(spreads) + f.globals), misfit: f.newMisfit()}, newGram(len(f.free)+f.globals)
	sum := newGram(f.globals)
	f.setUnknowns(global, x)
	for i := 0; i < len(s.shots) && kernels.Finite(v.cost); i++ {
		clear(g.data)
		v.cost += f.follow(&s.shots[i], f.startsOf(x, i), g, &v.misfit)
		v.volume += g.eliminate(len(f.free)) + float64(len(f.free))*math.Log(startSpread)
		sum.addTail(g, len(f.free))
	}
	own := len(spreads)
	v.addTail(sum, own)
	for i, spread := range spreads { // the data see the own parameters, and only the prior their mean
		from, row, precision, off := sum.row(i), v.row(i), 1/(spread*spread), x[i]-global[i]
		copy(row, from[:own-i])
		copy(row[2*own-i:], from[own-i:])
		v.cost += v.addPrior(i, precision, off)
		v.addPrior(own+i, precision, -off)
		row[own], v.volume = -precision, v.volume+math.Log(spread)
	}
	v.volume += v.eliminate(own)
	return v
}
