package newton

import (
	"condp/internal/kernels"
	"condp/internal/linear"
)

// Move adds so many times a step to the weights and to the first codes.
//
// The step was planned on effective weights that are linear in it, but they also
// gain the product of the two changes, Σ δu_k·δW_k. Move takes back as much of
// that as the weights can, which lets much longer steps succeed.
func (s Structure) Move(weights, codes, weightStep, codeStep []float32, length float64) {
	kernels.AddScaled(weights[:len(weightStep)], float32(length), weightStep)
	kernels.AddScaled(codes[:len(codeStep)], float32(length), codeStep)

	// Regress each δu_k on the new [1, u].
	const ridge = 1e-3 // for directions in which the codes do not vary
	n := s.CodeSize + 1
	gram, fits, row := make([]float64, n*n), make([]float64, s.CodeSize*n), make([]float64, n)
	for at := 0; at < len(codeStep); at += s.CodeSize {
		row[0] = 1
		for k := range s.CodeSize {
			row[k+1] = float64(codes[at+k])
		}
		for i, v := range row {
			kernels.AddScaled(gram[i*n:][:n], v, row)
			gram[i*n+i] += ridge
		}
		for k := range s.CodeSize {
			kernels.AddScaled(fits[k*n:][:n], float64(codeStep[at+k]), row)
		}
	}
	if !linear.Cholesky(gram, n) {
		return
	}
	for k := range s.CodeSize {
		linear.SolveCholesky(gram, n, fits[k*n:])
		for i, fit := range fits[k*n:][:n] {
			kernels.AddScaled(weights[s.Shared+i*s.Controlled:][:s.Controlled], float32(-length*length*fit), weightStep[s.Shared+(k+1)*s.Controlled:])
		}
	}
}
