package terms

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"condp/internal/dosing"
	"condp/model"
	"condp/model/internal/nlme"
	"condp/model/internal/sde"
	"condp/model/internal/stored"
	"condp/numerics/random"
)

// driven has two channels at different times, a replicate, doses and an input.
func driven() model.Trajectory {
	nan := math.NaN()
	return model.Trajectory{
		Times: []float64{0.5, 1, 1, 2.5, 4, 6}, Values: []float64{1, nan, 2, 0.5, 2.2, nan, nan, 1.5, 0.4, 1, 0, 2},
		DoseTimes: []float64{0, 1, 3}, Doses: []float64{2, 1, 1.5}, InputTimes: []float64{0, 2}, Inputs: []float64{0, 1},
	}
}

func TestGradientsOfEveryShape(t *testing.T) {
	u := newUnits(model.Summarise(model.Shape{Channels: 2}, []model.Trajectory{driven()}))
	for _, s := range append(u.shapes(0), shape{clocked, 1, trailing}) {
		t.Run(fmt.Sprint(s.family, s.hidden, s.wiring), func(t *testing.T) {
			f, r := newForm(u, s), random.NewKey(1, "x").Rand()
			subject := f.newSubject([]model.Trajectory{driven()}, nil)
			fit := f.start([]*nlme.Subject{subject}, 1)
			for k := range fit.Fixed {
				fit.Fixed[k] += 0.2 * r.NormFloat64()
			}
			filter, trace := f.newFilter(), &subject.Traces[0]
			filter.SetNoise(&fit.Noise)
			cost := func(k int, move float64) float64 {
				x := slices.Clone(fit.Fixed)
				x[k] += move
				filter.Set(x)
				return filter.Replay(trace, nil)
			}
			total := subject.View(filter, fit.Fixed, nil, f.weights).Totals.Cost
			if replayed := cost(0, 0); !(math.Abs(replayed-total) < 1e-9*math.Abs(total)) {
				t.Fatalf("the replay costs %v, and the run %v", replayed, total)
			}
			for k := range f.weights {
				got, want := 0.0, (cost(k, 1e-5)-cost(k, -1e-5))/2e-5
				for i, in := range trace.Innovations {
					got += in.Score * trace.Rows.Row(i)[k]
				}
				if !(math.Abs(got-want) < 1e-2*(1+math.Abs(want))) {
					t.Errorf("the slope by coordinate %d is %v, and a difference gives %v", k, got, want)
				}
			}
		})
	}
}

// plain returns a form of one channel in the user's own units, with some weights.
func plain(s shape, doses int, weights map[term]float64) (*form, []float64) {
	data := model.Summary{Channels: []model.Moments{{Count: 2, Max: 1}}, Doses: model.Moments{Count: doses}}
	f := newForm(&units{data: data, channels: []variableScale{{Scale: stored.Scale{Size: 1}}}, dose: 1, time: 1, gap: 0.25, span: 1, reach: 10, bound: 30, weightScale: weightScale}, s)
	x := make([]float64, f.weights)
	for k, t := range f.terms {
		x[k] = math.Asinh(weights[t] / weightScale)
	}
	return f, x
}

// exactly returns a member that is sure of its coordinates.
func exactly(f *form, x []float64, variances map[int]float64) (*predictor, *model.Code) {
	m := f.newMember()
	m.fixed, m.codeSize = x, 1
	for kind, v := range variances {
		m.noise.Variances[kind][0] = v
	}
	return m.predictor(), &model.Code{Mean: []float64{0}, Precision: []float64{1}}
}

func TestDosesFollowTheirClosedFormHoweverStiff(t *testing.T) {
	for _, uptake := range []float64{3, 3000} {
		f, x := plain(shape{hidden: 1}, 1, map[term]float64{{0, 1, 0}: -1, {0, 2, 0}: uptake, {1, 2, 0}: -uptake})
		x[f.firstDose+1] = math.Asinh(1 / weightScale)
		e, code := exactly(f, x, map[int]float64{sde.Residual: 1e-6})
		q := model.Query{Context: model.Trajectory{DoseTimes: []float64{0.3, 1}, Doses: []float64{2, 1}}, Times: []float64{4, 0.3, 1, 1.001, 2}, Code: code}
		for i, got := range e.Forecast([]model.Query{q})[0].Mean {
			want := 0.0
			for j, dose := range q.Context.Doses {
				since := max(q.Times[i]-q.Context.DoseTimes[j], 0)
				want += dose * uptake / (uptake - 1) * (math.Exp(-since) - math.Exp(-uptake*since))
			}
			if !(math.Abs(got-want) < 1e-4) {
				t.Errorf("with an uptake of %v, the level at %v is %v, and should be %v", uptake, q.Times[i], got, want)
			}
		}
	}
}

func TestEachRouteHasItsShareOfAnyRegimen(t *testing.T) {
	f, _ := plain(shape{}, 1, nil)
	f.data.Routes, f.dose, f.time = dosing.Routes{{Number: 1}, {Number: 3}}, 4, 2
	f = newForm(f.units, shape{})
	x := make([]float64, f.weights)
	x[f.find(0, 0)], x[f.firstDose], x[f.firstDose+1] = math.Asinh(-2/weightScale), math.Asinh(4/weightScale), math.Asinh(2/weightScale)
	e, code := exactly(f, x, map[int]float64{sde.Residual: 1e-6})
	// In the user's units the rate is 1, and the shares are 1 and a half.
	regimens := []dosing.Regimen{{Steady: dosing.Replacing, Interval: 1, Repeats: 1}, {Route: 3, Rate: 4}}
	q := model.Query{Context: model.Trajectory{DoseTimes: []float64{0, 0.5}, Doses: []float64{2, 6}, Regimens: regimens}, Times: []float64{1.5, 3}, Code: code}
	for i, got := range e.Forecast([]model.Query{q})[0].Mean {
		time := q.Times[i]
		want := 2*math.Exp(1-time)/(1-math.Exp(-1)) + 2*(math.Exp(-max(time-2, 0))-math.Exp(0.5-time))
		if !(math.Abs(got-want) < 1e-4) {
			t.Errorf("the level at %v is %v, and should be %v", time, got, want)
		}
	}
	regimens[1].Route = 2
	if status := e.Forecast([]model.Query{q})[0].Status; status[0] != model.Failed {
		t.Errorf("after a route that it does not know, the forecast is %v", status)
	}
}

// A linear field with process noise is an Ornstein–Uhlenbeck process, whose posterior is that of a Gaussian process.
func TestBandsAndDrawsAgreeWithAGaussianProcess(t *testing.T) {
	const rate, variance, noise = 1.5, 0.4, 0.05
	f, x := plain(shape{}, 0, map[term]float64{{0, 1, 0}: -rate})
	e, code := exactly(f, x, map[int]float64{sde.Start: variance, sde.Process: 2 * rate * variance, sde.Residual: noise})
	q := model.Query{Context: model.Trajectory{Times: []float64{0.2, 0.5, 1.4}, Values: []float64{0.3, 0.5, -0.1}}, Times: []float64{0, 0.5, 0.9, 1, 2}, Code: code, Draws: 4000}
	kernel := func(as, bs []float64) *mat.Dense {
		k := mat.NewDense(len(as), len(bs), nil)
		k.Apply(func(i, j int, _ float64) float64 { return variance * math.Exp(-rate*math.Abs(as[i]-bs[j])) }, k)
		return k
	}
	among, across, covariance := kernel(q.Context.Times, q.Context.Times), kernel(q.Times, q.Context.Times), kernel(q.Times, q.Times)
	among.Add(among, mat.NewDiagDense(3, []float64{noise, noise, noise}))
	var gain mat.Dense
	if err := gain.Solve(among, across.T()); err != nil {
		t.Fatal(err)
	}
	var explained mat.Dense
	explained.Mul(across, &gain)
	covariance.Sub(covariance, &explained)
	got, drawn := e.Forecast([]model.Query{q})[0], mat.NewDense(q.Draws, len(q.Times), nil)
	for s, draw := range got.Draws {
		drawn.SetRow(s, draw)
	}
	for i := range q.Times {
		mean := mat.Dot(gain.ColView(i), mat.NewVecDense(3, q.Context.Values))
		sd := math.Sqrt(covariance.At(i, i))
		if !(math.Abs(got.Mean[i]-mean) < 1e-3 && math.Abs(got.StateSD[i]-sd) < 1e-3 && math.Abs(got.Noise(i)-math.Sqrt(noise)) < 1e-6) {
			t.Errorf("at %v the state is %.4f ± %.4f, and should be %.4f ± %.4f", q.Times[i], got.Mean[i], got.StateSD[i], mean, sd)
		}
		for j := range i + 1 {
			if c := stat.Covariance(mat.Col(nil, i, drawn), mat.Col(nil, j, drawn), nil); !(math.Abs(c-covariance.At(i, j)) < 0.025) {
				t.Errorf("the draws at %v and %v covary by %.3f, and should by %.3f", q.Times[i], q.Times[j], c, covariance.At(i, j))
			}
		}
	}
}

func TestAWildValueBarelyMovesTheLaterStates(t *testing.T) {
	f, x := plain(shape{}, 0, nil)
	e, code := exactly(f, x, map[int]float64{sde.Start: 1, sde.Process: 1e-4, sde.Residual: 0.01})
	context := model.Trajectory{Times: []float64{0, 1, 2, 3, 4}, Values: []float64{1, 1, 9, 1, 1}}
	if got := e.Forecast([]model.Query{{Context: context, Times: []float64{5}, Code: code}})[0].Mean[0]; !(math.Abs(got-1) < 0.02) {
		t.Errorf("the forecast is %v, and should be near 1", got)
	}
}
