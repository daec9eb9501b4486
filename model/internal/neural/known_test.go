package neural

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"condp/model"
	"condp/model/internal/modeltest"
	"condp/numerics/equation"
)

func knowing(text string, channels ...string) model.Settings {
	return model.Settings{Effort: 0.1, CodeSize: 2, Equations: &model.Equations{Text: text, Columns: equation.Columns{Channels: channels}}}
}

func TestKnownTermsLeaveARemainderThatFollowsTheEnvironment(t *testing.T) {
	d := modeltest.Design{Law: modeltest.PredatorPrey, Trajectories: 6, Points: 10, Gap: 0.6}
	settings := knowing("x' = a*x + nn()\ny' = -0.5*y + d*x*y\nshared d in [0, 5]", "x", "y")
	settings.Effort = 0.5
	s := trained(d.Shape, settings, d.Environments(0.5, 0.7, 0.85, 1))
	modeltest.AtMost(t, "the error in a new environment", s.rolloutError(d, 1.2, horizon), 0.01)
	got := s.Predictor(s.state.Weights()).Adapt([]model.Evidence{{Trajectories: d.Environment(0.6)}})[0].Estimates
	modeltest.AtMost(t, "the errors of the parameters", math.Hypot(got[0].Value-0.5, got[1].Value-0.75), 0.04)

	if a := got[0]; !(a.SD > 1 && a.Lower < -1 && a.Upper > 2) {
		t.Errorf("nn() can stand in for a, which is given as %+v", a)
	}
	if d := got[1]; !(d.SD < 0.01 && math.Abs(d.Value-0.75) < 4*d.SD && d.Lower < d.Value && d.Value < d.Upper) {
		t.Errorf("d is 0.75, and is given as %+v", d)
	}
	findings := s.predictor().(model.Critic).Fit().Findings
	if len(findings) != 1 || findings[0].Check != model.Confounded || findings[0].Name != "a" || !strings.Contains(findings[0].Message, "nn()") {
		t.Errorf("the findings are %v", findings)
	}
}

func TestParametersThatNoDataCouldDetermine(t *testing.T) {
	data := model.Summarise(modeltest.PredatorPrey.Shape, modeltest.CleanDesign.Environment(1))
	for text, want := range map[string]string{
		"x' = a*x + nn()\ny' = b*x":                   "a: nn()",
		"x' = a*x + nn(y)\ny' = b*x":                  "",
		"x' = a*x*y + nn(x) + nn(y)\ny' = b*x":        "",
		"x' = a*sin(y) + nn(x) + nn(y)\ny' = b*x":     "a: nn()",
		"x' = a*x + x*nn(y)\ny' = b*x":                "a: nn()",
		"x' = a*nn(y)\ny' = b*x/(c + x) + nn(y)":      "a: nn()",
		"x' = a + nn(y)\ny' = -b*y":                   "a: nn()",
		"r = nn()\nx' = a*x - r\ny' = r - b*y":        "",
		"r = nn()\nx' = a*x - r\ny' = r - b*x":        "a: b nn(); b: a nn()",
		"x' = a*b*x + nn(y)\ny' = c*y":                "a: b; b: a",
		"x' = a*max(x - 100, 0) + nn(y)\ny' = b*x":    "a:",
		"x' = h\nh' = -a*x + nn(h)\ny' = b*x":         "",
		"x' = a*h\nh' = -b*h\ny' = nn()":              "a: the unit of h",
		"x' = 1e-9*a*x + nn(y)\ny' = 1e9*b*x + nn(y)": "",
	} {
		m, err := newProcess(knowing(text, "x", "y"), data)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for i, rivals := range m.known.Rivals([]float64{0.7, 1.3, 0.4}[:len(m.known.Parameters)]) {
			if rivals != nil {
				got = append(got, strings.Join(append([]string{m.known.Parameters[i].Name + ":"}, rivals...), " "))
			}
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAKnownLawCarriesTheFieldBeyondTheData(t *testing.T) {
	pendulum := func(amplitude float64) modeltest.Design {
		return modeltest.Design{Trajectories: 4, Points: 12, Gap: 0.4, Law: modeltest.Law{
			Shape: model.Shape{Channels: 2},
			Start: func(r *rand.Rand) []float64 { return []float64{amplitude * (1 + 0.2*r.Float64()), 0} },
			Rate:  func(dx, x []float64, p float64) { dx[0], dx[1] = x[1], -p*math.Sin(x[0])-0.2*x[1] },
		}}
	}
	s := trained(model.Shape{Channels: 2}, knowing("x' = v\nv' = -g*sin(x) + nn(v)", "x", "v"), pendulum(0.8).Environments(1, 1.5, 2))
	modeltest.AtMost(t, "the error of swings three times as wide", s.rolloutError(pendulum(2.4), 1.7, horizon), 0.02)
}

func TestEquationsBeyondTheProcessAreSentToUDE(t *testing.T) {
	data := model.Summarise(modeltest.PredatorPrey.Shape, modeltest.NoisyDesign.Environment(1))
	for text, want := range map[string]string{
		"x' = nn()\ny' = sin(t)":                 "the time",
		"x' = nn()\ny' = exp(-((t - 3)/0.01)^2)": "the time",
		"x' = nn()\ny' = if(x > c, 1, -y)":       "a switch",
		"x' = nn() - c*sign(x)\ny' = x":          "a switch",
		"on = x <= y\nx' = nn()\ny' = k*on":      "a switch",
		"x' = nn()\ny' = x\nnoise y = log":       "not additive",
		"x' = nn()\nh' = 1\ny = 2*h":             "not a state",
		"x' = nn()\ny' = x\ny(0) = y0":           "initial value",
		"x' = k*y\ny' = x\nshared k":             "nothing that depends",
	} {
		if _, err := New(knowing(text, "x", "y"), data); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "--model ude") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
