package ude

import (
	"math"
	"slices"
	"testing"

	"condp/model"
	"condp/model/sampling"
	"condp/numerics/equation"
)

func TestAShardHasRoomForWhatItIsDealt(t *testing.T) {
	var traj model.Trajectory // whose two channels are measured in turn
	for i := range 10_000 {
		state := []float64{math.NaN(), math.NaN()}
		state[i%2] = math.Sin(float64(i) / 50)
		traj.Times, traj.Values = append(traj.Times, float64(i)), append(traj.Values, state...)
	}
	env := slices.Repeat([]model.Trajectory{traj}, 600)
	known := model.Equations{Text: "x' = k*y\ny' = -k*x", Columns: equation.Columns{Channels: []string{"x", "y"}}}
	m, err := New(model.Settings{Equations: &known, Effort: 100}, model.Summarise(model.Shape{Channels: 2}, env))
	if err != nil {
		t.Fatal(err)
	}
	_, kept := m.(model.Dealer).Deal(env, 0, 4)
	if got := sampling.Count(kept); got > sampling.ShardValues || got < sampling.ShardValues/2 {
		t.Errorf("the shard gets %d values, and has room for %d", got, sampling.ShardValues)
	}
}
