package timeline_test

import (
	"fmt"
	"math"
	"testing"

	"condp/model"
	"condp/model/internal/stored"
	"condp/model/internal/timeline"
)

func spell(line timeline.Timeline) (text string) {
	for _, e := range line.Events {
		text += fmt.Sprintf("%c%g ", "IMQD"[e.Kind], e.Time)
	}
	return text + fmt.Sprint(line.Inputs)
}

func TestTheOrderAtOneTime(t *testing.T) {
	traj := model.Trajectory{
		Times: []float64{12, 14}, Values: []float64{1, 2}, DoseTimes: []float64{12, 14, 30}, Doses: []float64{1, 1, 1},
		InputTimes: []float64{0, 8, 12, 40}, Inputs: []float64{1, 2, 3, 4},
	}
	c := timeline.Convention{Time: 2, Dose: 1, Channels: []stored.Scale{{Size: 1}}, Inputs: []stored.Scale{{Size: 1}}}
	questions := []float64{12, math.NaN()}
	if got, want := spell(c.Forward(traj, 10, questions)), "I1 M1 Q1 D1 M2 [[2] [3]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	c.DosesFirst = true
	if got, want := spell(c.Forward(traj, 10, questions)), "I1 D1 M1 Q1 D2 M2 [[2] [3]]"; got != want {
		t.Errorf("with doses first, got %s, want %s", got, want)
	}
	if got, want := spell(c.Backward(traj, 10, []float64{4, 12})), "I1 Q3 [[2] [1]]"; got != want {
		t.Errorf("backwards, got %s, want %s", got, want)
	}
}
