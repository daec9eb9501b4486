package baseline

import (
	"math"
	"testing"

	"condp/model"
	"condp/model/train"
	"condp/numerics/random"
)

var builders = map[string]func(model.Settings, model.Summary) (model.Model, error){
	"gru": NewGRU, "lstm": NewLSTM, "ode-rnn": NewODERNN, "node": NewNODE, "leads": NewLEADS, "coda": NewCoDA, "coda-poly": NewCoDAPoly,
}

// A law has a closed form: the state at a time, for an environment's rate and a trajectory's phase.
type law struct {
	shape model.Shape
	state func(rate, phase, time float64) []float64
}

var (
	spiral = law{model.Shape{Channels: 2}, func(rate, phase, time float64) []float64 {
		size := (1.5 + math.Sin(7*phase)/2) * math.Exp(-time/5)
		return []float64{size * math.Cos(rate*time+phase), 3 + size*math.Sin(rate*time+phase)}
	}}
	// A wave that fades, and one that travels, on a grid that is not square.
	ripple = law{model.Shape{Channels: 2, Grid: [2]int{6, 4}}, func(rate, phase, time float64) []float64 {
		state := make([]float64, 48)
		for at := range 24 {
			x, y := 2*math.Pi*float64(at/4)/6, 2*math.Pi*float64(at%4)/4
			state[at], state[24+at] = math.Exp(-rate*time/3)*math.Cos(y+phase), math.Sin(x-rate*time+phase)
		}
		return state
	}}
	laws = map[string]law{"numbers": spiral, "fields": ripple}
)

// record returns a trajectory at irregular times, in which a few values are missing.
func (l law) record(rate float64, number int) model.Trajectory {
	r := random.NewKey(1, "test").At(number).Rand()
	var traj model.Trajectory
	phase := 2 * math.Pi * r.Float64()
	for i := range 9 {
		time := 0.3 * (float64(i) + 0.8*r.Float64())
		state := l.state(rate, phase, time)
		if i == 2 && number%3 == 0 {
			state[number%2] = math.NaN()
		}
		traj.Times, traj.Values = append(traj.Times, time), append(traj.Values, state...)
	}
	return traj
}

// build returns the named model of environments with the given rates, and its windows.
func (l law) build(t *testing.T, s model.Settings, rates ...float64) (*learner, []model.Window) {
	t.Helper()
	var data model.Summary
	envs := make([][]model.Trajectory, len(rates))
	for i, rate := range rates {
		for j := range 10 {
			envs[i] = append(envs[i], l.record(rate, 10*i+j))
		}
		data.Merge(model.Summarise(l.shape, envs[i]))
	}
	m, err := builders[s.Name](s, data)
	if err != nil {
		t.Fatal(err)
	}
	windows := train.DealAll(m, envs, data, 1, 0)[0]
	if s, ok := m.(sequential); ok {
		return s.learner, windows
	}
	return m.(*learner), windows
}

// fit trains on small batches, as the budget's are sized for a long training.
func fit(t *testing.T, m *learner, windows []model.Window, steps int) model.Predictor {
	t.Helper()
	m.batchMoves, m.rounds, m.steps = 8, 4, steps/4
	state, err := train.Run(m, [][]model.Window{windows}, 0)
	if err != nil {
		t.Fatal(err)
	}
	return m.Predictor(state.Weights())
}

// shaken returns starting parameters in which nothing is zero.
func shaken(m *learner) model.Params {
	p, r := m.Start(1), random.NewKey(2, "test").Rand()
	for _, values := range [][]float32{p.Weights[:m.notes.Offset], p.Codes} {
		for i := range values {
			values[i] += float32(0.01 * r.NormFloat64())
		}
	}
	return p
}

// eachModel runs test on every model of every law.
func eachModel(t *testing.T, test func(t *testing.T, name string, l law)) {
	for name := range builders {
		for kind, l := range laws {
			t.Run(name+"/"+kind, func(t *testing.T) {
				t.Parallel()
				test(t, name, l)
			})
		}
	}
}

func rms(a, b []float64) float64 {
	sum := 0.0
	for i := range a {
		sum += (a[i] - b[i]) * (a[i] - b[i])
	}
	return math.Sqrt(sum / float64(len(a)))
}
