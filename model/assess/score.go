package assess

import (
	"math"

	"condp/model"
)

// Errors describes how forecasts met their targets. The means are over the values that did not
// fail. They are nil if all did, and all but MSE are if some forecast had no band.
type Errors struct {
	MSE      *float64
	NLL      *float64 // the Gaussian negative log-likelihood
	Coverage *float64
	Points   int64 // the failed ones included
	Failed   int64
	SD       *float64 // that the forecasts claimed
}

// Score sets each band against the true values of its trajectory.
func Score(bands []Band, truths [][]float64) Errors {
	var sums errorSums
	for k, b := range bands {
		for i, truth := range truths[k] {
			sums.points++
			if b.Status[i*len(b.Status)/len(b.Mean)] == model.Failed {
				sums.failed++
				continue
			}
			miss := b.Mean[i] - truth
			z := miss / b.SD[i]
			sums.squares += miss * miss
			sums.nll += z*z/2 + math.Log(b.SD[i]*math.Sqrt2*math.SqrtPi)
			sums.sd += b.SD[i]
			sums.bandless = sums.bandless || !(b.SD[i] > 0)
			if b.Lower[i] <= truth && truth <= b.Upper[i] {
				sums.covered++
			}
		}
	}
	return sums.means()
}

// Pool returns the errors of all the values that some rows describe.
func Pool(rows []Errors) Errors {
	var sums errorSums
	for _, row := range rows {
		sums.points += row.Points
		sums.failed += row.Failed
		if row.MSE == nil {
			continue
		}
		n := float64(row.Points - row.Failed)
		sums.squares += n * *row.MSE
		if row.SD == nil {
			sums.bandless = true
			continue
		}
		sums.nll += n * *row.NLL
		sums.covered += n * *row.Coverage
		sums.sd += n * *row.SD
	}
	return sums.means()
}

type errorSums struct {
	points, failed            int64
	squares, nll, covered, sd float64
	bandless                  bool // some value came with no band
}

func (s errorSums) means() Errors {
	e, n := Errors{Points: s.points, Failed: s.failed}, float64(s.points-s.failed)
	if n > 0 {
		e.MSE = new(s.squares / n)
	}
	if n > 0 && !s.bandless {
		e.NLL, e.Coverage, e.SD = new(s.nll/n), new(s.covered/n), new(s.sd/n)
	}
	return e
}
