package stages

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"condp/internal/calendar"
	"condp/internal/dataset"
)

func measuredAt(times ...float64) []dataset.Trajectory {
	return []dataset.Trajectory{{Times: times, Values: times, Start: times[0]}}
}

// backtestOf has two origins, two steps apart.
func backtestOf(dates calendar.Calendar, envs ...[]dataset.Trajectory) Validation {
	var survey calendar.Survey
	var ending Ending
	for _, env := range envs {
		survey.Add(dates, env[0].Times)
		ending.add(env[0].Times)
	}
	v := Validation{Calendar: survey.Describe(dates)}
	v.PlaceOrigins(2, 2, v.Calendar.Step, ending, dates.Origin != nil)
	return v
}

// told gives the times that a fold learns from, and the step of each that it forecasts.
func told(v Validation, env []dataset.Trajectory, fold int) string {
	d, learnt, steps := v.divide(env, 0, fold), []float64{}, []int{}
	for _, t := range d.training {
		learnt = append(learnt, t.Times...)
	}
	for k, t := range d.whole {
		for _, at := range t.Times[countValues(d.contexts[k]):] {
			steps = append(steps, v.stepOf(at-d.zeros[k], fold))
		}
	}
	return fmt.Sprint(learnt, steps)
}

func TestWhatEachOriginSeesAndForecasts(t *testing.T) {
	daily := calendar.Calendar{Unit: "d", Origin: new(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC))}
	whole, early, late, ragged := measuredAt(0, 1, 2, 3, 4, 5, 6), measuredAt(0, 1, 2, 3), measuredAt(3, 4, 5, 6), measuredAt(0, 2.5, 3.01, 3.5, 4.01)
	tenths := measuredAt(0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)
	dated, own := backtestOf(daily, whole, early, late, ragged), backtestOf(calendar.Calendar{}, whole, early)
	for name, c := range map[string]struct {
		v    Validation
		env  []dataset.Trajectory
		want [2]string
	}{
		"whole":             {dated, whole, [2]string{"[0 1 2] [1 2]", "[0 1 2 3 4] [1 2]"}},
		"ending early":      {dated, early, [2]string{"[0 1 2] [1]", "[0 1 2 3] []"}},
		"starting late":     {dated, late, [2]string{"[] []", "[3 4] [1 2]"}},
		"irregular":         {dated, ragged, [2]string{"[0] [1 1 2]", "[0 2.5 3.01 3.5] [1]"}},
		"on its own clock":  {own, early, [2]string{"[] []", "[0 1] [1 2]"}},
		"among most at one": {backtestOf(calendar.Calendar{}, whole, whole, early), early, [2]string{"[0 1 2] [1]", "[0 1 2 3] []"}},
		"rounded":           {backtestOf(calendar.Calendar{}, tenths), tenths, [2]string{"[0 0.1 0.2 0.3] [1 2]", "[0 0.1 0.2 0.3 0.4 0.5] [1 2]"}},
	} {
		if got := [2]string{told(c.v, c.env, 0), told(c.v, c.env, 1)}; got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}

	months := measuredAt(30, 59, 90, 120, 151, 181, 212) // their last days
	v := backtestOf(daily, months)
	if got := told(v, months, 1); !slices.Equal(v.Origins, []float64{90, 151}) || got != "[30 59 90 120 151] [1 2]" {
		t.Errorf("by months, the origins are %v, and the last has %s", v.Origins, got)
	}
}
