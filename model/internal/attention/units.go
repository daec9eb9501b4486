package attention

import (
	"math"

	"condp/model"
	"condp/model/internal/filter"
	"condp/model/internal/scaling"
)

// Units converts between the user's units and the model's, in which each
// channel has unit variance and moves by about that much in a unit of time.
type Units struct {
	Space      model.Shape
	States     int             // the channels, then the hidden states
	Seen       []model.Moments // each channel's values in training, in the user's units
	Mean, SD   []float64
	Low, High  []float64 // each channel's range in training, standardised
	Time       float64   // the model's unit of time
	Gap        float64   // the mean gap, in that unit
	MeanPoints int       // in a trajectory
	Reach      float64   // the largest standardised value in training
}

// NewUnits returns those of some data, for a state with so many hidden numbers.
func NewUnits(data model.Summary, hidden int) Units {
	u := scaling.New(data)
	return Units{
		Space: data.Shape, States: data.Shape.Channels + hidden, MeanPoints: 1 + data.Gaps.Count/data.Spans.Count,
		Seen: data.Channels, Mean: u.Mean, SD: u.SD, Low: u.Low, High: u.High, Time: u.Time, Gap: u.Gap, Reach: u.Reach,
	}
}

// Width returns the number of values in a state, hidden ones included.
func (s *Units) Width() int { return s.States * s.Space.Points() }

// Track standardises a trajectory. Its times count from the first one.
func (s *Units) Track(traj model.Trajectory) *filter.Track {
	t := &filter.Track{Times: make([]float64, len(traj.Times)), Values: make([]float32, len(traj.Times)*s.Width())}
	points := s.Space.Points()
	for i, time := range traj.Times {
		t.Times[i] = (time - traj.Times[0]) / s.Time
		state, measured := t.Values[i*s.Width():][:s.Width()], traj.At(i)
		for j, v := range measured {
			state[j] = float32((v - s.Mean[j/points]) / s.SD[j/points])
		}
		for j := len(measured); j < len(state); j++ {
			state[j] = float32(math.NaN())
		}
	}
	return t
}

// Part returns the measurements of t from point i up to j, sharing its memory.
func (s *Units) Part(t *filter.Track, i, j int) filter.Track {
	part := filter.Track{Times: t.Times[i:j], Values: t.Values[i*s.Width() : j*s.Width()], Control: t.Control}
	if i == 0 {
		part.From = t.From
	}
	return part
}

// At returns the state that t measured at point i.
func (s *Units) At(t *filter.Track, i int) []float32 { return t.Values[i*s.Width():][:s.Width()] }
