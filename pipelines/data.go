package pipelines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"condp/pipelines/internal/spill"
	"condp/schemas/dataset"
	"condp/schemas/export"
	"condp/schemas/fault"
	"condp/schemas/input"
	"condp/schemas/manifest"
	"condp/schemas/store"
)

// Data names the user's files, and says which column plays which role.
type Data struct {
	Paths   []string
	Mapping input.Mapping
}

// sorted is the user's data, validated and ready to be cut into buckets.
type sorted struct {
	source *input.Source
	rows   *spill.Rows
	layout dataset.Layout

	// Once spilt: the number of each part's first environment, and how many there are.
	first        []int
	environments int
}

// withData is like withSorted, for a command that must not write over its data.
func withData[T any](ctx context.Context, d driver, data Data, use func(*sorted) (T, error)) (T, error) {
	return withSorted(ctx, data, func(s *sorted) (result T, err error) {
		inputs := slices.Clone(data.Paths)
		for _, file := range s.source.Hashes() { // a folder's too
			inputs = append(inputs, file.Path)
		}
		if err := checkApart(d.Out, inputs...); err != nil {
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
	source, err := input.Open(ctx, data.Paths, data.Mapping, store.Opener{})
	if err != nil {
		return result, err
	}
	m := source.Mapping()
	rows, err := spill.Sort(ctx, m, source.Each)
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	s := &sorted{source: source, rows: rows, layout: dataset.Layout{Channels: m.States, Grid: m.Grid, Log: m.Logged()}}
	if err := s.check(ctx); err != nil {
		return result, err
	}
	return use(s)
}

// check finds the mistakes in doses, inputs and clock times, which show only once the rows are sorted.
func (s *sorted) check(ctx context.Context) error {
	if s.rows.Count() == 0 {
		return fault.Inputf("%s has no rows", s.source.Name())
	}
	if m := s.source.Mapping(); m.Dose == "" && len(m.Inputs) == 0 && m.Calendar.Unit == "" {
		return nil
	}
	for env, err := range s.rows.Environments(ctx) {
		if mistake, ok := errors.AsType[*input.Error](err); ok {
			mistake.File = cmp.Or(mistake.File, s.source.Name())
		}
		for _, t := range env {
			err = cmp.Or(err, s.source.CheckTimes(t.Env, t.Name, t.Times))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// exported describes the rows to a writer.
func (s *sorted) exported() export.Options {
	return export.Options{Channels: s.layout.Channels, Grid: s.layout.Grid, Calendar: s.source.Mapping().Calendar, Layout: s.source.Layout()}
}

func (s *sorted) identity() *manifest.Data {
	return &manifest.Data{Rows: s.rows.Count(), Digest: s.rows.Digest()}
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
		roles[i] = role + ": " + abridge(columns[role], len(columns[role]))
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
