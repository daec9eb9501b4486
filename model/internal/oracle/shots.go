package oracle

import (
	"math"
	"slices"

	"condp/model"
)

// leastState is the smallest start of a state of numbers, as a share of the
// data's spread. Those are all populations or concentrations, whose equations
// blow up when noise makes one negative.
const leastState = 1e-6

// A shot is a stretch of measurements that one solve from its first time explains.
type shot struct {
	model.Trajectory
	start []float64
	free  bool // the start is an unknown, and this is its first guess
}

func (s shot) span() float64 { return s.Times[len(s.Times)-1] - s.Times[0] }

// restarts reports whether traj is best solved from one measurement to the next:
// when they are exact, or when a state has too many values to fit.
func (p *predictor) restarts(traj model.Trajectory) bool {
	return p.data.Shape.IsField() || p.noise <= exactNoise*p.spread && complete(traj.At(0))
}

// hops cuts traj into shots that each start from a measurement: the first, and
// then every one that lacks no value. The last may be a single point.
func (p *predictor) hops(traj model.Trajectory) (shots []shot) {
	from := 0
	for k := 1; k < len(traj.Times); k++ {
		if complete(traj.At(k)) {
			shots, from = append(shots, shot{Trajectory: traj.Slice(from, k+1), start: p.guess(traj.Slice(from, k+1))}), k
		}
	}
	rest := traj.Slice(from, len(traj.Times))
	return append(shots, shot{Trajectory: rest, start: p.guess(rest)})
}

// shots returns the shots whose fit is the best that trajectories allow.
func (p *predictor) shots(trajectories []model.Trajectory) (shots []shot) {
	for _, traj := range trajectories {
		if p.restarts(traj) {
			shots = append(shots, p.hops(traj)...)
		} else {
			shots = append(shots, shot{traj, p.guess(traj), true})
		}
	}
	return shots
}

// guess returns each value's earliest measurement, or else its channel's mean.
func (p *predictor) guess(traj model.Trajectory) []float64 {
	state := slices.Clone(traj.At(0))
	for i := range state {
		for k := 1; k < len(traj.Times) && math.IsNaN(state[i]); k++ {
			state[i] = traj.At(k)[i]
		}
		if math.IsNaN(state[i]) {
			state[i] = p.data.Channels[i/p.data.Shape.Points()].Mean
		}
		if !p.data.Shape.IsField() && state[i] <= 0 {
			state[i] = max(leastState*p.spread, p.noise/4)
		}
	}
	return state
}

func complete(state []float64) bool { return !slices.ContainsFunc(state, math.IsNaN) }
