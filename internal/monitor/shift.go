// Package monitor judges the environments of a fleet by their residuals and their silences. docs/assessment.md states its rules.
package monitor

import (
	"math"
	"slices"

	"condp/internal/stats"
)

const (
	// A value is wild beyond so many standard deviations, as one in 370 is by chance.
	wild = 3
	// Lasting is how many wild values in a row are no longer slips.
	Lasting = 3
	// Page's cumulative sum (Biometrika 41, 1954) forgives each value its allowance, and is
	// alarmed at a height that Gaussian noise reaches once in about 400,000 values.
	allowance, alarm = 1, 6
)

// Wild reports whether a residual, in standard deviations, is too large for noise.
func Wild(z float64) bool { return math.Abs(z) > wild }

// Steps reports whether a channel has made a step and stayed there. It takes the errors of a forecast from
// before the step, plain and in standard deviations: of the first [Lasting] values, and then of the latest as many.
func Steps(errors, zs []float64) bool {
	// One of the first may be less than wild, as on the quiet day of a week.
	const leastZ, leastShare, stays = 1.5, 0.25, 0.5 // the last two are shares of the step
	step := stats.Median(errors[:Lasting])
	for i, miss := range errors[:Lasting] {
		if !(math.Abs(zs[i]) > leastZ && miss/step > leastShare) {
			return false
		}
	}
	return Wild(stats.Median(zs[:Lasting])) && stats.Median(errors[Lasting:])/step > stays
}

// Creeps returns the index from which successive residuals have leant to one side for too long, or -1 if they no longer do.
func Creeps(zs []float64) int {
	for _, side := range [...]float64{-1, 1} {
		sum, from := 0.0, 0
		for i, z := range zs {
			sum += min(max(side*z, -wild), wild) - allowance
			if !(sum > 0) {
				sum, from = 0, i+1
			}
		}
		if sum > alarm && side*stats.Median(zs[len(zs)-Lasting:]) > allowance {
			return from
		}
	}
	return -1
}

// Strays returns the index from which all the residuals are wild, or -1 unless that lasts.
func Strays(zs []float64) int {
	from := len(zs)
	for from > 0 && Wild(zs[from-1]) {
		from--
	}
	if len(zs)-from < Lasting {
		return -1
	}
	return from
}

// Patience returns how long a recording with these ascending times may be silent: three of its usual gaps, and more
// than its longest, so that a weekend is none. With one time, its usual gap is the fleet's.
func Patience(times []float64, fleetGap float64) float64 {
	const usualGaps, longestGaps = 3, 1.5
	times = slices.Compact(slices.Clone(times))
	gaps := []float64{fleetGap}
	if len(times) > 1 {
		gaps = nil
		for i, time := range times[1:] {
			gaps = append(gaps, time-times[i])
		}
	}
	slices.Sort(gaps)
	// The very longest may have been an outage.
	return max(usualGaps*stats.Median(gaps), longestGaps*gaps[max(len(gaps)-2, 0)])
}
