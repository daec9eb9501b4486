package pipelines

import (
	"cmp"

	"condp/internal/calendar"
	"condp/internal/predict"
	"condp/internal/reader"
	"condp/schemas/fault"
	"condp/schemas/input"
	"condp/transforms"
)

// A Question says what to forecast, and with which codes.
type Question struct {
	// Plot, unless empty, is a PNG or SVG file in which to draw the first trajectory, or the first few scenarios.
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
	Hidden  bool // also forecasts the hidden states of the model's equations
	// Held has values, by name, at which parameters of the equations are kept. An environment's others are estimated given those.
	Held map[string]float64
	// Continue, unless empty, names an environment of the run. Each one of the data is then a plan for it.
	Continue string
	// Metrics are numbers to work out on each joint draw, such as "peak = max(x, 0, 24)". MetricsFile, unless empty, gets a row for each in each trajectory.
	Metrics     []string
	MetricsFile string
	Draws       int // for the metrics; 0 for as many as Samples, or else 1000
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
	const usualDraws = 1000 // which give a probability to about 0.015
	asked := predict.Question{
		Horizon: q.Horizon, Step: q.Step, Level: q.Level, Codes: predict.Policy(q.Codes), Exact: q.Exact, Samples: q.Samples,
		Hidden: q.Hidden, Held: q.Held, Continue: q.Continue, Metrics: q.Metrics,
	}
	if len(q.Metrics) > 0 {
		asked.Draws = cmp.Or(q.Draws, q.Samples, usualDraws)
	}
	return asked
}

// DefaultQuestion asks for the data's own times, given all their values.
func DefaultQuestion() Question {
	return Question{Level: predict.DefaultLevel, Codes: transforms.Auto}
}

func (q Question) check() error {
	switch {
	case len(q.Metrics) == 0 && (q.MetricsFile != "" || q.Draws != 0):
		return fault.Inputf("--metrics and --draws need a --metric, such as --metric 'peak = max(x, 0, 24)'")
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
