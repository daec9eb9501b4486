package neural

import (
	"math"
	"slices"

	"condp/internal/kernels"
	"condp/internal/linear"
	"condp/model"
	"condp/model/internal/attention"
	"condp/model/internal/filter"
	"condp/model/internal/newton"
)

// newtonWorker does a shard's part of a Gauss–Newton iteration.
type newtonWorker struct {
	*engine
	task              newtonTask
	training, heldOut windows
	rows              []float32
	gram              []float64
	scratch           linear.Scratch
}

// affordable returns the part of all that the stage looks at under the weights.
func (w *newtonWorker) affordable(all windows, weights []float32) windows {
	if w.recipe.shortestGaps {
		return all.shortest(w.recipe.newtonGaps)
	}
	return all.fixedSample(w.newtonGaps(weights))
}

// newtonGaps returns how many gaps' Jacobians a shard can afford in a round.
func (m *process) newtonGaps(weights []float32) int {
	return min(m.recipe.newtonGaps, int(float64(m.recipe.shardWork)/m.work(weights)))
}

func (w *newtonWorker) Survey(p model.Params) model.Survey {
	notes := w.memo(&p)
	switch {
	case *notes.trying != 0:
		return w.try(p, notes)
	case *notes.iterations == 0 && w.task.needless(p.Weights):
		return model.Survey{}
	}
	return w.linearise(p, notes)
}

// try returns the loss at each trial length of the waiting step.
func (w *newtonWorker) try(p model.Params, notes memo) model.Survey {
	losses, fitted := make([]float64, len(trials)), w.affordable(w.training, p.Weights)
	for i, trial := range trials {
		moved := notes.moved(w.field, p, trial.length)
		w.use(job{weights: moved.Weights, outlook: w.task.outlook})
		losses[i] = w.independence(p.Weights) * w.loss(fitted, moved, nil).Sum
	}
	return model.Survey{Sums: losses}
}

// linearise returns the evidence on the step and the noise, and the normal equations.
func (w *newtonWorker) linearise(p model.Params, notes memo) model.Survey {
	system := newton.NewSystem(w.field, notes.precisions, w.newtonEnvs())
	s := model.Survey{Sums: make([]float64, stepSums+w.noiseSums()+system.Size())}
	j, fitted := job{weights: p.Weights, outlook: w.task.outlook}, w.affordable(w.training, p.Weights)
	w.use(j)
	w.probeStep(s.Sums, w.training, p)
	s.HeldOut = w.loss(w.affordable(w.heldOut, p.Weights), p, nil)

	exact := w.probeNoise(s.Sums[stepSums:], fitted, p)
	j.effective = system.Columns
	w.use(j)
	s.Training = w.loss(fitted, p, func(first int, group []*filter.Track) {
		if !exact {
			w.weighNoise(s.Sums[stepSums:], group)
		}
		for envs := fitted.envs[first:][:len(group)]; len(envs) > 0 && len(system.Columns) > 0; {
			same, _ := slices.BinarySearch(envs, envs[0]+1)
			system.Add(s.Sums[stepSums+w.noiseSums():], envs[0], w.gramOf(group[:same]), p.Weights, group[0].Control)
			envs, group = envs[same:], group[same:]
		}
	})
	return s
}

// weighRows weights each of a track's rows, of the given size, by the trust in its residual.
func weighRows(t *filter.Track, size int, independence float64) {
	for row := range slices.Chunk(t.Rows, size) {
		if residual := float64(row[size-1]); filter.Finite(row) && !t.Lost {
			kernels.Scale(row, float32(math.Sqrt(independence*filter.Trust(residual*residual))), row)
		} else {
			clear(row)
		}
	}
}

// gramOf returns the Gram matrix of the tracks' weighted rows.
func (w *newtonWorker) gramOf(tracks []*filter.Track) []float64 {
	size, count, independence := w.filter.Params+1, 0, w.independence(w.job.weights)
	for _, t := range tracks {
		count += t.Count
	}
	w.rows, w.gram = attention.Resized(w.rows, size*count), attention.Resized(w.gram, size*size)
	clear(w.gram)
	columns, at := kernels.Dense(w.rows, size, count), 0
	for _, t := range tracks {
		weighRows(t, size, independence)
		kernels.Transpose(columns.Block(0, at, size, t.Count), kernels.Dense(t.Rows, t.Count, size))
		at += t.Count
	}
	linear.AddGram(w.gram, columns, &w.scratch)
	return w.gram
}
