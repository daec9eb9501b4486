package predict

import (
	"context"
	"maps"
	"slices"

	"github.com/samber/lo"

	"condp/internal/language"
	"condp/internal/pool"
	"condp/internal/prose"
	"condp/internal/syntax"
	"condp/model"
	"condp/model/catalog"
	"condp/schemas/fault"
)

// checkHeld refuses values, by name, at which the model's parameters cannot be held.
func (m *Model) checkHeld(held map[string]float64) error {
	if len(held) == 0 {
		return nil
	}
	if m.Summary.Shape.IsField() {
		return fault.Inputf("--parameter is not for fields on a grid\nWrite the value into the equations, and fit them again.")
	}
	if m.law == nil || len(m.law.Parameters) == 0 {
		return fault.Inputf("--parameter holds a parameter of written equations, and this model has none that can be held\n" +
			"Fit with --equations and --model ude. 'condp discover' can write the equations for you.")
	}
	names := lo.Map(m.law.Parameters, func(p language.Parameter, _ int) string { return p.Name })
	for _, name := range slices.Sorted(maps.Keys(held)) {
		at, near, quoted := slices.Index(names, name), prose.Nearest(name, names), syntax.Printable(syntax.Quote(name))
		switch {
		case at < 0 && near != "":
			return fault.Inputf("--parameter: the equations have no parameter %s; did you mean %s?", quoted, syntax.Quote(near))
		case at < 0:
			return fault.Inputf("--parameter: the equations have no parameter %s\nChoose from %s.", quoted, syntax.List(names))
		}
		if p := m.law.Parameters[at]; held[name] < p.Lower || held[name] > p.Upper {
			return fault.Inputf("--parameter: %s is %v, but the equations have it in [%s, %s]\nGive a value between those.", quoted, held[name], syntax.Numeral(p.Lower), syntax.Numeral(p.Upper))
		}
	}
	return nil
}

// holding returns the model with some parameters held. It tunes the inquiries' codes again, given those, on all the data
// that each has seen. One whose run has not kept its data stays, and the model conditions it instead.
func (m *Model) holding(ctx context.Context, values map[string]float64, inquiries []*inquiry) (*Model, error) {
	held := *m
	held.trained.Settings.Held = values
	newPredictor, err := catalog.Load(held.trained)
	if err != nil {
		return nil, err
	}
	held.Predictors = pool.NewLender(newPredictor)
	var tuned []*inquiry
	var evidence []model.Evidence
	corrects := m.Fit().ProcessNoise // so that the rows which a state keeps put its past right
	for _, in := range inquiries {
		if !corrects && slices.ContainsFunc(in.queries, func(q model.Query) bool { return q.Context.Past != nil }) {
			return nil, fault.Inputf("--parameter changes all of environment %q's course, of which the run has only a summary under the fitted values\n"+
				"Give all of its rows after the run, with --codes new.", in.env)
		}
		e := in.evidence()
		if in.policy != New {
			if in.memory.byName == nil {
				continue
			}
			rest, _ := in.memory.without(e.Trajectories)
			e.Trajectories = append(rest, e.Trajectories...)
		}
		tuned, evidence = append(tuned, in), append(evidence, e)
	}
	adapted, err := held.Adapt(ctx, evidence)
	if err != nil {
		return nil, err
	}
	for i, in := range tuned {
		for k := range in.queries {
			in.queries[k].Code = &adapted[i].Code
		}
	}
	return &held, nil
}

// uncut returns a state with all of its rows, if the run has kept those. A past holds only near the
// parameters under which it was summed up, and one that is held may lie far from those.
func (m *memory) uncut(s State) State {
	i, kept := m.byName[s.Name]
	if !kept || !s.Cut {
		return s
	}
	whole := stateOf(m.trajectories[i])
	return lo.Ternary(whole.Last() == s.Last(), whole, s)
}
