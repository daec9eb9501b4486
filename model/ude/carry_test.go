package ude_test

import (
	"math"
	"testing"

	"condp/model"
	"condp/model/internal/modeltest"
	"condp/numerics/equation"
)

func TestAPastStandsForTheHistory(t *testing.T) {
	const law = "g' = -a*g\nx' = g + feed - k*x\ndose -> g\nshared a\n"
	for objective, process := range map[string]float64{"simulation": 0, "prediction": 0.1} {
		for _, order := range []string{"before", "after"} {
			var envs [][]model.Trajectory
			for i := range 5 {
				envs = append(envs, []model.Trajectory{modeltest.Tank(i, 30, 0.2+0.05*float64(i), process, 0.1)})
			}
			equations := &model.Equations{Text: law, Columns: equation.Columns{Channels: []string{"x"}, Inputs: []string{"feed"}, Dosed: true}}
			p := trainOn(t, model.Settings{Equations: equations, Objective: objective, DoseOrder: order, Effort: 0.2}, 1, envs...)
			whole := modeltest.Tank(9, 300, 0.33, process, 0.1)
			for tuned, limit := range map[bool]float64{false: 1e-4, true: 0.1} {
				mean, sd := modeltest.Nights(p, whole, 12, 4, tuned, 299, 300, 303, 315)
				modeltest.AtMost(t, objective+": the mean's difference, in deviations,", mean, limit)
				modeltest.AtMost(t, objective+": the deviation's", sd, limit)
			}
		}
	}
}

func TestACycleKeepsItsPhaseOverManyNights(t *testing.T) {
	cycle := func(i, rows int) model.Trajectory {
		return record(t, predation(1.2+0.05*float64(i), 0.9, 1.8, 0.8), []float64{1.5, 2}, grid(rows, 0.4*float64(rows-1)), []float64{0.05}, seeded(i))
	}
	equations := &model.Equations{Text: "x' = a*x - 0.9*x*y\ny' = -c*y + 0.8*x*y\nshared c", Columns: channels("x")}
	p := trainOn(t, model.Settings{Equations: equations, Objective: "simulation"}, 1, []model.Trajectory{cycle(0, 40)}, []model.Trajectory{cycle(1, 40)}, []model.Trajectory{cycle(3, 40)})
	whole := cycle(2, 300)
	mean, sd := modeltest.Nights(p, whole, 32, 16, true, 120, 122, 130)
	modeltest.AtMost(t, "the mean's difference, in deviations,", mean, 0.25)
	modeltest.AtMost(t, "the deviation's", sd, 0.1)

	q := modeltest.Nightly(p, whole.Slice(0, 60), 32, 16, nil)
	head := modeltest.After(whole, p.(model.Carrier).Carry(q.Context, *q.Code), 60, 61)
	adapted := p.Adapt([]model.Evidence{{Trajectories: []model.Trajectory{head}, Prior: q.Code}})[0]
	requireEstimates(t, adapted.Estimates, 0.05, 1.3, 1.8)
	if adapted.Contradicts {
		t.Error("one more row contradicts its own past")
	}
	head.Past = head.Past[1:]
	if f := p.Forecast([]model.Query{{Context: head, Times: []float64{30}, Code: q.Code}})[0]; f.Status[0] != model.Failed {
		t.Errorf("a damaged past gives %v", f.Mean)
	}
}

func TestAShiftMovesTheForecastAndASlipDoesNot(t *testing.T) {
	for law, decay := range map[string]float64{"x' = k": 0, "x' = k - 0.5*x": 0.5} {
		series := func(i, rows int) model.Trajectory {
			rate := func(rate []float64, _ float64, y []float64) { rate[0] = 0.1 + decay*(100+8*float64(i)-y[0]) }
			return record(t, rate, []float64{100}, grid(rows, float64(rows-1)), []float64{1}, seeded(i))
		}
		p := trainOn(t, model.Settings{Equations: &model.Equations{Text: law, Columns: channels("x")}}, 1, []model.Trajectory{series(0, 40)}, []model.Trajectory{series(1, 40)}, []model.Trajectory{series(3, 40)})
		moved := func(from, to int, by float64) float64 { return modeltest.Moved(p, series(2, 120), from, to, by, 126) }
		for _, age := range []int{3, 5, 16, 17, 30} {
			modeltest.AtMost(t, law+": the effect of a slip", math.Abs(moved(120-age, 121-age, 1000)), 0.5)
			modeltest.AtMost(t, law+": the error after a shift", math.Abs(moved(119-age, 120, 10)-10), 2.5)
		}
	}
}
