package stages

import (
	"fmt"
	"slices"
	"testing"

	"condp/model"
	"condp/schemas/dataset"
)

func TestHindcastsFindTheirEnvironmentsInTheParts(t *testing.T) {
	h := NewHindcasting(Cell{}, Source{}, []int{0, 1, 5, 30, 92}, []int{0, 5, 29, 91})
	if got, want := fmt.Sprint(h.Parts), "[{0 [0]} {2 [0 24]} {3 [61]}]"; got != want {
		t.Errorf("the parts are %s, want %s", got, want)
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
