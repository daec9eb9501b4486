package mixed

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"condp/model"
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
			f, at, r := newForm(u, s), u.newSite([]model.Trajectory{driven()}, nil), random.NewKey(1, "x").Rand()
			filter := newFilter(f, f.start([]*site{at}).noise)
			for k := range at.x {
				at.x[k] += 0.2 * r.NormFloat64()
			}
			b := filter.survey(at, at.x)
			if replayed := filter.cost(at, at.x); !(math.Abs(replayed-b.cost) < 1e-9*b.cost) {
				t.Fatalf("the replay costs %v, and the survey %v", replayed, b.cost)
			}
			for k, got := range b.gradient {
				const h = 1e-5
				step := make([]float64, f.weights)
				step[k] = h
				want := (filter.cost(at, moved(at.x, 1, step)) - filter.cost(at, moved(at.x, -1, step))) / (2 * h)
				if !(math.Abs(got-want) < 2e-3*(1+math.Abs(want))) {
					t.Errorf("the slope by coordinate %d is %v, and a difference gives %v", k, got, want)
				}
			}
		})
	}
}

// plain returns a form of one channel in the user's own units, with some weights.
func plain(s shape, doses int, weights map[term]float64) (*form, []float64) {
	data := model.Summary{Channels: []model.Moments{{Count: 2, Max: 1}}, Doses: model.Moments{Count: doses}}
	f := newForm(&units{data: data, channels: []gauge{{size: 1}}, dose: 1, time: 1, gap: 0.25, span: 1, reach: 10, bound: 30, weightScale: weightScale}, s)
	x := make([]float64, f.weights)
	for k, t := range f.terms {
		x[k] = math.Asinh(weights[t] / weightScale)
	}
	return f, x
}

func TestTheSolverHasOrderFive(t *testing.T) {
	f, x := plain(shape{family: quadratic}, 0, map[term]float64{{0, 1, 0}: 1, {0, 2, 2}: -1})
	miss := func(steps int) float64 {
		s, z := newStepper(f), []float64{0.1}
		s.set(x)
		for range steps {
			if !s.step(z, 0, 4/float64(steps)) {
				t.Fatal("a step failed")
			}
			copy(z, s.end())
		}
		return math.Abs(z[0] - 1/(1+9*math.Exp(-4)))
	}
	if order := math.Log2(miss(2) / miss(4)); order < 4.5 || miss(4) > 1e-4 {
		t.Errorf("on the logistic curve the order is %.2f, and the error %.2g", order, miss(4))
	}
}

// exactly returns a member that is sure of its coordinates.
func exactly(f *form, x []float64, variances map[int]float64) (*ensemble, *model.Code) {
	m := f.newMember()
	m.centre, m.codeSize = x, 1
	for kind, v := range variances {
		m.noise[kind][0] = v
	}
	return f.newEnsemble([]*member{m}, []float64{1}, []float64{1}), &model.Code{Mean: []float64{0}, Precision: []float64{1}}
}

func TestDosesFollowTheirClosedFormHoweverStiff(t *testing.T) {
	for _, uptake := range []float64{3, 3000} {
		f, x := plain(shape{hidden: 1}, 1, map[term]float64{{0, 1, 0}: -1, {0, 2, 0}: uptake, {1, 2, 0}: -uptake})
		x[f.firstDose+1] = math.Asinh(1 / weightScale)
		e, code := exactly(f, x, map[int]float64{scatter: 1e-6})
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

// A linear field with drift is an Ornstein–Uhlenbeck process, whose posterior is that of a Gaussian process.
func TestBandsAndDrawsAgreeWithAGaussianProcess(t *testing.T) {
	const rate, variance, noise = 1.5, 0.4, 0.05
	f, x := plain(shape{}, 0, map[term]float64{{0, 1, 0}: -rate})
	e, code := exactly(f, x, map[int]float64{startNoise: variance, drift: 2 * rate * variance, scatter: noise})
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
	covariance.Sub(covariance, product(across, &gain))
	got, drawn := e.Forecast([]model.Query{q})[0], mat.NewDense(q.Draws, len(q.Times), nil)
	for s, draw := range got.Draws {
		drawn.SetRow(s, draw)
	}
	for i, mean := range timesTransposed(&gain, q.Context.Values) {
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
	e, code := exactly(f, x, map[int]float64{startNoise: 1, drift: 1e-4, scatter: 0.01})
	context := model.Trajectory{Times: []float64{0, 1, 2, 3, 4}, Values: []float64{1, 1, 9, 1, 1}}
	if got := e.Forecast([]model.Query{{Context: context, Times: []float64{5}, Code: code}})[0].Mean[0]; !(math.Abs(got-1) < 0.02) {
		t.Errorf("the forecast is %v, and should be near 1", got)
	}
}
