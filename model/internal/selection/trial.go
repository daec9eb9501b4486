package selection

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"condp/internal/censor"
	"condp/internal/sampling"
	"condp/model"
	"condp/numerics/random"
)

const (
	// With fewestToHoldOut environments, they are held out in at most mostFolds folds. With fewer, their later times are.
	fewestToHoldOut, mostFolds = 3, 4
	// Fewer trajectories than fewestTrajectories say nothing of where another one may start.
	fewestTrajectories = 4
	// maxTargets bounds the values that are forecast in all the trials.
	maxTargets = 6000
	// trialValues is the budget of values that they show and ask for, which buys at least fewestTrials.
	trialValues, fewestTrials = 8000, 12
	// horizonGrowth thins out the targets of a long trajectory, so that near and far times count alike.
	horizonGrowth = 1.3
)

// An outlook is how much of an environment a trial shows. Each counts alike in a score.
type outlook uint8

const (
	blind outlook = iota // nothing of the trajectory, or only a state to start from
	early
	late
	outlooks
)

// A target is a withheld value, which may be censored.
type target struct {
	Channel     int
	Outlook     outlook
	Group       int // the trial's
	Shown       int // times of its trajectory
	Environment int // its number
	Time, Value float64
}

// A trial shows an environment up to some time, and asks for what follows.
type trial struct {
	queries []model.Query
	truths  [][]float64        // for each query, a state for each time
	seen    []model.Trajectory // what the code is tuned on, if not the queries' contexts
	outlook
	environment int // its number
	group       int // trials of one group are not independent
}

// A fold is some of the data to learn from, and the trials on the rest.
type fold struct {
	training [][]model.Trajectory // for each environment; nil if it is held out
	trials   []trial
}

// newFolds plans the trials of a sample.
func newFolds(sample, judges *Sample) (folds []fold) {
	envs := sample.Environments
	holdOut := func(f *fold, from *Sample, i int) {
		for _, t := range newTrials(from.Environments[i], 0, 0.9) {
			t.group, t.environment = i, from.Numbers[i]
			f.trials = append(f.trials, t)
		}
	}
	switch {
	case judges.Environments != nil:
		folds = []fold{{training: envs}}
		for i := range judges.Environments {
			holdOut(&folds[0], judges, i)
		}
	case len(envs) >= fewestToHoldOut:
		folds = make([]fold, min(len(envs), mostFolds))
		for k := range folds {
			folds[k].training = slices.Clone(envs)
			for i := k; i < len(envs); i += len(folds) {
				folds[k].training[i] = nil
				holdOut(&folds[k], sample, i)
			}
		}
	default:
		for _, from := range [...]float64{0.5, 0.75} {
			var f fold
			for _, env := range envs {
				ages := ages(env)
				f.training = append(f.training, before(env, ages[int(math.Ceil(from*float64(len(ages)-1)))]))
				f.trials = append(f.trials, newTrials(env, from, from+0.24)...)
			}
			if len(slices.Concat(envs...)) < fewestTrajectories {
				f.trials = append(f.trials, restarts(slices.Concat(f.training...))...)
			}
			for i := range f.trials {
				f.trials[i].group = 2*i + len(folds)
			}
			folds = append(folds, f)
		}
	}
	return folds
}

// thin keeps a random part of the trials that is within the budgets. To be frugal with fits, it takes
// them from as few folds as it can, the last first, and drops the other folds.
func thin(folds []fold, effort float64, frugal bool) []fold {
	var all []*trial
	place := map[*trial]int{}
	for k, f := range folds {
		for i := range f.trials {
			all, place[&f.trials[i]] = append(all, &f.trials[i]), k
		}
	}
	random.NewKey(0, "trials").Rand().Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	if frugal {
		slices.SortStableFunc(all, func(a, b *trial) int { return place[b] - place[a] })
	}
	asked, shown := 0, 0
	for i, t := range all {
		for j, truth := range t.truths {
			asked, shown = asked+measured(truth), shown+measured(t.queries[j].Context.Values)
		}
		if asked > maxTargets || i >= fewestTrials && float64(asked+shown) > effort*trialValues {
			t.queries = nil
		}
	}
	for k, f := range folds {
		folds[k].trials = slices.DeleteFunc(f.trials, func(t trial) bool { return t.queries == nil })
	}
	return slices.DeleteFunc(folds, func(f fold) bool { return frugal && len(f.trials) == 0 })
}

func measured(values []float64) int { return floats.Count(censor.Recorded, values) }

// ages returns the distinct times since a start at which an environment was measured, in order.
func ages(env []model.Trajectory) (all []float64) {
	for _, t := range env {
		for _, time := range t.Times {
			all = append(all, time-t.Origin())
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// before returns each trajectory up to an age, which is left out.
func before(env []model.Trajectory, age float64) (shown []model.Trajectory) {
	for _, t := range env {
		t.Start = t.Origin()
		shown = append(shown, t.Slice(0, sort.Search(len(t.Times), func(i int) bool { return t.Times[i]-t.Start >= age })))
	}
	return shown
}

// newTrials cuts an environment at several of its ages, between two shares of them.
func newTrials(env []model.Trajectory, from, to float64) (trials []trial) {
	const fewestCuts, mostCuts, agesForCut = 4, 8, 8
	const mostTrajectories = 8 // of an environment in its trials
	if from == 0 {
		env = sampling.Trajectories(env, mostTrajectories)
	}
	ages, last := ages(env), -1
	cuts := min(max(len(ages)/len(env)/agesForCut, fewestCuts), mostCuts)
	for k := range cuts {
		share := from + (to-from)*float64(k)/float64(cuts)
		at := int(math.Ceil(share * float64(len(ages)-1)))
		if at == last {
			continue
		}
		t := trial{outlook: early}
		last = at
		if share > 1.0/3 {
			t.outlook = late
		}
		for i, context := range before(env, ages[at]) {
			t.ask(context, env[i], len(context.Times))
		}
		trials = append(trials, t)
	}
	return trials
}

// ask adds a query for a trajectory's values from some row on.
func (t *trial) ask(context, whole model.Trajectory, row int) {
	q, truth := model.Query{Context: context, Tuned: t.seen == nil}, []float64(nil)
	for ahead := 0; row+ahead < len(whole.Times); ahead = max(ahead+1, int(horizonGrowth*float64(ahead))) {
		q.Times, truth = append(q.Times, whole.Times[row+ahead]), append(truth, whole.At(row+ahead)...)
	}
	t.queries, t.truths = append(t.queries, q), append(t.truths, truth)
}

// restarts returns trials that start afresh from single states along some trajectories. On a
// lone recording, nothing else tells a law from hidden states that merely replay its course.
func restarts(trajectories []model.Trajectory) (trials []trial) {
	for _, whole := range trajectories {
		for _, share := range [...]float64{0.1, 0.2, 0.4} {
			row := int(share * float64(len(whole.Times)))
			if row == 0 || len(whole.DoseTimes)+len(whole.InputTimes) > 0 {
				continue
			}
			t, context := trial{outlook: blind, seen: []model.Trajectory{whole}}, whole.Slice(row, row+1)
			context.Start = context.Times[0]
			t.ask(context, whole, row+1)
			trials = append(trials, t)
		}
	}
	return trials
}

// targets returns the withheld values of all the folds.
func (m *selector) targets(folds []fold) (all []target) {
	for _, f := range folds {
		for _, t := range f.trials {
			for i, truth := range t.truths {
				outlook := t.outlook
				if len(t.queries[i].Context.Times) == 0 {
					outlook = blind
				}
				for j, v := range truth {
					if c := j % len(m.data.Channels); censor.Recorded(v) {
						all = append(all, target{c, outlook, t.group, len(t.queries[i].Context.Times), t.environment, t.queries[i].Times[j/len(m.data.Channels)], v})
					}
				}
			}
		}
	}
	return all
}

// attempt returns a predictor's guess of each target of some trials. A nil predictor fails them all.
func attempt(p model.Predictor, trials []trial) (guesses []guess) {
	for _, t := range trials {
		var forecasts []model.Forecast
		if p != nil {
			evidence, queries := model.Evidence{Covariates: t.queries[0].Context.Covariates}, slices.Clone(t.queries)
			for _, q := range queries {
				evidence.Trajectories = append(evidence.Trajectories, q.Context)
			}
			if t.seen != nil {
				evidence.Trajectories = t.seen
			}
			code := p.Adapt([]model.Evidence{evidence})[0].Code
			for i := range queries {
				queries[i].Code = &code
			}
			forecasts = p.Forecast(queries)
		}
		for i, truth := range t.truths {
			for j, v := range truth {
				g := noGuess
				if p != nil {
					g = guessOf(forecasts[i], j)
				}
				if censor.Recorded(v) {
					guesses = append(guesses, g)
				}
			}
		}
	}
	return guesses
}
