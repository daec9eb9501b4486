package ude_test

import (
	"math"
	"slices"
	"sort"
	"testing"

	"github.com/samber/lo"

	"condp/internal/language"
	"condp/model"
	"condp/model/ude"
	"condp/numerics/equation"
)

// Each subject's lag must end between the same two samples as the planted one, whether a zero or a small value lies beside it.
func TestALagIsNotTrappedByASample(t *testing.T) {
	times := []float64{0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 8, 12, 24}
	const rest = "\nnoise y = proportional\nparameter k = 0.15 in [0, inf], V = 15 in [0, inf], lag = 0.4 in [0, inf]\ny = a/V"
	const tablet = "\nparameter ka = 1 in [0, inf]" + rest
	for name, law := range map[string]string{
		"tablet": "g' = -ka*g\na' = ka*g - k*a\ndose -> g after lag" + tablet,
		"switch": "flow = if(t > lag, ka*g, 0)\ng' = -flow\na' = flow - k*a\ndose -> g" + tablet,
		"bolus":  "a' = -k*a\ndose -> a after lag" + rest,
	} {
		t.Run(name, func(t *testing.T) {
			r, lags := seeded(3), []float64{0.245, 0.26, 0.3, 0.36, 0.4, 0.45, 0.48, 0.497, 0.505, 0.52, 0.56, 0.62, 0.7, 0.74, 0.76, 0.8}
			var envs [][]model.Trajectory
			for _, lag := range lags {
				ka, k, volume := 1.2*math.Exp(0.3*r.NormFloat64()), 0.1*math.Exp(0.3*r.NormFloat64()), 20*math.Exp(0.2*r.NormFloat64())
				env := curve(times, func(time float64) float64 {
					share := math.Exp(-k * (time - lag))
					switch {
					case time < lag:
						return 0
					case name != "bolus":
						share = ka / (ka - k) * (share - math.Exp(-ka*(time-lag)))
					}
					return 100 / volume * share * (1 + 0.1*r.NormFloat64())
				})
				env[0].Start, env[0].DoseTimes, env[0].Doses = 0, []float64{0}, []float64{100}
				envs = append(envs, env)
			}
			columns := equation.Columns{Channels: []string{"y"}, Dosed: true}
			parsed, err := model.Equations{Text: law, Columns: columns}.Law()
			if err != nil {
				t.Fatal(err)
			}
			start := lo.Map(parsed.Parameters, func(p language.Parameter, _ int) float64 { return p.Start })
			f := fit(t, law, columns, ude.Options{Starts: slices.Repeat([][]float64{start}, len(envs)), Objective: "simulation"}, envs...)
			requireNear(t, "the noise", verdict(f).Noise[0].Proportional, 0.1, 0.2)
			for i, lag := range lags {
				fresh := f.Adapt([]model.Evidence{{Trajectories: envs[i]}})[0]
				for _, estimates := range [][]model.Estimate{f.Estimates[i], fresh.Estimates} {
					for _, e := range estimates {
						if e.Name == "lag" && sort.SearchFloat64s(times, e.Value) != sort.SearchFloat64s(times, lag) {
							t.Errorf("a lag of %g is estimated as %g", lag, e.Value)
						}
					}
				}
				for _, residual := range f.Residuals[i] {
					if residual.Outlier {
						t.Errorf("with a lag of %g, the value at %g is set aside", lag, residual.Time)
					}
				}
			}
		})
	}
}
