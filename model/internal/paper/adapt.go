package paper

import (
	"slices"

	"condp/internal/optim"
	"condp/model"
	"condp/model/internal/flat"
	"condp/numerics/random"
)

// The budget of one code's tuning. More steps gained nothing on Lotka–Volterra.
const tuningSteps, tuningBatch, tuningRate = 24, 16, 0.2

// variantPredictor is a trained variant.
type variantPredictor struct {
	*variantGraph[float32]
	weights []float32
}

// Adapt tunes each code alone by gradient steps on the training loss (8). It has
// no measure of a code's uncertainty, and so a prior is only where it starts.
func (p *variantPredictor) Adapt(envs []model.Evidence) []model.Adapted {
	adapted := make([]model.Adapted, len(envs))
	for i, env := range envs {
		code := make([]float32, p.codeSize)
		if env.Prior != nil {
			copy(code, flat.Converted[float32](env.Prior.Mean))
		}
		var from []split
		for _, traj := range env.Trajectories {
			traj = traj.Measured()
			if p.codeSize > 0 && len(traj.Times) > 1 {
				from = append(from, p.whole(traj, 0))
			}
		}
		if len(from) > 0 {
			p.tune(code, from)
		}
		adapted[i].Mean = flat.Converted[float64](code)
	}
	return adapted
}

func (p *variantPredictor) tune(code []float32, from []split) {
	n := len(code)
	grad, rates, decays := make([]float32, n), slices.Repeat([]float32{1}, n), slices.Repeat([]float32{variantDecay}, n)
	optimiser, batch, r := optim.NewAdamW(n), make([]split, tuningBatch), random.NewKey(0, "tuning").Rand()
	for step := range tuningSteps {
		clear(grad)
		p.drawSplits(batch, from, p.horizon, r)
		p.Begin(p.weights, nil)
		p.elbo(grad, code, batch, 1, r)
		optimiser.Step(code, grad, rates, decays, tuningRate*optim.WarmCosine((float64(step)+0.5)/tuningSteps))
	}
}
