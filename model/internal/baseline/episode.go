package baseline

import (
	"math"
	"slices"

	"condp/model"
	"condp/model/internal/flat"
)

// A track is a trajectory in the model's units. Its times count from the first.
type track struct {
	env    int
	times  []float64
	states [][]float32
}

func (m *learner) track(traj model.Trajectory, env int) track {
	t, points := track{env: env}, m.shape.Points()
	for i, time := range traj.Times {
		state := make([]float32, m.shape.Width())
		for j, v := range traj.At(i) {
			state[j] = float32((v - m.Mean[j/points]) / m.SD[j/points])
		}
		t.times, t.states = append(t.times, (time-traj.Times[0])/m.Time), append(t.states, state)
	}
	return t
}

// split returns the tracks of the windows that train, and of those held out.
func (m *learner) split(windows []model.Window) (training, heldOut []track) {
	for _, w := range windows {
		if t := m.track(w.Trajectory, w.Index); w.HeldOut {
			heldOut = append(heldOut, t)
		} else {
			training = append(training, t)
		}
	}
	return training, heldOut
}

// maxLookBack bounds the search for a channel that a trajectory may never measure.
const maxLookBack = 8

// lookBack returns the latest point from which, up to point k, every value is
// measured at least once. A solution that takes in those points estimates the
// values that k lacks.
func (t track) lookBack(k int) int {
	first := k
	for i, v := range t.states[k] {
		for j := k - 1; flat.Missing(v) && j >= max(0, k-maxLookBack); j-- {
			v = t.states[j][i]
			if !flat.Missing(v) {
				first = min(first, j)
			}
		}
	}
	return first
}

// reversed returns t with its points in the opposite order.
func (t track) reversed() track {
	t.times, t.states = slices.Clone(t.times), slices.Clone(t.states)
	slices.Reverse(t.times)
	slices.Reverse(t.states)
	return t
}

// A move is one step of a lane: it may take in a measurement, and then goes on in time.
type move struct {
	seen []float32 // the measurement at its start, or nil
	span float64
	// An aside leaves the state as it was, once its result has been read.
	aside bool
	// stop is the caller's number for the move's end, or noStop; target is what was
	// measured there, if that is known.
	stop   int
	target []float32
	lead   float64 // the time from the latest measurement taken in to the end
}

const noStop = -1

// maxMoves bounds an episode. Times that need more are not reached.
const maxMoves = 1 << 15

// An episode is one lane's moves.
type episode struct {
	env   int
	moves []move
	held  bool // its stops lie before the context, and only repeat the first measurement

	longest   float64 // move
	discrete  bool
	started   bool
	now, last float64   // the state's time, and that of the latest measurement
	pending   []float32 // the measurement that the next move takes in
}

// begin empties e, and keeps its memory.
func (m *learner) begin(e *episode, env int, step float64) {
	*e = episode{env: env, moves: e.moves[:0], longest: step, discrete: m.discrete}
}

// show goes on to a measurement and takes it in. If scored, it is a target first.
func (e *episode) show(time float64, state []float32, scored bool) {
	if e.started {
		if scored {
			e.reach(time, 0, state, false)
		} else {
			e.reach(time, noStop, nil, false)
		}
	}
	e.started, e.now, e.last, e.pending = true, time, time, state
}

// ask stops at a time. A discrete cell would drift if it took many tiny steps, so
// it answers a near time in an aside.
func (e *episode) ask(time float64, stop int, target []float32) {
	e.reach(time, stop, target, e.discrete && time-e.now < e.longest/2)
}

func (e *episode) reach(time float64, stop int, target []float32, aside bool) {
	const slack = 1 - 1e-6 // so that rounding on a regular grid adds no move
	count := max(1, math.Ceil(math.Abs(time-e.now)/e.longest*slack))
	if !(count <= maxMoves) {
		e.now = math.NaN()
		return
	}
	next := move{seen: e.pending, span: (time - e.now) / count, aside: aside, stop: noStop}
	for range int(count) - 1 {
		e.moves, next.seen = append(e.moves, next), nil
	}
	next.stop, next.target, next.lead = stop, target, math.Abs(time-e.last)
	e.moves = append(e.moves, next)
	if !aside {
		e.now, e.pending = time, nil
	}
}

// shoot plans a forecast from point k of t, over the next gap and any others that
// end within horizon. It returns the last point.
func (e *episode) shoot(t track, k int, horizon float64) int {
	for j := t.lookBack(k); j <= k; j++ {
		e.show(t.times[j], t.states[j], false)
	}
	last := k
	for last+1 < len(t.times) && (t.times[last] == t.times[k] || t.times[last+1]-t.times[k] <= horizon) {
		last++
		e.ask(t.times[last], 0, t.states[last])
	}
	return last
}

// trials returns fixed episodes that forecast tracks as a user would: from the
// first half if the model remembers, or else from a state in each horizon. They are
// spread evenly over the tracks, and hold about so many moves of the first step.
func (m *learner) trials(tracks []track, step, horizon, moves float64) []episode {
	type origin struct{ track, point int }
	var origins []origin
	total, e := 0.0, new(episode)
	plan := func(o origin, step float64) int {
		t := tracks[o.track]
		m.begin(e, t.env, step)
		for k := 0; k < o.point && m.remembers(); k++ {
			e.show(t.times[k], t.states[k], false)
		}
		if m.remembers() {
			t.times, t.states = t.times[o.point:], t.states[o.point:]
			return o.point + e.shoot(t, 0, math.Inf(1))
		}
		return e.shoot(t, o.point, horizon)
	}
	for i, t := range tracks {
		k := 0
		if m.remembers() {
			k = (len(t.times) - 1) / 2
		}
		for k < len(t.times)-1 {
			origins = append(origins, origin{i, k})
			k = plan(origin{i, k}, m.firstStep)
			total += float64(len(e.moves))
		}
	}
	if len(origins) == 0 {
		return nil
	}
	episodes := make([]episode, int(math.Ceil(float64(len(origins))*min(1, moves/max(total, 1)))))
	for i := range episodes {
		e = &episodes[i]
		plan(origins[i*len(origins)/len(episodes)], step)
	}
	return episodes
}
