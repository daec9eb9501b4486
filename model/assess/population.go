package assess

import (
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"condp/internal/censor"
	"condp/internal/goodness"
	"condp/internal/sampling"
	"condp/model"
	"condp/model/internal/stored"
	"condp/model/internal/timeline"
)

const (
	// trials is how many the predictive check simulates, which leaves five beyond each end of an interval.
	trials = 200
	// Each environment is drawn once for each trial while the sample's work lasts, in about nanoseconds, and at least fewestDraws times.
	simulationWork, fewestDraws = 1e8, 30
	// simulatedValues is about the most of a sample. A larger environment than its share is trimmed.
	simulatedValues = 1 << 15
)

// A simulated environment has its rows in the user's units, and the same values in other draws from the population.
type simulated struct {
	Rows       []predicted
	Draws      [][]float64
	Failed     int
	Effects    []goodness.Effect
	Covariates []float64
}

// A predicted value has no pointers, as encoding/gob would turn one to a zero into nil.
type predicted struct {
	Env, Traj, Channel                                           string
	Time, SinceDose, Value, Population, Individual, IWRES, CWRES float64
}

func (p predicted) row() goodness.Prediction {
	row := goodness.Prediction{
		Env: p.Env, Traj: p.Traj, Time: p.Time, SinceDose: stored.Figure(p.SinceDose), Channel: p.Channel,
		Value: stored.Figure(p.Value), Population: stored.Figure(p.Population), Individual: stored.Figure(p.Individual), CWRES: stored.Figure(p.CWRES),
	}
	row.Below, row.Above = censor.Cells(p.Value)
	if row.CWRES != nil { // as the value counts
		row.IWRES = stored.Figure(p.IWRES)
	}
	return row
}

// simulate adds an environment to the exam's sample of the population, if the model has one.
func (s *sitting) simulate(env []model.Trajectory) {
	simulator, ok := s.predictor.(goodness.Simulator)
	if !ok {
		return
	}
	env = sampling.Trim(env, simulatedValues/s.Sample)
	plan := goodness.Plan{Fewest: fewestDraws, Most: trials, Work: simulationWork / float64(s.Sample), Key: s.Key.With("simulation")}
	found := simulator.Simulate(env, *s.code, plan)
	if found == nil {
		return
	}
	out := simulated{Draws: found.Draws, Failed: found.Failed, Effects: found.Effects, Covariates: slices.Concat(env[0].Covariates, s.meanInputs(env))}
	for i, r := range found.Residuals {
		t, natural := env[r.Trajectory], func(v float64) float64 { return v }
		if s.logged(r.Channel) {
			natural = math.Exp
		}
		for _, draw := range out.Draws {
			draw[i] = natural(draw[i])
		}
		out.Rows = append(out.Rows, predicted{
			Env: t.Env, Traj: t.Name, Channel: s.Channels[r.Channel], Time: r.Time, SinceDose: sinceDose(t, r.Time, s.DosesFirst),
			Value: censor.Map(r.Value, natural), Population: natural(found.Population[i]), Individual: natural(r.Predicted), IWRES: r.Z, CWRES: found.Weighted[i],
		})
	}
	for i := range out.Effects {
		out.Effects[i].Env = env[0].Env
	}
	s.Simulated = append(s.Simulated, out)
}

// meanInputs returns each input's mean over the times of an environment's measurements.
func (e Examiner) meanInputs(env []model.Trajectory) []float64 {
	sums, count := make([]float64, len(e.Training.Inputs)), 0.0
	for _, t := range env {
		for i := 0; i < len(t.Times) && len(t.Inputs) > 0; i++ {
			floats.Add(sums, t.Inputs[timeline.Holding(t, t.Times[i])*len(sums):][:len(sums)])
			count++
		}
	}
	floats.Scale(1/count, sums)
	return sums
}

func (e Examiner) logged(channel int) bool { return e.Logged != nil && e.Logged[channel] }

// sinceDose returns the time from the last dose before a measurement, or infinity. dosesFirst
// decides for a dose at the same time, unless it is no repeat and its record does.
func sinceDose(t model.Trajectory, time float64, dosesFirst bool) float64 {
	const rounding = 1e-9 // of an interval
	least, slack := math.Inf(1), lo.Ternary(dosesFirst, rounding, -rounding)
	for i, given := range t.DoseTimes {
		since, first := time-given, dosesFirst
		if len(t.Regimens) > 0 {
			r := t.Regimens[i]
			first = r.Follows == 0 || r.Follows < 0 && dosesFirst
			if repeats := min(math.Floor(since/r.Interval+slack), float64(r.Repeats)); repeats > 0 {
				since, first = max(since-repeats*r.Interval, 0), true
			}
		}
		if t.Doses[i] != 0 && (since > 0 || since == 0 && first) {
			least = min(least, since)
		}
	}
	return least
}

// population returns the tables of a sample, which are empty unless it is several environments.
func (e Examiner) population(sample []simulated) (all goodness.Tables) {
	const several = 5
	if len(sample) < several {
		return all
	}
	for _, env := range sample {
		for _, p := range env.Rows {
			all.Predictions = append(all.Predictions, p.row())
		}
	}
	all.Bins, all.Effects = e.predictiveCheck(sample), e.effects(sample)
	return all
}

// effects sets each random effect against each covariate.
func (e Examiner) effects(sample []simulated) (all []goodness.Effect) {
	for k := range sample[0].Effects {
		column := func() []goodness.Effect {
			return lo.Map(sample, func(env simulated, _ int) goodness.Effect { return env.Effects[k] })
		}
		if len(e.Covariates) == 0 {
			all = append(all, column()...)
		}
		at := 0 // among the covariates as a model sees them, with a 0 or 1 for each level of a category
		for j, name := range e.Covariates {
			rows, levels := column(), lo.NthOrEmpty(e.Levels, j)
			for i, env := range sample {
				rows[i].Covariate = &name
				if len(levels) == 0 {
					rows[i].Value = stored.Figure(env.Covariates[at])
				} else if level := lo.IndexOf(env.Covariates[at:][:len(levels)], 1); level >= 0 {
					rows[i].Level = &levels[level]
				}
			}
			addTrend(rows)
			all, at = append(all, rows...), at+max(len(levels), 1)
		}
	}
	return all
}

// addTrend fits the effects on one parameter by a line in their covariate, or by the means of its levels.
func addTrend(rows []goodness.Effect) {
	effects := lo.Map(rows, func(row goodness.Effect, _ int) float64 { return row.Effect })
	values := lo.Map(rows, func(row goodness.Effect, _ int) float64 { return lo.FromPtr(row.Value) })
	intercept, slope := stat.LinearRegression(values, effects, nil, false)
	byLevel := lo.GroupByMap(rows, func(row goodness.Effect) (string, float64) { return lo.FromPtr(row.Level), row.Effect })
	trend := make([]float64, len(rows))
	for i, row := range rows {
		trend[i] = intercept + slope*values[i]
		if row.Value == nil {
			trend[i] = stat.Mean(byLevel[lo.FromPtr(row.Level)], nil)
		}
	}
	explained := stored.Figure(stat.RSquaredFrom(trend, effects, nil))
	for i := range rows {
		rows[i].Trend, rows[i].R2 = stored.Figure(trend[i]), explained
	}
}
