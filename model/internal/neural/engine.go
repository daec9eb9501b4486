package neural

import (
	"math"
	"slices"

	"condp/internal/pool"
	"condp/model/internal/filter"
)

// An engine filters tracks under the model. It serves one goroutine.
type engine struct {
	*process
	filter   filter.Filter
	solvers  *pool.Team[solver]
	job      job
	pruned   job            // as the solvers get it
	predicts bool           // it serves a predictor, and not a training
	trusted  float64        // see [vector.trustedReach]; zero in training
	spare    []filter.Track // lends its nodes and rows to the tracks of a group
}

func newEngine(m *process) *engine {
	e := &engine{process: m, solvers: pool.NewTeam(m.backbone.newSolver)}
	e.filter = filter.Filter{Width: m.Width(), Block: m.Width(), Measurement: make([]float64, m.Width()), Process: make([]float64, m.Width())}
	if m.Space.IsField() {
		e.filter.Block = 1
	}
	return e
}

// An outlook is how far back the filter looks for a state.
type outlook uint8

const (
	// nearsighted takes measurements as exact unless their noise rivals the misfit.
	// That loses little, and is several times faster.
	nearsighted outlook = iota
	// probing never takes them as exact, and so can tell noise from misfit.
	probing
	// farsighted trusts the field over several gaps. A lasting misfit does more
	// harm to a forecast than the likelihood, which takes it for white, can see.
	farsighted
)

// use readies the engine for j.
func (e *engine) use(j job) {
	const farNoise, farProcess = 2, 0.06 // in units of the misfit: a memory of about six gaps
	const exactShare = 0.7
	j.step, j.trusted, j.folds = float64(j.weights[e.step.Offset]), e.trusted, !e.predicts && !j.byControl
	e.pruned = e.backbone.prune(j)
	e.job, e.filter.Exact, e.filter.Params, e.filter.KeepSensitivity = j, j.outlook == nearsighted, len(j.effective), false
	e.filter.Horizon = maxSteps * j.step
	if j.byControl {
		e.filter.Params = e.codeSize
	}
	if j.byDraws {
		e.filter.Params += e.draws.Rows
	}
	points, worst := e.Space.Points(), 0.0 // a misfit soon spreads to the other channels
	for c := range e.Space.Channels {
		_, processNoise := e.noise(j.weights, c)
		worst = max(worst, processNoise*e.Gap)
	}
	for c := range e.States {
		measurement, processNoise := e.noise(j.weights, c)
		e.filter.Exact = e.filter.Exact && measurement < exactShare*worst
		if j.outlook == farsighted {
			measurement, processNoise = measurement+farNoise*processNoise*e.Gap, farProcess*processNoise
		}
		for i := c * points; i < (c+1)*points; i++ {
			e.filter.Measurement[i], e.filter.Process[i] = measurement, processNoise
		}
	}
}

// Advance makes the engine the filter's dynamics.
func (e *engine) Advance(legs []*filter.Leg) { e.advance(legs, e.pruned) }

// advance solves legs in batches, which idle cores share.
func (e *engine) advance(legs []*filter.Leg, j job) {
	// Legs of as many steps waste none on each other. Where that is all of them, they stay in their order.
	steps := func(leg *filter.Leg) int { return newSpan(leg.Span, j.step).Steps }
	slices.SortFunc(legs, func(a, b *filter.Leg) int { return steps(b) - steps(a) })
	lanes := e.lanes()
	e.solvers.Spread(e.batches(len(legs)), func(s solver, i int) { s.advance(legs[i*lanes:min((i+1)*lanes, len(legs))], j) })
}

// run filters tracks in groups, so that memory stays bounded, and calls visit
// with each group. A track's nodes and rows are valid during that call only.
func (e *engine) run(tracks []*filter.Track, visit func(first int, group []*filter.Track)) {
	const groupValues = 1 << 23
	for first := 0; first < len(tracks); {
		end, values := first, 0
		for ; end < len(tracks) && values < groupValues; end++ {
			values += len(tracks[end].Values) * (e.filter.Params + 4*e.filter.Block + 8)
		}
		group := tracks[first:end]
		for len(e.spare) < len(group) {
			e.spare = append(e.spare, filter.Track{})
		}
		for i, t := range group {
			t.Nodes, t.Rows = e.spare[i].Nodes, e.spare[i].Rows
		}
		e.filter.Run(e, group)
		visit(first, group)
		for i, t := range group {
			e.spare[i].Nodes, e.spare[i].Rows, t.Nodes, t.Rows = t.Nodes, t.Rows, nil, nil
		}
		first = end
	}
}

// deviations returns the standard deviations in one of the filter's covariances.
func (e *engine) deviations(covariance []float64) []float32 {
	sds := make([]float32, e.Width())
	for i := range sds {
		sds[i] = float32(math.Sqrt(max(covariance[e.filter.Diagonal(i)], 0)))
	}
	return sds
}
