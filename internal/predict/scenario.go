package predict

import (
	"context"
	"math"

	"condp/model"
	"condp/numerics/random"
	"condp/schemas/fault"
)

// MostCurves is how many scenarios a picture can show together.
const MostCurves = 6

// drawKey returns the key of an environment's draws. It names what is known of the environment, and not the environment
// itself, so that scenarios which differ only in their plans share their draws. Under Exact, a lone state is part of the plan.
func (q Question) drawKey(in *inquiry) random.Key {
	key := random.NewKey(q.Seed, "samples")
	if in.memory != nil {
		return key.With(in.memory.env)
	}
	e := in.evidence()
	for _, v := range e.Covariates {
		key = key.At(int(math.Float64bits(v)))
	}
	for _, t := range e.Trajectories {
		if !q.isPlan(t) {
			key = key.At(int(fingerprint(t)))
		}
	}
	return key
}

func (q Question) isPlan(context model.Trajectory) bool {
	return context.Past == nil && (len(context.Times) == 0 || q.Exact && len(context.Times) == 1)
}

// kinOf is the same for environments that are drawn together: those that share their draws, and all new ones that are only plans.
func (q Question) kinOf(in *inquiry, drawKey random.Key) random.Key {
	if in.memory == nil && q.isPlan(in.queries[0].Context) {
		return 0
	}
	return drawKey
}

// recollect is like [Forecaster.memories], but has only the environment that the question continues, if there is one.
func (f Forecaster) recollect(ctx context.Context, envs [][]model.Trajectory) (map[string]*memory, error) {
	name := f.Question.Continue
	if name == "" {
		return f.memories(ctx, envs)
	}
	memories, err := f.memories(ctx, [][]model.Trajectory{{{Env: name, Covariates: make([]float64, len(f.Model.Summary.Covariates))}}})
	if err == nil && memories[name] == nil {
		err = fault.Inputf("--continue is %q, but the run knows no such environment\nIts table codes has those that it does, and 'condp update' adds others.", name)
	}
	return memories, err
}

// checkContinues refuses a plan that is to continue an environment, but would start from nothing.
func (f Forecaster) checkContinues(plans []model.Trajectory, in *inquiry) error {
	const otherwise = "To start afresh with its estimates, leave out --continue, and make the plans trajectories of that environment."
	name := f.Question.Continue
	if name == "" {
		return nil
	}
	for i, t := range plans {
		_, reset := f.Layout.Reset(t.Name)
		if r := in.resumed[i]; reset || r != nil && r.joins || len(t.Measured().Times) > 0 {
			continue
		}
		s := in.memory.states[t.Name]
		if len(s.Times) == 0 {
			return fault.Inputf("the plan %q is to continue %q, which has no stored state of a trajectory %q\n%s", t.Env, name, t.Name, otherwise)
		}
		clock := f.Model.calendar
		return fault.Inputf("the plan %q starts at %s, but is to continue %q, which was measured until %s\nGive its times from then on. %s",
			t.Env, clock.Format(t.Times[0]), name, clock.Format(s.Last()), otherwise)
	}
	return nil
}

// Vet refuses a question that the run cannot answer, as far as that needs no data.
func (f Forecaster) Vet(ctx context.Context) error {
	m, q := f.Model, f.Question
	if q.Hidden && len(m.Derived(true)) == len(m.Derived(false)) {
		return fault.Inputf("--hidden asks for the hidden states of written equations, and this model has none that it can give\nLeave it out, or fit with --equations and --model ude.")
	}
	if q.Exact && m.encodes {
		return fault.Inputf("--exact sets the state to the given values, and this model's state is hidden: an encoder reads it from them\nLeave it out, or fit with --model ude.")
	}
	if err := m.checkHeld(q.Held); err != nil {
		return err
	}
	_, err := m.newGauge(f.Layout, q)
	if err == nil && q.Continue != "" {
		_, err = f.recollect(ctx, nil)
	}
	return err
}
