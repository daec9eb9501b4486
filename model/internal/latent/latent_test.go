package latent

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/stat"

	"condp/model"
	"condp/model/internal/flat"
	"condp/model/internal/modeltest"
	"condp/model/internal/selection"
	"condp/model/train"
	"condp/numerics/random"
)

const noise = 0.03

func summarise(envs [][]model.Trajectory) (data model.Summary) {
	for _, env := range envs {
		data.Merge(model.Summarise(model.Shape{Channels: len(env[0].At(0))}, env))
	}
	return data
}

// learn trains the field on two shards, and returns it as it is stored and loaded.
func learn(envs [][]model.Trajectory) func() model.Predictor {
	data, s := summarise(envs), model.Settings{Shards: 2}
	m := selection.New(s, data, selection.Rivals{Learner: New(s, data)})
	state, err := train.Run(m, train.DealAll(m, envs, data, s.Shards, 1), 1)
	if err != nil {
		panic(err)
	}
	trained := model.Trained{Summary: data}
	m.(interface {
		Record(*model.Trained, []float32)
	}).Record(&trained, state.Weights())
	predictor, err := Load(trained)
	if err != nil {
		panic(err)
	}
	return predictor
}

// sample measures a curve at irregular times up to 10.
func sample(r *rand.Rand, curve func(time float64) float64) (t model.Trajectory) {
	for time := 0.0; time < 10; time += 0.2 + 0.6*r.Float64() {
		t.Times, t.Values = append(t.Times, time), append(t.Values, curve(time)+noise*r.NormFloat64())
	}
	return t
}

// wave is a saturated oscillation, of which one state is measured.
func wave(r *rand.Rand, height float64) model.Trajectory {
	phase := 2 * math.Pi * r.Float64()
	return sample(r, func(time float64) float64 { return height * math.Tanh(2*math.Sin(time+phase)) })
}

var waves = sync.OnceValue(func() func() model.Predictor {
	r := random.NewKey(0, "waves").Rand()
	envs := make([][]model.Trajectory, 100)
	for i := range envs {
		height := 0.5 + r.Float64()
		envs[i] = []model.Trajectory{wave(r, height), wave(r, height), wave(r, height)}
	}
	return learn(envs)
})

func TestItForecastsALawWithAHiddenStateInsideItsBands(t *testing.T) {
	p, r := waves()(), random.NewKey(1, "waves").Rand()
	var means, truths []float64
	covered := 0.0
	for range 100 {
		truth := wave(r, 0.5+r.Float64())
		f := p.Forecast([]model.Query{{Context: truth.Slice(0, 10), Times: truth.Times[10:]}})[0]
		for i, mean := range f.Mean {
			means, truths = append(means, mean), append(truths, truth.Values[10+i])
			if math.Abs(mean-truth.Values[10+i]) < 1.96*f.SD[i] {
				covered++
			}
		}
	}
	modeltest.AtMost(t, "the error", modeltest.Distance(means, truths), 0.15) // The mean would miss by 0.9.
	modeltest.AtMost(t, "the miss of the noise", math.Abs(p.(model.Critic).Fit().Noise[0].Additive/noise-1), 0.5)
	modeltest.AtMost(t, "the miss of the coverage", math.Abs(covered/float64(len(means))-0.95), 0.045)
}

func TestAForecastDependsOnNothingElseAskedAndStaysBounded(t *testing.T) {
	p, context := waves()(), wave(random.NewKey(2, "waves").Rand(), 1).Slice(0, 10)
	alone := p.Forecast([]model.Query{{Context: context, Times: []float64{7.77}}})[0]
	wild := model.Trajectory{Times: []float64{0, 1}, Values: []float64{1e12, -1e30}}
	among := p.Forecast([]model.Query{{Context: wild, Times: []float64{2, 5000}}, {Context: context, Times: []float64{9, 7.77, 1.01, 7.7, 3000, 7.78}}})
	if f := among[1]; f.Mean[1] != alone.Mean[0] || f.SD[1] != alone.SD[0] || math.Abs(f.Mean[5]-f.Mean[1]) > 0.05 {
		t.Errorf("alone it is %v ± %v, and among others %v ± %v", alone.Mean, alone.SD, f.Mean, f.SD)
	}
	for _, v := range slices.Concat(among[0].Mean, among[1].Mean) {
		if !(math.Abs(v) < 20) {
			t.Errorf("a forecast is %v", v)
		}
	}
	if among[0].Status[0] != model.Extrapolated {
		t.Error("a wild context gives a forecast that is ok")
	}
}

func TestTheCodeCarriesWhatOtherTrajectoriesShow(t *testing.T) {
	p, r := waves()(), random.NewKey(3, "waves").Rand()
	var bands []float64
	for _, height := range []float64{0.6, 1.4} {
		others := []model.Trajectory{wave(r, height), wave(r, height)}
		first := p.Adapt([]model.Evidence{{Trajectories: others[:1]}})[0].Code
		both := p.Adapt([]model.Evidence{{Trajectories: others}, {Trajectories: others[1:], Prior: &first}})
		modeltest.AtMost(t, "what an update changes", modeltest.Distance(both[0].Mean, both[1].Mean), 1e-6)
		bands = append(bands, p.Forecast([]model.Query{{Times: []float64{3}, Code: &both[0].Code}})[0].SD[0])
	}
	// With no measurement the phase is unknown, so a band is as wide as the swing.
	modeltest.AtMost(t, "the miss of the bands' ratio", math.Abs(bands[1]/bands[0]-1.4/0.6), 0.5)
}

func TestDrawsSwingWhereTheMeanIsFlat(t *testing.T) {
	q := model.Query{Times: []float64{4, 4 + math.Pi}, Draws: 200, Key: random.NewKey(0, "draws")}
	f := waves()().Forecast([]model.Query{q})[0]
	var early, late []float64
	for _, draw := range f.Draws {
		early, late = append(early, draw[0]), append(late, draw[1])
	}
	modeltest.AtMost(t, "the correlation over half a period", stat.Correlation(early, late, nil), -0.6)
	modeltest.AtMost(t, "the miss of the spread", math.Abs(stat.StdDev(early, nil)/f.StateSD[0]-1), 0.15)
	if again := waves()().Forecast([]model.Query{q})[0]; !reflect.DeepEqual(again.Draws, f.Draws) {
		t.Error("the draws are not repeatable")
	}
}

// driven decays from a dose and towards an input, each scaled by a covariate. Both come at random times.
func driven(r *rand.Rand) model.Trajectory {
	dose, dosed, level, switched, gain := 1+r.Float64(), 8*r.Float64(), r.Float64(), 8*r.Float64(), 0.5+r.Float64()
	t := sample(r, func(time float64) (y float64) {
		if time > dosed {
			y += dose * math.Exp(-0.5*(time-dosed))
		}
		return gain * (y + level*(1-math.Exp(-max(time-switched, 0))))
	})
	t.DoseTimes, t.Doses, t.InputTimes, t.Inputs, t.Covariates = []float64{dosed}, []float64{dose}, []float64{0, switched}, []float64{0, level}, []float64{gain}
	return t
}

func drivenEnvironments(n int) (envs [][]model.Trajectory) {
	for i := range n {
		envs = append(envs, []model.Trajectory{driven(random.NewKey(0, "driven").At(i).Rand())})
	}
	return envs
}

func TestItFollowsDosesInputsAndCovariatesWithNoMeasurement(t *testing.T) {
	envs := drivenEnvironments(330)
	p := learn(envs[:300])()
	var means, truths []float64
	for _, env := range envs[300:] {
		f := p.Forecast([]model.Query{{Context: env[0].Slice(0, 0), Times: env[0].Times}})[0]
		means, truths = append(means, f.Mean...), append(truths, env[0].Values...)
	}
	modeltest.AtMost(t, "the error", modeltest.Distance(means, truths), 3*noise) // The mean would miss by 0.6.
	for _, env := range envs[300:303] {
		mean, sd := modeltest.Nights(p, env[0], 2, 1, false, 10, 12)
		modeltest.AtMost(t, "the difference after a past", max(mean, sd), 1e-3)
	}
}

func TestItDoesNotSuitDosesThatAllComeAtTheStart(t *testing.T) {
	envs := drivenEnvironments(100)
	varied := Suits(summarise(envs))
	for _, env := range envs {
		env[0].DoseTimes[0] = 0
	}
	if !varied || Suits(summarise(envs)) {
		t.Errorf("it suits doses at varied times: %v; and at the start: %v", varied, Suits(summarise(envs)))
	}
}

// The gradient is that of Σ sd·(z²/2 + log sd) with each weight sd held, so on values that all have one sd it is sd times the loss's.
func TestTheGradientMatchesFiniteDifferences(t *testing.T) {
	envs := drivenEnvironments(12)
	var windows []model.Window
	for i := range 4 {
		envs[i] = slices.Concat(envs[i], envs[4+i], envs[8+i])
		for _, traj := range envs[i] {
			windows = append(windows, model.Window{Trajectory: traj, Index: i})
		}
	}
	f := New(model.Settings{}, summarise(envs[:4]))
	w, r := task{Field: f}.Bind(windows).(*worker), random.NewKey(0, "batch").Rand()
	var sources []path
	for sources == nil {
		sources = w.draw(r)
	}
	weights := f.Start(nil)
	clear(f.readout.Weight.Of(weights)[f.Width:]) // which makes each sd the same
	flat.Fill(f.readout.Bias.Of(weights)[1:], 1)
	g, at, sd := newGraph[float64](f), flat.Converted[float64](weights), math.Hypot(math.E, math.Exp(float64(f.noise.Of(weights)[0])))
	loss := func(at []float64) (float64, []float64) {
		grad := make([]float64, len(at))
		g.begin(at, grad)
		return sd * g.loss(w.batch, sources, w.owners, 1/float64(measurements(w.batch))), grad
	}
	_, grad := loss(at)
	from := 0
	for _, block := range f.Blocks()[:len(f.Blocks())-2] { // The last two do not train.
		above, below, slope := slices.Clone(at), slices.Clone(at), 0.0
		for end := from + block.Len(); from < end; from++ {
			d := r.NormFloat64()
			above[from], below[from], slope = at[from]+1e-6*d, at[from]-1e-6*d, slope+grad[from]*d
		}
		high, _ := loss(above)
		low, _ := loss(below)
		if want := (high - low) / 2e-6; slope == 0 || !(math.Abs(slope-want) <= 1e-8+1e-4*math.Abs(want)) {
			t.Errorf("%s: the slope is %g, want %g", block.Name, slope, want)
		}
	}
}

func TestWhatCalibratesTheBandsDoesNotTrain(t *testing.T) {
	for _, c := range []struct{ envs, trajectories, points, heldOut int }{{52, 2, 10, 80}, {4, 13, 10, 40}, {2, 1, 130, 20}} {
		traj := model.Trajectory{Values: make([]float64, c.points)}
		for i := range c.points {
			traj.Times = append(traj.Times, float64(i))
		}
		var windows []model.Window
		for i := range c.envs * c.trajectories {
			windows = append(windows, model.Window{Trajectory: traj, Index: i / c.trajectories})
		}
		f := New(model.Settings{}, summarise(slices.Repeat([][]model.Trajectory{slices.Repeat([]model.Trajectory{traj}, c.trajectories)}, c.envs)))
		training, heldOut := f.record(windows, true)
		points := func(all []recording) (n int) {
			for _, r := range all {
				n += len(r.Events)
			}
			return n
		}
		if points(heldOut) != c.heldOut || points(training) != len(windows)*c.points-c.heldOut {
			t.Errorf("%+v: %d points train, and %d are held out", c, points(training), points(heldOut))
		}
	}
}

func TestAPastStandsForTheHistory(t *testing.T) {
	p, whole := waves()(), wave(random.NewKey(4, "waves").Rand(), 1.2)
	for tuned, limit := range map[bool]float64{false: 1e-3, true: 0.2} {
		mean, sd := modeltest.Nights(p, whole, 8, 2, tuned, 10, 11, 14)
		modeltest.AtMost(t, "the mean's difference, in deviations,", mean, limit)
		modeltest.AtMost(t, "the deviation's", sd, limit)
	}
	q := modeltest.Nightly(p, whole, 8, 2, nil)
	once := p.Adapt([]model.Evidence{{Trajectories: []model.Trajectory{whole}}})[0]
	modeltest.AtMost(t, "the code's difference", modeltest.Distance(slices.Concat(q.Code.Mean, q.Code.Precision), slices.Concat(once.Mean, once.Precision)), 1e-3)
	q.Times, q.Draws, q.Context.Past = []float64{11}, 2, q.Context.Past[1:]
	if f := p.Forecast([]model.Query{q})[0]; f.Status[0] != model.Failed || p.(model.Carrier).Carry(q.Context, *q.Code) != nil {
		t.Errorf("a damaged past gives %v", f.Mean)
	}
}
