package neural

import (
	"math"

	"condp/model"
)

const (
	// The histogram of errors has bins a twentieth of an e-fold wide, from
	// e⁻⁴ to e⁸ standard deviations.
	errorBins, binsPerFold, lowestFold = 240, 20, -4
	// Bands are made to hold bandLevel of the errors within bandSDs.
	bandLevel, bandSDs = 0.95, 1.96
	// minHeldOutErrors is how many it takes to place that quantile. With fewer,
	// the training windows count too.
	minHeldOutErrors = 100
)

// bandTask calibrates the bands. The filter takes the misfit for white noise and
// its likelihood discounts outliers, so its variances are too small. This stage
// forecasts the later part of each held-out window, and measures by how much.
type bandTask struct{ *process }

func (bandTask) Begin(*model.Params) {}

func (t bandTask) Bind(all []model.Window) model.Worker { return bandWorker{t.process, all} }

func (t bandTask) Revise(p *model.Params, sums []float64) (bool, error) {
	counts, total := sums[:errorBins], 0.0
	for _, count := range counts {
		total += count
	}
	if total < minHeldOutErrors {
		for i, count := range sums[errorBins:] {
			counts[i], total = counts[i]+count, total+count
		}
	}
	for bin, below := 0, 0.0; bin < errorBins && total > 0; bin++ {
		below += counts[bin]
		if below >= bandLevel*total {
			// Errors that are too small are more likely luck than a reason to narrow.
			p.Weights[t.bandScale.Offset] = float32(max(1, math.Exp(float64(bin+1)/binsPerFold+lowestFold)/bandSDs))
			break
		}
	}
	return true, nil
}

type bandWorker struct {
	*process
	windows []model.Window
}

// Survey returns the histograms of the held-out and of the training windows.
func (w bandWorker) Survey(p model.Params) model.Survey {
	var chosen []model.Window
	var queries []model.Query
	left := [2]int{w.recipe.surveyGaps, minHeldOutErrors/w.Space.Width() + 1}
	for _, window := range w.windows {
		part := trainingPart(window)
		if left[part] <= 0 || window.Index >= w.newtonEnvs() {
			continue
		}
		code := model.Code{Mean: make([]float64, w.codeSize), Precision: make([]float64, w.codeSize*w.codeSize)}
		for k, precision := range w.codePrecision(p) {
			code.Mean[k], code.Precision[k*w.codeSize+k] = float64(p.Codes[window.Index*w.codeSize+k]), float64(precision)
		}
		shown := 1 + (len(window.Times)-1)/2*(len(chosen)%2) // the first point, or the first half
		queries = append(queries, model.Query{Context: window.Slice(0, shown), Times: window.Times[shown:], Code: &code, Tuned: true})
		window.Trajectory = window.Slice(shown, len(window.Times))
		chosen, left[part] = append(chosen, window), left[part]-len(window.Times)
	}
	sums := make([]float64, 2*errorBins)
	for i, f := range w.Predictor(p.Weights).Forecast(queries) {
		for j, v := range chosen[i].Values {
			if fold := math.Log(math.Abs(v-f.Mean[j]) / f.SD[j]); !math.IsNaN(fold) {
				sums[trainingPart(chosen[i])*errorBins+int(min(max((fold-lowestFold)*binsPerFold, 0), errorBins-1))]++
			}
		}
	}
	return model.Survey{Sums: sums}
}

// trainingPart returns 0 for a held-out window, and 1 for any other.
func trainingPart(w model.Window) int {
	if w.HeldOut {
		return 0
	}
	return 1
}
