package pipelines_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"condp/pipelines"
	"condp/schemas/run"
	"condp/schemas/spec"
	"condp/schemas/table"
)

// validateLines validates on y = (env+1)(10-time), in four environments. It shows
// the times 0 and 1, and adds shift to the first environment's later values.
func validateLines(t *testing.T, runner string, shift float64) (pipelines.Outcome, []table.HeldOut) {
	content := "env,time,y\n"
	for i := range 20 {
		env, time := i/5, i%5
		y := float64((env + 1) * (10 - time))
		if env == 0 && time > 1 {
			y += shift
		}
		content += fmt.Sprintf("e%d,%d,%v\n", env, time, y)
	}
	data, o := pipelines.Data{Paths: []string{filepath.Join(t.TempDir(), "lines.csv")}}, options(t, runner)
	check(t, os.WriteFile(data.Paths[0], []byte(content), 0o600))
	o.Shards = 1
	outcome, err := pipelines.Validate(t.Context(), data, spec.Model{Name: "condp", Effort: 0.02}, pipelines.Trial{Folds: 2, Given: new(2), Level: 0.9}, o)
	check(t, err)
	var rows []table.HeldOut
	check(t, table.Each(t.Context(), run.Folder(o.Out).Paths().Forecasts, func(row table.HeldOut) { rows = append(rows, row) }))
	return outcome, rows
}

func TestValidation(t *testing.T) {
	outcome, rows := validateLines(t, "direct", 0)
	if len(rows) != 12 {
		t.Fatalf("%d values were withheld, want 12", len(rows))
	}
	scaleOf := func(row table.HeldOut) float64 { return row.Value / (10 - row.Time) }
	scales := map[string]float64{} // the sum of those that each fold held out
	for _, row := range rows {
		if row.Time == 2 {
			scales[row.ID] += scaleOf(row)
		}
	}
	var model, last, curve float64
	for _, row := range rows {
		scale, others := scaleOf(row), (1+2+3+4-scales[row.ID])/2 // the mean scale of the other fold
		if row.LastValue != 9*scale || row.MeanCurve != others*(10-row.Time) {
			t.Errorf("the naive forecasts are wrong in %+v", row)
		}
		model, last, curve = math.Hypot(model, *row.Mean-row.Value), math.Hypot(last, row.LastValue-row.Value), math.Hypot(curve, row.MeanCurve-row.Value)
	}
	got := outcome.Validation[0]
	for i, rmse := range []float64{*got.RMSE, *got.LastValueRMSE, *got.MeanCurveRMSE} {
		if want := []float64{model, last, curve}[i] / math.Sqrt(12); math.Abs(rmse-want) > 1e-9*want {
			t.Errorf("RMSE %d is %v, want %v", i, rmse, want)
		}
	}

	// Neither a fold's withheld values nor the runner changes its forecasts. The other fold learns from them.
	_, poisoned := validateLines(t, "prism", 1000)
	fold := rows[slices.IndexFunc(rows, func(row table.HeldOut) bool { return row.Env == "e0" })].ID
	for i, row := range rows {
		if same := *row.Mean == *poisoned[i].Mean && *row.Upper == *poisoned[i].Upper; same != (row.ID == fold) {
			t.Errorf("%s of %s at %v went from %v to %v", row.ID, row.Env, row.Time, *row.Mean, *poisoned[i].Mean)
		}
	}
}

// backtestWeeks forecasts 3 days from the origins 23 and 26, in three series with a weekly pattern. It multiplies all later values than a day.
func backtestWeeks(t *testing.T, runner string, after int, factor float64) (pipelines.Outcome, []table.HeldOut) {
	content := "env,time,y\n"
	for i := range 90 {
		env, day := i/30, i%30
		y := float64((env + 1) * (20 + 9*(3*day%7) + day))
		if day > after {
			y *= factor
		}
		content += fmt.Sprintf("e%d,2024-01-%02d,%v\n", env, day+1, y)
	}
	data, o := pipelines.Data{Paths: []string{filepath.Join(t.TempDir(), "weeks.csv")}}, options(t, runner)
	check(t, os.WriteFile(data.Paths[0], []byte(content), 0o600))
	o.Shards = 1
	outcome, err := pipelines.Validate(t.Context(), data, spec.Model{Name: "condp", Effort: 0.02}, pipelines.Trial{Horizon: 3, Origins: 2, Level: 0.9}, o)
	check(t, err)
	var rows []table.HeldOut
	check(t, table.Each(t.Context(), run.Folder(o.Out).Paths().Forecasts, func(row table.HeldOut) { rows = append(rows, row) }))
	return outcome, rows
}

func TestBacktest(t *testing.T) {
	outcome, rows := backtestWeeks(t, "direct", 0, 1)
	var leads []table.Backtest
	check(t, table.Each(t.Context(), run.Folder(outcome.Folder).Paths().Backtest, func(row table.Backtest) { leads = append(leads, row) }))
	if len(rows) != 18 || len(leads) != 6 || len(outcome.Backtest) != 3 {
		t.Fatalf("there are %d forecasts, %d rows of errors and %d steps", len(rows), len(leads), len(outcome.Backtest))
	}
	for _, lead := range leads {
		var rmse, mase float64
		for _, row := range rows {
			if weekly := 7 * float64(row.Env[1]-'0'+1); row.Time == lead.Origin+float64(lead.Step) { // which is all that a week adds
				rmse, mase = math.Hypot(rmse, (*row.Mean-row.Value)/math.Sqrt(3)), mase+math.Abs(*row.Mean-row.Value)/weekly/3
			}
		}
		got, want := []float64{*lead.RMSE, *lead.MASE, *lead.SeasonalRMSE}, []float64{rmse, mase, 7 * math.Sqrt(14.0/3)}
		if !floats.EqualApprox(got, want, 1e-9) || lead.Timestamp.Day() != int(lead.Origin)+1 {
			t.Errorf("step %d from %v has the errors %v, want %v", lead.Step, lead.Timestamp, got, want)
		}
	}

	// Neither what follows an origin nor the runner changes its forecasts.
	_, poisoned := backtestWeeks(t, "prism", 23, -1000)
	for i, row := range rows {
		if same := *row.Mean == *poisoned[i].Mean && *row.Upper == *poisoned[i].Upper && row.LastValue == poisoned[i].LastValue; same != (row.Time <= 26) {
			t.Errorf("%s of %s at %v went from %v to %v", row.ID, row.Env, row.Time, *row.Mean, *poisoned[i].Mean)
		}
	}
}

func TestABacktestSeesLaterInputsOnlyIfTheyArePlanned(t *testing.T) {
	backtest := func(planned bool, laterFlow float64) []table.HeldOut {
		text, level := "time,level,flow\n", 0.0
		for day := range 24 {
			flow := 1 + math.Sin(float64(day*day))
			if day > 20 {
				flow = laterFlow
			}
			text += fmt.Sprintf("%d,%v,%v\n", day, level+0.01*math.Cos(float64(7*day)), flow)
			level += flow
		}
		data := pipelines.Data{Paths: []string{filepath.Join(t.TempDir(), "tank.csv")}}
		check(t, os.WriteFile(data.Paths[0], []byte(text), 0o600))
		settings, trial := spec.Default().Model, pipelines.DefaultTrial()
		data.Mapping.Inputs, settings.Name, settings.Equations, trial.Horizon, trial.Planned = []string{"flow"}, "ude", "level' = k*flow\n", 3, planned
		outcome, err := pipelines.Validate(t.Context(), data, settings, trial, options(t, "direct"))
		check(t, err)
		return rowsOf[table.HeldOut](t, run.Folder(outcome.Folder).Paths().Forecasts)
	}
	dry, wet, planned := backtest(false, 0)[2], backtest(false, 2)[2], backtest(true, 2)[2]
	if *dry.Mean != *wet.Mean || *wet.SD < 0.5 || math.Abs(*planned.Mean-planned.Value) > 0.1 {
		t.Errorf("the forecasts of %v are %v ± %v, %v if it had stayed dry, and %v with the plan", wet.Value, *wet.Mean, *wet.SD, *dry.Mean, *planned.Mean)
	}
}
