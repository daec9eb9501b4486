package neural

import (
	"math"
	"slices"
	"testing"

	"condp/model"
	"condp/model/internal/flat"
	"condp/model/internal/modeltest"
)

func TestOneEnvironmentTakesNoStepsOnTheEncoder(t *testing.T) {
	s := trained(modeltest.PredatorPrey.Shape, model.Settings{Effort: 0.5}, modeltest.CleanDesign.Environments(0.7))
	if i := slices.IndexFunc(s.Stages()[1:], func(stage model.Stage) bool { return stage.Steps > 0 }); i >= 0 {
		t.Errorf("the %s stage takes steps", s.Stages()[1+i].Name)
	}
	truth := modeltest.CleanDesign.Solve([]float64{1.4, 1.6}, 0.7, horizon)
	f := s.forecast(model.Query{Context: truth.Slice(0, 1), Times: horizon})
	modeltest.AtMost(t, "the error with no code", modeltest.Distance(f.Mean, truth.Values), 5e-3)
	modeltest.AtMost(t, "its widest band", slices.Max(f.SD), 0.02)
}

func TestAFailedTrainingIsAlwaysChallenged(t *testing.T) {
	for name, values := range map[string][]float64{"moving": {8, 4, 2}, "constant": {3, 3, 3}} {
		data := model.Summarise(model.Shape{Channels: 1}, []model.Trajectory{{Times: []float64{0, 1, 2}, Values: values}})
		neural, err := newProcess(model.Settings{}, data)
		if err != nil {
			t.Fatal(err)
		}
		in, weights := pretrained{neural, data}, neural.Start(0).Weights
		neural.setNoise(weights, 0, 0, 0)
		if !in.Unrivalled(weights) {
			t.Errorf("on %s data, an exact fit is challenged", name)
		}
		flat.Fill(weights, float32(math.NaN()))
		if in.Unrivalled(weights) {
			t.Errorf("on %s data, weights that are NaN go unchallenged", name)
		}
	}
}
