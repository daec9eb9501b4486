package pipelines_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"condp/pipelines"
	"condp/schemas/run"
	"condp/schemas/spec"
	"condp/schemas/table"
)

// A fleet holds x[asset][day], which is NaN where there is no row.
type fleet [][]float64

const fleetNoise = 0.1

func newFleet(assets, days int, mean func(asset, day int) float64) fleet {
	r, f := rand.New(rand.NewPCG(3, 4)), make(fleet, assets)
	for asset := range f {
		for day := range days {
			f[asset] = append(f[asset], mean(asset, day)+fleetNoise*r.NormFloat64())
		}
	}
	return f
}

// days returns a file of those from one up to another.
func (f fleet) days(t *testing.T, from, to int) pipelines.Data {
	text := "env,time,x\n"
	for asset, values := range f {
		for day := from; day < to; day++ {
			if !math.IsNaN(values[day]) {
				text += fmt.Sprintf("a%02d,%d,%v\n", asset, 20_000+day, values[day])
			}
		}
	}
	path := filepath.Join(t.TempDir(), "rows.csv")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return pipelines.Data{Paths: []string{path}}
}

func fitFleet(t *testing.T, data pipelines.Data, name, equations string) string {
	settings := spec.Default().Model
	settings.Name, settings.Equations, settings.Effort = name, equations, 0.1
	fitted, err := pipelines.Fit(t.Context(), data, settings, options(t, "direct"))
	check(t, err)
	return fitted.Folder
}

func updated(t *testing.T, from string, data pipelines.Data) pipelines.Outcome {
	t.Helper()
	outcome, err := pipelines.Update(t.Context(), from, data, false, options(t, "direct"))
	check(t, err)
	return outcome
}

func rowsOf[T any](t *testing.T, from table.Table) (rows []T) {
	t.Helper()
	check(t, table.Each(t.Context(), from, func(row T) { rows = append(rows, row) }))
	return rows
}

// tomorrow returns each environment's forecast of its next day.
func tomorrow(t *testing.T, from string, data pipelines.Data) map[string]table.Forecast {
	t.Helper()
	o, q := options(t, "direct"), pipelines.DefaultQuestion()
	o.Out, q.Horizon = o.Out+"/", 1
	_, err := pipelines.Forecast(t.Context(), from, data, q, o)
	check(t, err)
	last := map[string]table.Forecast{}
	for _, row := range rowsOf[table.Forecast](t, table.Table(o.Out)) {
		last[row.Env] = row
	}
	return last
}

// alike requires the same times, and means and deviations within a share of the deviation.
func alike(t *testing.T, what string, got, want map[string]table.Forecast, share float64) {
	t.Helper()
	if len(got) != len(want) || len(got) == 0 {
		t.Fatalf("%s: there are %d forecasts, and %d are wanted", what, len(got), len(want))
	}
	for env, w := range want {
		if g := got[env]; g.Time != w.Time || !(math.Abs(*g.Mean-*w.Mean) <= share**w.SD && math.Abs(*g.SD-*w.SD) <= share**w.SD) {
			t.Errorf("%s: %s has %v ± %v at %v, and not %v ± %v at %v", what, env, *g.Mean, *g.SD, g.Time, *w.Mean, *w.SD, w.Time)
		}
	}
}

func ramp(asset, day int) float64 { return float64(asset) + (0.5+0.1*float64(asset))*float64(day) }

func TestDayByDayIsAsTheWholeHistory(t *testing.T) {
	f := newFleet(6, 50, ramp)
	base := fitFleet(t, f[:5].days(t, 0, 30), "ude", "x' = k\n")
	last, before := updated(t, base, f.days(t, 0, 30)).Folder, "" // which adds one
	for day := 30; day < 50; day++ {
		before, last = last, updated(t, last, f.days(t, day, day+1)).Folder
	}
	stepwise := tomorrow(t, last, pipelines.Data{})
	for asset := range f {
		if row := stepwise[fmt.Sprintf("a%02d", asset)]; math.Abs(*row.Mean-ramp(asset, 50)) > 1.5*fleetNoise {
			t.Errorf("%s is forecast as %v, and will be %v", row.Env, *row.Mean, ramp(asset, 50))
		}
	}
	alike(t, "the whole history", tomorrow(t, base, f.days(t, 0, 50)), stepwise, 0.1)
	alike(t, "the whole history, which the run has seen", tomorrow(t, last, f.days(t, 0, 50)), stepwise, 0.1)
	alike(t, "the last day, given to forecast", tomorrow(t, before, f.days(t, 49, 50)), stepwise, 0.01)
	alike(t, "the last week, given to forecast", tomorrow(t, before, f.days(t, 43, 50)), stepwise, 0.01)
	again := updated(t, last, f.days(t, 40, 50))
	alike(t, "days given twice", tomorrow(t, again.Folder, pipelines.Data{}), stepwise, 0)
	if again.Health.Values+again.Health.Unused > 0 {
		t.Errorf("a repeat gave %+v", again.Health)
	}
	if estimates := rowsOf[table.Estimate](t, run.Folder(again.Folder).Paths().Parameters); len(estimates) != 6 || math.Abs(*estimates[5].Value-1) > 0.01 {
		t.Errorf("the parameters are %+v", estimates)
	}
}

func TestAModelThatCarriesNothingGoesOnFromItsLatestRows(t *testing.T) {
	f := newFleet(4, 90, func(asset, day int) float64 { return 3 * math.Sin(float64(day+asset)/3) })
	base := fitFleet(t, f.days(t, 0, 80), "gru", "")
	last := updated(t, base, f.days(t, 80, 90)).Folder
	stepwise := tomorrow(t, last, pipelines.Data{})
	for env, want := range tomorrow(t, base, f.days(t, 0, 90)) {
		if got := stepwise[env]; got.Time != want.Time || math.Abs(*got.Mean-*want.Mean) > fleetNoise {
			t.Errorf("%s has %v at %v, and not %v at %v", env, *got.Mean, got.Time, *want.Mean, want.Time)
		}
	}
}

func TestShiftsAndSilencesAreNamedAndSlipsAreNot(t *testing.T) {
	f := newFleet(12, 40, ramp)
	for day := 32; day < 40; day++ {
		f[1][day] += 10 * fleetNoise
		f[2][day] = math.NaN()
	}
	f[3][35] += 10 * fleetNoise
	f[4][39] += 10 * fleetNoise
	last, alarms := fitFleet(t, f.days(t, 0, 30), "ude", "x' = k\n"), map[string]string{}
	atOnce := updated(t, last, f.days(t, 30, 40))
	for day := 30; day < 40; day++ {
		last = updated(t, last, f.days(t, day, day+1)).Folder
		for _, h := range rowsOf[table.Health](t, run.Folder(last).Paths().Health) {
			if h.Status != "ok" && alarms[h.Env] == "" {
				alarms[h.Env] = fmt.Sprint(h.Status, " on ", day)
			}
		}
	}
	if want := map[string]string{"a01": "shifted on 34", "a02": "stale on 35"}; !maps.Equal(alarms, want) {
		t.Errorf("the alarms are %v, want %v", alarms, want)
	}
	if h := atOnce.Health; h.Shifted.String() != "a01" || h.Stale.String() != "a02" || h.Refit {
		t.Errorf("one update gave %+v", h)
	}
	for _, from := range []string{last, atOnce.Folder} {
		forecasts := tomorrow(t, from, pipelines.Data{})
		for asset, step := range map[int]float64{1: 10 * fleetNoise, 3: 0, 4: 0} {
			if row := forecasts[fmt.Sprintf("a%02d", asset)]; math.Abs(*row.Mean-ramp(asset, 40)-step) > 2.5*fleetNoise {
				t.Errorf("%s is forecast as %v, and will be %v", row.Env, *row.Mean, ramp(asset, 40)+step)
			}
		}
	}
	residuals := rowsOf[table.Residual](t, run.Folder(atOnce.Folder).Paths().Residuals)
	squares, calm := 0.0, slices.DeleteFunc(residuals, func(r table.Residual) bool { return r.Env < "a05" })
	for _, r := range calm {
		squares += *r.Z * *r.Z
	}
	if rms := math.Sqrt(squares / 70); len(calm) != 70 || math.Abs(rms-1) > 0.25 {
		t.Errorf("%d calm residuals have a root mean square of %v", len(calm), rms)
	}
}

func TestAFleetThatHasGrownNoisyIsToldToFitAgain(t *testing.T) {
	f := newFleet(12, 34, ramp)
	for asset, values := range f {
		for day := 30; day < 34; day++ {
			values[day] += 3 * (values[day] - ramp(asset, day))
		}
	}
	if h := updated(t, fitFleet(t, f.days(t, 0, 30), "ude", "x' = k\n"), f.days(t, 30, 34)).Health; !h.Refit || !strings.Contains(h.Advice, "fit again") {
		t.Errorf("got %+v", h)
	}
}

func TestALateRowIsUsedOrNamed(t *testing.T) {
	f := newFleet(3, 40, ramp)
	gapped := fleet{slices.Clone(f[0]), slices.Clone(f[1]), f[2]}
	gapped[0][37], gapped[0][38], gapped[1][5] = math.NaN(), f[0][38]+3*fleetNoise, math.NaN()
	base := fitFleet(t, gapped.days(t, 0, 40), "ude", "x' = k\n")
	var said notes
	o := options(t, "direct")
	o.Progress = &said
	late := f[:1].days(t, 36, 40)
	late.Paths = append(late.Paths, fleet{slices.Repeat([]float64{math.NaN()}, 40), f[1]}.days(t, 5, 6).Paths...)
	outcome, err := pipelines.Update(t.Context(), base, late, false, o)
	check(t, err)
	if outcome.Health.Values != 2 || outcome.Health.Unused != 1 || !strings.Contains(said[len(said)-1], "a01\n") || !strings.Contains(said[len(said)-1], "--rebuild") {
		t.Errorf("got %+v, and %q", outcome.Health, said)
	}
	rebuilt, err := pipelines.Update(t.Context(), outcome.Folder, f[:2].days(t, 0, 40), true, options(t, "direct"))
	check(t, err)
	if rebuilt.Health.New.String() != "a00, a01" || rebuilt.Health.OK.String() != "a02" {
		t.Errorf("rebuilding gave %+v", rebuilt.Health)
	}
	adapted, err := pipelines.Adapt(t.Context(), base, f.days(t, 0, 40), options(t, "direct"))
	check(t, err)
	alike(t, "a rebuilt run", tomorrow(t, rebuilt.Folder, pipelines.Data{}), tomorrow(t, adapted.Folder, pipelines.Data{}), 0)
	alike(t, "a corrected run", tomorrow(t, outcome.Folder, pipelines.Data{}), tomorrow(t, adapted.Folder, pipelines.Data{}), 0.05)
}

func TestAnUpdateIsTheSameOnAnyRunnerAndAfterAStop(t *testing.T) {
	f := newFleet(1500, 22, func(asset, day int) float64 { return ramp(asset%7, day) }) // in more than one part
	base := updated(t, fitFleet(t, f[:7].days(t, 0, 20), "ude", "x' = k\n"), f[:1400].days(t, 0, 20)).Folder
	data, o := f.days(t, 20, 22), options(t, "prism")
	for _, step := range []string{"updating", "watching"} {
		ctx, cancel := context.WithCancel(t.Context())
		o.Progress = stopAt{step, cancel}
		if _, err := pipelines.Update(ctx, base, data, false, o); !errors.Is(err, context.Canceled) {
			t.Fatalf("stopping after %s gave %v", step, err)
		}
		cancel()
	}
	o.Progress = nil
	outcome, err := pipelines.Update(t.Context(), base, data, false, o)
	check(t, err)
	if outcome.Health.New.Count != 100 || len(tomorrow(t, o.Out, pipelines.Data{})) != 1500 {
		t.Errorf("got %+v", outcome.Health)
	}
	sameRuns(t, updated(t, base, data).Folder, o.Out)
	if _, err := pipelines.Update(t.Context(), updated(t, base, f.days(t, 20, 21)).Folder, data, false, o); err == nil || !strings.Contains(err.Error(), "went on from another run") {
		t.Errorf("the same rows on another run gave %v", err)
	}
}

// twoLines returns rows of a trajectory whose x is measured daily and whose y every tenth day, and of a second one.
func twoLines(t *testing.T, from, to int, change func(traj, day int) (x, y float64)) pipelines.Data {
	text := "env,traj,time,x,y\n"
	for traj := range 2 {
		for day := from; day < to; day++ {
			x, y := change(traj, day)
			noise := 0.1 * math.Sin(float64(day*day+traj))
			text += fmt.Sprintf("a,%d,%d,%v,", traj, day, float64(day)+x+noise)
			if day%10 == 0 {
				text += fmt.Sprint(5 + y - noise)
			}
			text += "\n"
		}
	}
	path := filepath.Join(t.TempDir(), "rows.csv")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return pipelines.Data{Paths: []string{path}}
}

func TestAShiftOfOneChannelOrTrajectory(t *testing.T) {
	base := fitFleet(t, twoLines(t, 0, 60, func(int, int) (x, y float64) { return 0, 0 }), "ude", "x' = k\ny' = 0\n")
	last, shifted := base, 0
	for day := 60; day < 90; day += 10 {
		outcome := updated(t, last, twoLines(t, day, day+10, func(int, int) (x, y float64) { return 0, 5 }))
		last, shifted = outcome.Folder, shifted+outcome.Health.Shifted.Count
	}
	if shifted != 1 {
		t.Errorf("the sparse channel raised %d alarms", shifted)
	}

	turned := updated(t, base, twoLines(t, 60, 66, func(traj, day int) (x, y float64) { return float64(2 * (1 - traj) * (59 - day)), 0 }))
	o, q := options(t, "direct"), pipelines.DefaultQuestion()
	o.Out, q.Horizon = o.Out+"/", 5
	_, err := pipelines.Forecast(t.Context(), turned.Folder, pipelines.Data{}, q, o)
	check(t, err)
	for _, row := range rowsOf[table.Forecast](t, table.Table(o.Out)) {
		if row.Traj == "1" && row.Channel == "x" && math.Abs(*row.Mean-row.Time) > 0.5+2**row.SD {
			t.Errorf("the trajectory that has not turned has %v ± %v at %v", *row.Mean, *row.SD, row.Time)
		}
	}
}
