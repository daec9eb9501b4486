package transforms

import (
	"slices"
	"testing"

	"condp/model"
	"condp/schemas/dataset"
)

func TestHindcastsSampleEvenlyAcrossParts(t *testing.T) {
	// 64 channels leave room for 8 environments: every 13th of 100.
	data := Source{Layout: dataset.Layout{Channels: make([]string, 64)}}
	h := NewHindcasting(Cell{}, data, []int{0, 1, 5, 30, 92}, 100)
	if want := [][2]int{{0, 0}, {2, 8}, {3, 9}}; h.Stride != 13 || !slices.Equal(h.Parts, want) {
		t.Errorf("the stride is %d and the parts are %v, want 13 and %v", h.Stride, h.Parts, want)
	}
}

func TestAHindcastIsShownOnlyTheFirstHalf(t *testing.T) {
	times := []float64{0, 1, 1, 2.5, 7}
	q := fromFirstHalf(dataset.Layout{Channels: []string{"x"}}, model.Trajectory{Times: times, Values: []float64{1, 2, 3, 4, 5}})
	if !slices.Equal(q.Context.Values, []float64{1, 2, 3}) {
		t.Errorf("the context has %v", q.Context.Values)
	}
	if slices.ContainsFunc(times, func(time float64) bool { return !slices.Contains(q.Times, time) }) {
		t.Errorf("a measured time is not among %v", q.Times)
	}
}
