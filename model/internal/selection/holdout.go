package selection

import (
	"math"
	"slices"
	"sort"

	"condp/internal/sampling"
	"condp/model"
)

// The learner and the pretrained model cost too much to train for each fold. Each does without one part of the data, and
// is compared with the others on the targets that lie in it: the judges, the last fold's environments, or the latest times.

// spares reports whether there are judges.
func (m *selector) spares() bool { return m.sampleSize().judges > 0 }

// withheldFrom returns the time from which they do without an environment. It is infinite for one that they see whole.
func (m *selector) withheldFrom(index int) float64 {
	const seen = 0.7
	var withheld bool
	size, times := m.sampleSize(), m.data.Times
	switch folds := min(size.environments, mostFolds); {
	case size.environments < fewestToHoldOut:
		return times.Min + seen*(times.Max-times.Min)
	case size.judges > 0:
		withheld = size.environments <= index && index < size.environments+size.judges
	default:
		withheld = index < size.environments && index%folds == folds-1
	}
	if withheld {
		return math.Inf(-1)
	}
	return math.Inf(1)
}

// withholding returns what is left of some windows without that part.
func (m *selector) withholding(windows []model.Window) (kept []model.Window) {
	for _, w := range windows {
		if n := sort.SearchFloat64s(w.Times, m.withheldFrom(w.Index)); n > 0 && w.Times[n-1] > w.Times[0] || n == len(w.Times) {
			w.Trajectory = w.Slice(0, n)
			kept = append(kept, w)
		}
	}
	return kept
}

// unseen returns the targets in that part, and their guesses.
func (m *selector) unseen(all []target, of func(target int) guess) (targets []target, guesses func(target int) guess) {
	var places []int
	for i, t := range all {
		if t.Time >= m.withheldFrom(t.Environment) {
			targets, places = append(targets, t), append(places, i)
		}
	}
	return targets, func(i int) guess { return of(places[i]) }
}

// unseenScore is [selector.score] on those. It leaves out the trials that show nothing, in which the forms differ least.
func (m *selector) unseenScore(all []target, of func(target int) guess) float64 {
	targets, guesses := m.unseen(all, of)
	return m.score(targets, early, guesses)
}

// learning returns one of the learner's trainings, for the selector's weights and windows.
func (m *selector) learning(brief, withheld bool) []model.Stage {
	const fewestToShare = 48 // environments. Of fewer, the first shards each keep their copy of the sample
	keep := func(windows []model.Window) []model.Window {
		if sampling.Population(m.data) >= fewestToShare {
			windows = owned(windows)
		}
		if withheld {
			return m.withholding(windows)
		}
		return windows
	}
	stages := m.Learner.Stages(brief)
	for i := range stages {
		task := confined{task: stages[i].Task, from: m.learnerAt, to: m.verdictAt}
		if i == 0 {
			task.prepare = func(p *model.Params) { copy(p.Weights[m.learnerAt:], m.Learner.Start(m.verdict(p.Weights).Widths)) }
		}
		stages[i].Task, stages[i].Keep = task, keep
	}
	return stages
}

// improves reports whether the learner's full training is much longer than its brief one, and can do without the judges.
func (m *selector) improves() bool {
	return m.Learner != nil && m.spares() && m.Learner.Stages(false)[0].Rounds > 2*m.Learner.Stages(true)[0].Rounds
}

// settled reports whether the pretrained model needs no retrial.
func (m *selector) settled(weights []float32) bool { return m.verdict(weights).Retrial == nil }

// pretraining returns some stages of the pretrained model, for the selector's weights.
func (m *selector) pretraining(stages []model.Stage, skip func(weights []float32) bool) []model.Stage {
	stages = slices.Clone(stages)
	for i := range stages {
		stages[i].Task, stages[i].Skip = confined{task: stages[i].Task, to: m.learnerAt}, skip
	}
	return stages
}

// retraining returns the stages in which it trains again.
func (m *selector) retraining() []model.Stage {
	stages := m.pretraining(m.Pretrained.Essential(), m.settled)
	first := stages[0].Task.(confined)
	first.prepare = func(p *model.Params) {
		fresh := m.Pretrained.Start(0)
		copy(p.Weights, fresh.Weights)
		p.Codes, p.Memo = fresh.Codes, fresh.Memo
	}
	stages[0].Task = first
	for i := range stages {
		stages[i].Name, stages[i].Keep = stages[i].Name+" again", m.withholding
	}
	return stages
}
