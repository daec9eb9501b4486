package pipelines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/samber/lo"

	"condp/internal/prose"
	"condp/internal/reader"
	"condp/internal/sampling"
	"condp/internal/store"
	"condp/model"
	"condp/numerics/random"
	"condp/pipelines/internal/driver"
	"condp/pipelines/internal/spill"
	"condp/schemas/dataset"
	"condp/schemas/fault"
	"condp/schemas/input"
	"condp/schemas/output"
	"condp/schemas/run"
)

// Data names the user's files, and says which column plays which role.
type Data struct {
	Paths   []string
	Mapping input.Mapping
}

// sorted is the user's data, validated and ready to be cut into buckets.
type sorted struct {
	source  *reader.Source
	rows    *spill.Rows
	mapping input.Mapping // the source's, with what has been settled since
	layout  dataset.Layout
	times   timeSurvey
	count   int   // of the environments
	first   []int // once spilt, the position of each part's first environment
	shown   []int // the positions of those that get hindcasts
}

// settle shows the rows to the model in the given way from now on.
func (s *sorted) settle(way input.Settled) {
	s.mapping.Settled = way
	s.layout = dataset.LayoutOf(s.mapping)
}

// environments yields each one's trajectories, with their starts.
func (s *sorted) environments(ctx context.Context) iter.Seq2[[]dataset.Trajectory, error] {
	return func(yield func([]dataset.Trajectory, error) bool) {
		for env, err := range s.rows.Environments(ctx) {
			for i := 0; i < len(env) && err == nil; i++ {
				err = s.start(&env[i])
			}
			if !yield(env, err) {
				return
			}
		}
	}
}

// A member is an environment that a sample may take.
type member struct {
	sampling.Unit
	position int
}

// sample draws at most so many of the environments.
func (s *sorted) sample(ctx context.Context, key random.Key, size int) (*sampling.Sample[member], error) {
	sample := &sampling.Sample[member]{Key: key, Size: size, Describe: func(m member) sampling.Unit { return m.Unit }}
	position := 0
	for env, err := range s.environments(ctx) {
		if err != nil {
			return nil, err
		}
		trajectories := lo.Map(env, func(t dataset.Trajectory, _ int) model.Trajectory { return model.Trajectory(t) })
		sample.Add(member{sampling.Environment(trajectories), position})
		position++
	}
	return sample, nil
}

func positionsOf(members []member) []int {
	return lo.Map(members, func(m member, _ int) int { return m.position })
}

// withData is like withSorted, for a command that must not write over its data.
func withData[T any](ctx context.Context, d driver.Driver, data Data, use func(*sorted) (T, error)) (T, error) {
	return withSorted(ctx, data, func(s *sorted) (result T, err error) {
		inputs := slices.Clone(data.Paths)
		for _, file := range s.source.Hashes() { // a folder's too
			inputs = append(inputs, file.Path)
		}
		if err := driver.CheckApart(d.Out, inputs...); err != nil {
			return result, err
		}
		return use(s)
	})
}

// withSorted validates and sorts the user's rows, and passes them to use.
func withSorted[T any](ctx context.Context, data Data, use func(*sorted) (T, error)) (result T, err error) {
	for _, path := range data.Paths {
		if err := store.Check(path); err != nil {
			return result, err
		}
	}
	source, err := reader.Open(ctx, data.Paths, data.Mapping, store.Opener{})
	if err != nil {
		return result, err
	}
	m := source.Mapping()
	rows, err := spill.Sort(ctx, m, source.Each)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	if m.Start != "" && m.Start != input.StartFirst && m.Settled.Start == nil {
		m.Settled.Start = new(float64)
		if *m.Settled.Start, err = reader.Calendar(m.Calendar).ParseTime("--start", m.Start); err != nil {
			return result, err
		}
	}
	s := &sorted{source: source, rows: rows, mapping: m, layout: dataset.LayoutOf(m)}
	if err := s.check(ctx); err != nil {
		return result, err
	}
	return use(s)
}

// check finds the mistakes in doses, inputs and clock times, which show only once the rows are sorted.
// It also counts the environments, and surveys their times.
func (s *sorted) check(ctx context.Context) error {
	if s.rows.Count() == 0 {
		return fault.Inputf("%s has no rows", s.source.Name())
	}
	for env, err := range s.environments(ctx) {
		if mistake, ok := errors.AsType[*reader.Error](err); ok {
			mistake.File = cmp.Or(mistake.File, s.source.Name())
		}
		for _, t := range env {
			err = cmp.Or(err, s.source.CheckTimes(t.Env, t.Name, t.Times))
			s.times.add(model.Trajectory(t))
		}
		s.count++
		if err != nil {
			return err
		}
	}
	return nil
}

// exported describes the rows to a writer.
func (s *sorted) exported() output.Options {
	return output.Options{Channels: s.layout.Channels, Grid: s.layout.Grid, Calendar: s.mapping.Calendar, Layout: s.source.Layout()}
}

func (s *sorted) identity() *run.Data {
	return &run.Data{Rows: s.rows.Count(), Digest: s.rows.Digest()}
}

// announce tells the user how the files were read.
func (s *sorted) announce(p Progress) {
	var roles []string
	columns := map[string][]string{}
	for _, r := range s.source.Roles() {
		if columns[r.Role] == nil {
			roles = append(roles, r.Role)
		}
		if r.Name != "" && !strings.EqualFold(r.Name, r.Column) {
			r.Column += " as " + r.Name
		}
		columns[r.Role] = append(columns[r.Role], r.Column)
	}
	for i, role := range roles {
		roles[i] = role + ": " + prose.Abridge(columns[role], len(columns[role]))
	}
	rows := fmt.Sprint(s.rows.Count(), " rows")
	if s.rows.Count() == 1 {
		rows = "1 row"
	}
	p.Note(fmt.Sprintf("Read %s (%s)", rows, strings.Join(roles, "; ")))
	for _, notice := range s.source.Notices() {
		p.Note(notice)
	}
}
