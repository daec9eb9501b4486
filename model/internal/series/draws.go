package series

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/stored"
	"condp/numerics/random"
)

// An errorWalk is how one filter's error moves through some ascending times after its past.
type errorWalk struct {
	*filter
	root  dense.Matrix // of the states' covariance in the past
	moves []move
	// At each time: the deviation of the whole error, and of its slot's part.
	sds, slotSDs []float64
}

func (f *filter) newErrorWalk(past []float64, points []point) *errorWalk {
	const least = 1e-12 // a variance that gives a state with none a root
	n, before := len(f.design), 0.0
	w, covariance := &errorWalk{filter: f}, dense.New(n, n)
	for i := range n {
		for j, v := range f.belief(past).row(i) {
			covariance.Row(i + j)[i] = v
		}
		covariance.Row(i)[i] += least
	}
	w.root = dense.Root(covariance)
	for _, p := range points {
		_, state := f.moments(past, p)
		_, unsure := f.profile(past, p)
		w.moves, before = append(w.moves, newMove(&f.Filter, p.steps-before)), p.steps
		w.sds, w.slotSDs = append(w.sds, math.Sqrt(state)), append(w.slotSDs, math.Sqrt(f.SlotNoise*unsure))
	}
	return w
}

// draw passes take the error at each point, in its deviations.
func (w *errorWalk) draw(points []point, r *rand.Rand, take func(k int, z float64)) {
	normals := make([]float64, w.root.Rows+w.slots)
	for i := range normals {
		normals[i] = r.NormFloat64()
	}
	miss, ofSlots := dense.MulVec(w.root, normals[:w.root.Rows]), normals[w.root.Rows:]
	for k, p := range points {
		m := &w.moves[k]
		m.apply(miss)
		shock, carried := math.Sqrt(m.slope)*r.NormFloat64(), 0.0
		if m.slope > 0 {
			carried = m.cross / m.slope
		}
		miss[slope] += shock
		miss[level] += carried*shock + math.Sqrt(max(m.level-carried*m.cross, 0))*r.NormFloat64()
		miss[transient] += math.Sqrt(m.transient) * r.NormFloat64()
		for j, rate := range w.wander {
			if rate > 0 {
				miss[fixed+j] += math.Sqrt(rate*m.steps) * r.NormFloat64()
			}
		}
		w.weigh(p.regressors)
		whole := dense.Dot(w.design, miss)
		if w.slots > 0 {
			whole += w.slotSDs[k] * ofSlots[p.slot]
		}
		take(k, whole/w.sds[k])
	}
}

// draw sets the channel's part of f's draws, after a past whose shares have been set. Each follows the states of one filter, and so has
// their correlation over time, with the spread of the band. It reports false unless the times ascend from the last value.
func (b *bank) draw(past []float64, q model.Query, f model.Forecast) bool {
	if past[stored.PastCount] == 0 || !slices.IsSorted(q.Times) || q.Times[0] < past[stored.PastTime] {
		return false
	}
	points := make([]point, len(q.Times))
	for k, time := range q.Times {
		points[k] = b.located(point{time: time, steps: (time - past[stored.PastTime]) / b.Step}, q.Context)
		points[k].regressors = slices.Clone(points[k].regressors)
	}
	var stream random.Stream
	bounds, walks := floats.CumSum(make([]float64, len(b.shares)), b.shares), make([]*errorWalk, len(b.filters))
	for s, draw := range f.Draws {
		r := stream.Reset(q.Key.With(q.Context.Name).At(b.channel).At(q.FirstDraw + s))
		i, _ := slices.BinarySearch(bounds, (1-r.Float64())*bounds[len(bounds)-1])
		if walks[i] == nil {
			walks[i] = b.filters[i].newErrorWalk(b.of(past, i), points)
		}
		walks[i].draw(points, r, func(k int, z float64) {
			at := k*len(f.Support) + b.channel
			draw[at] = f.Mean[at]
			if !math.IsNaN(z) { // as it is if nothing is uncertain
				draw[at] += f.StateSD[at] * z
			}
		})
	}
	return true
}
