package predict

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/stat"

	"condp/internal/calendar"
	"condp/internal/dataset"
	"condp/internal/output"
	"condp/model"
	"condp/numerics/random"
)

// A room keeps a share of its temperature in a step, and takes the rest from its input. It has no noise.
type room struct {
	model.Predictor
	keeps float64
}

func (p room) Forecast(queries []model.Query) (all []model.Forecast) {
	for _, q := range queries {
		f, n := model.Forecast{Status: make([]model.Status, len(q.Times))}, len(q.Context.Times)
		for _, until := range q.Times {
			level := q.Context.Values[n-1]
			for time := q.Context.Times[n-1]; time < until; time++ {
				level = p.keeps*level + (1-p.keeps)*inputsAt(q.Context, time)[0]
			}
			f.Mean, f.SD, f.StateSD = append(f.Mean, level), append(f.SD, 0), append(f.StateSD, 0)
		}
		for range q.Draws {
			f.Draws = append(f.Draws, slices.Clone(f.Mean))
		}
		all = append(all, f)
	}
	return all
}

// record measures the room at each whole time, with its input.
func (p room) record(inputs []float64) model.Trajectory {
	t, level := model.Trajectory{Inputs: inputs, InputsUntil: []float64{float64(len(inputs) - 1)}}, inputs[0]
	for i, v := range inputs {
		t.Times, t.Values, level = append(t.Times, float64(i)), append(t.Values, level), p.keeps*level+(1-p.keeps)*v
	}
	t.InputTimes = t.Times
	return t
}

func modelOf(training ...model.Trajectory) *Model {
	m := &Model{calendar: calendar.Calendar{Unit: "h"}}
	for _, t := range training {
		m.Summary.Merge(model.Summarise(model.Shape{Channels: 1}, []model.Trajectory{t}))
	}
	return m
}

// wander returns an autoregression with a level and a variance of 1.
func wander(r *rand.Rand, n int, level, persistence float64) (values []float64) {
	for miss := r.NormFloat64(); len(values) < n; miss = persistence*miss + math.Sqrt(1-persistence*persistence)*r.NormFloat64() {
		values = append(values, level+miss)
	}
	return values
}

func TestBandsAllowForAnInputThatIsNotGiven(t *testing.T) {
	kinds := map[string]func(r *rand.Rand, n int) []float64{
		"persistent": func(r *rand.Rand, n int) []float64 { return wander(r, n, 10+3*r.NormFloat64(), 0.9) },
		"of many sizes": func(r *rand.Rand, n int) (values []float64) {
			size := math.Exp(2 * r.NormFloat64())
			for _, v := range wander(r, n, 10, 0.5) {
				values = append(values, size*v)
			}
			return values
		},
		"daily": func(r *rand.Rand, n int) []float64 {
			values, phase := wander(r, n, 10, 0.7), 7*r.Float64()
			for i := range values {
				values[i] += 5 * math.Sin(phase+2*math.Pi*float64(i)/24)
			}
			return values
		},
		"showers": func(r *rand.Rand, n int) []float64 {
			values := wander(r, n, -0.5, 0.5)
			for i, v := range values {
				values[i] = max(v, 0)
			}
			return values
		},
	}
	for name, kind := range kinds {
		const count, shown, horizon = 100, 150, 30
		p, r, all := room{keeps: 0.8}, random.NewKey(0, name).Rand(), make([]model.Trajectory, count)
		for i := range all {
			all[i] = p.record(kind(r, shown+horizon))
		}
		m := modelOf(all...)
		for _, old := range []bool{false, true} {
			if old {
				m.Summary.InputLevels, m.Summary.InputMoves, m.Summary.InputMeans, m.Summary.InputChanges = nil, nil, nil, nil
			}
			var covered, squares, heldSquares float64
			for i, whole := range all {
				q := model.Query{Context: p.record(whole.Inputs[:shown]), Times: whole.Times[shown+1:]}
				q.Context.Env = strconv.Itoa(i)
				f, held, unit := m.forecastAll(p, []model.Query{q})[0], p.Forecast([]model.Query{q})[0], stat.StdDev(whole.Values, nil)
				for k, truth := range whole.Values[shown+1:] {
					squares, heldSquares = squares+square((f.Mean[k]-truth)/unit), heldSquares+square((held.Mean[k]-truth)/unit)
					if math.Abs(f.Mean[k]-truth) < 1.96*f.SD[k] {
						covered += 1.0 / count / (horizon - 1)
					}
				}
			}
			gain := math.Sqrt(squares / heldSquares)
			t.Logf("%s, old %t: coverage %.3f, error %.2f of holding's", name, old, covered, gain)
			if !(0.87 < covered && covered < 0.99 && gain < 0.95) {
				t.Fail()
			}
		}
	}
}

func TestPathsGiveTheClosedFormAndTheDrawsFollow(t *testing.T) {
	p, c := room{keeps: 0.5}, &course{level: 2, persistence: 0.8, variance: 4, residual: 1, pattern: []float64{0}, low: -99, high: 99}
	o := &outlook{step: calendar.Step{Length: 1}, courses: []*course{c}}
	q := model.Query{Context: p.record([]float64{3}), Times: []float64{0, 3}, Draws: 4000}
	q.Context = o.following(q.Context, 3, 1)[0]
	f := p.Forecast([]model.Query{q})[0]
	o.widen(p, q, &f)
	// The room is 3/4 + x(1)/4 + x(2)/2, and a shock has the deviation 1.2.
	mean, sd := 0.75+2.8/4+2.64/2, 1.2*math.Hypot(0.25+0.8*0.5, 0.5)
	var drawn []float64
	for _, draw := range f.Draws {
		drawn = append(drawn, draw[1])
	}
	if f.SD[0] != 0 || math.Abs(f.Mean[1]-mean) > 1e-12 || math.Abs(f.SD[1]-sd) > 1e-12 || math.Abs(stat.StdDev(drawn, nil)/sd-1) > 0.05 {
		t.Errorf("the forecast is %v ± %v and the draws spread by %v; want %v ± %v", f.Mean, f.SD, stat.StdDev(drawn, nil), mean, sd)
	}
}

func TestPlansAndSettingsAreHeld(t *testing.T) {
	with := func(until float64, values ...float64) model.Trajectory {
		t := room{}.record(make([]float64, 10))
		t.InputTimes, t.Inputs, t.InputsUntil = t.Times[:len(values)], values, []float64{until}
		return t
	}
	weather, infusion := modelOf(with(9, 1, 3, 0, 4, 2, 5, 1, 2, 0, 3)), modelOf(with(9, 5, 0), with(9, 3, 0))
	for name, c := range map[string]struct {
		*Model
		context  model.Trajectory
		forecast bool
	}{
		"weather":                   {weather, with(9, 1, 2), true},
		"weather that is late":      {weather, with(7, 1, 2), true},
		"a dry day":                 {weather, with(9, 1, 0), true},
		"a plan":                    {weather, with(10, 1, 2), false},
		"no measurement":            {weather, with(9, 1, 2).Slice(0, 0), false},
		"turned off":                {weather, with(1, 1, 0), false},
		"an infusion that is over":  {infusion, with(9, 4, 0), false},
		"one that is set once":      {infusion, with(0, 4), false},
		"one that is being watched": {infusion, with(9, 4), true},
		"a constant of each":        {modelOf(with(9, 1), with(9, 2)), with(9, 1, 2), false},
	} {
		if got := c.unplanned(model.Query{Context: c.context, Times: []float64{20}}) != nil; got != c.forecast {
			t.Errorf("%s: it is forecast: %t", name, got)
		}
	}
}

func TestAnAbsurdMeanOnALogScaleIsNotOK(t *testing.T) {
	training := model.Trajectory{Times: []float64{0, 1, 2}, Values: []float64{0, 9, 8}}
	q := model.Query{Context: training, Times: []float64{3, 4}}
	f := model.Forecast{Mean: []float64{8, 8}, SD: []float64{1, 4.4}, StateSD: []float64{1, 4.4}, Status: make([]model.Status, 2)}
	got := modelOf(training).Present(dataset.Layout{Channels: []string{"y"}, Log: []bool{true}}, q, f, DefaultLevel)
	if got.Status[0] == output.Extrapolated || got.Status[1] != output.Extrapolated {
		t.Errorf("the means %v are %v", got.Mean, got.Status)
	}
}
