package pipelines

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/schemas/fault"
	"condp/schemas/store"
	"condp/schemas/table"
	"condp/transforms"
)

// A job is a branch of a Beam pipeline that fills some tables.
type job struct {
	build   func(beam.Scope)
	files   []string      // that mark its progress, and all exist once it has succeeded
	commits []table.Table // that those files complete
}

// partsOf returns the paths that path gives to the numbers of a span.
func partsOf(span transforms.Span, path func(int) string) []string {
	paths := make([]string, span.Len())
	for i := range paths {
		paths[i] = path(span.From + i)
	}
	return paths
}

// spread starts a pipeline with the given parts, grouped to suit the runner.
func (d driver) spread(s beam.Scope, span transforms.Span) beam.PCollection {
	return transforms.Spread(s, span, d.runner.Serial)
}

// do runs one pipeline with a branch for each job that lacks some file, and commits their tables.
func (d driver) do(ctx context.Context, step string, jobs ...job) error {
	var branches []func(beam.Scope)
	var missing []string
	var tables []table.Table
	files := 0
	for _, j := range jobs {
		left, err := absent(j.files)
		if err != nil {
			return err
		}
		if tables = append(tables, j.commits...); len(left) > 0 {
			branches, missing, files = append(branches, j.build), append(missing, left...), files+len(j.files)
		}
	}
	if len(missing) > 0 {
		err := d.submit(ctx, branches, func() (err error) {
			missing, err = absent(missing)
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
	if len(items) > 1 && errs[0] != nil {
		for i := 0; i < len(items) && ctx.Err() == nil; i++ {
			errs[i] = do(items[i : i+1])
		}
	}
	return errs
}

// almost is as far as a step gets until its job has ended.
const almost = 0.99

func absent(paths []string) ([]string, error) {
	var left []string
	for _, path := range paths {
		exists, err := store.Exists(path)
		if err != nil {
			return paths, err
		}
		if !exists {
			left = append(left, path)
		}
	}
	return left, nil
}

const watchEvery = 250 * time.Millisecond

// submit runs a pipeline, and calls watch before, during and after it. Workers
// may be anywhere, so the driver learns of their progress from storage alone.
func (d driver) submit(ctx context.Context, branches []func(beam.Scope), watch func() error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() {
		done <- d.runner.Run(ctx, func(s beam.Scope) {
			for i, build := range branches {
				build(s.Scope(fmt.Sprint("Branch", i)))
			}
		})
	}()
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	for {
		if err := watch(); err != nil {
			return err
		}
		select {
		case err := <-done:
			if err != nil {
				return fault.Unseal(err)
			}
			return watch()
		case <-ticker.C:
		}
	}
}
