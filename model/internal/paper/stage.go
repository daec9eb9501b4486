package paper

import (
	"condp/model"
	"condp/model/internal/flat"
	"condp/numerics/random"
)

// A variant's budget at an effort of 1, and its training aids.
const (
	// On Lotka–Volterra the error stops falling at about half of this budget.
	variantRounds, variantSteps, variantBatch = 60, 40, 32
	variantRate, variantDecay                 = 5e-3, 0.03
	// variantCodeRate makes up for a code's seeing only a part of each batch.
	variantCodeRate = 3
	// Over this share of the training, the horizon grows from one gap and the KL
	// term's weight from zero. Whole rollouts from random weights fit an oscillation
	// with a flat line, and an early KL term silences u.
	rampShare = 0.4
)

// variantTask trains all parts of a variant together on the ELBO (8).
type variantTask struct{ *variant }

func (variantTask) Begin(*model.Params) {}

func (t variantTask) Bind(all []model.Window) model.Worker {
	w := &variantWorker{variantGraph: newVariantGraph[float32](t.variant), batch: make([]split, variantBatch)}
	for _, window := range all {
		part := &w.training
		if window.HeldOut {
			part = &w.heldOut
		}
		*part = append(*part, t.whole(window.Trajectory, window.Index))
	}
	return w
}

func (variantTask) Revise(*model.Params, []float64) (bool, error) { return false, nil }

type variantWorker struct {
	*variantGraph[float32]
	training, heldOut, batch []split
	stream                   random.Stream
}

// Survey measures the squared error of mean forecasts. The ELBO of a few held-out
// windows is ruled by the one whose band is too narrow, and would pick an early,
// blunt checkpoint.
func (w *variantWorker) Survey(p model.Params) model.Survey {
	return model.Survey{Training: w.survey(p, w.training, 1), HeldOut: w.survey(p, w.heldOut, 3)}
}

func (w *variantWorker) survey(p model.Params, from []split, batches int) (loss model.Tally) {
	r := w.stream.Reset(random.NewKey(0, "survey"))
	for i := 0; i < batches && len(from) > 0; i++ {
		w.drawSplits(w.batch, from, w.horizon, r)
		w.Begin(p.Weights, nil)
		sum, count := w.squaredError(p.Codes, w.batch)
		loss.Add(model.Tally{Sum: sum, Count: count})
	}
	return loss
}

func (w *variantWorker) Prepare(_, rates, decays model.Params, _ random.Key) {
	flat.Fill(rates.Weights, 1)
	flat.Fill(rates.Codes, variantCodeRate)
	flat.Fill(decays.Codes, variantDecay)
	w.layout.Decay(decays.Weights, variantDecay)
}

func (w *variantWorker) Gradient(grad, p model.Params, key random.Key, progress float64) float64 {
	ramp, r := min(progress/rampShare, 1), w.stream.Reset(key)
	w.drawSplits(w.batch, w.training, ramp*w.horizon, r)
	w.Begin(p.Weights, grad.Weights)
	return w.elbo(grad.Codes, p.Codes, w.batch, ramp, r)
}
