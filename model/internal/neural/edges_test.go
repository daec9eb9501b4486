package neural

import (
	"math"
	"testing"

	"condp/model"
	"condp/model/internal/filter"
	"condp/model/internal/modeltest"
	"condp/numerics/random"
)

// recording returns n points, step apart, of the given channels.
func recording(n int, step float64, channels func(i int, t float64) []float64) model.Trajectory {
	var traj model.Trajectory
	for i := range n {
		traj.Times, traj.Values = append(traj.Times, step*float64(i)), append(traj.Values, channels(i, step*float64(i))...)
	}
	return traj
}

// alone trains on one trajectory, and forecasts it from the points shown.
func alone(settings model.Settings, traj model.Trajectory, shown int, times ...float64) model.Forecast {
	env := []model.Trajectory{traj}
	s := trained(model.Shape{Channels: len(traj.At(0))}, settings, [][]model.Trajectory{env})
	return s.forecast(model.Query{Context: traj.Slice(0, shown), Times: times, Code: s.adapt(env), Tuned: true})
}

func TestPureNoiseGetsABandThatHoldsIt(t *testing.T) {
	r := random.NewKey(1, "noise").Rand()
	f := alone(model.Settings{Effort: 0.3}, recording(60, 1, func(int, float64) []float64 { return []float64{r.NormFloat64()} }), 60, 61)
	if f.Status[0] != model.OK || math.Abs(f.Mean[0]) > 2*f.SD[0] || f.SD[0] < 0.5 || f.SD[0] > 3 {
		t.Errorf("unit noise is forecast as %v ± %v, %v", f.Mean, f.SD, f.Status)
	}
}

func TestARarelyMeasuredChannelStillMoves(t *testing.T) {
	traj := recording(60, 0.3, func(i int, t float64) []float64 {
		if i%5 != 0 {
			return []float64{math.Sin(t), math.NaN()}
		}
		return []float64{math.Sin(t), math.Cos(t)}
	})
	modeltest.AtMost(t, "the error", modeltest.Distance(alone(model.Settings{}, traj, 1, 1.5).Mean, []float64{math.Sin(1.5), math.Cos(1.5)}), 0.05)
}

func TestAFieldTooLargeForNormalEquationsLearnsItsNoise(t *testing.T) {
	const noise = 0.2
	r := random.NewKey(1, "noise").Rand()
	traj := recording(400, 0.1, func(_ int, t float64) (state []float64) {
		for c := range 8 {
			state = append(state, math.Sin(t+float64(c))+noise*r.NormFloat64())
		}
		return state
	})
	if sd := alone(model.Settings{Effort: 0.1}, traj, 100, traj.Times[50]).SD[0]; sd < noise/2 || sd > 2*noise {
		t.Errorf("a measurement's sd is %g, with noise of %g", sd, noise)
	}
}

func TestTheFilterStartsAfreshAfterAVeryLongGap(t *testing.T) {
	s, env := cleanStudy(), modeltest.CleanDesign.Environment(0.65)
	later := env[1].Slice(0, 3)
	both := model.Trajectory{Times: []float64{-1e7}, Values: env[0].At(0)[:2:2]}
	both.Times, both.Values = append(both.Times, later.Times...), append(both.Values, later.Values...)
	f := s.forecast(model.Query{Context: both, Times: env[1].Times[3:5], Code: s.adapt([]model.Trajectory{both, env[2]})})
	modeltest.AtMost(t, "the error", modeltest.Distance(f.Mean, env[1].Slice(3, 5).Values), 1e-3)
}

func TestReplicateSnapshotsDoNotCrowdOutMotion(t *testing.T) {
	s, traj := untrained()["grid"], model.Trajectory{}
	for i := range 2000 {
		traj.Times, traj.Values = append(traj.Times, float64(i/2)), append(traj.Values, make([]float64, s.Width())...)
	}
	for _, stretch := range s.affordable([]*filter.Track{s.Track(traj)}) {
		if stretch.Times[0] == stretch.Times[len(stretch.Times)-1] {
			t.Fatal("a stretch has no length")
		}
	}
}
