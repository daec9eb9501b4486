package series

import (
	"cmp"
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"

	"condp/internal/calendar"
	"condp/model"
	"condp/model/internal/stored"
)

// A track is one channel of a training trajectory.
type track struct {
	source model.Trajectory
	points []point
	nature int // the archetype that suits it best
}

// A fleet is the tracks of one channel, and the bank that is being fitted to them.
type fleet struct {
	stored.Bank
	tracks []*track
	dates  *calendar.Calendar
	months int // in a step, if it is whole ones
	values int
}

// newFleet leaves out the tracks that never change, which say nothing of any noise or shape.
func newFleet(trajectories []model.Trajectory, channel int, all model.Moments, dates *calendar.Calendar) *fleet {
	f := &fleet{dates: dates}
	f.Population, f.Unsigned = stored.Scale{Zero: all.Mean, Size: cmp.Or(all.SD(), rounding*math.Abs(all.Mean), rounding)}, all.Min >= 0
	var steps []calendar.Step
	var own [][]int // each trajectory's rows with a value
	whole := true
	for _, t := range trajectories {
		var rows []int
		var times []float64
		for row, time := range t.Times {
			if v := t.At(row)[channel]; !math.IsNaN(v) {
				rows, times, whole = append(rows, row), append(times, time), whole && v == math.Round(v)
			}
		}
		if step := cmp.Or(dates, new(calendar.Calendar)).StepOf(times); step.Length > 0 {
			steps = append(steps, step)
		}
		own = append(own, rows)
	}
	f.Step, f.Floored = 1, f.Unsigned && (whole || all.Min == 0)
	if len(steps) > 0 {
		slices.SortStableFunc(steps, func(a, b calendar.Step) int { return cmp.Compare(a.Length, b.Length) })
		f.Step, f.months = steps[len(steps)/2].Length, steps[len(steps)/2].Months
	}
	if f.months > 0 {
		f.Step = float64(f.months) * yearDays / 12 * dates.Day()
	}
	for i, t := range trajectories {
		var head [stored.PastFilters]float64
		k, changes := &track{source: t}, 0
		for _, row := range own[i] {
			k.points = append(k.points, note(head[:], f.Step, t.Times[row], t.At(row)[channel]))
			if !k.points[len(k.points)-1].repeated {
				changes++
			}
		}
		if changes > 1 && len(k.points) > 2 {
			f.tracks, f.values = append(f.tracks, k), f.values+len(k.points)
		}
	}
	return f
}

// setEffects gives each point its regressors.
func (f *fleet) setEffects(effects []stored.Effect) {
	f.Effects = effects
	n := terms(effects)
	all := make([]float64, n*f.values)
	for _, k := range f.tracks {
		for i := range k.points {
			k.points[i].regressors, all = all[:n], all[n:]
			k.points[i].locate(&f.Bank, f.dates, k.source)
		}
	}
}

// typical returns the median over the tracks of some figure.
func (f *fleet) typical(of func(k *track) float64) float64 {
	return quantile(lo.Map(f.tracks, func(k *track, _ int) float64 { return of(k) }), 0.5)
}

// quantile sorts some values, and returns the one that a share of them are below.
func quantile(values []float64, share float64) float64 {
	slices.Sort(values)
	return values[min(int(share*float64(len(values))), len(values)-1)]
}

// suits reports whether all of a track's values have a transform.
func (k *track) suits(power float64) bool {
	return !slices.ContainsFunc(k.points, func(p point) bool { return power == 0 && p.value <= 0 || power < 1 && p.value < 0 })
}

// run filters some points, and returns the past. It passes see the outcome of each.
func (f *filter) run(points []point, see func(i int, o outcome, past []float64)) []float64 {
	past := make([]float64, f.size())
	for i, p := range points {
		see(i, f.take(past, p), past)
	}
	return past
}

// archetypes span the ways in which series move: not at all, slowly, at random, smoothly, and back to a mean.
var archetypes = []stored.Filter{
	{Noise: 1, Level: 0.1},
	{Noise: 1, Level: 1e-5},
	{Noise: 1, Level: 0.01},
	{Noise: 0.05, Level: 1},
	{Noise: 1, Level: 0.5, Slope: 0.02},
	{Noise: 0.1, Level: 0.1, Slope: 1},
	{Noise: 1, Level: 0.01, Transient: 1, TransientTime: 4},
	{Noise: 0.1, Level: 0.001, Transient: 1, TransientTime: 25},
}

// archetype returns number i under one of the bank's priors. Its effects gain the variance wander in one of their periods.
func (f *fleet) archetype(i, prior int, wander float64) stored.Filter {
	const usualPeriod = 100 // steps, for an effect that has none
	a := archetypes[i]
	a.Share, a.Prior, a.SlopeTime, a.TransientTime, a.Memory = 1, prior, 10, cmp.Or(a.TransientTime, 4), 60
	a.DriftMean, a.DriftVariance, a.EffectMean, a.EffectVariance = 1, 1, 1, 1
	for _, e := range f.Effects {
		a.Wander = append(a.Wander, wander/cmp.Or(e.Period/f.Step, usualPeriod))
	}
	return normalised(a)
}

// normalised makes the variances of a step add up to 1, so that a series' own variance means about the same to every filter.
func normalised(f stored.Filter) stored.Filter {
	total := f.Noise + f.Level + f.Slope + f.Transient
	f.Noise, f.Level, f.Slope, f.Transient = f.Noise/total, f.Level/total, f.Slope/total, f.Transient/total
	return f
}

// references returns a filter of each archetype, with effects that stay as they are.
func (f *fleet) references(prior int) (filters []*filter) {
	for i := range archetypes {
		filters = append(filters, newFilter(&f.Bank, f.archetype(i, prior, 0)))
	}
	return filters
}

// score returns the sum of a filter's scores over a track.
func (f *filter) score(k *track) (sum float64) {
	f.run(k.points, func(i int, o outcome, _ []float64) {
		if o.variance > 0 {
			sum += o.score(k.points[i])
		}
	})
	return sum
}

// classify finds each track's nature under a prior.
func (f *fleet) classify(prior int) {
	references, scores := f.references(prior), make([]float64, len(archetypes))
	for _, k := range f.tracks {
		for nature, reference := range references {
			scores[nature] = reference.score(k)
		}
		k.nature = floats.MaxIdx(scores)
	}
}
