package residual

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"condp/internal/censor"
)

// A censored value enters by the probability of its range R, and any value may be known to lie in a range A, by whose
// probability its likelihood is then divided. These are Beal's methods M2, M3 and M4 (Journal of Pharmacokinetics and
// Pharmacodynamics 28, 2001). With ε the standardised error, and R a point for a measured value,
//
//	cost = −log P(R) + log P(A)      slope by z = E[ε|R] − E[ε|A]      curvature = Var[ε|A] − Var[ε|R]
//
// A Gaussian measurement with that slope and curvature stands in for the value. In Kalman's update it gives the exact mean and
// covariance of the state given R.

// leastInformation keeps the stand-in of a limit that says nothing finite.
const leastInformation = 1e-12

// A Match is what a value says, in standard deviations of its difference.
type Match struct {
	Cost               float64 // as in [Comparison.Cost]
	Slope, Information float64
	// Remainder is what the stand-in lacks of twice the likelihood's slope by the logarithm of the variance. It is zero unless there is an A.
	Remainder float64
}

// Z returns the stand-in's difference, in its own standard deviations. It is near zero for a limit
// that the prediction clearly keeps to, and near the distance to one that it clearly breaks.
func (m Match) Z() float64 { return m.Slope / math.Sqrt(m.Information) }

// Ranged reports whether the value is censored, or has an A.
func (c Comparison) Ranged() bool { return c.side != censor.None || c.allowed != censor.None }

// CompareWithin is [Model.Compare] for a value whose A is the range of allowed, if that is censored.
func (m Model) CompareWithin(allowed, y, h, variance float64) Comparison {
	c := m.Compare(y, h, variance)
	side, limit := censor.Split(allowed)
	if always := m.Log && !m.Logged && limit <= 0; side != censor.None && !always {
		c.allowed, c.bound = side, m.Compare(limit, h, variance).Difference
	}
	return c
}

// Match takes the standard deviation of the difference.
func (c Comparison) Match(sd float64) Match {
	z := c.Difference / sd
	own, all := censor.Part{Mean: z}, censor.Beyond(c.allowed, c.bound/sd)
	switch {
	case c.side == censor.None:
		own.LogProbability = -z*z/2 - math.Log(sd) - c.Jacobian - logRootTwoPi
	case c.allowed == censor.None:
		own = censor.Beyond(c.side, z)
	default:
		own = censor.Between(z, c.bound/sd)
	}
	slope := own.Mean - all.Mean
	return Match{all.LogProbability - own.LogProbability - logRootTwoPi, slope, max(all.Variance-own.Variance, leastInformation), 2 * all.Mean * slope}
}

var logRootTwoPi = math.Log(2*math.Pi) / 2

// rangeScore is [Comparison.Score] for the stand-in's z. g is half the variance's derivative by the prediction, over sd. It adds
// g·(E[ε²|R] − E[ε²|A]) to the slope, and a limit u moves 1 + g·u times as fast as it would under a constant variance.
func (c Comparison) rangeScore(sd, g float64) (score, information float64) {
	const least = 1e-4 // where the limit stands still
	m, pace := c.Match(sd), 1+g*c.Difference/sd
	information = max(pace*pace, least)
	if c.side == censor.None {
		information = 1 + 2*g*g
	}
	if m.Information == leastInformation {
		return m.Z(), 1
	}
	return (m.Slope + g*(m.Slope*m.Slope-m.Information+m.Remainder)) / math.Sqrt(m.Information), information
}

// Miss returns the difference, which is zero if the prediction lies in a censored value's range.
func (c Comparison) Miss() float64 {
	if float64(c.side)*c.Difference > 0 {
		return 0
	}
	return c.Difference
}

// Quantile returns that of a standard normal error to a side of u, for a share in (0, 1]. At a random share it is standard normal
// if the model is right, as a measured value's residual is (Dunn and Smyth, Journal of Computational and Graphical Statistics 5, 1996).
func Quantile(side censor.Side, u, share float64) float64 {
	sign := float64(side)
	p := share * distuv.UnitNormal.CDF(sign*u)
	if !(p > 0) { // so far out that all of the range lies at its limit
		return u
	}
	return sign * min(distuv.UnitNormal.Quantile(p), sign*u)
}
