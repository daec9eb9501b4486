package condp

import (
	"math"
	"slices"

	"condp/model"
	"condp/model/internal/filter"
	"condp/model/internal/newton"
	"condp/numerics/kernels"
	"condp/numerics/linear"
)

const (
	// maxNewtonWeights bounds the normal equations to 64 MB. Larger fields train
	// by AdamW alone.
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
	tier int // of the weights that this stage opens
}

// needless reports whether the earlier tiers already leave little to explain.
func (t newtonTask) needless(weights []float32) bool {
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
	if t.needless(p.Weights) {
		return
	}
	if t.tier == 0 {
		t.field.Whiten(p.Weights, p.Codes, notes.codeCovariance, t.newtonEnvs())
	}
	t.field.Prior(notes.precisions, p.Weights)
	t.backbone.open(t.tier, p.Weights, notes.precisions)
	notes.close(t.field, p.Weights)
	for c := range t.shape.Channels {
		_, drift := t.noise(p.Weights, c)
		t.setNoise(p.Weights, c, startNoiseShare*drift*t.gap, drift*t.gap)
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
	w := &newtonWorker{engine: newEngine(t.process), task: t}
	training, heldOut := t.split(all, t.newtonEnvs())
	r := t.recipe
	w.all = training
	w.training, w.heldOut = training.fixedSample(r.newtonGaps), heldOut.fixedSample(r.surveyGaps)
	if r.shortestGaps {
		w.training, w.heldOut = training.shortest(r.newtonGaps), heldOut.shortest(r.surveyGaps)
	}
	return w
}

func (t newtonTask) Revise(p *model.Params, sums []float64) (bool, error) {
	notes, structure, envs := t.memo(p), t.field, t.newtonEnvs()
	if *notes.trying == 0 {
		if t.finished(notes, p.Weights) {
			return true, nil
		}
		system := newton.NewSystem(structure, notes.precisions, envs)
		step, ok := system.Solve(sums[stepSums+t.noiseSums():], p.Weights, p.Codes, notes.precisions, float64(*notes.damping))
		if !ok {
			*notes.damping *= float32(trials[0].damping)
			return *notes.damping > maxDamping, nil
		}
		notes.keep(step)
		t.reviseNoise(p.Weights, sums[stepSums:], false)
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
		structure.Reweigh(notes.precisions, p.Weights, notes.determined, notes.spread)
		notes.close(structure, p.Weights)
	}
	return *notes.damping > maxDamping, nil
}

type newtonWorker struct {
	*engine
	task                   newtonTask
	all, training, heldOut windows // the training windows, those that are fitted, and those that validate
	rows                   []float32
	gram                   []float64
	scratch                linear.Scratch
}

func (w *newtonWorker) Survey(p model.Params) model.Survey {
	notes := w.memo(&p)
	if *notes.trying != 0 {
		losses := make([]float64, len(trials))
		for i, trial := range trials {
			moved := notes.moved(w.field, p, trial.length)
			w.use(job{weights: moved.Weights})
			losses[i] = w.recipe.independence * w.loss(w.training, moved, nil).Sum
		}
		return model.Survey{Sums: losses}
	}

	if *notes.iterations == 0 && w.task.needless(p.Weights) {
		return model.Survey{}
	}
	system := newton.NewSystem(w.field, notes.precisions, w.newtonEnvs())
	s := model.Survey{Sums: make([]float64, stepSums+w.noiseSums()+system.Size())}
	w.use(job{weights: p.Weights})
	w.probeStep(s.Sums, w.all, p)
	s.HeldOut = w.loss(w.heldOut, p, nil)
	w.use(job{weights: p.Weights, effective: system.Columns})
	w.filter.Exact = false // or it could never learn of noise
	s.Training = w.loss(w.training, p, func(first int, group []*filter.Track) {
		w.weighNoise(s.Sums[stepSums:], group)
		for envs := w.training.envs[first:][:len(group)]; len(envs) > 0; {
			same, _ := slices.BinarySearch(envs, envs[0]+1)
			system.Add(s.Sums[stepSums+w.noiseSums():], envs[0], w.gramOf(group[:same]), p.Weights, group[0].Control)
			envs, group = envs[same:], group[same:]
		}
	})
	return s
}

// gramOf returns the Gram matrix of the tracks' rows, each weighted by the trust
// in its residual.
func (w *newtonWorker) gramOf(tracks []*filter.Track) []float64 {
	size, count := w.filter.Params+1, 0
	for _, t := range tracks {
		count += t.Count
	}
	w.rows, w.gram = resized(w.rows, size*count), resized(w.gram, size*size)
	clear(w.gram)
	columns, at := kernels.Dense(w.rows, size, count), 0
	for _, t := range tracks {
		for row := range slices.Chunk(t.Rows, size) {
			if residual := float64(row[size-1]); filter.Finite(row) && !t.Lost {
				kernels.Scale(row, float32(math.Sqrt(w.recipe.independence*filter.Trust(residual*residual))), row)
			} else {
				clear(row)
			}
		}
		kernels.Transpose(columns.Block(0, at, size, t.Count), kernels.Dense(t.Rows, t.Count, size))
		at += t.Count
	}
	linear.AddGram(w.gram, columns, &w.scratch)
	return w.gram
}
