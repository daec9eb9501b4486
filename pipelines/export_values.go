package pipelines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/dataset"
	"condp/internal/export"
	"condp/internal/predict"
	"condp/internal/prose"
	"condp/internal/reader"
	"condp/model"
	"condp/schemas/fault"
	"condp/schemas/table"
)

// gather returns the model with the values of one environment, or of the typical one and perhaps all.
func (s *exportSource) gather(ctx context.Context, env string, all bool) (export.Model, error) {
	mean := func(m model.Moments, _ int) float64 { return m.Mean }
	m := export.Model{Members: s.members, Inputs: lo.Map(s.Model.Summary.Inputs, mean)}
	m.Default = export.Environment{Covariates: lo.Map(s.Model.Summary.Covariates, mean), Origin: s.Model.Summary.Times.Min, First: lo.Map(s.Model.Summary.Channels, mean)}
	for c, logged := range reader.Logarithms(s.Mapping) {
		if logged {
			m.Default.First[c] = math.Exp(m.Default.First[c])
		}
	}
	for _, f := range s.members {
		m.Default.Values = append(m.Default.Values, f.Values(nil, nil))
	}
	var err error
	if all || env != "" {
		err = s.addEnvironments(ctx, &m, env)
	}
	m.Title, m.Notes = fmt.Sprintf("This is %s of the run %q.", s.what(), s.Run.Manifest.Name), s.notes()
	return m, err
}

// addEnvironments adds the named one, which becomes the default, or with no name all.
func (s *exportSource) addEnvironments(ctx context.Context, m *export.Model, only string) error {
	paths := s.Folder.Paths()
	if err := s.Run.Check(ctx, string(paths.Codes), string(s.estimates()), string(paths.Measurements), string(paths.States)); err != nil {
		return err
	}
	var known, unfit, unsolved prose.Tally
	for part := range s.Index {
		codes, err := table.Read[table.Code](ctx, s.Fitted.Codes()(part))
		if err != nil {
			return err
		}
		for _, code := range codes {
			known.Add(code.Env)
		}
		codes = slices.DeleteFunc(codes, func(code table.Code) bool { return only != "" && code.Env != only })
		if len(codes) == 0 {
			continue
		}
		recordings, err := s.recordings(ctx, part)
		if err != nil {
			return err
		}
		rows, err := table.Read[table.Constant](ctx, s.estimates().PartOf(s.Fitted.Keys.ID, part))
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // as it does not without parameters
			return err
		}
		estimates := lo.GroupBy(rows, func(row table.Constant) string { return row.Env })
		for _, code := range codes {
			e, solved := s.environment(m.Default, code, estimates[code.Env], recordings[code.Env])
			if !solved {
				unsolved.Add(code.Env)
				continue
			}
			if slices.ContainsFunc(estimates[code.Env], func(row table.Constant) bool { return !lo.FromPtrOr(row.Fits, true) }) {
				unfit.Add(code.Env)
			}
			m.Environments = append(m.Environments, e)
		}
	}
	if slices.ContainsFunc(m.Environments, func(e export.Environment) bool { return slices.ContainsFunc(e.Covariates, math.IsNaN) }) {
		s.doubts = append(s.doubts, "the run lacks its measurements table, so the environments' covariates are NaN, and must be filled in")
	}
	if unfit.Count > 0 {
		s.doubts = append(s.doubts, "the equations do not fit "+tallyOf(unfit).String())
	}
	switch {
	case only == "" && unsolved.Count > 0:
		s.doubts = append(s.doubts, "these environments could not be fitted, and are left out: "+tallyOf(unsolved).String())
	case only == "":
	case unsolved.Count > 0:
		return fault.Inputf("%s has no values for the environment %q, which could not be fitted\nLeave out --env for the typical ones.", s.Folder, only)
	case len(m.Environments) == 0:
		return fault.Inputf("%s has no environment %q, but %s\nTo get values for a new one, use 'condp adapt'.", s.Folder, only, tallyOf(known))
	default:
		m.Default = m.Environments[0]
	}
	if len(m.Environments) > 0 {
		origins := lo.Map(m.Environments, func(e export.Environment, _ int) float64 { return e.Origin })
		slices.Sort(origins)
		m.Default.Origin = origins[len(origins)/2]
	}
	slices.SortFunc(m.Environments, func(a, b export.Environment) int { return prose.Natural(a.Name, b.Name) })
	return nil
}

// estimates returns the table of the equations' parameters.
func (s exportSource) estimates() table.Table {
	if s.discovered {
		return s.Folder.Paths().Constants
	}
	return s.Folder.Paths().Parameters
}

// recordings returns the first trajectory of each environment of a part, of which an update has only the end.
// A simulated run needs none, and a run may have been stripped of its data.
func (s exportSource) recordings(ctx context.Context, part int) (map[string]*model.Trajectory, error) {
	first, paths := map[string]*model.Trajectory{}, s.Folder.Paths()
	if kept, err := paths.Measurements.Committed(ctx); err != nil || kept {
		envs, unread := s.Learnt.Measurements.Environments(ctx, part)
		for _, env := range envs {
			first[env[0].Env] = new(model.Trajectory(env[0]))
		}
		return first, cmp.Or(err, unread)
	}
	if kept, err := paths.States.Committed(ctx); err != nil || !kept {
		return first, err
	}
	states, err := predict.ReadStates(ctx, paths.States.Part(part), dataset.LayoutOf(s.Mapping))
	for _, state := range slices.Backward(states) {
		first[state.Env] = &state.Trajectory
	}
	return first, err
}

// environment returns one's values, and false if its equations have none. Its recording may be nil.
func (s exportSource) environment(typical export.Environment, code table.Code, estimates []table.Constant, t *model.Trajectory) (export.Environment, bool) {
	e := export.Environment{Name: code.Env, Origin: typical.Origin, First: slices.Clone(typical.First)}
	e.Covariates = slices.Repeat([]float64{math.NaN()}, len(typical.Covariates))
	if t != nil {
		e.Covariates, e.Origin = t.Covariates, t.Origin()
		for i, v := range slices.Backward(t.Values) {
			if !math.IsNaN(v) {
				e.First[i%len(e.First)] = v
			}
		}
	}
	for _, f := range s.members {
		e.Values = append(e.Values, f.Values(code.Mean, code.Precision))
	}
	if !s.discovered {
		return e, !slices.ContainsFunc(estimates, func(row table.Constant) bool { return row.Value == nil })
	}
	values := lo.Associate(estimates, func(row table.Constant) (string, *float64) { return row.Name, row.Value })
	for k, name := range s.members[0].Parameters {
		if values[name] == nil {
			return e, false
		}
		e.Values[0][k] = *values[name]
	}
	return e, true
}
