package filter

import "math"

// freedom is that of the Student-t likelihood. Its heavy tails keep a long gap
// that is half a cycle off from dragging the whole fit.
const freedom = 5

// Surprise returns the negative log-likelihood of a squared, standardised
// residual, up to a constant.
func Surprise(square float64) float64 { return (freedom + 1) / 2 * math.Log(1+square/freedom) }

// Trust returns the weight that turns Surprise into least squares near square:
// twice its derivative.
func Trust(square float64) float64 { return (freedom + 1) / (freedom + square) }
