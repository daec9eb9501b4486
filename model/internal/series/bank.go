package series

import (
	"math"
	"slices"

	"condp/internal/calendar"
	"condp/model"
	"condp/model/internal/stored"
)

// A bank runs one channel's filters over a past, which is laid out as [stored.PastFilters] says.
type bank struct {
	*stored.Bank
	channel int
	dates   *calendar.Calendar
	filters []*filter

	regressors, shares []float64 // scratch
	guesses            []guess
}

func newBank(b *stored.Bank, channel int, dates *calendar.Calendar) *bank {
	own := &bank{
		Bank: b, channel: channel, dates: dates,
		regressors: make([]float64, terms(b.Effects)), shares: make([]float64, len(b.Filters)), guesses: make([]guess, len(b.Filters)),
	}
	for _, f := range b.Filters {
		own.filters = append(own.filters, newFilter(b, f))
	}
	return own
}

// size returns the length of a past.
func (b *bank) size() int { return stored.PastFilters + len(b.filters)*b.filters[0].size() }

// of returns filter i's part of a past.
func (b *bank) of(past []float64, i int) []float64 {
	size := b.filters[i].size()
	return past[stored.PastFilters+i*size:][:size]
}

// pack returns a past as it is stored.
func (b *bank) pack(past []float64) []float64 {
	parts := [][]float64{past[:stored.PastFilters]}
	for i, f := range b.filters {
		parts = append(parts, f.storedParts(b.of(past, i))...)
	}
	return slices.Concat(parts...)
}

// unpack sets a past to the first of some stored numbers, and returns the rest.
func (b *bank) unpack(past, numbers []float64) []float64 {
	numbers = numbers[copy(past[:stored.PastFilters], numbers):]
	for i, f := range b.filters {
		for _, part := range f.storedParts(b.of(past, i)) {
			numbers = numbers[copy(part, numbers):]
		}
		f.belief(b.of(past, i)).mirror(len(f.design))
	}
	return numbers
}

// located returns a point of t with its regressors, which last until the next call.
func (b *bank) located(p point, t model.Trajectory) point {
	p.regressors = b.regressors
	p.locate(b.Bank, b.dates, t)
	return p
}

// note enters a value in the head of a past, and returns its point, with no regressors.
func note(past []float64, step, time, value float64) point {
	const recent = 50 // values
	p := point{time: time, value: value}
	if past[stored.PastCount] > 0 {
		p.steps, p.repeated = (time-past[stored.PastTime])/step, value == past[stored.PastValue]
		p.spiky = past[stored.PastZeros] > intermittent
		if !p.repeated {
			past[stored.PastChanged] = 1
		}
	}
	zero := 0.0
	if value == 0 {
		zero = 1
	} else if value < 0 {
		past[stored.PastNegative] = 1
	}
	past[stored.PastCount]++
	past[stored.PastZeros] += (zero - past[stored.PastZeros]) / min(past[stored.PastCount], recent)
	past[stored.PastTime], past[stored.PastValue] = time, value
	return p
}

// read takes the channel's values of t into a past. It passes see, unless that is nil, each one's residual.
func (b *bank) read(past []float64, t model.Trajectory, see func(model.Residual)) {
	for row, time := range t.Times {
		value := t.At(row)[b.channel]
		if math.IsNaN(value) {
			continue
		}
		r := model.Residual{Channel: b.channel, Time: time, Value: value}
		if see != nil {
			b.weigh(past)
			g := b.forecast(past, t, time)
			r.Predicted, r.Z = g.mean, (value-g.mean)/math.Sqrt(g.variance)
		}
		p := b.located(note(past, b.Step, time, value), t)
		var plain, doubted float64
		for i, f := range b.filters {
			own := b.of(past, i)
			o := f.take(own, p)
			if i > 0 {
				credit(own, o, p, plain, b.Retention)
			} else if o.variance > 0 {
				plain = o.score(p)
			}
			if o.slip {
				doubted += b.shares[i]
			}
		}
		if see != nil {
			r.Outlier = doubted > 0.5
			see(r)
		}
	}
}

// shortestCycle returns how many steps a bank's has, or 0 if there is none.
func shortestCycle(b *stored.Bank) (steps float64) {
	for _, e := range b.Effects {
		if own := e.Period / b.Step; own > 0 && (steps == 0 || own < steps) {
			steps = own
		}
	}
	return steps
}

// weigh sets each filter's share in the forecasts from a past. A series that has
// not changed in a whole cycle has none of the fleet's shape, and gets the plain filter.
func (b *bank) weigh(past []float64) {
	const fewestConstant = 8
	if past[stored.PastChanged] == 0 && past[stored.PastCount] >= max(shortestCycle(b.Bank), fewestConstant) {
		clear(b.shares)
		b.shares[0] = 1
		return
	}
	best, total := 0.0, 0.0
	for i := range b.filters {
		if own := b.of(past, i); started(own) {
			best = max(best, own[stored.FilterScore])
		}
	}
	for i, f := range b.filters {
		b.shares[i] = 0
		if own := b.of(past, i); started(own) || i == 0 {
			b.shares[i] = f.Share * math.Exp(b.Temper*(own[stored.FilterScore]-best))
		}
		total += b.shares[i]
	}
	for i := range b.shares {
		b.shares[i] /= total
	}
}

// negligible is the share under which a filter is left out of a forecast.
const negligible = 1e-4

// forecast returns the guess at a time of t that is not before a past, whose shares have been set.
func (b *bank) forecast(past []float64, t model.Trajectory, time float64) guess {
	p := b.located(point{time: time, steps: max(time-past[stored.PastTime], 0) / b.Step}, t)
	if past[stored.PastCount] == 0 {
		return b.population(p.regressors)
	}
	for i, f := range b.filters {
		if b.shares[i] > negligible {
			b.guesses[i] = f.forecast(b.of(past, i), p)
		}
	}
	return b.mix(b.guesses).widened(b.BandFactor * math.Pow(max(min(p.steps, b.BandReach), 1), b.BandPower))
}

// population returns the guess of a series that has no value yet.
func (b *bank) population(regressors []float64) guess {
	p, g := b.filters[0].prior, guess{mean: b.Population.Zero, variance: b.Population.Size * b.Population.Size}
	size := 1.0
	if p.Relative {
		size = g.mean
	}
	for j, h := range regressors {
		g.mean += size * p.Mean[1+j] * h
	}
	return g
}

// mix returns the moments of a mixture of the filters' guesses.
func (b *bank) mix(guesses []guess) (g guess) {
	total := 0.0
	for i, share := range b.shares {
		if share > negligible {
			own := guesses[i]
			total += share
			shift := own.mean - g.mean
			g.mean += shift * (share / total)
			g.variance += share * (own.variance + shift*(own.mean-g.mean))
			g.noise += share * own.noise
		}
	}
	return guess{g.mean, g.variance / total, g.noise / total}
}

func (g guess) widened(factor float64) guess {
	return guess{g.mean, g.variance * factor * factor, g.noise * factor * factor}
}

// support returns that of the forecasts from a past, whose shares have been set. A series that merely has
// not been negative yet may become so, unless it is a count, has met zero, or is quieter when it is lower.
func (b *bank) support(past []float64) model.Support {
	const someShare = 0.25
	var logged, transformed float64
	for i, f := range b.filters {
		if f.prior.Power == 0 {
			logged += b.shares[i]
		}
		if f.prior.Power < 1 {
			transformed += b.shares[i]
		}
	}
	switch {
	case !b.Unsigned || past[stored.PastNegative] > 0:
		return model.Real
	case logged > 0.5:
		return model.LogNormal
	case b.Floored || transformed > someShare || past[stored.PastCount] == 0:
		return model.NonNegative
	}
	return model.Real
}
