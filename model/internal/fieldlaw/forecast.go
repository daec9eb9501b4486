package fieldlaw

import (
	"cmp"
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"

	"condp/internal/linear"
	"condp/internal/pde"
	"condp/model"
	"condp/numerics/random"
)

const (
	// A band rests on an ensemble of as many members as ensembleWork affords for a step, within limits.
	fewestMembers, mostMembers, ensembleWork = 8, 32, 1 << 17
	// The filter starts afresh for each block of snapshots, a block before it, so that a long context costs no more than a short one.
	shortestBlock, longestBlock, blockValues = 8, 64, 1 << 19
	// A long way is crossed in legs of at most legGaps mean gaps, as the steps that it needs change along it.
	legGaps, mostLegs = 4, 4096
)

// Forecast filters each context, and solves the law from the last snapshot before each time.
func (p *Predictor) Forecast(queries []model.Query) []model.Forecast {
	return lo.Map(queries, func(q model.Query, _ int) model.Forecast { return p.forecast(q) })
}

// An answer is a forecast being worked on.
type answer struct {
	model.Forecast
	query model.Query
	code  model.Code
}

func (p *Predictor) forecast(q model.Query) model.Forecast {
	a := answer{Forecast: model.FailedForecast(q, p.data.Shape.Width()), query: q, code: *cmp.Or(q.Code, &p.prior)}
	context := q.Context.Measured()
	if q.Code == nil && p.accepts(a.code) { // A code that is given stays, as the stored ones are to when they are kept.
		a.code = p.Adapt([]model.Evidence{{Trajectories: []model.Trajectory{context}}})[0].Code
	}
	a.Control = a.code.Mean
	// A snapshot with nothing but fixed edges only says where those go.
	var origins []int
	for i, given := 0, slices.Repeat(p.given(), len(p.channels)); i < len(context.Times); i++ {
		for at, v := range context.At(i) {
			if !given[at] && !math.IsNaN(v) {
				origins = append(origins, i)
				break
			}
		}
	}
	if origins == nil || !p.accepts(a.code) {
		return a.Forecast
	}
	asked := make([][]int, len(origins)) // the times that go on from each
	for at, time := range q.Times {
		next, _ := slices.BinarySearchFunc(origins, time, func(i int, time float64) int { return cmp.Or(cmp.Compare(context.Times[i], time), -1) })
		asked[max(next-1, 0)] = append(asked[max(next-1, 0)], at)
	}
	size := min(max(blockValues/p.data.Shape.Width(), shortestBlock), longestBlock)
	for from := 0; from < len(origins); from += size {
		to, first, end := min(from+size, len(origins)), origins[max(from-size, 0)], len(context.Times)
		if len(slices.Concat(asked[from:to]...)) == 0 {
			continue
		} else if to < len(origins) {
			end = origins[to] + 1
		}
		part := [][]model.Trajectory{{context.Slice(first, end)}}
		t := p.filterFor(part[0]).on(part)
		t.values = [][]float64{a.code.Mean}
		passes, _ := t.damped().passes(0, a.code.Mean, nil, true)
		for k := from; k < to; k++ {
			if origin := origins[k] - first; asked[k] != nil && origin < len(passes[0].states) {
				p.goOn(&a, t, passes[0], origin, asked[k])
			}
		}
	}
	return a.Forecast
}

// A leg is a part of the way from a snapshot, at whose end some of the query's times may lie.
type leg struct {
	pde.Gap
	steps int
	asked []int
}

// legs leads from a snapshot through some of a query's times, and stops at each snapshot between them too.
func (p *Predictor) legs(t *track, from float64, times []float64, asked []int) (legs []leg) {
	slices.SortStableFunc(asked, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
	legs = []leg{{Gap: pde.Gap{From: from}}}
	for _, at := range asked {
		for from < times[at] {
			to := min(times[at], from+max(legGaps*p.data.Gaps.Mean, (times[at]-legs[0].From)/mostLegs))
			if next, _ := slices.BinarySearch(t.Times, math.Nextafter(from, math.Inf(1))); next < len(t.Times) {
				to = min(to, t.Times[next])
			}
			to = max(to, math.Nextafter(from, math.Inf(1)))
			legs, from = append(legs, leg{Gap: t.between(from, to)}), to
		}
		legs[len(legs)-1].asked = append(legs[len(legs)-1].asked, at)
	}
	return legs
}

// goOn answers for the times that go on from one snapshot of a trial's only track.
func (p *Predictor) goOn(a *answer, t trial, filtered pass, origin int, asked []int) {
	track, width := t.envs[0][0], p.data.Shape.Width()
	if a.query.Exact {
		copy(filtered.states[origin], track.seen[origin])
		clear(filtered.variances[origin])
	}
	legs := p.legs(track, track.Times[origin], a.query.Times, asked)
	legs = t.follow(a.code.Mean, slices.Clone(filtered.states[origin]), legs, func(at int, values []float64) { copy(a.Mean[at*width:], values) })
	var variances map[int][]float64
	if !a.query.MeanOnly {
		uncertainty := floats.ScaleTo(make([]float64, t.space.Size()), max(p.Law.Dispersion, 1), filtered.variances[origin])
		variances = p.ensemble(a, t, filtered.states[origin], uncertainty, legs)
	}
	for _, leg := range legs {
		for _, at := range leg.asked {
			lead := a.query.Times[at] - track.Times[origin]
			// A field cannot be run backwards, and nothing tells where edges that have been moving go next.
			unknown := lead < 0 || track.moving && a.query.Times[at] > track.Times[len(track.Times)-1]
			a.Status[at] = model.OK
			for i := range width {
				c, mean := i/p.points(), a.Mean[at*width+i]
				if unknown || p.data.Channels[c].Far(mean) {
					a.Status[at] = model.Extrapolated
				}
				if scale := t.scales[c]; variances != nil {
					misfit := min(scale.Misfit*math.Sqrt(misfitGrowth(math.Abs(lead)/p.Law.Reach)), 2*max(p.data.Channels[c].SD(), scale.Motion))
					if unknown {
						misfit = max(misfit, scale.Motion)
					}
					a.StateSD[at*width+i] = math.Sqrt(variances[at][i] + misfit*misfit)
					a.SD[at*width+i] = math.Hypot(a.StateSD[at*width+i], math.Hypot(scale.Additive, scale.Proportional*mean))
				}
			}
		}
	}
}

// follow takes a state along some legs, in their steps if they have any, and shows visit its values at each time
// that is asked for. It returns the legs that have a solution, with their steps.
func (t trial) follow(parameters, state []float64, legs []leg, visit func(at int, values []float64)) []leg {
	solver, basis, modes := t.space.NewSolver(t.law.at(parameters)), t.space.NewBasis(), t.space.Modes()
	values, steps := make([]float64, len(t.channels)*t.points()), 1
	legs = slices.Clone(legs)
	for i, l := range legs {
		if before := slices.Clone(state); l.Span > 0 && (l.steps == 0 || !solver.Cross(state, l.Gap, l.steps)) {
			copy(state, before)
			steps = t.settle(solver, state, l.Gap, steps)
			if steps == 0 {
				return legs[:i]
			}
			legs[i].steps = steps
		}
		for c := 0; c < len(t.channels) && l.asked != nil; c++ {
			basis.Synthesise(t.of(values, c), state[c*modes:][:modes])
		}
		for _, at := range l.asked {
			visit(at, values)
		}
	}
	return legs
}

// ensemble returns, for each time that is asked for, the mean squares by which solutions from drawn starts and parameters leave the forecast.
func (p *Predictor) ensemble(a *answer, t trial, state, uncertainty []float64, legs []leg) map[int][]float64 {
	members, n, width := min(max(ensembleWork/t.stepWork(), fewestMembers), mostMembers), len(p.Means), p.data.Shape.Width()
	factor := inverse(a.code.Precision, n)
	linear.Cholesky(factor, n)
	variances, reached := map[int][]float64{}, map[int]int{}
	for _, l := range legs {
		for _, at := range l.asked {
			variances[at] = make([]float64, width)
		}
	}
	// So few members leave the variance uncertain, and a band must be as wide as Student's.
	weight := 1 / (float64(members) - 2.5)
	for member := range members {
		r, parameters, draws := random.NewKey(0, "ensemble").At(member).Rand(), slices.Clone(a.code.Mean), make([]float64, n)
		for j, parameter := range p.law.parameters {
			draws[j] = r.NormFloat64()
			parameters[j] = min(max(parameters[j]+floats.Dot(factor[j*n:][:j+1], draws[:j+1]), parameter.Lower), parameter.Upper)
		}
		t.follow(parameters, perturbed(state, uncertainty, r), legs, func(at int, values []float64) {
			reached[at]++
			for i, v := range values {
				// A member that is about to blow up says no more than that anything may happen.
				seen := p.data.Channels[i/p.points()]
				variances[at][i] += weight * min(square(v-a.Mean[at*width+i]), square(2*(seen.Max-seen.Min)))
			}
		})
	}
	for at, own := range variances {
		for i := 0; i < width && reached[at] < members; i++ {
			own[i] += weight * float64(members-reached[at]) * square(2*p.data.Channels[i/p.points()].SD())
		}
	}
	return variances
}
