package neural

import (
	"testing"

	"condp/internal/optim"
	"condp/model"
	"condp/model/internal/flat"
	"condp/model/internal/modeltest"
	"condp/numerics/random"
)

// BenchmarkVector times the parts of a training like that of the lv preset.
func BenchmarkVector(b *testing.B) {
	d := modeltest.Design{Law: modeltest.PredatorPrey, Trajectories: 10, Points: 14, Gap: 1.5}
	s := newStudy(d.Shape, model.Settings{}, d.Environments(preyRates...))
	p := s.stirred()
	grad := model.Params{Weights: make([]float32, len(p.Weights)), Codes: make([]float32, len(p.Codes))}
	key := random.NewKey(1, "benchmark")
	for name, task := range map[string]model.Task{"field": fieldTask{s.process}, "encoder": encoderTask{process: s.process}} {
		w := s.descender(task, p)
		repeat(b, name+"/gradient", func() { w.Gradient(grad, p, key, 0.5) })
		repeat(b, name+"/survey", func() { w.Survey(p) })
	}

	var matrices []optim.Matrix
	rates, offset := make([]float32, len(p.Weights)), 0
	for _, block := range s.Blocks() {
		if offset >= s.encoder.First && offset < s.encoder.End && block.Cols > 1 {
			matrices = append(matrices, optim.Matrix{Offset: offset, Rows: block.Rows, Cols: block.Cols})
		}
		offset += block.Rows * block.Cols
	}
	flat.Fill(rates[s.encoder.First:s.encoder.End], 1)
	soap := optim.NewSOAP(len(rates), matrices)
	repeat(b, "encoder/ten steps of SOAP", func() {
		for range 10 {
			soap.Step(p.Weights, grad.Weights, rates, rates, 0)
		}
	})

	truth, predictor := d.Environment(0.75)[0], s.Predictor(p.Weights)
	queries := make([]model.Query, 256)
	for i := range queries {
		queries[i] = model.Query{Context: truth.Slice(0, 7), Times: truth.Times[7:]}
	}
	repeat(b, "forecast", func() { predictor.Forecast(queries) })
}

// BenchmarkGridNormalEquations times a shard's part of a Gauss–Newton iteration in each tier.
func BenchmarkGridNormalEquations(b *testing.B) {
	d := modeltest.Design{Law: modeltest.FieldLaw(32, 32, func(float64) float64 { return 0 }), Trajectories: 1, Points: 3, Gap: 0.05}
	s := newStudy(d.Shape, model.Settings{}, d.Environments(0.2))
	p := s.Start(1)
	for tier, name := range s.recipe.tiers {
		task := newtonTask{s.process, tier, nearsighted}
		task.Begin(&p)
		w := task.Bind(s.windows[0])
		repeat(b, name, func() { w.Survey(p) })
	}
}

func repeat(b *testing.B, name string, f func()) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			f()
		}
	})
}
