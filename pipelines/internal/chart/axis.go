package chart

import (
	"math"
	"slices"
	"strconv"

	"condp/internal/calendar"
	"condp/internal/prose"
)

// An Axis takes its range from the data.
type Axis struct {
	Label    string
	Log      bool
	Whole    bool              // only whole numbers are ticked
	Names    []string          // of the values 0, 1, …, on an axis of categories
	Ticks    []float64         // in place of round numbers
	Calendar calendar.Calendar // if it has an origin, the ticks are dates
}

// largest keeps the differences of what an axis shows finite.
const largest = 1e300

func (a Axis) shows(v float64) bool { return math.Abs(v) < largest && (!a.Log || v > 0) }

// warp returns v in the units in which the axis is even.
func (a Axis) warp(v float64) float64 {
	if a.Log {
		return math.Log10(v)
	}
	return v
}

// A scale is an axis with a range, in warped units.
type scale struct {
	Axis
	low, high float64
}

func (a Axis) empty() scale { return scale{a, math.Inf(1), math.Inf(-1)} }

func (s *scale) include(values []float64) {
	for _, v := range values {
		if s.shows(v) {
			s.low, s.high = min(s.low, s.warp(v)), max(s.high, s.warp(v))
		}
	}
}

// padded leaves room around the data, and gives a width to a range that has none.
func (s scale) padded() scale {
	pad := (s.high - s.low) / 20
	switch size := max(math.Abs(s.low), math.Abs(s.high)); {
	case s.Names != nil:
		return scale{s.Axis, -0.6, float64(len(s.Names)) - 0.4}
	case s.low > s.high:
		return scale{s.Axis, 0, 1}
	case size < 1/largest || s.Log && pad < 1e-9:
		pad = 1
	case pad < size*1e-12:
		pad = size / 10
	}
	return scale{s.Axis, s.low - pad, s.high + pad}
}

// share returns how far along the axis v lies, from 0 to 1 if it is in range.
func (s scale) share(v float64) float64 {
	const far = 1e4 // off the page, but safe to clip
	return min(max((s.warp(v)-s.low)/(s.high-s.low), -far), far)
}

type tick struct {
	value float64
	label string
}

// ticks returns at most about so many.
func (s scale) ticks(most int) (ticks []tick) {
	switch dates, _ := s.dateTicks(most); {
	case dates != nil:
		return dates
	case s.Names != nil:
		for i, name := range s.Names {
			ticks = append(ticks, tick{float64(i), name})
		}
	case s.Ticks != nil && len(s.Ticks) <= most:
		for _, v := range s.Ticks {
			ticks = append(ticks, tick{v, prose.Digits(v, 3)})
		}
	case s.Whole:
		return slices.DeleteFunc(roundTicks(s.low, s.high, most), func(t tick) bool { return t.value != math.Round(t.value) })
	case !s.Log:
		return roundTicks(s.low, s.high, most)
	case s.high-s.low < 0.9:
		return roundTicks(math.Pow(10, s.low), math.Pow(10, s.high), most)
	case s.high-s.low < 2:
		for power := math.Floor(s.low); power <= s.high; power++ {
			for _, factor := range []float64{1, 2, 5} {
				if v := factor * math.Pow(10, power); s.low <= s.warp(v) && s.warp(v) <= s.high {
					ticks = append(ticks, tick{v, prose.Digits(v, 1)})
				}
			}
		}
	default:
		stride := math.Ceil((s.high - s.low) / float64(most))
		for power := math.Ceil(s.low/stride) * stride; power <= s.high; power += stride {
			t := tick{math.Pow(10, power), prose.Digits(math.Pow(10, power), 1)}
			if power != 0 && (s.low <= -4 || s.high >= 6) { // then some need an exponent, so all get one
				t.label = "1e" + strconv.Itoa(int(power))
			}
			ticks = append(ticks, t)
		}
	}
	return ticks
}

// roundStep returns the first of 1, 2 or 5 times a power of ten that is at least so large.
func roundStep(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if power*factor >= least {
			return power * factor
		}
	}
	return power * 10
}

// roundTicks returns the multiples of a round step.
func roundTicks(low, high float64, most int) (ticks []tick) {
	step := roundStep((high - low) / float64(most))
	digits := int(math.Log10(max(math.Abs(low), math.Abs(high))/step)) + 2
	for i := range most + 1 {
		if v := (math.Ceil(low/step) + float64(i)) * step; v <= high {
			ticks = append(ticks, tick{v, prose.Digits(v, digits)})
		}
	}
	return ticks
}
