// Package systems simulates the benchmark systems in float64, to an error of 1e-8 or less.
//
// A state is flattened channel, x, y.
//
// # The systems
//
// Lotka–Volterra, lv, starts between 1 and 2. By default alpha = gamma = 0.5, and beta = delta = 0.75.
//
//	x' = alpha·x − beta·x·y
//	y' = delta·x·y − gamma·y
//
// The glycolytic oscillator, go, has J0 = 2.5, k1 = 90, k2 = 6, k3 = 16, k4 = 100, k5 = 1.28, k6 = 12, K1 = 0.75, q = 4,
// N = 1, A = 4, kappa = 13, psi = 0.1 and k = 1.8.
//
//	v1 = k1·s1·s6 / (1 + (s6/K1)^q)    s1' = J0 − v1
//	v2 = k2·s2·(N − s5)                s2' = 2·v1 − v2 − v6
//	v3 = k3·s3·(A − s6)                s3' = v2 − v3
//	v4 = k4·s4·s5                      s4' = v3 − v4 − leak
//	v6 = k6·s2·s5                      s5' = v2 − v4 − v6
//	leak = kappa·(s4 − s7)             s6' = 2·(v3 − v1) − k5·s6
//	                                   s7' = psi·leak − k·s7
//
// Gray–Scott, gs, has a spacing of 1 and the nine-point Laplacian, with Du = 0.2097, Dv = 0.105, F = 0.0345 and k = 0.06.
// It starts at u = 0.95 and v = 0.05, but for three random 3×3 blocks at u = 0 and v = 1.
//
//	u' = Du·∇²u − u·v² + F·(1 − u)
//	v' = Dv·∇²v + u·v² − (F + k)·v
//
// Navier–Stokes, ns, is the vorticity on the unit torus, with nu = 0.001 and forcing = 0.1. It starts from a
// Gaussian random field that has run for 30 units of time.
//
//	w' = ψ_x·w_y − ψ_y·w_x + nu·∇²w + forcing·(sin 2π(x+y) + cos 2π(x+y)),  −∇²ψ = w
//
// The heat equation, heat, is u' = kappa·∇²u on the unit torus, with kappa = 0.006. It starts from a Gaussian random field
// with a variance of 1.
package systems
