package condp

import (
	"math"

	"condp/model"
	"condp/model/internal/filter"
	"condp/model/internal/scaling"
)

// scale converts between the user's units and the model's, in which each
// channel has unit variance and moves by about that much in a unit of time.
type scale struct {
	shape      model.Shape
	states     int             // the channels, then the hidden states
	seen       []model.Moments // each channel's values in training, in the user's units
	mean, sd   []float64
	low, high  []float64 // each channel's range in training, standardised
	time       float64   // the model's unit of time
	gap        float64   // the mean gap, in that unit
	meanPoints int       // in a trajectory
	reach      float64   // the largest standardised value in training
}

func newScale(data model.Summary, hidden int) scale {
	u := scaling.New(data)
	return scale{
		shape: data.Shape, states: data.Shape.Channels + hidden, meanPoints: 1 + data.Gaps.Count/data.Spans.Count,
		seen: data.Channels, mean: u.Mean, sd: u.SD, low: u.Low, high: u.High, time: u.Time, gap: u.Gap, reach: u.Reach,
	}
}

// width returns the number of values in a state, hidden ones included.
func (s *scale) width() int { return s.states * s.shape.Points() }

// lanes returns how many states make a batch on a tape.
func (s *scale) lanes() int {
	if s.shape.IsField() {
		return 1
	}
	return batchLanes
}

// track standardises a trajectory. Its times count from the first one.
func (s *scale) track(traj model.Trajectory) *filter.Track {
	t := &filter.Track{Times: make([]float64, len(traj.Times)), Values: make([]float32, len(traj.Times)*s.width())}
	points := s.shape.Points()
	for i, time := range traj.Times {
		t.Times[i] = (time - traj.Times[0]) / s.time
		state, measured := t.Values[i*s.width():][:s.width()], traj.At(i)
		for j, v := range measured {
			state[j] = float32((v - s.mean[j/points]) / s.sd[j/points])
		}
		for j := len(measured); j < len(state); j++ {
			state[j] = float32(math.NaN())
		}
	}
	return t
}

// part returns the measurements of t from point i up to j, sharing its memory.
func (s *scale) part(t *filter.Track, i, j int) filter.Track {
	return filter.Track{Times: t.Times[i:j], Values: t.Values[i*s.width() : j*s.width()], Control: t.Control}
}

// at returns the state that t measured at point i.
func (s *scale) at(t *filter.Track, i int) []float32 { return t.Values[i*s.width():][:s.width()] }
