package weak

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"condp/internal/linear"
	"condp/model"
)

// A smoother fits a polynomial to the nearest points (Cleveland, JASA 74, 1979), perhaps to their logarithms.
type smoother struct {
	degree, points int
	log            bool
}

// smoothers run from one that all but interpolates to one that averages heavy noise. An integral averages what they leave.
var smoothers = []smoother{{degree: 6, points: 8}, {degree: 4, points: 8}, {degree: 3, points: 8}, {degree: 2, points: 8}, {degree: 2, points: 16}}

// A series is the values of one channel in one trajectory, with replicates averaged.
type series struct{ times, values []float64 }

// at returns the smooth value at a time, without the point numbered skip, and its variance if each point has a variance of 1.
func (s smoother) at(data series, time float64, skip int) (value, variance float64) {
	const mostPoints, mostTerms, ridge = 17, 7, 1e-14
	count, terms := s.points, s.degree+1
	if skip >= 0 {
		count++
	}
	count = min(count, len(data.times))
	from := min(max(sort.SearchFloat64s(data.times, time)-count/2, 0), len(data.times)-count)
	middle, reach := (data.times[from]+data.times[from+count-1])/2, (data.times[from+count-1]-data.times[from])/2
	var powers [mostPoints][mostTerms]float64
	var gram [mostTerms * mostTerms]float64
	var here [mostTerms]float64
	raise := func(dst []float64, time float64) {
		for i, p := 0, 1.0; i < terms; i, p = i+1, p*(time-middle)/reach {
			dst[i] = p
		}
	}
	for k := range count {
		if from+k == skip {
			continue
		}
		raise(powers[k][:], data.times[from+k])
		for i := range terms {
			for j := range i + 1 {
				gram[i*terms+j] += powers[k][i] * powers[k][j]
			}
		}
	}
	for i := range terms {
		gram[i*terms+i] *= 1 + ridge
	}
	if !linear.Cholesky(gram[:], terms) {
		return data.values[from+count/2], 1 // the times are too close together to show a curve
	}
	raise(here[:], time)
	linear.SolveCholesky(gram[:], terms, here[:terms])
	level := s.scale(data.values[from+count/2]) // taken out first, so that rounding is of the changes alone
	least, most := 0.0, 0.0
	for k := range count {
		weight, change := floats.Dot(here[:terms], powers[k][:terms]), s.scale(data.values[from+k])-level
		value, variance, least, most = value+weight*change, variance+weight*weight, min(least, change), max(most, change)
	}
	value = min(max(value, 2*least-most), 2*most-least) // as a polynomial can run away in a long gap
	if s.log {
		return math.Exp(level + value), variance
	}
	return level + value, variance
}

func (s smoother) scale(v float64) float64 {
	if s.log {
		return math.Log(v)
	}
	return v
}

// A channel is what cross-validation tells of one.
type channel struct {
	smoother
	noise         model.Noise
	spread, least float64
	positive      bool
	// misses has, for each series, the distance of each value from its neighbours' curve, over its factor on the noise.
	misses [][]float64
	error  float64 // the root mean square of those distances themselves
}

// noiseVariance returns that of measuring a value y.
func noiseVariance(n model.Noise, y float64) float64 {
	return n.Additive*n.Additive + n.Proportional*n.Proportional*y*y
}

// newChannel picks the smoother that best predicts each value from the others.
func newChannel(all []series) channel {
	const ends, clearly, belowZero = 2, 0.9, 4
	var values []float64
	for _, s := range all {
		values = append(values, s.values...)
	}
	best := channel{error: math.Inf(1)}
	var levels []float64
	for i := range 2 * len(smoothers) {
		c, bar := channel{smoother: smoothers[i%len(smoothers)]}, best.error
		c.log = i >= len(smoothers)
		if c.log {
			bar *= clearly
			if floats.Min(values) <= 0 {
				break
			}
		}
		var own []float64
		count := 0.0
		for _, s := range all {
			misses := make([]float64, len(s.times))
			for k, time := range s.times {
				level, variance := c.at(s, time, k)
				misses[k] = (s.values[k] - level) / math.Sqrt(1+variance)
				if k >= ends && k < len(s.times)-ends {
					c.error, count = c.error+(s.values[k]-level)*(s.values[k]-level), count+1
				}
				own = append(own, level+(s.values[k]-level)*variance/(1+variance))
			}
			c.misses = append(c.misses, misses)
		}
		c.error = math.Sqrt(c.error / count)
		if c.error < bar {
			best, levels = c, own
		}
	}
	mean := stat.Mean(values, nil)
	best.spread, best.least = stat.StdDev(values, nil), floats.Min(values)
	if best.misses != nil {
		best.noise = estimateNoise(slices.Concat(best.misses...), levels)
	}
	best.positive = best.least > -belowZero*best.noise.Additive && mean > belowZero*best.noise.Additive
	return best
}

// estimateNoise finds the likeliest error model of some misses at some levels. Its likelihood is Laplace's, so
// that the few places where the curve is too quick for the smoother have little say.
func estimateNoise(misses, levels []float64) (best model.Noise) {
	const clearly = 4 // nats that a proportional part must gain
	size, lowest := floats.Norm(levels, 2)/math.Sqrt(float64(len(levels))), math.Inf(1)
	for i, additive := range []float64{math.Inf(1), 1, 0.3, 0.1, 0.03, 0.01} { // the level at which the two parts are equal, as a share of the size
		shape, sum, cost := model.Noise{Additive: 1}, 0.0, 0.0
		if i > 0 {
			shape, cost = model.Noise{Additive: additive * size, Proportional: 1}, clearly
		}
		for k, miss := range misses {
			sd := math.Sqrt(noiseVariance(shape, levels[k]))
			sum, cost = sum+math.Abs(miss)/sd, cost+math.Log(sd)
		}
		scale := math.Sqrt(math.Pi/2) * sum / float64(len(misses))
		cost += float64(len(misses)) * math.Log(scale)
		if cost < lowest {
			best, lowest = model.Noise{Additive: scale * shape.Additive, Proportional: scale * shape.Proportional}, cost
		}
	}
	return best
}

// value returns the smooth one at a time.
func (c *channel) value(data series, time float64) float64 {
	const faint = 1e-6
	v, _ := c.at(data, time, -1)
	if c.positive {
		return max(v, c.least/2, min(faint*c.spread, math.Abs(c.least)))
	}
	return v
}

// variances returns those of a series' values. Where the misses are far greater than the noise, they count instead.
func (c *channel) variances(data series, misses []float64) []float64 {
	const reach, far, exact = 2, 4, 1e-7
	variances := make([]float64, len(misses))
	for k, time := range data.times {
		near := misses[max(k-reach, 0):min(k+reach+1, len(misses))]
		variances[k] = max(noiseVariance(c.noise, c.value(data, time)), floats.Dot(near, near)/float64(len(near))/far, exact*exact*c.spread*c.spread, math.SmallestNonzeroFloat32)
	}
	return variances
}
