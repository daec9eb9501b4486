package train_test

import (
	"math"
	"slices"
	"testing"

	"condp/model"
	"condp/model/train"
	"condp/numerics/random"
)

// A toy is a model with a 2×2 matrix of weights and a code of one number. It
// starts at zero, and is never asked to predict.
type toy struct {
	model.Model
	envs   int
	stages []model.Stage
}

const toyWeights = 4

func newToy(envs int, stages ...model.Stage) toy { return toy{envs: envs, stages: stages} }

func (toy) Blocks() []model.Block   { return []model.Block{{Name: "matrix", Rows: 2, Cols: 2}} }
func (toy) CodeSize() int           { return 1 }
func (m toy) Stages() []model.Stage { return m.stages }

func (m toy) Start(uint64) model.Params {
	return model.Params{Weights: make([]float32, toyWeights), Codes: make([]float32, m.envs)}
}

// A cubic is the task of fitting values by a cubic in time, with the weights for
// coefficients, plus the environment's code. Its functions are optional hooks.
type cubic struct {
	begin  func(p *model.Params)
	revise func(p *model.Params, sums []float64) (bool, error)
}

func (c cubic) Begin(p *model.Params) {
	if c.begin != nil {
		c.begin(p)
	}
}

func (c cubic) Revise(p *model.Params, sums []float64) (bool, error) {
	if c.revise == nil {
		return false, nil
	}
	return c.revise(p, sums)
}

func (cubic) Bind(windows []model.Window) model.Worker {
	var w cubicWorker
	for _, window := range windows {
		part := &w.training
		if window.HeldOut {
			part = &w.heldOut
		}
		for i, time := range window.Times {
			*part = append(*part, point{window.Index, time, window.Values[i]})
		}
	}
	return w
}

type point struct {
	env         int
	time, value float64
}

func (x point) residual(p model.Params) float64 {
	r := float64(p.Codes[x.env]) - x.value
	for k, w := range p.Weights {
		r += float64(w) * math.Pow(x.time, float64(k))
	}
	return r
}

type cubicWorker struct{ training, heldOut []point }

// Survey's sums are the training residuals' sum and their number.
func (w cubicWorker) Survey(p model.Params) model.Survey {
	s := model.Survey{Sums: []float64{0, float64(len(w.training))}}
	for _, x := range w.training {
		s.Training.Add(model.Tally{Sum: math.Pow(x.residual(p), 2), Count: 1})
		s.Sums[0] += x.residual(p)
	}
	for _, x := range w.heldOut {
		s.HeldOut.Add(model.Tally{Sum: math.Pow(x.residual(p), 2), Count: 1})
	}
	return s
}

func (cubicWorker) Prepare(_, rates, _ model.Params, _ random.Key) {
	copy(rates.Weights, ones(len(rates.Weights)))
	copy(rates.Codes, ones(len(rates.Codes)))
}

func (w cubicWorker) Gradient(grad, p model.Params, key random.Key, _ float64) (loss float64) {
	const batch = 16
	draws := key.Rand()
	for range batch {
		x := w.training[draws.IntN(len(w.training))]
		r := x.residual(p)
		loss += r * r / batch
		grad.Codes[x.env] += float32(2 * r / batch)
		for k := range grad.Weights {
			grad.Weights[k] += float32(2 * r / batch * math.Pow(x.time, float64(k)))
		}
	}
	return loss
}

func ones(n int) []float32 { return slices.Repeat([]float32{1}, n) }

// line returns a window of an environment, with value + slope·t at times from −1 to 1.
func line(env, gaps int, value, slope float64) model.Window {
	w := model.Window{Index: env}
	for i := range gaps + 1 {
		time := 2*float64(i)/float64(gaps) - 1
		w.Times, w.Values = append(w.Times, time), append(w.Values, value+slope*time)
	}
	return w
}

func heldOut(w model.Window) model.Window {
	w.HeldOut = true
	return w
}

func newShards(m model.Model, windows ...[]model.Window) []*train.Shard {
	var shards []*train.Shard
	for i, own := range windows {
		shards = append(shards, train.NewShard(m, i, own))
	}
	return shards
}

func updatesOf(shards []*train.Shard, s train.State) []train.Update {
	var updates []train.Update
	for _, shard := range shards {
		updates = append(updates, shard.Round(s))
	}
	return updates
}

func merge(t *testing.T, m model.Model, s train.State, updates ...train.Update) train.State {
	t.Helper()
	next, err := train.Merge(m, s, updates)
	if err != nil {
		t.Fatal(err)
	}
	return next
}

// history trains to the end, and returns the first state and that after each round.
func history(t *testing.T, m model.Model, seed uint64, windows ...[]model.Window) []train.State {
	t.Helper()
	shards, s := newShards(m, windows...), train.Start(m, seed)
	states := []train.State{s}
	for !s.Done {
		s = merge(t, m, s, updatesOf(shards, s)...)
		states = append(states, s)
	}
	return states
}

// flat returns an unfinished state's weights and then its codes.
func flat(s train.State) []float32 { return slices.Concat(s.Weights(), s.Arrays["codes"]) }

func near(a, b []float32) bool {
	return slices.EqualFunc(a, b, func(x, y float32) bool { return math.Abs(float64(x-y)) < 1e-6 })
}
