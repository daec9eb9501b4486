package model_test

import (
	"math"
	"testing"

	"condp/model"
)

func TestFamiliarUntil(t *testing.T) {
	usual := func() model.Trajectory {
		return model.Trajectory{
			Start: 100, Times: []float64{102, 110}, Values: []float64{1, 2}, Covariates: []float64{70},
			DoseTimes: []float64{100, 104}, Doses: []float64{8, 10}, InputTimes: []float64{100, 106}, Inputs: []float64{0, 2},
		}
	}
	data := model.Summarise(model.Shape{Channels: 1}, []model.Trajectory{usual()})
	for name, c := range map[string]struct {
		change func(*model.Trajectory)
		want   float64
	}{
		"as in training":   {func(*model.Trajectory) {}, 125},
		"nothing measured": {func(t *model.Trajectory) { t.Times = nil }, 115},
		"a small dose":     {func(t *model.Trajectory) { t.Doses[1] = 1 }, 125},
		"a large dose":     {func(t *model.Trajectory) { t.Doses[1] = 16 }, 104},
		"a far input":      {func(t *model.Trajectory) { t.Inputs[1] = -2 }, 106},
		"a far covariate":  {func(t *model.Trajectory) { t.Covariates[0] = 90 }, math.Inf(-1)},
	} {
		context := usual()
		c.change(&context)
		if data.FamiliarUntil(context) != c.want {
			t.Errorf("%s: familiar until %v, and should be until %v", name, data.FamiliarUntil(context), c.want)
		}
	}
}

func TestFarDoesNotDependOnTheZero(t *testing.T) {
	for _, zero := range []float64{0, 273.15, -1e6} {
		seen := model.Summarise(model.Shape{Channels: 1}, []model.Trajectory{{Times: []float64{0, 1}, Values: []float64{zero + 20, zero + 22}}}).Channels[0]
		for v, want := range map[float64]bool{18.9: true, 19.1: false, 22.9: false, 23.1: true} {
			if seen.Far(zero+v) != want {
				t.Errorf("above a zero of %v, %v is far from [20, 22]: %v", zero, v, !want)
			}
		}
	}
}

func TestRoundingIsNotFarFromAConstant(t *testing.T) {
	for _, level := range []float64{0, 0.1, -300} {
		seen := model.Summarise(model.Shape{Channels: 1}, []model.Trajectory{{Times: []float64{0, 1}, Values: []float64{level, level}}}).Channels[0]
		if !seen.Constant() || seen.Far(level+1e-6) || !seen.Far(2*level+1) {
			t.Errorf("%v is misjudged", level)
		}
	}
}
