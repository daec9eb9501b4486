package baseline_test

import (
	"fmt"
	"math"

	"condp/model"
	"condp/model/internal/baseline"
	"condp/model/train"
)

// decay returns a recording of x' = −rate·x.
func decay(rate, start float64) model.Trajectory {
	traj := model.Trajectory{Times: []float64{0, 0.3, 0.8, 1, 1.7, 2}}
	for _, t := range traj.Times {
		traj.Values = append(traj.Values, start*math.Exp(-rate*t))
	}
	return traj
}

// This trains on three rates of decay, adapts to a fourth, and forecasts it.
func ExampleNewCoDA() {
	var envs [][]model.Trajectory
	var data model.Summary
	for i, rate := range []float64{0.5, 1, 1.5} {
		envs = append(envs, []model.Trajectory{decay(rate, 1), decay(rate, 2), decay(rate, 3)})
		data.Merge(model.Summarise(model.Shape{Channels: 1}, envs[i]))
	}
	m, err := baseline.NewCoDA(model.Settings{Width: 16, Effort: 0.1}, data)
	if err != nil {
		panic(err)
	}
	state, err := train.Run(m, train.DealAll(m, envs, data, 1, 0), 0)
	if err != nil {
		panic(err)
	}

	predictor := m.Predictor(state.Weights())
	code := predictor.Adapt([]model.Evidence{{Trajectories: []model.Trajectory{decay(0.75, 1.5)}}})[0].Code
	query := model.Query{Context: decay(0.75, 2).Slice(0, 1), Times: []float64{1}, Code: &code}
	fmt.Printf("forecast %.1f, truth %.1f\n", predictor.Forecast([]model.Query{query})[0].Mean[0], 2*math.Exp(-0.75))
	// Output: forecast 0.9, truth 0.9
}
