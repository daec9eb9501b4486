package discovery

import (
	"math"
	"slices"

	"condp/internal/language"
	"condp/internal/sampling"
	"condp/model"
	"condp/model/internal/identify"
	"condp/numerics/sindy"
)

// An Explanation is each method's equations for one environment.
type Explanation struct {
	Findings []Finding
	// ModelError is the model's own, where the findings' are measured. It is NaN if there is nothing to judge by.
	ModelError float64
	Sampled    bool          // the environment helped to choose the structure
	Refitted   model.Adapted // its parameters in the refitted equations, if there are any
	Constants  *Constants    // for [Search.Relate]; nil if it can tell nothing of trends
}

// A Finding is one method's equations for one environment.
type Finding struct {
	Method string
	Rates  []sindy.Equation      // of each channel, and of each other state that has a term
	SD     map[[2]string]float64 // by state and term, of the coefficients that were fitted to the measurements
	// Equations is empty unless they were simulated. Their error is then that of forecasting each trajectory's second half
	// from its first, as a root mean square in the channels' spreads. It is infinite if a forecast failed.
	Equations string
	Error     float64
	Fits      bool // the residuals are like noise
}

// Explain finds the equations of some environments. The choice is that of their search, or zero if nothing is judged.
// Refit is the model that it holds, if any, and spreads has the standard deviation of each channel.
func (s *Search) Explain(p, refit model.Predictor, choice Choice, envs []Environment, spreads []float64) ([]Explanation, error) {
	all, envs := make([]Explanation, len(envs)), slices.Clone(envs)
	for i, env := range envs {
		envs[i], all[i].ModelError, all[i].Sampled = s.withProbes(env), math.NaN(), slices.Contains(choice.Sampled, env.Name)
	}
	if s.field != nil {
		for i, env := range envs {
			if err := s.field.explain(&all[i], p, refit, choice, env, spreads); err != nil {
				return nil, err
			}
		}
		return all, nil
	}
	s.probe(p, envs)
	recordings := make([]identify.Recording, len(envs))
	for i, env := range envs {
		recordings[i] = s.unknown.NewRecording(env.Trajectories)
	}
	var refits []refitted
	if choice.Refit != nil {
		var err error
		refits, err = s.refits(refit, *choice.Refit.Settings.Equations, envs, recordings, spreads)
		if err != nil {
			return nil, err
		}
	}
	examined := slices.Clone(envs)
	for i, r := range refits {
		all[i].Refitted, all[i].Constants = r.adapted, r.constants
		if r.finding != nil {
			examined[i].Trajectories = r.finding.examined
		}
	}
	if len(s.Methods) > 0 {
		for i, mark := range marks(p, examined, func(i int) *model.Code { return envs[i].Code }, spreads) {
			all[i].ModelError = mark
		}
	}
	for i, env := range envs {
		brief := recordings[i] // as only the refit's verdict must see all
		if sampling.Count(env.Trajectories) > briefValues {
			brief = s.unknown.NewRecording(s.trim(env.Trajectories, briefValues))
		}
		// Equations have to be compiled to be simulated, so only the sample's are.
		add := func(method string, found identify.Structure) {
			f := s.finding(method, s.terms(found, env))
			if all[i].Sampled {
				system := s.equations(found, env)
				f.judge(system, gradeOf(s.unknown.Solve(system, brief), examined[i].Trajectories, spreads), all[i].ModelError)
			}
			all[i].Findings = append(all[i].Findings, f)
		}
		if s.uses(bySTLSQ) {
			add(bySTLSQ, s.stlsq(env))
		}
		if s.uses(byGenetic) {
			add(byGenetic, s.transfer(choice.Genetic, env))
		}
		if refits != nil && refits[i].finding != nil {
			r := refits[i].finding
			r.judge(r.system, r.grade, all[i].ModelError)
			all[i].Findings = append(all[i].Findings, r.Finding)
		}
	}
	return all, nil
}

// briefValues is about how many the other methods' equations are solved for.
const briefValues = 2000

// A graded finding awaits its verdict.
type graded struct {
	Finding
	system *language.System
	grade  grade
	// examined is the environment, or if that is dense, the stretches of it that the equations can predict.
	examined []model.Trajectory
}

// A refitted environment has its own parameters in the shared structure. One with no trajectory has only a code.
type refitted struct {
	adapted   model.Adapted
	constants *Constants
	finding   *graded
}

// refits tunes the shared structure's parameters to each environment's measurements.
func (s *Search) refits(p model.Predictor, chosen model.Equations, envs []Environment, recordings []identify.Recording, spreads []float64) ([]refitted, error) {
	system, err := language.Parse(chosen.Text)
	if err != nil {
		return nil, err
	}
	law, err := system.Bind(chosen.Columns)
	if err != nil {
		return nil, err
	}
	found := make([]refitted, len(envs))
	evidence := make([]model.Evidence, len(envs))
	for i, env := range envs {
		evidence[i].Trajectories = env.Trajectories
	}
	adapted := p.Adapt(evidence)
	sparse := slices.Clone(envs)
	for i, r := range recordings {
		if r.Dense() {
			sparse[i].Trajectories = nil
		}
	}
	for i, mark := range marks(p, sparse, func(i int) *model.Code { return &adapted[i].Code }, spreads) {
		r, env, estimates := &found[i], envs[i], adapted[i].Estimates
		r.adapted.Code = adapted[i].Code
		if len(env.Trajectories) == 0 {
			continue
		}
		f := &graded{s.finding(byRefit, s.termsOf(law, estimates, env)), s.pinned(system, estimates), grade{mark: mark}, env.Trajectories}
		if recordings[i].Dense() {
			solution := s.unknown.Solve(f.system, recordings[i])
			if solution != nil {
				f.examined = solution.Trajectories
			}
			f.grade = gradeOf(solution, f.examined, spreads)
		}
		r.finding, r.adapted.Estimates, r.constants = f, estimates, constantsOf(env, estimates)
	}
	return found, nil
}

func (s *Search) finding(method string, terms []term) Finding {
	f := Finding{Method: method, SD: map[[2]string]float64{}}
	for _, name := range s.Known.Columns.Channels {
		f.Rates = append(f.Rates, sindy.Equation{Channel: name})
	}
	for _, t := range terms {
		i := slices.IndexFunc(f.Rates, func(e sindy.Equation) bool { return e.Channel == t.State })
		if i < 0 {
			i, f.Rates = len(f.Rates), append(f.Rates, sindy.Equation{Channel: t.State})
		}
		f.Rates[i].Terms = append(f.Rates[i].Terms, sindy.Term{Name: t.Name, Coefficient: t.Coefficient})
	}
	for _, t := range slices.Backward(terms) { // so that the first of two with one name stands, as in a comparison with the truth
		if method == byRefit {
			f.SD[[2]string{t.State, t.Name}] = t.SD
		}
	}
	return f
}

func (f *Finding) judge(system *language.System, g grade, modelMark float64) {
	if !math.IsNaN(modelMark) {
		f.Equations, f.Error, f.Fits = system.String(), g.mark, g.fits(modelMark)
	}
}

// marks returns a model's in the exam of each environment.
func marks(p model.Predictor, envs []Environment, code func(env int) *model.Code, spreads []float64) []float64 {
	exams := make([]exam, len(envs))
	var queries []model.Query
	for i, env := range envs {
		exams[i] = newExam(env.Trajectories, code(i))
		queries = append(queries, exams[i].queries...)
	}
	forecasts, all := forecast(p, queries), make([]float64, len(envs))
	for i, e := range exams {
		all[i], forecasts = e.mark(forecasts, spreads), forecasts[len(e.queries):]
	}
	return all
}
