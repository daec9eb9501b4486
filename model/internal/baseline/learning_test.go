package baseline

import (
	"math"
	"slices"
	"strings"
	"testing"

	"condp/model"
	"condp/model/internal/flat"
	"condp/numerics/random"
)

// Each block, and the codes, are nudged along their own gradient, where float32 is
// exact enough.
func TestGradientsMatchFiniteDifferences(t *testing.T) {
	eachModel(t, func(t *testing.T, name string, l law) {
		m, windows := l.build(t, model.Settings{Name: name, Width: 6}, 1, 1.5)
		m.batchMoves = 8
		p, worker := shaken(m), fitTask{m}.Bind(windows).(model.Descender)
		loss := func() (float64, model.Params) {
			grad := model.Params{Weights: make([]float32, len(p.Weights)), Codes: make([]float32, len(p.Codes))}
			return worker.Gradient(grad, p, random.NewKey(3, "test"), 0.8), grad
		}
		value, grad := loss()
		check := func(part string, values, grad []float32) {
			const nudge, rounding = 3e-3, 3e-6
			norm := rms(flat.Converted[float64](grad), make([]float64, len(grad))) * math.Sqrt(float64(len(grad)))
			start := slices.Clone(values)
			at := func(step float64) float64 {
				defer copy(values, start)
				for i, g := range grad {
					values[i] += float32(step / norm * float64(g))
				}
				value, _ := loss()
				return value
			}
			if want := (at(nudge) - at(-nudge)) / (2 * nudge); !(math.Abs(norm-want) < 0.01*want+rounding*value/nudge) {
				t.Errorf("%s: the gradient's norm is %g, but the slope along it is %g", part, norm, want)
			}
		}
		offset := 0
		for _, block := range m.Blocks() {
			end := offset + block.Rows*block.Cols
			if l, ok := m.sharing.(*leads); offset < m.notes.Offset && (!ok || offset < l.from || strings.HasPrefix(block.Name, "own.0") || strings.HasPrefix(block.Name, "own.1")) {
				check(block.Name, p.Weights[offset:end], grad.Weights[offset:end])
			}
			offset = end
		}
		if len(p.Codes) > 0 {
			check("codes", p.Codes, grad.Codes)
		}
	})
}

// forecastError returns the RMS error over the later part of a fresh trajectory, as
// a share of that of holding the last state, and the mean width of the band.
func forecastError(p model.Predictor, l law, rate float64, code *model.Code) (share, band float64) {
	traj := l.record(rate, 1000)
	future := traj.Slice(5, 9)
	f := p.Forecast([]model.Query{{Context: traj.Slice(0, 5), Times: future.Times, Code: code}})[0]
	held := rms(slices.Repeat(traj.At(4), 4), future.Values)
	return rms(f.Mean, future.Values) / held, rms(f.SD, make([]float64, len(f.SD))) / held
}

func TestEveryModelLearnsAPlantedLaw(t *testing.T) {
	eachModel(t, func(t *testing.T, name string, l law) {
		m, windows := l.build(t, model.Settings{Name: name, Width: 12, Rate: 0.02, Effort: 0.02}, 1)
		p := fit(t, m, windows, 200)
		code := p.Adapt([]model.Evidence{{Trajectories: []model.Trajectory{l.record(1, 1), l.record(1, 2)}}})[0].Code
		if share, band := forecastError(p, l, 1, &code); !(share < 0.2 && band > share/10 && band < 0.4) {
			t.Errorf("the error is %.3f of that of holding still, and the band %.3f", share, band)
		}
	})
}

func TestCodesAdaptToANewEnvironment(t *testing.T) {
	for _, name := range []string{"leads", "coda", "coda-poly"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m, windows := spiral.build(t, model.Settings{Name: name, Width: 16, Rate: 0.02, Effort: 0.05}, 0.6, 1, 1.4, 1.8)
			p := fit(t, m, windows, 600)
			var evidence model.Evidence
			for i := range 6 {
				evidence.Trajectories = append(evidence.Trajectories, spiral.record(1.7, 500+i))
			}
			adapted := p.Adapt([]model.Evidence{{}, evidence, evidence})
			if !slices.Equal(adapted[1].Mean, adapted[2].Mean) {
				t.Error("a code depends on its place in the batch")
			}
			before, _ := forecastError(p, spiral, 1.7, &adapted[0].Code)
			if after, _ := forecastError(p, spiral, 1.7, &adapted[1].Code); !(after < 0.1 && after < before/4) {
				t.Errorf("adapting takes the error from %.3f to %.3f", before, after)
			}
		})
	}
}

func TestEffortScalesTheBudget(t *testing.T) {
	for name := range builders {
		steps := func(effort float64) int {
			m, _ := spiral.build(t, model.Settings{Name: name, Effort: effort}, 1)
			stage := m.Stages()[0]
			if stage.Rounds < 3 || stage.Steps < 1 {
				t.Errorf("%s at effort %g: %d rounds of %d steps", name, effort, stage.Rounds, stage.Steps)
			}
			return (stage.Rounds - 1) * stage.Steps
		}
		steps(1e-6)
		if ratio := float64(steps(2)) / float64(steps(0)); math.Abs(ratio-2) > 0.1 {
			t.Errorf("%s: twice the effort takes %g times the steps", name, ratio)
		}
	}
}
