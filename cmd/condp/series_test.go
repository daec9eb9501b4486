package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestFitChoosesSeriesAndNamesTheirCycle(t *testing.T) {
	t.Parallel()
	week := [...]float64{1, 1.1, 1.1, 1, 0.9, 0.5, 0.4}
	for said, spell := range map[string]func(day int) string{
		"(cycles: week), as the data clearly follow the calendar": func(day int) string { return time.Date(2024, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) },
		"(cycles: period 7), for the least error":                 func(day int) string { return fmt.Sprint(day) },
	} {
		w, r, rows := workspace{t, t.TempDir()}, rand.New(rand.NewPCG(1, 2)), []string{"env,time,x"}
		for env := range 4 {
			for day := range 56 {
				rows = append(rows, fmt.Sprintf("%d,%s,%.4g", env, spell(day), math.Pow(10, float64(env))*week[day%7]*(1+0.02*r.NormFloat64())))
			}
		}
		w.write("seen.csv", strings.Join(rows, "\n"))
		w.wantIn(w.condp("fit seen.csv --set model.effort=0.2 --out run"), "Chose the series model "+said)
		w.condp("forecast run --horizon 7 --out forecast.csv")
		for day := 56; day < 63; day++ {
			if got := w.forecasts("forecast.csv")[fmt.Sprint("0 0 ", day, " x")]; !(math.Abs(got[0]/week[day%7]-1) < 0.04) {
				t.Errorf("on day %d the smallest series is forecast as %v, and its truth is %v", day, got[0], week[day%7])
			}
		}
		if _, complaint, code := w.try("discover run"); code != 2 || !strings.Contains(complaint, "has no law to write down") {
			t.Errorf("discover exits with %d: %s", code, complaint)
		}
	}
}

// The input has a daily cycle too, so the trials must decide, and they thin the recordings out.
func TestOpeningHoursAreNotLostToALawOfTheWeather(t *testing.T) {
	t.Parallel()
	w, r, rows := workspace{t, t.TempDir()}, rand.New(rand.NewPCG(1, 2)), []string{"env,time,x,outside"}
	for env := range 4 {
		for hour := range 24 * 35 {
			outside, open := 6+4*math.Sin(float64(hour-9)*math.Pi/12)+3*math.Sin(float64(hour)/50), 0.0
			if 7 <= hour%24 && hour%24 < 18 {
				open = 1
			}
			at := time.Date(2024, 1, 1, hour, 0, 0, 0, time.UTC).Format(time.DateTime)
			rows = append(rows, fmt.Sprintf("%d,%s,%.4g,%.1f", env, at, float64(10+5*env)*(1.6+open-0.04*outside)*(1+0.04*r.NormFloat64()), outside))
		}
	}
	w.write("seen.csv", strings.Join(rows, "\n"))
	w.wantIn(w.condp("fit seen.csv --input outside --set model.effort=0.05 --out run"), "Chose the series model (cycles: day), for the least error")
}

func TestNoisySalesThatStopAreNamedAndForecastAsNone(t *testing.T) {
	t.Parallel()
	w, r := workspace{t, t.TempDir()}, rand.New(rand.NewPCG(1, 2))
	files := [2]string{"env,time,x\n", "env,time,x\n"}
	for env := range 8 {
		for day := range 75 {
			sales := 200 * [...]float64{1, 0.8, 0.8, 0.9, 1.2, 1.8, 0.5}[day%7] * math.Exp(0.35*r.NormFloat64())
			if env == 3 && day >= 71 {
				sales = 0
			}
			files[day/70] += fmt.Sprintf("s%d,%s,%.0f\n", env, time.Date(2024, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), sales)
		}
	}
	w.write("seen.csv", files[0])
	w.write("new.csv", files[1])
	w.condp("fit seen.csv --set model.effort=0.2 --out base")
	w.wantIn(w.condp("update base new.csv --out run"), "1 shifted, 7 ok", "shifted  s3")
	w.condp("forecast run --horizon 1 --out forecast.csv")
	if got, ok := w.forecasts("forecast.csv")["s3 0 75 x"]; !ok || !(got[0] < 20) {
		t.Errorf("the forecast is %v", got)
	}
}
