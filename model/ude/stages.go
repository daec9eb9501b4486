package ude

import (
	"condp/model"
	"condp/model/internal/flat"
	"condp/numerics/kernels"
	"condp/numerics/random"
)

// Stages returns a search, which the shard of the first environment makes alone,
// and then a descent over all the shards, unless the search saw all the data.
func (m *ude) Stages() []model.Stage {
	stages := []model.Stage{{Name: "search", Rounds: 1, Monotone: true, Task: searchTask{m}}}
	if m.small() {
		return stages
	}
	return append(stages, model.Stage{Name: "marquardt", Rounds: m.mostRounds(), Monotone: true, Task: descentTask{m}})
}

// environments groups a shard's windows, and returns each group's number too.
func environments(windows []model.Window) (envs [][]model.Trajectory, indexes []int) {
	for i, w := range windows {
		if i == 0 || w.Index != windows[i-1].Index {
			envs, indexes = append(envs, nil), append(indexes, w.Index)
		}
		envs[len(envs)-1] = append(envs[len(envs)-1], w.Trajectory)
	}
	return envs, indexes
}

type searchTask struct{ *ude }

func (searchTask) Begin(*model.Params) {}

func (t searchTask) Bind(windows []model.Window) model.Worker {
	w := searchWorker{ude: t.ude}
	if envs, indexes := environments(windows); len(envs) > 0 && indexes[0] == 0 {
		w.sites = t.searchSites(envs)
	}
	return w
}

func (t searchTask) Revise(p *model.Params, sums []float64) (done bool, err error) {
	if sums[0] == 0 {
		return true, errUnsolvable
	}
	for i, v := range sums[1:] {
		p.Weights[i] = float32(v)
	}
	return true, nil
}

type searchWorker struct {
	*ude
	sites []site
}

// Survey gives a 1 and then the weights that it found. Every other shard adds zeros.
func (w searchWorker) Survey(p model.Params) model.Survey {
	s := model.Survey{Sums: make([]float64, 1+len(p.Weights))}
	if len(w.sites) == 0 {
		return s
	}
	var key random.Key
	flat.Unpack(p.Memo, &key)
	if best := w.newFilter().search(w.sites, key); kernels.Finite(best.Loss) {
		s.Sums[0], s.Training = 1, model.Tally{Sum: best.Loss, Count: best.Values}
		for i, v := range flat.Pack(w.finish(best).parts()...) {
			s.Sums[1+i] = float64(v)
		}
	}
	return s
}

// descentTask keeps a descent in the memo.
type descentTask struct{ *ude }

func (t descentTask) start(b belief) *descent {
	s := t.quota()
	return t.newDescent(b, 0, false, s.sites, s.sites*t.localSize(s.shots))
}

func (t descentTask) load(p model.Params) *descent {
	d := t.start(t.newTrained().belief)
	flat.Unpack(p.Memo, d.parts()...)
	return d
}

func (t descentTask) Begin(p *model.Params) {
	p.Memo = flat.Pack(t.start(t.unpackTrained(p.Weights).belief).parts()...)
}

func (t descentTask) Bind(windows []model.Window) model.Worker {
	w, s := descentWorker{task: t, filter: t.newFilter()}, t.quota()
	envs, indexes := environments(windows)
	for i, env := range envs {
		w.sites = append(w.sites, t.newSite(env))
		w.sites[i].at = indexes[i] / s.every * t.localSize(s.shots)
	}
	return w
}

func (t descentTask) Revise(p *model.Params, sums []float64) (done bool, err error) {
	d := t.load(*p)
	s := t.newSurvey(len(d.locals))
	copy(s.all, sums)
	t.advance(d, s)
	if p.Memo = flat.Pack(d.parts()...); !d.Done {
		return false, nil
	} else if !kernels.Finite(d.Loss) {
		return true, errUnsolvable
	}
	p.Weights = flat.Pack(t.finish(d.point).parts()...)
	return true, nil
}

type descentWorker struct {
	task   descentTask
	filter *filter
	sites  []site
}

func (w descentWorker) Survey(p model.Params) model.Survey {
	s := w.filter.survey(w.sites, w.task.load(p))
	return model.Survey{Training: model.Tally{Sum: s.totals[costAfter] + s.totals[volume], Count: s.values()}, Sums: s.all}
}
