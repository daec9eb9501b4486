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
)

// trials are the multiples of a step that are tried, and the factor by which
// the best one changes the damping.
var trials = []struct{ length, damping float64 }{{0, 30}, {0.2, 5}, {0.5, 1.5}, {1, 0.3}, {1.6, 0.2}}

// newtonTask refines the field and the codes by Levenberg–Marquardt on the
// filter's likelihood, over all shards at once. An iteration is two rounds: one
// sums the normal equations and solves them, and one tries lengths of that step.
// So no checkpoint holds a matrix.
type newtonTask struct{ *process }

// newtonEnvs returns how many environments, from the first, the stages after the
// field stage use.
func (m *process) newtonEnvs() int {
	return min(m.envs, max(1, maxCoupling/(m.codeSize*min(len(m.backbone.structure().Groups), maxNewtonWeights))))
}

func (t newtonTask) Begin(p *model.Params) {
	notes := t.memo(p)
	_, precisions := t.backbone.prior()
	copy(notes.precisions, precisions)
	*notes.damping = startDamping
	t.backbone.structure().Whiten(p.Weights, p.Codes, notes.codeCovariance, t.newtonEnvs())
	for c := range t.shape.Channels {
		_, drift := t.noise(p.Weights, c)
		t.setNoise(p.Weights, c, startNoiseShare*drift*t.gap, drift*t.gap)
	}
}

func (t newtonTask) Bind(all []model.Window) model.Worker {
	w := &newtonWorker{engine: newEngine(t.process)}
	training, heldOut := t.split(all, t.newtonEnvs())
	r := t.backbone.recipe()
	w.training, w.heldOut = training.fixedSample(r.newtonGaps), heldOut.fixedSample(r.surveyGaps)
	return w
}

func (t newtonTask) Revise(p *model.Params, sums []float64) (bool, error) {
	notes, structure, envs := t.memo(p), t.backbone.structure(), t.newtonEnvs()
	if *notes.trying == 0 {
		if notes.codePrecision[0] > 0 && t.perfect(p.Weights) {
			return true, nil
		}
		system := newton.NewSystem(structure, notes.precisions, envs)
		step, ok := system.Solve(sums[stepSums+t.noiseSums():], p.Weights, p.Codes, notes.precisions, float64(*notes.damping))
		if !ok {
			*notes.damping *= float32(trials[0].damping)
			return *notes.damping > maxDamping, nil
		}
		notes.keep(step)
		structure.Reweigh(notes.nextPrecisions, notes.precisions, p.Weights, step)
		t.reviseNoise(p.Weights, sums[stepSums:], false)
		*notes.trying = 1
		return false, t.reviseStep(p.Weights, sums)
	}

	best := 0
	for i, trial := range trials {
		moved := notes.moved(*p, trial.length)
		sums[i] += structure.Penalty(moved.Weights, moved.Codes[:envs*t.codeSize], notes.precisions)
		if sums[i] < sums[best] {
			best = i
		}
	}
	debug(t.process, p, notes, best)
	*p = notes.moved(*p, trials[best].length)
	*notes.damping, *notes.trying = float32(max(float64(*notes.damping)*trials[best].damping, minDamping)), 0
	if best > 0 {
		copy(notes.precisions, notes.nextPrecisions)
		structure.Whiten(p.Weights, p.Codes, notes.codeCovariance, envs)
		for i, group := range structure.Groups {
			if notes.precisions[group] == newton.Closed {
				p.Weights[i], notes.spread[i] = 0, 0
			}
		}
	}
	return *notes.damping > maxDamping, nil
}

type newtonWorker struct {
	*engine
	training, heldOut windows
	rows              []float32
	gram              []float64
	scratch           linear.Scratch
}

func (w *newtonWorker) Survey(p model.Params) model.Survey {
	notes := w.memo(&p)
	if *notes.trying != 0 {
		losses := make([]float64, len(trials))
		for i, trial := range trials {
			moved := notes.moved(p, trial.length)
			w.use(job{weights: moved.Weights})
			losses[i] = w.loss(w.training, moved, nil).Sum
		}
		return model.Survey{Sums: losses}
	}

	system := newton.NewSystem(w.backbone.structure(), notes.precisions, w.newtonEnvs())
	s := model.Survey{Sums: make([]float64, stepSums+w.noiseSums()+system.Size())}
	w.use(job{weights: p.Weights})
	s.HeldOut = w.loss(w.heldOut, p, nil)
	w.use(job{weights: p.Weights, effective: system.Effective})
	w.filter.Exact = false // or it could never learn of noise
	s.Training = w.loss(w.training, p, func(first int, group []*filter.Track) {
		w.weighStep(s.Sums, group)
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
				kernels.Scale(row, float32(math.Sqrt(filter.Trust(residual*residual))), row)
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
