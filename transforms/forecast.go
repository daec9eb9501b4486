package transforms

import (
	"context"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/samber/lo"

	"condp/internal/output"
	"condp/internal/predict"
	"condp/internal/staged"
	"condp/internal/work"
	"condp/schemas/table"
)

func init() {
	beam.RegisterType(reflect.TypeFor[table.Forecast]())
	beam.RegisterDoFn(&forecastFn{})
	register.Emitter1[table.Forecast]()
}

// Forecast takes a PCollection<Environment>, and returns a PCollection<table.Forecast>: every channel of a run
// at each time that a trajectory has, given all its values. It rejects what [Adapt] does before it fits.
//
// A forecast that fails keeps its rows, with the status "failed" and no numbers, and so never fails
// the job. With [Rejects], its environment is among those too.
func Forecast(s beam.Scope, run string, environments beam.PCollection, opts ...Option) beam.PCollection {
	o := optionsOf(opts)
	if err := o.Question.Check(); err != nil {
		panic("transforms.Forecast: " + err.Error())
	}
	fn := &forecastFn{Run: forWorkers(run), Question: o.Question, Input: o.Input, Answers: o.Answers, RejectFailures: o.Rejects != nil}
	return overParts("Forecast", s, fn, environments, o)
}

type forecastFn struct {
	Run            string
	Question       predict.Question
	Input          *staged.Input
	Answers        *staged.Answers
	RejectFailures bool
	fitted         *fitted
}

func (f *forecastFn) Setup(ctx context.Context) (err error) {
	f.fitted, err = openRun(ctx, f.Run, f.Input, f.Question)
	return err
}

func (f *forecastFn) ProcessElement(ctx context.Context, parts work.Batch, emit func(table.Forecast), reject func(Reject), done func(work.Batch)) error {
	r, answers := f.fitted, lo.FromPtrOr(f.Answers, staged.Answers{Pieces: true})
	err := r.each(ctx, parts, answers.Story, reject, func(ctx context.Context, m *predict.Model, part staged.Part, relay work.Relay) error {
		forecaster := r.known.Forecaster(m, r.layout, r.question)
		forecaster.Pieces, forecaster.Curves = answers.Pieces, answers.Curves(r.layout, part.Number)
		forecast := func(pass func(predict.Answer) error) error {
			if r.question.OnlyAhead {
				return forecaster.Onward(ctx, part.Number, pass)
			}
			return forecaster.Forecast(ctx, part.Modelled, pass)
		}
		if f.Answers != nil {
			return f.Answers.Write(ctx, part.Number, forecast)
		}
		forecaster.Reject = func(env string, cause error) { relay(func() { reject(refusal(env, cause)) }) }
		emitRows := f.rows(emit, reject)
		return forecast(func(a predict.Answer) error {
			relay(func() { emitRows(a) })
			return ctx.Err()
		})
	})
	if err == nil {
		done(parts)
	}
	return err
}

// rows returns a function that emits those of each of a part's answers in turn.
func (f *forecastFn) rows(emit func(table.Forecast), reject func(Reject)) func(predict.Answer) {
	r := f.fitted
	channels := predict.Widened(r.layout, r.model.Derived(false)).Channels
	failed := "" // the latest environment that did
	return func(a predict.Answer) {
		for row := range output.Rows(a.Forecast, channels, r.layout.Grid) {
			emit(a.InTable(r.known.Fitted.Keys, row, r.question.Calendar))
			if row.Mean == nil && f.RejectFailures && row.Env != failed {
				failed = row.Env
				reject(Reject{Env: row.Env, Cause: fmt.Sprintf("the forecast of trajectory %q failed at time %v", row.Traj, row.Time)})
			}
		}
	}
}
