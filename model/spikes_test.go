package model_test

import (
	"slices"
	"testing"

	"condp/model"
)

func TestSpikes(t *testing.T) {
	for _, c := range []struct {
		values []float64
		at     []int
	}{
		{[]float64{5, 4, 3, 200, 2, 1.5, 1}, []int{3}},
		{[]float64{500, 4, 3, 2.5, 2, 1.5, 1}, []int{0}},
		{[]float64{5, 400, 3, 2.5, 2, 1.5, 1}, []int{1}},
		{[]float64{5, 4, 3, 2.5, 2, 1.5, 1}, nil},
		{[]float64{1, 1.1, 1, 9, 9.1, 9, 9.2}, nil},
	} {
		var got []int
		for _, s := range (model.Trajectory{Times: []float64{0, 1, 2, 3, 4, 5, 6}, Values: c.values}).Spikes() {
			got = append(got, s.At)
		}
		if !slices.Equal(got, c.at) {
			t.Errorf("%v has spikes at %v, want %v", c.values, got, c.at)
		}
	}
}

func TestAGrossSpikeSetsNoScale(t *testing.T) {
	traj := model.Trajectory{Times: []float64{0, 1, 2, 3, 4, 5}, Values: []float64{5, 4, 3e6, 2, 1.5, 1}}
	if got := model.Summarise(model.Shape{Channels: 1}, []model.Trajectory{traj}).Channels[0]; got.Max != 5 || got.Count != 6 || traj.Values[2] != 3e6 {
		t.Errorf("the moments are %+v, of %v", got, traj.Values)
	}
}

func TestAPeakThatOtherTrajectoriesReachIsNoSlip(t *testing.T) {
	times := []float64{0, 1, 2, 3, 4, 5}
	env := []model.Trajectory{{Times: times, Values: []float64{0.1, 0.2, 3, 0.2, 0.1, 0.15}}, {Times: times, Values: []float64{1, 2, 2.5, 2, 1, 0.5}}}
	if got := model.Summarise(model.Shape{Channels: 1}, env).Channels[0].Max; got != 3 {
		t.Errorf("the greatest value is %g, want 3", got)
	}
}
