package driver

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/stages"
	"condp/internal/store"
	"condp/schemas/table"
)

// A Job is a branch of a Beam pipeline that fills some tables.
type Job struct {
	Build   func(beam.Scope)
	Files   []string      // that mark its progress, and all exist once it has succeeded
	Commits []table.Table // that those files complete
}

// PartsOf returns the paths that path gives to the numbers of a span.
func PartsOf(span stages.Span, path func(int) string) []string {
	paths := make([]string, span.Len())
	for i := range paths {
		paths[i] = path(span.From + i)
	}
	return paths
}

// Spread starts a pipeline with the given parts, grouped to suit the runner.
func (d Driver) Spread(s beam.Scope, span stages.Span) beam.PCollection {
	return stages.Spread(s, stages.Batch{Span: span, Claim: d.Claim}, d.Runner.Serial)
}

// Do runs one pipeline with a branch for each job that lacks some file, and commits their tables.
func (d Driver) Do(ctx context.Context, step string, jobs ...Job) error {
	var branches []func(beam.Scope)
	var missing []string
	var tables []table.Table
	files := 0
	for _, j := range jobs {
		left, err := absent(ctx, j.Files)
		if err != nil {
			return err
		}
		if tables = append(tables, j.Commits...); len(left) > 0 {
			branches, missing, files = append(branches, j.Build), append(missing, left...), files+len(j.Files)
		}
	}
	if len(missing) > 0 {
		err := d.submit(ctx, branches, func() (err error) {
			missing, err = absent(ctx, missing)
			d.Progress.Advance(step, "", min(1-float64(len(missing))/float64(files), almost))
			return err
		})
		if err != nil {
			return err
		}
		if len(missing) > 0 {
			return fmt.Errorf("the job ended without writing %s", missing[0])
		}
		d.Progress.Advance(step, "", 1)
	}
	return commit(ctx, tables...)
}

// A Step is jobs that run side by side, under the name that shows their progress.
type Step struct {
	Name string
	Jobs []Job
}

func (d Driver) InTurn(ctx context.Context, steps ...Step) error {
	for _, s := range steps {
		if err := d.Do(ctx, s.Name, s.Jobs...); err != nil {
			return err
		}
	}
	return nil
}

func commit(ctx context.Context, tables ...table.Table) error {
	for _, t := range tables {
		if err := t.Commit(ctx); err != nil {
			return err
		}
	}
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
