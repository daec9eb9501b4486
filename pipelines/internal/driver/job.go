package driver

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/store"
	"condp/pipelines/internal/stages"
	"condp/schemas/table"
)

// A Job is a branch of a Beam pipeline, which applies some stages in turn.
type Job struct {
	stages  []stages.Stage
	commits []table.Table
}

// Chain returns the job of some stages.
func Chain(chain ...stages.Stage) Job { return Job{stages: chain} }

// Completing returns j, after which some tables are whole.
func (j Job) Completing(tables ...table.Table) Job { return Job{j.stages, tables} }

// A phase is the files of one step, over all the branches of a pipeline.
type phase struct {
	step    string
	files   int
	missing []string
}

// Do runs one pipeline with a branch for each job that lacks some file, and commits their tables.
func (d Driver) Do(ctx context.Context, step string, jobs ...Job) error {
	var branches []func(beam.Scope)
	var phases []phase
	var tables []table.Table
	for _, j := range jobs {
		unfinished := false
		for _, s := range j.stages {
			missing, err := absent(ctx, s.Files)
			if err != nil {
				return err
			} else if len(missing) == 0 {
				continue
			}
			name := cmp.Or(s.Step, step)
			i := slices.IndexFunc(phases, func(p phase) bool { return p.step == name })
			if i < 0 {
				i, phases = len(phases), append(phases, phase{step: name})
			}
			phases[i].files, phases[i].missing, unfinished = phases[i].files+len(s.Files), append(phases[i].missing, missing...), true
		}
		if unfinished {
			branches = append(branches, func(s beam.Scope) { stages.Chain(s, d.Claim, d.Runner.Serial, j.stages...) })
		}
		tables = append(tables, j.commits...)
	}
	if len(branches) > 0 {
		if err := d.through(ctx, branches, phases); err != nil {
			return err
		}
	}
	for _, t := range tables {
		if err := t.Commit(ctx); err != nil {
			return err
		}
	}
	return nil
}

// through submits a pipeline, and shows the progress of its first phase that still lacks a file.
func (d Driver) through(ctx context.Context, branches []func(beam.Scope), phases []phase) error {
	var clock countdown
	err := d.submit(ctx, branches, func() (err error) {
		for {
			p := &phases[0]
			if p.missing, err = absent(ctx, p.missing); err != nil || len(p.missing) > 0 || len(phases) == 1 {
				detail := clock.left(p.step, len(p.missing), time.Now())
				if detail != "" {
					detail = "about " + detail + " left"
				}
				d.Progress.Advance(p.step, detail, min(1-float64(len(p.missing))/float64(p.files), almost))
				return err
			}
			d.Progress.Advance(p.step, "", 1)
			phases = phases[1:]
		}
	})
	if err != nil {
		return err
	}
	if missing := phases[0].missing; len(missing) > 0 {
		return fmt.Errorf("the job ended without writing %s", missing[0])
	}
	d.Progress.Advance(phases[0].step, "", 1)
	return nil
}

// together calls do for all the items at once, and returns each one's error. A
// branch that fails ends its whole pipeline, so then each item goes on alone from
// where it was stopped.
func together[T any](ctx context.Context, items []T, do func([]T) error) []error {
	errs := slices.Repeat([]error{do(items)}, len(items))
	if len(items) > 1 && errs[0] != nil && !isFatal(errs[0]) {
		for i := 0; i < len(items) && ctx.Err() == nil; i++ {
			errs[i] = do(items[i : i+1])
		}
	}
	return errs
}

// almost is as far as a step gets until its job has ended.
const almost = 0.99

// absent returns the paths that have no file. It asks for each folder once, as a
// request to an object store is slow.
func absent(ctx context.Context, paths []string) (left []string, err error) {
	folders := map[string][]string{}
	for _, file := range paths {
		folder, name := path.Split(file)
		if _, listed := folders[folder]; !listed {
			if folders[folder], err = store.List(ctx, folder); err != nil {
				return paths, err
			}
		}
		if _, found := slices.BinarySearch(folders[folder], name); !found {
			left = append(left, file)
		}
	}
	return left, nil
}
