package paper

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"

	"condp/model"
	"condp/model/internal/flat"
	"condp/model/internal/modeltest"
	"condp/model/train"
	"condp/numerics/random"
)

var ablations = map[string]ablation{"condp-paper": {}, "ndp": {noCode: true}, "np": {noCode: true, noODE: true}}

// relaxation is x' = p − x, whose level a context shows.
var relaxation = modeltest.Design{
	Law: modeltest.Law{
		Shape: model.Shape{Channels: 1},
		Start: func(r *rand.Rand) []float64 { return []float64{3 * r.Float64()} },
		Rate:  func(dx, x []float64, p float64) { dx[0] = p - x[0] },
	},
	Trajectories: 12, Points: 6, Gap: 0.4, Dropped: 0.05,
}

// dealVariant returns a small variant, and its windows.
func dealVariant(lacks ablation, d modeltest.Design, effort float64, params ...float64) (m *variant, windows []model.Window) {
	var data model.Summary
	envs := d.Environments(params...)
	for _, env := range envs {
		data.Merge(model.Summarise(d.Shape, env))
	}
	m = newVariant(model.Settings{Width: 16, Effort: effort}, data, lacks)
	return m, train.DealAll(m, envs, data, 1, 1)[0]
}

var trainedVariants = sync.OnceValue(func() map[string]func() model.Predictor {
	all := map[string]func() model.Predictor{}
	for name, lacks := range ablations {
		m, windows := dealVariant(lacks, relaxation, 0.15, 0.5, 1, 1.5, 2, 2.5)
		state, err := train.Run(m, [][]model.Window{windows}, 1)
		if err != nil {
			panic(err)
		}
		all[name] = func() model.Predictor { return m.Predictor(state.Weights()) }
	}
	return all
})

func TestVariantsLossesMatchFiniteDifferences(t *testing.T) {
	field := modeltest.Design{Law: modeltest.FieldLaw(4, 3, math.Sin), Trajectories: 3, Points: 5, Gap: 0.2, Noise: 0.01, Dropped: 0.1}
	for name, lacks := range ablations {
		for _, d := range []modeltest.Design{modeltest.NoisyDesign, field} {
			m, windows := dealVariant(lacks, d, 1, 0.3, 0.5)
			p, g, splits := m.Start(1), newVariantGraph[float64](m), make([]split, 3)
			for i, w := range []model.Window{windows[0], windows[1], windows[len(windows)-1]} {
				splits[i] = m.splitAt(m.whole(w.Trajectory, w.Index), 2, m.horizon)
			}
			flat.Fill(p.Codes, 0.3)
			at, n := flat.Converted[float64](slices.Concat(p.Weights, p.Codes)), len(p.Weights)
			eval := func(at []float64) (float64, []float64) {
				grad := make([]float64, len(at))
				g.Begin(at[:n], grad[:n])
				return g.elbo(grad[n:], at[n:], splits, 1, random.NewKey(2, "draws").Rand()), grad
			}
			_, grad := eval(at)
			from := 0
			for _, block := range append(slices.Clone(m.Blocks()), model.Block{Name: "codes", Rows: m.envs, Cols: m.codeSize}) {
				above, below, slope, r := slices.Clone(at), slices.Clone(at), 0.0, random.NewKey(3, block.Name).Rand()
				for end := from + block.Rows*block.Cols; from < end; from++ {
					d := r.NormFloat64()
					above[from], below[from], slope = at[from]+1e-6*d, at[from]-1e-6*d, slope+grad[from]*d
				}
				high, _ := eval(above)
				low, _ := eval(below)
				if want := (high - low) / 2e-6; block.Cols > 0 && slope == 0 || !(math.Abs(slope-want) <= 1e-6+1e-4*math.Abs(want)) {
					t.Errorf("%s on %v, %s: the slope is %g, want %g", name, d.Shape, block.Name, slope, want)
				}
			}
		}
	}
}

func TestVariantsLearnAPlantedLaw(t *testing.T) {
	times := []float64{0, 0.3, 0.8, 1.1, 1.5, 2}
	for name, predictor := range trainedVariants() {
		// With u drawn as the paper prints it, the KL term silences a context, and so only a code tells levels apart.
		levels := map[float64]float64{1.5: 0.1}
		if name == "condp-paper" {
			levels = map[float64]float64{0.8: 0.25, 2.2: 0.25} // The typical level would miss by 0.35.
		}
		for level, most := range levels {
			p, truth := predictor(), relaxation.Solve([]float64{0.2}, level, times)
			code := p.Adapt([]model.Evidence{{Trajectories: relaxation.Environment(level)}})[0].Code
			f := p.Forecast([]model.Query{{Context: truth.Slice(0, 3), Times: times[3:], Code: &code}})[0]
			modeltest.AtMost(t, name+"'s error", modeltest.Distance(f.Mean, truth.Values[3:]), most)
			if !(f.StateSD[0] > 0 && f.SD[0] > f.StateSD[0] && f.SD[0] < 0.4) || code.Precision != nil {
				t.Errorf("%s: the bands are %v and %v, and the code's precision %v", name, f.StateSD, f.SD, code.Precision)
			}
		}
	}
}

func TestOnlyThePapersModelHasACodeThatMovesTheControl(t *testing.T) {
	context := relaxation.Solve([]float64{1.5}, 1, []float64{0, 0.3, 0.8, 1.1})
	for name, predictor := range trainedVariants() {
		f := predictor().Forecast([]model.Query{{Context: context}, {Context: context, Code: &model.Code{Mean: []float64{1, -1, 1, -1}}}})
		if moved := modeltest.Distance(f[0].Control, f[1].Control); (moved > 1e-3) != (name == "condp-paper") {
			t.Errorf("%s: a code moves the control by %g", name, moved)
		}
	}
}

func TestAVariantsForecastDependsOnNothingElseAsked(t *testing.T) {
	context := relaxation.Solve([]float64{0}, 1.5, []float64{0, 0.3, 0.8})
	q := model.Query{Context: context, Times: []float64{1.5, -0.2, 0.5, 1.51, 1e9}}
	for name, predictor := range trainedVariants() {
		p := predictor()
		f := p.Forecast([]model.Query{q})[0]
		if want := []model.Status{model.OK, model.Extrapolated, model.OK, model.OK, model.Failed}; !slices.Equal(f.Status, want) || !math.IsNaN(f.Mean[4]) {
			t.Errorf("%s: the statuses are %v, want %v", name, f.Status, want)
		}
		if !ablations[name].noODE {
			modeltest.AtMost(t, name+"'s error of slope", math.Abs((f.Mean[3]-f.Mean[0])/0.01-1.5*math.Exp(-1.5)), 0.1)
		}
		others := p.Forecast([]model.Query{
			{Context: context.Slice(0, 1), Times: []float64{9}}, {Times: []float64{1}},
			{Context: context, Times: q.Times[:1], MeanOnly: true}, q,
		})
		if others[1].Status[0] != model.Failed || others[2].Mean[0] != f.Mean[0] || !reflect.DeepEqual(others[3].SD[:4], f.SD[:4]) {
			t.Errorf("%s: alone %v, and among others %v", name, f, others)
		}
	}
}

func TestAVariantForecastsWhatItTrainsOn(t *testing.T) {
	m, windows := dealVariant(ablation{}, modeltest.CleanDesign, 1, 0.5)
	g, stops := newVariantGraph[float32](m), []stop{{0, 0}, {0, 1.234}, {0, 3 * m.step}}
	g.Begin(m.Start(1).Weights, nil)
	z, u := g.encodeStarts([]split{m.whole(windows[0].Trajectory, 0)}).mean, g.Filled(m.controlSize, 1, 0.5)
	taped := flat.Converted[float64](g.Value(g.evolve(z, u, stops)))
	modeltest.AtMost(t, "the difference", modeltest.Distance(taped, flat.Converted[float64](g.Value(g.travel(z, u, stops)))), 1e-6)
}
