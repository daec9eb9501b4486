package stages

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/predict"
	"condp/internal/runs"
	"condp/internal/staged"
	"condp/internal/work"
	"condp/transforms"
)

// Adapt tunes a cell's code for each environment of some parts, to their trajectories in the data and in any contexts.
func Adapt(c runs.Fitted, data work.Source, contexts *work.Source, parts work.Span) Stage {
	in := staged.Input{Known: runs.Known{Fitted: c}, Data: data, Contexts: contexts}
	apply := func(s beam.Scope, parts beam.PCollection) (done beam.PCollection) {
		transforms.Adapt(s, string(c.Run), parts, func(o *staged.Options) { o.Input, o.Done = &in, &done })
		return done
	}
	return Stage{Name: "Adapt", Step: "adapting", Span: parts, Apply: apply, Files: filesOf(parts, c.Codes())}
}

// A Forecasting puts a question to a model.
type Forecasting struct {
	Known    runs.Known
	Data     work.Source // unless the question is only of what lies ahead of the states
	Question predict.Question
	Answers  staged.Answers
}

// Forecast finds or tunes the code of each environment of some parts, and writes the answers for its trajectories.
func (f Forecasting) Forecast(parts work.Span) Stage {
	in := staged.Input{Known: f.Known, Data: f.Data}
	apply := func(s beam.Scope, parts beam.PCollection) (done beam.PCollection) {
		transforms.Forecast(s, string(f.Known.Fitted.Run), parts, func(o *staged.Options) {
			o.Input, o.Question, o.Answers, o.Done = &in, f.Question, &f.Answers, &done
		})
		return done
	}
	return Stage{Name: "Forecast", Span: parts, Apply: apply, Files: filesOf(parts, f.Answers.Story)}
}
