package ude

import (
	"math"
	"slices"

	"condp/numerics/kernels"
)

// drifts are the levels through which a fit passes, from a restart at every
// measurement to none. Over several periods a wrong frequency is a trap, which the
// early levels do not have.
var drifts = []float64{100, 1, 0.03, 0}

const (
	// A level takes at most so many iterations on the way, and so many as the last.
	// On the way, a network takes networkPatience times as many.
	passingIterations, finalIterations, networkPatience = 15, 180, 3
	// A fit keeps a drift only if that gains so many nats, and so many more for each
	// value. Without one, its parameters are those of plain least squares.
	driftHandicap, driftHandicapEach = 10, 0.1
	// lostPenalty, in nats, is charged for an environment that cannot be solved.
	lostPenalty = 1e9
	// settledChange is that in a variance's logarithm which no longer matters.
	settledChange = 0.03
	// A level ends after so many steps in a row that each gain less than so much for each value.
	idleSteps, idleGain = 4, 3e-4
)

// A point is the state of a fit.
type point struct {
	belief
	locals []float64
	normal gram // around it, with the priors
	standing
}

type standing struct {
	Level  int32   // among the drifts
	Pooled bool    // all environments have the mean parameters
	Loss   float64 // the negative log marginal likelihood, by Laplace's method
	Values float64 // how many were measured
	Lost   float64
}

func (p *point) parts() []any { return append(p.belief.parts(), p.locals, p.normal.data, &p.standing) }

func (p point) clone() point {
	p.belief, p.locals, p.normal = p.belief.clone(), slices.Clone(p.locals), p.normal.clone()
	return p
}

// score ranks points; less is better.
func (p point) score() float64 {
	score := p.Loss + lostPenalty*p.Lost
	if p.drift > 0 {
		score += driftHandicap + driftHandicapEach*p.Values
	}
	return score
}

// A descent is Levenberg–Marquardt in the global unknowns, through the levels of
// drift. It advances by one survey at a time, so that shards can make those.
type descent struct {
	point           // the best at this level
	trial []float64 // the global unknowns to survey next
	kept  point     // the best of the finished levels
	progress
}

type progress struct {
	Sites               int32
	Iteration, Idle     int32
	Damping             float64
	Warm                bool // the point has its local unknowns
	Moved               bool // the trial is not the point itself
	Refused, Last, Done bool
}

// newDescent starts from b at a level, for some sites with so many local unknowns in all.
func (m *ude) newDescent(b belief, level int, pooled bool, sites, locals int) *descent {
	d := &descent{point: point{belief: b.clone(), locals: make([]float64, locals), normal: newGram(m.globals)}}
	d.Sites, d.Pooled, d.Loss = int32(sites), pooled || sites < 2 || m.own == 0, math.Inf(1)
	m.openSpreads(&d.belief, sites)
	d.kept = d.clone()
	d.enter(int32(level))
	return d
}

func (d *descent) parts() []any {
	return slices.Concat(d.point.parts(), d.kept.parts(), []any{d.trial, &d.progress})
}

func (d *descent) enter(level int32) {
	d.Level, d.drift, d.Iteration, d.Idle, d.Damping = level, drifts[level], 0, 0, firstDamping
	d.stay()
}

// stay makes the point itself the next trial.
func (d *descent) stay() { d.trial, d.Moved = slices.Clone(d.global), false }

func (m *ude) iterations(last bool) int32 {
	n := passingIterations * m.effort
	if last {
		n = finalIterations * m.effort
	} else if len(m.networks) > 0 {
		n *= networkPatience
	}
	return int32(max(n, 3))
}

// mostRounds bounds the surveys of a descent.
func (m *ude) mostRounds() int {
	return (len(drifts)+1)*int(m.iterations(false)) + 2*int(m.iterations(true))
}

// advance takes in the survey of d's trial, and chooses the next.
func (m *ude) advance(d *descent, s survey) {
	d.Iteration++
	gain := s.totals[costBefore] + m.penalty(d.belief, d.global) - s.totals[costAfter] - m.penalty(d.belief, d.trial)
	var ended, refresh bool
	if d.Moved && !(gain > 0) {
		// The normal equations were formed under the previous variances, so a
		// second refusal has them formed again.
		d.Damping, refresh, d.Refused = max(6*d.Damping, firstDamping*1e-4), d.Refused, !d.Refused
		ended = d.Damping > maxDamping
	} else {
		if d.Moved {
			d.Damping /= 4
		}
		ended, d.Refused = m.accept(d, s, gain), false
	}
	last := d.Last || int(d.Level) == len(drifts)-1 && m.released(d)
	switch {
	case ended || d.Iteration >= m.iterations(last):
		m.endLevel(d)
	case refresh:
		d.stay()
	default:
		m.propose(d)
	}
}

// released reports whether the environments are as free as they will be.
func (m *ude) released(d *descent) bool { return !d.Pooled || d.Sites < 2 || m.own == 0 }

// accept moves d to its trial, and reports whether the level has nothing more to gain.
func (m *ude) accept(d *descent, s survey, gain float64) bool {
	copy(d.global, d.trial)
	copy(d.locals, s.locals)
	copy(d.normal.data, s.normal.data)
	d.Warm, d.Values, d.Lost = true, s.values(), s.totals[lostCount]
	d.Loss = s.totals[costAfter] + s.totals[volume] + d.Values*math.Log(2*math.Pi)/2
	for i, v := range d.global {
		mean, precision := m.prior(d.belief, i)
		d.Loss += d.normal.addPrior(i, precision, v-mean) - math.Log(precision)/2
	}
	factor := d.normal.clone()
	if d.Loss += factor.eliminate(m.globals); !kernels.Finite(d.Loss) || d.Values == 0 {
		d.Loss = math.Inf(1)
		return true
	}
	promised := factor.substitute(m.globals, make([]float64, m.globals))
	settled := m.reweigh(&d.belief, s, factor, d.Pooled) < settledChange
	if d.Idle++; !settled || gain > max(tolerance, idleGain*d.Values) {
		d.Idle = 0
	}
	return settled && promised < tolerance && gain < max(1, idleGain*d.Values) || d.Idle >= idleSteps
}

// propose sets the trial to a damped step from the point.
func (m *ude) propose(d *descent) {
	g, parameters := d.normal.clone(), len(m.order)
	typical := 0.0 // the weights' mean curvature: Levenberg's equal damping suits them, and Marquardt's the parameters
	for i := parameters; i < m.globals; i++ {
		typical += g.row(i)[0] / float64(m.globals-parameters)
	}
	for i := range m.globals {
		if row := g.row(i); i < parameters {
			row[0] *= 1 + d.Damping
		} else {
			row[0] += d.Damping * typical
		}
	}
	step := make([]float64, m.globals)
	g.eliminate(m.globals)
	d.stay()
	if d.Moved = g.substitute(m.globals, step) > tolerance/100; d.Moved {
		kernels.AddScaled(d.trial, m.stride(step[:parameters]), step)
	}
}

// endLevel frees the environments, or goes on to less drift, or back to the best level.
func (m *ude) endLevel(d *descent) {
	if !m.released(d) {
		d.Pooled = false
		m.openSpreads(&d.belief, int(d.Sites))
		d.enter(d.Level)
		return
	}
	// Where less drift fits far worse, as with chaos, still less will not help.
	hopeless := !(d.score() < d.kept.score()+d.Values)
	better := d.score() < d.kept.score()
	if better || d.Last && kernels.Finite(d.Loss) {
		d.kept = d.clone()
	}
	switch bottom := int(d.Level) == len(drifts)-1; {
	case d.Last || better && bottom || !kernels.Finite(d.kept.Loss):
		d.point, d.Done = d.kept.clone(), true
	case bottom || hopeless:
		d.point, d.Last = d.kept.clone(), true
		d.enter(d.Level)
	default:
		d.enter(d.Level + 1)
	}
}
