package residual

import "math"

// RankedScore is the continuous ranked probability score of a Gaussian forecast that misses by
// so much: its absolute error, less a credit for an honest spread.
func RankedScore(miss, sd float64) float64 {
	z := miss / sd
	return sd * (z*math.Erf(z/math.Sqrt2) + (math.Sqrt2*math.Exp(-z*z/2)-1)/math.SqrtPi)
}
