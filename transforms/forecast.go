package transforms

import (
	"context"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"condp/internal/counter"
	"condp/internal/output"
	"condp/internal/predict"
	"condp/internal/shuffle"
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
	o.question.Derived = true
	if err := o.question.Check(); err != nil {
		panic("transforms.Forecast: " + err.Error())
	}
	s = s.Scope("condp.Forecast")
	fn := &forecastFn{Run: forWorkers(run), Question: o.question, RejectFailures: o.rejects != nil}
	forecasts, rejects := beam.ParDo2(s, fn, partsOf("Forecast", s, environments))
	o.route(s, rejects)
	return forecasts
}

type forecastFn struct {
	Run            string
	Question       predict.Question
	RejectFailures bool
	fitted         *fitted
}

func (f *forecastFn) Setup(ctx context.Context) (err error) {
	if f.fitted, err = openRun(ctx, f.Run, f.Question.Codes); err == nil {
		f.Question.Calendar = f.fitted.calendar
	}
	return err
}

func (f *forecastFn) ProcessElement(ctx context.Context, part shuffle.Part, emit func(table.Forecast), reject func(Reject)) error {
	r := f.fitted
	envs, err := r.environments(part, f.Question, reject)
	if err != nil || len(envs) == 0 {
		return err
	}
	ctx, report := counter.Gather(ctx)
	defer report()
	channels := predict.Widened(r.layout, r.model.Derived(false)).Channels
	failed := "" // the latest environment that did
	forecaster := predict.Forecaster{Model: r.model, Layout: r.layout, Question: f.Question, Stored: r.stored, Pieces: true}
	return forecaster.Forecast(ctx, envs, func(a predict.Answer) error {
		for row := range output.Rows(a.Forecast, channels, r.layout.Grid) {
			emit(a.InTable(r.stored.Keys, row, r.calendar))
			if row.Mean == nil && f.RejectFailures && row.Env != failed {
				failed = row.Env
				reject(Reject{Env: row.Env, Cause: fmt.Sprintf("the forecast of trajectory %q failed at time %v", row.Traj, row.Time)})
			}
		}
		return nil
	})
}
