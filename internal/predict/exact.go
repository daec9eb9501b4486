package predict

import (
	"math"
	"slices"

	"condp/model"
)

// asGiven sets a forecast to the context's values at their own times. It serves a series, which sets only its level, and only at its last value.
func asGiven(q model.Query, f *model.Forecast) {
	for k, time := range q.Times {
		row, given := slices.BinarySearch(q.Context.Times, time)
		if !given {
			continue
		}
		values := q.Context.At(row)
		for c, value := range values {
			i := k*len(values) + c
			if math.IsNaN(value) {
				continue
			}
			f.Mean[i] = value
			if f.SD != nil {
				f.SD[i], f.StateSD[i] = f.Noise(i), 0
			}
			for _, draw := range f.Draws {
				draw[i] = value
			}
		}
	}
}
