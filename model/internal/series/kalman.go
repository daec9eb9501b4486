package series

import (
	"math"

	"condp/internal/kernels"
	"condp/model/internal/stored"
)

// The states that come before the regressors' coefficients.
const (
	level = iota
	slope
	transient
	drift
	fixed
)

// A belief is a Gaussian over the states. Its covariance is in units of the series' variance. That is a whole square, which the
// vector kernels take in one call, and is symmetric to the last bit, as only its upper triangle is stored.
type belief struct{ mean, covariance []float64 }

func triangle(n int) int { return n * (n + 1) / 2 }

// row returns the covariances of state i with itself and those after it.
func (b belief) row(i int) []float64 {
	n := len(b.mean)
	return b.covariance[i*n+i:][:n-i]
}

// mirror copies the rows of the first so many states to their columns.
func (b belief) mirror(states int) {
	n := len(b.mean)
	for i := range states {
		column := b.covariance[i*n+i:]
		for j, v := range column[:n-i] {
			column[j*n] = v
		}
	}
}

// times sets dst to the covariance times g.
func (b belief) times(dst, g []float64) {
	kernels.Affine(dst, g, b.covariance, nil, 1, len(g), len(g), kernels.Set)
}

// addOuter adds factor·v·vᵀ to the covariance. room is twice as long as v.
func (b belief) addOuter(factor float64, v, room []float64) {
	n, root := len(v), math.Sqrt(math.Abs(factor))
	left, right, signed := room[:n], room[n:][:n], math.Copysign(root, factor)
	for i, own := range v {
		left[i], right[i] = signed*own, root*own
	}
	kernels.Affine(b.covariance, left, right, nil, n, 1, n, kernels.Accumulate)
}

// A move is the exact solution of the states' equations over some steps. The slope is an
// Ornstein–Uhlenbeck process, and the level its integral (Särkkä and Solin 2019, section 6.2).
type move struct {
	steps                    float64
	reach                    float64 // how far a unit of slope takes the level
	slopeKept, transientKept float64
	// The process noise: the variances of the states, and the level's covariance with the slope.
	level, slope, transient, cross float64
}

func newMove(f *stored.Filter, steps float64) move {
	lost, faded := -math.Expm1(-steps/f.SlopeTime), -math.Expm1(-steps/f.TransientTime)
	tau, stationary := f.SlopeTime, f.Slope*f.SlopeTime/2
	return move{
		steps: steps, reach: tau * lost, slopeKept: 1 - lost, transientKept: 1 - faded,
		level:     f.Level*steps + stationary*tau*tau*max(2*(steps/tau-lost)-lost*lost, 0),
		cross:     stationary * tau * lost * lost,
		slope:     stationary * lost * (2 - lost),
		transient: f.Transient * f.TransientTime / 2 * faded * (2 - faded),
	}
}

// apply takes the first states of x through the move.
func (m *move) apply(x []float64) {
	x[level] += m.reach*x[slope] + m.steps*x[drift]
	x[slope] *= m.slopeKept
	x[transient] *= m.transientKept
}

// pullBack is the transpose of apply.
func (m *move) pullBack(g []float64) {
	g[slope] = m.slopeKept*g[slope] + m.reach*g[level]
	g[transient] *= m.transientKept
	g[drift] += m.steps * g[level]
}

// advance is the Kalman filter's prediction. wander has the variance that each regressor's coefficient gains in a step.
func (b belief) advance(m *move, wander []float64) {
	m.apply(b.mean)
	l, s, t, d := b.row(level), b.row(slope), b.row(transient), b.row(drift)
	// The level's new row is its covariance with the old states, and is then moved like them.
	old := [fixed]float64{
		l[0] + m.reach*l[1] + m.steps*l[3], l[1] + m.reach*s[0] + m.steps*s[2],
		l[2] + m.reach*s[1] + m.steps*t[1], l[3] + m.reach*s[2] + m.steps*d[0],
	}
	m.apply(old[:])
	l[0], l[1], l[2], l[3] = old[0]+m.level, old[1]+m.cross, old[2], old[3]
	s[0], s[1], s[2] = s[0]*m.slopeKept*m.slopeKept+m.slope, s[1]*m.slopeKept*m.transientKept, s[2]*m.slopeKept
	t[0], t[1] = t[0]*m.transientKept*m.transientKept+m.transient, t[1]*m.transientKept
	for j, rate := range wander {
		l[fixed+j] += m.reach*s[fixed-slope+j] + m.steps*d[fixed-drift+j]
		s[fixed-slope+j] *= m.slopeKept
		t[fixed-transient+j] *= m.transientKept
		b.covariance[(fixed+j)*(len(b.mean)+1)] += rate * m.steps
	}
	b.mirror(drift)
}
