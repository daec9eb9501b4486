package neural

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"condp/internal/ode"
	"condp/model"
	"condp/model/internal/modeltest"
)

var horizon = []float64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}

func TestLearnsAPlantedLawAcrossEnvironments(t *testing.T) {
	modeltest.AtMost(t, "the error in a new environment", cleanStudy().rolloutError(modeltest.CleanDesign, 0.65, horizon), 2e-3)
}

func TestAdaptsFarOutsideTheTrainingEnvironments(t *testing.T) {
	modeltest.AtMost(t, "the error in a far environment", cleanStudy().rolloutError(modeltest.CleanDesign, 2.5, horizon), 0.05)
}

func TestSeesThroughNoiseAndMissingValues(t *testing.T) {
	s, env := noisyStudy(), modeltest.NoisyDesign.Environment(0.65)
	exact := modeltest.NoisyDesign
	exact.Noise, exact.Dropped = 0, 0
	code, covered, count := s.adapt(env), 0.0, 0.0
	var means, truths []float64
	for i, truth := range exact.Environment(0.65) {
		f := s.forecast(model.Query{Context: env[i], Times: truth.Times, Code: code, Tuned: true})
		means, truths = append(means, f.Mean...), append(truths, truth.Values...)
		f = s.forecast(model.Query{Context: env[i].Slice(0, 8), Times: truth.Times[8:], Code: code, Tuned: true})
		for j, v := range env[i].Slice(8, len(truth.Times)).Values {
			if !math.IsNaN(v) {
				count++
				if math.Abs(v-f.Mean[j]) < 1.96*f.SD[j] {
					covered++
				}
			}
		}
	}
	modeltest.AtMost(t, "the error of the inferred states", modeltest.Distance(means, truths), 0.7*modeltest.NoisyDesign.Noise)
	modeltest.AtMost(t, "the share outside the 95% band", 1-covered/count, 0.12)
}

func TestAHiddenStateCarriesAnUnmeasuredVelocity(t *testing.T) {
	spring := modeltest.Design{Trajectories: 12, Points: 30, Gap: 0.4, Law: modeltest.Law{
		Start: func(r *rand.Rand) []float64 { return []float64{r.NormFloat64(), r.NormFloat64()} },
		Rate:  func(dx, x []float64, _ float64) { dx[0], dx[1] = x[1], -x[0]-0.1*x[1] },
	}}
	env := spring.Environment(1)
	for i, traj := range env {
		env[i].Values = nil
		for k := range traj.Times {
			env[i].Values = append(env[i].Values, traj.At(k)[0])
		}
	}
	s := trained(model.Shape{Channels: 1}, model.Settings{Hidden: 1, Effort: 0.4}, [][]model.Trajectory{env[1:]})
	later := env[0].Slice(15, 30)
	f := s.forecast(model.Query{Context: env[0].Slice(0, 15), Times: later.Times, Code: s.adapt(env[1:])})
	modeltest.AtMost(t, "the relative error", modeltest.Distance(f.Mean, later.Values)/modeltest.Distance(make([]float64, 15), later.Values), 0.1)
}

func TestTheStepFollowsTheError(t *testing.T) {
	s := cleanStudy()
	// steps shortens the step of a field so many times as fast until it serves.
	steps := func(speed float32) (float64, error) {
		p := s.Start(1)
		clear(p.Weights[:s.field.Weights()])
		last := s.backbone.(*vector).last
		last.Of(p.Weights)[2], last.Of(p.Weights)[last.Cols+1] = -speed, speed
		s.setNoise(p.Weights, 0, 0, 1e-6)
		s.setNoise(p.Weights, 1, 0, 1e-6)
		e, step := newEngine(s.process), &p.Weights[s.step.Offset]
		training, _ := s.split(s.windows[0][:1], s.envs)
		for before := float32(0); before != *step; {
			before = *step
			sums := make([]float64, stepSums)
			e.use(job{weights: p.Weights})
			e.probeStep(sums, training, p)
			if err := s.reviseStep(p.Weights, sums); err != nil {
				return 0, err
			}
		}
		return s.Gap / float64(*step), nil
	}
	slow, _ := steps(0.5)
	fast, _ := steps(10)
	if _, err := steps(1000); slow > startSteps+1 || fast < 4*slow || !errors.Is(err, ode.ErrMaxSteps) {
		t.Errorf("%g steps for a slow field, %g for a fast one, and %v for a stiff one", slow, fast, err)
	}
}

func fieldStudy(reaction func(float64) float64) (*study, modeltest.Design) {
	d := modeltest.Design{Law: modeltest.FieldLaw(12, 9, reaction), Trajectories: 3, Points: 5, Gap: 0.25}
	return trained(d.Shape, model.Settings{CodeSize: 1, Effort: 0.5}, d.Environments(0.2, 0.35, 0.5)), d
}

func TestLearnsAFieldOnAnOddGridAndRespectsTranslation(t *testing.T) {
	s, d := fieldStudy(func(u float64) float64 { return u - u*u*u/2 })
	modeltest.AtMost(t, "the error in a new environment", s.rolloutError(d, 0.3, []float64{0, 0.5, 1, 2}), 1e-3)

	shifted := func(u []float64) []float64 { // by 5 along x and 2 along y
		out := make([]float64, len(u))
		for at, v := range u {
			out[(at/9+5)%12*9+(at%9+2)%9] = v
		}
		return out
	}
	start := d.Environment(0.3)[0].Slice(0, 1)
	plain := s.forecast(model.Query{Context: start, Times: []float64{1}})
	start.Values = shifted(start.Values)
	modeltest.AtMost(t, "the effect of a translation", modeltest.Distance(shifted(plain.Mean), s.forecast(model.Query{Context: start, Times: []float64{1}}).Mean), 1e-4)
}

func TestTheNetworkLearnsAReactionThatNoTermExpresses(t *testing.T) {
	s, d := fieldStudy(func(u float64) float64 { return math.Sin(2.5 * u) })
	times := []float64{0, 0.5, 1}
	modeltest.AtMost(t, "the error in a new environment", s.rolloutError(d, 0.3, times), 0.01)

	b := s.backbone.(*grid)
	for row := range slices.Chunk(b.controlled.Of(s.state.Weights()), b.controlled.Cols) {
		clear(b.output.Of(row))
	}
	if without := s.rolloutError(d, 0.3, times); without < 0.05 {
		t.Errorf("the error without the network is only %g", without)
	}
}
