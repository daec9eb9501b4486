package neural

import (
	"sync"

	"condp/model"
	"condp/model/internal/modeltest"
	"condp/model/train"
	"condp/numerics/random"
)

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
func (s *study) rolloutError(d modeltest.Design, p float64, times []float64) float64 {
	truth := d.Solve(d.Start(random.NewKey(9, "test").Rand()), p, times)
	f := s.forecast(model.Query{Context: truth.Slice(0, 1), Times: times, Code: s.adapt(d.Environment(p))})
	return modeltest.Distance(f.Mean, truth.Values)
}

var (
	preyRates = []float64{0.5, 0.6, 0.7, 0.8, 0.9, 1}

	cleanStudy = sync.OnceValue(func() *study {
		return trained(modeltest.PredatorPrey.Shape, model.Settings{Effort: 0.5}, modeltest.CleanDesign.Environments(preyRates...))
	})
	noisyStudy = sync.OnceValue(func() *study {
		return trained(modeltest.PredatorPrey.Shape, model.Settings{Effort: 0.5}, modeltest.NoisyDesign.Environments(preyRates...))
	})
)
