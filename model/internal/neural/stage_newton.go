package neural

import (
	"condp/internal/pool"
	"condp/model"
	"condp/model/internal/newton"
)

const (
	// maxNewtonWeights bounds the normal equations to 64 MB. Larger fields train
	// by local steps alone.
	maxNewtonWeights = 4000
	// maxCoupling bounds their part that ties weights to codes, and so how many
	// environments they take in.
	maxCoupling            = 4 << 20
	startDamping           = 1e-3
	minDamping, maxDamping = 1e-9, 1e3
	// startNoiseShare restarts the measurement noise, as a share of the misfit.
	startNoiseShare = 0.1
	// goodMisfit is the variance over a mean gap below which no more tiers open.
	goodMisfit = 1e-5
	// shardWork bounds a shard's part of an iteration to about a second.
	shardWork = 1e6
)

// trials are the multiples of a step that are tried, and the factor by which
// the best one changes the damping.
var trials = []struct{ length, damping float64 }{{0, 30}, {0.2, 5}, {0.5, 1.5}, {1, 0.3}, {1.6, 0.2}}

// newtonTask refines the field and the codes by Levenberg–Marquardt on the
// filter's likelihood, over all shards at once. An iteration is two rounds: one
// sums the normal equations and solves them, and one tries lengths of that step.
// So no checkpoint holds a matrix.
type newtonTask struct {
	*process
	tier    int // of the weights that this stage opens
	outlook outlook
}

// work estimates the cost of one gap's Jacobian, in steps of a single state.
func (m *process) work(weights []float32) float64 {
	return m.Gap / float64(weights[m.step.Offset]) * float64(m.States*m.States)
}

// needless reports whether the stage would gain too little for its cost.
func (t newtonTask) needless(weights []float32) bool {
	if t.outlook == farsighted {
		return t.within(weights, 2*minMisfit) || float64(t.gaps)*t.work(weights) > shardWork/2
	}
	return t.tier > 0 && t.within(weights, goodMisfit)
}

// newtonEnvs returns how many environments, from the first, the stages after the
// field stage use.
func (m *process) newtonEnvs() int {
	return min(m.envs, max(1, maxCoupling/(m.codeSize*min(m.field.Weights(), maxNewtonWeights))))
}

func (t newtonTask) Begin(p *model.Params) {
	notes := t.memo(p)
	*notes.damping, *notes.trying, *notes.iterations = startDamping, 0, 0
	p.Weights[t.step.Offset] = min(p.Weights[t.step.Offset], t.startStep())
	if t.needless(p.Weights) {
		return
	}
	if t.outlook == farsighted {
		t.dropIdleElements(p, notes.codePrecision)
		return
	}
	if t.tier == 0 {
		t.field.Whiten(p.Weights, p.Codes, notes.codeCovariance, t.newtonEnvs())
	}
	t.field.Prior(notes.precisions, p.Weights)
	t.backbone.open(t.tier, p.Weights, notes.precisions)
	t.spareParameters(notes.precisions)
	notes.close(t.field, p.Weights)
	for c := 0; c < t.Space.Channels && t.tier == 0; c++ {
		_, processNoise := t.noise(p.Weights, c)
		t.setNoise(p.Weights, c, startNoiseShare*processNoise*t.Gap, processNoise*t.Gap)
	}
}

// dropIdleElements removes the elements of the code that do next to nothing
// beside the first, and that the data barely determine. They hold each
// environment's misfit, and a new environment would overfit them.
func (m *process) dropIdleElements(p *model.Params, precision []float32) {
	const barely, nextToNothing = 100, 1e-3
	// On sparse, noisy Lotka–Volterra, the noise alone gives spare elements precisions of 10 to 45. Such a one goes if it does little.
	const chance, little = 50, 1e-2
	for k, v := range precision {
		if v < barely && v < nextToNothing*precision[0] || v < chance && v < little*precision[0] {
			clear(p.Weights[m.field.Shared+(k+1)*m.field.Controlled:][:m.field.Controlled])
			for i := k; i < len(p.Codes); i += m.codeSize {
				p.Codes[i] = 0
			}
		}
	}
}

// finished reports whether another iteration could gain nothing.
func (t newtonTask) finished(notes memo, weights []float32) bool {
	if *notes.iterations == 0 {
		return t.needless(weights)
	}
	return t.within(weights, 2*minMisfit)
}

func (t newtonTask) Bind(all []model.Window) model.Worker {
	w := &newtonWorker{engine: newEngine(t.process), task: t, scratch: pool.NewTeam(func() *gramScratch { return new(gramScratch) })}
	w.training, w.heldOut = t.split(all, t.newtonEnvs())
	return w
}

func (t newtonTask) Revise(p *model.Params, sums []float64) (bool, error) {
	notes, structure, envs := t.memo(p), t.field, t.newtonEnvs()
	if *notes.trying == 0 {
		if t.finished(notes, p.Weights) {
			return true, nil
		}
		system := newton.NewSystem(structure, notes.precisions, envs)
		if len(system.Columns) == 0 { // the data show no motion that a field could explain
			t.reviseNoise(p.Weights, sums[stepSums:])
			return false, nil
		}
		step, ok := system.Solve(sums[stepSums+t.noiseSums():], p.Weights, p.Codes, notes.precisions, float64(*notes.damping))
		if !ok {
			*notes.damping *= float32(trials[0].damping)
			return *notes.damping > maxDamping, nil
		}
		notes.keep(step)
		if t.outlook != farsighted {
			t.reviseNoise(p.Weights, sums[stepSums:])
		}
		*notes.trying = 1
		return false, t.reviseStep(p.Weights, sums)
	}

	best := 0
	for i, trial := range trials {
		moved := notes.moved(t.field, *p, trial.length)
		sums[i] += structure.Penalty(moved.Weights, moved.Codes[:envs*t.codeSize], notes.precisions)
		if sums[i] < sums[best] {
			best = i
		}
	}
	*p = notes.moved(t.field, *p, trials[best].length)
	*notes.iterations++
	*notes.damping, *notes.trying = float32(max(float64(*notes.damping)*trials[best].damping, minDamping)), 0
	if best > 0 {
		structure.Whiten(p.Weights, p.Codes, notes.codeCovariance, envs)
		if t.outlook == farsighted { // An element that holds only noise fades as the field is trusted further.
			t.dropIdleElements(p, notes.codePrecision)
		}
		structure.Reweigh(notes.precisions, p.Weights, notes.determined, notes.spread)
		t.spareParameters(notes.precisions)
		notes.close(structure, p.Weights)
	}
	return *notes.damping > maxDamping, nil
}
