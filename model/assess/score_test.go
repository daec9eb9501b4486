package assess

import (
	"math"
	"testing"

	"condp/model"
)

func TestFailedForecastsAreCountedApart(t *testing.T) {
	nan := math.NaN()
	answer := model.Forecast{
		Mean:   []float64{1, 1, nan, nan, 1, math.Inf(1)},
		SD:     []float64{1, 1, nan, nan, 1, 1},
		Status: []model.Status{model.Extrapolated, model.Failed, model.OK},
	}
	row := Score([]Band{NewBand(answer, 0.95)}, [][]float64{{1, 5, 1, 1, 1, 1}})
	if row.Points != 6 || row.Failed != 4 || *row.MSE != 8 || *row.Coverage != 0.5 {
		t.Errorf("got %d points, %d failed, MSE %v and coverage %v", row.Points, row.Failed, *row.MSE, *row.Coverage)
	}
	if row := Pool([]Errors{{Points: 2, Failed: 2}}); row.MSE != nil {
		t.Errorf("with every forecast failed, the MSE is %v", *row.MSE)
	}
}
