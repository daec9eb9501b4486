package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"condp/pipelines/internal/chart"
	"condp/schemas/spec"
)

const absent = "–"

// number writes a measurement, or a dash for NaN.
func number(v float64) string {
	if math.IsNaN(v) {
		return absent
	}
	return chart.Number(v, 3)
}

// exponential writes an error so that a column of them lines up.
func exponential(v float64) string {
	if math.IsNaN(v) {
		return absent
	}
	return strings.NewReplacer("e+00", "", "e-0", "e-", "e+0", "e", "e+", "e").Replace(fmt.Sprintf("%.2e", v))
}

func percent(share float64) string {
	switch {
	case math.IsNaN(share):
		return absent
	case math.IsInf(share, 0):
		return "failed"
	case 0 < share && share < 1e-5:
		return "<0.001%"
	case share < 0.1:
		return chart.Number(100*share, 2) + "%"
	case share < 0.99:
		return fmt.Sprintf("%.0f%%", 100*share)
	}
	return chart.Number(100*share, 3) + "%"
}

// whole writes n with its thousands apart.
func whole[T int | int64](n T) string {
	text := strconv.FormatInt(int64(n), 10)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

func count[T int | int64](n T, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return whole(n) + " " + noun
}

// clipped bounds a user's name, so that it cannot swell the page.
func clipped(text string) string {
	const longest = 120
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return text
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
		text += ", noise " + percent(m.RelativeNoise)
	}
	return text
}
