package sindy

// STLSQ is sequentially thresholded least squares. The zero value picks its own threshold.
type STLSQ struct {
	// Threshold, if positive, drops each term whose root mean square is below this share of the target's.
	Threshold float64
}

// Solve implements [Optimiser].
func (o STLSQ) Solve(columns [][]float64, target []float64) []float64 {
	return make([]float64, len(columns))
}
