package predict

import (
	"context"
	"math"
	"slices"

	"condp/model"
)

// A Policy says what becomes of an environment's stored code. Package transforms explains each.
type Policy string

// The policies. An environment with no stored code is always New.
const (
	Auto   Policy = "auto"
	Keep   Policy = "keep"
	Update Policy = "update"
	New    Policy = "new"
)

// An inquiry is what is asked about one environment, and what becomes of its code.
type inquiry struct {
	env     string
	queries []model.Query
	memory  *memory             // nil if the run does not know the environment
	unseen  []int               // the queries whose contexts are new to the stored code
	resumed map[int]*resumption // by query

	policy       Policy // Auto only until it is decided
	code         *model.Code
	contradicted bool // the data do not fit the stored code
	leaks        bool // the stored code has seen what is withheld
}

func (q Question) inquire(env []model.Trajectory, stored *memory) *inquiry {
	in := &inquiry{env: env[0].Env, memory: stored, policy: New}
	if stored == nil {
		for i, t := range env {
			in.queries, in.unseen = append(in.queries, q.query(t)), append(in.unseen, i)
		}
		return in
	}
	in.policy, in.code, in.leaks = q.Codes, stored.code, q.GivenUntil != nil && stored.foresees(q, env)
	in.resumed = map[int]*resumption{}
	for i, t := range env {
		query, r := stored.resume(q, t)
		if r != nil {
			in.resumed[i] = r
		}
		if r != nil && r.later < len(r.Times) || r == nil && !stored.holds(query.Context) {
			in.unseen = append(in.unseen, i)
		}
		in.queries = append(in.queries, query)
	}
	return in
}

// decide replaces the policy Auto.
func (in *inquiry) decide() {
	switch {
	case in.policy != Auto:
	case in.leaks:
		in.policy = New
	case len(in.resumed) > 0 && in.memory.forgetful() && in.memory.byName == nil: // A few rows would replace all that it knew.
		in.policy = Keep
	case in.informs():
		in.policy = Update
	default:
		in.policy = Keep
	}
}

// informs reports whether there is something to tell the stored code. A trajectory
// of one time says nothing of how a system moves, unless it started earlier.
func (in *inquiry) informs() bool {
	return slices.ContainsFunc(in.novelty().Trajectories, func(t model.Trajectory) bool { return len(t.Times) > 1 || t.Start < t.Times[0] })
}

// evidence returns all that the question shows, for a code that starts afresh.
func (in *inquiry) evidence() model.Evidence {
	contexts := make([]model.Trajectory, len(in.queries))
	for i, q := range in.queries {
		contexts[i] = q.Context
	}
	return EvidenceOf(contexts)
}

// novelty returns the stored code with the contexts that are new to it.
func (in *inquiry) novelty() model.Evidence {
	var contexts []model.Trajectory
	for _, i := range in.unseen {
		if r := in.resumed[i]; r != nil {
			contexts = append(contexts, r.news)
		} else {
			contexts = append(contexts, in.queries[i].Context)
		}
	}
	return model.Evidence{Trajectories: MeasuredOnly(contexts), Covariates: in.queries[0].Context.Covariates, Prior: in.memory.code}
}

// everything returns the stored data and the contexts that are new to them, for a code that starts afresh, and whether those overlap.
func (in *inquiry) everything() (e model.Evidence, overlaps bool) {
	e = in.novelty()
	rest, overlaps := in.memory.without(e.Trajectories)
	e.Trajectories, e.Prior = append(rest, e.Trajectories...), nil
	return e, overlaps
}

// settle gives each inquiry its code, and passes that to its queries.
func (m *Model) settle(ctx context.Context, inquiries []*inquiry, policy Policy) error {
	if err := m.gatherNews(ctx, inquiries); err != nil {
		return err
	}
	for _, in := range inquiries {
		in.decide()
	}
	// A code that is kept is tried on the new values too, to learn whether they contradict it.
	err := m.adaptSome(ctx, inquiries, func(in *inquiry) (model.Evidence, bool) {
		if in.policy == New {
			return in.evidence(), true
		}
		return in.novelty(), in.informs()
	})
	if err == nil && policy == Auto {
		err = m.reconsider(ctx, inquiries)
	}
	for _, in := range inquiries {
		for i := range in.queries {
			in.queries[i].Code, in.queries[i].Tuned = in.code, true
		}
		for _, i := range in.unseen {
			in.queries[i].Tuned = in.policy != Keep
		}
	}
	return err
}

// reconsider replaces each updated code that is not the best that the data allow. One that they contradict
// starts afresh. One that counted some values twice, or had no precision with which to hold on to what it
// knew, is tuned on the old values and the new together.
func (m *Model) reconsider(ctx context.Context, inquiries []*inquiry) (err error) {
	updated := slices.DeleteFunc(slices.Clone(inquiries), func(in *inquiry) bool { return in.policy != Update })
	for _, in := range updated {
		if !m.judges && len(in.memory.code.Mean) > 0 {
			if in.contradicted, err = m.misleads(ctx, in.novelty()); err != nil {
				return err
			}
		}
	}
	return m.adaptSome(ctx, updated, func(in *inquiry) (model.Evidence, bool) {
		in.contradicted = in.contradicted && in.disown()
		if in.contradicted {
			in.policy = New
			return in.evidence(), true
		}
		e, overlaps := in.everything()
		return e, overlaps || in.memory.forgetful() && len(e.Trajectories) > len(in.novelty().Trajectories)
	})
}

// adaptSome tunes a code for each inquiry that has evidence.
func (m *Model) adaptSome(ctx context.Context, inquiries []*inquiry, evidenceOf func(*inquiry) (model.Evidence, bool)) error {
	var some []*inquiry
	var evidence []model.Evidence
	for _, in := range inquiries {
		if e, ok := evidenceOf(in); ok {
			some, evidence = append(some, in), append(evidence, e)
		}
	}
	adapted, err := m.Adapt(ctx, evidence)
	if err != nil {
		return err
	}
	for i, in := range some {
		in.contradicted = in.contradicted || adapted[i].Contradicts
		if in.policy != Keep {
			in.code = &adapted[i].Code
		}
	}
	return nil
}

// misleads reports whether trajectories contradict a code, for a model that cannot judge that: the code's
// forecasts from their first times leave its own bands, and a code of their own does much better.
func (m *Model) misleads(ctx context.Context, e model.Evidence) (bool, error) {
	const deviations, lead = 3, 2 // in root mean squares
	standardised, stored, err := m.retrace(ctx, e.Trajectories, e.Prior)
	if err != nil || standardised <= deviations {
		return false, err
	}
	e.Prior = nil
	adapted, err := m.Adapt(ctx, []model.Evidence{e})
	if err != nil {
		return false, err
	}
	_, own, err := m.retrace(ctx, e.Trajectories, &adapted[0].Code)
	return stored > lead*own, err
}

// retrace forecasts trajectories from their first times. It returns the root mean square of the
// errors, over the forecasts' own deviations and over the channels'. Both are infinite after a failure.
func (m *Model) retrace(ctx context.Context, trajectories []model.Trajectory, code *model.Code) (standardised, scaled float64, err error) {
	var queries []model.Query
	trajectories = slices.DeleteFunc(slices.Clone(trajectories), func(t model.Trajectory) bool { return len(t.Times) < 2 })
	for _, t := range trajectories {
		queries = append(queries, model.Query{Context: t.Slice(0, 1), Times: t.Times[1:], Code: code, Tuned: true})
	}
	forecasts, err := m.Forecast(ctx, queries)
	shape, values := m.Summary.Shape, 0.0
	for i, f := range forecasts {
		for j, mean := range f.Mean {
			value := trajectories[i].Values[shape.Width()+j]
			if math.IsNaN(value) {
				continue
			}
			if math.IsNaN(mean) {
				return math.Inf(1), math.Inf(1), err
			}
			inDeviations, inSpreads := (value-mean)/f.SD[j], (value-mean)/m.Spreads[j%shape.Width()/shape.Points()]
			standardised += inDeviations * inDeviations
			scaled += inSpreads * inSpreads
			values++
		}
	}
	return math.Sqrt(standardised / max(values, 1)), math.Sqrt(scaled / max(values, 1)), err
}
