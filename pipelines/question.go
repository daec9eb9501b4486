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
	// GivenUntil, From and Until are times, as numbers or as the data's dates, or empty.
	// Later values than GivenUntil are withheld from the model. Each trajectory gets further
	// times, Step apart and up to Until, which are counted from From or else from its last row.
	GivenUntil, From, Until string
	Step                    float64
	Level                   float64
	Codes                   transforms.Policy
	Samples                 int // joint draws of each trajectory, for each of which its rows are repeated
}

// in returns q with its times as numbers.
func (q Question) in(calendar input.Calendar) (asked transforms.Question, err error) {
	asked = transforms.Question{Step: q.Step, Level: q.Level, Codes: q.Codes, Samples: q.Samples}
	if q.GivenUntil != "" {
		asked.GivenUntil = new(float64)
		*asked.GivenUntil, err = calendar.ParseTime("--given-until", q.GivenUntil)
	}
	if q.From != "" && err == nil {
		asked.From = new(float64)
		*asked.From, err = calendar.ParseTime("--from", q.From)
	}
	if q.Until != "" && err == nil {
		asked.Until, err = calendar.ParseTime("--until", q.Until)
	}
	if err == nil && asked.From != nil && *asked.From > asked.Until {
		err = fault.Inputf("--from is %s, which is later than --until", q.From)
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
	case q.Until == "" && (q.Step != 0 || q.From != ""):
		return fault.Inputf("--step and --from need --until, the last time to forecast")
	case q.Until != "" && q.Step == 0:
		return fault.Inputf("--until needs a --step above 0, the interval between the times that it adds")
	case table.Finite(q.Step) == nil || q.Step < 0:
		return fault.Inputf("--step is %v, but must be above 0", q.Step)
	}
	return nil
}

// A reach learns what a question comes to on the data.
type reach struct {
	transforms.Question
	layout      dataset.Layout
	adds, shows bool // any time, and any row, of any trajectory
}

// growth counts the values that the question adds to an environment.
func (r *reach) growth(env []dataset.Trajectory) (int, error) {
	const limit = 1 << 22 // a worker holds an environment's forecasts whole
	values, own := 0.0, 0
	for _, t := range env {
		values, own = values+r.Added(t)*float64(r.layout.Width()), own+len(t.Values)
		r.shows = r.shows || r.GivenUntil == nil || t.Times[0] <= *r.GivenUntil
	}
	if r.adds = r.adds || values > 0; !(values <= limit) {
		return 0, fault.Inputf("--until and --step ask for %.3g more values of environment %q, and the limit is %d\nUse a longer --step.",
			values, env[0].Env, limit)
	}
	drawn := (values + float64(own)) * float64(r.Samples)
	if drawn > limit {
		return 0, fault.Inputf("--samples asks for %.3g values of environment %q, and the limit is %d\nAsk for fewer samples or times.", drawn, env[0].Env, limit)
	}
	return int(values + drawn), nil
}

// doubts returns a warning for each flag that is unlikely to have done what was meant.
func (r *reach) doubts() (warnings []string) {
	if r.Step > 0 && !r.adds {
		warnings = append(warnings, "--until adds no time to any trajectory\nTimes are added after the last row, or with --from among the rows too.")
	}
	if !r.shows {
		warnings = append(warnings, "--given-until is earlier than all the rows, so the model is shown no value")
	}
	return warnings
}
