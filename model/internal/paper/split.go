package paper

import (
	"math/rand/v2"

	"condp/model"
	"condp/model/internal/attention"
	"condp/model/internal/filter"
)

// A split is a trajectory divided into a context, from point first to point t0,
// and targets, from t0 up to end.
type split struct {
	attention.Context
	track          *filter.Track
	env            int
	first, t0, end int
}

// whole returns a trajectory that is all context. It must have a measurement.
func (m *variant) whole(traj model.Trajectory, env int) split {
	t := m.Track(traj)
	return split{Context: m.Context(t), track: t, env: env, t0: len(t.Times) - 1, end: len(t.Times)}
}

// context, targets and around return stretches of points. The last has as much on either side of the targets as an encoder reads.
func (s split) context() (from, to int) { return s.first, s.t0 + 1 }
func (s split) targets() (from, to int) { return s.t0, s.end }
func (s split) around() (from, to int) {
	return s.first, max(s.end, min(s.first+attention.ContextSize, len(s.Times)))
}

// splitAt returns s with t₀ at the given point. The targets reach to the
// horizon, and to the next point unless that is too far to solve.
func (m *variant) splitAt(s split, t0 int, horizon float64) split {
	s.t0, s.end = t0, t0+1
	if s.end < len(s.Times) {
		horizon = min(max(horizon, s.Times[s.end]-s.Times[t0]), maxHorizonSteps*m.step)
	}
	for s.end < len(s.Times) && s.Times[s.end]-s.Times[t0] <= horizon {
		s.end++
	}
	return s
}

// drawSplits fills dst from trajectories of two points or more. The paper always
// splits in the middle; moving t₀ and the context's start gives the encoders many
// times as many examples.
func (m *variant) drawSplits(dst, from []split, horizon float64, r *rand.Rand) {
	for i := range dst {
		s := from[r.IntN(len(from))]
		gaps := len(s.Times) - 1
		dst[i] = m.splitAt(s, (r.IntN(gaps)+r.IntN(gaps+1))/2, horizon)
		dst[i].first = r.IntN(dst[i].t0/2 + 1)
	}
}
