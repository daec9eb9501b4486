package ude

import (
	"condp/model"
	"condp/model/sampling"
	"condp/numerics/kernels"
)

// A pass over the data solves every trajectory, so a search and the rounds that
// follow it each use about so many values at most. A network, which costs far more
// for each, gets its own pair. Adapting always uses all.
const (
	searchValues, roundValues               = 2000, 100_000
	networkSearchValues, networkRoundValues = 600, 6000
	// fewestEnvironments are sampled, if there are so many, however large each is.
	fewestEnvironments = 32
)

func (m *ude) budgets() (search, rounds int) {
	search, rounds = searchValues, roundValues
	if len(m.networks) > 0 {
		search, rounds = networkSearchValues, networkRoundValues
	}
	// One environment may be all the data, so one shard must have room for them, and for the missing values among them.
	measured := float64(m.data.Values()) / float64(m.data.Times.Count*len(m.data.Channels))
	return search, int(min(float64(rounds)*max(m.effort, 1), measured*sampling.ShardValues))
}

// small reports whether the search can see all the data, and leaves nothing to the rounds.
func (m *ude) small() bool {
	search, _ := m.budgets()
	return m.data.Values() <= search
}

// A quota says which part of the data trains.
type quota struct {
	every, sites  int // one environment in so many, which makes so many sites
	values, shots int // the most of each site
}

func (m *ude) quota() quota {
	const unevenness = 8 // an environment may have so many times the mean number of trajectories
	_, budget := m.budgets()
	envs, total, shots := m.data.Environments, m.data.Values(), m.data.Spans.Count
	s := quota{every: 1, sites: envs, values: total, shots: min(shots, unevenness*(shots/envs+1))}
	if total > budget {
		s.every = max(envs/max(budget*shots/total, fewestEnvironments), 1)
		s.sites = (envs + s.every - 1) / s.every
		s.values = budget / s.sites
		s.shots = min(s.shots, s.values+1)
	}
	return s
}

// Deal keeps an environment whole, as its own parameters are fitted where it lies.
func (m *ude) Deal(env []model.Trajectory, index, shards int) (shard int, kept []model.Trajectory) {
	s := m.quota()
	switch {
	case m.small():
		return 0, env
	case index%s.every != 0:
		return 0, nil
	}
	kept = cut(env, s.values)
	return index / s.every % shards, kept[:min(len(kept), s.shots)]
}

// cut returns trajectories from all over env that hold about so many measured values. Only one
// that alone has far more is cut short. Unlike [sampling.Trim] it never thins, as a solve costs
// by the time that it spans, and a missing value costs nothing.
func cut(env []model.Trajectory, values int) (kept []model.Trajectory) {
	const fewestPoints = 32
	total := countMeasured(env...)
	if total <= values {
		return env
	}
	for i, n := 0, max(len(env)*values/total, 1); i < n; i++ {
		traj := env[i*len(env)/n]
		points := max(len(traj.Times)*values/max(countMeasured(traj), 1), fewestPoints)
		kept = append(kept, traj.Slice(0, min(len(traj.Times), points)))
	}
	return kept
}

func countMeasured(trajectories ...model.Trajectory) (count int) {
	for _, traj := range trajectories {
		for _, v := range traj.Values {
			if kernels.Finite(v) {
				count++
			}
		}
	}
	return count
}

// searchSites returns a sample of envs that a search can afford.
func (m *ude) searchSites(envs [][]model.Trajectory) (sites []site) {
	budget, _ := m.budgets()
	total, shots := 0, 0
	for _, env := range envs {
		total, shots = total+countMeasured(env...), shots+len(env)
	}
	n, values := len(envs), total
	if total > budget {
		n = min(n, max(budget*shots/total, fewestForSpread))
		values = budget / n
	}
	for i := range n {
		sites = append(sites, m.newSite(cut(envs[i*len(envs)/n], values)))
	}
	return sites
}
