package neural

import (
	"math"
	"math/rand/v2"
	"slices"

	"condp/model"
	"condp/model/internal/filter"
	"condp/model/internal/flat"
	"condp/numerics/random"
)

// fineRate is the learning rate of a weight of the field, or of a code, in its
// standard deviations. Any more would undo the Gauss–Newton steps.
const fineRate = 10

// elboTask trains all parts together on the evidence lower bound (8).
type elboTask struct{ *process }

func (elboTask) Begin(*model.Params) {}

func (t elboTask) Bind(all []model.Window) model.Worker {
	return &elboWorker{encoderWorker: newEncoderWorker(t.process, all)}
}

func (elboTask) Revise(*model.Params, []float64) (bool, error) { return false, nil }

type elboWorker struct {
	*encoderWorker
	episodes, batch []episode
	precision       []float32
}

func (w *elboWorker) Survey(p model.Params) model.Survey {
	return w.surveyOf(func(from windows) (loss model.Tally) {
		w.prepareEpisodes(from.fixedSample(w.recipe.surveyGaps), p)
		for i := 0; i < surveyBatches && len(w.episodes) > 0; i++ {
			w.graph.begin(p.Weights, nil)
			loss.Add(model.Tally{Sum: w.batchLoss(nil, p.Codes, w.stream.Reset(random.NewKey(0, "survey").At(i))), Count: 1})
		}
		return loss
	})
}

func (w *elboWorker) Prepare(p, rates, decays model.Params, key random.Key) {
	w.encoderWorker.Prepare(p, rates, decays, key)
	w.prepareEpisodes(w.training.sample(w.recipe.surveyGaps, key.With("episodes").Rand()), p)
	for i, spread := range w.memo(&p).spread {
		rates.Weights[i] = min(fineRate*spread, 1)
	}
	flat.Fill(rates.Weights[w.encoder.End:w.drift.End()], 1)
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
			e := episode{Context: w.Context(t), track: t, env: from.envs[first+i]}
			for _, node := range t.Nodes {
				e.means, e.sds = append(e.means, slices.Clone(node.State)), append(e.sds, w.deviations(node.Covariance))
			}
			w.episodes = append(w.episodes, e)
		}
	})
}

func (w *elboWorker) batchLoss(codeGrads, codes []float32, r *rand.Rand) float64 {
	w.batch = w.batch[:0]
	for range w.recipe.elboBatch {
		e := w.episodes[r.IntN(len(w.episodes))]
		e.t0 = r.IntN(len(e.Times) - 1)
		w.batch = append(w.batch, e)
	}
	return w.graph.elbo(codeGrads, codes, w.precision, w.batch, r)
}
