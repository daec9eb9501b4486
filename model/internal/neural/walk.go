package neural

import (
	"math"
	"slices"

	"condp/model/internal/filter"
)

const (
	// maxWalkSteps bounds the work on one forecast. Times beyond it fail.
	maxWalkSteps = 1 << 20
	// runaway is the standardised size, over the largest in training, at which a
	// solution counts as diverged. The field is clipped, so it never overflows.
	runaway = 1e3
)

// A walk integrates from one node of a track through some of the times asked for.
type walk struct {
	filter.Leg
	*answer
	node        int
	stops       []int // numbers of the times, nearest first
	origin, now float64
	covariance  []float64
	// The process noise enters the covariance once in each mean gap, wherever the stops
	// are, so that a band does not depend on them.
	injections int
	// A bridge ends on the next node. It keeps its states at the stops, and then
	// spreads its miss of that node over them.
	bridge bool
	passed [][]float32
}

// planWalks appends the walks that reach all of a's times: back from the first
// node, across each gap, and on from the last.
func (p *predictor) planWalks(walks []*walk, a *answer) []*walk {
	times, variances := a.track.Times, make([]float64, p.Width())
	for order := a.order; len(order) > 0; {
		next, _ := slices.BinarySearch(times, math.Nextafter(a.times[order[0]], math.Inf(1)))
		k := max(next-1, 0)
		node := a.track.Nodes[k]
		if times[k] == a.times[order[0]] {
			if a.meanOnly {
				variances = nil
			} else {
				p.variances(variances, a, node.Covariance, node.Sensitivity)
			}
			p.record(a, order[0], node.State, variances)
			order = order[1:]
			continue
		}
		n := slices.IndexFunc(order, func(i int) bool { return next < len(times) && a.times[i] >= times[next] })
		if n < 0 {
			n = len(order)
		}
		w := &walk{
			Leg:    filter.Leg{State: slices.Clone(node.State), Control: a.track.Control, Sensitivity: slices.Clone(node.Sensitivity)},
			answer: a, node: k, stops: slices.Clone(order[:n]), origin: times[k], now: times[k],
			covariance: slices.Clone(node.Covariance), bridge: next > 0 && next < len(times),
		}
		order = order[n:]
		if w.bridge && times[next]-times[k] > p.filter.Horizon {
			w.bridge = false // the filter has not tied its ends together
		}
		if next == 0 {
			slices.Reverse(w.stops)
		}
		if !a.meanOnly && p.filter.Coupled() {
			w.Transition = make([]float32, len(w.covariance))
		}
		walks = append(walks, w)
	}
	return walks
}

// walk takes all walks to their ends, in step with each other.
func (p *predictor) walk(walks []*walk) {
	var legs []*filter.Leg
	variances := make([]float64, p.Width())
	for len(walks) > 0 {
		legs = legs[:0]
		for _, w := range walks {
			goal := p.goal(w)
			w.Span, w.now, legs = goal-w.now, goal, append(legs, &w.Leg)
		}
		p.Advance(legs)
		walks = slices.DeleteFunc(walks, func(w *walk) bool {
			if slices.ContainsFunc(w.State, func(v float32) bool { return !(math.Abs(float64(v)) < runaway*(1+p.Reach)) }) {
				return true
			}
			p.filter.Carry(w.covariance, w.Transition)
			if w.bridge {
				return p.cross(w, variances)
			}
			return p.pass(w, variances)
		})
	}
}

// goal returns the time of a walk's next halt.
func (p *predictor) goal(w *walk) float64 {
	if w.bridge {
		if len(w.passed) == len(w.stops) {
			return w.track.Times[w.node+1]
		}
		return w.times[w.stops[len(w.passed)]]
	}
	stop := w.times[w.stops[0]]
	if distance := float64(w.injections+1) * p.Gap; distance < math.Abs(stop-w.origin)-p.Gap/1e6 {
		return w.origin + math.Copysign(distance, stop-w.origin)
	}
	return stop
}

// pass handles a halt of a walk that leaves the track, and reports whether it ends.
func (p *predictor) pass(w *walk, variances []float64) bool {
	pending := math.Abs(w.now-w.origin) - float64(w.injections)*p.Gap
	if pending > p.Gap-p.Gap/1e6 {
		p.filter.AddProcessNoise(w.covariance, pending)
		w.injections, pending = w.injections+1, 0
	}
	for ; len(w.stops) > 0 && w.times[w.stops[0]] == w.now; w.stops = w.stops[1:] {
		if w.meanOnly {
			variances = nil
		} else {
			p.variances(variances, w.answer, w.covariance, w.Sensitivity)
			for i, processNoise := range p.filter.Process {
				variances[i] += processNoise * max(pending, 0)
			}
		}
		p.record(w.answer, w.stops[0], w.State, variances)
	}
	return len(w.stops) == 0 || math.Abs(w.times[w.stops[0]]-w.origin) > maxWalkSteps*p.job.step
}

// cross handles a halt of a bridge, and reports whether it ends. Between two
// nodes, the process noise and the control's effect are taken for a Brownian bridge.
func (p *predictor) cross(w *walk, variances []float64) bool {
	if len(w.passed) < len(w.stops) {
		w.passed = append(w.passed, slices.Clone(w.State))
		return false
	}
	from, to, span := w.track.Nodes[w.node], w.track.Nodes[w.node+1], w.now-w.origin
	var first, last, free []float64
	if w.meanOnly {
		variances = nil
	} else {
		first, last, free = make([]float64, p.Width()), make([]float64, p.Width()), make([]float64, p.Width())
		p.variances(first, w.answer, from.Covariance, from.Sensitivity)
		p.variances(last, w.answer, to.Covariance, to.Sensitivity)
		p.variances(free, w.answer, w.covariance, w.Sensitivity)
	}
	for i, state := range w.passed {
		share := (w.times[w.stops[i]] - w.origin) / span
		for j := range state {
			state[j] += float32(share) * (to.State[j] - w.State[j])
		}
		for j := range variances {
			variances[j] = (1-share)*first[j] + share*last[j] + share*(1-share)*(p.filter.Process[j]*span+max(free[j]-first[j], 0))
		}
		p.record(w.answer, w.stops[i], state, variances)
	}
	return true
}
