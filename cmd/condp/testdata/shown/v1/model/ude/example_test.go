package ude_test

import (
	"fmt"

	"condp/model"
	"condp/model/ude"
	"condp/numerics/equation"
)

func ExampleFit() {
	law, _ := model.Equations{Text: "x' = -log(2)/halfLife*x", Columns: equation.Columns{Channels: []string{"x"}}}.Law()
	decay := model.Trajectory{Times: []float64{0, 3, 6, 12}, Values: []float64{80, 40, 20, 5}}
	fitted, err := ude.Fit(law, [][]model.Trajectory{{decay}}, ude.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	later := fitted.Forecast([]model.Query{{Context: decay, Times: []float64{15}, Code: &fitted.Codes[0], Tuned: true}})
	fmt.Printf("%.3f %.3f\n", fitted.Estimates[0][0].Value, later[0].Mean[0])
	// Output: 3.000 2.500
}
