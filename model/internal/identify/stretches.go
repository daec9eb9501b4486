package identify

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"condp/internal/language"
	"condp/internal/sampling"
	"condp/model"
	"condp/model/internal/weak"
	"condp/model/ude"
)

// stretches cuts an environment as a law with no parameters can predict it, and reports whether that law is chaotic there.
func stretches(law *language.Law, env []model.Trajectory, curves *weak.Curves) ([]model.Trajectory, bool) {
	variables, states := law.Variables(), len(law.States)
	program, _ := language.Compile(law.Rates, variables) // a law holds no other names
	row, rates := make([]float64, len(variables)), make([]float64, states)
	copy(row[law.FirstCovariate():], env[0].Covariates)
	return curves.Stretches(env, func(jacobian *mat.Dense, node int) {
		for j, column := range curves.Columns {
			if j < states {
				row[j] = column[node]
			} else {
				row[law.FirstInput()+j-states] = column[node]
			}
		}
		row[law.TimeAt()] = curves.Times[node]
		program.Evaluate(rates, row)
		for i := range states {
			jacobian.SetRow(i, program.Gradient(i)[:states])
		}
	})
}

// cut turns the trajectories into the stretches that a structure can predict.
func (c *comparison) cut(structure Structure) {
	c.envs = slices.Clone(c.envs)
	for i, env := range c.envs {
		own := make(Structure, len(structure))
		for part, f := range structure {
			own[part] = f.MapConstants(func(values []float64) []float64 { return values[i:] })
		}
		if law, err := c.System.Filled(c.Law, c.Fillings(own)).Bind(c.Known.Columns); err == nil {
			trajectories, chaotic := stretches(law, env.Trajectories, c.dense.Environments[i])
			c.envs[i].Trajectories, c.chaotic = trajectories, c.chaotic || chaotic
		}
	}
}

// A Solution is equations with no parameters, set against one environment.
type Solution struct {
	*ude.Fitted
	// Dense reports that the trajectories are stretches, each as long as the equations can predict, and followed by one solution.
	Dense        bool
	Trajectories []model.Trajectory
}

// A Recording is an environment that equations are set against. It is smoothed once at most.
type Recording struct {
	whole, judged []model.Trajectory
	curves        func() *weak.Data // of what is judged; nil unless that is dense
}

// NewRecording returns that of an environment.
func (p *Problem) NewRecording(env []model.Trajectory) Recording {
	const judgedValues = 100_000 // the most of a dense environment that a solution is set against
	judged := p.Trim(env, judgedValues)
	return Recording{env, judged, sync.OnceValue(func() *weak.Data { return p.smooth([]Environment{{Trajectories: judged}}) })}
}

// Dense reports whether it is dense enough to be cut into stretches.
func (r Recording) Dense() bool { return r.curves() != nil }

// Solve fits the starts and the noise of equations whose numbers stay as they are. It is nil if they have no solution.
func (p *Problem) Solve(system *language.System, r Recording) *Solution {
	law, err := system.Bind(p.Known.Columns)
	if err != nil {
		return nil
	}
	options := ude.Options{Starts: [][]float64{make([]float64, len(law.Parameters))}, Logged: p.Known.Logged, Effort: trialEffort}
	s := &Solution{Dense: len(law.Parameters) == 0 && !p.givesStarts() && r.Dense()}
	if s.Dense {
		s.Trajectories, _ = stretches(law, r.judged, r.curves().Environments[0])
		options.Noise, options.Objective = r.curves().Noise(), "simulation"
	} else {
		s.Trajectories = p.Trim(r.whole, trialValues)
	}
	options.Budget = trialWork / 4 * max(float64(sampling.Count(s.Trajectories))/(fewVariables*denseTimes), float64(len(law.States))/fewVariables, 1)
	if s.Fitted, err = ude.Fit(law, [][]model.Trajectory{s.Trajectories}, options); err != nil || math.IsNaN(s.Misfit) {
		return nil
	}
	return s
}
