// Package assess says how far a fit and its forecasts can be believed: it has their bands and draws,
// their scores, the findings about a fit, and the verdict.
//
// An [Examiner] sets one environment's values against a model's noise, and its forecasts against naive
// and linear ones. Exams add up over environments, and their sum gives the findings.
// Every scale is robust and every term is bounded, so no one value can decide them.
// docs/assessment.md states the tests.
package assess

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"condp/internal/calendar"
	"condp/internal/censor"
	"condp/internal/kernels"
	"condp/internal/sampling"
	"condp/model"
	"condp/numerics/random"
)

const (
	// work is about how many rows the forecasts of all the environments may read, unless two for each trajectory read more.
	work = 1 << 15
	// gridPoints of a field are followed. More would be too much alike to count as evidence.
	gridPoints = 4
)

// An Examiner examines the environments of one dataset. It is safe for concurrent use.
type Examiner struct {
	Training     model.Summary
	Channels     []string      // their names
	Noise        []model.Noise // of each channel; nil if the model does not say
	Logged       []bool        // for each channel, whether the data hold its logarithm; nil for none
	Calendar     calendar.Calendar
	Rows         int64 // of all the environments
	Environments int
	// HeldOut is set if the model was trained on other environments. A validation then compares it with naive forecasts.
	HeldOut bool
	Key     random.Key

	// Sample, unless it is zero, says that the environment is one of so many that are also set against the model's population.
	Sample     int
	DosesFirst bool       // a measurement at a dose's time comes after it
	Covariates []string   // their names, and then those of the inputs
	Levels     [][]string // of each covariate; empty for a number
}

// An Exam is the result for some environments. It can pass through encoding/gob.
type Exam struct {
	Outliers []Finding
	Misfits  []Finding // that an environment shows on its own
	Tallies  []channelTally
	Totals   totals // of the training data, if the model saw logarithms
	// Simulated has the environments of the sample.
	Simulated []simulated
}

// Merge adds other's environments. The order decides the rounding.
func (e *Exam) Merge(other Exam) {
	if e.Tallies == nil && other.Tallies != nil {
		e.Tallies = make([]channelTally, len(other.Tallies))
	}
	for c, tally := range other.Tallies {
		e.Tallies[c].merge(tally)
	}
	if e.Totals == nil && other.Totals != nil {
		e.Totals = make(totals, len(other.Totals))
	}
	for c, total := range other.Totals {
		e.Totals[c].Add(total)
	}
	e.Outliers, e.Misfits = append(e.Outliers, other.Outliers...), append(e.Misfits, other.Misfits...)
	e.Simulated = append(e.Simulated, other.Simulated...)
}

// Count returns an exam that only counts some of the training data. A likelihood of logarithms needs them all counted.
func (e Examiner) Count(training []model.Trajectory) Exam {
	shape := e.Training.Shape
	sums := make(totals, shape.Channels)
	for _, t := range training {
		for i, v := range t.Values {
			if censor.Recorded(v) {
				sums[i%shape.Width()/shape.Points()].Add(totalOf(v))
			}
		}
	}
	return Exam{Totals: sums}
}

// A sitting is an exam in progress.
type sitting struct {
	Examiner
	Exam
	predictor model.Predictor
	code      *model.Code
	env       []model.Trajectory // without the outliers
	columns   []int              // the places in a state that are followed
	scales    []scale            // of each channel
}

// Examine judges an environment's measured trajectories, under a code that was tuned on them.
func (e Examiner) Examine(p model.Predictor, env []model.Trajectory, code model.Code) Exam {
	s := sitting{Examiner: e, predictor: p, code: &code, env: slices.Clone(env)}
	s.Tallies = make([]channelTally, e.Training.Shape.Channels)
	if len(env) == 0 {
		return s.Exam
	}
	for i := range s.env {
		s.env[i].Values = slices.Clone(env[i].Values)
	}
	s.Key = e.Key.With(env[0].Env)
	s.chooseColumns()
	var residuals []residual
	auditor, audits := p.(model.Auditor)
	if audits {
		residuals = s.audited(auditor.Residuals(env, code))
	}
	if !e.Training.Shape.IsField() {
		s.findSpikes()
	}
	if !audits {
		residuals = s.innovations()
	}
	for c := range s.Tallies {
		s.scales = append(s.scales, s.scaleOf(c))
	}
	s.tallyResiduals(residuals)
	s.tallyForecasts()
	for c, tally := range s.Tallies {
		message := tally.misfit(len(s.Tallies) * e.Environments)
		if message == "" && tally.Failed > 0 {
			message = fmt.Sprintf("the model has no solution at %.0f of the values%s", tally.Failed, tally.because())
		}
		if message != "" {
			s.Misfits = append(s.Misfits, Finding{Check: model.Patterned, Env: env[0].Env, Channel: e.Channels[c], Message: message})
		}
	}
	if e.Sample > 0 {
		s.simulate(env)
	}
	return s.Exam
}

func (s *sitting) chooseColumns() {
	points := s.Training.Shape.Points()
	some := sampling.Spaced(s.Key.With("grid").Rand().Perm(points), gridPoints)
	for c := range s.Tallies {
		for _, point := range some {
			s.columns = append(s.columns, c*points+point)
		}
	}
}

func (s *sitting) channelOf(column int) int { return column / s.Training.Shape.Points() }

// affordable returns how many forecasts of each trajectory the work allows.
func (s *sitting) affordable() int {
	return max(int(work/max(s.Rows, 1))/s.Training.Shape.Points(), 2)
}

// measuredRows returns those of t that have a value in a column, which may be censored.
func measuredRows(t model.Trajectory, column int) (rows []int) {
	for row := range t.Times {
		if censor.Recorded(t.At(row)[column]) {
			rows = append(rows, row)
		}
	}
	return rows
}

// laterRows returns the first row of each of t's times but the first.
func laterRows(t model.Trajectory) (rows []int) {
	for row := 1; row < len(t.Times); row++ {
		if t.Times[row] > t.Times[row-1] {
			rows = append(rows, row)
		}
	}
	return rows
}

// A scale measures one channel of one environment as its noise does.
type scale struct {
	// knee is the size above which the noise grows with the value, so that ratios count. It is 0 for additive noise.
	knee   float64
	spread float64
}

func (s *sitting) scaleOf(channel int) (sc scale) {
	var values []float64
	for _, t := range s.env {
		for _, column := range s.columns {
			if s.channelOf(column) != channel {
				continue
			}
			for _, row := range measuredRows(t, column) {
				values = append(values, censor.Number(t.At(row)[column]))
			}
		}
	}
	slices.Sort(values)
	n := len(values)
	if n == 0 {
		return sc
	}
	if s.Noise != nil && s.Noise[channel].Proportional > 0 && !s.logged(channel) {
		least := math.Inf(1)
		for _, v := range values {
			least = min(least, cmp.Or(math.Abs(v), least))
		}
		if knee := max(s.Noise[channel].Additive/s.Noise[channel].Proportional, least/2); kernels.Finite(knee) {
			sc.knee = knee
		}
	}
	// The range without a tenth at each end is 2.56 standard deviations of a normal distribution.
	const deviations = 2.56
	between := func(trimmed int) float64 {
		return (sc.of(values[n-1-trimmed]) - sc.of(values[trimmed])) / deviations
	}
	sc.spread = cmp.Or(between((n+5)/10), between(0), math.Abs(sc.of(values[0])), 1)
	return sc
}

// of returns the transform of v under which the noise has one size: asinh(v/knee), or v itself.
func (sc scale) of(v float64) float64 {
	if sc.knee == 0 {
		return v
	}
	return math.Asinh(v / sc.knee)
}

// miss returns how far a value, or its range, lies above its forecast, in spreads. It is bounded, and at its bound for a forecast that failed.
func (sc scale) miss(value, forecast float64) float64 {
	return bounded((sc.of(censor.Nearest(value, forecast))-sc.of(forecast))/sc.spread, worstMiss)
}

func bounded(v, limit float64) float64 {
	if math.IsNaN(v) {
		return limit
	}
	return min(max(v, -limit), limit)
}
