package oracle

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/samber/lo"

	"condp/internal/kernels"
	"condp/internal/linear"
	"condp/model"
)

// An anchor is a time at which the state is known, up to a fit's uncertainty.
type anchor struct {
	time  float64
	state []float64
	// slopes holds the state's derivative by each unknown of the fit; nil is zero.
	slopes [][]float64
	// variance is that of a state which is copied from a measurement. It is taken
	// to last, as following each of a field's values would be too slow.
	variance float64
}

// Forecast fits each context, and solves on from its latest point before each time.
func (p *predictor) Forecast(queries []model.Query) []model.Forecast {
	return lo.Map(queries, func(q model.Query, _ int) model.Forecast { return p.forecast(q) })
}

func (p *predictor) forecast(q model.Query) model.Forecast {
	prior := p.belief(q.Code)
	out := model.FailedForecast(q, p.data.Shape.Width())
	out.Control = prior.Mean
	context := q.Context.Measured()
	if len(context.Times) == 0 {
		return out
	}
	trajectories := []model.Trajectory{context}
	posed := problem{prior: prior, shots: p.shots(trajectories), frozen: q.Tuned && q.Code != nil}
	f := fit{}
	if q.Code != nil {
		f = p.solve(posed, prior.Mean)
	}
	if q.Code == nil || !posed.frozen && !f.plausible() {
		if other := p.search(prior, trajectories); q.Code == nil || other.Cost < f.Cost {
			f = other
		}
	}
	if math.IsInf(f.Cost, 1) {
		return out
	}
	out.Control = slices.Clone(f.x[:len(p.names)])

	anchors, order := p.anchors(f, posed.shots), lo.Range(len(q.Times))
	for k, a := range anchors {
		row, _ := slices.BinarySearch(context.Times, a.time)
		if q.Exact && !slices.ContainsFunc(context.At(row), math.IsNaN) {
			anchors[k] = anchor{time: a.time, state: context.At(row)}
		}
	}
	order = slices.DeleteFunc(order, func(i int) bool { return !kernels.Finite(q.Times[i]) })
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(q.Times[i], q.Times[j]) })
	for k := len(anchors) - 1; k >= 0; k-- {
		from := sort.Search(len(order), func(i int) bool { return q.Times[order[i]] >= anchors[k].time })
		if from < len(order) {
			p.follow(&out, f, anchors[k], q.Times, order[from:])
		}
		order = order[:from]
	}
	for _, slot := range order {
		p.precede(&out, p.marginal(f, prior), anchors[0], q.Times, slot)
	}
	return out
}

// anchors returns a context's anchors in order of time, given its shots and their fit.
func (p *predictor) anchors(f fit, shots []shot) (anchors []anchor) {
	if !shots[0].free {
		for _, s := range shots {
			anchors = append(anchors, anchor{time: s.Times[0], state: s.start, variance: p.noise * p.noise})
		}
		return anchors
	}
	width := p.data.Shape.Width()
	for k, time := range shots[0].Times {
		a := anchor{time: time, state: f.path[k*width:][:width], slopes: make([][]float64, len(f.slopes))}
		for j, slope := range f.slopes {
			if slope != nil {
				a.slopes[j] = slope[k*width:][:width]
			}
		}
		anchors = append(anchors, a)
	}
	return anchors
}

// follow forecasts the times in the given slots, which ascend from a.
func (p *predictor) follow(out *model.Forecast, f fit, a anchor, all []float64, slots []int) {
	times, width := []float64{a.time}, len(a.state)
	for _, slot := range slots {
		times = append(times, all[slot])
	}
	path := p.simulate(f.x[:len(p.names)], a.state, times)
	var variances []float64
	if path != nil && out.SD != nil {
		variances = p.variances(f, a, times, path)
	}
	if path == nil || out.SD != nil && variances == nil {
		if len(slots) > 1 { // the times before a blow-up still have an answer
			p.follow(out, f, a, all, slots[:len(slots)/2])
			if out.Status[slots[len(slots)/2-1]] != model.Failed {
				p.follow(out, f, a, all, slots[len(slots)/2:])
			}
		}
		return
	}
	for k, slot := range slots {
		out.Status[slot] = model.OK
		copy(out.Mean[slot*width:][:width], path[(k+1)*width:])
		for i := 0; variances != nil && i < width; i++ {
			v := variances[(k+1)*width+i]
			out.StateSD[slot*width+i], out.SD[slot*width+i] = math.Sqrt(v), math.Sqrt(v+p.noise*p.noise)
		}
	}
}

// variances carries the fit's uncertainty along a path from a, by a finite
// difference in each of its independent directions. It returns nil on failure.
func (p *predictor) variances(f fit, a anchor, times, path []float64) []float64 {
	const share = 0.01 // of a standard error: small enough to be linear, and above the solver's error
	size, n, factor := len(p.names), len(f.x), slices.Clone(f.Curvature)
	if !linear.Cholesky(factor, n) {
		return nil
	}
	// With the curvature L·Lᵀ, the rows of L⁻¹ are the directions.
	columns := make([][]float64, n)
	for j := range columns {
		columns[j] = make([]float64, n)
		columns[j][j] = 1
		linear.SolveLower(factor, n, columns[j])
	}
	variances := slices.Repeat([]float64{a.variance}, len(path))
	for direction := range n {
		params, state := slices.Clone(f.x[:size]), slices.Clone(a.state)
		for j, column := range columns {
			if j < size {
				params[j] += share * column[direction]
			}
			if a.slopes != nil && a.slopes[j] != nil {
				kernels.AddScaled(state, share*column[direction], a.slopes[j])
			}
		}
		moved := p.simulate(params, state, times)
		if moved == nil {
			return nil
		}
		for i, v := range moved {
			variances[i] += (v - path[i]) * (v - path[i]) / (share * share)
		}
	}
	return variances
}

// precede forecasts a time before the first anchor. The systems are only solved
// forwards, so it looks for the state that leads to that anchor. A field has too
// many values for that, and fails.
func (p *predictor) precede(out *model.Forecast, code model.Code, first anchor, all []float64, slot int) {
	if p.data.Shape.IsField() {
		return
	}
	unknown := slices.Repeat([]float64{math.NaN()}, len(first.state))
	shots := []shot{{model.Trajectory{Times: []float64{all[slot], first.time}, Values: append(unknown, first.state...)}, first.state, true}}
	if f := p.solve(problem{prior: code, shots: shots}, code.Mean); f.plausible() {
		p.follow(out, f, p.anchors(f, shots)[0], all, []int{slot})
		if out.Status[slot] == model.OK {
			out.Status[slot] = model.Extrapolated
		}
	}
}
