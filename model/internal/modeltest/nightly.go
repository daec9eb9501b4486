package modeltest

import (
	"math"
	"slices"
	"sort"

	"condp/model"
	"condp/numerics/random"
)

// Nightly feeds a [model.Carrier] a recording one row at a time, after the first so many. It returns a query that
// has only a Past and the last rows. The code is tuned as the rows come, unless one is given.
func Nightly(p model.Predictor, whole model.Trajectory, first, tail int, fixed *model.Code) model.Query {
	carrier, code, from := p.(model.Carrier), fixed, first-tail
	adapt := func(t model.Trajectory) {
		if fixed == nil {
			code = &p.Adapt([]model.Evidence{{Trajectories: []model.Trajectory{t}, Covariates: t.Covariates, Prior: code}})[0].Code
		}
	}
	adapt(whole.Slice(0, first))
	past := carrier.Carry(whole.Slice(0, from), *code)
	for n := first; n < len(whole.Times); n, from = n+1, from+1 {
		adapt(After(whole, carrier.Carry(After(whole, past, from, n), *code), n, n+1))
		past = carrier.Carry(After(whole, past, from, from+1), *code)
	}
	return model.Query{Context: After(whole, past, from, len(whole.Times)), Code: code, Tuned: true}
}

// After returns the rows from i up to j of a recording, with a Past for those before, and none of their doses and inputs.
func After(whole model.Trajectory, past []float64, i, j int) model.Trajectory {
	t := whole.Slice(i, j)
	t.Past, t.PastTime = past, whole.Times[i-1]
	dose, _ := slices.BinarySearch(t.DoseTimes, t.PastTime)
	t.DoseTimes, t.Doses = t.DoseTimes[dose:], t.Doses[dose:]
	if held := sort.Search(len(t.InputTimes), func(k int) bool { return t.InputTimes[k] > t.PastTime }) - 1; held > 0 {
		t.InputTimes, t.Inputs = t.InputTimes[held:], t.Inputs[held*len(t.Inputs)/len(t.InputTimes):]
	}
	return t
}

// Disagreement returns the greatest differences between the means of two forecasts, and
// between their standard deviations, in those of the first. Both are NaN if either failed.
func Disagreement(want, got model.Forecast) (mean, sd float64) {
	for i, unit := range want.SD {
		mean = max(mean, math.Abs(got.Mean[i]-want.Mean[i])/unit)
		sd = max(sd, math.Abs(got.SD[i]-unit)/unit, math.Abs(got.StateSD[i]-want.StateSD[i])/unit)
	}
	return mean, sd
}

// Nights compares the forecast at some times from [Nightly] with that from the whole recording.
func Nights(p model.Predictor, whole model.Trajectory, first, tail int, tuned bool, times ...float64) (mean, sd float64) {
	code := &p.Adapt([]model.Evidence{{Trajectories: []model.Trajectory{whole}, Covariates: whole.Covariates}})[0].Code
	fixed := code
	if tuned {
		fixed = nil
	}
	q := Nightly(p, whole, first, tail, fixed)
	q.Times = times
	both := p.Forecast([]model.Query{{Context: whole, Times: times, Code: code, Tuned: true}, q})
	return Disagreement(both[0], both[1])
}

// Tank returns a recording with a row at each whole time, and a dose at every seventh. The dose passes through a hidden store
// into the level, which an input feeds too: g' = −g, x' = g + input − loss·x, with process noise and that of the measurements.
func Tank(seed, rows int, loss, process, noise float64) model.Trajectory {
	const steps = 200
	r, t := random.NewKey(0, "tank").At(seed).Rand(), model.Trajectory{}
	store, level, input := 0.0, 3.0, 0.0
	for i := range rows + 20 { // the plan goes on
		time := float64(i)
		if i < rows {
			t.Times, t.Values = append(t.Times, time), append(t.Values, level+noise*r.NormFloat64())
		}
		if i%7 == 0 {
			dose := 1 + 2*r.Float64()
			t.DoseTimes, t.Doses, store = append(t.DoseTimes, time), append(t.Doses, dose), store+dose
		}
		if i%5 == 0 {
			input = r.Float64()
			t.InputTimes, t.Inputs = append(t.InputTimes, time), append(t.Inputs, input)
		}
		for range steps {
			level += (store+input-loss*level)/steps + process*r.NormFloat64()/math.Sqrt(steps)
			store -= store / steps
		}
	}
	return t
}

// Moved returns how far a forecast for a time moves if a step is added to the values of a
// one-channel recording from one row up to another. The rows are taken in as by [Nightly].
func Moved(p model.Predictor, whole model.Trajectory, from, to int, step, time float64) float64 {
	const first, tail = 32, 16
	forecast := func(t model.Trajectory) float64 {
		q := Nightly(p, t, first, tail, nil)
		q.Times = []float64{time}
		return p.Forecast([]model.Query{q})[0].Mean[0]
	}
	stepped := whole
	stepped.Values = slices.Clone(whole.Values)
	for i := from; i < to; i++ {
		stepped.Values[i] += step
	}
	return forecast(stepped) - forecast(whole)
}
