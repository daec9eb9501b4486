package train

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"condp/internal/kernels"
	"condp/model"
)

// These falls in the validation loss, in nats per value, restore a stage's
// patience, and justify an optional stage.
const minProgress, clearProgress = 0.01, 0.05

// fastProgress is the fall in the training loss that restores patience too: a
// few held-out windows can stay wrong until just before the fit snaps into place.
const fastProgress = 0.2

// ErrDiverged means that no shard had a finite gradient in a whole round.
var ErrDiverged = errors.New("the model's state blew up in every batch; look for wrong units or stray huge values in the data")

// Merge ends a round: it validates the parameters that the round started from,
// averages the shards' updates, and moves on to the next stage when it is time.
// Its errors are about the data.
func Merge(m model.Model, s State, updates []Update) (State, error) {
	updates = slices.SortedFunc(slices.Values(updates), func(a, b Update) int { return cmp.Compare(a.Shard, b.Shard) })
	stage := m.Stages()[s.Stage]
	next := State{Progress: s.Progress, Arrays: maps.Clone(s.Arrays)}
	survey := sumSurveys(updates)
	next.validate(survey, stage)

	p := clone(s.params(current))
	err := next.average(model.Params{Weights: trainable(m, p), Codes: p.Codes}, updates, m.CodeSize())
	var done bool
	if err == nil {
		done, err = stage.Task.Revise(&p, survey.Sums)
	}
	if err != nil {
		rescuer := slices.IndexFunc(m.Stages()[s.Stage:], func(stage model.Stage) bool { return stage.Whole })
		if rescuer <= 0 {
			return s, fmt.Errorf("training stopped in its %s stage: %w", stage.Name, err)
		}
		p = clone(s.params(current))
		p.Weights[0] = float32(math.NaN())
		next.Stage, next.BestLoss, done = s.Stage+rescuer-1, nil, true
	}
	next.setParams(current, p)
	next.Round, next.StageRound, next.Step = s.Round+1, s.StageRound+1, s.Step+stepsOf(stage, s.StageRound)
	if done || next.StageRound == stage.Rounds || stage.Patience > 0 && next.Stale >= stage.Patience {
		next.endStage(m)
	}
	return next, nil
}

func sumSurveys(updates []Update) model.Survey {
	sum := model.Survey{Sums: make([]float64, len(updates[0].survey.Sums))}
	for _, u := range updates {
		sum.Training.Add(u.survey.Training)
		sum.HeldOut.Add(u.survey.HeldOut)
		for i, v := range u.survey.Sums {
			sum.Sums[i] += v
		}
		sum.Sums = append(sum.Sums, u.survey.List...)
	}
	return sum
}

// validate keeps the current parameters if they are the stage's best. Those that
// it inherited compete only if it is optional. Data too small to hold out validate on themselves.
func (s *State) validate(survey model.Survey, stage model.Stage) {
	judge := survey.HeldOut
	if judge.Count == 0 {
		judge = survey.Training
	}
	loss := judge.Mean()
	s.ValidationLoss = nil
	if !kernels.Finite(loss) {
		return
	}
	s.ValidationLoss = &loss
	if s.StageRound == 0 {
		if stage.Optional {
			bar := loss - clearProgress
			s.BestLoss, s.Milestone = &bar, &bar
			s.setParams(best, s.params(current))
		}
		return
	}
	if s.BestLoss == nil || loss < *s.BestLoss {
		s.BestLoss = &loss
	}
	if loss <= *s.BestLoss+stage.Leniency/math.Sqrt(judge.Count) {
		s.setParams(best, s.params(current))
	}
	s.Stale++
	if s.Milestone == nil || loss < *s.Milestone-minProgress {
		s.Milestone, s.Stale = &loss, 0
	}
	if training := survey.Training.Mean(); kernels.Finite(training) && (s.TrainingMilestone == nil || training < *s.TrainingMilestone-fastProgress) {
		s.TrainingMilestone, s.Stale = &training, 0
	}
}

// average moves p by the mean of the shards' moves. A shard counts by its data:
// by all of it for the weights, and by an environment's for that code.
func (s *State) average(p model.Params, updates []Update, codeSize int) error {
	start := slices.Concat(p.Weights, p.Codes)
	moves, shares := make([]float64, len(start)), make([]float64, len(start))
	add := func(u Update, from, to int, share float64) {
		for i := from; i < to; i++ {
			moves[i] += share * (float64(u.params[i]) - float64(start[i]))
			shares[i] += share
		}
	}
	trained, diverged := 0, 0
	for _, u := range updates {
		if len(u.params) == 0 {
			continue
		}
		trained++
		// The first weight may be NaN already, to mark a failed stage.
		if !kernels.Finite(u.Loss) || slices.ContainsFunc(u.params[1:], func(v float32) bool { return !kernels.Finite(float64(v)) }) {
			diverged++
			continue
		}
		s.Arrays[optimiserName(u.Shard)] = u.optimiser
		total := 0.0
		for env, gaps := range u.gaps {
			at := len(p.Weights) + env*codeSize
			add(u, at, at+codeSize, float64(gaps))
			total += float64(gaps)
		}
		add(u, 0, len(p.Weights), total)
	}
	s.Diverged += diverged
	if trained > 0 && diverged == trained {
		return ErrDiverged
	}
	for i, share := range shares {
		if share > 0 {
			start[i] = float32(float64(start[i]) + moves[i]/share)
		}
	}
	copy(p.Codes, start[copy(p.Weights, start):])
	return nil
}

// endStage goes back to the stage's best parameters, and begins the next stage.
func (s *State) endStage(m model.Model) {
	p := s.params(current)
	if s.BestLoss != nil && !m.Stages()[s.Stage].Monotone {
		p = clone(s.params(best))
	}
	if m.Stages()[s.Stage].Steps > 0 {
		s.DescentLoss = s.BestLoss
	}
	s.StageRound, s.Stale, s.BestLoss, s.Milestone, s.TrainingMilestone = 0, 0, nil, nil, nil
	ahead := slices.IndexFunc(m.Stages()[s.Stage+1:], func(next model.Stage) bool { return next.Skip == nil || !next.Skip(p.Weights) })
	if ahead < 0 {
		s.Done, s.Arrays = true, map[string][]float32{"weights": p.Weights}
		return
	}
	s.Stage += 1 + ahead
	m.Stages()[s.Stage].Task.Begin(&p)
	s.Arrays = map[string][]float32{}
	s.setParams(current, p)
}
