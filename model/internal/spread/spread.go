// Package spread brings joint draws into line with the band of their forecast.
package spread

import (
	"math"
	"math/rand/v2"

	"condp/model"
)

// FewestDraws is how many it takes to measure their spread.
const FewestDraws = 64

// Match gives each value of the draws f's mean and spread: by shrinking, or by adding a random walk along the times, which ascend.
func Match(draws [][]float64, f model.Forecast, times int, r *rand.Rand) {
	// memory is the most that one time's added deviation keeps of the last one's.
	const memory = 0.99
	width := len(f.Mean) / times
	walks, added := make([]float64, len(draws)*width), make([]float64, width)
	for i, mean := range f.Mean {
		var average, squares, count float64
		for _, draw := range draws {
			if v := draw[i]; !math.IsNaN(v) {
				count++
				shift := v - average
				average += shift / count
				squares += shift * (v - average)
			}
		}
		have, want := math.Sqrt(squares/max(count, 1)), f.StateSD[i]
		gain, lacking := 1.0, 0.0
		if have > want {
			gain = want / have
		} else if want > have {
			lacking = math.Sqrt(want*want - have*have)
		}
		kept := 0.0
		if before := added[i%width]; before > 0 {
			kept = min(min(before, lacking)/max(before, lacking), memory)
		}
		added[i%width] = lacking
		for s, draw := range draws {
			walk := &walks[s*width+i%width]
			*walk = kept**walk + math.Sqrt(1-kept*kept)*r.NormFloat64()
			if math.IsNaN(draw[i]) { // it diverged, while the mean did not
				draw[i] = mean + want**walk
			} else {
				draw[i] = mean + gain*(draw[i]-average) + lacking**walk
			}
		}
	}
}
