package stages

import (
	"math"

	"condp/schemas/dataset"
	"condp/schemas/output"
	"condp/schemas/table"
)

// scoreAll returns a row for each environment, given the forecast of each target.
func scoreAll(keys table.Cell, targets []dataset.Target, forecast func(i int) output.Forecast) []table.Score {
	var scores []table.Score
	var sums ErrorSums
	for i, target := range targets {
		sums.add(forecast(i), target)
		if i == len(targets)-1 || targets[i+1].Env != target.Env {
			scores = append(scores, table.Score{Cell: keys, Task: target.Task, Env: target.Env, Errors: sums.Means()})
			sums = ErrorSums{}
		}
	}
	return scores
}

// ErrorSums accumulates the errors of forecasts. The zero value is empty.
type ErrorSums struct {
	points, failed                 int64
	squares, surprise, covered, sd float64
	bandless                       bool // some value came with no band
}

func (e *ErrorSums) add(f output.Forecast, target dataset.Target) {
	width := len(target.Truth) / len(target.Times)
	for i, truth := range target.Truth {
		e.points++
		if f.Status[i/width] == output.Failed {
			e.failed++
			continue
		}
		miss := f.Mean[i] - truth
		z := miss / f.SD[i]
		e.squares += miss * miss
		e.surprise += z*z/2 + math.Log(f.SD[i]*math.Sqrt2*math.SqrtPi)
		e.sd += f.SD[i]
		e.bandless = e.bandless || !(f.SD[i] > 0)
		if f.Lower[i] <= truth && truth <= f.Upper[i] {
			e.covered++
		}
	}
}

// Merge adds the values that a row describes.
func (e *ErrorSums) Merge(row table.Errors) {
	e.points, e.failed = e.points+row.Points, e.failed+row.Failed
	if row.MSE == nil {
		return
	}
	n := float64(row.Points - row.Failed)
	e.squares += n * *row.MSE
	if row.SD == nil {
		e.bandless = true
		return
	}
	e.surprise, e.covered, e.sd = e.surprise+n**row.NLL, e.covered+n**row.Coverage, e.sd+n**row.SD
}

// Means returns the row that describes all the values.
func (e *ErrorSums) Means() table.Errors {
	row := table.Errors{Points: e.points, Failed: e.failed}
	if n := float64(e.points - e.failed); n > 0 {
		if row.MSE = new(e.squares / n); !e.bandless {
			row.NLL, row.Coverage, row.SD = new(e.surprise/n), new(e.covered/n), new(e.sd/n)
		}
	}
	return row
}
