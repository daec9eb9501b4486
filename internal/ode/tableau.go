package ode

// A Tableau is an explicit Runge–Kutta method. A step of size h from (t, y) has the stages
//
//	k[i] = f(t + C[i]·h, y + h·Σ A[i][j]·k[j])
//
// and ends at y + h·Σ B[i]·k[i].
type Tableau struct {
	A     [][]float64 // A[i] holds the i coefficients of stage i, so A[0] is empty
	B, C  []float64   // one entry a stage
	Error []float64   // h·Σ Error[i]·k[i] estimates the step's error; nil if the method has no estimate
}

// RK4 is the classical method of order 4.
var RK4 = Tableau{
	A: [][]float64{{}, {0.5}, {0, 0.5}, {0, 0, 1}},
	B: []float64{1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6},
	C: []float64{0, 0.5, 0.5, 1},
}

// DormandPrince is the method of order 5 with an embedded estimate of order 4. Its last stage is the
// rate at the end of the step and has no weight in B: a solver may reuse it as the next step's first
// stage, or skip it if it wants no estimate.
var DormandPrince = Tableau{
	A: [][]float64{
		{},
		{1.0 / 5},
		{3.0 / 40, 9.0 / 40},
		{44.0 / 45, -56.0 / 15, 32.0 / 9},
		{19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
		{9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
		{35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84},
	},
	B:     []float64{35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84, 0},
	C:     []float64{0, 1.0 / 5, 3.0 / 10, 4.0 / 5, 8.0 / 9, 1, 1},
	Error: []float64{71.0 / 57600, 0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525, -1.0 / 40},
}
