package assess

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"condp/model"
)

// ramp rises from zero by the sum of its code. Its bands allow for process noise besides.
type ramp struct {
	model.Predictor
	processNoise float64
}

// slopeVariance is that of the sum of a code whose precision is [[2, 1], [1, 2]].
const slopeVariance = 2.0 / 3

func (r ramp) Forecast(queries []model.Query) (all []model.Forecast) {
	for _, q := range queries {
		var f model.Forecast
		for _, t := range q.Times {
			f.Mean, f.SD = append(f.Mean, t*(q.Code.Mean[0]+q.Code.Mean[1])), append(f.SD, math.Sqrt(slopeVariance*t*t+r.processNoise*t))
		}
		f.StateSD = f.SD
		all = append(all, f)
	}
	return all
}

func TestDrawsCovaryAsTheCodeAndTheProcessNoiseMakeThem(t *testing.T) {
	q := model.Query{Times: []float64{1, 2, 4}, Code: &model.Code{Mean: []float64{1, 2}, Precision: []float64{2, 1, 1, 2}}, Draws: 5000}
	for _, processNoise := range []float64{0, 2} {
		p, columns := ramp{processNoise: processNoise}, make([][]float64, len(q.Times))
		for _, draw := range Draws(p, q, p.Forecast([]model.Query{q})[0]) {
			for i, v := range draw {
				columns[i] = append(columns[i], v)
			}
		}
		for i, late := range q.Times {
			if mean := stat.Mean(columns[i], nil); math.Abs(mean-3*late) > 0.1 {
				t.Errorf("the mean at %v is %v", late, mean)
			}
			for j, early := range q.Times[:i+1] {
				if got, want := stat.Covariance(columns[i], columns[j], nil), slopeVariance*early*late+processNoise*early; math.Abs(got/want-1) > 0.08 {
					t.Errorf("with process noise of %v, the draws at %v and %v covary by %.2f, and should by %.2f", processNoise, early, late, got, want)
				}
			}
		}
	}
}
