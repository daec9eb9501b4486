package main

import (
	"fmt"
	"math"
	"testing"

	"condp/numerics/random"
)

// A level that decays at the rate 0.3, with a little process noise, gains 10 at a subject's own lag after a dose. The input u moves it slightly.
func TestAMetricFindsAJumpAtEachDrawsOwnTime(t *testing.T) {
	t.Parallel()
	const rate, header = 0.3, "env,time,x,amt,u\n"
	w := workspace{t, t.TempDir()}
	r, text := random.NewKey(1, "lags").Rand(), header
	for env := range 12 {
		lag, x := 0.4*math.Exp(0.25*r.NormFloat64()), 0.0
		for time := range 13 {
			u, dose := r.NormFloat64(), 0.0
			if time == 0 {
				dose = 10
			}
			text += fmt.Sprintf("%d,%d,%v,%v,%v\n", env, time, x+0.02*r.NormFloat64(), dose, u)
			x = x*math.Exp(-rate) + dose*math.Exp(-rate*(1-lag)) + 0.01*u + 0.03*r.NormFloat64()
		}
	}
	w.write("levels.csv", text)
	w.write("law.txt", `x' = -k*x + 0.01*u
x(0) = 0
dose -> x after lag
noise x = additive
shared k = 0.2 in [0, inf]
parameter lag = 0.5
output late = if(t > 3 + lag, x, 0)
output blink = (t > 2 + lag)*(t < 2.01 + lag)`)
	w.condp("fit levels.csv --dose amt --input u --equations law.txt --set model.objective=prediction --set model.effort=0.3 --out run")
	wantJump := func(arguments, env string, dosed float64) {
		t.Helper()
		span := fmt.Sprintf("(x, %v, %v)", dosed, dosed+3)
		got := w.ask(arguments+" --draws 200", "peak = max"+span, fmt.Sprint("when = time_of_max", span, " - ", dosed), "whole = area"+span, "delay = lag",
			"closed = 10*(1 - exp(-k*(3 - lag)))/k")
		w.wantFigures(got, 0.01, map[string]float64{env + " peak mean": 10, env + " whole mean": got[env+" closed mean"]})
		w.wantFigures(got, 1e-3, map[string]float64{env + " when mean": got[env+" delay mean"], env + " when sd": got[env+" delay sd"]})
	}
	wantJump("run levels.csv", "3", 0) // among the measurements
	w.write("ahead.csv", text+"3,40,,10,\n")
	wantJump("run ahead.csv", "3", 40) // where the input is forecast
	w.write("more.csv", header+"3,40,0,10,0\n3,42,6.2,,0\n3,44,3.4,,0\n")
	wantJump("run more.csv", "3", 40) // after a stored state

	// The dose has arrived by a sample that comes before the lags of many draws.
	w.write("early.csv", header+"new,0,,10,0\nnew,0.42,9.9,,0\nnew,6,1.85,,0\n")
	got := w.ask("run early.csv --draws 200", "peak = max(x, 0, 6)", "before = time_of_max(x, 0, 6) <= 0.42")
	w.wantFigures(got, 0.02, map[string]float64{"new peak upper": 10, "new peak lower": 10})
	w.wantFigures(got, 0, map[string]float64{"new before mean": 1})

	// An output jumps where the state does not.
	w.write("plan.csv", header+"new,0,,10,0\n")
	got = w.ask("run plan.csv --parameter k=0.3 --draws 200", "peak = max(late, 0, 6)", "low = min(late, 0, 6)", "brief = area(blink, 0, 6)")
	w.wantFigures(got, 5e-3, map[string]float64{"new peak mean": 10 * math.Exp(-3*rate), "new low lower": 0, "new brief mean": 0.01})
}
