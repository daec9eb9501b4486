package latent

import (
	"math/rand/v2"
	"sort"

	"condp/internal/sampling"
	"condp/model"
	"condp/model/internal/timeline"
)

// A recording is a trajectory of the training.
type recording struct {
	timeline.Timeline
	first, end int  // the recordings of its environment
	tail       bool // it is the end of a longer one
	times      int  // at which it was measured
	reach      int  // the sum of the chances of being drawn, up to this one
}

// record returns the recordings that train, and with holdsOut some that do not. Those are whole
// environments if there are many, or else trajectories, or else the end of each.
func (f *Field) record(windows []model.Window, holdsOut bool) (training, heldOut []recording) {
	const every, many = 13, 39 // a prime, so that the shards share them evenly
	add := func(to []recording, t model.Trajectory, first int, tail bool) []recording {
		r := recording{Timeline: f.convention.Forward(t, t.Origin(), nil), first: first, tail: tail, times: len(t.Times), reach: max(len(t.Times), longestPath)}
		if len(to) > 0 {
			r.reach += to[len(to)-1].reach
		}
		return append(to, r)
	}
	envs, numbers := sampling.Environments(windows)
	for k, env := range envs {
		first := len(training)
		for i, t := range env {
			if sampling.Population(f.data) >= many {
				i = 0
			}
			switch n := len(t.Times); {
			case holdsOut && f.data.Spans.Count >= many && (numbers[k]+i)%every == every-1:
				heldOut = add(heldOut, t, 0, false)
			case holdsOut && f.data.Spans.Count < many && n >= 2*every:
				tail := t.Slice(n-n/every, n)
				tail.Start = tail.Times[0]
				training, heldOut = add(training, t.Slice(0, n-n/every), first, false), add(heldOut, tail, 0, true)
			default:
				training = add(training, t, first, false)
			}
		}
		for i := first; i < len(training); i++ {
			training[i].end = len(training)
		}
	}
	return training, heldOut
}

// pick returns the number of a random recording. A long one is the likelier.
func pick(all []recording, r *rand.Rand) int {
	at := r.IntN(all[len(all)-1].reach)
	return sort.Search(len(all), func(i int) bool { return all[i].reach > at })
}

// episode returns a stretch of a recording, of which a share is context. where, from 0 to 1, places it in a long one.
func episode(p path, rec *recording, where, context, hidden float64, r *rand.Rand) path {
	events := rec.Events
	last := events[len(events)-1].Time
	// A tick is a step or a time with events.
	span := float64(longestPath)
	if rec.times > longestPath {
		span *= min(last/float64(rec.times), 1)
	}
	start, from := 0.0, 0
	if last > span {
		start = max(where*(last-span/2)-span/4, 0)
		from = sort.Search(len(events), func(i int) bool { return events[i].Time >= start })
		start = max(start, events[from].Time*min(float64(from), 1))
	}
	events = events[from:sort.Search(len(events), func(i int) bool { return events[i].Time > start+span })]
	cut, shown := start+context*(min(last, start+span)-start), make([]bool, len(events))
	for i, e := range events {
		shown[i] = e.Kind == timeline.Measurement && e.Time < cut && r.Float64() >= hidden
	}
	p = newPath(p, &rec.Timeline, from, shown, 2*longestPath)
	p.resumed = p.resumed || rec.tail
	return p
}
