package train

import (
	"math"
	"slices"

	"condp/internal/sampling"
	"condp/model"
	"condp/numerics/random"
)

const (
	// wantedWindows is how many windows a small dataset is cut into, so that
	// every shard gets some and a few can be held out. It does not depend on the
	// number of shards, which therefore does not change what is held out.
	wantedWindows = 32
	// maxWindowValues and maxWindowGaps bound a window, so that long recordings
	// and large states spread over the shards too.
	maxWindowValues = 2048
	maxWindowGaps   = 32
	// minWindowGaps lets a filter settle, in data that are long enough.
	minWindowGaps    = 8
	rareMeasurements = 4
	heldOutEvery     = 10
)

// A sequential model learns from a context and all that follows it, so the
// trainer leaves its windows longer than it would.
type sequential interface {
	// WindowGaps returns the most gaps in a window.
	WindowGaps() int
}

// A dealer trains on whole trajectories, and holds none out. Its tasks must not change the windows that they are bound to.
type dealer interface {
	// Deal returns the shard of environment number index, and what it gets of it. The
	// trainer takes nothing away, so all that a shard gets must fit in its memory.
	Deal(env []model.Trajectory, index, shards int) (shard int, kept []model.Trajectory)
}

// A sampler has stages that work on whole environments, beside any that work on windows.
type sampler interface {
	// Sample returns what those stages get of environment number index, and how many shards get a copy. Several
	// copies go to the first shards, which then share the work out and not the data.
	Sample(env []model.Trajectory, index int) (kept []model.Trajectory, copies int)
}

// A limited model may leave some of the data out of its training.
type limited interface {
	// Limit says how in a sentence, or returns "" if it leaves nothing out.
	Limit(shards int) string
}

// Deal cuts environment number index into windows, holds some out, and returns
// each shard's. Windows go to the shards in turn, so that every shard sees the
// environment where it can. Of huge data, only a sample is dealt: see [sampling.Numbering].
func Deal(m model.Model, env []model.Trajectory, index int, data model.Summary, shards int, seed uint64) [][]model.Window {
	dealt := make([][]model.Window, shards)
	if d, ok := m.(dealer); ok {
		shard, kept := d.Deal(env, index, shards)
		for _, traj := range kept {
			dealt[shard] = append(dealt[shard], model.Window{Trajectory: traj, Index: index})
		}
		return dealt
	}
	if s, ok := m.(sampler); ok {
		kept, copies := s.Sample(env, index)
		for _, traj := range kept {
			for number := range min(copies, shards) {
				shard := number
				if copies == 1 {
					shard = index % shards
				}
				dealt[shard] = append(dealt[shard], model.Window{Trajectory: traj, Index: index, Replica: model.Replica{Number: number, Of: min(copies, shards)}})
			}
		}
		if !slices.ContainsFunc(m.Stages(), func(stage model.Stage) bool { return !stage.Whole }) {
			return dealt
		}
	}
	if index >= sampling.MaxEnvironments {
		return dealt
	}
	gaps := windowGaps(data)
	if s, ok := m.(sequential); ok {
		gaps = s.WindowGaps()
	}
	if len(env) == 1 {
		gaps = min(gaps, len(env[0].Measured().Times)/2) // two windows, so that one can be held out
	}
	var windows []model.Window
	for _, traj := range env {
		for _, part := range cut(traj.Measured(), max(gaps, 1)) {
			windows = append(windows, model.Window{Trajectory: part, Index: index})
		}
	}
	random.NewKey(seed, "deal").At(index).Rand().Shuffle(len(windows), func(i, j int) {
		windows[i], windows[j] = windows[j], windows[i]
	})
	windows = windows[:int(math.Ceil(float64(len(windows))*roomFor(data, shards)))]
	for i, w := range windows {
		// Counting on from the previous environment spreads small environments
		// evenly over the shards and over the held-out part.
		turn := index*len(windows) + i
		w.HeldOut = len(windows) > 1 && turn%heldOutEvery == heldOutEvery-1
		shard := (turn - (turn+1)/heldOutEvery) % shards
		if w.HeldOut {
			shard = turn / heldOutEvery % shards
		}
		dealt[shard] = append(dealt[shard], w)
	}
	return dealt
}

// windowGaps returns the most gaps in a window.
func windowGaps(data model.Summary) int {
	gaps := max(data.Gaps.Count/wantedWindows, min(minWindowGaps, data.Gaps.Count/heldOutEvery))
	gaps = min(gaps, maxWindowGaps, maxWindowValues/data.Shape.Width())
	// A window must hold a few measurements of the rarest channel, or it would
	// show nothing of that channel's motion.
	points := (data.Gaps.Count + data.Spans.Count) * data.Shape.Points()
	for _, values := range data.Channels {
		if every := points / max(values.Count, 1); every > 1 {
			gaps = max(gaps, rareMeasurements*every)
		}
	}
	return gaps
}

// cut splits traj into nearly equal parts of at most the given number of gaps.
// Replicates stay together, and a trajectory with one time gives nothing.
func cut(traj model.Trajectory, most int) []model.Trajectory {
	var starts []int // of each distinct time
	for i, time := range traj.Times {
		if i == 0 || time > traj.Times[i-1] {
			starts = append(starts, i)
		}
	}
	gaps := len(starts) - 1
	starts = append(starts, len(traj.Times))
	var parts []model.Trajectory
	for i, n := 0, (gaps+most-1)/most; i < n; i++ {
		parts = append(parts, traj.Slice(starts[i*gaps/n], starts[(i+1)*gaps/n+1]))
	}
	return parts
}
