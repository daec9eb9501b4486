package sampling

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/model"
	"condp/numerics/random"
)

// mostLevels is the most values that a setting may take and still be sampled level by level.
const mostLevels = 8

// A Unit is what a sample knows of an environment or a trajectory.
type Unit struct {
	Name string `json:"name"`
	// Settings has the least and the greatest value of each covariate, of the doses, and of each input.
	Settings [][2]float64 `json:"settings"`
}

// Environment describes one that has a trajectory.
func Environment(env []model.Trajectory) Unit {
	u := Unit{Name: env[0].Env, Settings: Trajectory(env[0]).Settings}
	for _, t := range env[1:] {
		for j, span := range Trajectory(t).Settings {
			if j == len(u.Settings) {
				u.Settings = append(u.Settings, span)
			}
			u.Settings[j] = [2]float64{min(u.Settings[j][0], span[0]), max(u.Settings[j][1], span[1])}
		}
	}
	return u
}

// Trajectory describes one. With no dose, its doses are 0.
func Trajectory(t model.Trajectory) Unit {
	u := Unit{Name: t.Name}
	for _, v := range t.Covariates {
		u.Settings = append(u.Settings, [2]float64{v, v})
	}
	var doses [2]float64
	if len(t.Doses) > 0 {
		doses = [2]float64{slices.Min(t.Doses), slices.Max(t.Doses)}
	}
	u.Settings = append(u.Settings, doses)
	for j := range inputCount(t) {
		values := inputValues(t, j)
		u.Settings = append(u.Settings, [2]float64{slices.Min(values), slices.Max(values)})
	}
	return u
}

func inputCount(t model.Trajectory) int { return len(t.Inputs) / max(len(t.InputTimes), 1) }

// inputValues returns input j at each of t.InputTimes.
func inputValues(t model.Trajectory, j int) []float64 {
	values := make([]float64, len(t.InputTimes))
	for i := range values {
		values[i] = t.Inputs[i*inputCount(t)+j]
	}
	return values
}

// A Sample takes at most Size items of a stream, in bounded memory. Each item's lot is drawn by its name.
// The sample has first an item at each end of each setting's range, and one of each level of a setting
// that has few, and then the others by lot. So it depends on neither the order nor the grouping of the items.
type Sample[T any] struct {
	Key      random.Key
	Size     int
	Describe func(T) Unit

	entries []entry[T]
	added   int
	room    int // for entries, before those that cannot be taken are dropped
}

type entry[T any] struct {
	Unit
	item   T
	lot    random.Key
	number int // in the stream
}

// Add offers some items.
func (s *Sample[T]) Add(items ...T) {
	for _, item := range items {
		unit := s.Describe(item)
		s.entries = append(s.entries, entry[T]{unit, item, s.Key.With(unit.Name), s.added})
		s.added++
		if len(s.entries) > max(s.room, 2*s.Size) {
			s.prune()
			s.room = 2 * len(s.entries)
		}
	}
}

// Shortlist returns all the items that could be taken, whatever is added later. Another sample with
// the same key and size takes the same from these as from all.
func (s *Sample[T]) Shortlist() []T {
	s.prune()
	return itemsOf(s.entries)
}

// Ranked returns the sample in an order of which every prefix is the smaller sample.
func (s *Sample[T]) Ranked() []T { return itemsOf(s.ranked()) }

// Items returns the sample in the order in which it was added.
func (s *Sample[T]) Items() []T {
	taken := s.ranked()
	slices.SortFunc(taken, func(a, b entry[T]) int { return cmp.Compare(a.number, b.number) })
	return itemsOf(taken)
}

// Stratified returns the sample with like items side by side, so that dealing them in turn
// gives each hand a share of each level. The setting with the fewest levels counts first.
func (s *Sample[T]) Stratified() []T {
	taken := s.ranked()
	slices.SortStableFunc(taken, byLot)
	strata := lo.Filter(lo.Range(settingCount(taken)), func(j, _ int) bool { return len(levels(taken, j)) <= mostLevels })
	slices.SortStableFunc(strata, func(a, b int) int { return cmp.Compare(len(levels(taken, b)), len(levels(taken, a))) })
	for _, j := range strata {
		slices.SortStableFunc(taken, func(a, b entry[T]) int { return cmp.Compare(a.setting(j)[1], b.setting(j)[1]) })
	}
	return itemsOf(taken)
}

// Pick returns a [Sample] of at most n items, in their own order.
func Pick[T any](key random.Key, all []T, n int, describe func(T) Unit) []T {
	if len(all) <= n {
		return all
	}
	s := Sample[T]{Key: key, Size: n, Describe: describe}
	s.Add(all...)
	return s.Items()
}

// Trajectories returns a [Sample] of at most n of one environment's.
func Trajectories(env []model.Trajectory, n int) []model.Trajectory {
	if len(env) == 0 {
		return env
	}
	return Pick(random.NewKey(0, "trajectories").With(env[0].Env), env, n, Trajectory)
}

func (s *Sample[T]) prune() {
	needed := s.witnesses(true)
	kept := s.entries[:0]
	for i, e := range s.entries {
		if i < s.Size || needed[i] {
			kept = append(kept, e)
		}
	}
	clear(s.entries[len(kept):])
	s.entries = kept
}

func (s *Sample[T]) ranked() []entry[T] {
	needed := s.witnesses(false)
	var first, rest []entry[T]
	for i, e := range s.entries {
		if needed[i] {
			first = append(first, e)
		} else {
			rest = append(rest, e)
		}
	}
	return append(first, rest...)[:min(s.Size, len(s.entries))]
}

// witnesses sorts the entries by lot, and marks the first that has each setting's least value, its greatest, and
// each of its few levels. With proof it also marks enough of one that has many to show that it has.
func (s *Sample[T]) witnesses(proof bool) []bool {
	slices.SortStableFunc(s.entries, byLot)
	needed := make([]bool, len(s.entries))
	for j := range settingCount(s.entries) {
		least, greatest := 0, 0
		for i, e := range s.entries {
			if e.setting(j)[0] < s.entries[least].setting(j)[0] {
				least = i
			}
			if e.setting(j)[1] > s.entries[greatest].setting(j)[1] {
				greatest = i
			}
		}
		needed[least], needed[greatest] = true, true
		if firsts := levels(s.entries, j); proof || len(firsts) <= mostLevels {
			for _, i := range firsts {
				needed[i] = true
			}
		}
	}
	return needed
}

// levels returns the first entry with each greatest value of a setting. It stops when they are too many.
func levels[T any](entries []entry[T], j int) []int {
	firsts := map[float64]int{}
	for i := 0; i < len(entries) && len(firsts) <= mostLevels; i++ {
		level := entries[i].setting(j)[1]
		if _, seen := firsts[level]; !seen {
			firsts[level] = i
		}
	}
	return slices.Collect(maps.Values(firsts))
}

// setting returns a range that is empty if u has no such setting.
func (u Unit) setting(j int) [2]float64 {
	if j >= len(u.Settings) {
		return [2]float64{math.Inf(1), math.Inf(-1)}
	}
	return u.Settings[j]
}

func settingCount[T any](entries []entry[T]) (count int) {
	for _, e := range entries {
		count = max(count, len(e.Settings))
	}
	return count
}

func byLot[T any](a, b entry[T]) int {
	return cmp.Or(cmp.Compare(a.lot, b.lot), cmp.Compare(a.number, b.number))
}

func itemsOf[T any](entries []entry[T]) []T {
	return lo.Map(entries, func(e entry[T], _ int) T { return e.item })
}
