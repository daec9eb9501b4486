package identify

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"condp/internal/formula"
	"condp/internal/language"
	"condp/internal/ode"
	"condp/model"
	"condp/numerics/equation"
	"condp/numerics/random"
)

// record solves some equations from a start, at 200 times up to an end, with noise of a share of each value.
func record(t *testing.T, text string, start []float64, end, noise float64) model.Trajectory {
	t.Helper()
	system, err := language.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	var rates []*equation.Expr
	for _, line := range system.Rates {
		rates = append(rates, line.Expr)
	}
	program, err := language.Compile(rates, system.States())
	if err != nil {
		t.Fatal(err)
	}
	traj := model.Trajectory{Times: make([]float64, 200), Values: make([]float64, 200*len(start))}
	for k := range traj.Times {
		traj.Times[k] = end * float64(k) / 199
	}
	solver := ode.Adaptive[float64]{RelTol: 1e-11, AbsTol: 1e-11}
	if err := solver.Solve(traj.Values, ode.Problem[float64]{Field: func(rate []float64, _ float64, y []float64) { program.Evaluate(rate, y) }, Start: start}, traj.Times); err != nil {
		t.Fatal(err)
	}
	r := random.NewKey(0, "noise").Rand()
	for i := range traj.Values {
		traj.Values[i] *= 1 + noise*r.NormFloat64()
	}
	return traj
}

func problem(t *testing.T, s Settings, channels ...string) *Problem {
	t.Helper()
	s.Known.Columns.Channels, s.Degree = channels, 3
	p, err := New(s)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func identify(t *testing.T, p *Problem, env ...model.Trajectory) Result {
	t.Helper()
	result, err := p.Identify(context.Background(), []Environment{{Trajectories: env}}, nil)
	if err != nil || result.Refit == nil {
		t.Fatalf("no law: %v", err)
	}
	return result
}

func rounded(t *testing.T, text string, digits int) string {
	t.Helper()
	system, err := language.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return system.Rounded(digits).String()
}

func TestNaturesFormsAreFoundAsTheyAreWritten(t *testing.T) {
	for text, start := range map[string][]float64{
		"x' = -2.5*x/(1.5 + x)\n":                       {14},
		"x' = -0.5*x + 3*x^2.6/(6 + x^2.6)\n":           {0.9},
		"x' = 0.8*x - 0.4*x*log(x)\n":                   {0.2},
		"x' = y\ny' = -6*sin(x) - 0.2*y*abs(y)\n":       {2.6, 0.1},
		"x' = -0.7*x + 3/(2 + y^4)\ny' = 2*x - 0.9*y\n": {0.1, 0.2},
	} {
		p := problem(t, Settings{Effort: 0.3}, []string{"x", "y"}[:len(start)]...)
		if got := rounded(t, identify(t, p, record(t, text, start, 10, 0)).Refit.Text, 4); got != text {
			t.Errorf("got\n%swant\n%s", got, text)
		}
	}
}

func TestWhatLeavesOneLineEntersTheNext(t *testing.T) {
	traj := record(t, "s' = -1.5*s*i\ni' = 1.5*s*i - 0.6*i\nr' = 0.6*i\n", []float64{1.9, 0.05, 0.05}, 10, 0.03)
	law, err := model.Equations{Text: identify(t, problem(t, Settings{Effort: 0.3}, "s", "i", "r"), traj).Refit.Text, Columns: equation.Columns{Channels: []string{"s", "i", "r"}}}.Law()
	if err != nil {
		t.Fatal(err)
	}
	total, at := 0.0, map[string]float64{"s": 3, "i": 2, "r": 7}
	for _, rate := range law.Rates {
		total += rate.Eval(at)
	}
	if infection := law.Rates[0].Eval(at); math.Abs(total) > 1e-12 || math.Abs(infection+9) > 0.2 {
		t.Errorf("the total changes by %g, and the infection is %g", total, infection)
	}
}

func TestRivalsShareTheProbabilityWhereTheDataDoNotDecide(t *testing.T) {
	p := problem(t, Settings{}, "x")
	const law = "x' = 1.2*x^0.67 - 0.5*x\n"
	vague, sure := identify(t, p, record(t, law, []float64{0.2}, 10, 0.05)).Alternatives, identify(t, p, record(t, law, []float64{0.2}, 10, 0)).Alternatives
	total := 0.0
	for _, a := range vague {
		total += a.Probability
	}
	parts := slices.ContainsFunc(vague[1:], func(a Alternative) bool {
		return strings.HasPrefix(a.Parting, "x = ") && slices.Equal(a.Differs, []string{"x"})
	})
	if vague[0].Probability > 0.9 || total > 1+1e-9 || total < 0.8 || !parts || sure[0].Probability < 0.95 {
		t.Errorf("with noise: %+v\nwithout: %+v", vague, sure)
	}
}

func TestABudgetThatRunsOutStillGivesALaw(t *testing.T) {
	traj := record(t, "x' = y\ny' = -x + 2*y - 2*x^2*y\n", []float64{1, 1}, 20, 0.02)
	if result := identify(t, problem(t, Settings{Effort: 0.002}, "x", "y"), traj); !result.Exhausted || len(result.Alternatives) == 0 {
		t.Errorf("the result is %+v", result)
	}
}

func TestForbiddenFormsAreNotProposed(t *testing.T) {
	traj := record(t, "x' = 0.8*x - 0.4*x*log(x)\n", []float64{0.2}, 10, 0)
	for _, a := range identify(t, problem(t, Settings{Effort: 0.1, Forbid: []string{"log"}}, "x"), traj).Alternatives {
		if strings.Contains(a.Equations, "log") {
			t.Errorf("found %s", a.Equations)
		}
	}
}

func TestAChaoticLawFitsAndANearMissDoesNot(t *testing.T) {
	const law = "x' = 10*y - 10*x\ny' = 28*x - y - x*z\nz' = x*y - 2.667*z\n"
	p, traj := problem(t, Settings{}, "x", "y", "z"), record(t, law, []float64{-5, -7, 20}, 8, 0.01)
	for text, want := range map[string]bool{law: false, strings.Replace(law, "28*x - y", "26*x", 1): true, "x' = 0\ny' = 0\nz' = 0": true} {
		system, err := language.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if got := PatternOf(p.Solve(system, p.NewRecording([]model.Trajectory{traj})).Residuals, []float64{8, 9, 9}); got.Found != want {
			t.Errorf("%sleaves %+v", text, got)
		}
	}
}

func TestNoiseSeldomHasAPatternAndASlowWaveAlwaysHas(t *testing.T) {
	alarms := map[float64]int{}
	for seed := range uint64(200) {
		for _, wave := range []float64{0, 0.8} {
			r, residuals := random.NewKey(seed, "residuals").Rand(), make([]model.Residual, 300)
			for k := range residuals {
				z := r.NormFloat64() + wave*math.Sin(float64(k)/15)
				residuals[k] = model.Residual{Value: z, Z: z}
			}
			if PatternOf([][]model.Residual{residuals}, []float64{10}).Found {
				alarms[wave]++
			}
		}
	}
	if alarms[0] > 2 || alarms[0.8] < 198 {
		t.Errorf("of 200, noise had %d patterns, and the wave %d", alarms[0], alarms[0.8])
	}
}

func TestThePriorPrefersWhatKeepsAStatePositiveAndHasNoPole(t *testing.T) {
	p := newPrior(&problem(t, Settings{}, "x").Holes[0], [][][]float64{{{0.1, 1, 2, 3, 4}}})
	c := catalogue{prior: p, tables: 1}
	saturating := func(k float64) formula.Formula {
		return formula.Formula{c.times(-1, power(0, 1), over(c.times(k), product(power(0, 1))))}
	}
	if drain := p.conduct(formula.Formula{c.times(-1)}); drain < negativePrice || p.conduct(saturating(1)) != 0 {
		t.Errorf("a steady drain costs %g, and one that saturates %g", drain, p.conduct(saturating(1)))
	}
	e := formula.Evaluator{Data: p.rows}
	if e.Sum(make([]float64, 5), saturating(-4.5)) || !e.Sum(make([]float64, 5), saturating(-9)) {
		t.Error("a pole just beyond the data is allowed, or a far one is not")
	}
}

func TestAFieldIsALawOnlyWhereThatLeavesNoise(t *testing.T) {
	const law = "x' = 0.9*x - 0.1*x^2\n"
	find := func(traj model.Trajectory) (Field, []float32) {
		f := NewField(model.Settings{}, model.Summarise(model.Shape{Channels: 1}, []model.Trajectory{traj})).(Field)
		return f, f.Find([][]model.Trajectory{{traj}})
	}
	traj := record(t, law, []float64{0.2}, 10, 0.02)
	f, weights := find(traj)
	if weights == nil {
		t.Fatal("logistic growth has no law")
	}
	stored := model.Trained{Summary: f.data}
	f.Record(&stored, weights)
	load, err := Load(stored)
	if err != nil {
		t.Fatal(err)
	}
	// From above its capacity, where it was never seen, it falls to 9/(1 - 0.25*exp(-0.9*t)).
	code := f.Predictor(weights).Adapt([]model.Evidence{{Trajectories: []model.Trajectory{traj}}})[0].Code
	q := []model.Query{{Context: model.Trajectory{Times: []float64{0}, Values: []float64{12}}, Times: []float64{1}, Code: &code}}
	got, again := f.Predictor(weights).Forecast(q)[0], load().Forecast(q)[0]
	if want := 9 / (1 - 0.25*math.Exp(-0.9)); math.Abs(got.Mean[0]-want) > 0.1 || !slices.Equal(got.Mean, again.Mean) || !slices.Equal(got.SD, again.SD) {
		t.Errorf("the forecast is %v, and %v once stored; want %g", got.Mean, again.Mean, want)
	}
	r, walk := random.NewKey(0, "walk").Rand(), 0.0
	for k := range traj.Values {
		walk = 0.95*walk + 0.3*r.NormFloat64()
		traj.Values[k] += walk
	}
	if _, weights := find(traj); weights != nil {
		t.Error("disturbed growth has a law")
	}
}

func TestALawThatEndsLateInALongRecordingDoesNotFit(t *testing.T) {
	var traj model.Trajectory
	r := random.NewKey(0, "long").Rand()
	for k, phase := 0, 0.0; k < 6000; k, phase = k+1, phase+0.2+0.1*float64(k/4000) {
		traj.Times = append(traj.Times, 0.2*float64(k))
		traj.Values = append(traj.Values, math.Sin(phase)+0.01*r.NormFloat64(), math.Cos(phase)+0.01*r.NormFloat64())
	}
	system, err := language.Parse("x' = v\nv' = -x")
	if err != nil {
		t.Fatal(err)
	}
	p := problem(t, Settings{}, "x", "v")
	for rows, want := range map[int]bool{4000: false, 6000: true} {
		if got := PatternOf(p.Solve(system, p.NewRecording([]model.Trajectory{traj.Slice(0, rows)})).Residuals, []float64{0.7, 0.7}); got.Found != want {
			t.Errorf("%d rows leave %+v", rows, got)
		}
	}
	if pieces := p.Trim([]model.Trajectory{traj}, 2000); !slices.ContainsFunc(pieces, func(piece model.Trajectory) bool { return piece.Times[0] > 1000 }) {
		t.Error("the sample leaves out the end")
	}
}

func TestChannelsOnAlternateRowsOrInTurn(t *testing.T) {
	whole := record(t, "x' = y\ny' = -0.04*x\n", []float64{1, 0}, 30, 0)
	p := problem(t, Settings{Effort: 0.1}, "x", "y")
	alternate, inTurn := whole, whole
	alternate.Values, inTurn.Values = slices.Clone(whole.Values), slices.Clone(whole.Values)
	for k := range whole.Times {
		alternate.At(k)[k%2], inTurn.At(k)[k/100] = math.NaN(), math.NaN()
	}
	if thinned := p.Trim([]model.Trajectory{alternate}, 200); !p.NewRecording(thinned).Dense() {
		t.Errorf("thinning leaves %v", thinned)
	}
	if p.NewRecording([]model.Trajectory{inTurn}).Dense() {
		t.Error("channels that are never measured together are dense")
	}
}

func TestACommunityOfFewSamplesIsJudgedAsAPopulation(t *testing.T) {
	p := problem(t, Settings{}, "a", "b", "c", "d")
	for times, want := range map[int]bool{10: true, 100: false} {
		traj := record(t, "a' = -a\nb' = -b\nc' = -c\nd' = -d", []float64{1, 2, 3, 4}, 1, 0.05).Slice(0, times)
		if got := p.newComparison(t.Context(), slices.Repeat([]Environment{{Trajectories: []model.Trajectory{traj}}}, 8)).sparse; got != want {
			t.Errorf("with %d times, sparse is %v", times, got)
		}
	}
}

// population records some environments at so many times each. The law of each has its own k, which varies by about a quarter.
func population(t *testing.T, law string, start func(u float64) []float64, count, times int, end, noise float64) (envs []Environment) {
	t.Helper()
	r := random.NewKey(0, "population").Rand()
	for range count {
		text := strings.ReplaceAll(law, "k", fmt.Sprintf("%.6f", math.Exp(0.25*r.NormFloat64())))
		whole := record(t, text, start(r.Float64()), end, 0)
		var traj model.Trajectory
		for i := range times {
			row := i * (len(whole.Times) - 1) / (times - 1)
			traj.Times = append(traj.Times, whole.Times[row])
			for _, v := range whole.At(row) {
				traj.Values = append(traj.Values, v+noise*r.NormFloat64())
			}
		}
		envs = append(envs, Environment{Trajectories: []model.Trajectory{traj}})
	}
	return envs
}

func TestAConstantThatManyEnvironmentsShareIsPaidForOnce(t *testing.T) {
	full, pulled := func(u float64) []float64 { return []float64{4 + 8*u} }, func(u float64) []float64 { return []float64{0.5 + u, 0} }
	for name, c := range map[string]struct {
		law, want  string
		start      func(float64) []float64
		end, noise float64
	}{
		"half saturation": {"x' = -1.2*k*x/(3 + x)", "x' = -k*x/(k + x)\n", full, 12, 0.2},
		"weak damping":    {"x' = y\ny' = -2*k*x - 0.035*y", "x' = y\ny' = -k*x - k*y\n", pulled, 6, 0.12},
		"no damping":      {"x' = y\ny' = -2*k*x", "x' = y\ny' = -k*x\n", pulled, 6, 0.12},
	} {
		t.Run(name, func(t *testing.T) {
			p := problem(t, Settings{Effort: 0.5}, []string{"x", "y"}[:len(c.start(0))]...)
			result, err := p.Identify(t.Context(), population(t, c.law, c.start, 16, 16, c.end, c.noise), nil)
			if err != nil || result.Refit == nil {
				t.Fatalf("no law: %v", err)
			}
			rates, _, _ := strings.Cut(result.Refit.Settings.Equations.Text, "parameter")
			rates, _, _ = strings.Cut(rates, "shared")
			if got := regexp.MustCompile(`k\d+`).ReplaceAllString(rates, "k"); got != c.want {
				t.Errorf("got\n%swant\n%s", got, c.want)
			}
		})
	}
}

func TestExactValuesAreNotJudgedByTheirEvidence(t *testing.T) {
	p := problem(t, Settings{Effort: 0.1}, "x")
	for noise, want := range map[float64]bool{0: false, 0.05: true} {
		envs := population(t, "x' = -k*x", func(u float64) []float64 { return []float64{1 + u} }, 6, 16, 3, noise)
		c, _ := p.simulate(t.Context(), envs, make([][]formula.Formula, 1))
		if c.population != want {
			t.Errorf("with a noise of %g, population is %v", noise, c.population)
		}
	}
}

func TestCoefficientsThatVaryTogetherShareTheirRatio(t *testing.T) {
	for name, c := range map[string]struct {
		law, want  string
		ratio      float64
		start      func(float64) []float64
		end, noise float64
	}{
		"capacity": {"x' = 0.7*k*x*(1 - x/10)", `^x' = k1\*x - (\S+)\*k1\*x\^2\n`, 0.1, func(u float64) []float64 { return []float64{0.3 + u} }, 12, 0.2},
		"ambient":  {"x' = 0.1*k*(21 - x)", `^x' = (\S+)\*k1 - k1\*x\n`, 21, func(u float64) []float64 { return []float64{60 + 30*u} }, 40, 0.5},
		"yield": {
			"x' = 0.5*k*x*y/(4 + y)\ny' = -1.5*k*x*y/(4 + y)", `^x' = k1\*x\*y/\(\S+ \+ y\)\ny' = -(\S+)\*k1\*x\*y/\(\S+ \+ y\)\n`, 3,
			func(u float64) []float64 { return []float64{0.5 - 0.3*u, 8 + 6*math.Mod(7*u, 1)} }, 16, 0.08,
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := problem(t, Settings{Effort: 0.5}, []string{"x", "y"}[:len(c.start(0))]...)
			result, err := p.Identify(t.Context(), population(t, c.law, c.start, 8, 20, c.end, c.noise), nil)
			if err != nil || result.Refit == nil {
				t.Fatalf("no law: %v", err)
			}
			match := regexp.MustCompile(c.want).FindStringSubmatch(result.Refit.Text)
			if match == nil {
				t.Fatal(result.Refit.Text)
			}
			if ratio, _ := strconv.ParseFloat(match[1], 64); math.Abs(ratio/c.ratio-1) > 0.03 {
				t.Errorf("the ratio is %s, want %v", match[1], c.ratio)
			}
		})
	}
}

func TestASubstrateThatRunsOutMaySaturate(t *testing.T) {
	hole := &problem(t, Settings{}, "x").Holes[0]
	for least, want := range map[float64]bool{-0.2: true, -5: false} {
		terms := catalogueOf(newPrior(hole, [][][]float64{{{least, 5, 10}}}), 1, 3, []int{0})
		saturates := func(term formula.Term) bool { return formula.Formula{term}.Shape(hole.Columns) == "k*x/(k + x)" }
		if got := slices.ContainsFunc(terms, saturates); got != want {
			t.Errorf("with a least value of %v: got %v", least, got)
		}
	}
}

func TestRateAndCapacityMayVaryApart(t *testing.T) {
	r := random.NewKey(0, "capacities").Rand()
	var rates, crowdings []float64
	for range 40 {
		rate := math.Exp(0.3 * r.NormFloat64())
		rates, crowdings = append(rates, rate), append(crowdings, -rate/(10*math.Exp(0.25*r.NormFloat64())))
	}
	s := Structure{{{Coefficient: rates}, {Coefficient: crowdings}, {Coefficient: slices.Sorted(slices.Values(rates))}}}
	if got, left := s.follow(place{0, 1}, []place{{0, 0}}); got.kind != relative || left >= 1 {
		t.Errorf("r/K has the tie %v, which leaves %v", got, left)
	}
	if _, left := s.follow(place{0, 2}, []place{{0, 0}}); left < 1 {
		t.Errorf("an independent coefficient has a tie, which leaves %v", left)
	}
}

func TestHalfAWaveIsDearerThanAWholeOne(t *testing.T) {
	p := newPrior(&problem(t, Settings{}, "x").Holes[0], [][][]float64{{{0, 5, 10}}})
	price := func(frequency float64) float64 {
		return p.idleness(product(call("sin", formula.Term{Coefficient: []float64{frequency}, Factors: []formula.Factor{power(0, 1)}})))
	}
	if half, whole := price(math.Pi/10), price(2*math.Pi/10); half != coincidencePrice || whole != 0 {
		t.Errorf("got %v and %v", half, whole)
	}
}
