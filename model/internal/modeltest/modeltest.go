// Package modeltest plants laws for the tests of models.
package modeltest

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"condp/model"
	"condp/numerics/random"
)

// A Law is a family of systems: rate sets dx/dt for a parameter p.
type Law struct {
	Shape model.Shape
	Start func(r *rand.Rand) []float64
	Rate  func(dx, x []float64, p float64)
}

// PredatorPrey has the rate of predation for its parameter.
var PredatorPrey = Law{
	Shape: model.Shape{Channels: 2},
	Start: func(r *rand.Rand) []float64 { return []float64{1 + r.Float64(), 1 + r.Float64()} },
	Rate: func(dx, x []float64, p float64) {
		dx[0], dx[1] = 0.5*x[0]-p*x[0]*x[1], 0.75*x[0]*x[1]-0.5*x[1]
	},
}

// Solve integrates by the midpoint rule with tiny steps, apart from the product's solvers.
func (l Law) Solve(x []float64, p float64, times []float64) model.Trajectory {
	traj := model.Trajectory{Times: times, Values: append([]float64(nil), x...)}
	x, dx, mid := append([]float64(nil), x...), make([]float64, len(x)), make([]float64, len(x))
	for i := 1; i < len(times); i++ {
		steps := math.Ceil((times[i] - times[i-1]) / 1e-3)
		h := (times[i] - times[i-1]) / steps
		for range int(steps) {
			l.Rate(dx, x, p)
			for j := range x {
				mid[j] = x[j] + h/2*dx[j]
			}
			l.Rate(dx, mid, p)
			for j := range x {
				x[j] += h * dx[j]
			}
		}
		traj.Values = append(traj.Values, x...)
	}
	return traj
}

// A Design says how a law is sampled.
type Design struct {
	Law
	Trajectories, Points int
	Gap, Noise           float64
	Dropped              float64 // the chance that a value is missing
}

// Environment samples the law under a parameter.
func (d Design) Environment(p float64) []model.Trajectory {
	var env []model.Trajectory
	for j := range d.Trajectories {
		r := random.NewKey(uint64(p*1e6), "data").At(j).Rand()
		times := []float64{0}
		for len(times) < d.Points {
			times = append(times, times[len(times)-1]+d.Gap*(0.4+1.2*r.Float64()))
		}
		traj := d.Solve(d.Start(r), p, times)
		for i := range traj.Values {
			traj.Values[i] += d.Noise * r.NormFloat64()
			if r.Float64() < d.Dropped {
				traj.Values[i] = math.NaN()
			}
		}
		traj.Name = strconv.Itoa(j)
		env = append(env, traj)
	}
	return env
}

// Environments returns one for each parameter.
func (d Design) Environments(params ...float64) (envs [][]model.Trajectory) {
	for _, p := range params {
		envs = append(envs, d.Environment(p))
	}
	return envs
}

// Distance returns the root mean square difference.
func Distance(a, b []float64) float64 {
	sum := 0.0
	for i := range a {
		sum += (a[i] - b[i]) * (a[i] - b[i])
	}
	return math.Sqrt(sum / float64(len(a)))
}

// AtMost fails a test if a figure is over its limit.
func AtMost(t *testing.T, what string, got, limit float64) {
	t.Helper()
	t.Logf("%s: %.3g", what, got)
	if !(got <= limit) {
		t.Errorf("%s is %g, over %g", what, got, limit)
	}
}

// FieldLaw returns u' = p·∇²u + reaction(u) on a periodic grid, by five-point
// differences. Its starts are sums of long waves.
func FieldLaw(nx, ny int, reaction func(u float64) float64) Law {
	return Law{
		Shape: model.Shape{Channels: 1, Grid: [2]int{nx, ny}},
		Start: func(r *rand.Rand) []float64 {
			u := make([]float64, nx*ny)
			for range 8 {
				kx, ky, phase := float64(r.IntN(5)-2), float64(r.IntN(5)-2), 2*math.Pi*r.Float64()
				for at := range u {
					u[at] += 0.5 * math.Cos(2*math.Pi*(kx*float64(at/ny)/float64(nx)+ky*float64(at%ny)/float64(ny))+phase)
				}
			}
			return u
		},
		Rate: func(du, u []float64, p float64) {
			for at := range u {
				i, j := at/ny, at%ny
				around := u[(i+1)%nx*ny+j] + u[(i+nx-1)%nx*ny+j] + u[i*ny+(j+1)%ny] + u[i*ny+(j+ny-1)%ny]
				du[at] = p*(around-4*u[at]) + reaction(u[at])
			}
		},
	}
}

// Two designs on predatorPrey.
var (
	CleanDesign = Design{Law: PredatorPrey, Trajectories: 4, Points: 12, Gap: 1}
	NoisyDesign = Design{Law: PredatorPrey, Trajectories: 6, Points: 16, Gap: 1, Noise: 0.02, Dropped: 0.2}
)
