package linear_test

import (
	"fmt"

	"condp/internal/kernels"
	"condp/internal/linear"
)

// Fit a line through (0, 1), (1, 3) and (2, 5) by the normal equations.
func Example() {
	j := kernels.Dense([]float32{
		1, 1, 1, // intercept
		0, 1, 2, // slope
	}, 2, 3)
	y := []float32{1, 3, 5}

	normal := make([]float64, 2*2)
	linear.AddGram(normal, j, new(linear.Scratch))
	if !linear.Cholesky(normal, 2) {
		fmt.Println("the points do not determine a line")
		return
	}
	line := []float64{float64(kernels.Dot(j.Row(0), y)), float64(kernels.Dot(j.Row(1), y))}
	linear.SolveCholesky(normal, 2, line)
	variance := make([]float64, 2)
	linear.InverseDiagonal(variance, normal, 2)
	fmt.Printf("%.2f, with variances %.2f for unit noise\n", line, variance)
	// Output: [1.00 2.00], with variances [0.83 0.50] for unit noise
}
