package discovery

import (
	"math"

	"condp/internal/censor"
	"condp/internal/kernels"
	"condp/internal/language"
	"condp/internal/sampling"
	"condp/model"
	"condp/model/internal/identify"
)

// equations returns one environment's, with a number for each constant and known parameter.
func (s *Search) equations(structure identify.Structure, env Environment) *language.System {
	values := env.Parameters
	if s.Known.Text == "" {
		values = nil // the model has no opinion on how much of a dose arrives, so a trial fits that
	}
	return s.unknown.Pin(s.unknown.System.Filled(s.law, s.unknown.Fillings(structure)), values)
}

// pinned returns equations with a number for each parameter that has one.
func (s *Search) pinned(system *language.System, estimates []model.Estimate) *language.System {
	values := map[string]float64{}
	for _, e := range estimates {
		if kernels.Finite(e.Value) {
			values[e.Name] = e.Value
		}
	}
	return s.unknown.Pin(system, values)
}

// A grade is how equations did in an environment.
type grade struct {
	mark    float64 // in the exam
	pattern identify.Pattern
	dense   bool // the data can show any pattern that matters
}

// gradeOf returns a solution's, in an exam on some trajectories. It may be nil.
func gradeOf(solution *identify.Solution, examined []model.Trajectory, spreads []float64) grade {
	if solution == nil {
		return grade{mark: math.Inf(1)}
	}
	e := newExam(examined, &solution.Codes[0])
	return grade{e.mark(solution.Forecast(e.queries), spreads), identify.PatternOf(solution.Residuals, spreads), solution.Dense}
}

// An exam asks for the second half of each trajectory's measurements, given the first.
type exam struct {
	queries []model.Query
	answers [][]float64
}

// newExam returns that of an environment with a code.
func newExam(env []model.Trajectory, code *model.Code) (e exam) {
	const mostTrajectories = 32
	for _, t := range sampling.Trajectories(env, mostTrajectories) {
		if half := (len(t.Times) + 1) / 2; half < len(t.Times) {
			rest := t.Slice(half, len(t.Times))
			e.queries = append(e.queries, model.Query{Context: t.Slice(0, half), Times: rest.Times, Code: code, Tuned: true, MeanOnly: true})
			e.answers = append(e.answers, rest.Values)
		}
	}
	return e
}

// mark returns the root mean square error of the forecasts, in units of each channel's spread. It is
// infinite if one failed, and NaN if the exam is empty.
func (e exam) mark(forecasts []model.Forecast, spreads []float64) float64 {
	squares, count := 0.0, 0.0
	for i, values := range e.answers {
		for j, v := range values {
			if !censor.Recorded(v) {
				continue
			}
			miss := (forecasts[i].Mean[j] - censor.Nearest(v, forecasts[i].Mean[j])) / spreads[j%len(spreads)]
			squares, count = squares+miss*miss, count+1
			if !kernels.Finite(squares) {
				return math.Inf(1)
			}
		}
	}
	return math.Sqrt(squares / count)
}

// fits reports whether the residuals are like noise. Where they are too few to show much, the mark must also be good beside a model's.
func (g grade) fits(modelMark float64) bool {
	// An error of 2% of the spread cannot be seen in a plot, and one of half the spread is hardly a forecast.
	const slack, unseen, useless = 1.5, 0.02, 0.5
	if g.dense {
		return !g.pattern.Found
	}
	return !(g.pattern.Found && g.pattern.Excess > unseen) && g.mark <= min(max(slack*modelMark, unseen), useless)
}
