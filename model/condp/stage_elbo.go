package condp

import (
	"math"
	"math/rand/v2"
	"slices"

	"condp/model"
	"condp/model/internal/filter"
	"condp/numerics/autodiff"
	"condp/numerics/random"
)

const (
	// elboTargets is how many points after t₀ an episode rolls out to.
	elboTargets = 3
	// fineRate is the learning rate of a weight of the field, or of a code, in its
	// standard deviations. Any more would undo the newton stage.
	fineRate = 10
)

// elboTask trains all parts together on the evidence lower bound (8).
type elboTask struct{ *process }

func (elboTask) Begin(*model.Params) {}

func (t elboTask) Bind(all []model.Window) model.Worker {
	return &elboWorker{encoderWorker: newEncoderWorker(t.process, all)}
}

func (elboTask) Revise(*model.Params, []float64) (bool, error) { return false, nil }

// An episode is a window with the filter's belief at each of its points.
type episode struct {
	context
	track      *filter.Track
	env        int
	means, sds [][]float32
	t0         int // the point that ends the context
}

type elboWorker struct {
	*encoderWorker
	episodes, batch []episode
	precision       []float32
}

func (w *elboWorker) Survey(p model.Params) model.Survey {
	survey := func(from windows) (loss model.Tally) {
		const batches = 4
		w.prepareEpisodes(from.fixedSample(w.recipe.surveyGaps), p)
		for i := 0; i < batches && len(w.episodes) > 0; i++ {
			w.graph.begin(p.Weights, nil)
			loss.Add(model.Tally{Sum: w.batchLoss(nil, p.Codes, w.stream.Reset(random.NewKey(0, "survey").At(i))), Count: 1})
		}
		return loss
	}
	if len(w.heldOut.tracks) > 0 {
		return model.Survey{HeldOut: survey(w.heldOut)}
	}
	return model.Survey{Training: survey(w.training)}
}

func (w *elboWorker) Prepare(p, rates, decays model.Params, key random.Key) {
	w.encoderWorker.Prepare(p, rates, decays, key)
	w.prepareEpisodes(w.training.sample(w.recipe.surveyGaps, key.With("episodes").Rand()), p)
	for i, spread := range w.memo(&p).spread {
		rates.Weights[i] = min(fineRate*spread, 1)
	}
	fill(rates.Weights[w.encoder.end:w.drift.End()], 1)
	for i := range rates.Codes {
		rates.Codes[i] = min(fineRate/float32(math.Sqrt(float64(w.precision[i%w.codeSize]))), 1)
	}
}

func (w *elboWorker) Gradient(grad, p model.Params, key random.Key, progress float64) float64 {
	// The simulated lessons go on, or the encoder would forget all but the few
	// training environments.
	w.encoderWorker.Gradient(grad, p, key.With("lessons"), progress)
	if len(w.episodes) == 0 {
		return 0
	}
	w.graph.begin(p.Weights, grad.Weights)
	return w.batchLoss(grad.Codes, p.Codes, w.stream.Reset(key))
}

func (w *elboWorker) prepareEpisodes(from windows, p model.Params) {
	w.precision, w.episodes = w.codePrecision(p), w.episodes[:0]
	w.use(job{weights: p.Weights})
	w.loss(from, p, func(first int, group []*filter.Track) {
		for i, t := range group {
			e := episode{context: w.context(t), track: t, env: from.envs[first+i]}
			for _, node := range t.Nodes {
				e.means, e.sds = append(e.means, slices.Clone(node.State)), append(e.sds, w.deviations(node.Covariance))
			}
			w.episodes = append(w.episodes, e)
		}
	})
}

// deviations returns the standard deviations in one of the filter's covariances.
func (e *engine) deviations(covariance []float64) []float32 {
	sds := make([]float32, e.width())
	for i := range sds {
		sds[i] = float32(math.Sqrt(max(covariance[e.filter.Diagonal(i)], 0)))
	}
	return sds
}

func (w *elboWorker) batchLoss(codeGrads, codes []float32, r *rand.Rand) float64 {
	w.batch = w.batch[:0]
	for range w.recipe.elboBatch {
		e := w.episodes[r.IntN(len(w.episodes))]
		e.t0 = r.IntN(len(e.times) - 1)
		w.batch = append(w.batch, e)
	}
	return w.graph.elbo(codeGrads, codes, w.precision, w.batch, r)
}

// elbo returns the negative of (8) for each episode and state, and adds its
// gradient. precision is that of a code. As in any neural process, the control
// is drawn given the targets too, and the KL term ties that to the context alone.
func (g *graph[T]) elbo(codeGrads, codes []T, precision []float32, episodes []episode, r *rand.Rand) float64 {
	lanes := len(episodes)
	envs := g.list(lanes)
	sure, sureValues := g.Const(g.codeSize, lanes)
	shown, shownValues := g.Const(g.codeSize, lanes)
	anchor, anchors := g.blank(lanes)
	spread, spreads := g.blank(lanes)
	g.contexts = resized(g.contexts, 2*lanes)
	for lane, e := range episodes {
		envs[lane], g.contexts[lane], g.contexts[lanes+lane] = e.env, e.part(0, e.t0+1), e.part(0, len(e.times))
		setLane(sureValues, lane, lanes, precision)
		for k, show := 0, r.Float64() >= withheldShare; show && k < g.codeSize; k++ {
			shownValues[k*lanes+lane] = 1
		}
		for i, v := range e.means[e.t0] {
			anchors[g.place(i, lane, lanes)], spreads[g.place(i, lane, lanes)] = T(v), T(e.sds[e.t0][i])
		}
	}

	code := g.codes(codes, envs)
	read, _ := g.encode(g.contexts[lanes:], code)
	posterior := g.fuse(read, opinion{code, sure})
	read, summary := g.encode(g.contexts[:lanes], g.Mul(code, shown))
	prior := g.fuse(read, opinion{g.Mul(code, shown), g.Mul(sure, shown)})
	logPrecision := g.Log(posterior.precision)
	u := g.draw(posterior.mean, g.Exp(g.Scale(-0.5, logPrecision)), r)
	controlKL := g.Add(g.crossEntropy(prior, posterior.mean, g.Inverse(posterior.precision)), g.Scale(0.5, g.Sum(g.Shift(logPrecision, -1))))

	shift, widen := g.encodeInitial(anchor, spread, summary)
	factor := g.Exp(widen)
	z := g.draw(g.AddMul(anchor, spread, shift), g.Mul(spread, factor), r)
	startKL := g.Sum(g.Combine([]T{0.5, 0.5, -1}, g.Mul(shift, shift), g.Shift(g.Mul(factor, factor), -1), widen))

	// A grid's points count as one value together, or the KL term would vanish.
	perPoint := 1 / T(g.shape.Points())
	loss := g.finish(g.Combine([]T{perPoint, perPoint, 1}, g.rollout(z, u, episodes), startKL, controlKL), 1/float64(lanes*g.states))
	if codeGrads != nil {
		g.addCodeGrads(codeGrads, envs, code)
	}
	return loss
}

// draw records a reparameterised sample.
func (g *graph[T]) draw(mean, sd autodiff.Var, r *rand.Rand) autodiff.Var {
	noise, values := g.Const(g.Shape(mean))
	for i := range values {
		values[i] = T(r.NormFloat64())
	}
	return g.AddMul(mean, sd, noise)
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
		g.spans = resized(g.spans, lanes)
		for lane, e := range episodes {
			k := e.t0 + ahead
			if g.spans[lane] = 0; k >= len(e.times) {
				continue
			}
			g.spans[lane] = e.times[k] - e.times[k-1]
			for i, v := range g.at(e.track, k) {
				if at := g.place(i, lane, lanes); !missing(v) {
					targets[at], masks[at], times[at] = T(v), 1, T(e.times[k]-e.times[e.t0])
				}
			}
		}
		z = g.solve(z, u)
		miss, variance := g.Sub(z, target), g.AddMul(measurement, drift, elapsed)
		loss = g.Add(loss, g.Sum(g.Mul(mask, g.AddMul(g.Log(variance), g.Mul(miss, miss), g.Inverse(variance)))))
	}
	return g.Scale(0.5, loss)
}
