package predict

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/samber/lo"

	"condp/internal/censor"
	"condp/internal/store"
	"condp/model"
	"condp/schemas/run"
	"condp/schemas/table"
)

// Stored says where a cell of a run keeps what it knows of its environments.
type Stored struct {
	Folder  run.Folder
	Keys    table.Cell
	Trained string       // the path of the model's checkpoint
	Index   []run.Bucket // of the parts of its codes
	States  bool         // the run has that table
	// Learnt returns the data that a part's codes were tuned on. It is nil unless the policy is Auto, and the run has kept them.
	Learnt func(ctx context.Context, part int) ([][]model.Trajectory, error)
}

// A memory is a stored code, and what it was tuned on.
type memory struct {
	env          string
	code         *model.Code
	fingerprints map[int64]bool
	states       map[string]State // by trajectory, as the model sees them; nil unless the run has them
	tolerances   []float64        // within which two values of a channel are one, rounded differently
	shared       bool             // the run's times are of one clock

	// The rest is known only under the policy Auto, and while the run still has its data.
	trajectories []model.Trajectory
	byName       map[string]int
	byRow        map[int64]int // a trajectory that has a row with this fingerprint
}

// memories returns what the run knows of some environments, which are sorted by name. So are
// its codes, so all the parts of a forecast together read each code about once.
func (f Forecaster) memories(ctx context.Context, envs [][]model.Trajectory) (map[string]*memory, error) {
	m, memories, size := f.Model, map[string]*memory{}, -1
	shared := SharedClock(f.Question.Calendar.Origin != nil, m.Summary.Times.Min, m.Summary.Times.Max)
	tolerances := m.tolerances()
	for part, bucket := range f.Stored.Index {
		from := sort.Search(len(envs), func(i int) bool { return envs[i][0].Env >= bucket.First })
		to := sort.Search(len(envs), func(i int) bool { return envs[i][0].Env > bucket.Last })
		if f.Question.Codes == New || from >= to {
			continue
		}
		path := f.Stored.Folder.Paths().Codes.PartOf(f.Stored.Keys.ID, part)
		codes, err := ReadCodes(ctx, path, f.Stored.Keys.Run)
		if err != nil {
			return nil, err
		}
		known := false
		for _, env := range envs[from:to] {
			code, ok := codes[env[0].Env]
			if !ok {
				continue
			}
			if size < 0 {
				size = m.codeSize(env[0].Covariates)
			}
			if len(code.Mean) != size {
				return nil, store.Damaged(path, fmt.Errorf("its codes are not those of the model in %s", f.Stored.Trained))
			}
			known, memories[code.Env] = true, &memory{env: code.Env, code: Belief(code), fingerprints: setOf(code.Evidence), tolerances: tolerances, shared: shared}
		}
		if known {
			if err := f.recall(ctx, part, memories); err != nil {
				return nil, err
			}
		}
	}
	return memories, nil
}

// tolerances returns those of a memory.
func (m *Model) tolerances() []float64 {
	const rounding = 0.01 // of a channel's spread
	return lo.Map(m.Spreads, func(spread float64, _ int) float64 { return rounding * spread })
}

// recall gives the memories what a part has of their states, and of the data that their codes were tuned on.
func (f Forecaster) recall(ctx context.Context, part int, memories map[string]*memory) (err error) {
	var states []State
	var learnt [][]model.Trajectory
	if f.Stored.States {
		states, err = ReadStates(ctx, f.Stored.Folder.Paths().States.Part(part), f.Layout)
	}
	if f.Stored.Learnt != nil && err == nil {
		learnt, err = f.Stored.Learnt(ctx, part)
	}
	for _, s := range states {
		if stored := memories[s.Env]; stored != nil {
			if stored.states == nil {
				stored.states = map[string]State{}
			}
			stored.states[s.Name] = s.Modelled(f.Layout)
		}
	}
	for _, env := range learnt {
		if stored := memories[env[0].Env]; stored != nil {
			stored.recall(MeasuredOnly(env))
			if len(f.Question.Held) > 0 {
				for name, s := range stored.states {
					stored.states[name] = stored.uncut(s)
				}
			}
		}
	}
	return err
}

// codeSize returns the length of the model's codes.
func (m *Model) codeSize(covariates []float64) (size int) {
	m.Predictors.Lend(func(p model.Predictor) { size = len(p.Adapt([]model.Evidence{{Covariates: covariates}})[0].Mean) })
	return size
}

func setOf(fingerprints []int64) map[int64]bool {
	set := make(map[int64]bool, len(fingerprints))
	for _, mark := range fingerprints {
		set[mark] = true
	}
	return set
}

// recall gives m the trajectories that its code was tuned on.
func (m *memory) recall(trajectories []model.Trajectory) {
	m.trajectories, m.byName, m.byRow = trajectories, map[string]int{}, map[int64]int{}
	for i, t := range trajectories {
		m.byName[t.Name] = i
		for row := range t.Times {
			m.byRow[rowFingerprint(t, row)] = i
		}
	}
}

func rowFingerprint(t model.Trajectory, row int) int64 {
	return fingerprint(model.Trajectory{Times: t.Times[row : row+1], Values: t.At(row)})
}

// forgetful reports whether the code has no precision, so that tuning it further loses what it knew.
func (m *memory) forgetful() bool { return len(m.code.Precision) == 0 && len(m.code.Mean) > 0 }

// twin returns the number of the stored trajectory that is the same recording as t, or -1. That is one that
// agrees with t on most of the values that both have, or one of t's name that has none in common with it.
func (m *memory) twin(t model.Trajectory) int {
	if i, ok := m.byName[t.Name]; ok {
		if common, agreed := m.compare(m.trajectories[i], t); common == 0 || 2*agreed > common {
			return i
		}
	}
	votes, best := map[int]int{}, -1
	for row := 0; row < len(t.Times) && m.byRow != nil; row++ {
		if i, ok := m.byRow[rowFingerprint(t, row)]; ok {
			votes[i]++
			if votes[i] > votes[best] {
				best = i
			}
		}
	}
	if best >= 0 {
		if common, agreed := m.compare(m.trajectories[best], t); 2*agreed > common {
			return best
		}
	}
	return -1
}

// compare counts the values of t that a stored trajectory has too, and those on which the two agree. Replicates are taken in turn.
func (m *memory) compare(stored, t model.Trajectory) (common, agreed int) {
	next := 0
	for row, time := range t.Times {
		skipped, found := slices.BinarySearch(stored.Times[next:], time)
		next += skipped
		if !found {
			continue
		}
		for j, value := range t.At(row) {
			other := stored.At(next)[j]
			if !censor.Recorded(value) || !censor.Recorded(other) || censor.Is(value) && censor.Same(value, other) { // Unlike recordings share their limits.
				continue
			}
			common++
			if math.Abs(value-other) <= m.tolerances[j*len(m.tolerances)/len(t.At(row))] {
				agreed++
			}
		}
		next++
	}
	return common, agreed
}

// holds reports whether the code was tuned on all of a context.
func (m *memory) holds(context model.Trajectory) bool {
	mark := fingerprint(context)
	if m.fingerprints[mark] {
		return true
	}
	i := m.twin(context)
	if i < 0 || len(context.Times) == 0 {
		return false
	}
	shared, _ := divide(m.trajectories[i], context.Times)
	return fingerprint(shared) == mark
}

// without returns the stored trajectories less the rows that some contexts have, and whether there were any.
func (m *memory) without(contexts []model.Trajectory) (rest []model.Trajectory, overlaps bool) {
	rest = slices.Clone(m.trajectories)
	for _, t := range contexts {
		if i := m.twin(t); i >= 0 {
			shared, others := divide(rest[i], t.Times)
			rest[i], overlaps = others, overlaps || len(shared.Times) > 0
		}
	}
	return MeasuredOnly(rest), overlaps
}

// divide parts t's rows at some ascending times from its others.
func divide(t model.Trajectory, times []float64) (at, others model.Trajectory) {
	at = t
	at.Times, at.Values = nil, nil
	others = at
	for row, time := range t.Times {
		part := &others
		if _, found := slices.BinarySearch(times, time); found {
			part = &at
		}
		part.Times, part.Values = append(part.Times, time), append(part.Values, t.At(row)...)
	}
	return at, others
}

// foresees reports whether the code has seen an environment's future, which the question withholds: the later values of one of
// its recordings, or on a shared clock any later value. With no data to tell by, Auto trusts only a code that has seen nothing but what is shown.
func (m *memory) foresees(q Question, env []model.Trajectory) bool {
	later := func(t model.Trajectory) bool { return len(t.Times) > 0 && t.Times[len(t.Times)-1] > *q.GivenUntil }
	if m.states != nil && !lo.SomeBy(lo.Values(m.states), func(s State) bool { return later(s.Trajectory) }) {
		return false
	}
	shown := map[int64]bool{}
	for _, t := range env {
		t = t.Measured()
		mark, twin := fingerprint(t), m.twin(t)
		if later(t) && m.fingerprints[mark] || twin >= 0 && later(m.trajectories[twin]) {
			return true
		}
		mark = fingerprint(q.shown(t))
		if m.fingerprints[mark] {
			shown[mark] = true
		}
	}
	if m.byName == nil {
		return q.Codes == Auto && len(shown) < len(m.fingerprints)
	}
	first, last := math.Inf(1), math.Inf(-1)
	for _, t := range m.trajectories {
		first, last = min(first, t.Origin()), max(last, t.Times[len(t.Times)-1])
	}
	return last > *q.GivenUntil && SharedClock(q.Calendar.Origin != nil, first, last)
}

// SharedClock reports whether times from first to last are those of one clock for all recordings, and do not count from
// each one's own start. Dates are, and so are numbers that lie further from 0 than they span, such as years or epoch seconds.
func SharedClock(dated bool, first, last float64) bool { return dated || first > last-first }
