package baseline

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sort"
)

// The curriculum's episodes are as long as the shortest firstGaps of the gaps at
// first. By halfway, they reach the budget's horizon, or lastGaps of the gaps if
// that is longer. A long episode from the start fits an oscillation with a flat line.
const firstGaps, lastGaps = 0.3, 0.9

// A start is a point that an episode can begin at.
type start struct {
	track *track
	point int
	gap   float64 // to the next point
}

// A sampler draws training episodes.
type sampler struct {
	*learner
	pools       [][]start // by gap; one for each code
	short, long float64   // the curriculum's horizons
	episodes    []*episode
}

func newSampler(m *learner, tracks []track) *sampler {
	s := &sampler{learner: m}
	var gaps []float64
	poolOf := map[int]int{}
	for i := range tracks {
		t := &tracks[i]
		for k := range len(t.times) - 1 {
			gap, env := t.times[k+1]-t.times[k], t.env*min(m.CodeSize(), 1)
			if gap <= 0 {
				continue
			}
			if _, known := poolOf[env]; !known {
				poolOf[env], s.pools = len(s.pools), append(s.pools, nil)
			}
			s.pools[poolOf[env]], gaps = append(s.pools[poolOf[env]], start{t, k, gap}), append(gaps, gap)
		}
	}
	for _, pool := range s.pools {
		slices.SortStableFunc(pool, func(a, b start) int { return cmp.Compare(a.gap, b.gap) })
	}
	slices.Sort(gaps)
	if len(gaps) > 0 {
		s.short, s.long = gaps[int(firstGaps*float64(len(gaps)))], max(gaps[int(lastGaps*float64(len(gaps)))], m.horizon)
	}
	for range m.lanes {
		s.episodes = append(s.episodes, new(episode))
	}
	return s
}

// draw returns episodes of one pool and of about one length, and the most moves
// among them. They are valid until the next call.
func (s *sampler) draw(r *rand.Rand, pool []start, step, progress float64) (episodes []*episode, moves int) {
	const rounding = 1 + 1e-6 // on a regular grid, all gaps are equally short
	share := r.Float64()
	if s.remembers() {
		share = (1 + share) / 2
	}
	horizon := rounding * (s.short + share*min(1, 2*progress)*(s.long-s.short))
	open := max(1, sort.Search(len(pool), func(i int) bool { return pool[i].gap > horizon }))
	for _, e := range s.episodes {
		from := pool[r.IntN(open)]
		s.begin(e, from.track.env, step)
		if s.remembers() {
			e.narrate(r, *from.track, from.point, horizon)
		} else {
			e.shoot(*from.track, from.point, horizon)
		}
		moves = max(moves, len(e.moves))
	}
	return s.episodes, moves
}

// narrate plans a stretch of t around point k: a context, and then a forecast.
// Every point is a target. Half of the contexts are thinned, as those of later
// queries may be sparser than the training data.
func (e *episode) narrate(r *rand.Rand, t track, k int, horizon float64) {
	end := t.times[len(t.times)-1]
	for k > 0 && end-t.times[k-1] <= horizon {
		k--
	}
	cut, kept := t.times[k]+0.8*r.Float64()*horizon, min(1, 0.1+1.8*r.Float64())
	e.show(t.times[k], t.states[k], false)
	for j := k + 1; j < len(t.times) && (j == k+1 || t.times[j]-t.times[k] <= horizon); j++ {
		if t.times[j] <= cut && r.Float64() < kept {
			e.show(t.times[j], t.states[j], true)
		} else {
			e.ask(t.times[j], 0, t.states[j])
		}
	}
}
