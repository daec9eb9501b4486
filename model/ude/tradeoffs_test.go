package ude_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"condp/model"
	"condp/model/ude"
	"condp/numerics/equation"
)

// However a decay is written, an environment's rate is the slope of a straight line through its logarithms, and has that slope's error.
func TestAKnownEnvironmentsBandFromANewStartIsThatOfItsRate(t *testing.T) {
	const noise, later = 0.02, 4
	r, times, rates := seeded(5), grid(12, 5), []float64{0.1, 0.15, 0.2, 0.25, 0.3, 0.4}
	var envs [][]model.Trajectory
	for _, k := range rates {
		envs = append(envs, curve(times, func(time float64) float64 { return 4 * math.Exp(-k*time+noise*r.NormFloat64()) }))
		envs[len(envs)-1][0].Covariates = []float64{r.Float64()}
	}
	slopeError := noise / math.Sqrt(float64(len(times))*stat.PopVariance(times, nil))
	for _, law := range []string{
		"-b*c*x\nshared c = 1", "-b*c*x\nparameter b in [0, inf]\nshared c = 1 in [0, inf]", "-(b + c)*x\nshared c = 0.1", "b*nn()",
		"-(b + nn(site))*x",
	} {
		f := fit(t, "noise x = log\nx' = "+law, equation.Columns{Channels: []string{"x"}, Covariates: []string{"site"}}, ude.Options{Effort: 0.3, Objective: "simulation"}, envs...)
		for _, env := range []int{1, len(rates) - 1} {
			q := model.Query{Context: model.Trajectory{Times: []float64{0}, Values: []float64{3.9}, Covariates: envs[env][0].Covariates}, Times: []float64{later}, Code: &f.Codes[env], Exact: true, Draws: 200}
			got := f.Forecast([]model.Query{q})[0]
			var draws []float64
			for _, draw := range got.Draws {
				draws = append(draws, draw[0])
			}
			want := 3.9 * math.Exp(-rates[env]*later) * later * slopeError
			requireNear(t, law+": the band", got.StateSD[0], want, 0.3)
			requireNear(t, law+": the draws' spread", stat.StdDev(draws, nil), want, 0.3)
		}
	}
}
