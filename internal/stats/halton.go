package stats

import (
	"math"

	"condp/numerics/random"
)

// haltonBases are those of the first dimensions. Greater ones would need more draws to be even than a forecast has.
var haltonBases = [...]int{5, 2, 3, 7, 11, 13}

// EvenDimensions is how many [EvenNormal] has.
const EvenDimensions = len(haltonBases)

// EvenNormal returns one dimension of a numbered draw from a standard normal distribution. Successive draws cover that more
// evenly than independent ones. They are Halton's sequence, which the key shifts (Cranley and Patterson, SIAM Journal on Numerical Analysis 13, 1976).
func EvenNormal(key random.Key, draw, dimension int) float64 {
	const tail = 1e-12 // keeps the quantile finite
	base, share := haltonBases[dimension], float64(key.With("shift").At(dimension))/(1<<64)
	for digit := 1.0; draw > 0; draw /= base {
		digit /= float64(base)
		share += digit * float64(draw%base)
	}
	share -= math.Floor(share)
	return math.Sqrt2 * math.Erfinv(2*min(max(share, tail), 1-tail)-1)
}
