package kernels_test

import (
	"fmt"

	"condp/internal/kernels"
)

// A dense layer from two features to two, over a batch of three lanes.
func Example() {
	const lanes = 3
	weights := kernels.Dense([]float32{1, 0, 1, -1}, 2, 2)
	bias := []float32{0, 1}
	x := kernels.Dense([]float32{0, 1, 2, 3, 2, 1}, 2, lanes)

	y, slope := make([]float32, 2*lanes), make([]float32, 2*lanes)
	kernels.FillRows(y, bias, lanes)
	kernels.MatMul(kernels.Dense(y, 2, lanes), weights, x, kernels.Accumulate)
	kernels.SiLU(y, slope, y)
	fmt.Printf("%.3f\n", y)
	// Output: [0.000 0.731 1.762 -0.238 0.000 1.762]
}

// The monomials x², x·y and y², in two lanes.
func ExampleAddProducts() {
	state := []float32{1, 2, 3, 4}
	terms := []kernels.Term{{Dst: 0, A: 0, B: 0}, {Dst: 1, A: 0, B: 1}, {Dst: 2, A: 1, B: 1}}
	monomials := make([]float32, 3*2)
	kernels.AddProducts(monomials, state, state, terms, 2)
	fmt.Println(monomials)
	// Output: [1 4 3 8 9 16]
}
