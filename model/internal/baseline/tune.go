package baseline

import (
	"cmp"
	"math"
	"slices"

	"condp/internal/optim"
	"condp/model"
	"condp/model/internal/flat"
)

const (
	maxIterations = 12
	// usualIterations is how many a code takes, for sizing its episodes to the budget.
	usualIterations = 6
	// nudge is the step of a finite difference, in the codes' spread. For a code of a
	// few values, differences cost less than derivatives on the tape.
	nudge = 0.01
	// tolerance ends the search, in nats for each target.
	tolerance = 1e-3
)

// tune updates a Gaussian belief about a short code by Levenberg–Marquardt, on the
// training's loss in units of its typical error. It fits the shorter single gaps
// first, as whole horizons have false minima.
func (w *walker) tune(shared []float32, tracks []track, prior model.Code) model.Code {
	step := w.note(shared, stepNote)
	moves := w.adaptWork / w.moveWork * float64(w.lanes) / float64(usualIterations*(len(prior.Mean)+1)) * step / w.firstStep
	moves = max(moves, float64(w.batchMoves))
	gaps := w.trials(tracks, step, 0, moves/2)
	if len(gaps) == 0 {
		return prior
	}
	slices.SortStableFunc(gaps, func(a, b episode) int { return cmp.Compare(a.now-a.last, b.now-b.last) })
	rough := w.minimise(shared, gaps[:(len(gaps)+1)/2], prior, prior.Mean)
	return w.minimise(shared, w.trials(tracks, step, w.horizon, moves), prior, rough.Mean)
}

// minimise returns the prior updated by the trials, searching from the given code.
func (w *walker) minimise(shared []float32, trials []episode, prior model.Code, from []float64) model.Code {
	episodes, size := make([]*episode, len(trials)), len(from)
	for i := range trials {
		episodes[i] = &trials[i]
	}
	var search *optim.Marquardt
	for range maxIterations {
		code := from
		if search != nil {
			code = search.Trial
		}
		q, count := w.misfit(shared, episodes, code)
		for i := range size {
			for j := range size {
				gradient := prior.Precision[i*size+j] * (code[j] - prior.Mean[j])
				q.Cost += gradient * (code[i] - prior.Mean[i]) / 2
				q.Gradient[i] += gradient
				q.Curvature[i*size+j] += prior.Precision[i*size+j]
			}
		}
		if math.IsNaN(q.Cost) && search == nil {
			return prior
		}
		if search == nil {
			search = optim.NewMarquardt(code, tolerance*float64(count))
		}
		if !search.Tell(q) {
			break
		}
	}
	return model.Code{Mean: search.Best, Precision: search.At.Curvature}
}

// misfit returns the episodes' cost around a code, and the number of values in it.
func (w *walker) misfit(shared []float32, episodes []*episode, code []float64) (optim.Quadratic, int) {
	unit, delta, size := w.note(shared, errorNote), nudge*w.note(shared, spreadNote), len(code)
	errorsAt := func(code []float64) (errs []float64) {
		w.use(shared, flat.Converted[float32](code))
		w.walk(episodes, func(_ *episode, mv move, got []float32) {
			for i, v := range mv.target {
				if !flat.Missing(v) {
					errs = append(errs, float64(got[i]-v)/unit)
				}
			}
		})
		return errs
	}
	errs, nudged := errorsAt(code), make([][]float64, size)
	for k := range nudged {
		moved := slices.Clone(code)
		moved[k] += delta
		nudged[k] = errorsAt(moved)
	}
	q := optim.Quadratic{Gradient: make([]float64, size), Curvature: make([]float64, size*size)}
	for at, r := range errs {
		bend := math.Sqrt(1 + r*r/(kneeErrors*kneeErrors))
		q.Cost += kneeErrors * kneeErrors * (bend - 1)
		for i := range size {
			slope := (nudged[i][at] - r) / delta / bend
			q.Gradient[i] += slope * r
			for j := range size {
				q.Curvature[i*size+j] += slope * (nudged[j][at] - r) / delta
			}
		}
	}
	return q, len(errs)
}
