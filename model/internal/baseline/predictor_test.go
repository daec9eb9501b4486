package baseline

import (
	"math"
	"slices"
	"testing"

	"condp/model"
	"condp/model/internal/flat"
)

// untrained returns a predictor with random weights, and one of its codes.
func untrained(t *testing.T, name string, l law) (model.Predictor, *model.Code) {
	t.Helper()
	m, _ := l.build(t, model.Settings{Name: name, Width: 6}, 1)
	p := shaken(m)
	return m.Predictor(p.Weights), &model.Code{Mean: flat.Converted[float64](p.Codes)}
}

func TestForecastsDoNotDependOnTheBatch(t *testing.T) {
	eachModel(t, func(t *testing.T, name string, l law) {
		p, code := untrained(t, name, l)
		var queries []model.Query
		for i := range 40 {
			q := model.Query{Context: l.record(1, i).Slice(0, 1+i%7), Times: []float64{2 + float64(i)/20, -0.4, 1, 1.001}, MeanOnly: true}
			if i > 2 {
				q.Code = code
			}
			queries = append(queries, q)
		}
		for i, f := range p.Forecast(queries) {
			if alone := p.Forecast(queries[i : i+1])[0]; !slices.Equal(f.Mean, alone.Mean) {
				t.Fatalf("query %d differs on its own, or failed", i)
			}
		}
	})
}

func TestForecastsPassThroughMeasurementsSmoothly(t *testing.T) {
	eachModel(t, func(t *testing.T, name string, l law) {
		p, code := untrained(t, name, l)
		context, width := l.record(1, 1), l.shape.Width()
		const later, tiny = 4, 0.002
		f := p.Forecast([]model.Query{{Context: context, Code: code, Times: []float64{context.Times[0], context.Times[4], later, later + tiny, later + 2*tiny}}})[0]
		at := func(i int) []float64 { return f.Mean[i*width:][:width] }
		if miss := rms(at(0), context.At(0)) + rms(at(1), context.At(4)); !(miss < 1e-5) {
			t.Errorf("the forecast misses the measurements by %g", miss)
		}
		if first, second := rms(at(2), at(3)), rms(at(3), at(4)); !(first < 10*tiny && math.Abs(first-second) < 0.1*first) {
			t.Errorf("two tiny steps move the state by %g and %g", first, second)
		}
	})
}

func TestForecastsThatCannotBeMadeFail(t *testing.T) {
	for name := range builders {
		p, code := untrained(t, name, spiral)
		wild := model.Trajectory{Times: []float64{0}, Values: []float64{1e30, 0}}
		for why, q := range map[string]model.Query{
			"no context": {Times: []float64{1}},
			"diverged":   {Context: wild, Times: []float64{1}},
			"too far":    {Context: spiral.record(1, 1), Times: []float64{1e15}},
		} {
			q.Code = code
			if f := p.Forecast([]model.Query{q})[0]; f.Status[0] != model.Failed || !math.IsNaN(f.Mean[0]) || !math.IsNaN(f.SD[0]) {
				t.Errorf("%s, %s: got %v", name, why, f)
			}
		}
	}
}

func TestAHeldMeasurementIsFlaggedAfterAnEmptyRow(t *testing.T) {
	p, _ := untrained(t, "gru", spiral)
	context := model.Trajectory{Times: []float64{0, 1, 2}, Values: []float64{math.NaN(), math.NaN(), 0.5, 0.1, 0.3, 0.2}}
	f := p.Forecast([]model.Query{{Context: context, Times: []float64{-1, 0.5, 1}}})[0]
	if want := []model.Status{model.Extrapolated, model.Extrapolated, model.OK}; !slices.Equal(f.Status, want) {
		t.Errorf("the statuses are %v, want %v", f.Status, want)
	}
}
