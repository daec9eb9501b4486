package condp

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"condp/model"
	"condp/numerics/equation"
)

func knowing(text string, channels ...string) model.Settings {
	return model.Settings{Effort: 0.1, CodeSize: 2, Equations: &model.Equations{Text: text, Columns: equation.Columns{Channels: channels}}}
}

func TestKnownTermsLeaveARemainderThatFollowsTheEnvironment(t *testing.T) {
	d := design{law: predatorPrey, trajectories: 6, points: 10, gap: 0.6}
	settings := knowing("x' = a*x + nn()\ny' = -0.5*y + d*x*y\nshared d in [0, 5]", "x", "y")
	settings.Effort = 0.5
	s := trained(d.shape, settings, d.environments(0.5, 0.7, 0.85, 1))
	atMost(t, "the error in a new environment", s.rolloutError(d, 1.2, horizon), 0.01)
	got := s.Predictor(s.state.Weights()).Adapt([]model.Evidence{{Trajectories: d.environment(0.6)}})[0].Estimates
	atMost(t, "the errors of the parameters", math.Hypot(got[0].Value-0.5, got[1].Value-0.75), 0.04)
}

func TestAKnownLawCarriesTheFieldBeyondTheData(t *testing.T) {
	pendulum := func(amplitude float64) design {
		return design{trajectories: 4, points: 12, gap: 0.4, law: law{
			shape: model.Shape{Channels: 2},
			start: func(r *rand.Rand) []float64 { return []float64{amplitude * (1 + 0.2*r.Float64()), 0} },
			rate:  func(dx, x []float64, p float64) { dx[0], dx[1] = x[1], -p*math.Sin(x[0])-0.2*x[1] },
		}}
	}
	s := trained(model.Shape{Channels: 2}, knowing("x' = v\nv' = -g*sin(x) + nn(v)", "x", "v"), pendulum(0.8).environments(1, 1.5, 2))
	atMost(t, "the error of swings three times as wide", s.rolloutError(pendulum(2.4), 1.7, horizon), 0.02)
}

func TestEquationsBeyondTheProcessAreSentToUDE(t *testing.T) {
	data := model.Summarise(predatorPrey.shape, noisyDesign.environment(1))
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
