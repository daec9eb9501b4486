package discovery

import (
	"slices"

	"condp/model"
)

const (
	// MostSampled and fewestSampled bound the environments of a sample, if there are so many.
	MostSampled, fewestSampled = 16, 6
	// MostValues is about how many values the winning structure is fitted to, and trialValues how many
	// each of its dozens of rivals is.
	MostValues, trialValues = 16_000, 600
)

// Sample returns the environments on which a structure is chosen: many small ones, or a few large.
func Sample(envs []Environment) []Environment {
	total := 1
	for _, env := range envs {
		total += countValues(env.Trajectories)
	}
	return trimAll(Spaced(envs, min(max(len(envs)*trialValues/total, fewestSampled), MostSampled)), MostValues)
}

// trimAll returns the environments with about so many values among them.
func trimAll(envs []Environment, values int) (trimmed []Environment) {
	for _, env := range envs {
		env.Trajectories = Trim(env.Trajectories, values/len(envs))
		trimmed = append(trimmed, env)
	}
	return trimmed
}

func countValues(env []model.Trajectory) (count int) {
	for _, t := range env {
		count += len(t.Values)
	}
	return count
}

// Trim returns trajectories from all over an environment, with about so many values in all. One that
// alone has more is thinned for as long as its steps stay small, and then cut short.
func Trim(env []model.Trajectory, values int) (kept []model.Trajectory) {
	const fewestPoints = 40 // of a trajectory that is cut
	total := countValues(env)
	if total <= values {
		return env
	}
	env = slices.DeleteFunc(slices.Clone(env), func(t model.Trajectory) bool { return len(t.Times) < 2 })
	env = Spaced(env, max(len(env)*values/total, 1))
	for _, t := range env {
		width := len(t.At(0))
		if points := max(values/width, fewestPoints); len(t.Times) > points {
			t = thin(t, min(smallSteps(t, width), (len(t.Times)+points-1)/points))
			t = t.Slice(0, min(points, len(t.Times)))
		}
		kept = append(kept, t)
	}
	return kept
}

// smallSteps returns how many gaps it takes the fastest channel to move by a good part of its spread.
func smallSteps(t model.Trajectory, width int) int {
	const goodPart = 0.5
	summary, gaps := model.Summarise(model.Shape{Channels: width}, []model.Trajectory{t}), float64(len(t.Times))
	for c, moves := range summary.Moves {
		if moves.Mean > 0 {
			gaps = min(gaps, goodPart*summary.Channels[c].SD()/moves.Mean)
		}
	}
	return max(int(gaps), 1)
}

func thin(t model.Trajectory, stride int) model.Trajectory {
	kept := t
	kept.Times, kept.Values = nil, nil
	for i := 0; i < len(t.Times); i += stride {
		kept.Times, kept.Values = append(kept.Times, t.Times[i]), append(kept.Values, t.At(i)...)
	}
	return kept
}
