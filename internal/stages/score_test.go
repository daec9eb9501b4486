package stages

import (
	"math"
	"testing"

	"condp/internal/predict"
	"condp/model"
	"condp/schemas/dataset"
)

func TestFailedForecastsAreCountedApart(t *testing.T) {
	nan := math.NaN()
	target := dataset.Target{Times: []float64{1, 2, 3}, Truth: []float64{1, 5, 1, 1, 1, 1}}
	answer := model.Forecast{
		Mean:   []float64{1, 1, nan, nan, 1, math.Inf(1)},
		SD:     []float64{1, 1, nan, nan, 1, 1},
		Status: []model.Status{model.Extrapolated, model.Failed, model.OK},
	}
	var sums ErrorSums
	sums.add(predict.WithBand(model.Query{Times: target.Times}, answer, predict.DefaultLevel), target)
	row := sums.Means()
	if row.Points != 6 || row.Failed != 4 || *row.MSE != 8 || *row.Coverage != 0.5 {
		t.Errorf("got %d points, %d failed, MSE %v and coverage %v", row.Points, row.Failed, *row.MSE, *row.Coverage)
	}
	if row := (&ErrorSums{points: 2, failed: 2}).Means(); row.MSE != nil {
		t.Errorf("with every forecast failed, the MSE is %v", *row.MSE)
	}
}
