package pipelines

import (
	"context"
	"fmt"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/schemas/fault"
	"condp/schemas/store"
	"condp/schemas/table"
	"condp/transforms"
)

// A job is one Beam pipeline that fills some tables.
type job struct {
	step    string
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

// do runs a job unless its files exist, and commits its tables.
func (d driver) do(ctx context.Context, j job) error {
	missing, err := absent(j.files)
	if err != nil {
		return err
	}
	if len(missing) > 0 {
		err := d.submit(ctx, j.build, func() (err error) {
			missing, err = absent(missing)
			d.Progress.Advance(j.step, "", min(1-float64(len(missing))/float64(len(j.files)), almost))
			return err
		})
		if err != nil {
			return err
		}
		if len(missing) > 0 {
			return fmt.Errorf("the job ended without writing %s", missing[0])
		}
		d.Progress.Advance(j.step, "", 1)
	}
	for _, t := range j.commits {
		if err := t.Commit(ctx); err != nil {
			return err
		}
	}
	return nil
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
func (d driver) submit(ctx context.Context, build func(beam.Scope), watch func() error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- d.runner.Run(ctx, build) }()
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
