package terms

import (
	"math"

	"condp/internal/sampling"
	"condp/model"
	"condp/model/internal/flat"
	"condp/model/internal/nlme"
)

// refit is the task that takes an estimate from a sample to all the environments. Its memo is an encoded progress.
type refit struct {
	candidate
	environments int
	plan         nlme.Plan
}

type progress struct {
	Sampled   estimate
	Estimator *nlme.Estimator
}

// Refit makes the candidate a [selection.Candidate]. It starts within the sample's error of the optimum, so a few iterations do.
func (c candidate) Refit(environments int) (task model.Task, rounds int) {
	const iterations, fewest, patience, idleGain = 10, 3, 2, 0.01 // nats for each environment
	plan := nlme.Plan{Iterations: max(int(math.Ceil(iterations*c.effort)), fewest), Progress: idleGain * float64(environments), Patience: patience, ByEvidence: true}
	plan.Tolerance = plan.Progress / 10
	return refit{c, environments, plan}, plan.Rounds()
}

func (r refit) Begin(p *model.Params) {
	sampled, _ := flat.Decode[estimate](p.Weights)
	from := sampled.Fit
	from.Locals = make([]nlme.Local, r.environments)
	p.Memo = flat.Encode(progress{sampled, nlme.NewEstimator(from, r.plan).Unplaced()})
}

func (r refit) Revise(p *model.Params, sums []float64) (done bool, err error) {
	state, _ := flat.Decode[progress](p.Memo)
	r.fitted(state.Sampled).estimation().Revise(state.Estimator, sums)
	if state.Estimator.Best.Stop == nlme.Running {
		p.Memo = flat.Encode(state)
		return false, nil
	}
	refitted := state.Sampled
	refitted.Fit = state.Estimator.Best
	refitted.Fit.Locals = nil
	if r.member(refitted) == nil {
		refitted = state.Sampled
	}
	p.Weights = flat.Encode(refitted)
	return true, nil
}

func (r refit) Bind(windows []model.Window) model.Worker {
	return &refitter{candidate: r.candidate, windows: windows}
}

type refitter struct {
	candidate
	windows []model.Window
	shard   *nlme.Shard
}

func (r *refitter) Survey(p model.Params) model.Survey {
	state, _ := flat.Decode[progress](p.Memo)
	if r.shard == nil {
		sampled := r.member(state.Sampled).predictor()
		r.shard = sampled.estimation().NewShard(sampled.subjects(sampling.Environments(r.windows)), func() nlme.Tools {
			own := r.member(state.Sampled).predictor()
			return nlme.Tools{Filter: own.newFilter(), Place: func(_ *nlme.Fit, s *nlme.Subject) nlme.Local {
				return nlme.Local{Own: own.coordinates(s, own.adapt(s).Mean)}
			}}
		})
	}
	return r.shard.Survey(state.Estimator)
}
