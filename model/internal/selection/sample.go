package selection

import (
	"fmt"

	"condp/internal/sampling"
	"condp/model"
)

const (
	// The candidates are compared on so many environments and values at most: a few dozen weights need no more.
	sampleEnvironments, sampleValues = 200, 3000
	// The winners are refitted to so many. Each environment's unknowns travel with every round, which bounds their number.
	refitEnvironments, refitValues = 50_000, 1_000_000
	// eventsForValue is how many doses and changes of input the sample affords, each of which costs a step.
	eventsForValue = 3
)

// A sampleSize counts the environments that are in the sample and those in the refit, and the most values of each.
// Both see an environment alike, so that the trials' verdict and their bands hold after the refit.
type sampleSize struct{ environments, refitted, values int }

func (m *selector) sampleSize() sampleSize {
	const fewestEnvironments = 12
	all := m.data.Environments
	each := float64(m.data.Times.Count*len(m.data.Channels)) / float64(max(all, m.data.Described))
	size := sampleSize{environments: min(all, sampleEnvironments, max(int(sampleValues/each), fewestEnvironments)), values: sampleValues}
	if each*float64(size.environments) > sampleValues { // otherwise some may have more than their share, as others have less
		size.values /= size.environments
	}
	size.refitted = min(all, refitEnvironments, int(refitValues/min(each, float64(size.values))))
	return size
}

// Limit says what Sample leaves out, if anything. Beside a pretrained model, the candidates may never be tried.
func (m *selector) Limit(int) string {
	size := m.sampleSize()
	trimmed := m.data.Times.Count*len(m.data.Channels) > size.values*m.data.Environments
	if m.pretrained != nil || size.refitted == m.data.Environments && !trimmed {
		return ""
	}
	which := "each environment"
	if size.refitted < m.data.Environments {
		which = fmt.Sprintf("a random %d of the %d environments", size.refitted, m.data.Environments)
	}
	if trimmed {
		which = fmt.Sprintf("about %d values of %s", size.values, which)
	}
	return "Libraries of terms learn from " + which + ". Each code is fitted to all its data."
}

// Sample keeps an environment whole if it can. The lowest numbers are a random sample, which each shard of a round needs.
func (m *selector) Sample(env []model.Trajectory, index int) (kept []model.Trajectory, copies int) {
	size := m.sampleSize()
	if index >= size.refitted {
		return nil, 0
	}
	var measured []model.Trajectory
	for _, t := range env {
		if t = t.Measured(); len(t.Times) > 0 {
			measured = append(measured, t)
		}
	}
	env = sampling.Trim(measured, size.values)
	for _, t := range env {
		if len(t.DoseTimes)+len(t.InputTimes) <= eventsForValue*size.values/len(env) {
			kept = append(kept, t)
		} else {
			kept = append(kept, sampling.Pieces(t)...)
		}
	}
	if index < size.environments {
		return kept, formsInRound
	}
	return kept, 1
}
