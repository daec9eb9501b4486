package neural

import (
	"math/rand/v2"
	"testing"

	"condp/model"
	"condp/model/internal/modeltest"
)

func TestAPastStandsForTheHistoryOfAHiddenState(t *testing.T) {
	cycle := modeltest.Design{Trajectories: 2, Points: 30, Gap: 0.4, Noise: 0.03, Law: modeltest.Law{
		Start: func(r *rand.Rand) []float64 { return []float64{r.NormFloat64(), r.NormFloat64()} },
		Rate:  func(dx, x []float64, k float64) { dx[0], dx[1] = x[1], -k*x[0]+0.5*(1-x[1]*x[1])*x[1] },
	}}
	positions := func(envs [][]model.Trajectory) [][]model.Trajectory {
		for _, env := range envs {
			for i, traj := range env {
				env[i].Values = nil
				for k := range traj.Times {
					env[i].Values = append(env[i].Values, traj.At(k)[0])
				}
			}
		}
		return envs
	}
	p := trained(model.Shape{Channels: 1}, knowing("x' = v\nv' = -k*x + nn(v)", "x"), positions(cycle.Environments(0.8, 0.9, 1.1, 1.2))).predictor()
	cycle.Points = 200
	whole := positions(cycle.Environments(1))[0][0]
	last := whole.Times[199]
	for tuned, limit := range map[bool]float64{false: 0.02, true: 0.25} {
		mean, sd := modeltest.Nights(p, whole, 32, 16, tuned, last+0.4, last+2, last+6)
		modeltest.AtMost(t, "the mean's difference, in deviations,", mean, limit)
		modeltest.AtMost(t, "the deviation's", sd, limit)
	}

	q := modeltest.Nightly(p, whole.Slice(0, 40), 32, 16, nil)
	head := q
	head.Context = modeltest.After(whole, p.(model.Carrier).Carry(q.Context, *q.Code), 40, 40)
	q.Times, head.Times = whole.Times[40:42], whole.Times[40:42]
	both := p.Forecast([]model.Query{q, head})
	mean, sd := modeltest.Disagreement(both[0], both[1])
	modeltest.AtMost(t, "from a past alone, the difference", max(mean, sd), 0.1)
	head.Context.Past = head.Context.Past[1:]
	if f := p.Forecast([]model.Query{head})[0]; f.Status[0] != model.Failed {
		t.Errorf("a damaged past gives %v", f.Mean)
	}
}
