package oracle_test

import (
	"fmt"

	"condp/model"
	"condp/model/internal/oracle"
	"condp/numerics/systems"
)

// This finds the rate of predation in one recording of Lotka–Volterra.
func Example() {
	lv, _ := systems.Lookup("lv")
	params := lv.Defaults()
	params["beta"] = 0.9
	recording := model.Trajectory{Times: []float64{0, 1, 2.5, 4, 7}}
	recording.Values, _ = lv.Simulate(params, []float64{1, 2}, recording.Times)
	env := []model.Trajectory{recording}

	truth := model.Truth{System: "lv", Free: map[string][2]float64{"beta": {0.5, 1}}}
	m, err := oracle.New(model.Settings{Truth: &truth}, model.Summarise(model.Shape{Channels: 2}, env))
	if err != nil {
		panic(err)
	}
	noise := []float32{1e-3} // what training would estimate
	fmt.Printf("beta = %.3f\n", m.Predictor(noise).Adapt([]model.Evidence{{Trajectories: env}})[0].Mean[0])
	// Output: beta = 0.900
}
