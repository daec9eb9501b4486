package discovery

import "condp/model/sampling"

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
		total += sampling.Count(env.Trajectories)
	}
	return trimAll(sampling.Spaced(envs, min(max(len(envs)*trialValues/total, fewestSampled), MostSampled)), MostValues)
}

// trimAll returns the environments with about so many values among them.
func trimAll(envs []Environment, values int) (trimmed []Environment) {
	for _, env := range envs {
		env.Trajectories = sampling.Trim(env.Trajectories, values/len(envs))
		trimmed = append(trimmed, env)
	}
	return trimmed
}
