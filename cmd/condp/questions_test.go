package main

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"condp/numerics/random"
)

// figures returns the numbers of a CSV file, each under the cells of some key columns and then its own column's name.
func (w workspace) figures(name string, keys ...int) map[string]float64 {
	rows, err := csv.NewReader(strings.NewReader(w.read(name))).ReadAll()
	w.must(err)
	all := map[string]float64{}
	for _, row := range rows[1:] {
		key := ""
		for _, k := range keys {
			key += row[k] + " "
		}
		for c, cell := range row {
			if v, err := strconv.ParseFloat(cell, 64); err == nil {
				all[key+rows[0][c]] = v
			}
		}
	}
	return all
}

// ask runs a forecast with some metrics, and returns their figures under names such as "env metric mean".
func (w workspace) ask(arguments string, metrics ...string) map[string]float64 {
	w.Helper()
	w.condp("forecast " + arguments + " --out f.csv --metrics m.csv --metric '" + strings.Join(metrics, "' --metric '") + "'")
	return w.figures("m.csv", 0, 2)
}

func (w workspace) wantFigures(got map[string]float64, share float64, want map[string]float64) {
	w.Helper()
	for name, value := range want {
		if found, ok := got[name]; !ok || !(math.Abs(found-value) <= share*math.Abs(value)) {
			w.Errorf("%s is %v, and should be %v within %v", name, found, value, share)
		}
	}
}

func TestTheQuestionsGuide(t *testing.T) {
	t.Parallel()
	w := withExamples(t)
	w.follow("docs/questions.md")
	w.wantIn(repository(t).read("docs/questions.md"), w.read("examples/trial/plans.csv"), w.read("examples/trial/next.csv"))
	w.wantIn(w.read("plans.svg"), "once", "twice")

	// The closed form of a tablet's steady state, on 400,000 subjects of the fitted population, has these quantiles.
	got := w.ask("runs/weight examples/trial/regimens.csv --until 168 --step 168", "trough = at(DV, 168)")
	w.wantFigures(got, 0.08, map[string]float64{"heavy trough lower": 0.296, "heavy trough upper": 1.83})
	w.wantFigures(w.figures("f.csv", 1, 3), 0.08, map[string]float64{"heavy 168 lower": 0.282, "heavy 168 upper": 1.93})
	w.wantFigures(got, 1e-9, map[string]float64{"heavy-more trough median": got["heavy trough median"] * 250 / 150})

	// A scenario's draws depend neither on its name nor on the others.
	alone := w.read("m.csv")
	w.write("some.csv", strings.Replace(w.read("examples/trial/regimens.csv"), "light,", "zebra,", 1)+"extra,0,10,0,0,1,.,60,M\n")
	w.ask("runs/weight some.csv --until 168 --step 168", "trough = at(DV, 168)")
	w.wantIn(w.read("m.csv"), strings.ReplaceAll(alone, "light,", "zebra,")[strings.Index(alone, "heavy,"):])

	// Weighed by the likelihood of one early level, those subjects have a long upper tail, where Laplace's Gaussian ends at 1.04.
	w.write("one.csv", "ID,TIME,AMT,ADDL,II,EVID,DV,WT,SEX\nnew,0,150,13,12,1,.,70,F\nnew,11.9,0,0,0,0,0.6,70,F\n")
	got = w.ask("runs/weight one.csv --draws 4000", "trough = at(DV, 168)")
	w.wantFigures(got, 0.08, map[string]float64{"new trough lower": 0.549, "new trough median": 0.827, "new trough upper": 1.63})
}

// tanks writes 30 tanks that are dosed with 100, and whose level a/V falls at the rate k. The logarithms of k and V have a spread of 0.3.
func (w workspace) tanks() {
	r, text := random.NewKey(1, "tanks").Rand(), "env,time,level,amt\n"
	for env := range 30 {
		k, volume := 0.2*math.Exp(0.3*r.NormFloat64()), 10*math.Exp(0.3*r.NormFloat64())
		text += fmt.Sprintf("%d,0,,100\n", env)
		for _, time := range []float64{1, 2, 4, 8, 12} {
			text += fmt.Sprintf("%d,%v,%v,\n", env, time, 100/volume*math.Exp(-k*time+0.05*r.NormFloat64()))
		}
	}
	w.write("tanks.csv", text)
}

func TestMetricsOfEquationsMatchTheirClosedForms(t *testing.T) {
	t.Parallel()
	w := workspace{t, t.TempDir()}
	w.tanks()
	w.write("law.txt", `a' = -k*a*if(t > 30, 5, 1)
level = a/V
dose -> a after 0.37
noise level = log
parameter k = 0.2 in [0, inf], V = 10 in [0, inf]
output half = log(2)/k
output outflow = k*a`)
	printed := w.condp("fit tanks.csv --dose amt --equations law.txt --out run")
	w.wantCoefficient(printed, `typical +half +([\d.]+) ± .* to .*`, math.Ln2/w.typical(printed, "k"))

	// A late dose and a switch lie between any times that were asked for, and the peak is over within an instant of the data's gaps.
	w.write("plan.csv", "env,time,amt\nnew,0,100\nnew,29,100\n")
	got := w.ask("run plan.csv --parameter k=20 --parameter V=10 --draws 5", "peak = max(level, 0, 40)", "when = time_of_max(a, 1, 40)",
		"whole = area(level, 0, 20)", "width = time_above(level, peak/2, 0, 20)", "out = area(outflow, 0, 20)")
	w.wantFigures(got, 1e-3, map[string]float64{
		"new peak mean": 10, "new when mean": 29.37, "new whole mean": 0.5, "new width mean": math.Ln2 / 20, "new out mean": 100,
	})
	got = w.ask("run plan.csv --parameter k=1 --parameter V=10 --draws 5", "late = area(level, 29, 40)", "low = min(level, 29.37, 30.2)")
	w.wantFigures(got, 1e-3, map[string]float64{"new late mean": 10 * (1 - 0.8*math.Exp(-0.63)), "new low mean": 10 * math.Exp(-0.63-1)})

	// The jump of a late dose is as sharp among a tank's measurements.
	got = w.ask("run tanks.csv --parameter k=0.2 --parameter V=10 --draws 2", "peak = max(level, 0, 12)", "when = time_of_max(level, 0, 8)",
		"whole = area(level, 0, 20)", "width = time_above(level, 5, 0, 12)")
	w.wantFigures(got, 1e-3, map[string]float64{
		"3 peak mean": 10, "3 when mean": 0.37, "3 whole mean": 50 * (1 - math.Exp(-0.2*19.63)), "3 width mean": math.Ln2 / 0.2,
	})

	// One measurement, and a rate that is held, give the volume. A known tank is fitted again in the same way.
	w.write("one.csv", "env,time,level,amt\nnew,0,,100\nnew,5.37,5,\n")
	w.wantFigures(w.ask("run one.csv --parameter k=0.1", "volume = V"), 0.02, map[string]float64{"new volume median": 20 * math.Exp(-0.5)})
	w.write("next.csv", "env,time,amt\nnone,13,0\nmore,13,100\n")
	free := w.ask("run next.csv --continue 3", "volume = V", "rate = k", "gain = at(level, 13.38)")
	held := w.ask(fmt.Sprint("run next.csv --continue 3 --parameter k=", free["none rate median"]+0.01), "volume = V")
	const meanAge = (1+2+4+8+12)/5.0 - 0.37
	w.wantFigures(held, 0.01, map[string]float64{"none volume median": free["none volume median"] * math.Exp(-0.01*meanAge)})
	w.wantFigures(free, 0.01, map[string]float64{"more gain mean": free["none gain mean"] + 100/free["none volume median"]})

	// A hidden state is set by a channel that is given.
	w.condp("forecast run one.csv --exact --hidden --parameter V=8 --parameter k=0.1 --until 15.37 --step 10 --out f.csv")
	w.wantFigures(w.figures("f.csv", 3, 4), 1e-5, map[string]float64{"5.37 a mean": 40, "15.37 level mean": 5 / math.E, "15.37 outflow mean": 4 / math.E})

	_, said, code := w.try("forecast run plan.csv --out f.csv --draws 100 --metric 'root = sqrt(k - 0.2)' --metric 'none = log(-k)'")
	w.wantIn(said, "100 of 100 draws failed for the metric none in new/0, which is the worst of 2 rows")
	if code == 0 {
		t.Error("a metric with no value is no success")
	}
}

// A run keeps only the last 16 of these tanks' 40 rows in their states. A greater rate goes with a greater volume.
func TestAParameterIsHeldFarFromItsEstimate(t *testing.T) {
	t.Parallel()
	w := workspace{t, t.TempDir()}
	r, text := random.NewKey(1, "tanks").Rand(), "env,time,level,amt\n"
	for env := range 12 {
		size := r.NormFloat64()
		k, volume := 0.05*math.Exp(0.2*size), 10*math.Exp(0.2*size+0.1*r.NormFloat64())
		text += fmt.Sprintf("%d,0,,100\n", env)
		for time := 1.0; time <= 40; time++ {
			text += fmt.Sprintf("%d,%v,%v,\n", env, time, 100/volume*math.Exp(-k*time+0.05*r.NormFloat64()))
		}
	}
	w.write("tanks.csv", text)
	w.write("law.txt", "a' = -k*a\nlevel = a/V\ndose -> a\nnoise level = log\nparameter k = 0.1 in [0, inf], V = 10 in [0, inf]\ncorrelated k, V")
	w.condp("fit tanks.csv --dose amt --equations law.txt --set model.objective=simulation --out run")
	w.write("next.csv", "env,time,level,amt\n3,41,1.3,\n")
	for _, question := range []string{"--horizon 1", "next.csv", "next.csv --continue 5"} {
		got := w.ask("run --parameter k=0.15 --draws 2 "+question, "left = at(a, 41)")
		w.wantFigures(got, 1e-3, map[string]float64{"3 left mean": 100 * math.Exp(-0.15*41)})
	}
	_, said, _ := w.try("forecast run --horizon 1 --parameter k=0.15 --codes keep --out f.csv")
	w.wantIn(said, "the run has only a summary")

	// A rate that is switched off says nothing of the volume.
	w.write("plan.csv", "env,time,amt\nnew,0,100\n")
	free := w.ask("run plan.csv", "volume = V")
	w.wantFigures(w.ask("run plan.csv --parameter k=0", "volume = V"), 0.05, map[string]float64{"new volume mean": free["new volume mean"], "new volume sd": free["new volume sd"]})
}

func (w workspace) typical(printed, name string) (value float64) {
	_, row, _ := strings.Cut(strings.Join(strings.Fields(printed), " "), "typical "+name+" ")
	_, err := fmt.Sscan(row, &value)
	w.must(err)
	return value
}

func TestLearntModelsAnswerQuestions(t *testing.T) {
	t.Parallel()
	w := workspace{t, t.TempDir()}
	r, text := random.NewKey(1, "springs").Rand(), "env,time,x,v\n"
	for env := range 12 {
		size, phase := 1+r.Float64(), 7*r.Float64()
		for i := range 12 {
			time := 0.5 * float64(i)
			text += fmt.Sprintf("%d,%v,%v,%v\n", env, time, size*math.Sin(time+phase)+0.01*r.NormFloat64(), size*math.Cos(time+phase)+0.01*r.NormFloat64())
		}
	}
	w.write("springs.csv", text)
	w.write("start.csv", "env,time,x,v\nnew,0,0,1.5\n")
	for _, model := range []string{"condp --set model.objective=simulation", "node", "ude"} {
		w.condp("fit springs.csv --set model.effort=0.3 --overwrite --out run --model " + model)
		got := w.ask("run start.csv --exact --draws 200", "peak = max(x, 0, 3)", "when = time_of_max(x, 0, 3)", "whole = area(x, 0, pi)", "high = time_above(x, 0.75, 0, 3)")
		w.wantFigures(got, 0.05, map[string]float64{"new peak median": 1.5, "new when median": math.Pi / 2, "new whole median": 3, "new high median": 2 * math.Pi / 3})
		w.wantFigures(w.figures("f.csv", 3, 4), 1e-6, map[string]float64{"0 v mean": 1.5})

		// The state jumps to a later value, and the curve does not overshoot it.
		w.write("later.csv", "env,time,x,v\nnew,0,0,1.5\nnew,3.1,1.8,-1\nnew,4,0,-1\n")
		w.wantFigures(w.ask("run later.csv --exact --draws 20", "peak = max(x, 3, 4)"), 0.02, map[string]float64{"new peak median": 1.8})

		// Before its start, a trajectory is solved backwards or has no value.
		_, said, code := w.try("forecast run start.csv --exact --draws 200 --out f.csv --metrics m.csv --metric 'early = at(x, -1)'")
		if strings.HasPrefix(model, "condp") {
			w.wantIn(fmt.Sprint(said, "exit ", code), "200 of 200 draws failed", "exit 3")
		} else {
			w.wantFigures(w.figures("m.csv", 0, 2), 0.05, map[string]float64{"new early median": -1.5 * math.Sin(1)})
		}
	}
}

// The data confine the weights of a blend's hidden states only in their products, and a known environment's parameter only along with a network.
func TestDrawsKeepToANarrowBand(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"dosed", "universal"} {
		w, kept := workspace{t, t.TempDir()}, "testdata/kept/v2b/kinds/"+name
		w.must(os.CopyFS(filepath.Join(w.folder, "run"), os.DirFS(kept)))
		w.write("rows.csv", repository(t).read("cmd/condp/"+kept+".csv"))
		got := w.ask("run rows.csv --draws 400", "last = at(x, 2)", "later = at(x, 4)", "peak = max(x, 3.99, 4)")
		band := w.figures("f.csv", 1, 3)
		w.wantFigures(got, 0.01, map[string]float64{"2 last mean": band["2 2 mean"], "2 later mean": band["2 4 mean"], "2 peak mean": band["2 4 mean"]})
		w.wantFigures(got, 0.25, map[string]float64{"2 last sd": band["2 2 sd_state"], "2 later sd": band["2 4 sd_state"]})
	}
}

// A logistic curve stays between 0 and 1 whatever its rate. At its inflection the draws are not skewed, but they are far from Gaussian.
func TestANewEnvironmentsBandKeepsWithinWhatTheLawAllows(t *testing.T) {
	t.Parallel()
	w := workspace{t, t.TempDir()}
	r, text, plan := random.NewKey(1, "logistic").Rand(), "env,time,x\n", "env,time,x\n"
	for env := range 30 {
		rate := math.Exp(0.25 * r.NormFloat64())
		for time := 0.0; time <= 10; time++ {
			text += fmt.Sprintf("%d,%v,%v\n", env, time, 1/(1+99*math.Exp(-rate*time))+0.01*r.NormFloat64())
		}
	}
	for step := range 101 {
		plan += fmt.Sprintf("new,%v,\n", float64(step)/10)
	}
	w.write("growth.csv", text)
	w.write("plan.csv", plan)
	w.write("law.txt", "x' = r*x*(1 - x)\nx(0) = 0.01\nnoise x = additive\nparameter r = 1 in [0, inf]")
	w.condp("fit growth.csv --equations law.txt --out run")
	w.condp("forecast run plan.csv --out f.csv")
	band := w.figures("f.csv", 3)
	for step := range 101 {
		at := fmt.Sprint(float64(step) / 10)
		if lower, upper := band[at+" lower"], band[at+" upper"]; !(-0.03 < lower && lower < upper && upper < 1.03) {
			t.Errorf("at %s the band is %g to %g", at, lower, upper)
		}
	}
}

// The data tell only b·c. The errors are those of a straight line through their logarithms.
func TestConfoundedParametersAreDrawnTogether(t *testing.T) {
	t.Parallel()
	w := workspace{t, t.TempDir()}
	r, text := random.NewKey(1, "decay").Rand(), "env,time,x\n"
	for time := 1.0; time <= 40; time++ {
		text += fmt.Sprintf("0,%v,%v\n", time, 10*math.Exp(-0.05*time+0.05*r.NormFloat64()))
	}
	w.write("decay.csv", text)
	for _, law := range []string{"-b*c*x\nshared", "-b*c*x\nparameter", "-b*c*x^1.001\nshared"} { // The last has no exact steps.
		w.write("law.txt", "noise x = log\nx' = "+law+" b = 0.3, c = 0.2")
		w.condp("fit decay.csv --equations law.txt --overwrite --out run")
		got := w.ask("run decay.csv --draws 200", "middle = at(x, 20)", "rate = log(at(x, 1)/at(x, 40))/39")
		w.wantFigures(got, 0.03, map[string]float64{"0 middle mean": 10 / math.E, "0 rate mean": 0.05})
		w.wantFigures(got, 0.35, map[string]float64{"0 middle sd": 10 / math.E * 0.05 / math.Sqrt(40), "0 rate sd": 0.05 / math.Sqrt(40*40*40/12)})
	}
}

// After n steps a random walk has the variance n, and its area n³/3.
func TestTheDrawsOfASeriesAreJointOverItsDates(t *testing.T) {
	t.Parallel()
	w := workspace{t, t.TempDir()}
	r, text, level := random.NewKey(1, "walks").Rand(), "env,day,stock\n", 0.0
	for _, env := range []string{"a", "b", "c"} {
		level = 0
		for day := range 365 {
			level += r.NormFloat64()
			text += fmt.Sprintf("%s,%s,%v\n", env, time.Date(2025, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), level)
		}
	}
	w.write("walks.csv", text)
	w.condp("fit walks.csv --time day --set model.effort=0.1 --out run")
	got := w.ask("run --horizon 1", "whole = area(stock, 2025-12-31, 2026-01-30)", "last = at(stock, 2026-01-30)", "now = at(stock, 2025-12-31)")
	w.wantFigures(got, 0.15, map[string]float64{"c whole sd": got["c last sd"] * 30 / math.Sqrt(3), "c last sd": math.Sqrt(30)})
	w.wantIn(w.condp("forecast run --horizon 1 --out f.csv --metric 'when = time_of_max(stock, 2026-02, 2026-02)'"), "2026-02-01 to 2026-02-28")
	_, said, _ := w.try("forecast run --horizon 1 --out f.csv --metric 'old = at(stock, 2025-06-01)'")
	w.wantIn(said, "keeps the state of environment")
	_, said, _ = w.try("forecast run --horizon 1 --out f.csv --metric 'never = at(stock, 1e300)'")
	w.wantIn(said, "Ask about a nearer time")
	w.wantFigures(w.ask("run --horizon 1 --exact", "now = at(stock, 2025-12-31)"), 1e-9, map[string]float64{"c now mean": level})
}
