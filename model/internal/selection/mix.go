package selection

import (
	"math"

	"condp/internal/kernels"
	"condp/model"
)

// A guess is the forecast of one value. Its mean is NaN if it failed.
type guess struct {
	Mean  float64
	State float64 // the variance of the state
	Noise float64 // and what a measurement adds
}

var noGuess = guess{math.NaN(), math.NaN(), math.NaN()}

// guessOf returns value i of a forecast.
func guessOf(f model.Forecast, i int) guess {
	return guess{f.Mean[i], f.StateSD[i] * f.StateSD[i], f.Noise(i) * f.Noise(i)}
}

func (g guess) variance() float64 { return g.State + g.Noise }

// A member keeps its whole share up to so many times the least variance.
const tolerated = 9

// weigh tells use each member's share in one value. A member that is far less sure than the
// surest loses its share, as it has usually run away.
func weigh(shares []float64, of func(member int) guess, use func(member int, share float64)) {
	least := math.Inf(1)
	for i, share := range shares {
		if g := of(i); share > 0 && g.variance() < least {
			least = g.variance()
		}
	}
	for i, share := range shares {
		if g := of(i); share > 0 && kernels.Finite(g.Mean) {
			trust := min(tolerated*least/g.variance(), 1)
			use(i, share*trust*trust)
		} else if kernels.Finite(least) {
			use(i, 0)
		}
	}
}

// mix returns the guess of a mixture, whose members' disagreement adds to its variance.
func mix(shares []float64, of func(member int) guess) guess {
	var b blender
	weigh(shares, of, func(i int, share float64) { b.add(share, of(i)) })
	return b.guess()
}

// giveWay moves a guess that has failed, or whose standard deviation is over the span of its channel,
// towards a reserve's. As nothing has vouched for that one, its 95% band is at least about as wide as the span.
func giveWay(g, reserve guess, span float64) guess {
	trust := min(max(span*span, tolerated*reserve.variance())/g.variance(), 1)
	if !kernels.Finite(reserve.Mean) {
		return g
	} else if !kernels.Finite(trust + g.Mean) {
		trust = 0
	}
	reserve.State = max(reserve.State, span*span/16)
	var b blender
	b.add(1-trust*trust, reserve) // first, or the rounding of a huge mean would swamp it
	b.add(trust*trust, g)
	return b.guess()
}

// A blender sums guesses by their shares.
type blender struct {
	sum   guess // its mean is one already
	total float64
}

func (b *blender) add(share float64, g guess) {
	if share > 0 && kernels.Finite(g.Mean) {
		shift := g.Mean - b.sum.Mean
		b.total += share
		b.sum.Mean += shift * share / b.total
		b.sum.State += share * (g.State + shift*(g.Mean-b.sum.Mean))
		b.sum.Noise += share * g.Noise
	}
}

func (b *blender) guess() guess {
	if b.total == 0 {
		return noGuess
	}
	return guess{b.sum.Mean, b.sum.State / b.total, b.sum.Noise / b.total}
}
