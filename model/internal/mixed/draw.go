package mixed

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"condp/model"
	"condp/numerics/kernels"
)

// An account is a member's forecast of a query, with all that went into it.
type account struct {
	*member
	guesses   []guess
	trace     *trace
	beliefs   []belief // at each time, if the query wants draws or the time lies within the context
	spread    *mat.Dense
	inflation float64
}

// draw returns joint draws of a query's states, in the user's units. Each follows one member. Members count by
// the least that they do at any time, and so the draws are then brought to the mean and spread of f.
func (e *ensemble) draw(q model.Query, accounts []account, f model.Forecast) [][]float64 {
	shares := slices.Clone(e.shares)
	for i := range f.Mean {
		weigh(e.shares, func(j int) guess { return accounts[j].guesses[i] }, func(j int, share float64) { shares[j] = min(shares[j], share) })
	}
	if floats.Sum(shares) == 0 {
		shares = e.shares
	}
	bounds := floats.CumSum(make([]float64, len(shares)), shares)
	draws := make([][]float64, q.Draws)
	for s := range draws {
		// The environment's own stream makes its trajectories share a member and its coordinates.
		env, own := q.Key.At(s).Rand(), q.Key.With(q.Context.Name).At(s).Rand()
		j, _ := slices.BinarySearch(bounds, (1-env.Float64())*bounds[len(bounds)-1])
		draws[s] = accounts[j].draw(env, own)
	}
	for i, mean := range f.Mean {
		var drawn blender
		for j, share := range shares {
			drawn.add(share, accounts[j].guesses[i])
		}
		g := drawn.guess()
		for _, draw := range draws {
			if draw[i] = mean + f.StateSD[i]*(draw[i]-g.mean)/math.Sqrt(g.state); !kernels.Finite(draw[i]) {
				draw[i] = mean
			}
		}
	}
	return draws
}

// draw returns one draw of the channels at each time, from the linearised model. It simulates the filter's
// error under fresh noise, and takes from that what the smoother would: what is left is a draw of the smoother's.
func (a account) draw(env, own *rand.Rand) []float64 {
	n, channels, t := a.states, len(a.channels), a.trace
	values := slices.Repeat([]float64{math.NaN()}, len(a.guesses))
	if a.spread == nil {
		return values
	}
	normals := make([]float64, a.weights)
	for p := range normals {
		normals[p] = env.NormFloat64()
	}
	move, miss, next := timesTransposed(a.spread, normals), make([]float64, n), make([]float64, n)
	for i := range miss {
		miss[i] = math.Sqrt(a.noise[startNoise][i]) * own.NormFloat64()
	}
	var innovations []float64
	for _, done := range t.ticks {
		switch done.event {
		case stepped:
			s := stepNumbers{t.numbers[done.data:], n}
			for i := range next {
				next[i] = dot(miss, s.transition()[i*n:])
			}
			for k := range stages {
				for j, z := range s.state(k) {
					push := math.Sqrt(t.exposure(k, done.span)*a.driftOf(j, z)) * own.NormFloat64()
					for i := range next {
						next[i] += s.response(k)[i*n+j] * push
					}
				}
			}
			miss, next = next, miss
		case measured:
			c, gain := done.index, t.numbers[done.data:][:n]
			scatter := done.span * done.span * (1 - gain[c])
			miss[c] += math.Sqrt(max(scatter-a.scatterOf(c, t.numbers[done.data+n]), 0)) * own.NormFloat64() // the jump that a wild value allowed for
			innovation := miss[c] + math.Sqrt(max(scatter, 0))*own.NormFloat64()
			addScaled(miss, -innovation, gain)
			innovations = append(innovations, innovation/done.span)
		case asked:
			copy(values[done.index*channels:][:channels], miss)
		}
	}
	a.smooth(t, innovations, 1, func(done tick, after *hindsight, _ []float64, _ float64) {
		for c := 0; c < channels && done.event == asked; c++ {
			b, i := a.beliefs[done.index], done.index*channels+c
			for j, pull := range after.pull {
				values[i] -= b.covariance[c*n+j] * pull[0]
			}
			values[i] = a.guesses[i].mean + math.Sqrt(a.inflation)*(values[i]+dot(b.slopes[c], move))
		}
	})
	return values
}
