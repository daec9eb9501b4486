package optim_test

import (
	"fmt"

	"condp/internal/optim"
)

func ExampleAdamW() {
	const steps = 300
	weights, rates, decays := []float32{0, 0}, []float32{1, 0}, []float32{0, 0}
	adam := optim.NewAdamW(len(weights))
	for step := range steps {
		grad := []float32{weights[0] - 3, weights[1] - 3} // the second weight has no rate, and stays
		adam.Step(weights, grad, rates, decays, 0.1*optim.WarmCosine(float64(step)/steps))
	}
	fmt.Printf("%.2f\n", weights)
	// Output: [3.00 0.00]
}

func ExampleSOAP() {
	const steps = 300
	weights, grad, target := make([]float32, 4), make([]float32, 4), []float32{1, 2, 3, 4}
	rates, decays := []float32{1, 1, 1, 1}, make([]float32, 4)
	soap := optim.NewSOAP(len(weights), []optim.Matrix{{Rows: 2, Cols: 2}})
	for step := range steps {
		for i := range grad {
			grad[i] = weights[i] - target[i]
		}
		soap.Step(weights, grad, rates, decays, 0.1*optim.WarmCosine(float64(step)/steps))
	}
	fmt.Printf("%.1f\n", weights)
	// Output: [1.0 2.0 3.0 4.0]
}

func ExampleMarquardt() {
	m := optim.NewMarquardt([]float64{1}, 1e-12)
	for more := true; more; {
		x := m.Trial[0]
		residual, slope := x*x-2, 2*x
		more = m.Tell(optim.Quadratic{
			Cost:      residual * residual / 2,
			Gradient:  []float64{slope * residual},
			Curvature: []float64{slope * slope},
		})
	}
	fmt.Printf("%.4f\n", m.Best[0])
	// Output: 1.4142
}
