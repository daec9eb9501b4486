package series

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"condp/internal/calendar"
	"condp/model"
	"condp/model/internal/modeltest"
	"condp/numerics/random"
)

// days count from a Monday.
var days = &calendar.Calendar{Unit: "d", Origin: new(time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC))}

// A source returns a series' value at each row in turn.
type source func(row int) float64

func record(s source, rows int, step float64) (t model.Trajectory) {
	for row := range rows {
		t.Times, t.Values = append(t.Times, float64(row)*step), append(t.Values, s(row))
	}
	return t
}

func simulate(count, rows int, step float64, of func(r *rand.Rand) source) (all []model.Trajectory) {
	for i := range count {
		t := record(of(random.NewKey(0, "fleet").At(i).Rand()), rows, step)
		t.Env = fmt.Sprint(i)
		all = append(all, t)
	}
	return all
}

type fitted struct {
	*predictor
	cycles  string
	trained model.Trained
}

// fit learns from so many rows of each trajectory, and passes the model through its stored form.
func fit(dates *calendar.Calendar, all []model.Trajectory, rows int) fitted {
	trained := model.Trained{Settings: model.Settings{Calendar: dates}}
	var sample []model.Trajectory
	for _, t := range all {
		sample = append(sample, t.Slice(0, rows))
		trained.Summary.Merge(model.Summarise(model.Shape{Channels: len(t.At(0))}, sample[len(sample)-1:]))
	}
	form := New(trained.Settings, trained.Summary)
	weights := form.Fit(sample, true)
	form.Record(&trained, weights)
	text, err := json.Marshal(trained.Description)
	if err == nil {
		trained.Description.Series = nil
		err = json.Unmarshal(text, &trained.Description)
	}
	if err != nil {
		panic(err)
	}
	load, err := Load(trained)
	if err != nil {
		panic(err)
	}
	return fitted{load().(*predictor), form.Describe(weights).Wiring, trained}
}

// after forecasts the rest of t from so many rows.
func (f fitted) after(t model.Trajectory, rows int) model.Forecast {
	return f.Forecast([]model.Query{{Context: t.Slice(0, rows), Times: t.Times[rows:]}})[0]
}

// errors returns the root mean square of those forecasts' errors, and of their errors over their deviations.
func (f fitted) errors(all []model.Trajectory, rows int) (plain, standardised float64) {
	var squares, zs model.Tally
	for _, t := range all {
		got := f.after(t, rows)
		for i, mean := range got.Mean {
			e := t.Values[len(t.Values)-len(got.Mean)+i] - mean
			squares.Add(model.Tally{Sum: e * e, Count: 1})
			zs.Add(model.Tally{Sum: e * e / (got.SD[i] * got.SD[i]), Count: 1})
		}
	}
	return math.Sqrt(squares.Mean()), math.Sqrt(zs.Mean())
}

var week = [...]float64{0.5, 0.6, 0.6, 0.5, 0.3, -1.2, -1.3}

// meter has a weekly shape of about a tenth of its level, and noise of 1.
func meter(r *rand.Rand) source {
	level, size := 80+40*r.Float64(), 0.09+0.02*r.Float64()
	return func(row int) float64 { return level*(1+size*week[row%7]) + r.NormFloat64() }
}

var meters = sync.OnceValues(func() ([]model.Trajectory, fitted) {
	all := simulate(30, 84, 1, meter)
	return all, fit(days, all, 70)
})

func TestAWeekIsFoundAndForecastToItsNoise(t *testing.T) {
	all, f := meters()
	if f.cycles != "week" {
		t.Errorf("the cycles are %q", f.cycles)
	}
	plain, standardised := f.errors(all, 70)
	modeltest.AtMost(t, "the error", plain, 1.12)
	modeltest.AtMost(t, "the spread of z, from 1", math.Abs(standardised-1), 0.12)
	plain, _ = f.errors(simulate(60, 10, 1, meter)[30:], 3)
	modeltest.AtMost(t, "the error of new series that have had no weekend", plain, 2)
	_, standardised = f.errors(all, 0)
	modeltest.AtMost(t, "the spread of z with no context, from 1", math.Abs(standardised-1), 0.3)
}

func TestAPastStandsForItsHistory(t *testing.T) {
	all, f := meters()
	whole := all[0]
	whole.Values = slices.Clone(whole.Values)
	whole.Values[20], whole.Values[30], whole.Values[31], whole.Values[40] = math.NaN(), 500, 500, 0
	want := f.after(whole, 70)
	for _, length := range []int{1, 16, 70} {
		var past []float64
		for from := 0; from < 70; from += length {
			piece := whole.Slice(from, min(from+length, 70))
			piece.Past = past
			past = f.Carry(piece, model.Code{})
		}
		got := f.Forecast([]model.Query{{Context: model.Trajectory{Past: past, PastTime: 69}, Times: whole.Times[70:]}})[0]
		if !slices.Equal(got.Mean, want.Mean) || !slices.Equal(got.SD, want.SD) || len(past) > 520 {
			t.Errorf("in pieces of %d, a past of %d numbers forecasts %v, and the history %v", length, len(past), got.Mean, want.Mean)
		}
	}
}

func TestASlipIsSetAsideAndAShiftIsFollowed(t *testing.T) {
	all, f := meters()
	clean := f.after(all[1], 70).Mean
	for _, c := range []struct {
		name          string
		from, to      int
		added, wanted float64
	}{{"a last slip", 69, 70, 900, 0}, {"two slips", 60, 62, -50, 0}, {"a first slip", 0, 1, 1e6, 0}, {"a shift", 67, 70, 10, 10}, {"a fall below zero", 60, 70, -300, -300}} {
		changed := all[1]
		changed.Values = slices.Clone(changed.Values)
		floats.AddConst(c.added, changed.Values[c.from:c.to])
		modeltest.AtMost(t, "the miss after "+c.name, math.Abs(stat.Mean(f.after(changed, 70).Mean, nil)-stat.Mean(clean, nil)-c.wanted), 2)
		if c.name == "a last slip" && !f.Residuals([]model.Trajectory{changed}, model.Code{})[69].Outlier {
			t.Error("the slip is no outlier")
		}
	}
}

func TestASeriesLikeNoOtherIsItsOwn(t *testing.T) {
	_, f := meters()
	for _, value := range []float64{7, 0, -3, 1e9} {
		got := f.after(record(func(int) float64 { return value }, 60, 1), 50)
		modeltest.AtMost(t, fmt.Sprint("the error of a constant ", value), max(slices.Max(got.Mean)-value, value-slices.Min(got.Mean)), 1e-3*max(math.Abs(value), 1))
	}
	plain, _ := f.errors(simulate(5, 84, 1, func(r *rand.Rand) source {
		return func(row int) float64 { return 100 - 30*week[(row+3)%7] + r.NormFloat64() }
	}), 70)
	modeltest.AtMost(t, "the error under another shape", plain, 1.6)
}

func TestRareSpikesHaveTheirMean(t *testing.T) {
	const chance, size = 0.1, 20
	all := simulate(40, 201, 1, func(r *rand.Rand) source {
		return func(int) float64 { return size * math.Floor(r.Float64()+chance) }
	})
	f, mean := fit(days, all, 200), 0.0
	for _, own := range all {
		got := f.after(own, 200)
		mean += got.Mean[0] / float64(len(all))
		if got.Support[0] != model.NonNegative {
			t.Errorf("the support is %v", got.Support)
		}
	}
	modeltest.AtMost(t, "the relative bias", math.Abs(mean/(chance*size)-1), 0.1)
}

func TestCyclesAreFoundWhereTheyAre(t *testing.T) {
	for _, c := range []struct {
		cycles      string
		dates       *calendar.Calendar
		count, rows int
		step, limit float64
		signal      func(row int) float64
	}{
		{"period 12", nil, 4, 100, 1, 1.3, func(row int) float64 { return float64(row % 12) }},
		{"period 7", nil, 40, 28, 1, 1.4, func(row int) float64 { return 10 * week[row%7] }},
		{"period 8.65", nil, 4, 400, 0.5, 1.2, func(row int) float64 { return 3 * math.Sin(2*math.Pi*float64(row)/17.3) }},
		{"day, week", days, 2, 24 * 35, 1.0 / 24, 1.5, func(row int) float64 {
			if hour := row % 24; row/24%7 < 5 && 8 <= hour && hour < 17-row/24%7 {
				return 10
			}
			return 0
		}},
		{"holidays", days, 2, 1050, 1, 1.2, func(row int) float64 {
			if at, _ := days.Local(float64(row)); at.Month() == time.November && at.Weekday() == time.Thursday && (at.Day()+6)/7 == 4 {
				return -15
			}
			return 0
		}},
	} {
		all := simulate(c.count, c.rows+50, c.step, func(r *rand.Rand) source {
			return func(row int) float64 { return 50 + c.signal(row) + r.NormFloat64() }
		})
		f := fit(c.dates, all, c.rows)
		if plain, _ := f.errors(all, c.rows); f.cycles != c.cycles || !(plain < c.limit) {
			t.Errorf("for the cycles %q it found %q, and has an error of %.2f", c.cycles, f.cycles, plain)
		}
	}
}

// Each fleet is tried for a week, a month and a year, which should each pass about one time in forty.
func TestSharedShocksSeldomPassForACycle(t *testing.T) {
	const fleets = 12
	found := 0
	for seed := range uint64(fleets) {
		all := simulate(4, 600, 1, func(r *rand.Rand) source {
			return func(row int) float64 {
				return 50 + 3*random.NewKey(seed, "shock").At(row).Rand().NormFloat64() + r.NormFloat64()
			}
		})
		f := newFleet(all, 0, model.Summarise(model.Shape{Channels: 1}, all).Channels[0], days)
		if f.findEffects(nil) != nil {
			t.Errorf("with the seed %d, a cycle is clear: %v", seed, f.Effects)
		}
		found += len(f.Effects)
	}
	modeltest.AtMost(t, "the number of cycles", float64(found), 2)
}

func TestARandomWalkHasAnHonestBandFarAhead(t *testing.T) {
	all := simulate(600, 80, 1, func(r *rand.Rand) source {
		x := 0.0
		return func(int) float64 { x += r.NormFloat64(); return x }
	})
	_, standardised := fit(days, all[:50], 50).errors(all, 50)
	modeltest.AtMost(t, "the spread of z, from 1", math.Abs(standardised-1), 0.2)
}

func TestAnInputActsThroughItsSquareToo(t *testing.T) {
	input := func(row int) float64 { return 10 * random.NewKey(0, "input").At(row).Rand().Float64() }
	all := simulate(6, 120, 1, func(r *rand.Rand) source {
		return func(row int) float64 { return 30 + math.Pow(input(row)-4, 2) + r.NormFloat64() }
	})
	for i := range all {
		inputs := record(input, 120, 1)
		all[i].InputTimes, all[i].Inputs = inputs.Times, inputs.Values
	}
	plain, _ := fit(nil, all, 100).errors(all, 100)
	modeltest.AtMost(t, "the error", plain, 1.2)
}

func TestACycleThatAnInputBringsIsLeftToTheTrials(t *testing.T) {
	for name, input := range map[string]source{
		"weekly": func(row int) float64 {
			return week[(row+1)%7] + 0.3*random.NewKey(0, "input").At(row).Rand().NormFloat64()
		},
		"random": func(row int) float64 { return random.NewKey(0, "input").At(row).Rand().NormFloat64() },
	} {
		all, inputs := simulate(4, 140, 1, meter), record(input, 140, 1)
		for i := range all {
			all[i].InputTimes, all[i].Inputs = inputs.Times, inputs.Values
		}
		if got := New(model.Settings{Calendar: days}, model.Summarise(model.Shape{Channels: 1}, all)).Seasonal(all); got != (name == "random") {
			t.Errorf("with a %s input, seasonal is %v", name, got)
		}
	}
}

func TestChannelsThatSayNothingAreForecast(t *testing.T) {
	constant, single := record(func(int) float64 { return 0 }, 20, 1), 5.0
	constant.Values = slices.Repeat([]float64{0, 7, math.NaN()}, 20)
	constant.Values[2] = single
	got := fit(days, []model.Trajectory{constant}, 19).after(constant, 19)
	if !floats.EqualApprox(got.Mean, []float64{0, 7, single}, 1e-9) || got.Status[0] != model.OK || floats.HasNaN(got.SD) {
		t.Errorf("the forecast is %+v", got)
	}
}

func TestADescriptionThatDoesNotFitIsRefused(t *testing.T) {
	_, f := meters()
	undated := f.trained
	undated.Settings.Calendar = nil
	if _, err := Load(undated); err == nil {
		t.Error("a week was loaded with no calendar")
	}
}

func TestAWeekendIsFoundThoughItsGainLiesInFourHours(t *testing.T) {
	const rows = 24 * 35
	all := simulate(4, rows+168, 1.0/24, func(r *rand.Rand) source {
		opens := 7 + r.IntN(2)
		return func(row int) float64 {
			if hour := row % 24; row/24%7 < 5 && opens <= hour && hour < 18 {
				return 100 + 4*r.NormFloat64()
			}
			return 50 + 2*r.NormFloat64()
		}
	})
	f := fit(days, all, rows)
	if plain, _ := f.errors(all, rows); f.cycles != "day, week" || !(plain < 4) {
		t.Errorf("it found %q, and has an error of %.2f", f.cycles, plain)
	}
}
