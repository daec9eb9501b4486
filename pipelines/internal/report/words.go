package report

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/samber/lo"

	"condp/internal/calendar"
	"condp/internal/prose"
	"condp/schemas/spec"
)

// exponential writes an error so that a column of them lines up.
func exponential(v float64) string {
	if math.IsNaN(v) {
		return prose.Absent
	}
	return strings.NewReplacer("e+00", "", "e-0", "e-", "e+0", "e", "e+", "e").Replace(fmt.Sprintf("%.2e", v))
}

func orNaN(v *float64) float64 {
	return lo.FromPtrOr(v, math.NaN())
}

func describeRatios(train, test float64) string {
	if train == test {
		return fmt.Sprint("ρ = ", train)
	}
	return fmt.Sprintf("ρ = %v/%v", train, test)
}

func describeMask(m spec.Mask) string {
	text := describeRatios(m.TrainRatio, m.TestRatio)
	if m.Noise > 0 {
		text += fmt.Sprint(", noise ", m.Noise)
	}
	if m.RelativeNoise > 0 {
		text += ", noise " + prose.Percent(m.RelativeNoise)
	}
	return text
}

func describeTime(dates calendar.Calendar, t float64) string {
	if dates.Origin != nil {
		return dates.Format(t)
	}
	return "time " + prose.Digits(t, 10)
}

// describeLength gives a length of time in the calendar's words, if it is near a whole number of them, and else in the data's unit.
func describeLength(dates calendar.Calendar, length float64) string {
	const year = 365.25
	for _, unit := range []struct {
		name        string
		days, slack float64 // as months differ, and a year may be 52 weeks
	}{{"year", year, 1.5}, {"month", year / 12, 2.5}, {"week", 7, 0.01}, {"day", 1, 0.01}, {"hour", 1.0 / 24, 1e-4}, {"minute", 1.0 / 24 / 60, 1e-6}} {
		days := length / dates.Day()
		whole := math.Round(days / unit.days)
		if weeks := unit.name == "month" && math.Mod(days, 7) == 0 && days < 90; dates.Origin != nil && whole >= 1 && math.Abs(days-whole*unit.days) <= unit.slack && !weeks {
			return prose.Count(int(whole), unit.name)
		}
	}
	return prose.Digits(length, 4) + " " + cmp.Or(dates.Unit, lo.Ternary(length == 1, "unit of time", "units of time"))
}

// withUnit adds a unit to a name that does not have it already.
func withUnit(name, unit string) string {
	unit = strings.Trim(unit, "()[]")
	if unit == "" || strings.HasSuffix(name, ")") || strings.HasSuffix(name, "]") {
		return name
	}
	return name + " (" + unit + ")"
}
