package selection

import (
	"fmt"
	"slices"
	"strings"

	"condp/internal/sampling"
	"condp/model"
)

const (
	// The candidates are compared on so many environments and values at most: a few dozen weights need no more.
	sampleEnvironments, sampleValues = 200, 3000
	// The winners are refitted to so many. Each environment's unknowns travel with every round, which bounds their number.
	refitEnvironments, refitValues = 50_000, 1_000_000
	// A learner has room for so many environments, and so many values, missing ones included, of which one environment may
	// have a share. Its training draws about that many.
	learnerEnvironments, learnerValues, learnerShare = 200_000, sampling.ShardValues, 16
	// eventsForValue is how many doses and changes of input the sample affords, each of which costs a step.
	eventsForValue = 3
)

// narrowChannels is the most for which a library has room for all products of two.
const narrowChannels = 5

// IsWide reports whether data have so many channels that a law's terms must be screened. Their sample then grows with the
// channels, as each has terms of its own to find, and the refit and the trials shrink, as each value costs more.
func IsWide(data model.Summary) bool { return data.Shape.Channels > narrowChannels }

// A sampleSize counts the environments that are in the sample and those in the refit, and the most values of each.
// Both see an environment alike, so that the trials' verdict and their bands hold after the refit.
// A learner takes the first so many whole. Any judges follow the sample, and take the place of its folds.
type sampleSize struct{ environments, refitted, values, learnt, judges int }

func (m *selector) sampleSize() sampleSize {
	const fewestEnvironments = 12
	all := sampling.Population(m.data)
	each := float64(m.data.Times.Count*len(m.data.Channels)) / float64(all)
	widening := max(float64(len(m.data.Channels))/narrowChannels, 1)
	values := widening * sampleValues
	size := sampleSize{environments: min(all, sampleEnvironments, max(int(values/each), fewestEnvironments)), values: int(values)}
	if each*float64(size.environments) > values { // otherwise some may have more than their share, as others have less
		size.values /= size.environments
	}
	size.refitted = min(all, refitEnvironments, int(refitValues/widening/min(each, float64(size.values))))
	if m.Learner != nil {
		size.learnt = min(all, learnerEnvironments, int(learnerValues/min(each, learnerValues/learnerShare)))
		// A few environments may all be easy ones, on which a rough law does as well as any.
		const share, fewestJudges, wanted = 8, 24, 64
		if judges := min(all/share, max(wanted, size.environments), size.learnt-size.environments); judges >= max(fewestJudges, size.environments/2) {
			size.judges = judges
		}
	}
	return size
}

// Limit says what Sample leaves out, if anything.
func (m *selector) Limit(int) string {
	size, all := m.sampleSize(), sampling.Population(m.data)
	var limits []string
	add := func(who string, environments, values int) {
		trimmed, which := m.data.Times.Count*len(m.data.Channels) > values*all, "each environment"
		if environments < all {
			which = fmt.Sprintf("a random %d of the %d environments", environments, all)
		}
		if trimmed {
			which = fmt.Sprintf("about %d values of %s", values, which)
		}
		if trimmed || environments < all {
			limits = append(limits, who+" from "+which+".")
		}
	}
	if m.Candidates != nil {
		add("Libraries of terms learn", size.refitted, size.values)
	}
	if m.Learner != nil {
		add("The latent field learns", size.learnt, learnerValues/learnerShare)
	}
	if m.Series != nil {
		environments, rows := m.Series.Room()
		add("The series model learns", environments, rows*len(m.data.Channels))
	}
	if limits == nil {
		return ""
	}
	if m.Pretrained != nil && !m.PretrainedWaits {
		limits = slices.Insert(limits, 0, "The neural field is tried first.")
	}
	if m.Law != nil {
		limits = slices.Insert(limits, 0, "If one law leaves only noise, nothing else is fitted.")
	}
	if m.Series != nil && m.Series.Dated() {
		limits = slices.Insert(limits, 0, "If the data follow the calendar, only the series model is fitted.")
	}
	return strings.Join(limits, " ") + " Each code is fitted to all its data."
}

// Sample keeps as much of an environment as any stage needs. The lowest numbers are a random sample, which each shard of a round needs.
func (m *selector) Sample(env []model.Trajectory, index int) (kept []model.Trajectory, copies int) {
	size := m.sampleSize()
	for _, t := range env {
		t = t.Measured()
		if len(t.Times) > 0 {
			kept = append(kept, t)
		}
	}
	series := slices.Concat(m.seriesSample(kept, index), m.lawSample(kept))
	if index >= max(size.refitted, size.learnt) {
		return series, min(len(series), 1)
	}
	if index < size.learnt {
		size.values = learnerValues / learnerShare
	}
	copies = 1
	if index < size.environments+size.judges {
		copies = candidatesInRound
	}
	return slices.Concat(sampling.Trim(kept, size.values), series), copies
}

// trimmed returns the environments of some windows that have the numbers from one up to another, with about so many values each.
func (m *selector) trimmed(windows []model.Window, from, to, values int) (kept []model.Window) {
	windows = slices.DeleteFunc(slices.Clone(windows), func(w model.Window) bool { return w.Index < from || w.Index >= to })
	envs, numbers := sampling.Environments(windows)
	for k, env := range envs {
		if m.Learner != nil { // as Sample has not
			env = sampling.Trim(env, values)
		}
		for _, t := range env {
			pieces := []model.Trajectory{t}
			if len(t.DoseTimes)+len(t.InputTimes) > eventsForValue*values/len(env) {
				pieces = sampling.Pieces(t)
			}
			for _, piece := range pieces {
				kept = append(kept, model.Window{Trajectory: piece, Index: numbers[k]})
			}
		}
	}
	return kept
}

// owned leaves each environment of the sample to one of the shards that hold it.
func owned(windows []model.Window) []model.Window {
	return slices.DeleteFunc(slices.Clone(windows), func(w model.Window) bool { return w.Index%w.Replica.Of != w.Replica.Number })
}

// sample returns the sample and the judges among a shard's windows. They are empty if that holds no copy.
func (m *selector) sample(windows []model.Window) (s, judges *Sample) {
	const longer = 4 // than the sample's environments, so that far targets count too
	size := m.sampleSize()
	s, judges = new(Sample), new(Sample)
	s.Environments, s.Numbers = sampling.Environments(m.trimmed(windows, 0, size.environments, size.values))
	judges.Environments, judges.Numbers = sampling.Environments(m.trimmed(windows, size.environments, size.environments+size.judges, longer*size.values))
	return s, judges
}
