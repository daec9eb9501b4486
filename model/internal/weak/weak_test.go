package weak_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"condp/model"
	"condp/model/internal/weak"
	"condp/numerics/random"
)

// record measures a curve at irregular times up to 10, with noise of a deviation at each value.
func record(curve func(t float64) float64, noise func(v float64) float64, points int) [][]model.Trajectory {
	r, t := random.NewKey(0, "record").Rand(), model.Trajectory{}
	for k := range points {
		time := 10 * (float64(k) + 0.8*r.Float64()) / float64(points)
		t.Times, t.Values = append(t.Times, time), append(t.Values, curve(time)+noise(curve(time))*r.NormFloat64())
	}
	return [][]model.Trajectory{{t}}
}

func decay(t float64) float64 { return 5 * math.Exp(-0.4*t) }

// regress returns the k of x' = k*x, and the mean square of what that leaves.
func regress(curves *weak.Curves) (k, left float64) {
	slopes := make([]float64, len(curves.Times))
	floats.AddConst(-0.4, slopes)
	line := curves.Line(0, math.MaxInt32, [][]float64{slopes}, 0)
	column := make([]float64, len(line.Target))
	line.Project(column, curves.Columns[0])
	k = floats.Dot(column, line.Target) / floats.Dot(column, column)
	floats.AddScaled(line.Target, -k, column)
	return k, floats.Dot(line.Target, line.Target) / line.Values
}

func TestCleanDataGiveTheRateToManyDigits(t *testing.T) {
	if k, _ := regress(weak.Smooth(record(decay, func(float64) float64 { return 0 }, 100), 1).Environments[0]); math.Abs(k+0.4) > 1e-7 {
		t.Errorf("the rate is %.10g", k)
	}
}

func TestTheRightRateLeavesUnitNoise(t *testing.T) {
	for name, c := range map[string]struct {
		noise func(float64) float64
		want  model.Noise
	}{
		"additive":     {func(float64) float64 { return 0.1 }, model.Noise{Additive: 0.1}},
		"proportional": {func(v float64) float64 { return 0.05 * v }, model.Noise{Proportional: 0.05}},
	} {
		data := weak.Smooth(record(decay, c.noise, 600), 1)
		if got := data.Noise()[0]; math.Abs(got.Additive-c.want.Additive) > 0.01 || math.Abs(got.Proportional-c.want.Proportional) > 0.007 {
			t.Errorf("%s noise is taken for %+v", name, got)
		}
		if k, left := regress(data.Environments[0]); math.Abs(k+0.4) > 0.01 || math.Abs(left-1) > 0.2 {
			t.Errorf("with %s noise the rate is %g, and leaves %g", name, k, left)
		}
	}
}

func TestWhatIsNotDense(t *testing.T) {
	none := func(float64) float64 { return 0 }
	if weak.Smooth(record(decay, none, 9), 1) != nil {
		t.Error("nine points are dense")
	}
	if weak.Smooth(record(func(t float64) float64 { return math.Sin(300 * t) }, none, 200), 1) != nil {
		t.Error("a wave that passes between the points is dense")
	}
}

func TestStretchesEndWhereAnErrorHasGrownThirtyfold(t *testing.T) {
	envs := record(decay, func(float64) float64 { return 0 }, 200)
	for growth, want := range map[float64]int{-50: 1, 0.3: 1, 1: 3} {
		all, _ := weak.Smooth(envs, 1).Environments[0].Stretches(envs[0], func(dst *mat.Dense, _ int) { dst.Set(0, 0, growth) })
		points := 0
		for _, s := range all {
			points += len(s.Times)
		}
		if len(all) != want || points != 200 {
			t.Errorf("at a growth of %g there are %d stretches of %d points", growth, len(all), points)
		}
	}
}

func TestACurveStaysNearItsValuesInALongGap(t *testing.T) {
	var traj model.Trajectory
	for k := range 40 {
		time := 0.01*float64(k) + 30*float64(k/20)
		traj.Times, traj.Values = append(traj.Times, time), append(traj.Values, math.Exp(math.Sin(20*time)))
	}
	if nodes := weak.Smooth([][]model.Trajectory{{traj}}, 1).Environments[0].Columns[0]; !(floats.Max(nodes) < 25) {
		t.Errorf("values under 3 give a curve up to %g", floats.Max(nodes))
	}
}
