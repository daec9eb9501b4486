package pipelines

import (
	"context"
	"slices"

	"condp/internal/predict"
	"condp/internal/reader"
	"condp/schemas/dataset"
	"condp/schemas/fault"
	"condp/schemas/input"
	"condp/schemas/table"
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
	Codes                   predict.Policy
	Samples                 int // joint draws of each trajectory, for each of which its rows are repeated
}

// in returns q with its times as numbers.
func (q Question) in(calendar input.Calendar) (asked predict.Question, err error) {
	asked = predict.Question{Step: q.Step, Level: q.Level, Codes: q.Codes, Samples: q.Samples, Dated: calendar.Origin != nil}
	if q.GivenUntil != "" {
		asked.GivenUntil = new(float64)
		*asked.GivenUntil, err = reader.Calendar(calendar).ParseTime("--given-until", q.GivenUntil)
	}
	if q.From != "" && err == nil {
		asked.From = new(float64)
		*asked.From, err = reader.Calendar(calendar).ParseTime("--from", q.From)
	}
	if q.Until != "" && err == nil {
		asked.Until, err = reader.Calendar(calendar).ParseTime("--until", q.Until)
	}
	if err == nil && asked.From != nil && *asked.From > asked.Until {
		err = fault.Inputf("--from is %s, which is later than --until", q.From)
	}
	return asked, err
}

// DefaultQuestion asks for the data's own times, given all their values.
func DefaultQuestion() Question {
	return Question{Level: predict.DefaultLevel, Codes: predict.Auto}
}

const maxSamples = 10_000

func (q Question) check() error {
	switch {
	case !(0 < q.Level && q.Level < 1):
		return fault.Inputf("--level is %v, but must lie between 0 and 1, such as 0.95", q.Level)
	case !slices.Contains([]predict.Policy{predict.Auto, predict.Keep, predict.Update, predict.New}, q.Codes):
		return fault.Inputf("--codes is %q, but must be auto, keep, update or new", q.Codes)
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

const (
	// maxEnvironmentValues bounds what a question adds to one environment, as a worker holds its times and its draws whole.
	maxEnvironmentValues = 1 << 22
	// maxJointValues bounds one draw of a trajectory, for each value of which a model keeps about a kilobyte.
	maxJointValues = 1 << 19
	// maxAddedRows bounds what it adds to them all. So many fill tens of gigabytes.
	maxAddedRows = 1e9
)

// A reach is what a question comes to on the data.
type reach struct {
	predict.Question
	layout      dataset.Layout
	adds, shows bool    // any time, and any row, of any trajectory
	own, rows   float64 // of the output: for the data's own times, and in all
}

// measure works out the size of the answer, and refuses one that is past a limit.
func (s *sorted) measure(ctx context.Context, q predict.Question) (reach, error) {
	r := reach{Question: q, layout: s.layout}
	for env, err := range s.environments(ctx) {
		if err != nil {
			return r, err
		}
		own, added := r.values(env)
		drawn := (own + added) * float64(q.Samples)
		if !(added <= maxEnvironmentValues) {
			return r, fault.Inputf("--until and --step ask for %.3g more values of environment %q, and the limit is %d\nUse a longer --step.",
				added, env[0].Env, maxEnvironmentValues)
		}
		if drawn > maxEnvironmentValues {
			return r, fault.Inputf("--samples asks for %.3g values of environment %q, and the limit is %d\nAsk for fewer samples or times.",
				drawn, env[0].Env, maxEnvironmentValues)
		}
		r.own, r.rows, r.adds = r.own+own, r.rows+max(own+added, drawn), r.adds || added > 0
		for _, t := range env {
			r.shows = r.shows || q.GivenUntil == nil || t.Times[0] <= *q.GivenUntil
			if own, added := r.values([]dataset.Trajectory{t}); q.Samples > 0 && own+added > maxJointValues {
				return r, fault.Inputf("--samples asks for joint draws of %.3g values of environment %q, and the limit is %d\nAsk for fewer times.",
					own+added, t.Env, maxJointValues)
			}
		}
	}
	if r.rows-r.own > maxAddedRows {
		return r, fault.Inputf("the forecast would have %.3g rows, and --until, --step and --samples may add at most %g\n"+
			"Use a longer --step or fewer samples, or forecast some environments at a time.", r.rows, maxAddedRows)
	}
	return r, nil
}

// values counts an environment's own, and those that the question's times add.
func (r reach) values(env []dataset.Trajectory) (own, added float64) {
	for _, t := range env {
		own, added = own+float64(len(t.Values)), added+r.Added(t)*float64(r.layout.Width())
	}
	return own, added
}

// growth counts the values that an environment gains, draws included.
func (r reach) growth(env []dataset.Trajectory) int {
	own, added := r.values(env)
	return int(added + (own+added)*float64(r.Samples))
}

// doubts returns a warning for each flag that is unlikely to have done what was meant.
func (r reach) doubts() (warnings []string) {
	if r.Step > 0 && !r.adds {
		warnings = append(warnings, "--until adds no time to any trajectory\nTimes are added after the last row, or with --from among the rows too.")
	}
	if !r.shows {
		warnings = append(warnings, "--given-until is earlier than all the rows, so the model is shown no value")
	}
	return warnings
}
