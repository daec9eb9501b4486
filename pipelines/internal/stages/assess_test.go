package stages

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/samber/lo"

	"condp/internal/dataset"
	"condp/internal/pool"
	"condp/internal/predict"
	"condp/internal/runs"
	"condp/internal/work"
	"condp/model"
	"condp/model/assess"
	"condp/schemas/run"
	"condp/schemas/table"
)

// falling is a model of log y = −t, which sets aside what is over 1 off.
type falling struct{}

func (falling) Adapt(envs []model.Evidence) []model.Adapted { return make([]model.Adapted, len(envs)) }

func (falling) Forecast(queries []model.Query) []model.Forecast {
	return lo.Map(queries, func(q model.Query, _ int) model.Forecast {
		return model.Forecast{Mean: lo.Map(q.Times, func(time float64, _ int) float64 { return -time }), SD: slices.Repeat([]float64{0.1}, len(q.Times))}
	})
}

func (falling) Residuals(env []model.Trajectory, _ model.Code) (residuals []model.Residual) {
	for row, time := range env[0].Times {
		miss := env[0].Values[row] + time
		residuals = append(residuals, model.Residual{Time: time, Value: env[0].Values[row], Predicted: -time, Z: miss / 0.1, Outlier: math.Abs(miss) > 1})
	}
	return residuals
}

func (falling) Fit() model.Fit {
	return model.Fit{
		Noise: []model.Noise{{Kind: "log", Proportional: 0.1}}, Findings: []model.Finding{{Check: model.AtBound, Name: "k"}},
		Likelihood: &model.Likelihood{Log: 7, Parameters: 2, Values: 399, Stop: "its budget was spent"},
	}
}

func TestTheTablesOfAFitOverSeveralParts(t *testing.T) {
	const parts, each, times = 2, 20, 10
	dir, layout := run.Folder(t.TempDir()), dataset.Layout{Channels: []string{"y"}, Log: []bool{true}}
	a := Assessing{Fitted: runs.Fitted{Run: dir, Keys: table.Cell{ID: "ude"}}, Data: work.Source{Table: dir.Paths().Measurements, Layout: layout, Buckets: true}, Rows: parts * each * times, Environments: parts * each}
	m := &predict.Model{Predictors: pool.NewLender(func() model.Predictor { return falling{} }), Batch: 8}
	logs := 0.0 // of the values that count
	for part := range parts {
		var envs []dataset.Trajectory
		var codes []table.Code
		for e := part * each; e < (part+1)*each; e++ {
			env := dataset.Trajectory{Env: strconv.Itoa(100 + e)}
			for i := range times {
				log := -float64(i) + 0.1*math.Sin(float64((e+1)*(i+1)*(i+e)))
				switch {
				case e == 25 && i == 4:
					log += math.Log(100)
					logs -= log
				case e == 7:
					log = -float64(i) + 0.07*(float64(i)-4.5) // another rate
				}
				env.Times, env.Values, logs = append(env.Times, float64(i)), append(env.Values, math.Exp(log)), logs+log
			}
			envs, codes = append(envs, env), append(codes, table.Code{Env: env.Env})
			m.Summary.Merge(model.Summarise(predict.Shape(layout), []model.Trajectory{predict.Modelled(layout, env)}))
		}
		must(t, table.Write(t.Context(), a.Data.Table.Part(part), envs))
		must(t, table.Write(t.Context(), a.Fitted.Codes()(part), codes))
	}
	var sum assess.Exam
	for part := range parts {
		exam, err := a.examine(t.Context(), m, part)
		must(t, err)
		sum.Merge(exam)
	}
	must(t, a.conclude(t.Context(), m, sum))

	var found []string
	must(t, table.Each(t.Context(), dir.Paths().Diagnostics, func(row table.Diagnostic) {
		found = append(found, fmt.Sprintf("%s %s%s %v", row.Check, lo.FromPtr(row.Name), lo.FromPtr(row.Env), lo.FromPtr(row.Time)))
	}))
	if want := []string{"at-bound k 0", "misfit 107 0", "outlier 125 4"}; !slices.Equal(found, want) {
		t.Errorf("got %q, want %q", found, want)
	}
	rows, err := table.Read[table.Likelihood](t.Context(), dir.Paths().Likelihood.PartOf("ude", 0))
	must(t, err)
	if l, want := rows[0], 7-logs; math.Abs(l.Log-want)+math.Abs(l.AIC-(4-2*want))+math.Abs(l.BIC-(2*math.Log(399)-2*want)) > 1e-8 {
		t.Errorf("got %+v, want a log-likelihood of %v", l, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
