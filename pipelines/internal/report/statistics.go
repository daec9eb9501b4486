package report

import (
	"math"
	"slices"
)

func isNumber(v float64) bool { return !math.IsNaN(v) }

func square(v float64) float64 { return v * v }

// moments finds a variance in one pass, by Welford's method.
type moments struct{ n, mean, squares float64 }

func (m *moments) add(v float64) {
	before := v - m.mean
	m.n++
	m.mean += before / m.n
	m.squares += before * (v - m.mean)
}

func (m moments) variance() float64 { return m.squares / m.n }

// Median returns that of the values that are not NaN, or NaN.
func Median(values []float64) float64 {
	values = where(values, isNumber)
	if slices.Sort(values); len(values) == 0 {
		return math.NaN()
	}
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// mean returns that of the values that are not NaN, or NaN.
func mean(values []float64) float64 {
	sum, n := 0.0, 0.0
	for _, v := range values {
		if !math.IsNaN(v) {
			sum, n = sum+v, n+1
		}
	}
	return sum / n
}
