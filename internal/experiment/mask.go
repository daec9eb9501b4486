package experiment

import (
	"math"
	"slices"

	"condp/internal/dataset"
	"condp/schemas/table"
)

// divide parts some recordings into what a model may see, and the targets.
func (e Experiment) divide(s *Simulation, part int, recordings []dataset.Trajectory) {
	g, _ := e.part(part)
	dropped, ratio := e.dropped(), e.Spec.Mask.TestRatio
	if e.Task(part) == table.Transductive {
		ratio = e.Spec.Mask.TrainRatio
	}
	for i, t := range recordings {
		seen := e.Spec.Sampling.Points + 1 // the context half, and t₀
		values := seen * e.Layout.Width()
		switch {
		case dropped[t.Env]:
		case i%(g.Trajectories+g.TestTrajectories) < g.Trajectories:
			if e.Spec.Sampling.Horizon > 0 {
				t.Times, t.Values = t.Times[:seen], t.Values[:values]
			}
			s.Learnt = append(s.Learnt, e.mask(t, ratio))
		default:
			s.Targets = append(s.Targets, dataset.Target{
				Task: e.Task(part), Env: t.Env, Name: t.Name, T0: t.Times[seen-1], Times: t.Times[seen:], Truth: t.Values[values:],
			})
			t.Times, t.Values = t.Times[:seen], t.Values[:values]
			s.Tests = append(s.Tests, e.shorten(e.mask(t, e.Spec.Mask.TestRatio), t.Times))
		}
	}
}

// mask returns what is seen of t at a ratio ρ. Every draw is keyed by its point,
// so a sparser mask keeps a subset of a denser one's points, with the same noise.
func (e Experiment) mask(t dataset.Trajectory, ratio float64) dataset.Trajectory {
	m, width, points := e.Spec.Mask, e.Layout.Width(), e.Layout.Grid.Points()
	keep, channels, noise := e.key("keep", t).Rand(), e.key("drop channels", t), e.key("noise", t)
	inRun, sds := e.runs(t), e.noise(t)
	seen := dataset.Trajectory{Env: t.Env, Name: t.Name}
	for i, time := range t.Times {
		pinned := i%e.Spec.Sampling.Points == 0 // the first time, and t₀
		if kept := keep.Float64() < ratio && !inRun[i]; !kept && !pinned {
			continue
		}
		state, left := slices.Clone(t.Values[i*width:][:width]), len(e.Layout.Channels)
		if m.Noise > 0 || m.RelativeNoise > 0 {
			rng := noise.At(i).Rand()
			for j := range state {
				state[j] += sds[j/points] * rng.NormFloat64()
			}
		}
		for c := range e.Layout.Channels {
			if !pinned && m.DropChannels > 0 && channels.At(i).At(c).Rand().Float64() < m.DropChannels {
				for j := range points {
					state[c*points+j] = math.NaN()
				}
				left--
			}
		}
		if left > 0 {
			seen.Times, seen.Values = append(seen.Times, time), append(seen.Values, state...)
		}
	}
	return seen
}

// noise returns the standard deviation of each channel's noise in t.
func (e Experiment) noise(t dataset.Trajectory) []float64 {
	m, points := e.Spec.Mask, e.Layout.Grid.Points()
	sds := slices.Repeat([]float64{m.Noise}, len(e.Layout.Channels))
	if m.RelativeNoise > 0 {
		for i, v := range t.Values {
			sds[i/points%len(sds)] += m.RelativeNoise * math.Abs(v) / float64(len(t.Times)*points)
		}
	}
	return sds
}

// shorten cuts a masked context down to the spec's size, given all its times up to t₀.
func (e Experiment) shorten(t dataset.Trajectory, times []float64) dataset.Trajectory {
	if size := e.Spec.Mask.Context; size > 0 {
		first, _ := slices.BinarySearch(t.Times, times[len(times)-1-size])
		t.Times, t.Values = t.Times[first:], t.Values[first*e.Layout.Width():]
	}
	return t
}

// runs marks the points of t that fall in a dropped run. Runs may overlap.
func (e Experiment) runs(t dataset.Trajectory) []bool {
	inRun, rng := make([]bool, len(t.Times)), e.key("drop runs", t).Rand()
	length := min(e.Spec.Mask.RunLength, len(inRun))
	for range e.Spec.Mask.DropRuns {
		from := rng.IntN(len(inRun) - length + 1)
		for i := range length {
			inRun[from+i] = true
		}
	}
	return inRun
}
