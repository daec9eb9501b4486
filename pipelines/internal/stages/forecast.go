package stages

import (
	"cmp"
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/samber/lo"

	"condp/internal/output"
	"condp/internal/predict"
	"condp/model"
	"condp/schemas/fault"
	"condp/schemas/run"
)

func init() { beam.RegisterDoFn(&forecastFn{}) }

// A Forecasting puts a question to a finished run.
type Forecasting struct {
	Fitted   Fitted
	Index    []run.Bucket // of the run's codes
	Learnt   *Learnt      // nil unless the policy is Auto, and the run has kept its data
	States   bool         // the run has them, and the data may go on from them
	Data     Source       // unless the question is only of what lies ahead of the states
	Question predict.Question
	Out      string // the folder of the answers
	Pieces   bool   // work out and write a long answer in several, so that no one holds it whole
	Curve    bool   // give the first trajectory's answer its curve, and those of the scenarios that are drawn with it
	// Parquet, if it is set, has each part's answers written as a finished part of the user's table.
	Parquet *output.Options
}

// Forecast finds or tunes each environment's code, and writes an Answer for each trajectory, and then the part's [Story].
func (f Forecasting) Forecast(parts Span) Stage {
	return pass("Forecast", &forecastFn{f}, parts, f.Story)
}

type forecastFn struct{ Forecasting Forecasting }

func (f *forecastFn) ProcessElement(ctx context.Context, parts Batch) (Batch, error) {
	job := f.Forecasting
	return parts, parts.eachWithModel(ctx, job.Fitted, job.Story, job.forecast)
}

// Forecaster returns that of the question, with the run's model.
func (f Forecasting) Forecaster(m *predict.Model) predict.Forecaster {
	stored := predict.Stored{Folder: f.Fitted.Run, Keys: f.Fitted.Keys, Trained: f.Fitted.Trained, Index: f.Index, States: f.States}
	if f.Learnt != nil {
		stored.Learnt = func(ctx context.Context, part int) ([][]model.Trajectory, error) {
			return f.Learnt.source(part).read(ctx, part)
		}
	}
	return predict.Forecaster{Model: m, Layout: f.Data.Layout, Question: f.Question, Stored: stored, Pieces: f.Pieces}
}

func (f Forecasting) forecast(ctx context.Context, m *predict.Model, part int) error {
	forecaster := f.Forecaster(m)
	if f.Curve {
		forecaster.Curves = lo.Ternary(f.Data.Layout.Grid.IsField(), 1, predict.MostCurves) - part
	}
	var story storyteller
	var refusal error // of the data, which is no fault of the file that is being written
	err := f.writeAnswers(ctx, part, func(write func(predict.Answer) error) error {
		pass := func(a predict.Answer) error {
			story.add(a)
			return write(a)
		}
		if f.Question.OnlyAhead {
			return forecaster.Onward(ctx, part, pass)
		}
		envs, err := f.Data.read(ctx, part)
		if len(envs) == 0 { // as a fold's share of a part may be
			return err
		}
		if err = forecaster.Forecast(ctx, envs, pass); fault.IsInput(err) {
			refusal = err
		}
		return err
	})
	if err != nil {
		return cmp.Or(refusal, err)
	}
	return saveResult(ctx, f.Story(part), story.end())
}
