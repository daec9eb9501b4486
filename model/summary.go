package model

import (
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/censor"
	"condp/internal/dosing"
	"condp/model/internal/stored"
)

// A Summary is what a model knows of its training data before it trains: sizes
// and scales. Summaries of disjoint sets of environments merge.
type Summary struct {
	Shape        Shape `json:"shape"`
	Environments int   `json:"environments"`
	// Described is how many environments the moments describe, where Environments counts only a sample that trains.
	Described int       `json:"described,omitempty"`
	Channels  []Moments `json:"channels"`           // of each channel's values
	Moves     []Moments `json:"moves"`              // of the sizes of each channel's changes between measurements
	Censored  int       `json:"censored,omitempty"` // values, which are not among those
	Gaps      Moments   `json:"gaps"`               // of the times between successive distinct points
	Spans     Moments   `json:"spans"`              // of the trajectories' durations
	Times     Moments   `json:"times"`              // at which something was measured

	Durations  Moments   `json:"durations"`            // of the times from a start to the last measurement
	Leads      Moments   `json:"leads,omitzero"`       // of the times from a start to the first measurement, where that is later
	Onsets     Moments   `json:"onsets,omitzero"`      // of the times from a start to the first dose or change of the inputs, where there is one
	Doses      Moments   `json:"doses,omitzero"`       // of the amounts, each repeat counted
	Inputs     []Moments `json:"inputs,omitempty"`     // of each input's values, at the start and wherever any input changes
	Covariates []Moments `json:"covariates,omitempty"` // of each, over the environments

	// Routes are those of the doses. An older run lacks them, and had only boluses with no route.
	Routes dosing.Routes `json:"routes,omitempty"`

	// These say how each input goes on, where that is not given. An older run lacks them.
	InputLevels  []Moments `json:"input_levels,omitempty"`  // of its values at the measured times
	InputMoves   []Moments `json:"input_moves,omitempty"`   // of its changes from one of those to the next
	InputMeans   []Moments `json:"input_means,omitempty"`   // of each trajectory's mean of those values
	InputChanges []Moments `json:"input_changes,omitempty"` // of how often it changes in a trajectory

	// Units are set for a stored model, which keeps those that it was trained in. Any other chooses its own.
	Units *stored.Units `json:"-"`
}

// Driven reports whether the data have doses, inputs or covariates.
func (s Summary) Driven() bool { return s.Doses.Count+len(s.Inputs)+len(s.Covariates) > 0 }

// Values returns how many values were measured or censored, in all channels.
func (s Summary) Values() int {
	return s.Censored + lo.SumBy(s.Channels, func(c Moments) int { return c.Count })
}

// Summarise describes one environment's trajectories.
func Summarise(shape Shape, env []Trajectory) Summary {
	s := Summary{Shape: shape, Environments: 1, Channels: make([]Moments, shape.Channels), Moves: make([]Moments, shape.Channels)}
	last := make([]float64, shape.Width())
	if !shape.IsField() {
		env = levelled(env, shape.Channels)
	}
	for _, traj := range env {
		traj = traj.Measured()
		for j := range last {
			last[j] = math.NaN()
		}
		for i, time := range traj.Times {
			for j, v := range traj.At(i) {
				if censor.Is(v) {
					s.Censored++
				}
				if math.IsNaN(v) {
					continue
				}
				s.Channels[j/shape.Points()].add(v)
				if !math.IsNaN(last[j]) {
					s.Moves[j/shape.Points()].add(math.Abs(v - last[j]))
				}
				last[j] = v
			}
			s.Times.add(time)
			if i > 0 && time > traj.Times[i-1] {
				s.Gaps.add(time - traj.Times[i-1])
			}
		}
		if n := len(traj.Times); n > 0 {
			s.Spans.add(traj.Times[n-1] - traj.Times[0])
			s.Durations.add(traj.Times[n-1] - traj.Origin())
			if traj.Times[0] > traj.Start {
				s.Leads.add(traj.Times[0] - traj.Start)
			}
		}
		if causes := slices.Concat(traj.DoseTimes, traj.InputTimes[min(1, len(traj.InputTimes)):]); len(causes) > 0 {
			s.Onsets.add(slices.Min(causes) - traj.Origin())
		}
		for _, d := range traj.schedule().Doses() {
			s.Doses.merge(Moments{Count: 1 + d.Repeats, Mean: d.Amount, Min: d.Amount, Max: d.Amount})
		}
		s.Routes = s.Routes.Merged(dosing.RoutesOf(len(traj.Doses), traj.Regimens))
		if len(traj.InputTimes) > 0 {
			for inputs := range slices.Chunk(traj.Inputs, len(traj.Inputs)/len(traj.InputTimes)) {
				s.Inputs = addEach(s.Inputs, inputs)
			}
			s.addCourses(traj)
		}
	}
	if len(env) > 0 {
		s.Covariates = addEach(nil, env[0].Covariates)
	}
	return s
}

// addCourses describes the inputs of a trajectory that has only measured times.
func (s *Summary) addCourses(t Trajectory) {
	n, row := len(t.Inputs)/len(t.InputTimes), 0
	levels, moves, changes := make([]Moments, n), make([]Moments, n), make([]float64, n)
	for at := n; at < len(t.Inputs); at++ {
		if t.Inputs[at] != t.Inputs[at-n] {
			changes[at%n]++
		}
	}
	for i, time := range slices.Compact(slices.Clone(t.Times)) {
		before := t.Inputs[row*n:][:n]
		for row+1 < len(t.InputTimes) && t.InputTimes[row+1] <= time {
			row++
		}
		for j, v := range t.Inputs[row*n:][:n] {
			levels[j].add(v)
			if i > 0 {
				moves[j].add(v - before[j])
			}
		}
	}
	if len(t.Times) == 0 {
		return
	}
	means := lo.Map(levels, func(m Moments, _ int) float64 { return m.Mean })
	s.InputLevels, s.InputMoves = mergeEach(s.InputLevels, levels), mergeEach(s.InputMoves, moves)
	s.InputMeans, s.InputChanges = addEach(s.InputMeans, means), addEach(s.InputChanges, changes)
}

// addEach adds a value to each of the moments, which may be nil at first.
func addEach(moments []Moments, values []float64) []Moments {
	for i, v := range values {
		if i == len(moments) {
			moments = append(moments, Moments{})
		}
		moments[i].add(v)
	}
	return moments
}

func mergeEach(moments, others []Moments) []Moments {
	if moments == nil {
		return slices.Clone(others)
	}
	for i, m := range others {
		moments[i].merge(m)
	}
	return moments
}

// Merge adds other's environments to s, which may be the zero Summary. The
// rounding depends on the order of the calls.
func (s *Summary) Merge(other Summary) {
	if s.Channels == nil {
		s.Shape = other.Shape
	}
	s.Environments, s.Censored = s.Environments+other.Environments, s.Censored+other.Censored
	s.Channels, s.Moves = mergeEach(s.Channels, other.Channels), mergeEach(s.Moves, other.Moves)
	s.Inputs, s.Covariates = mergeEach(s.Inputs, other.Inputs), mergeEach(s.Covariates, other.Covariates)
	s.InputLevels, s.InputMoves = mergeEach(s.InputLevels, other.InputLevels), mergeEach(s.InputMoves, other.InputMoves)
	s.InputMeans, s.InputChanges = mergeEach(s.InputMeans, other.InputMeans), mergeEach(s.InputChanges, other.InputChanges)
	s.Durations.merge(other.Durations)
	s.Leads.merge(other.Leads)
	s.Onsets.merge(other.Onsets)
	s.Doses.merge(other.Doses)
	s.Routes = s.Routes.Merged(other.Routes)
	s.Times.merge(other.Times)
	s.Gaps.merge(other.Gaps)
	s.Spans.merge(other.Spans)
}

// Moments describes a set of numbers.
type Moments struct {
	Count   int     `json:"count"`
	Mean    float64 `json:"mean"`
	Squares float64 `json:"squares"` // the sum of squared deviations from Mean
	Min     float64 `json:"min"`
	Max     float64 `json:"max"`
}

// SD returns the standard deviation.
func (m Moments) SD() float64 { return math.Sqrt(m.Squares / float64(max(m.Count, 1))) }

// Constant reports whether the numbers differ by no more than rounding.
func (m Moments) Constant() bool {
	const rounding = 1e-12
	return m.Squares <= float64(m.Count)*(rounding*m.Mean)*(rounding*m.Mean)
}

func (m *Moments) add(v float64) { m.merge(Moments{Count: 1, Mean: v, Min: v, Max: v}) }

func (m *Moments) merge(other Moments) {
	if m.Count == 0 {
		*m = other
		return
	}
	if other.Count == 0 {
		return
	}
	share := float64(other.Count) / float64(m.Count+other.Count)
	shift := other.Mean - m.Mean
	m.Squares += other.Squares + shift*shift*float64(m.Count)*share
	m.Mean += shift * share
	m.Count += other.Count
	m.Min, m.Max = min(m.Min, other.Min), max(m.Max, other.Max)
}
