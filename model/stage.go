package model

import "condp/numerics/random"

// A Stage is one step of a model's training, run in rounds. In a round each
// shard surveys the current parameters and then takes Steps gradient steps from
// them. The trainer averages the shards' parameters, sums their surveys, and
// hands both to the task. A stage with no steps is thus full-batch: its surveys
// carry gradients or normal equations, and the task takes the step.
type Stage struct {
	Name     string
	Rounds   int     // at most
	Patience int     // validations without progress that end the stage; 0 never does
	Steps    int     // in each round but the last, which only validates
	Rate     float64 // the optimiser's peak learning rate
	// Optional undoes the stage unless it validates clearly better than its start.
	Optional bool
	// Leniency prefers a later checkpoint to the best one while it is worse by less
	// than this over the root of the validation's count. It suits a stage that keeps
	// simplifying, whose gains a few held-out values cannot show.
	Leniency float64
	// Monotone keeps the stage's last parameters, as its task accepts only better ones.
	Monotone bool
	// Whole binds the task to whole environments, as the model's Sample method picks them, instead of the windows.
	// If a stage on windows fails, the next such one goes on, from weights of which the first is NaN.
	Whole bool
	// Prelude is true of a first stage of one round, which the others do not notice: they get the same windows and random numbers without it.
	Prelude bool
	// Keep, unless nil, returns those of a shard's windows that the task is bound to. It may change the slice.
	Keep func(windows []Window) []Window
	// Skip, unless nil, reports that the weights before the stage leave it nothing to do. It is not asked of the first stage.
	Skip func(weights []float32) bool
	Task Task
}

// A Task is what a stage optimises. Its results depend on its arguments alone.
type Task interface {
	// Begin readies the parameters that the previous stage left.
	Begin(p *Params)
	// Bind returns the worker of one shard's windows: a Descender, if the stage
	// takes steps.
	Bind(windows []Window) Worker
	// Revise ends a round, given the sum of the surveys' Sums and then their Lists, which
	// it may overwrite. It reports whether the stage has nothing more to gain.
	Revise(p *Params, sums []float64) (done bool, err error)
}

// A Worker measures parameters on one shard. It keeps data and scratch memory
// between rounds, and nothing that could change a result.
type Worker interface {
	Survey(p Params) Survey
}

// A Descender is a Worker that gives gradients.
type Descender interface {
	Worker
	// Prepare starts a round at p. It fills the zeroed rates with each weight's
	// and code's share of the learning rate, and decays with its weight decay.
	Prepare(p, rates, decays Params, key random.Key)
	// Gradient adds the gradient of a random batch's loss to grad, and returns
	// the loss. progress runs from 0 to 1 over the stage.
	Gradient(grad, p Params, key random.Key, progress float64) float64
}

// A Survey is what one shard measured. Surveys add up over shards.
type Survey struct {
	Training, HeldOut Tally     // the loss; both empty in a round that does not validate
	Sums              []float64 // for the task
	List              []float64 // for the task too. Lists are joined in the shards' order, and follow the sums
}

// A Tally is a sum of Count terms.
type Tally struct{ Sum, Count float64 }

// Add adds other's terms.
func (t *Tally) Add(other Tally) { t.Sum, t.Count = t.Sum+other.Sum, t.Count+other.Count }

// Mean returns the terms' mean, which is NaN if there are none.
func (t Tally) Mean() float64 { return t.Sum / t.Count }
