package pipelines

import (
	"slices"

	"condp/schemas/dataset"
	"condp/schemas/fault"
	"condp/schemas/input"
	"condp/schemas/table"
	"condp/transforms"
)

// A Question says what to forecast, and with which codes.
type Question struct {
	// Plot, unless empty, is a PNG or SVG file in which to draw the first trajectory.
	Plot string
	// GivenUntil and Until are times, as numbers or as the data's dates, or empty.
	// Later values than GivenUntil are withheld from the model. Each trajectory
	// goes on from its last row, by Step, up to Until.
	GivenUntil, Until string
	Step              float64
	Level             float64
	Codes             transforms.Policy
	Samples           int // joint draws of each trajectory, for each of which its rows are repeated
}

// in returns q with its times as numbers.
func (q Question) in(calendar input.Calendar) (asked transforms.Question, err error) {
	asked = transforms.Question{Step: q.Step, Level: q.Level, Codes: q.Codes, Samples: q.Samples}
	if q.GivenUntil != "" {
		asked.GivenUntil = new(float64)
		*asked.GivenUntil, err = calendar.ParseTime("--given-until", q.GivenUntil)
	}
	if q.Until != "" && err == nil {
		asked.Until, err = calendar.ParseTime("--until", q.Until)
	}
	return asked, err
}

// DefaultQuestion asks for the data's own times, given all their values.
func DefaultQuestion() Question {
	return Question{Level: transforms.DefaultLevel, Codes: transforms.Keep}
}

const maxSamples = 10_000

func (q Question) check() error {
	switch {
	case !(0 < q.Level && q.Level < 1):
		return fault.Inputf("--level is %v, but must lie between 0 and 1, such as 0.95", q.Level)
	case !slices.Contains([]transforms.Policy{transforms.Keep, transforms.Update, transforms.New}, q.Codes):
		return fault.Inputf("--codes is %q, but must be keep, update or new", q.Codes)
	case q.Samples < 0 || q.Samples > maxSamples:
		return fault.Inputf("--samples is %d, but must be from 0 to %d", q.Samples, maxSamples)
	case table.Finite(q.Step) == nil || q.Step < 0 || (q.Step == 0) != (q.Until == ""):
		return fault.Inputf("--step is %v, but must be above 0", q.Step)
	}
	return nil
}

// growth returns a function that counts the values that q adds to an environment.
func growth(q transforms.Question, layout dataset.Layout) func([]dataset.Trajectory) (int, error) {
	const limit = 1 << 22 // a worker holds an environment's forecasts whole
	return func(env []dataset.Trajectory) (int, error) {
		values := 0.0
		for _, t := range env {
			values += q.Beyond(t.Times[len(t.Times)-1]) * float64(layout.Width())
		}
		if values > limit {
			return 0, fault.Inputf("--until and --step ask for %.3g more values of environment %q, and the limit is %d\nUse a longer --step.",
				values, env[0].Env, limit)
		}
		drawn := values
		for _, t := range env {
			drawn += float64(len(t.Values))
		}
		if drawn *= float64(q.Samples); drawn > limit {
			return 0, fault.Inputf("--samples asks for %.3g values of environment %q, and the limit is %d\nAsk for fewer samples or times.", drawn, env[0].Env, limit)
		}
		return int(values + drawn), nil
	}
}
