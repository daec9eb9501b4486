package neural

import (
	"math"
	"slices"

	"condp/internal/kernels"
	"condp/internal/linear"
	"condp/internal/pool"
	"condp/model"
	"condp/model/internal/filter"
	"condp/model/internal/flat"
	"condp/model/internal/newton"
	"condp/numerics/random"
)

// newtonWorker does a shard's part of a Gauss–Newton iteration.
type newtonWorker struct {
	*engine
	task              newtonTask
	training, heldOut windows
	grams             []float64
	scratch           *pool.Team[*gramScratch]
}

type gramScratch struct {
	linear.Scratch
	columns []float32
}

// affordable returns the part of all that the stage validates on under the weights.
func (w *newtonWorker) affordable(all windows, weights []float32) windows {
	if w.recipe.shortestGaps {
		return all.shortest(w.recipe.newtonGaps)
	}
	return all.fixedSample(w.newtonGaps(weights, 1))
}

// fitted returns the windows that an iteration fits. The first iterations are the costliest, as few weights are closed, and their
// damping keeps their steps short. So a costly field gets only a share of its work in them, each on other windows. Later
// steps are long enough to overfit such a sample, and to go wild on a rare transient that it lacks.
func (w *newtonWorker) fitted(weights []float32, notes memo) windows {
	const workShare, early = 0.25, 0.3 // the latter of the iterations
	gaps := max(w.newtonGaps(weights, workShare), w.recipe.fewestGaps)
	late := float64(*notes.iterations) >= early*min(w.effort, 1)*float64(w.recipe.iterations)
	if late || w.recipe.shortestGaps || w.task.outlook == farsighted || gaps >= w.newtonGaps(weights, 1) {
		return w.affordable(w.training, weights)
	}
	return w.training.sample(gaps, random.NewKey(0, "fitted").At(int(*notes.iterations)).Rand())
}

// newtonGaps returns how many gaps' Jacobians a shard can afford with a share of a round's work.
func (m *process) newtonGaps(weights []float32, share float64) int {
	return min(m.recipe.newtonGaps, int(share*float64(m.recipe.shardWork)/m.work(weights)))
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
	losses, fitted := make([]float64, len(trials)), w.fitted(p.Weights, notes)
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
	j, fitted := job{weights: p.Weights, outlook: w.task.outlook}, w.fitted(p.Weights, notes)
	w.use(j)
	w.probeStep(s.Sums, w.training, p)
	s.HeldOut = w.loss(w.affordable(w.heldOut, p.Weights), p, nil)

	// While the data look exact, the misfit falls too slowly for their noise to show between two probes.
	due := int(*notes.iterations)%probeEvery == 0 || !w.noiseless(p.Weights)
	probed := due && w.probeNoise(s.Sums[stepSums:], fitted, p)
	j.effective = system.Columns
	w.use(j)
	s.Training = w.loss(fitted, p, func(first int, group []*filter.Track) {
		if !probed {
			w.weighNoise(s.Sums[stepSums:], group)
		}
		if len(system.Columns) > 0 {
			w.addTracks(system, s.Sums[stepSums+w.noiseSums():], p, group, fitted.envs[first:])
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

// addTracks adds filtered tracks, which are in the order of their environments, to the normal equations.
func (w *newtonWorker) addTracks(system *newton.System, sums []float64, p model.Params, tracks []*filter.Track, envs []int) {
	// A share is of one environment, and ends after shareRows, so that a large one keeps several cores
	// busy too. The shares' Gram matrices are added in waves, which hold waveValues or else two of them.
	const shareRows, waveValues = 1024, 4 << 20
	var shares [][]*filter.Track
	var owners []int
	for first, end := 0, 0; first < len(tracks); first = end {
		for rows := 0; end < len(tracks) && envs[end] == envs[first] && rows < shareRows; end++ {
			rows += tracks[end].Count
		}
		shares, owners = append(shares, tracks[first:end]), append(owners, envs[first])
	}
	size := w.filter.Params + 1
	for wave := range slices.Chunk(shares, max(waveValues/(size*size), 2)) {
		w.grams = flat.Resized(w.grams, len(wave)*size*size)
		grams := kernels.Dense(w.grams, len(wave), size*size)
		w.scratch.Spread(len(wave), func(scratch *gramScratch, i int) { w.setGram(grams.Row(i), wave[i], scratch) })
		system.Add(sums, owners[:len(wave)], grams, p.Weights, p.Codes)
		owners = owners[len(wave):]
	}
}

// setGram sets gram to the Gram matrix of the tracks' weighted rows.
func (w *newtonWorker) setGram(gram []float64, tracks []*filter.Track, scratch *gramScratch) {
	size, count, independence := w.filter.Params+1, 0, w.independence(w.job.weights)
	for _, t := range tracks {
		count += t.Count
	}
	scratch.columns = flat.Resized(scratch.columns, size*count)
	columns, at := kernels.Dense(scratch.columns, size, count), 0
	for _, t := range tracks {
		weighRows(t, size, independence)
		kernels.Transpose(columns.Block(0, at, size, t.Count), kernels.Dense(t.Rows, t.Count, size))
		at += t.Count
	}
	clear(gram)
	linear.AddGram(gram, columns, &scratch.Scratch)
}
