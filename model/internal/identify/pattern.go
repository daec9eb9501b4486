package identify

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"condp/internal/censor"
	"condp/model"
)

// A Pattern is what a law's residuals show beside noise.
type Pattern struct {
	// Found reports that some channel's are not independent, and that this matters.
	Found bool
	// Excess is the greatest part of a channel's residuals that is not noise, and Size the greatest whole, as shares of its spread.
	Excess, Size float64
	// dependence is how many successive residuals are worth one independent one.
	dependence float64
}

// PatternOf looks for one in the residuals of some environments. Differences of successive residuals give the variance
// of their noise (von Neumann, Annals of Mathematical Statistics 12, 1941). The sums of blocks of them, of any length, must then vary no more than noise's do.
func PatternOf(envs [][]model.Residual, spreads []float64) (p Pattern) {
	const chance, matters, fewest = 1e-3, 0.05, 8
	runs, misses, counts := make([][][]float64, len(spreads)), make([]float64, len(spreads)), make([]float64, len(spreads))
	for _, residuals := range envs {
		last := make([]int, len(spreads))
		for _, r := range residuals {
			c := r.Channel
			if math.IsNaN(r.Predicted) {
				return Pattern{Found: true, Excess: math.Inf(1), Size: math.Inf(1), dependence: 1}
			} else if r.Outlier {
				continue
			}
			if last[c] != r.Trajectory+1 {
				last[c], runs[c] = r.Trajectory+1, append(runs[c], nil)
			}
			run := &runs[c][len(runs[c])-1]
			miss := censor.Nearest(r.Value, r.Predicted) - r.Predicted
			*run, misses[c], counts[c] = append(*run, r.Z), misses[c]+miss*miss, counts[c]+1
		}
	}
	var values, independent float64
	for c, own := range runs {
		if !(spreads[c] > 0) || counts[c] == 0 {
			continue
		}
		noise, pairs := 0.0, 0.0
		for _, run := range own {
			for k := 1; k < len(run); k++ {
				noise, pairs = noise+(run[k]-run[k-1])*(run[k]-run[k-1])/2, pairs+1
			}
		}
		variance, _ := blockVariance(own, 1)
		noise /= pairs
		correlation, size := max(1-noise/variance, 0), math.Sqrt(misses[c]/counts[c])/spreads[c]
		found, dependence := correlation > matters && distuv.UnitNormal.Survival(correlation*math.Sqrt(pairs)) < chance/float64(len(runs)), 1.0
		for length := 4; ; length *= 2 {
			ofBlocks, blocks := blockVariance(own, length)
			if blocks < 3 {
				break
			}
			ratio := ofBlocks / noise
			if (ratio-1)/float64(length) > matters && (distuv.ChiSquared{K: blocks}).Survival(blocks*ratio) < chance/float64(4*len(runs)) {
				found = true
			}
		}
		p.Size = max(p.Size, size)
		if found {
			p.Found, p.Excess = p.Found || size > roundingError, max(p.Excess, size*math.Sqrt(correlation))
			dependence = min((1+correlation)/(1-correlation), max(counts[c]/fewest, 1))
		}
		values, independent = values+counts[c], independent+counts[c]/dependence
	}
	p.dependence = max(values, 1) / max(independent, 1)
	return p
}

// blockVariance returns the mean square of the sums of blocks of a length, over that length, and their number.
func blockVariance(runs [][]float64, length int) (variance, blocks float64) {
	for _, run := range runs {
		for ; len(run) >= length; run = run[length:] {
			sum := 0.0
			for _, z := range run[:length] {
				sum += z
			}
			variance, blocks = variance+sum*sum/float64(length), blocks+1
		}
	}
	return variance / blocks, blocks
}
