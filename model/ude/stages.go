package ude

import (
	"fmt"
	"iter"
	"math"
	"sort"

	"condp/internal/sampling"
	"condp/model"
	"condp/model/internal/flat"
	"condp/model/internal/nlme"
	"condp/model/internal/sde"
	"condp/numerics/random"
)

// One shard chooses between optima and error models, on about so many values of at least so many environments.
const choiceValues, choiceEnvironments = 3000, 32

// mostCarried bounds the environments whose unknowns travel with every round, and whose solutions a shard keeps. So
// many leave the population all but known, and any others are then placed once and solved anew in each round.
const mostCarried = 25_000

// small reports whether that shard sees all the data, and leaves nothing to the rounds.
func (m *ude) small() bool { return m.data.Values() <= choiceValues }

// chosen returns how many environments it sees. Those with the lowest numbers are a random sample.
func (m *ude) chosen() int {
	return min(m.data.Environments, max(choiceValues*m.data.Environments/m.data.Values(), choiceEnvironments))
}

// Deal keeps an environment whole, as its own parameters are fitted where it lies. Of data too many for the shards it keeps a share.
func (m *ude) Deal(env []model.Trajectory, index, shards int) (shard int, kept []model.Trajectory) {
	if index >= m.chosen() || m.data.Values() > sampling.ShardValues/8 && index >= searchEnvironments {
		shard = index % shards
	}
	return shard, sampling.Trim(env, int(math.Ceil(m.room(shards)*float64(sampling.Count(env)))))
}

// room returns the share of the values that so many shards can hold.
func (m *ude) room(shards int) float64 {
	values := float64(m.data.Times.Count * len(m.Channels))
	return min(float64(min(shards, m.data.Environments))*sampling.ShardValues/values, 1)
}

// Limit says what Deal leaves out, if anything.
func (m *ude) Limit(shards int) string {
	if m.room(shards) == 1 {
		return ""
	}
	return fmt.Sprintf("The shards have room for %.2g%% of each environment's values. More --shards hold more, if there are as many environments.", 100*m.room(shards))
}

// Stages returns a search, which the first shard makes alone, and then rounds over all the shards, unless the search saw all the data.
func (m *ude) Stages() []model.Stage {
	stages := []model.Stage{{Name: "search", Rounds: 1, Monotone: true, Task: searchTask{m}}}
	if m.small() {
		return stages
	}
	rounds := 3 * m.plan(finalIterations, 0, false).Rounds()
	return append(stages, model.Stage{Name: "marquardt", Rounds: rounds, Monotone: true, Task: roundsTask{m}})
}

type searchTask struct{ *ude }

func (searchTask) Begin(*model.Params) {}

func (t searchTask) Bind(windows []model.Window) model.Worker {
	w := searchWorker{ude: t.ude}
	envs, indexes := sampling.Environments(windows[:firstFrom(windows, t.chosen())])
	if len(envs) > 0 && indexes[0] == 0 {
		w.envs = t.sample(envs, choiceValues, choiceEnvironments)
	}
	return w
}

func (t searchTask) Revise(p *model.Params, weights []float64) (done bool, err error) {
	switch len(weights) {
	case 0:
		return true, errUnsolvable
	case 1:
		return true, unsolvable(sde.Failure(weights[0]))
	}
	p.Weights = flat.Converted[float32](weights)
	return true, nil
}

type searchWorker struct {
	*ude
	envs [][]model.Trajectory
}

// Survey lists the weights that it found, or else only its last failure.
func (w searchWorker) Survey(p model.Params) (s model.Survey) {
	if len(w.envs) == 0 {
		return s
	}
	var key random.Key
	flat.Unpack(p.Memo, &key)
	t := w.newTrial(w.newFilter(), w.envs)
	best := t.find(key)
	if !best.solved() {
		s.List = []float64{float64(t.filter.Failure)}
		return s
	}
	result := t.record(best.Fit, t.orderOf(best.dosesFirst, w.envs))
	if w.small() {
		result = t.finish(best)
	}
	s.Training, s.List = model.Tally{Sum: best.Misfit(), Count: best.All().Values}, flat.Converted[float64](flat.Pack(result.parts()...))
	return s
}

type roundsTask struct{ *ude }

func (t roundsTask) Begin(p *model.Params) {
	fit := t.restore(t.unpackTrained(p.Weights), t.carried)
	fit.Noise.OutlierLimit, fit.Noise.SkipSpikes = 0, true
	plan := t.plan(tryIterations, float64(t.data.Values()), fit.Noise.Stochastic())
	p.Memo = flat.Encode(closing{Estimator: nlme.NewEstimator(fit, plan).Unplaced()})
}

func (t roundsTask) Bind(windows []model.Window) model.Worker {
	carried := firstFrom(windows, t.carried)
	return &roundsWorker{ude: t.ude, filter: t.newFilter(), windows: windows[:carried], others: windows[carried:]}
}

func (t roundsTask) Revise(p *model.Params, surveys []float64) (done bool, err error) {
	state, _ := flat.Decode[closing](p.Memo)
	e := state.Estimator
	t.plain.Revise(e, surveys)
	if e.Best.Stop == nlme.Unsolvable && state.Job <= strict {
		return true, errUnsolvable
	}
	if e.Best.Stop != nlme.Running {
		t.next(&state, e.Best)
	}
	if state.Job == closed {
		result := t.recordClosing(&state, t.unpackTrained(p.Weights).doseOrder)
		t.tabulate(result, &state.Free)
		p.Weights = flat.Pack(result.parts()...)
		return true, nil
	}
	p.Memo = flat.Encode(state)
	return false, nil
}

type roundsWorker struct {
	*ude
	filter          *sde.Filter
	windows, others []model.Window // of the environments that are carried, and of the rest
	subjects        []*nlme.Subject
	places          []nlme.Local // of the others, as far as they have been found
	shard           *nlme.Shard
	job             int // of the shard
}

func (w *roundsWorker) Survey(p model.Params) model.Survey {
	dosesFirst := w.unpackTrained(p.Weights).doseOrder > 0
	if w.shard == nil {
		w.subjects = w.subjectsIn(w.windows, dosesFirst)
	}
	state, _ := flat.Decode[closing](p.Memo)
	if w.shard == nil || w.job != state.Job {
		w.shard, w.job = w.plain.NewShard(w.subjects, w.newTools), state.Job
		if state.Job != lenient {
			w.shard.Others = w.passing(&state.Placing, dosesFirst)
		}
	}
	return w.shard.Survey(state.Estimator)
}

func (w *roundsWorker) newTools() nlme.Tools {
	f := w.newFilter()
	return nlme.Tools{Filter: f, Place: func(fit *nlme.Fit, s *nlme.Subject) nlme.Local { return w.place(f, fit, s) }}
}

// place keeps the unknowns that the lenient job found, unless they would set a value aside, as a peak that was taken for a spike.
func (w *roundsWorker) place(f *sde.Filter, fit *nlme.Fit, s *nlme.Subject) nlme.Local {
	if local := fit.Locals[s.Index]; w.job != lenient {
		f.SetNoise(&fit.Noise)
		if v := s.View(f, fit.Coordinates(s), local.Starts, 0); v.Solved && v.Totals.Outliers == 0 {
			return local
		}
	}
	return w.localOf(f, fit, s)
}

func (m *ude) subjectsIn(windows []model.Window, dosesFirst bool) (subjects []*nlme.Subject) {
	envs, indexes := sampling.Environments(windows)
	for i, env := range envs {
		if s := m.newSubject(indexes[i], env, dosesFirst); len(s.Traces) > 0 {
			subjects = append(subjects, s)
		}
	}
	return subjects
}

// passing yields the environments that are not carried, with their places under a fit, which must always be the same.
func (w *roundsWorker) passing(fit *nlme.Fit, dosesFirst bool) iter.Seq2[[]*nlme.Subject, []nlme.Local] {
	const few = 64 // windows, whose solutions stay in the cache
	return func(yield func([]*nlme.Subject, []nlme.Local) bool) {
		for rest, count := w.others, 0; len(rest) > 0; {
			end := min(few, len(rest))
			end = firstFrom(rest, rest[end-1].Index+1)
			subjects := w.subjectsIn(rest[:end], dosesFirst)
			for _, s := range subjects {
				if count == len(w.places) {
					w.places = append(w.places, w.localOf(w.filter, fit, s))
				}
				s.Index, count = count, count+1
			}
			rest = rest[end:]
			if !yield(subjects, w.places) {
				return
			}
		}
	}
}

// firstFrom returns the place of the first window whose environment has at least some number.
func firstFrom(windows []model.Window, index int) int {
	return sort.Search(len(windows), func(i int) bool { return windows[i].Index >= index })
}
