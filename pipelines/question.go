package pipelines

import (
	"condp/internal/predict"
	"condp/internal/reader"
	"condp/schemas/fault"
	"condp/schemas/input"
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
func (q Question) in(calendar input.Calendar) (asked predict.Question, err error) {
	asked = predict.Question{Step: q.Step, Level: q.Level, Codes: predict.Policy(q.Codes), Samples: q.Samples, Dated: calendar.Origin != nil}
	if q.GivenUntil != "" {
		asked.GivenUntil = new(float64)
		*asked.GivenUntil, err = reader.ParseTime(calendar, "--given-until", q.GivenUntil)
	}
	if q.From != "" && err == nil {
		asked.From = new(float64)
		*asked.From, err = reader.ParseTime(calendar, "--from", q.From)
	}
	if q.Until != "" && err == nil {
		asked.Until, err = reader.ParseTime(calendar, "--until", q.Until)
	}
	if err == nil && asked.From != nil && *asked.From > asked.Until {
		err = fault.Inputf("--from is %s, which is later than --until", q.From)
	}
	return asked, err
}

// DefaultQuestion asks for the data's own times, given all their values.
func DefaultQuestion() Question {
	return Question{Level: predict.DefaultLevel, Codes: transforms.Auto}
}

func (q Question) check() error {
	switch {
	case q.Until == "" && (q.Step != 0 || q.From != ""):
		return fault.Inputf("--step and --from need --until, the last time to forecast")
	case q.Until != "" && q.Step == 0:
		return fault.Inputf("--until needs a --step above 0, the interval between the times that it adds")
	}
	return predict.Question{Step: q.Step, Level: q.Level, Codes: predict.Policy(q.Codes), Samples: q.Samples}.Check()
}

// doubts returns a warning for each flag that is unlikely to have done what was meant.
func (q Question) doubts(extent predict.Extent) (warnings []string) {
	if q.Step > 0 && !extent.Adds {
		warnings = append(warnings, "--until adds no time to any trajectory\nTimes are added after the last row, or with --from among the rows too.")
	}
	if !extent.Shows {
		warnings = append(warnings, "--given-until is earlier than all the rows, so the model is shown no value")
	}
	return warnings
}
