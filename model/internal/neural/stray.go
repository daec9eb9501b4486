package neural

import (
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"

	"condp/model/internal/filter"
)

// A stray is how much worse a context follows the field than the training data did, as when its
// environment differs in a way that no code can express, or is noisier. The error is taken for a
// fractional Brownian motion. Over k mean gaps its variance is variance·k^power, and with ρ the
// correlation of successive innovations,
//
//	power = 1 + log₂(1 + ρ)
//
// which is 0 for noise in the measurements, 1 for a random walk and 2 for a wrong rate.
type stray struct{ variance, power float64 }

// over returns the variance at so many mean gaps from the nearest measurement.
func (s stray) over(gaps float64) float64 { return s.variance * math.Pow(max(gaps, 1), s.power) }

// findStrays sets that of each answer, from the latest of its context.
func (p *predictor) findStrays(answers []*answer) {
	latest := make([]filter.Track, len(answers))
	for i, a := range answers {
		latest[i] = p.latest(a.track)
	}
	p.use(job{weights: p.weights})
	p.run(pointers(latest), func(first int, group []*filter.Track) {
		for i, t := range group {
			a := answers[first+i]
			for c := range p.Space.Channels { // a misfit soon spreads from the worst to the others
				if s := p.strayOf(t, c); s.variance > a.stray.variance {
					a.stray = s
				}
			}
		}
	})
}

// strayOf returns that of one channel of a filtered track. It goes by medians, so one wild value changes nothing.
func (p *predictor) strayOf(t *filter.Track, channel int) stray {
	innovations, variances := t.Innovations(channel)
	n := len(innovations)
	if n == 0 {
		return stray{}
	}
	const medianSquare = 0.455 // of a standard normal variable
	typical := func(scale func(i int) float64) float64 {
		squares := lo.Map(innovations, func(v float64, i int) float64 { return v * v / scale(i) })
		slices.Sort(squares)
		return squares[(n-1)/2] / medianSquare
	}
	band := float64(p.weights[p.bandScale.Offset])
	inflation := typical(func(i int) float64 { return band * band * variances[i] })
	if !(inflation > poorFit) {
		return stray{}
	}
	correlation, before, after := 0.0, innovations[:n-1], innovations[1:]
	if size := floats.Norm(before, 2) * floats.Norm(after, 2); size > 0 {
		correlation = floats.Dot(before, after) / size
	}
	return stray{
		variance: (1 - poorFit/inflation) * typical(func(int) float64 { return 1 }),
		power:    1 + math.Log2(1+max(correlation, -0.5)),
	}
}

// gapsAway returns how many mean gaps a time lies from the nearest of a track's.
func (m *process) gapsAway(t *filter.Track, time float64) float64 {
	next, _ := slices.BinarySearch(t.Times, time)
	return min(math.Abs(t.Times[min(next, len(t.Times)-1)]-time), math.Abs(time-t.Times[max(next-1, 0)])) / m.Gap
}
