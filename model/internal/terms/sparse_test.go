package terms

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/modeltest"
	"condp/model/internal/nlme"
	"condp/model/internal/selection"
	"condp/model/internal/stored"
	"condp/numerics/random"
)

// planted returns a law on a ring, whose rate sees a channel's neighbours by their distance.
func planted(channels int, start func(r *rand.Rand) float64, rate func(x func(distance int) float64, p float64) float64) modeltest.Law {
	return modeltest.Law{
		Shape: model.Shape{Channels: channels},
		Start: func(r *rand.Rand) (x []float64) {
			for range channels {
				x = append(x, start(r))
			}
			return x
		},
		Rate: func(dx, x []float64, p float64) {
			for i := range dx {
				dx[i] = rate(func(distance int) float64 { return x[(i+distance+channels)%channels] }, p)
			}
		},
	}
}

func community(species int) modeltest.Design {
	return modeltest.Design{Trajectories: 1, Points: 12, Gap: 0.5, Noise: 0.01, Dropped: 0.3, Law: planted(species,
		func(r *rand.Rand) float64 { return 0.1 + r.Float64() },
		func(x func(int) float64, growth float64) float64 { return x(0) * (growth - x(0) - 0.7*x(1) + 0.4*x(3)) },
	)}
}

func lorenz(channels int) modeltest.Design {
	return modeltest.Design{Trajectories: 1, Points: 12, Gap: 0.07, Noise: 0.1, Dropped: 0.2, Law: planted(channels,
		func(r *rand.Rand) float64 { return 2 + 3*r.NormFloat64() },
		func(x func(int) float64, forcing float64) float64 { return (x(1)-x(-2))*x(-1) - x(0) + forcing },
	)}
}

func between(low, high float64, count int) (all []float64) {
	for i := range count {
		all = append(all, low+(high-low)*float64(i)/float64(count-1))
	}
	return all
}

// fitSparse fits the sparse candidate alone, and returns its member and the predictor of its stored form.
func fitSparse(t *testing.T, envs [][]model.Trajectory) (*member, model.Predictor) {
	t.Helper()
	var data model.Summary
	sample := &selection.Sample{Environments: envs}
	for i, env := range envs {
		data.Merge(model.Summarise(model.Shape{Channels: len(env[0].At(0))}, env))
		sample.Numbers = append(sample.Numbers, i)
	}
	all, err := Candidates(model.Settings{Effort: 0.2}, data)
	if err != nil {
		t.Fatal(err)
	}
	weights := all[1].Fit(sample).Weights
	if weights == nil {
		t.Fatal("the sparse candidate has no solution")
	}
	trained := model.Trained{Summary: data, Arrays: map[string]model.Array{}}
	trained.Description.Mixture = &stored.Mixture{BandFactors: slices.Repeat([]float64{1}, data.Shape.Channels)}
	all[1].Record(&trained, weights)
	trained.Description.Mixture.Members[0].Share = 1
	load, err := Load(trained)
	if err != nil {
		t.Fatal(err)
	}
	return all[1].(candidate).decode(weights), load()
}

// coefficient returns that of the product of two channels in a rate, in the user's units.
func (m *member) coefficient(state, a, b int) float64 {
	a, b = a%m.states, b%m.states
	p := slices.Index(m.terms, term{state, m.boundedFactor(max(a, b)), m.boundedFactor(min(a, b))})
	if p < 0 {
		return 0
	}
	return m.weightScale * math.Sinh(m.fixed[p]) / m.time * m.channels[state].Size / (m.channels[a].Size * m.channels[b].Size)
}

func TestTheScreenFindsPlantedProducts(t *testing.T) {
	const channels = 18
	for name, c := range map[string]struct {
		modeltest.Design
		low, high float64
		products  map[[2]int]float64
		error     float64
	}{
		"a community": {community(channels), 0.8, 1.4, map[[2]int]float64{{0, 0}: -1, {0, 1}: -0.7, {0, 3}: 0.4}, 0.02},
		"Lorenz-96":   {lorenz(channels), 7, 9, map[[2]int]float64{{channels - 1, 1}: 1, {channels - 1, channels - 2}: -1}, 0.25},
	} {
		t.Run(name, func(t *testing.T) {
			m, p := fitSparse(t, c.Environments(between(c.low, c.high, 20)...))
			for pair, want := range c.products {
				miss := 0.0
				for i := range channels {
					miss += math.Abs(m.coefficient(i, i+pair[0], i+pair[1])/want-1) / channels
				}
				modeltest.AtMost(t, fmt.Sprint("the mean relative error of the product ", pair), miss, 0.25)
			}
			modeltest.AtMost(t, "terms in a rate", float64(len(m.terms))/channels, 6)
			setting := 0.3*c.low + 0.7*c.high
			seen, truth := c.Environment(setting)[0], c.Design
			truth.Noise, truth.Dropped = 0, 0
			later := truth.Environment(setting)[0].Slice(7, 12)
			modeltest.AtMost(t, "the forecast's error", modeltest.Distance(forecast(p, seen.Slice(0, 7), later.Times...).Mean, later.Values), c.error)
		})
	}
}

func TestAChaoticForecastFadesIntoTheClimate(t *testing.T) {
	design := lorenz(8)
	design.Points = 50
	_, p := fitSparse(t, design.Environments(7.8, 8, 8.2))
	seen := design.Environment(8.1)[0]
	f := forecast(p, seen.Slice(0, 20), seen.Times[20], 30)
	for c := range 8 {
		// Under a forcing of 8, a state has a mean of 2.3 and a standard deviation of 3.6.
		if near, far := c, 8+c; !(f.SD[near] < 0.5 && math.Abs(f.Mean[far]-2.3) < 1.5 && math.Abs(f.SD[far]-3.6) < 1.2) {
			t.Errorf("channel %d has a deviation of %.2f at first, and later is %.2f ± %.2f", c, f.SD[near], f.Mean[far], f.SD[far])
		}
	}
}

func TestTheSparseCandidateWinsAndSparesTheOthers(t *testing.T) {
	p, _ := fit(t, model.Settings{Effort: 0.4}, community(6).Environments(between(0.8, 1.4, 12)...), 2)
	all, share := p.(model.Sizer).Candidates(), 0.0
	for _, c := range all {
		if c.Terms == "sparse" || c.Terms == "quadratic" {
			share += c.Share
		}
	}
	if len(all) != 4 || all[1].Terms != "sparse" || all[1].Share < 0.5 || share < 0.9 {
		t.Errorf("the candidates are %+v", all)
	}
}

// A dose enters the first of a chain of tanks, and an input drains the third. The last two channels never move.
func TestTheScreenTakesDosesInputsAndIdleChannels(t *testing.T) {
	const tanks, steps, step = 5, 100, 0.005
	draw := func(i int) (seen model.Trajectory, truth []float64) {
		r, x := random.NewKey(0, "tanks").At(i).Rand(), make([]float64, tanks)
		seen = model.Trajectory{DoseTimes: []float64{0, 3}, Doses: []float64{1 + r.Float64(), 2 * r.Float64()}, InputTimes: []float64{0, 2, 4}, Inputs: []float64{0, 2 * r.Float64(), r.Float64()}}
		for k := range 14 * steps {
			if time := float64(k) * step; k%steps == 0 {
				seen.Times, truth = append(seen.Times, time), append(append(truth, x...), 0, 3)
				for _, v := range x {
					seen.Values = append(seen.Values, v*(1+0.03*r.NormFloat64()))
				}
				seen.Values = append(seen.Values, 0, 3)
			}
			if k == 0 || k == 6*steps {
				x[0] += seen.Doses[min(k, 1)]
			}
			x[2] -= step * x[2] * seen.Inputs[min(k/(4*steps), 2)]
			for j := range tanks - 1 {
				x[j], x[j+1] = x[j]-step*x[j], x[j+1]+step*x[j]
			}
		}
		return seen, truth
	}
	var envs [][]model.Trajectory
	for i := range 12 {
		seen, _ := draw(i)
		envs = append(envs, []model.Trajectory{seen})
	}
	_, p := fitSparse(t, envs)
	plan, truth := draw(20)
	modeltest.AtMost(t, "the error of a plan's forecast", modeltest.Distance(forecast(p, plan.Slice(0, 0), plan.Times...).Mean, truth), 0.02)
}

func TestWhiteningIsGeneralisedLeastSquares(t *testing.T) {
	one, other, v := new(nlme.Subject), new(nlme.Subject), ratios{process: 0.7, own: 2}
	intervals := []interval{{0.5, true, one}, {0, false, one}, {1.5, false, one}, {1, true, one}, {2, true, other}, {0.3, false, other}}
	n := len(intervals)
	covariance := mat.NewSymDense(n, nil)
	for i, a := range intervals {
		for j, b := range intervals[:i+1] {
			sum := 0.0
			if a.subject == b.subject {
				sum = v.own * a.length * b.length
			}
			if i == j {
				sum += 2 + v.process*a.length
			} else if i == j+1 && !a.first { // which share a measurement
				sum--
			}
			covariance.SetSym(i, j, sum)
		}
	}
	white, logDeterminant := v.whiten(dense.Identity(n), intervals)
	var product mat.Dense
	product.Mul(mat.NewDense(n, n, dense.TMul(white, white).Data), covariance)
	if !mat.EqualApprox(&product, mat.NewDense(n, n, dense.Identity(n).Data), 1e-9) || math.Abs(logDeterminant-math.Log(mat.Det(covariance))) > 1e-9 {
		t.Errorf("the log-determinant is %v, and the precision times the covariance is\n%.3f", logDeterminant, mat.Formatted(&product))
	}
}
