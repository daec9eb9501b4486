package discovery

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"
	"strings"
	"testing"

	"condp/internal/language"
	"condp/internal/ode"
	"condp/model"
	"condp/numerics/equation"
	"condp/numerics/random"
	"condp/numerics/symbolic"
)

// A law sets the rates of a state, given a constant that differs between environments.
type law func(rate, state []float64, k float64)

func (l law) solve(start []float64, k float64, times []float64) []float64 {
	states, solver := make([]float64, len(times)*len(start)), ode.Adaptive[float64]{RelTol: 1e-10, AbsTol: 1e-10}
	problem := ode.Problem[float64]{Field: func(rate []float64, _ float64, y []float64) { l(rate, y, k) }, Start: start}
	if err := solver.Solve(states, problem, times); err != nil {
		log.Fatal(err)
	}
	return states
}

// A standIn is a trained model that follows a law from each trajectory's first measurement. Its code is k.
type standIn struct {
	model.Predictor
	law law
}

func (s standIn) Forecast(queries []model.Query) (forecasts []model.Forecast) {
	for _, q := range queries {
		forecasts = append(forecasts, model.Forecast{Mean: s.law.solve(q.Context.At(0), q.Code.Mean[0], q.Times)})
	}
	return forecasts
}

// planted measures a true law with noise of 0.005, and probes a model that has learnt another.
func planted(s *Search, truth, learnt law, ks []float64, starts ...[]float64) (envs []Environment) {
	rng, times := random.NewKey(0, "noise").Rand(), make([]float64, 21)
	for i := range times {
		times[i] = 0.2 * float64(i)
	}
	for _, k := range ks {
		env := Environment{Name: fmt.Sprint(k)}
		for _, start := range starts {
			t := model.Trajectory{Times: times, Values: truth.solve(start, k, times)}
			for i := range t.Values {
				t.Values[i] += 0.005 * rng.NormFloat64()
			}
			env.Trajectories = append(env.Trajectories, t)
			env.Probes = append(env.Probes, model.Query{Context: t, Times: burstTimes(t, 24), Code: &model.Code{Mean: []float64{k}}})
		}
		envs = append(envs, env)
	}
	s.probe(standIn{law: learnt}, envs)
	return envs
}

func settings(known string, channels ...string) Settings {
	return Settings{Known: model.Equations{Text: known, Columns: equation.Columns{Channels: channels}}, Degree: 3, Effort: 0.2, Methods: []string{bySTLSQ, byGenetic, byRefit}, Starts: 8, Anchors: 3}
}

func newSearch(settings Settings) *Search {
	s, err := New(settings)
	if err != nil {
		log.Fatal(err)
	}
	return s
}

// refit returns the refitted equations to two digits, perhaps after a genetic search.
func refit(s *Search, envs []Environment, genetic bool) string {
	var islands []symbolic.Front
	for i := 0; genetic && i < s.Islands(); i++ {
		islands = append(islands, s.evolve(i/s.islandsPerPart(), envs, random.NewKey(0, "test").At(i)))
	}
	choice, err := s.Choose(context.Background(), envs, islands)
	if err != nil {
		log.Fatal(err)
	}
	system, err := language.Parse(choice.Refit.Text)
	if err != nil {
		log.Fatal(err)
	}
	return system.Rounded(2).String()
}

func saturating(rate, s []float64, k float64) { rate[0] = -1.5 * s[0] / (k + s[0]) }

func pendulum(rate, y []float64, k float64) { rate[0], rate[1] = y[1], -k*math.Sin(y[0])-0.3*y[1] }

// The maximum rate is the same in the three environments, and so becomes a number.
func ExampleSearch_Choose() {
	s := newSearch(settings("", "s"))
	fmt.Print(refit(s, planted(s, saturating, saturating, []float64{0.6, 0.8, 1}, []float64{1}, []float64{4}), true))
	// Output:
	// s' = -1.5*s/(k2 + s)
	// parameter k2 = 0.81
}

func TestPendulumIsFoundBesideItsKnownLine(t *testing.T) {
	s := newSearch(settings("x' = v\nv' = nn()", "x", "v"))
	got := refit(s, planted(s, pendulum, pendulum, []float64{4}, []float64{2.5, 0}), true)
	if want := "x' = v\nv' = -0.3*v - 4*sin(x)\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestMeasurementsOverruleTheModel(t *testing.T) {
	truth := func(rate, x []float64, k float64) { rate[0] = -k * x[0] }
	learnt := func(rate, x []float64, k float64) { rate[0] = -1.2*k*x[0] + 0.05*x[0]*x[0]*x[0] }
	s := newSearch(settings("", "x"))
	envs := planted(s, truth, learnt, []float64{0.7}, []float64{2})
	if terms := s.terms(s.stlsq(envs[0]), envs[0]); len(terms) != 2 || terms[1].Name != "x^3" {
		t.Errorf("the model's own terms are %v", terms)
	}
	if got := refit(s, envs, false); got != "x' = -0.7*x\n" {
		t.Errorf("the refit is %s", got)
	}
}

func TestAKnownParameterTakesOverItsTwinInTheNetwork(t *testing.T) {
	logistic := func(rate, x []float64, k float64) { rate[0] = k*x[0] - 0.5*x[0]*x[0] }
	s := newSearch(settings("x' = r*x + nn()", "x"))
	if got := refit(s, planted(s, logistic, logistic, []float64{1.5}, []float64{0.2}), false); got != "x' = r*x - 0.5*x^2\nr = 1.5\n" {
		t.Errorf("the refit is %s", got)
	}
}

func TestAPartWithinAFunctionIsSolvedFor(t *testing.T) {
	truth := func(rate, x []float64, k float64) { rate[0] = -x[0] * math.Exp(k*x[0]) }
	s := newSearch(settings("x' = -x*exp(nn())", "x"))
	if got := refit(s, planted(s, truth, truth, []float64{0.4}, []float64{2}), false); got != "x' = -x*exp(0.41*x)\n" {
		t.Errorf("the refit is %s", got)
	}
}

func TestNoStructureIsBentThroughTooFewValues(t *testing.T) {
	s := newSearch(settings("x' = -0.7*x + nn()", "x"))
	envs := planted(s, saturating, saturating, []float64{0.6}, []float64{4})
	envs[0].Trajectories[0] = envs[0].Trajectories[0].Slice(0, 2)
	if got := refit(s, envs, false); got != "x' = -0.7*x\n" {
		t.Errorf("the refit is %s", got)
	}
}

// A tank loses a share of its level, and each dose raises that by a share of itself.
type tank struct {
	model.Predictor
	gain, loss float64
}

func (k tank) level(t model.Trajectory, time float64) (sum float64) {
	for i, at := range t.DoseTimes {
		if at < time {
			sum += k.gain * t.Doses[i] * math.Exp(-k.loss*(time-at))
		}
	}
	return sum
}

func (k tank) Forecast(queries []model.Query) []model.Forecast {
	forecasts := make([]model.Forecast, len(queries))
	for i, q := range queries {
		for _, time := range q.Times {
			forecasts[i].Mean = append(forecasts[i].Mean, k.level(q.Context, time))
		}
	}
	return forecasts
}

// Each tank is measured two to four times, while its start, gain and loss are three unknowns.
func TestSparseEnvironmentsAreJudgedTogether(t *testing.T) {
	for seed := range uint64(4) {
		for _, loss := range []float64{0, 0.1} {
			wishes := settings("", "x")
			wishes.Known.Columns.Dosed = true
			s, r := newSearch(wishes), random.NewKey(seed, "tanks").Rand()
			var envs []Environment
			for i := range 16 {
				truth := tank{gain: 0.5 * math.Exp(0.2*r.NormFloat64()), loss: loss * math.Exp(0.2*r.NormFloat64())}
				traj := model.Trajectory{DoseTimes: []float64{0, 3, 6, 9}, Doses: []float64{20, 8 * r.Float64(), 8 * r.Float64(), 8 * r.Float64()}}
				if seed%2 == 1 {
					traj.DoseTimes, traj.Doses = traj.DoseTimes[:1], traj.Doses[:1]
				}
				for j := range 2 + i%3 {
					time := 16 * (float64(j) + r.Float64()) / float64(2+i%3)
					traj.Times, traj.Values = append(traj.Times, time), append(traj.Values, truth.level(traj, time)+0.3*r.NormFloat64())
				}
				env, learnt := Environment{Trajectories: []model.Trajectory{traj}}, truth
				learnt.loss += 0.01 // so that the model offers a term, whether or not there is one
				envs = append(envs, s.withProbes(env))
				s.probe(learnt, envs[i:])
			}
			found, err := model.Equations{Text: refit(s, envs, false), Columns: wishes.Known.Columns}.Law()
			if err != nil {
				t.Fatal(err)
			}
			var means []model.Estimate
			for _, p := range found.Parameters {
				means = append(means, model.Estimate{Name: p.Name, Value: p.Start})
			}
			terms := s.termsOf(found, means, envs[0])
			if loss == 0 && len(terms) > 0 || loss > 0 && (len(terms) != 1 || terms[0].Name != "x" || math.Abs(terms[0].Coefficient/loss+1) > 0.25) {
				t.Errorf("with a loss of %v, the terms are %v", loss, terms)
			}
		}
	}
}

func TestAddedAndForbiddenTerms(t *testing.T) {
	wishes := settings("", "x", "v")
	wishes.Add, wishes.Forbid = []string{"v': sin(x)"}, []string{"x: v"}
	s := newSearch(wishes)
	env := planted(s, pendulum, pendulum, []float64{4}, []float64{2.5, 0})[0]
	names := map[string][]string{}
	for _, term := range s.terms(s.stlsq(env), env) {
		names[term.State] = append(names[term.State], term.Name)
	}
	if !slices.Equal(names["v"], []string{"v", "sin(x)"}) || slices.Contains(names["x"], "v") || slices.Contains(names["x"], "sin(x)") {
		t.Errorf("the terms are %v", names)
	}
}

func TestSimulationTellsAGoodEquationFromABadOne(t *testing.T) {
	s := newSearch(settings("", "x", "v"))
	env := planted(s, pendulum, pendulum, []float64{4}, []float64{2.5, 0})[0]
	const noise = 0.005
	for text, want := range map[string]bool{"-4*sin(x) - 0.3*v": true, "-2*x - 0.3*v": false, "exp(x^2)": false} {
		system, err := language.Parse("x' = v\nv' = " + text)
		if err != nil {
			t.Fatal(err)
		}
		solution := s.unknown.Solve(system, s.unknown.NewRecording(env.Trajectories))
		if g := gradeOf(solution, env.Trajectories, []float64{1, 1}); g.fits(noise) != want {
			t.Errorf("%s has the grade %+v", text, g)
		}
	}
}

func TestMistakenWishesAreNamed(t *testing.T) {
	for wish, want := range map[string]string{"x/(K + x)": "K is not a state", "z: x": "names no line", "x +": "column", "nn(x)": "not a state"} {
		added, forbidden := settings("", "x"), settings("", "x")
		added.Add, forbidden.Forbid = []string{wish}, []string{wish}
		for _, s := range []Settings{added, forbidden} {
			if _, err := New(s); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s gave %v, want %q", wish, err, want)
			}
		}
	}
}

func TestBurstsSpanNoEvent(t *testing.T) {
	traj := model.Trajectory{Times: []float64{0, 0.01, 3, 3, 10}, DoseTimes: []float64{0, 5}, Doses: []float64{1, 1}, InputTimes: []float64{0, 5.02, 7.5}}
	times := burstTimes(traj, 50)
	if len(times) < 40*7 || !slices.IsSorted(times) {
		t.Fatalf("the times are %v", times)
	}
	for burst := range slices.Chunk(times, 7) {
		for _, event := range slices.Concat(traj.Times, traj.DoseTimes, traj.InputTimes) {
			if burst[0] <= event && event <= burst[6] {
				t.Errorf("%v spans %g", burst, event)
			}
		}
	}
}

func TestASampleTakesMoreOfTinyEnvironments(t *testing.T) {
	for values, want := range map[int]int{2: 64, 4: 39, 20: 16, 1000: 6} {
		env := Environment{Trajectories: []model.Trajectory{{Times: make([]float64, values), Values: make([]float64, values)}}}
		if got := len(narrow(slices.Repeat([]Environment{env}, 100), 1)); got != want {
			t.Errorf("of environments with %d values, the sample has %d, want %d", values, got, want)
		}
	}
}
