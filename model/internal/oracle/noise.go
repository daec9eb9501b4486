package oracle

import (
	"math"

	"condp/model"
)

const (
	noiseRounds = 4
	// noiseValues is about how many measured values a shard fits in a round.
	noiseValues = 1000
	// settled is the change in the noise's logarithm that ends the training.
	settled = 0.1
)

// noiseTask estimates the noise from the residuals of fits, which in turn depend
// on it a little. It averages logarithms, so that one trapped fit does no harm.
type noiseTask struct{ *oracle }

func (noiseTask) Begin(*model.Params) {}

func (t noiseTask) Bind(windows []model.Window) model.Worker {
	w, values := noiseWorker{oracle: t.oracle}, 0
	for i := 0; i < len(windows) && values < noiseValues; i++ {
		if i == 0 || windows[i].Index != windows[i-1].Index || len(w.groups[len(w.groups)-1]) == groupSize {
			w.groups = append(w.groups, nil)
		}
		last := &w.groups[len(w.groups)-1]
		*last, values = append(*last, windows[i].Trajectory), values+len(windows[i].Values)
	}
	return w
}

func (t noiseTask) Revise(p *model.Params, sums []float64) (done bool, err error) {
	if sums[1] == 0 {
		return true, nil
	}
	noise := max(math.Exp(sums[0]/sums[1]/2), leastNoise*t.spread)
	done = math.Abs(math.Log(noise/float64(p.Weights[0]))) < settled
	p.Weights[0] = float32(noise)
	return done, nil
}

type noiseWorker struct {
	*oracle
	groups [][]model.Trajectory // each of one environment
}

// Survey sums the logarithms of the fits' variances, weighted by their degrees
// of freedom, and those weights.
func (w noiseWorker) Survey(params model.Params) model.Survey {
	p, sums := w.predictor(params.Weights), make([]float64, 2)
	for _, group := range w.groups {
		f := p.search(p.belief(nil), group)
		if freedom := float64(f.freedom - len(p.names)); freedom > 0 {
			// The bound lies below the floor, which clean data then reach in spite of a trapped fit.
			least := leastNoise * p.spread / 100
			variance := max(p.noise*p.noise*f.squares/freedom, least*least)
			// The logarithm of an estimated variance is too low by about one over its freedom.
			sums[0], sums[1] = sums[0]+freedom*math.Log(variance)+1, sums[1]+freedom
		}
	}
	return model.Survey{Sums: sums}
}
