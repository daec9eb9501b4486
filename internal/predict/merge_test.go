package predict

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"condp/internal/dosing"
	"condp/model"
)

func TestRowsFindTheirPlace(t *testing.T) {
	blank := math.NaN()
	stored := stateOf(model.Trajectory{
		Times: []float64{1, 2, 4, 4, 5}, Values: []float64{10, 1, 20, 2, 40, 4, 41, blank, 50, 5},
		DoseTimes: []float64{0, 2}, Doses: []float64{7, 7}, InputTimes: []float64{0, 4}, Inputs: []float64{0, 1},
	}).after(1, []float64{0})
	m := stored.merge(model.Trajectory{
		// Too late; a repeat and a correction; late; one value for two replicates; a plan; new.
		Times: []float64{0.5, 2, 3, 4, 6, 7}, Values: []float64{5, blank, 20, 2.5, 30, blank, 42, blank, blank, blank, 70, 7},
		DoseTimes: []float64{0.5, 2, 6}, Doses: []float64{1, 8, 9}, InputTimes: []float64{0.5, 3, 4, 6}, Inputs: []float64{0, 5, 1, 2},
	})
	got := fmt.Sprint(m.Times, m.Values, m.fresh, m.later, m.unused, m.DoseTimes, m.Doses, m.InputTimes, m.Inputs)
	const want = "[2 3 4 5 7] [20 2.5 30 NaN 42 4 50 5 70 7] [false true true false true false false false true true] 4 2 [2 6] [8 9] [0 3 4 6] [0 5 1 2]"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestRowsInAnyOrderAndRepeatedMakeOneState(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var whole model.Trajectory
		var days []model.Trajectory
		for day := range rapid.IntRange(1, 8).Draw(t, "days") {
			time, input := float64(day), float64(rapid.IntRange(0, 1).Draw(t, "input"))
			values := []float64{time, rapid.SampledFrom([]float64{math.NaN(), 3}).Draw(t, "value")}
			days = append(days, model.Trajectory{Start: time, Times: []float64{time}, Values: values, InputTimes: []float64{time}, Inputs: []float64{input}})
			whole.Times, whole.Values = append(whole.Times, time), append(whole.Values, values...)
			if day == 0 || input != whole.Inputs[len(whole.Inputs)-1] {
				whole.InputTimes, whole.Inputs = append(whole.InputTimes, time), append(whole.Inputs, input)
			}
		}
		days = rapid.Permutation(days).Draw(t, "order")
		s := stateOf(days[0])
		for _, day := range days[1:] {
			s = s.merge(day).State
		}
		show := func(t model.Trajectory) string { return fmt.Sprint(t.Start, t.Times, t.Values, t.InputTimes, t.Inputs) }
		if show(s.Trajectory) != show(whole) {
			t.Fatalf("got  %s\nwant %s", show(s.Trajectory), show(whole))
		}
		if slices.ContainsFunc(append(days, whole), func(again model.Trajectory) bool { return s.merge(again).changed() }) {
			t.Fatal("a repeat has changed it")
		}
	})
}

func TestAStateKeepsTheRepeatsToCome(t *testing.T) {
	daily := dosing.Regimen{Route: 2, Repeats: 9, Interval: 24}
	stored := stateOf(model.Trajectory{
		Times: []float64{30, 72}, Values: []float64{1, 2}, DoseTimes: []float64{0, 5}, Doses: []float64{7, 1}, Regimens: []dosing.Regimen{daily, {}},
	}).after(1, []float64{0})
	dosed := func(time float64, r dosing.Regimen) model.Trajectory {
		return model.Trajectory{Times: []float64{time}, Values: []float64{math.NaN()}, DoseTimes: []float64{time}, Doses: []float64{7}, Regimens: []dosing.Regimen{r}}
	}
	shorter, other := daily, daily
	shorter.Repeats, other.Interval = 4, 12
	for want, m := range map[string]merger{
		"[0 72] [{2 0 0 0 9 24 0 0} {0 0 0 0 0 0 0 1}] 0": stored.merge(dosed(72, dosing.Regimen{})), // after the stored value
		"[0] [{2 0 0 0 4 24 0 0}] 0":                      stored.merge(dosed(0, shorter)),
		"[0] [{2 0 0 0 9 24 0 0}] 1":                      stored.merge(dosed(0, other)), // which would change the past
		"[0 96] [{2 0 0 0 3 24 0 0} {0 0 0 0 0 0 0 0}] 0": stored.replanned(dosed(96, dosing.Regimen{})).merge(dosed(96, dosing.Regimen{})),
	} {
		if got := fmt.Sprint(m.DoseTimes, m.Regimens, m.unused); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
