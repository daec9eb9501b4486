package selection

import (
	"math"

	"github.com/samber/lo"

	"condp/internal/goodness"
	"condp/model"
	"condp/model/internal/stored"
)

// contradiction is a likelihood ratio of 20,000, in nats.
const contradiction = 10

// Contradicts reports whether data are from another environment than a stored code. It is a
// likelihood-ratio test of their negative log-likelihoods: with that code as the prior, and on their
// own. allowance is what their own fit may gain though the environment is the same.
func Contradicts(stored, own, allowance float64) bool { return stored-own > allowance+contradiction }

// Chosen returns the winner among some candidates as a [model.Sizer]. It stays a [model.Auditor] if it
// is one, and passes on any [model.Fit] and any state that it carries.
func Chosen(winner model.Predictor, candidates []stored.Candidate) model.Predictor {
	c := chosen{winner, candidates}
	if auditor, ok := winner.(model.Auditor); ok {
		return audited{c, auditor}
	}
	return c
}

type chosen struct {
	model.Predictor
	candidates []stored.Candidate
}

type audited struct {
	chosen
	model.Auditor
}

func (c chosen) Candidates() (all []model.Candidate) {
	for _, s := range c.candidates {
		all = append(all, model.Candidate{
			Terms: s.Terms, Hidden: s.Hidden, Wiring: s.Wiring, CodeSize: s.CodeSize, Weights: s.Weights,
			Freedom: lo.FromPtrOr(s.Freedom, math.NaN()), Error: lo.FromPtrOr(s.Error, math.NaN()), Share: s.Share,
		})
	}
	return all
}

// Fit returns the winner's, which is zero if it knows none.
func (c chosen) Fit() (fit model.Fit) {
	if critic, ok := c.Predictor.(model.Critic); ok {
		fit = critic.Fit()
	}
	return fit
}

// Simulate returns the winner's simulation, which is nil if it is no [goodness.Simulator].
func (c chosen) Simulate(env []model.Trajectory, code model.Code, plan goodness.Plan) *goodness.Simulation {
	if simulator, ok := c.Predictor.(goodness.Simulator); ok {
		return simulator.Simulate(env, code, plan)
	}
	return nil
}

// Carry returns the winner's state, which is nil if it is no [model.Carrier].
func (c chosen) Carry(t model.Trajectory, code model.Code) []float64 {
	if carrier, ok := c.Predictor.(model.Carrier); ok {
		return carrier.Carry(t, code)
	}
	return nil
}
