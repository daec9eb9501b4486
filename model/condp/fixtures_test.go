package condp

import (
	"math"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"

	"condp/model"
	"condp/model/train"
	"condp/numerics/random"
)

// A law is a family of systems: rate sets dx/dt for a parameter p.
type law struct {
	shape model.Shape
	start func(r *rand.Rand) []float64
	rate  func(dx, x []float64, p float64)
}

var predatorPrey = law{
	shape: model.Shape{Channels: 2},
	start: func(r *rand.Rand) []float64 { return []float64{1 + r.Float64(), 1 + r.Float64()} },
	rate: func(dx, x []float64, p float64) {
		dx[0], dx[1] = 0.5*x[0]-p*x[0]*x[1], 0.75*x[0]*x[1]-0.5*x[1]
	},
}

// solve integrates by the midpoint rule with tiny steps, apart from the product's solvers.
func (l law) solve(x []float64, p float64, times []float64) model.Trajectory {
	traj := model.Trajectory{Times: times, Values: append([]float64(nil), x...)}
	x, dx, mid := append([]float64(nil), x...), make([]float64, len(x)), make([]float64, len(x))
	for i := 1; i < len(times); i++ {
		steps := math.Ceil((times[i] - times[i-1]) / 1e-3)
		h := (times[i] - times[i-1]) / steps
		for range int(steps) {
			l.rate(dx, x, p)
			for j := range x {
				mid[j] = x[j] + h/2*dx[j]
			}
			l.rate(dx, mid, p)
			for j := range x {
				x[j] += h * dx[j]
			}
		}
		traj.Values = append(traj.Values, x...)
	}
	return traj
}

// A design says how a law is sampled.
type design struct {
	law
	trajectories, points int
	gap, noise           float64
	dropped              float64 // the chance that a value is missing
}

func (d design) environment(p float64) []model.Trajectory {
	var env []model.Trajectory
	for j := range d.trajectories {
		r := random.NewKey(uint64(p*1e6), "data").At(j).Rand()
		times := []float64{0}
		for len(times) < d.points {
			times = append(times, times[len(times)-1]+d.gap*(0.4+1.2*r.Float64()))
		}
		traj := d.solve(d.start(r), p, times)
		for i := range traj.Values {
			if traj.Values[i] += d.noise * r.NormFloat64(); r.Float64() < d.dropped {
				traj.Values[i] = math.NaN()
			}
		}
		traj.Name = strconv.Itoa(j)
		env = append(env, traj)
	}
	return env
}

func (d design) environments(params ...float64) (envs [][]model.Trajectory) {
	for _, p := range params {
		envs = append(envs, d.environment(p))
	}
	return envs
}

// A study is a model, with its data dealt to two shards.
type study struct {
	*process
	windows [][]model.Window
	state   train.State
}

func newStudy(shape model.Shape, s model.Settings, envs [][]model.Trajectory) *study {
	var data model.Summary
	for _, env := range envs {
		data.Merge(model.Summarise(shape, env))
	}
	m, err := newProcess(s, data)
	if err != nil {
		panic(err)
	}
	return &study{process: m, state: train.Start(m, 1), windows: train.DealAll(m, envs, data, 2, 1)}
}

func (s *study) train() (err error) {
	s.state, err = train.Run(s.process, s.windows, 1)
	return err
}

func trained(shape model.Shape, settings model.Settings, envs [][]model.Trajectory) *study {
	s := newStudy(shape, settings, envs)
	if err := s.train(); err != nil {
		panic(err)
	}
	return s
}

func (s *study) predictor() model.Predictor { return s.Predictor(s.state.Weights()) }

func (s *study) adapt(env []model.Trajectory) *model.Code {
	return &s.predictor().Adapt([]model.Evidence{{Trajectories: env}})[0].Code
}

func (s *study) forecast(q model.Query) model.Forecast {
	return s.predictor().Forecast([]model.Query{q})[0]
}

// rolloutError adapts to a new environment, and returns the root mean square
// error of a fresh trajectory forecast from its first state.
func (s *study) rolloutError(d design, p float64, times []float64) float64 {
	truth := d.solve(d.start(random.NewKey(9, "test").Rand()), p, times)
	f := s.forecast(model.Query{Context: truth.Slice(0, 1), Times: times, Code: s.adapt(d.environment(p))})
	return distance(f.Mean, truth.Values)
}

func distance(a, b []float64) float64 {
	sum := 0.0
	for i := range a {
		sum += (a[i] - b[i]) * (a[i] - b[i])
	}
	return math.Sqrt(sum / float64(len(a)))
}

func atMost(t *testing.T, what string, got, limit float64) {
	t.Helper()
	if t.Logf("%s: %.3g", what, got); !(got <= limit) {
		t.Errorf("%s is %g, over %g", what, got, limit)
	}
}

var (
	cleanDesign = design{law: predatorPrey, trajectories: 4, points: 12, gap: 1}
	noisyDesign = design{law: predatorPrey, trajectories: 6, points: 16, gap: 1, noise: 0.02, dropped: 0.2}
	preyRates   = []float64{0.5, 0.6, 0.7, 0.8, 0.9, 1}

	cleanStudy = sync.OnceValue(func() *study {
		return trained(predatorPrey.shape, model.Settings{Effort: 0.5}, cleanDesign.environments(preyRates...))
	})
	noisyStudy = sync.OnceValue(func() *study {
		return trained(predatorPrey.shape, model.Settings{Effort: 0.5}, noisyDesign.environments(preyRates...))
	})
)

// fieldLaw returns u' = p·∇²u + reaction(u) on a periodic grid, by five-point
// differences. Its starts are sums of long waves.
func fieldLaw(nx, ny int, reaction func(u float64) float64) law {
	return law{
		shape: model.Shape{Channels: 1, Grid: [2]int{nx, ny}},
		start: func(r *rand.Rand) []float64 {
			u := make([]float64, nx*ny)
			for range 8 {
				kx, ky, phase := float64(r.IntN(5)-2), float64(r.IntN(5)-2), 2*math.Pi*r.Float64()
				for at := range u {
					u[at] += 0.5 * math.Cos(2*math.Pi*(kx*float64(at/ny)/float64(nx)+ky*float64(at%ny)/float64(ny))+phase)
				}
			}
			return u
		},
		rate: func(du, u []float64, p float64) {
			for at := range u {
				i, j := at/ny, at%ny
				around := u[(i+1)%nx*ny+j] + u[(i+nx-1)%nx*ny+j] + u[i*ny+(j+1)%ny] + u[i*ny+(j+ny-1)%ny]
				du[at] = p*(around-4*u[at]) + reaction(u[at])
			}
		},
	}
}
