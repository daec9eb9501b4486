package sindy

import (
	"fmt"

	"condp/internal/kernels"
)

const (
	// burstLength is the number of times in a burst. Seven give a difference of order 6, which
	// allows steps long enough that float32 rounding does not swamp it.
	burstLength = 7

	// stepsPerScale sets the step within a burst. Rounding error falls with the step and truncation
	// error grows with its sixth power; for motion that takes one time scale, both are near 1e-5 or
	// less at this step.
	stepsPerScale = 8
)

// Anchors returns the middles of n equal parts of [from, to]. Middles avoid the first instants of a
// trajectory, whose transients are often too fast to differentiate.
func Anchors(from, to float64, n int) []float64 {
	anchors := make([]float64, max(n, 0))
	for i := range anchors {
		anchors[i] = from + (to-from)*(float64(i)+0.5)/float64(n)
	}
	return anchors
}

// Plan returns the ascending times at which [Bursts] needs states: seven evenly spaced ones from
// each anchor on. Anchors must ascend strictly. Scale is a positive time over which the state
// changes little, such as the usual gap between observations. A burst lasts less than scale, and is
// shortened if it would otherwise reach the next anchor.
func Plan(anchors []float64, scale float64) []float64 {
	times := make([]float64, 0, burstLength*len(anchors))
	for i, anchor := range anchors {
		step := scale / stepsPerScale
		if i+1 < len(anchors) {
			step = min(step, (anchors[i+1]-anchor)/burstLength)
		}
		for j := range burstLength {
			times = append(times, anchor+float64(j)*step)
		}
	}
	return times
}

// Middles returns the times at which [Bursts] yields states.
func Middles(times []float64) (middles []float64) {
	for first := 0; first+burstLength <= len(times); first += burstLength {
		middles = append(middles, times[first+burstLength/2])
	}
	return middles
}

// Bursts differentiates a trajectory whose times come in groups of seven close ones, as those of
// [Plan] do. Each group yields the state and rate at its middle time. Any dense trajectory will do as
// well: the spacing need not be even, and times left over at the end are ignored.
type Bursts struct{}

// Differentiate implements [Differentiator].
func (Bursts) Differentiate(t Trajectory) (states, rates []float64, err error) {
	if len(t.Times) < burstLength {
		return nil, nil, fmt.Errorf("a trajectory has %d times, and a derivative needs %d", len(t.Times), burstLength)
	}
	if len(t.States)%len(t.Times) != 0 {
		return nil, nil, fmt.Errorf("%d values do not make a state for each of %d times", len(t.States), len(t.Times))
	}
	for i, time := range t.Times {
		if !kernels.Finite(time) || i > 0 && time <= t.Times[i-1] {
			return nil, nil, fmt.Errorf("times must be finite and ascend strictly, but time %d is %g", i, time)
		}
	}
	size, bursts := len(t.States)/len(t.Times), len(t.Times)/burstLength
	states, rates = make([]float64, bursts*size), make([]float64, bursts*size)
	for b := range bursts {
		first := b * burstLength
		middle, rate := states[b*size:][:size], rates[b*size:][:size]
		copy(middle, t.States[(first+burstLength/2)*size:])
		for j, weight := range slopeWeights(t.Times[first:][:burstLength]) {
			// Differences from the middle state give a constant channel a rate of exactly zero.
			for i, value := range t.States[(first+j)*size:][:size] {
				rate[i] += weight * (value - middle[i])
			}
		}
	}
	return states, rates, nil
}

// slopeWeights returns the slope of each Lagrange basis polynomial at the middle time. The middle's
// own weight stays zero, as it would multiply a difference of zero.
func slopeWeights(times []float64) (weights [burstLength]float64) {
	const middle = burstLength / 2
	for j := range weights {
		if j == middle {
			continue
		}
		weights[j] = 1 / (times[j] - times[middle])
		for k, time := range times {
			if k != j && k != middle {
				weights[j] *= (times[middle] - time) / (times[j] - time)
			}
		}
	}
	return weights
}
