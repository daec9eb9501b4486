package neural

import (
	"math/rand/v2"

	"condp/internal/autodiff"
	"condp/model/internal/attention"
	"condp/model/internal/filter"
	"condp/model/internal/flat"
)

// elboTargets is how many points after t₀ an episode rolls out to.
const elboTargets = 3

// An episode is a window with the filter's belief at each of its points.
type episode struct {
	attention.Context
	track      *filter.Track
	env        int
	means, sds [][]float32
	t0         int // the point that ends the context
}

// elbo returns the negative of (8) for each episode and state, and adds its
// gradient. precision is that of a code. As in any neural process, the control
// is drawn given the targets too, and the KL term ties that to the context alone.
func (g *graph[T]) elbo(codeGrads, codes []T, precision []float32, episodes []episode, r *rand.Rand) float64 {
	lanes := len(episodes)
	envs := g.List(lanes)
	sure, sureValues := g.Const(g.codeSize, lanes)
	shown, shownValues := g.Const(g.codeSize, lanes)
	anchor, anchors := g.blank(lanes)
	spread, spreads := g.blank(lanes)
	g.contexts = attention.Resized(g.contexts, 2*lanes)
	for lane, e := range episodes {
		envs[lane], g.contexts[lane], g.contexts[lanes+lane] = e.env, e.Part(0, e.t0+1), e.Part(0, len(e.Times))
		attention.SetLane(sureValues, lane, lanes, precision)
		for k, show := 0, r.Float64() >= withheldShare; show && k < g.codeSize; k++ {
			shownValues[k*lanes+lane] = 1
		}
		for i, v := range e.means[e.t0] {
			anchors[g.place(i, lane, lanes)], spreads[g.place(i, lane, lanes)] = T(v), T(e.sds[e.t0][i])
		}
	}

	code := g.codes(codes, envs)
	read, _ := g.Encode(&g.encoder, g.contexts[lanes:], code)
	posterior := g.Fuse(read, attention.Opinion{Mean: code, Precision: sure})
	read, summary := g.Encode(&g.encoder, g.contexts[:lanes], g.Mul(code, shown))
	prior := g.Fuse(read, attention.Opinion{Mean: g.Mul(code, shown), Precision: g.Mul(sure, shown)})
	u, controlKL := g.DrawControl(prior, posterior, r)

	shift, widen := g.encodeInitial(anchor, spread, summary)
	factor := g.Exp(widen)
	z := g.Draw(g.AddMul(anchor, spread, shift), g.Mul(spread, factor), r)
	startKL := g.Sum(g.Combine([]T{0.5, 0.5, -1}, g.Mul(shift, shift), g.Shift(g.Mul(factor, factor), -1), widen))

	// A grid's points count as one value together, or the KL term would vanish.
	perPoint := 1 / T(g.Space.Points())
	loss := g.Finish(g.Combine([]T{perPoint, perPoint, 1}, g.rollout(z, u, episodes), startKL, controlKL), 1/float64(lanes*g.States))
	if codeGrads != nil {
		g.AddCodeGrads(codeGrads, envs, code)
	}
	return loss
}

// rollout records (6) and (7) from z, and returns the targets' negative
// log-likelihood up to a constant.
func (g *graph[T]) rollout(z, u autodiff.Var, episodes []episode) autodiff.Var {
	lanes := len(episodes)
	_, columns := g.Shape(z)
	measurement := g.Spread(g.Exp(g.Scale(2, g.Var(g.measurement))), columns)
	drift := g.Spread(g.Exp(g.Scale(2, g.Var(g.drift))), columns)
	loss := g.Filled(1, 1, 0)
	for ahead := 1; ahead <= elboTargets; ahead++ {
		target, targets := g.blank(lanes)
		mask, masks := g.blank(lanes)
		elapsed, times := g.blank(lanes)
		g.spans = attention.Resized(g.spans, lanes)
		for lane, e := range episodes {
			k := e.t0 + ahead
			if g.spans[lane] = 0; k >= len(e.Times) {
				continue
			}
			g.spans[lane] = e.Times[k] - e.Times[k-1]
			for i, v := range g.At(e.track, k) {
				if at := g.place(i, lane, lanes); !flat.Missing(v) {
					targets[at], masks[at], times[at] = T(v), 1, T(e.Times[k]-e.Times[e.t0])
				}
			}
		}
		z = g.solve(z, u)
		miss, variance := g.Sub(z, target), g.AddMul(measurement, drift, elapsed)
		loss = g.Add(loss, g.Sum(g.Mul(mask, g.AddMul(g.Log(variance), g.Mul(miss, miss), g.Inverse(variance)))))
	}
	return g.Scale(0.5, loss)
}
