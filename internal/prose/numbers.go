package prose

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Digits writes v briefly, with at most so many significant digits.
func Digits(v float64, digits int) string {
	text := strconv.FormatFloat(v, 'e', max(digits, 1)-1, 64)
	rounded, _ := strconv.ParseFloat(text, 64)
	mantissa, exponent, finite := strings.Cut(text, "e")
	switch size := math.Abs(rounded); {
	case !finite:
		return text
	case size == 0:
		return "0"
	case 1e-3 <= size && size < 1e6:
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	if strings.Contains(mantissa, ".") {
		mantissa = strings.TrimRight(strings.TrimRight(mantissa, "0"), ".")
	}
	power, _ := strconv.Atoi(exponent)
	return mantissa + "e" + strconv.Itoa(power)
}

// Absent stands for a number that is missing.
const Absent = "–"

// Number writes a measurement, or a dash for NaN.
func Number(v float64) string {
	if math.IsNaN(v) {
		return Absent
	}
	return Digits(v, 3)
}

// Percent writes a share. An infinite one is the error of a forecast that failed.
func Percent(share float64) string {
	switch {
	case math.IsNaN(share):
		return Absent
	case math.IsInf(share, 0):
		return "failed"
	case 0 < share && share < 1e-5:
		return "<0.001%"
	case share < 0.1:
		return Digits(100*share, 2) + "%"
	case share < 0.99:
		return fmt.Sprintf("%.0f%%", 100*share)
	}
	return Digits(100*share, 3) + "%"
}

// Whole writes n with its thousands apart.
func Whole[T int | int64](n T) string {
	text := strconv.FormatInt(int64(n), 10)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// Count gives a number with its noun, whose plural must end in s.
func Count[T int | int64](n T, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Whole(n) + " " + noun
}

// Clipped bounds a user's name, so that it cannot swell a page.
func Clipped(text string) string {
	const longest = 120
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return text
}
