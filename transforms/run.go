package transforms

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/calendar"
	"condp/internal/dataset"
	"condp/internal/gather"
	"condp/internal/inventory"
	"condp/internal/predict"
	"condp/internal/shuffle"
	"condp/internal/store"
	"condp/model"
	"condp/schemas/run"
	"condp/schemas/table"
)

func init() { beam.RegisterDoFn(&packFn{}) }

// A fitted is a finished run of 'condp fit', 'adapt' or 'update', as a worker holds it.
type fitted struct {
	model    *predict.Model
	stored   predict.Stored
	layout   dataset.Layout
	calendar calendar.Calendar
	rows     gather.LongForm
	decoder  beam.ElementDecoder
}

// openRun loads a run's model, and checks the files that a policy needs.
func openRun(ctx context.Context, path string, policy predict.Policy) (*fitted, error) {
	if err := store.Check(path); err != nil {
		return nil, err
	}
	m, err := run.ReadManifest(ctx, path)
	switch {
	case errors.Is(err, run.ErrNoManifest):
		return nil, fmt.Errorf("%s is not a condp run, or this worker cannot see it", path)
	case err != nil:
		return nil, err
	case m.State != run.Finished:
		return nil, fmt.Errorf("%s is not finished", path)
	case m.Model == nil || m.Validation != nil:
		return nil, fmt.Errorf("%s was written by 'condp %s', and the transforms take a run of 'condp fit', 'adapt' or 'update'", path, m.Command)
	case m.Mapping.Grid.IsField():
		return nil, fmt.Errorf("%s was fitted to a field, and a measurement has no place on a grid", path)
	}
	folder, name := run.Folder(path), m.Model.Name
	paths, layout := folder.Paths(), dataset.LayoutOf(m.Mapping)
	f := &fitted{layout: layout, rows: gather.NewLongForm(m.Mapping), decoder: beam.NewElementDecoder(measurementType)}
	f.stored = predict.Stored{Folder: folder, Keys: table.Cell{Run: m.Name, Model: name, Seed: m.Seed, ID: name}, Trained: folder.Checkpoint(name), Index: m.Codes}
	needed := []string{f.stored.Trained}
	if policy != predict.New {
		needed = append(needed, string(paths.Codes))
	}
	kept, err := paths.Measurements.Committed(ctx)
	if err != nil {
		return nil, err
	}
	if kept && policy == predict.Auto {
		needed = append(needed, string(paths.Measurements))
		f.stored.Learnt = func(ctx context.Context, part int) ([][]model.Trajectory, error) {
			trajectories, err := table.Read[dataset.Trajectory](ctx, paths.Measurements.Part(part))
			return predict.AllModelled(layout, predict.ByEnvironment(trajectories)), err
		}
	}
	if f.stored.States, err = paths.States.Committed(ctx); err != nil {
		return nil, err
	} else if f.stored.States && policy != predict.New {
		needed = append(needed, string(paths.States))
	}
	if err := inventory.Of(folder, m).Check(ctx, needed...); err != nil {
		return nil, err
	}
	if f.model, err = predict.LoadIn(ctx, f.stored.Trained, m.Mapping.Calendar.Zone); err == nil {
		f.calendar = f.model.Calendar(m.Mapping)
	}
	return f, err
}

// forWorkers returns a path that does not depend on the working folder.
func forWorkers(path string) string {
	if absolute, err := filepath.Abs(path); err == nil && !store.IsRemote(path) {
		return absolute
	}
	return path
}

// partsOf cuts a PCollection<Environment> into parts, which a model takes in batches. Their names are neighbours, and so are those
// in a part of the run's codes, so each of those is read about once. Two environments of one name become one.
func partsOf(transform string, s beam.Scope, environments beam.PCollection) beam.PCollection {
	expect(transform, environments, reflect.TypeFor[Environment]())
	return inParts(s, beam.ParDo(s, &packFn{}, environments))
}

type packFn struct{ encoder beam.ElementEncoder }

func (f *packFn) Setup() { f.encoder = beam.NewElementEncoder(measurementType) }

func (f *packFn) ProcessElement(env Environment) (shuffle.Record, error) {
	return recordOf(f.encoder, env.Name, env.Measurements...)
}

// environments returns those of a part that the run can take, and of which the question does not ask too much, as its model sees them.
func (f *fitted) environments(part shuffle.Part, q predict.Question, reject func(Reject)) ([][]model.Trajectory, error) {
	var envs [][]dataset.Trajectory
	for _, r := range part.Records {
		rows, err := rowsOf[table.Measurement](f.decoder, r)
		if err != nil {
			return nil, err
		}
		rows = slices.DeleteFunc(rows, func(m table.Measurement) bool {
			cause := cmp.Or(flaw(m), f.rows.Flaw(m))
			if cause == "" && m.Env != r.Name {
				cause = fmt.Sprintf("the row is of another environment, %q", m.Env)
			}
			if cause != "" {
				reject(Reject{r.Name, &m, cause})
			}
			return cause != ""
		})
		env, err := f.rows.Environment(r.Name, rows)
		if err == nil {
			_, err = q.Extent(env)
		}
		if err != nil {
			cause, _, _ := strings.Cut(err.Error(), "\n") // The advice that follows is about files and flags.
			reject(Reject{Env: r.Name, Cause: cause})
			continue
		}
		envs = append(envs, env)
	}
	return predict.AllModelled(f.layout, envs), nil
}
