package neural

import (
	"cmp"
	"math"

	"condp/model"
)

// A recipe holds the training budgets that depend on the cost of a backbone.
type recipe struct {
	fieldRounds, fieldSteps int // of the field stage
	fieldBatch              int // gaps in one of its steps
	fieldRate               float64

	tiers                []string // names the Gauss–Newton stage of each tier of the weights
	iterations, patience int      // of each of those
	newtonGaps           int      // the most gaps of a shard in the normal equations
	fewestGaps           int      // the fewest, in early iterations that save work
	shardWork            int      // and the most work
	shortestGaps         bool     // those are each environment's shortest, not a sample
	surveyGaps           int      // the most gaps of a shard in any other survey

	// solverFloor is a variance over a mean gap that is small enough: the step
	// never shortens to serve a smaller misfit.
	solverFloor float64
	// stepMargin is how much longer a step must still serve: an explicit method
	// turns unstable without warning, and a new environment may be faster.
	stepMargin float64
	probeGaps  int // the most gaps of a shard on which that is tried

	simulated    int // windows that a shard simulates in a round, for the encoder
	encoderBatch int // windows in one of its steps
}

// recipeShards is how many shards a backbone's recipe is written for.
const recipeShards = 4

// maxThinning keeps a round long enough to pay for its survey.
const maxThinning = 4

// under returns r with the same work in all, in the settings' shards and rounds.
func (r recipe) under(s model.Settings) recipe {
	r.encoderBatch, r.shardWork = encoderBatch, shardWork
	for _, size := range []*int{
		&r.fieldBatch, &r.newtonGaps, &r.fewestGaps, &r.shardWork, &r.surveyGaps, &r.probeGaps, &r.simulated, &r.encoderBatch,
	} {
		*size = max(*size*recipeShards/cmp.Or(s.Shards, recipeShards), min(*size, 2))
	}
	// Shards with less data and smaller batches drift apart sooner, so they take
	// shorter steps and are averaged more often.
	thinning := min(max(s.Shards/recipeShards, 1), maxThinning)
	r.fieldRate /= math.Sqrt(float64(thinning))
	steps := cmp.Or(s.RoundSteps, r.fieldSteps/thinning)
	r.fieldRounds, r.fieldSteps = (r.fieldRounds*r.fieldSteps+steps-1)/steps, steps
	return r
}

// leniency is about the standard error of a held-out loss, times the root of its
// count, when neighbouring errors are alike.
const leniency = 3

// schedule returns the stages: the field and the codes, roughly and then
// precisely; the context encoder, which only a forecast without a tuned code needs; the weights' posterior; and the bands.
func (m *process) schedule(encoder bool) []model.Stage {
	r := m.recipe
	rounds := func(n int) int { return 1 + int(math.Ceil(float64(n)*m.effort)) }
	var stages []model.Stage
	if r.fieldRounds > 0 {
		stages = append(stages, model.Stage{Name: "field", Rounds: rounds(r.fieldRounds), Steps: r.fieldSteps, Rate: r.fieldRate, Task: fieldTask{m}})
	}
	for tier, name := range r.tiers {
		stage := model.Stage{Name: name, Rounds: 2*rounds(r.iterations) - 1, Patience: r.patience, Optional: tier > 0, Task: newtonTask{m, tier, nearsighted}}
		if !stage.Optional {
			stage.Leniency = leniency
		}
		stages = append(stages, stage)
	}
	if len(r.tiers) > 0 && !r.shortestGaps {
		stages = append(stages, model.Stage{Name: "rollout", Rounds: 2*rounds(8) - 1, Patience: 3, Leniency: leniency, Task: newtonTask{m, 0, farsighted}})
	}
	encoding := model.Stage{Name: "encoder", Rounds: 1, Task: encoderTask{m, true}}
	if encoder && m.envs > 1 { // One environment gives it nothing to tell apart.
		encoding.Rounds, encoding.Steps, encoding.Rate, encoding.Task = rounds(24), 50, 6e-3, encoderTask{m, false}
	}
	stages = append(stages, encoding)
	if b, ok := m.backbone.(*vector); ok {
		stages = append(stages, model.Stage{Name: "posterior", Rounds: 1, Task: posteriorTask{b}})
	}
	return append(stages, model.Stage{Name: "bands", Rounds: 1, Task: bandTask{m}})
}
