// Package residual holds the error models, which say how a measurement y may differ from its prediction h:
//
//	additive, proportional, combined   y ~ N(h, a + b·h²)
//	log                                log y ~ N(log h, b)
package residual

import (
	"math"

	"condp/internal/censor"
	"condp/model"
)

// A Form is what an error model has beside its variances.
type Form struct {
	Log    bool
	Logged bool // under Log, the measurements are logarithms already
	// Floor is the least standard deviation, or under Log the least prediction.
	Floor float64
	// SkipZeros leaves out a zero that is predicted exactly, as before a first dose. Where the
	// variance vanishes with h, such a value would make the likelihood unbounded.
	SkipZeros bool
}

// A Model is one channel's error model.
type Model struct {
	Form
	Additive, Proportional float64 // a and b
}

// Kind returns the model's name in the language of equations.
func (m Model) Kind() string {
	switch {
	case m.Log:
		return "log"
	case m.Proportional == 0:
		return "additive"
	case m.Additive == 0:
		return "proportional"
	}
	return "combined"
}

// Describe returns the model of a channel whose unit has a size.
func (m Model) Describe(size float64) model.Noise {
	return model.Noise{Kind: m.Kind(), Additive: size * math.Sqrt(m.Variance(0)), Proportional: math.Sqrt(m.Proportional)}
}

// Inflated returns the model with its variances times a factor.
func (m Model) Inflated(factor float64) Model {
	return Model{m.Form, factor * m.Additive, factor * m.Proportional}
}

// Variance returns that of a measurement, on its own scale, where h² is expected to be level.
func (m Model) Variance(level float64) float64 {
	if m.Log {
		return level * math.Expm1(m.Proportional) * math.Exp(m.Proportional)
	}
	return m.Additive + m.Proportional*level + m.Floor*m.Floor
}

// ZeroCost returns what a zero that was left out loses once its prediction is no longer exact. Without an additive
// part, it then lies 1/√b standard deviations away, however small the prediction. limit is that of outliers, or 0.
func (m Model) ZeroCost(limit float64) float64 {
	switch {
	case m.Additive > 0:
		return 0
	case limit > 0:
		return min(1/m.Proportional, limit*limit) / 2
	}
	return 1 / (2 * m.Proportional)
}

// A Comparison sets a measurement against its prediction, on the scale where the error is Gaussian.
type Comparison struct {
	Difference float64
	Slope      float64 // of that scale, at the prediction
	Variance   float64 // of the error alone
	Level      float64 // what b is multiplied by in it
	Jacobian   float64 // minus the logarithm of the scale's slope at the measurement
	growth     float64 // the variance's derivative by the prediction
	// The Difference of a censored value is that of its limit. bound is the same for the end of the range that is allowed.
	side, allowed censor.Side
	bound         float64
}

// Compare sets y, which may be censored, against a prediction with the mean h and a variance.
func (m Model) Compare(y, h, variance float64) Comparison {
	side, y := censor.Split(y)
	if !m.Log {
		level := h*h + variance
		return Comparison{Difference: y - h, Slope: 1, Variance: m.Variance(level), Level: level, growth: 2 * m.Proportional * h, side: side}
	}
	// Below the floor, and for a value that has no logarithm, the scale goes on along its tangent.
	above := max(h, m.Floor)
	c := Comparison{Difference: (y - h) / above, Slope: 1 / above, Variance: m.Proportional, Level: 1, Jacobian: math.Log(above), side: side}
	if m.Logged {
		c.Difference, c.Jacobian = y-math.Log(above)+(above-h)/above, 0
	} else if y > 0 {
		c.Difference, c.Jacobian = math.Log(y/above)+(above-h)/above, math.Log(y)
	}
	return c
}

// Cost returns the negative log-likelihood, without log(2π)/2, if the difference has the standard deviation sd.
func (c Comparison) Cost(sd float64) float64 {
	if c.Ranged() {
		return c.Match(sd).Cost
	}
	z := c.Difference / sd
	return z*z/2 + math.Log(sd) + c.Jacobian
}

// Score returns the cost's derivative by z, the difference in standard deviations, and Fisher's information
// on z. Both count that the variance follows the prediction, as in extended least squares.
func (c Comparison) Score() (score, information float64) {
	sd := math.Sqrt(c.Variance)
	z, g := c.Difference/sd, c.growth/(2*sd)
	if c.Ranged() {
		return c.rangeScore(sd, g)
	}
	return z + g*(z*z-1), 1 + 2*g*g
}

// OutlierCost is the cost of a value that is set aside, for lying beyond limit standard deviations. Its
// density falls as 1/|difference| and meets the Gaussian's at the limit, so it says nothing of the variance.
// A censored value has about the probability that it has there.
func (c Comparison) OutlierCost(limit float64) float64 {
	if c.side != censor.None {
		return limit * limit / 2
	}
	return limit*limit/2 + math.Log(math.Abs(c.Difference)/limit) + c.Jacobian
}
