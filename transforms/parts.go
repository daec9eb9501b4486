package transforms

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/dataset"
	"condp/internal/predict"
	"condp/internal/shuffle"
	"condp/internal/staged"
	"condp/internal/work"
	"condp/model"
	"condp/schemas/table"
)

func init() { beam.RegisterDoFn(&packFn{}) }

// overParts applies the DoFn of [Adapt] or [Forecast] to some environments, and returns its rows.
//
// A user's are first cut into parts, as a command's have been, which a model takes in batches. Their names are neighbours,
// and so are those in a part of the run's codes, so each of those is read about once. Two environments of one name become one.
func overParts(transform string, s beam.Scope, fn any, environments beam.PCollection, o staged.Options) beam.PCollection {
	s, parts := s.Scope("condp."+transform), environments
	if o.Input == nil {
		expect(transform, environments, reflect.TypeFor[Environment]())
		parts = inParts(s, beam.ParDo(s, &packFn{}, environments))
	}
	rows, rejects, done := beam.ParDo3(s, fn, parts)
	route(s, o, rejects)
	if o.Done != nil {
		*o.Done = done
	}
	return rows
}

type packFn struct{ encoder beam.ElementEncoder }

func (f *packFn) Setup() { f.encoder = beam.NewElementEncoder(measurementType) }

func (f *packFn) ProcessElement(env Environment) (shuffle.Record, error) {
	return recordOf(f.encoder, env.Name, env.Measurements...)
}

// each calls do for every part of a batch, on all cores. It skips a command's if the last file is there already.
// Only a user's have a relay, as only they give elements.
func (f *fitted) each(ctx context.Context, parts work.Batch, last func(int) string, reject func(Reject), do func(context.Context, staged.Part, work.Relay) error) error {
	if f.input != nil {
		return parts.EachMissing(ctx, last, func(ctx context.Context, number int) error {
			envs, err := f.stored(ctx, number)
			if err != nil {
				return err
			}
			return do(ctx, f.part(number, envs), nil)
		})
	}
	return unsealed(work.Relayed(ctx, func(ctx context.Context, relay work.Relay) error {
		return parts.Each(ctx, func(ctx context.Context, number int) error {
			envs, err := f.admitted(parts.Rows(number), func(r Reject) { relay(func() { reject(r) }) })
			if err != nil {
				return err
			}
			return do(ctx, f.part(number, envs), relay)
		})
	}))
}

func (f *fitted) part(number int, envs [][]dataset.Trajectory) staged.Part {
	return staged.Part{Number: number, Stored: envs, Modelled: predict.AllModelled(f.layout, envs)}
}

// stored returns the environments of a command's part. Only then does it load the model, as a worker that cannot see the run is told so first.
func (f *fitted) stored(ctx context.Context, part int) ([][]dataset.Trajectory, error) {
	if err := f.load(ctx); err != nil || f.question.OnlyAhead {
		return nil, err
	}
	return f.input.Data.Environments(ctx, part)
}

// admitted returns those of a user's environments that the run can take, and of which the question does not ask too much.
func (f *fitted) admitted(records []shuffle.Record, reject func(Reject)) (envs [][]dataset.Trajectory, err error) {
	decoder := beam.NewElementDecoder(measurementType)
	for _, r := range records {
		rows, err := rowsOf[table.Measurement](decoder, r)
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
			_, err = f.question.Extent(env)
		}
		for _, t := range env {
			err = cmp.Or(err, f.model.CheckDoses(model.Trajectory(t)))
		}
		if err != nil {
			reject(refusal(r.Name, err))
		} else {
			envs = append(envs, env)
		}
	}
	return envs, nil
}
