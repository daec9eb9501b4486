package main

import (
	"math/rand/v2"

	"condp/internal/kernels"
	"condp/numerics/random"
)

// A product workload multiplies X, which has a row for each member of a batch, by
// Weights, which is square.
type product struct {
	Width   int       `json:"width"`
	Weights []float32 `json:"weights"`
	X       []float32 `json:"x"`
	Calls   int       `json:"calls"` // in one timing, as one is too short for a clock
}

func measureProduct(seconds float64) report {
	const batch, width, calls = 256, 64, 10
	r := random.NewKey(0, "bench").With("matmul").Rand()
	w := product{width, normals(r, width*width, 1), normals(r, width*batch, 1), calls}
	y := kernels.Dense(make([]float32, batch*width), batch, width)
	took := median(seconds, func() {
		for range w.Calls {
			kernels.MatMul(y, kernels.Dense(w.X, batch, width), kernels.Dense(w.Weights, width, width), kernels.Set)
		}
	})
	return report{w, result{Seconds: took, Answers: map[string][]float32{"product": y.Data}}, 2 * batch * width * width * calls}
}

func normals(r *rand.Rand, n int, spread float64) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(spread * r.NormFloat64())
	}
	return values
}
