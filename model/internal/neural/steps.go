package neural

import (
	"fmt"
	"math"
	"slices"

	"condp/internal/ode"
	"condp/model"
	"condp/model/internal/filter"
)

const (
	// stepTolerance is the solver's allowed share of the misfit's variance.
	stepTolerance = 0.03
	stepShrink    = 0.7
	// roughShare is the part of the steps with which a rough fit starts: three shortenings make up the rest.
	roughShare = stepShrink * stepShrink * stepShrink
	// maxStepsInGap limits the steps over a mean gap, and maxSteps those over any
	// one span, which the filter does not cross if it needs more.
	maxStepsInGap = 256
	maxSteps      = 16 * maxStepsInGap
	// stepSums is the length of the evidence on the step: a sum and a count.
	stepSums = 2
)

// startStep is the longest step that a trained field may have.
func (m *process) startStep() float32 { return float32(min(m.Gap, 1) / startSteps) }

func newSpan(length, step float64) ode.Span {
	return ode.NewSpan(0, length, max(step, math.Abs(length)/maxSteps))
}

// weighStep solves the filtered tracks' gaps with the model's step, times its
// margin, and with half of that. It adds their differences, in units of the
// noise, to sums.
func (e *engine) weighStep(sums []float64, tracks []*filter.Track) {
	const maxTerm = 100
	var coarse, fine []filter.Leg
	for _, t := range tracks {
		for k := range len(t.Times) - 1 {
			leg := filter.Leg{State: slices.Clone(t.Nodes[k].State), Control: t.Control, Span: t.Times[k+1] - t.Times[k]}
			coarse = append(coarse, leg)
			leg.State = slices.Clone(leg.State)
			fine = append(fine, leg)
		}
	}
	j := e.backbone.prune(job{weights: e.job.weights, step: e.job.step * e.recipe.stepMargin, folds: true})
	e.advance(pointers(coarse), j)
	j.step /= 2
	e.advance(pointers(fine), j)
	for i, leg := range coarse {
		for k, v := range leg.State {
			difference := float64(v - fine[i].State[k])
			square := difference * difference / (e.filter.Measurement[k] + max(e.filter.Process[k], e.recipe.solverFloor/e.Gap)*leg.Span)
			// A bound on each term keeps a few wild gaps from slowing all others.
			if !(square < maxTerm) {
				square = maxTerm
			}
			sums[0], sums[1] = sums[0]+square, sums[1]+1
		}
	}
}

// probeStep is weighStep on a sample of w, whose long gaps may show what the
// gaps that are fitted do not.
func (e *engine) probeStep(sums []float64, w windows, p model.Params) {
	e.loss(w.fixedSample(e.recipe.probeGaps), p, func(_ int, group []*filter.Track) { e.weighStep(sums, group) })
}

// reviseStep shortens the step if the solver's error shows in the misfit.
func (m *process) reviseStep(weights []float32, sums []float64) error {
	step, share := &weights[m.step.Offset], sums[0]/max(sums[1], 1)
	switch {
	case share <= stepTolerance:
	case m.Gap/float64(*step*stepShrink) <= maxStepsInGap:
		*step *= stepShrink
	case share > 10*stepTolerance:
		return fmt.Errorf("%w of %d in a gap between measurements; measure more often, or leave out the fastest channel", ode.ErrMaxSteps, maxStepsInGap)
	}
	return nil
}

func pointers[T any](values []T) []*T {
	all := make([]*T, len(values))
	for i := range values {
		all[i] = &values[i]
	}
	return all
}
