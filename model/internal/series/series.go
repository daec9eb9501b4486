// Package series forecasts each channel of a fleet from its own past, with what the fleet has in common as the prior.
// A transform x of a value is, in continuous time,
//
//	x = level + transient + Σ β·regressor(t) + noise      the regressors are harmonics of cycles, and inputs
//	d level = (slope + drift)·dt + dW                     the slope and the transient decay, and each β wanders
//
// (Harvey 1989). Variances are in units of the series' own, which is learnt as it goes. A bank of Kalman filters differ in
// their transforms and variances, and count by how well each has forecast the series. docs/models.md describes the method.
package series

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"condp/internal/calendar"
	"condp/internal/sampling"
	"condp/model"
	"condp/model/internal/flat"
	"condp/model/internal/stored"
	"condp/numerics/random"
)

const (
	// The model learns from about sampleValues, or fewestRows of each channel, in at most mostEnvironments. Long
	// recordings are cut to leave room for fewestEnvironments.
	sampleValues, fewestRows             = 40_000, 5000
	mostEnvironments, fewestEnvironments = 1000, 12
	// Trajectories must have so many times on average: more if they are not dated, as a law is then the likelier.
	fewestDated, fewestUndated = 8, 16
	// trialEffort is that of a fit for the trials, of which there are several.
	trialEffort = 0.2
)

// A Form is the model, sized to some data.
type Form struct {
	data   model.Summary
	dates  *calendar.Calendar
	effort float64
}

// Suits reports whether some data could be series.
func Suits(s model.Settings, data model.Summary) bool {
	fewest := fewestUndated
	if s.Calendar != nil {
		fewest = fewestDated
	}
	return data.Doses.Count == 0 && data.Gaps.Count+data.Spans.Count >= fewest*data.Spans.Count
}

// New returns the form for some data.
func New(s model.Settings, data model.Summary) *Form {
	return &Form{data: data, dates: s.Calendar, effort: cmp.Or(s.Effort, 1)}
}

// Dated reports whether the times are dates.
func (f *Form) Dated() bool { return f.dates != nil }

// Room returns how many environments the form learns from, and the most rows of each.
func (f *Form) Room() (environments, rows int) {
	all, room := sampling.Population(f.data), max(sampleValues/len(f.data.Channels), fewestRows)
	environments = min(all, mostEnvironments, max(room*all/f.data.Times.Count, fewestEnvironments))
	if environments*f.data.Times.Count/all <= room {
		return environments, room / min(environments, fewestEnvironments) // some may have more than their share, as others have less
	}
	return environments, room / environments
}

// Sample returns what the form learns from of an environment. Of a long trajectory that is its
// latest rows, which show how it moves, and some at random from before, which show its long cycles.
func (f *Form) Sample(env []model.Trajectory) (kept []model.Trajectory) {
	const shortest, earlyShare = 500, 3 // rows of a trajectory that is cut; one in so many of them is early
	_, rows := f.Room()
	total := lo.SumBy(env, func(t model.Trajectory) int { return len(t.Times) })
	if total > rows {
		env = sampling.Trajectories(env, max(rows/min(total/len(env), shortest), 1))
		rows = max(rows/len(env), shortest)
	}
	for _, t := range env {
		if n := len(t.Times); n > rows {
			early := rows / earlyShare
			recent := t.Slice(n-rows+early, n)
			places := random.NewKey(0, "series").With(t.Env).Rand().Perm(n - len(recent.Times))[:early]
			slices.Sort(places)
			var times, values []float64
			for _, row := range places {
				times, values = append(times, t.Times[row]), append(values, t.At(row)...)
			}
			t.Times, t.Values = append(times, recent.Times...), append(values, recent.Values...)
		}
		kept = append(kept, t)
	}
	return kept
}

// Seasonal reports whether every channel of a sample follows a cycle of the calendar, beyond doubt. It
// must be one that no input has, as a law could get it from there.
func (f *Form) Seasonal(sample []model.Trajectory) bool {
	brought := sync.OnceValue(func() []string { return f.inputCycles(sample) })
	for c, all := range f.data.Channels {
		cycles := newFleet(sample, c, all, f.dates).findEffects(f.data.Inputs)
		if !all.Constant() && !slices.ContainsFunc(cycles, func(name string) bool { return !slices.Contains(brought(), name) }) {
			return false
		}
	}
	return slices.ContainsFunc(f.data.Channels, func(all model.Moments) bool { return !all.Constant() })
}

// inputCycles returns the names of the cycles that the inputs follow, at a sample's times.
func (f *Form) inputCycles(sample []model.Trajectory) (names []string) {
	for j, all := range f.data.Inputs {
		var inputs []model.Trajectory
		for _, t := range sample {
			own := model.Trajectory{Times: t.Times, Values: make([]float64, len(t.Times))}
			for i := 0; i < len(t.Times) && len(t.InputTimes) > 0; i++ {
				own.Values[i] = inputAt(t, j, t.Times[i])
			}
			inputs = append(inputs, own)
		}
		own := newFleet(inputs, 0, all, f.dates)
		own.findEffects(nil)
		for _, e := range own.Effects {
			names = append(names, cycleNames[e.Kind])
		}
	}
	return names
}

// Fit returns the weights for a sample. A brief fit is for a trial.
func (f *Form) Fit(sample []model.Trajectory, brief bool) []float32 {
	var d stored.Series
	effort := f.effort
	if brief {
		effort *= trialEffort
	}
	for c, all := range f.data.Channels {
		own := newFleet(sample, c, all, f.dates)
		own.findEffects(f.data.Inputs)
		own.chooseFilters(effort / math.Sqrt(float64(len(f.data.Channels))))
		d.Channels = append(d.Channels, own.Bank)
	}
	return flat.Encode(d)
}

func decode(weights []float32) *stored.Series {
	d, _ := flat.Decode[stored.Series](weights)
	return &d
}

// Describe gives the cycles as the wiring.
func (f *Form) Describe(weights []float32) model.Candidate {
	c := model.Candidate{Terms: "series", Freedom: math.NaN()}
	if weights == nil {
		return c
	}
	var cycles []string
	for _, b := range decode(weights).Channels {
		n := terms(b.Effects)
		c.Hidden += fixed + n
		c.Weights += (len(b.Priors)-1)*(1+n+triangle(1+n)) + len(b.Filters)*(filterNumbers+len(b.Effects))
		for _, e := range append(b.Effects, b.Profile) {
			name := cycleNames[e.Kind]
			if e.Kind == stored.Period {
				name = fmt.Sprintf("period %.3g", e.Period)
			}
			if name != "" && !slices.Contains(cycles, name) {
				cycles = append(cycles, name)
			}
		}
	}
	c.Wiring = strings.Join(cycles, ", ")
	return c
}

// filterNumbers counts what is chosen of a filter, beside its effects' wander.
const filterNumbers = 11

// cycleNames has a key for each kind of effect.
var cycleNames = map[string]string{
	stored.Day: "day", stored.Weekend: "week", stored.Weekday: "week", stored.Week: "week", stored.Month: "month",
	stored.Year: "year", stored.Months: "year", stored.Quarters: "year", stored.Holidays: "holidays", stored.Easter: "Easter", stored.TradingDays: "trading days",
	stored.Period: "", stored.Input: "",
}

// Predictor binds trained weights.
func (f *Form) Predictor(weights []float32) model.Predictor {
	return newPredictor(decode(weights), f.dates)
}

// Record makes t the stored form of some weights.
func (f *Form) Record(t *model.Trained, weights []float32) {
	t.Description.Units, t.Description.Series, t.Arrays = nil, decode(weights), map[string]model.Array{}
}

// Load returns a function that makes predictors of a stored model.
func Load(t model.Trained) (func() model.Predictor, error) {
	d := t.Description.Series
	if len(d.Channels) != len(t.Summary.Channels) {
		return nil, errors.New("its series are for other columns than its training data had")
	}
	for c, b := range d.Channels {
		if !valid(b, len(t.Summary.Inputs), t.Settings.Calendar != nil) {
			return nil, fmt.Errorf("the filters of its channel %d have impossible sizes or an unknown cycle", c+1)
		}
	}
	return func() model.Predictor { return newPredictor(d, t.Settings.Calendar) }, nil
}

func valid(b stored.Bank, inputs int, dated bool) bool {
	const largest = 4096 // far above what any build chooses
	ok, n := b.Step > 0 && len(b.Filters) > 0, terms(b.Effects)
	effects := b.Effects
	if b.Profile.Terms != 0 {
		effects, ok = append(slices.Clone(effects), b.Profile), ok && b.Profile.Period > 0
	}
	for _, e := range effects {
		_, known := cycleNames[e.Kind]
		ok = ok && known && 0 < e.Terms && e.Terms < largest
		ok = ok && (e.Kind != stored.Holidays || len(e.Holidays) == e.Terms)
		switch e.Kind {
		case stored.Input:
			ok = ok && e.Terms <= 2 && 0 <= e.Input && e.Input < inputs
		case stored.Period:
			ok = ok && e.Period > 0
		default:
			ok = ok && dated
		}
	}
	for _, p := range b.Priors {
		ok = ok && len(p.Mean) == 1+n && len(p.Covariance) == (1+n)*(1+n) && len(p.Wander) == n && p.Weight > 0 && slices.Contains([]float64{0, 0.5, 1}, p.Power)
	}
	for _, f := range b.Filters {
		ok = ok && 0 <= f.Prior && f.Prior < len(b.Priors) && len(f.Wander) == len(b.Effects)
	}
	return ok && b.Priors[b.Filters[0].Prior].Power == 1
}
