package predict

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"

	"condp/internal/censor"
	"condp/internal/dataset"
	"condp/internal/monitor"
	"condp/model"
	"condp/schemas/table"
)

// A Standing is an environment as a run knows it, and the rows that have come for it since. Both are in the user's units.
type Standing struct {
	Env    string
	Code   *model.Code // nil if it is new
	States []State     // sorted by name
	Rows   []dataset.Trajectory
}

// An Updated is an environment that has taken in its rows.
type Updated struct {
	Code      model.Code
	Retuned   bool
	Estimates []model.Estimate // if it was
	States    []State

	// These have no keys and no dates, and the health is not yet judged for its silence.
	Residuals []table.Residual
	Health    table.Health
	Advance   float64 // the most of a trajectory's last time: 0 unless one got later values, and infinite if those were its first
}

// Update takes rows into environments' codes and states, at a cost that does not depend on what those have seen.
func (m *Model) Update(ctx context.Context, l dataset.Layout, envs []Standing) ([]Updated, error) {
	envs = slices.Clone(envs)
	for i, env := range envs {
		joined, err := joinRecords(l, env.States, lo.Map(env.Rows, func(t dataset.Trajectory, _ int) model.Trajectory { return model.Trajectory(t) }))
		if err != nil {
			return nil, err
		}
		envs[i].Rows = lo.Map(joined, func(t model.Trajectory, _ int) dataset.Trajectory { return dataset.Trajectory(t) })
	}
	for _, env := range envs {
		for _, t := range env.Rows {
			if err := m.CheckDoses(model.Trajectory(t)); err != nil {
				return nil, err
			}
		}
	}
	size := func(e Standing) int { return max(len(e.Rows), 1) }
	return InBatches(ctx, m, envs, size, func(p model.Predictor, some []Standing) []Updated {
		updates := make([]*update, len(some))
		var tuned []*update
		var evidence []model.Evidence
		for i, env := range some {
			updates[i] = &update{Model: m, predictor: p, layout: l}
			if e, ok := updates[i].take(env); ok {
				tuned, evidence = append(tuned, updates[i]), append(evidence, e)
			}
		}
		if len(evidence) > 0 {
			for i, adapted := range p.Adapt(evidence) {
				tuned[i].accept(adapted, evidence[i].Prior)
			}
		}
		results := make([]Updated, len(some))
		for i, u := range updates {
			results[i] = u.finish()
		}
		return results
	})
}

// An update is that of one environment.
type update struct {
	*Model
	predictor model.Predictor
	layout    dataset.Layout
	result    Updated
	mergers   []merger // of all its trajectories, by name
	shifted   *merger
	shift     *shift
}

// take merges and watches the rows, and returns the evidence on which to tune the code, if any.
func (u *update) take(env Standing) (model.Evidence, bool) {
	h := &u.result.Health
	h.Env, h.Status, u.mergers = env.Env, monitor.OK, mergeAll(env)
	last := math.Inf(-1)
	for _, m := range u.mergers {
		last, h.Unused, h.Values = max(last, m.Last()), h.Unused+int64(m.unused), h.Values+int64(lo.Count(m.fresh, true))
		if m.later < len(m.Times) {
			u.result.Advance = max(u.result.Advance, m.Last()-m.stored.Last())
		}
	}
	h.LastTime = table.Finite(last)
	if env.Code == nil {
		h.Status = monitor.New
		return u.whole(env), true
	}
	u.result.Code = *env.Code
	u.watch()

	changed, short, rows := false, true, 0
	for _, m := range u.mergers {
		changed, short, rows = changed || m.changed(), short && !m.Cut, rows+len(m.Times)
	}
	if changed && short && rows <= contextTimes+int(h.Values) { // All its history is at hand, and that is the most exact.
		return u.whole(env), true
	}
	if len(env.Code.Precision) == 0 { // It would forget all that it knew.
		return model.Evidence{}, false
	}
	code, amended := *env.Code, false
	var news []model.Trajectory
	for _, m := range u.mergers {
		if stored, corrected := m.versions(); m.changed() && len(stored.Times) > 0 && !sameRows(stored, corrected) {
			code, amended = amend(u.predictor, code, stored.Modelled(u.layout), corrected.Modelled(u.layout)), true
		}
		if m.later < len(m.Times) {
			news = append(news, u.news(u.predictor, m.Modelled(u.layout), m.later, code))
		}
	}
	return model.Evidence{Trajectories: news, Covariates: covariatesOf(env), Prior: &code}, news != nil || amended
}

// mergeAll returns each trajectory, with its rows added.
func mergeAll(env Standing) (all []merger) {
	given := map[string]model.Trajectory{}
	for _, t := range env.Rows {
		given[t.Name] = model.Trajectory(t)
	}
	for _, s := range env.States {
		t, ok := given[s.Name]
		if !ok {
			all = append(all, merger{State: s, later: len(s.Times)})
			continue
		}
		all = append(all, s.merge(t))
		delete(given, s.Name)
	}
	for _, t := range given {
		m := merger{State: stateOf(t)}
		m.mergeDoses(t) // which drops any of 0
		for _, v := range m.Values {
			m.fresh = append(m.fresh, censor.Recorded(v))
		}
		all = append(all, m)
	}
	slices.SortFunc(all, func(a, b merger) int { return strings.Compare(a.Name, b.Name) })
	return all
}

func covariatesOf(env Standing) []float64 {
	if len(env.Rows) == 0 {
		return nil
	}
	return env.Rows[0].Covariates
}

// whole returns all the rows at hand, for a code that starts afresh.
func (u *update) whole(env Standing) model.Evidence {
	var trajectories []model.Trajectory
	for _, m := range u.mergers {
		trajectories = append(trajectories, m.Modelled(u.layout).Trajectory)
	}
	return model.Evidence{Trajectories: MeasuredOnly(trajectories), Covariates: covariatesOf(env)}
}

// news returns the rows of a state from a later one on, with only as much of the others as they go on from.
func (m *Model) news(p model.Predictor, s State, later int, code model.Code) model.Trajectory {
	rest := m.carry(p, s, code, later, later)
	if rest.Past == nil && len(s.Regimens) > 0 { // The doses lead there from the start.
		return s.Slice(later, len(s.Times))
	}
	if rest.Past == nil {
		rest = s.after(allBut(s.Times[:later], 1), nil)
	}
	return rest.Context()
}

// watch finds the residuals of the fresh values, and any shift.
func (u *update) watch() {
	h, squares := &u.result.Health, 0.0
	for i, m := range u.mergers {
		if !slices.Contains(m.fresh, true) {
			continue
		}
		w := watch{Model: u.Model, predictor: u.predictor, layout: u.layout, code: u.result.Code, state: m.Modelled(u.layout)}
		rows, outside := w.residuals(m)
		u.result.Residuals, h.Outside = append(u.result.Residuals, rows...), h.Outside+outside
		if found := w.shift(m.later); found != nil && u.shift == nil {
			u.shifted, u.shift = &u.mergers[i], found
		}
	}
	for _, r := range u.result.Residuals {
		if r.Z != nil {
			h.Checked, squares = h.Checked+1, squares+square(*r.Z)
		}
	}
	h.RMSZ = table.Finite(math.Sqrt(squares / float64(h.Checked)))
	if u.shift != nil {
		h.Status, h.Channel, h.Since = monitor.Shifted, &u.layout.Channels[u.shift.channel], new(u.shifted.Times[u.shift.row])
	}
}

// accept takes a tuned code, unless the tuning failed and there is an earlier one.
func (u *update) accept(adapted model.Adapted, prior *model.Code) {
	if prior == nil || !slices.ContainsFunc(adapted.Mean, math.IsNaN) {
		u.result.Code, u.result.Retuned, u.result.Estimates = adapted.Code, true, adapted.Estimates
	}
}

func (u *update) finish() Updated {
	if u.shift != nil && !u.layout.Grid.IsField() {
		u.follow()
	}
	for _, m := range u.mergers {
		if m.changed() {
			m.State = u.shorten(u.predictor, u.layout, m.State, u.result.Code)
		}
		u.result.States = append(u.result.States, m.State)
	}
	return u.result
}

// follow makes a shift move the forecast of a model that has not followed it, as equations with no process noise
// cannot. The recording then begins anew at the shift, with a code of its own, if that fits clearly better.
func (u *update) follow() {
	const clearly = 1 // in nats
	whole := u.shifted.State
	if len(whole.Regimens) > 0 { // A new recording would lose an infusion that is under way.
		return
	}
	row, _ := rowsAt(whole.Times, whole.Times[u.shift.row])
	since := whole.after(row, nil)
	since.Past, since.Z = nil, slices.Repeat([]float64{math.NaN()}, len(since.Z))
	adapted, alone := model.Adapted{Code: u.result.Code}, len(u.mergers) == 1
	if alone { // as any other trajectories need the code as it is
		adapted = u.predictor.Adapt([]model.Evidence{{Trajectories: []model.Trajectory{since.Modelled(u.layout).recording()}, Covariates: since.Covariates}})[0]
	}
	if !(u.lastCost(since, adapted.Code)+clearly < u.lastCost(whole, u.result.Code)) {
		return
	}
	u.shifted.State = since
	if alone {
		u.accept(adapted, nil)
	}
}

// lastCost returns the negative log density of the shifted channel's last value, under a forecast that has been shown it. A failure's is infinite.
func (u *update) lastCost(s State, code model.Code) float64 {
	s = s.Modelled(u.layout)
	row, c := len(s.Times)-1, u.shift.channel
	for !censor.Recorded(s.At(row)[c]) {
		row--
	}
	f := u.predictor.Forecast([]model.Query{{Context: s.Context(), Times: s.Times[row : row+1], Code: &code, Tuned: true}})[0]
	side, number := censor.Split(s.At(row)[c])
	z := deviations(number, f.Mean[c], f.SD[c])
	cost := z*z/2 + math.Log(f.SD[c])
	if side != censor.None {
		cost = -censor.Beyond(side, z).LogProbability
	}
	if !math.IsNaN(cost) {
		return cost
	}
	return math.Inf(1)
}
