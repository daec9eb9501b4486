package terms

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"condp/model"
	"condp/model/internal/modeltest"
	"condp/model/internal/nlme"
	"condp/model/internal/sde"
	"condp/model/internal/selection"
	"condp/model/internal/stored"
	"condp/numerics/random"
)

func TestAPastStandsForTheHistoryOfALinearField(t *testing.T) {
	whole := modeltest.Tank(0, 300, 0.3, 0.1, 0.1)
	u := newUnits(model.Summarise(model.Shape{Channels: 1}, []model.Trajectory{whole}))
	for _, s := range []shape{{linearFamily, 1, feeding}, {linearFamily, 2, trailing}, {clocked, 1, circling}} {
		for _, order := range []string{"before", "after"} {
			f, r := newForm(u, s).ordered(order), random.NewKey(1, "x").Rand()
			fit := f.start([]*nlme.Subject{f.newSubject([]model.Trajectory{whole}, nil)}, 1)
			m := f.newMember()
			m.fixed, m.codeSize, m.noise.Variances = fit.Fixed, 1, fit.Noise.Variances
			m.noise.OutlierLimit = 0 // as these weights fit badly
			for k := range m.fixed {
				m.fixed[k] += 0.1 * r.NormFloat64()
				m.basis.Row(k)[k], m.variation.Row(k)[k] = 0.1, 1
			}
			mean, sd := modeltest.Nights(m.predictor(), whole, 4, 2, false, 299, 300, 303, 315)
			modeltest.AtMost(t, "the mean's difference, in deviations,", mean, 1e-9)
			modeltest.AtMost(t, "the deviation's", sd, 1e-9)
		}
	}
}

func TestABlendGoesOnFromItsPast(t *testing.T) {
	var envs [][]model.Trajectory
	for i := range 8 {
		envs = append(envs, []model.Trajectory{modeltest.Tank(i, 40, 0.2+0.03*float64(i), 0.1, 0.1)})
	}
	p, _ := fit(t, model.Settings{Effort: 0.3}, envs, 1)
	whole := modeltest.Tank(9, 300, 0.33, 0.1, 0.1)
	t.Run("as from the whole history", func(t *testing.T) {
		mean, sd := modeltest.Nights(p, whole, 32, 16, true, 300, 303, 315)
		modeltest.AtMost(t, "the mean's difference, in deviations,", mean, 0.15)
		modeltest.AtMost(t, "the deviation's", sd, 0.05)
	})
	t.Run("a damaged one fails", func(t *testing.T) {
		q := modeltest.Nightly(p, whole.Slice(0, 32), 32, 16, nil)
		q.Times, q.Draws = []float64{40}, 2
		good := q.Context.Past
		for _, q.Context.Past = range [][]float64{{}, {1}, good[1:], good[:len(good)-1], append(slices.Clone(good), 0), slices.Repeat([]float64{math.NaN()}, len(good))} {
			p.Adapt([]model.Evidence{{Trajectories: []model.Trajectory{q.Context}, Prior: q.Code}})
			if f := p.Forecast([]model.Query{q})[0]; f.Status[0] != model.Failed || p.(model.Carrier).Carry(q.Context, *q.Code) != nil {
				t.Errorf("from %d numbers of %d, the forecast is %v", len(q.Context.Past), len(good), f.Mean)
			}
		}
	})
}

func TestAReserveGoesOnFromItsPast(t *testing.T) {
	var parts []selection.Part
	for share, rate := range []float64{-0.3, 0.5} { // the one with the share runs away
		f, x := plain(shape{}, 0, map[term]float64{{0, 1, 0}: rate})
		p, _ := exactly(f, x, map[int]float64{sde.Start: 1, sde.Process: 1, sde.Residual: 1})
		p.basis.Data[0], p.variation.Data[0] = 1, 1 // its supply
		parts = slices.Insert(parts, 0, selection.Part{Predictor: p, Share: float64(share), CodeSize: 1})
	}
	whole := modeltest.Tank(0, 100, 0.3, 0.1, 0.1)
	whole.DoseTimes, whole.Doses, whole.InputTimes, whole.Inputs = nil, nil, nil, nil
	p := selection.Blend(model.Summarise(model.Shape{Channels: 1}, []model.Trajectory{whole}), parts, []float64{1}, &stored.Informed{BandFactors: []float64{2}, To: 200})
	mean, sd := modeltest.Nights(p, whole, 32, 16, false, 100, 130)
	modeltest.AtMost(t, "the mean's difference, in deviations,", mean, 0.02)
	modeltest.AtMost(t, "the deviation's", sd, 0.02)
}

func TestDrawsAfterAPastHaveTheBandsSpread(t *testing.T) {
	f, x := plain(shape{}, 0, map[term]float64{{0, 1, 0}: -0.1})
	p, code := exactly(f, x, map[int]float64{sde.Start: 1, sde.Process: 0.01, sde.Residual: 0.5})
	whole := model.Trajectory{Times: []float64{0, 1, 2}, Values: []float64{1, 0.5, 1}}
	got := p.Forecast([]model.Query{{Context: modeltest.After(whole, p.Carry(whole, *code), 3, 3), Times: []float64{3}, Code: code, Draws: 2000}})[0]
	modeltest.AtMost(t, "the spread's error", math.Abs(stat.StdDev(slices.Concat(got.Draws...), nil)/got.StateSD[0]-1), 0.05)
}

// Each meter has a level of its own, and noise of 1.
func TestAShiftMovesTheForecastAndASlipDoesNot(t *testing.T) {
	meter := func(i, rows int) (t model.Trajectory) {
		r := random.NewKey(0, "meter").At(i).Rand()
		for level := 80 + 40*r.Float64(); len(t.Times) < rows; {
			t.Times, t.Values = append(t.Times, float64(len(t.Times))), append(t.Values, level+r.NormFloat64())
		}
		return t
	}
	var envs [][]model.Trajectory
	for i := range 10 {
		envs = append(envs, []model.Trajectory{meter(i, 40)})
	}
	p, _ := fit(t, model.Settings{Effort: 0.1}, envs, 1)
	moved := func(from, to int, by float64) float64 { return modeltest.Moved(p, meter(20, 120), from, to, by, 126) }
	for _, age := range []int{2, 5, 16, 17, 30} {
		modeltest.AtMost(t, "the effect of a slip", max(math.Abs(moved(120-age, 121-age, 10)), math.Abs(moved(120-age, 121-age, 1000))), 0.5)
		modeltest.AtMost(t, "the error after a shift", math.Abs(moved(119-age, 120, 10)-10), 2.5)
	}
}
