package model_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"condp/model"
	"condp/numerics/random"
)

var nan = math.NaN()

func checkMoments(t *testing.T, name string, got model.Moments, values ...float64) {
	t.Helper()
	mean, sd := stat.PopMeanStdDev(values, nil)
	if got.Count != len(values) || got.Min != slices.Min(values) || got.Max != slices.Max(values) ||
		!(math.Abs(got.Mean-mean) <= 1e-12*(1+math.Abs(mean))) || !(math.Abs(got.SD()-sd) <= 1e-6) {
		t.Errorf("%s: got %+v with SD %v, want those of %v", name, got, got.SD(), values)
	}
}

func TestSummariseSkipsWhatIsMissing(t *testing.T) {
	s := model.Summarise(model.Shape{Channels: 2}, []model.Trajectory{
		{Times: []float64{0, 1, 1, 2, 4, 9}, Values: []float64{1, 10, 3, nan, 4, nan, nan, nan, 0, 30, nan, nan}},
		{Times: []float64{5, 5.5}, Values: []float64{7, nan, 9, 25}},
		{Times: []float64{3}, Values: []float64{nan, nan}},
		{},
	})
	checkMoments(t, "channel 0", s.Channels[0], 1, 3, 4, 0, 7, 9)
	checkMoments(t, "channel 1", s.Channels[1], 10, 30, 25)
	checkMoments(t, "moves of channel 0", s.Moves[0], 2, 1, 4, 2)
	checkMoments(t, "moves of channel 1", s.Moves[1], 20)
	checkMoments(t, "gaps", s.Gaps, 1, 3, 0.5)
	checkMoments(t, "spans", s.Spans, 4, 0.5)
}

func TestSummarisePoolsAFieldsPoints(t *testing.T) {
	s := model.Summarise(model.Shape{Channels: 2, Grid: [2]int{2, 1}}, []model.Trajectory{
		{Times: []float64{0, 1}, Values: []float64{1, 2, 10, 20, 4, 3, 15, 40}},
	})
	checkMoments(t, "channel 0", s.Channels[0], 1, 2, 4, 3)
	checkMoments(t, "channel 1", s.Channels[1], 10, 20, 15, 40)
	checkMoments(t, "moves of channel 1", s.Moves[1], 5, 20)
}

func TestMergeDescribesAllEnvironments(t *testing.T) {
	const offset = 1e8 // would cancel the spread in a plain sum of squares
	r, shape := random.NewKey(1, "summary").Rand(), model.Shape{Channels: 1}
	var merged model.Summary
	var values, moves, gaps, spans []float64
	sizes := []int{0, 5, 1, 0, 12}
	for env, points := range sizes {
		var traj model.Trajectory
		for i := range points {
			traj.Times = append(traj.Times, float64(i)+r.Float64())
			traj.Values = append(traj.Values, offset+float64(env)+r.NormFloat64())
			if i > 0 {
				gaps = append(gaps, traj.Times[i]-traj.Times[i-1])
				moves = append(moves, math.Abs(traj.Values[i]-traj.Values[i-1]))
			}
		}
		if points > 0 {
			values, spans = append(values, traj.Values...), append(spans, traj.Times[points-1]-traj.Times[0])
		}
		merged.Merge(model.Summarise(shape, []model.Trajectory{traj}))
	}
	if merged.Shape != shape || merged.Environments != len(sizes) {
		t.Errorf("%d environments of shape %v", merged.Environments, merged.Shape)
	}
	checkMoments(t, "values", merged.Channels[0], values...)
	checkMoments(t, "moves", merged.Moves[0], moves...)
	checkMoments(t, "gaps", merged.Gaps, gaps...)
	checkMoments(t, "spans", merged.Spans, spans...)
}

func ExampleSummarise() {
	s := model.Summarise(model.Shape{Channels: 1}, []model.Trajectory{
		{Times: []float64{0, 1, 2, 4}, Values: []float64{8, 6, math.NaN(), 1}},
	})
	fmt.Println(s.Channels[0].Count, "values with mean", s.Channels[0].Mean, "and gaps of up to", s.Gaps.Max)
	// Output: 3 values with mean 5 and gaps of up to 3
}

func TestDriversAreSummarised(t *testing.T) {
	var s model.Summary
	for _, size := range []float64{60, 80} {
		traj := model.Trajectory{
			Times: []float64{2, 3}, Values: []float64{1, 2}, Start: 0.5, DoseTimes: []float64{0.5}, Doses: []float64{size / 10},
			InputTimes: []float64{0.5, 2}, Inputs: []float64{0, 5, 1, 7}, Covariates: []float64{size},
		}
		s.Merge(model.Summarise(model.Shape{Channels: 1}, []model.Trajectory{traj, traj}))
	}
	var got []string
	for _, m := range slices.Concat([]model.Moments{s.Leads, s.Doses}, s.Inputs, s.Covariates) {
		got = append(got, fmt.Sprintf("%d: %.9g±%.9g in %v…%v", m.Count, m.Mean, m.SD(), m.Min, m.Max))
	}
	want := []string{"4: 1.5±0 in 1.5…1.5", "4: 7±1 in 6…8", "8: 0.5±0.5 in 0…1", "8: 6±1 in 5…7", "2: 70±10 in 60…80"}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
