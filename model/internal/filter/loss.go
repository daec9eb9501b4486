package filter

import "math"

// knee is the squared residual at which the loss turns from a parabola into a
// line (a pseudo-Huber loss). A Gaussian would let one stray value drag the fit.
// A Student-t would give up on the rare fast transients that decide a forecast.
const knee = 4

// PseudoHuber returns the negative log-likelihood of a squared, standardised
// residual, up to a constant.
func PseudoHuber(square float64) float64 { return knee * (math.Sqrt(1+square/knee) - 1) }

// Trust returns the weight that turns PseudoHuber into least squares near square:
// twice its derivative.
func Trust(square float64) float64 { return 1 / math.Sqrt(1+square/knee) }
