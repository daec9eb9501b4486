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

// A partFunc works on some or all of a part's environments. Only a user's have a relay, as only they give elements.
type partFunc func(context.Context, *predict.Model, staged.Part, work.Relay) error

// each calls do for every part of a batch, on all cores. It skips a command's if the last file is there already.
func (f *fitted) each(ctx context.Context, parts work.Batch, last func(int) string, reject func(Reject), do partFunc) error {
	if f.input != nil {
		return f.eachStored(ctx, parts, last, do)
	}
	err := work.Relayed(ctx, func(ctx context.Context, relay work.Relay) error {
		relayed := func(r Reject) { relay(func() { reject(r) }) }
		return parts.Each(ctx, func(ctx context.Context, number int) error {
			return f.admit(parts.Rows(number), relayed, func(envs [][]dataset.Trajectory) error {
				return do(ctx, f.model, f.part(number, envs), relay)
			})
		})
	})
	return f.run.UnlessReplaced(ctx, unsealed(err))
}

// eachStored holds the model only while it works on the batch, as a command's job may have many models, and keeps its DoFns to the end.
func (f *fitted) eachStored(ctx context.Context, parts work.Batch, last func(int) string, do partFunc) error {
	return f.known.Fitted.EachMissing(ctx, parts, last, func(ctx context.Context, m *predict.Model, number int) error {
		if f.question.OnlyAhead {
			return do(ctx, m, staged.Part{Number: number}, nil)
		}
		envs, err := f.input.Data.Environments(ctx, number)
		if err != nil {
			return err
		}
		return do(ctx, m, f.part(number, envs), nil)
	})
}

func (f *fitted) part(number int, envs [][]dataset.Trajectory) staged.Part {
	return staged.Part{Number: number, Stored: envs, Modelled: predict.AllModelled(f.layout, envs)}
}

// admit passes on those of a user's environments that the run can take, and of which the question does not ask too much.
// It passes a few at a time, as a part was cut by its own rows, and the question may add many more.
func (f *fitted) admit(records []shuffle.Record, reject func(Reject), pass func([][]dataset.Trajectory) error) error {
	decoder := beam.NewElementDecoder(measurementType)
	var envs [][]dataset.Trajectory
	values := 0.0 // that their answers will have
	for _, r := range records {
		rows, err := rowsOf[table.Measurement](decoder, r)
		if err != nil {
			return err
		}
		env, extent, err := f.environment(r.Name, rows, reject)
		if err != nil {
			reject(refusal(r.Name, err))
			continue
		}
		if values >= work.PartValues {
			if err := pass(envs); err != nil {
				return err
			}
			envs, values = nil, 0
		}
		envs, values = append(envs, env), values+extent.Rows
	}
	return pass(envs)
}

// environment returns the trajectories of one's rows, without those that it rejects, and how much the question asks of them.
func (f *fitted) environment(name string, rows []table.Measurement, reject func(Reject)) ([]dataset.Trajectory, predict.Extent, error) {
	rows = slices.DeleteFunc(rows, func(m table.Measurement) bool {
		cause := cmp.Or(flaw(m), f.rows.Flaw(m))
		if cause == "" && m.Env != name {
			cause = fmt.Sprintf("the row is of another environment, %q", m.Env)
		}
		if cause != "" {
			reject(Reject{name, &m, cause})
		}
		return cause != ""
	})
	env, err := f.rows.Environment(name, rows)
	if err != nil {
		return nil, predict.Extent{}, err
	}
	extent, err := f.question.Extent(env)
	for _, t := range env {
		err = cmp.Or(err, f.model.CheckDoses(model.Trajectory(t)))
	}
	return env, extent, cmp.Or(err, f.rows.CheckTimes(env, f.model.Summary.Spans.Max))
}
