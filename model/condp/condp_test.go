package condp

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"condp/model"
	"condp/model/internal/modeltest"
	"condp/model/train"
	"condp/numerics/equation"
)

// sizeTo trains the whole model on one shard.
func sizeTo(t *testing.T, envs [][]model.Trajectory, effort float64) model.Predictor {
	t.Helper()
	var data model.Summary
	for _, env := range envs {
		data.Merge(model.Summarise(model.Shape{Channels: len(env[0].At(0))}, env))
	}
	m, err := New(model.Settings{Effort: effort}, data)
	if err != nil {
		t.Fatal(err)
	}
	state, err := train.Run(m, train.DealAll(m, envs, data, 1, 0), 0)
	if err != nil {
		t.Fatal(err)
	}
	return m.Predictor(state.Weights())
}

func TestAHiddenStateUnseatsTheNeuralField(t *testing.T) {
	swing := func(frequency, phase float64) (traj model.Trajectory) {
		for i := range 20 {
			time := 0.4 * float64(i)
			traj.Times, traj.Values = append(traj.Times, time), append(traj.Values, math.Exp(-0.1*time)*math.Cos(frequency*time+phase)+0.01*math.Sin(1e3*(time+phase)))
		}
		return traj
	}
	var envs [][]model.Trajectory
	for i, frequency := range []float64{1.6, 1.8, 2, 2.2, 2.4} {
		envs = append(envs, []model.Trajectory{swing(frequency, 2*float64(i))})
	}
	p, truth := sizeTo(t, envs, 0.4), swing(1.9, 1)
	if candidates := p.(model.Sizer).Candidates(); !slices.ContainsFunc(candidates, func(c model.Candidate) bool { return c.Terms == "neural" && c.Share == 0 }) {
		t.Errorf("the candidates are %v", candidates)
	}
	for i, got := range p.Forecast([]model.Query{{Context: truth.Slice(0, 12), Times: truth.Times[12:]}})[0].Mean {
		if want := truth.Values[12+i]; !(math.Abs(got-want) < 0.05) {
			t.Errorf("at %.1f the forecast is %.3f, and the truth %.3f", truth.Times[12+i], got, want)
		}
	}
}

func TestAnExactFitGoesUnchallenged(t *testing.T) {
	decay := modeltest.Law{
		Shape: model.Shape{Channels: 1},
		Start: func(r *rand.Rand) []float64 { return []float64{1 + r.Float64()} },
		Rate:  func(dx, x []float64, p float64) { dx[0] = -p * x[0] },
	}
	if _, challenged := sizeTo(t, modeltest.Design{Law: decay, Trajectories: 3, Points: 8, Gap: 0.3}.Environments(0.5, 1, 1.5), 0.3).(model.Sizer); challenged {
		t.Error("other candidates were tried")
	}
}

func TestASimulatorIsNeverTheNeuralField(t *testing.T) {
	data, s := model.Summarise(modeltest.PredatorPrey.Shape, modeltest.NoisyDesign.Environment(1)), model.Settings{Equations: &model.Equations{Text: "x' = nn()\ny' = nn()", Columns: equation.Columns{Channels: []string{"x", "y"}}}}
	s.Objective = "simulation"
	if _, err := New(s, data); err == nil || !strings.Contains(err.Error(), "--model ude") {
		t.Errorf("with equations, got %v", err)
	}
	s.Equations = nil
	if m, err := New(s, data); err != nil || slices.ContainsFunc(m.Stages(), func(stage model.Stage) bool { return stage.Name == "field" }) {
		t.Errorf("without equations, the neural field trains, or: %v", err)
	}
}

func TestTheLatentFieldWinsOnlyWhereNoSumOfTermsFits(t *testing.T) {
	for winner, curve := range map[string]func(time, phase float64) float64{
		"latent": func(time, phase float64) float64 { return math.Tanh(4 * math.Sin(time+phase)) },
		"linear": func(time, phase float64) float64 { return math.Sin(time + phase) },
	} {
		envs, r := make([][]model.Trajectory, 100), rand.New(rand.NewPCG(1, 2))
		for i := range envs {
			traj, phase := model.Trajectory{Covariates: []float64{1}}, 2*math.Pi*r.Float64() // which spares the neural field its turn
			for k := range 25 {
				traj.Times, traj.Values = append(traj.Times, 0.4*float64(k)), append(traj.Values, curve(0.4*float64(k), phase)+0.03*r.NormFloat64())
			}
			envs[i] = []model.Trajectory{traj}
		}
		all := sizeTo(t, envs, 0.3).(model.Sizer).Candidates()
		if best := slices.MaxFunc(all, func(a, b model.Candidate) int { return cmp.Compare(a.Share, b.Share) }); best.Terms != winner {
			t.Errorf("%s should win among %+v", winner, all)
		}
	}
}

// The Brusselator settles where b is under 2, and oscillates above.
func TestANewEnvironmentIsPlacedOnItsSideOfABifurcation(t *testing.T) {
	design := modeltest.Design{Trajectories: 2, Points: 30, Gap: 0.5, Noise: 0.01, Law: modeltest.Law{
		Shape: model.Shape{Channels: 2},
		Start: func(r *rand.Rand) []float64 { return []float64{0.5 + 1.5*r.Float64(), 1 + 2*r.Float64()} },
		Rate:  func(dx, x []float64, b float64) { dx[0], dx[1] = 1+x[0]*x[0]*x[1]-(b+1)*x[0], b*x[0]-x[0]*x[0]*x[1] },
	}}
	p, later := sizeTo(t, design.Environments(1.2, 1.5, 1.8, 2.1, 2.4, 2.7, 3), 0.5), []float64{40, 41, 42, 43, 44, 45, 46}
	for b, oscillates := range map[float64]bool{1.65: false, 2.55: true} {
		context := design.Environment(b)[:1]
		code := p.Adapt([]model.Evidence{{Trajectories: context}})[0].Code
		states := p.Forecast([]model.Query{{Context: context[0], Times: later, Code: &code, Tuned: true}})[0].Mean
		var xs []float64
		for state := range slices.Chunk(states, 2) {
			xs = append(xs, state[0])
		}
		if swing := slices.Max(xs) - slices.Min(xs); oscillates && !(swing > 1) || !oscillates && !(swing < 0.1) {
			t.Errorf("at b = %v, x swings by %.2f", b, swing)
		}
	}
}

func TestTooManyChannelsAreRefusedWithTheLimitThatApplies(t *testing.T) {
	for _, c := range []struct {
		channels, rows int
		want           string // in the error; empty for none
	}{
		{64, 10, ""}, {65, 10, "the limit is 64, as the latent field does not apply"},
		{128, 20, ""}, {130, 20, "the limit is 128 where the latent field applies"},
	} {
		var recording model.Trajectory
		for row := range c.rows {
			recording.Times = append(recording.Times, float64(row))
			for channel := range c.channels {
				recording.Values = append(recording.Values, math.Sin(float64(row+channel)))
			}
		}
		_, err := New(model.Settings{}, model.Summarise(model.Shape{Channels: c.channels}, []model.Trajectory{recording}))
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%d channels of %d rows give the error %v, want %q", c.channels, c.rows, err, c.want)
		}
	}
}
