package discovery

import (
	"slices"

	"condp/internal/sampling"
	"condp/numerics/random"
)

const (
	// A sample has from fewestSampled to usuallySampled environments, if there are so many.
	fewestSampled, usuallySampled = 6, 16
	// MostSampled bounds one that takes more, as it would otherwise hold under fewestValues.
	MostSampled, fewestValues = 64, 160
	// MostValues is about how many values the winning structure is fitted to, and trialValues how many
	// each of its dozens of rivals is.
	MostValues, trialValues = 16_000, 600
)

// Sample returns the environments on which a structure is chosen: many small ones, or a few large.
func Sample(envs []Environment) []Environment {
	total := countValues(envs)
	return trimAll(pick(envs, min(max(len(envs)*trialValues/total, fewestSampled), Room(envs))), MostValues)
}

// Unit describes an environment that has a trajectory.
func (e Environment) Unit() sampling.Unit {
	u := sampling.Environment(e.Trajectories)
	u.Name = e.Name
	return u
}

// pick returns at most n of a sample's environments, which cover its covariates, doses and inputs.
func pick(envs []Environment, n int) []Environment {
	return sampling.Pick(random.NewKey(0, "subsample"), envs, n, Environment.Unit)
}

// Room returns the most environments like these that a sample takes.
func Room(envs []Environment) int {
	return min(max(len(envs)*fewestValues/countValues(envs), usuallySampled), MostSampled)
}

// countValues returns one more than the environments have, to divide by.
func countValues(envs []Environment) int {
	total := 1
	for _, env := range envs {
		total += sampling.Count(env.Trajectories)
	}
	return total
}

// trimAll returns the environments with about so many values among them.
func trimAll(envs []Environment, values int) (trimmed []Environment) {
	for _, env := range envs {
		env.Trajectories = sampling.Trim(env.Trajectories, values/len(envs))
		trimmed = append(trimmed, env)
	}
	return trimmed
}

// fromFirstMeasurements drops the doses before each trajectory's first measurement. An unknown
// start can stand in for those, and the evidence would favour any law that forgets it by then.
func fromFirstMeasurements(envs []Environment) []Environment {
	envs = slices.Clone(envs)
	for i, env := range envs {
		envs[i].Trajectories = nil
		for _, t := range env.Trajectories {
			earlier, _ := slices.BinarySearch(t.DoseTimes, t.Times[0])
			t.DoseTimes, t.Doses = t.DoseTimes[earlier:], t.Doses[earlier:]
			envs[i].Trajectories = append(envs[i].Trajectories, t)
		}
	}
	return envs
}
