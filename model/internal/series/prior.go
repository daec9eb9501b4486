package series

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"condp/model/internal/dense"
	"condp/model/internal/stored"
)

// The variances of a drift and of a regressor's coefficient, in units of a series' own, before anything is learnt.
const vagueDrift, vagueEffect, vagueHoliday = 1, 10, 100

// An estimate is what one track says of its coefficients and its variance.
type estimate struct {
	belief                 // of all the states, at its end
	level, variance, first float64
}

// coefficients returns the drift's and the regressors'.
func (e estimate) coefficients() []float64 { return e.mean[drift:] }

// vague returns the prior that knows only how large the tracks' steps are.
func (f *fleet) vague(power float64) stored.Prior {
	n := 1 + terms(f.Effects)
	variances := []float64{vagueDrift}
	for _, e := range f.Effects {
		variance := float64(vagueEffect)
		if e.Kind == stored.Holidays {
			variance = vagueHoliday
		}
		variances = append(variances, slices.Repeat([]float64{variance}, e.Terms)...)
	}
	p := stored.Prior{
		Power: power, Mean: make([]float64, n), Covariance: dense.Diagonal(variances).Data, Wander: f.wander(variances),
		Variance: f.Population.Size * f.Population.Size, Least: cmp.Or(math.Abs(f.Population.Zero), f.Population.Size), Weight: 1,
	}
	var estimates []estimate
	var sizes []float64
	for _, k := range f.tracks {
		if !k.suits(power) {
			continue
		}
		e, size := estimate{first: k.points[0].value}, 0.0
		before, _ := transform(power, e.first)
		for _, at := range k.points {
			x, _ := transform(power, at.value)
			e.variance, size, before = e.variance+math.Abs(x-before), size+math.Abs(at.value), x
		}
		e.variance = math.Pow(e.variance/float64(len(k.points)), 2)
		estimates, sizes = append(estimates, e), append(sizes, size/float64(len(k.points)))
	}
	if estimates != nil {
		p.Least = quantile(sizes, 0.1) / 2
		fitVariance(&p, estimates)
	}
	return p
}

// fitVariance fits the power law by which a first value tells a series' variance. With few series it stays
// near that of noise in proportion. Its weight is that of the inverse gamma distribution with the law's scatter.
func fitVariance(p *stored.Prior, estimates []estimate) {
	const ridge, fewSeries, mostWeight = 1, 3, 8
	var sizes, variances []float64
	for _, e := range estimates {
		sizes = append(sizes, math.Log(max(math.Abs(e.first)/p.Least, 1)))
		variances = append(variances, math.Log(max(e.variance, math.SmallestNonzeroFloat32)))
	}
	size, variance := stat.Mean(sizes, nil), stat.Mean(variances, nil)
	floats.AddConst(-size, sizes)
	floats.AddConst(-variance, variances)
	p.Exponent = (floats.Dot(sizes, variances) + ridge*2*p.Power) / (floats.Dot(sizes, sizes) + ridge)
	p.Exponent = min(max(p.Exponent, 2*p.Power-2), 2*p.Power)
	p.Variance = math.Exp(variance - p.Exponent*size)
	floats.AddScaled(variances, -p.Exponent, sizes)
	scatter := (floats.Dot(variances, variances) + fewSeries) / float64(len(estimates)-1+fewSeries)
	p.Weight = min(max(2/scatter, 1), mostWeight)
}

// learn sets one of the bank's priors by empirical Bayes, from the first share of each track. Only if full do its coefficients covary.
func (f *fleet) learn(prior int, share float64, full bool) {
	passes := 2
	if full {
		passes++
	}
	p := &f.Priors[prior]
	*p = f.vague(p.Power)
	for pass := range passes {
		estimates := f.estimates(prior, share)
		if estimates == nil {
			return
		}
		fitVariance(p, estimates)
		f.fitShape(p, estimates, full && pass == passes-1)
	}
}

func (f *fleet) estimates(prior int, share float64) (all []estimate) {
	references, power := f.references(prior), f.Priors[prior].Power
	for _, k := range f.tracks {
		if !k.suits(power) {
			continue
		}
		e, reference := estimate{first: k.points[0].value}, references[k.nature]
		points := k.points[:int(math.Ceil(share*float64(len(k.points))))]
		e.belief = reference.belief(reference.run(points, func(i int, _ outcome, past []float64) {
			x, _ := transform(power, points[i].value)
			e.level += x / float64(len(points))
			if later := i - len(points)/2; later >= 0 {
				e.variance += (past[stored.FilterVariance] - e.variance) / float64(later+1)
			}
		}))
		all = append(all, e)
	}
	return all
}

// groups returns the ends of the runs of coefficients that share a variance: the drift, each harmonic, each holiday, and each power of an input.
func (f *fleet) groups() (ends []int) {
	ends = []int{1}
	for _, e := range f.Effects {
		from, width := ends[len(ends)-1], 2
		if e.Kind == stored.Input || e.Kind == stored.Holidays {
			width = 1
		}
		for j := 0; j < e.Terms; j += width {
			ends = append(ends, from+min(j+width, e.Terms))
		}
	}
	return ends
}

// fitShape sets the mean and the covariance of a prior, from estimates that were made under it. Each group's variance
// is MacKay's (1992) update: the sum of squares, over the number of coefficients that the data and not the prior determine.
func (f *fleet) fitShape(p *stored.Prior, estimates []estimate, full bool) {
	const leastVariance, fewSeries = 1e-8, 4
	n, count := len(p.Mean), float64(len(estimates))
	old := dense.New(n, n)
	copy(old.Data, p.Covariance)
	p.Mean, p.Relative = sharedMean(estimates, old, f.Unsigned && p.Power > 0)

	scatter, posterior, sizes := dense.New(n, n), dense.New(n, n), make([]float64, n)
	for _, e := range estimates {
		deviation := dense.Moved(e.coefficients(), -e.size(p.Relative), p.Mean)
		dense.AddOuter(scatter, 1/(e.variance*count), deviation)
		for i, v := range e.coefficients() {
			sizes[i] += v * v / (e.variance * count)
			for j, covariance := range e.row(drift + i) {
				posterior.Row(i)[i+j] += covariance / count
				posterior.Row(i + j)[i] = posterior.Row(i)[i+j]
			}
		}
	}
	variances, from := make([]float64, n), 0
	for _, to := range f.groups() {
		var squares, determined, size, unsure float64
		for i := from; i < to; i++ {
			squares, size, unsure = squares+scatter.Row(i)[i], size+sizes[i], unsure+posterior.Row(i)[i]
			determined += max(1-posterior.Row(i)[i]/old.Row(i)[i], 0)
		}
		// One series' worth of the posterior variance is added, so that a few series cannot rule a coefficient out.
		variance := max((squares+unsure/count)/(determined+1/count), leastVariance)
		for i := from; i < to; i++ {
			variances[i], sizes[i] = variance, (size+unsure)/float64(to-from)
		}
		from = to
	}
	covariance := dense.Diagonal(variances)
	if full {
		// The correlations count by the number of series against that of the coefficients.
		trust := (count - 1) / (count + float64(n))
		dense.Add(scatter, 1, posterior)
		for i := range n {
			for j := range n {
				if i != j {
					covariance.Row(i)[j] = trust * scatter.Row(i)[j] * math.Sqrt(variances[i]/scatter.Row(i)[i]*variances[j]/scatter.Row(j)[j])
				}
			}
		}
		// A new series lies further from the mean than those that made it.
		floats.Scale(1+fewSeries/count, covariance.Data)
	}
	p.Covariance, p.Wander = covariance.Data, f.wander(sizes)
}

// size returns what multiplies the prior's mean.
func (e estimate) size(relative bool) float64 {
	if relative {
		return e.level
	}
	return 1
}

// sharedMean returns a robust mean of the coefficients, as they are or relative to the levels, whichever fits better.
// Each is shrunk towards zero by its own standard error, and a few series have none.
func sharedMean(estimates []estimate, covariance dense.Matrix, mayBeRelative bool) (best []float64, relative bool) {
	const fewestSeries, iterations = 3, 4
	n, least := covariance.Rows, math.Inf(1)
	best = make([]float64, n)
	for _, scaled := range []bool{false, true} {
		if len(estimates) < fewestSeries || scaled && !mayBeRelative {
			continue
		}
		mean, errors, distances := make([]float64, n), make([]float64, n), make([]float64, len(estimates))
		measure := func() (cost float64) {
			for i, e := range estimates {
				distances[i] = rounding
				for j, v := range e.coefficients() {
					d := v - e.size(scaled)*mean[j]
					distances[i] += d * d / (e.variance * covariance.Row(j)[j])
				}
				cost += math.Log(distances[i])
			}
			return cost
		}
		for range iterations {
			measure()
			typical, total, step := quantile(slices.Clone(distances), 0.5), math.SmallestNonzeroFloat64, make([]float64, n)
			clear(errors)
			for i, e := range estimates {
				size := e.size(scaled)
				weight := size / (e.variance * (distances[i] + typical))
				total += weight * size
				for j, v := range e.coefficients() {
					score := weight * (v - size*mean[j])
					step[j], errors[j] = step[j]+score, math.Hypot(errors[j], score)
				}
			}
			for j := range mean {
				mean[j], errors[j] = mean[j]+step[j]/total, errors[j]/total
			}
		}
		for j, v := range mean {
			if v != 0 {
				mean[j] *= max(1-(errors[j]/v)*(errors[j]/v), 0)
			}
		}
		if cost := measure(); cost < least {
			best, relative, least = mean, scaled, cost
		}
	}
	return best, relative
}

// wander shares out each effect's process noise by the root of its coefficients' mean squares, of which the first is the drift's.
func (f *fleet) wander(squares []float64) (shares []float64) {
	for _, square := range squares[1:] {
		shares = append(shares, math.Sqrt(square))
	}
	rest := shares
	for _, e := range f.Effects {
		floats.Scale(1/floats.Sum(rest[:e.Terms]), rest[:e.Terms])
		rest = rest[e.Terms:]
	}
	return shares
}
