package pipelines

import (
	"condp/internal/calendar"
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
	// Horizon, in place of Until, adds so many steps after each trajectory's last measurement.
	Horizon int
	Step    float64 // or 0 for the data's own
	Level   float64
	Codes   transforms.Policy
	Exact   bool // the given values have no noise, so each trajectory goes on from its last ones as they stand
	Samples int  // joint draws of each trajectory, for each of which its rows are repeated
}

// in returns q with its times as numbers.
func (q Question) in(dates input.Calendar) (asked predict.Question, err error) {
	asked = q.untimed()
	asked.Calendar = calendar.Calendar(dates)
	read := func(flag, text string) (start, end *float64) {
		if text != "" && err == nil {
			start, end = new(float64), new(float64)
			*start, *end, err = reader.ParseSpan(dates, flag, text)
		}
		return start, end
	}
	_, asked.GivenUntil = read("--given-until", q.GivenUntil)
	asked.From, _ = read("--from", q.From)
	_, asked.Until = read("--until", q.Until)
	if err == nil && asked.From != nil && *asked.From > *asked.Until {
		err = fault.Inputf("--from is %s, which is later than --until", q.From)
	}
	return asked, err
}

// untimed returns what q says without a calendar.
func (q Question) untimed() predict.Question {
	return predict.Question{Horizon: q.Horizon, Step: q.Step, Level: q.Level, Codes: predict.Policy(q.Codes), Exact: q.Exact, Samples: q.Samples}
}

// DefaultQuestion asks for the data's own times, given all their values.
func DefaultQuestion() Question {
	return Question{Level: predict.DefaultLevel, Codes: transforms.Auto}
}

func (q Question) check() error {
	switch {
	case q.Until == "" && q.From != "":
		return fault.Inputf("--from needs --until, the last time to forecast")
	case q.Until == "" && q.Horizon == 0 && q.Step != 0:
		return fault.Inputf("--step needs --horizon or --until, to say how far to forecast")
	}
	asked := q.untimed()
	if q.Until != "" {
		asked.Until = new(float64)
	}
	return asked.Check()
}

// doubts returns a warning for each flag that is unlikely to have done what was meant.
func (q Question) doubts(extent predict.Extent) (warnings []string) {
	if q.Until != "" && !extent.Adds {
		warnings = append(warnings, "--until adds no time to any trajectory\nTimes are added after the last row, or with --from among the rows too.")
	}
	if !extent.Shows {
		warnings = append(warnings, "--given-until is earlier than all the rows, so the model is shown no value")
	}
	return warnings
}
