package neural

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/samber/lo"

	"condp/model"
	"condp/model/internal/filter"
	"condp/numerics/random"
)

// windows is a set of standardised windows, each with its environment.
type windows struct {
	tracks []*filter.Track
	envs   []int
}

// split standardises a shard's windows of the first envs environments.
func (m *process) split(all []model.Window, envs int) (training, heldOut windows) {
	for _, w := range all {
		part := &training
		if w.HeldOut {
			part = &heldOut
		}
		if w.Index < envs {
			part.tracks, part.envs = append(part.tracks, m.Track(w.Trajectory)), append(part.envs, w.Index)
		}
	}
	return training, heldOut
}

// sample returns a random part of w with about so many gaps, in w's order; or
// all of w, if that has no more.
func (w windows) sample(gaps int, r *rand.Rand) windows {
	total := lo.SumBy(w.tracks, func(t *filter.Track) int { return len(t.Times) - 1 })
	var part windows
	share := float64(gaps) / float64(total)
	for i, owed := 0, r.Float64(); i < len(w.tracks); i++ {
		owed += share
		if owed >= 1 || i == len(w.tracks)-1 && part.tracks == nil {
			owed--
			part.tracks, part.envs = append(part.tracks, w.tracks[i]), append(part.envs, w.envs[i])
		}
	}
	return part
}

// fixedSample is a sample that is the same in every round.
func (w windows) fixedSample(gaps int) windows {
	return w.sample(gaps, random.NewKey(0, "survey").Rand())
}

// shortest returns windows with about so many gaps, in w's order. Environments
// take turns to give the window whose gaps are the shortest.
func (w windows) shortest(gaps int) windows {
	order, turns, taken := lo.Range(len(w.tracks)), make([]int, len(w.tracks)), map[int]int{}
	meanGap := func(i int) float64 {
		times := w.tracks[i].Times
		return (times[len(times)-1] - times[0]) / float64(len(times)-1)
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(meanGap(i), meanGap(j)) })
	for _, i := range order {
		turns[i] = taken[w.envs[i]]
		taken[w.envs[i]]++
	}
	slices.SortStableFunc(order, func(i, j int) int { return turns[i] - turns[j] })
	count := 0
	for ; count < len(order) && gaps > 0; count++ {
		gaps -= len(w.tracks[order[count]].Times) - 1
	}
	var part windows
	for _, i := range slices.Sorted(slices.Values(order[:count])) {
		part.tracks, part.envs = append(part.tracks, w.tracks[i]), append(part.envs, w.envs[i])
	}
	return part
}

// under returns the tracks, each under its environment's code.
func (w windows) under(codes []float32, codeSize int) []*filter.Track {
	for i, t := range w.tracks {
		t.Control = codes[w.envs[i]*codeSize:][:codeSize]
	}
	return w.tracks
}

// loss filters w under p, and returns its loss. visit, unless nil, sees each
// group of filtered tracks.
func (e *engine) loss(w windows, p model.Params, visit func(first int, group []*filter.Track)) (loss model.Tally) {
	e.run(w.under(p.Codes, e.codeSize), func(first int, group []*filter.Track) {
		for _, t := range group {
			loss.Add(model.Tally{Sum: t.Loss, Count: float64(t.Count)})
		}
		if visit != nil {
			visit(first, group)
		}
	})
	return loss
}
