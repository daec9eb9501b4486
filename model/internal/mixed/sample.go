package mixed

import (
	"fmt"
	"slices"
	"strings"

	"condp/internal/sampling"
	"condp/model"
)

const (
	// The candidates learn from so many environments and values at most: a few dozen weights need no more.
	sampleEnvironments, sampleValues = 200, 3000
	// eventsForValue is how many doses and changes of input the sample affords, each of which costs a step.
	eventsForValue = 3
)

// sampleSize returns how many environments are in the sample, and how many values of each.
func (m *sizer) sampleSize() (environments, values int) {
	const fewestEnvironments = 12
	all := m.data.Environments
	each := float64(m.data.Times.Count*len(m.channels)) / float64(max(all, m.data.Described))
	environments = min(all, sampleEnvironments, max(int(sampleValues/each), fewestEnvironments))
	if each*float64(environments) <= sampleValues { // some may have more than their share, as others have less
		return environments, sampleValues
	}
	return environments, sampleValues / environments
}

// Limit makes the sizer a [model.Limited]. Beside an incumbent, the libraries may never be tried.
func (m *sizer) Limit() string {
	environments, _ := m.sampleSize()
	if m.incumbent != nil || environments == m.data.Environments && m.data.Times.Count*len(m.channels) <= sampleValues {
		return ""
	}
	return fmt.Sprintf("Libraries of terms learn from about %d values at most, of a random %d of the %d environments. Each code is fitted to all its data.",
		sampleValues, environments, max(m.data.Environments, m.data.Described))
}

// Sample keeps many environments whole, if it can, and else a part of each of a few. The lowest numbers are a random sample.
func (m *sizer) Sample(env []model.Trajectory, index int) (kept []model.Trajectory, shards int) {
	environments, values := m.sampleSize()
	if index >= environments {
		return nil, 0
	}
	var measured []model.Trajectory
	for _, t := range env {
		if t = t.Measured(); len(t.Times) > 0 {
			measured = append(measured, t)
		}
	}
	env = sampling.Trim(measured, values)
	for _, t := range env {
		if len(t.DoseTimes)+len(t.InputTimes) <= eventsForValue*values/len(env) {
			kept = append(kept, t)
		} else {
			kept = append(kept, pieces(t)...)
		}
	}
	return kept, crew
}

// resumed ends the name of a piece that does not begin at its recording's start.
const resumed = "\x00resumed"

func isResumed(t model.Trajectory) bool { return strings.HasSuffix(t.Name, resumed) }

// pieces cuts a trajectory at each gap that has far more doses and changes of input than the others, as sampling leaves them.
func pieces(t model.Trajectory) (all []model.Trajectory) {
	const farMore = 10
	events := make([]int, len(t.Times))
	for _, times := range [][]float64{t.DoseTimes, t.InputTimes} {
		for _, time := range times {
			if i, _ := slices.BinarySearch(t.Times, time); 0 < i && i < len(events) {
				events[i]++
			}
		}
	}
	most, from := farMore*(1+slices.Sorted(slices.Values(events))[len(events)/2]), 0
	for i := 1; i <= len(events); i++ {
		if i < len(events) && events[i] <= most {
			continue
		}
		piece := t.Slice(from, i)
		if from > 0 {
			piece.Start, piece.Name = piece.Times[0], fmt.Sprint(t.Name, " ", from, resumed)
		}
		all, from = append(all, piece), i
	}
	return all
}
