package report

import (
	"fmt"
	"math"
	"strings"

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
	if v == nil {
		return math.NaN()
	}
	return *v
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
