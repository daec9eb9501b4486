// Package nlme estimates nonlinear mixed-effects models of an [sde.System]. Environment i has the coordinates
//
//	xᵢ = Σⱼ designᵢⱼ·βⱼ + ηᵢ,   ηᵢ ~ N(0, Ω),
//
// where η is zero for all but the first few, which are its own. Each of its trajectories may have unknown starts.
// The filter integrates the states out, and Laplace's method η, with the Gauss–Newton curvature (Pinheiro and Bates,
// Mixed-Effects Models in S and S-PLUS, chapter 7). docs/estimation.md states the method.
package nlme

import (
	"math"
	"slices"

	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/sde"
	"condp/model/internal/stored"
)

// A Family is what stays the same while a population is fitted.
type Family struct {
	// Linear marks the coordinates that may be of any size. Any other is like a logarithm, and moves
	// by at most LongestStep at once. Factor marks those linear ones that multiply. Both may be nil.
	Linear, Factor []bool
	// Timed lists the own coordinates that move a dose's arrival or a switch. Their cost has a wall wherever that passes a value.
	Timed []int
	// Size returns a large step of coordinate k, from x. It may be nil, for 1.
	Size        func(k int, x float64) float64
	LongestStep float64
	// MostChange bounds the factor by which an iteration changes a variance.
	MostChange float64
	// Directions returns those of the spreads, near some coordinates. It may be nil.
	Directions func(x []float64) [][]float64
	// Constrain may change a fit after each update of its variances, given the fixed effects' covariance.
	Constrain func(f *Fit, covariance dense.Matrix)
}

// A Population is all that environments have in common.
type Population struct {
	Fixed     []float64 // β: the mean coordinates, and then each covariate's effect on them
	Expected  []float64 // its prior mean
	Priors    []Spread  // and the prior covariance of each of its parts
	Own       int       // how many coordinates have random effects
	Variation Spread    // Ω
	Noise     sde.Noise
}

// Size returns the number of coordinates.
func (p *Population) Size() int { return len(p.Fixed) / len(p.Priors) }

// Local holds an environment's unknowns. The zero value is the population's mean, with each start at its guess.
type Local struct {
	Own    []float64
	Starts []float64 // of each trajectory in turn
	Tilts  []float64 // as a tilted plan last found them
}

// A Fit is a population and its environments' unknowns, with what was found there.
type Fit struct {
	Population
	Locals     []Local   // by the environments' numbers. Their slices are shared, and never changed in place
	MeanEffect []float64 // the mean of η over the environments
	Totals
	// Precision is the curvature of the cost in the fixed effects, with their prior.
	Precision dense.Matrix
	// Evidence is the negative log-likelihood with all but the variances integrated out.
	Evidence float64
	Stop     Stop
	Summary  Summary // only after [Estimator.Summarising]
}

// Clone returns a copy that can be fitted further.
func (f Fit) Clone() Fit {
	f.Fixed, f.Expected, f.Locals, f.Priors = slices.Clone(f.Fixed), slices.Clone(f.Expected), slices.Clone(f.Locals), slices.Clone(f.Priors)
	f.Variation, f.Noise = f.Variation.clone(), f.Noise.Clone()
	for j, prior := range f.Priors {
		f.Priors[j] = prior.clone()
	}
	return f
}

// Coordinates returns a subject's: its own where it has any yet, and else their mean.
func (f *Fit) Coordinates(s *Subject) []float64 {
	x := Mean(f.Fixed, s.Design)
	copy(x[:f.Own], f.Locals[s.Index].Own)
	return x
}

// Totals are sums over environments.
type Totals struct {
	Cost         float64 // of the values, the random effects and the starts
	Volume       float64 // what Laplace's method adds for the random effects
	StartVolume  float64 // and for the starts
	StartPenalty float64 // their prior's part of the cost
	Starts       float64
	Solved, Lost float64 // environments
	Weight       float64 // the sum of the values' inverse variances
	Channels     []ChannelTotals
}

// ChannelTotals are of one channel's values.
type ChannelTotals struct {
	Values, Outliers float64 // the first counts the second too
	Censored         float64 // among the values. Their cost is of a probability, which has no unit
	Far              float64 // the sum of the outliers' squared distances, in standard deviations
	Wild             float64 // as in [sde.Innovation.Wild]
	Cost             float64
	// Squares is of the standardised residuals, and Lagged of the products of successive ones.
	Squares, Lagged float64
	CensoredSquares float64 // the censored values' part of Squares
	Variance        float64 // the sum of the residuals' variances
}

// All returns the sum over the channels.
func (t Totals) All() (sum ChannelTotals) {
	for _, c := range t.Channels {
		sum = sum.Plus(c)
	}
	return sum
}

// Plus returns the sum of two.
func (c ChannelTotals) Plus(other ChannelTotals) ChannelTotals {
	for i, number := range other.numbers() {
		*c.numbers()[i] += *number
	}
	return c
}

// Misfit returns the negative log-likelihood, with the random effects integrated out and no prior on the rest.
func (t Totals) Misfit() float64 {
	return t.Cost - t.StartPenalty + t.Volume + t.All().Values*math.Log(2*math.Pi)/2
}

func (c *ChannelTotals) numbers() [channelNumbers]*float64 {
	return [...]*float64{&c.Values, &c.Outliers, &c.Wild, &c.Cost, &c.Squares, &c.Lagged, &c.Variance, &c.Censored, &c.Far, &c.CensoredSquares}
}

const channelNumbers = 10

// UnitCost returns what a cost gains from the model's units to those of the data.
func (t Totals) UnitCost(channels []stored.Scale) (cost float64) {
	for c, scale := range channels {
		cost += (t.Channels[c].Values - t.Channels[c].Censored) * math.Log(scale.Size)
	}
	return cost
}

// Integrated returns the misfit with the starts integrated out too. Under process noise each could
// otherwise pass through its first value, and the likelihood grow without bound as the measurements' noise falls.
func (t Totals) Integrated() float64 { return t.Misfit() + t.StartPenalty + t.StartVolume }

// numbers returns the place of each, in the order in which they travel.
func (t *Totals) numbers() []*float64 {
	all := []*float64{&t.Cost, &t.Volume, &t.StartVolume, &t.StartPenalty, &t.Starts, &t.Solved, &t.Lost, &t.Weight}
	for i := range t.Channels {
		numbers := t.Channels[i].numbers()
		all = append(all, numbers[:]...)
	}
	return all
}

// Mean returns the coordinates that fixed effects give under a design.
func Mean(fixed, design []float64) []float64 {
	x := make([]float64, len(fixed)/len(design))
	for j, v := range design {
		dense.AddScaled(x, v, fixed[j*len(x):])
	}
	return x
}

// MeanCovariance returns the covariance of Mean, given that of the fixed effects.
func MeanCovariance(covariance dense.Matrix, design []float64) dense.Matrix {
	size := covariance.Rows / len(design)
	sum := dense.New(size, size)
	for j, a := range design {
		for k, b := range design {
			dense.Add(sum, a*b, covariance.Block(j*size, k*size, size, size))
		}
	}
	return sum
}

// A Gaussian is a prior.
type Gaussian struct {
	Mean      []float64
	Precision dense.Matrix
}

// Code returns g as an environment's code.
func (g Gaussian) Code() model.Code {
	return model.Code{Mean: slices.Clone(g.Mean), Precision: g.Precision.Data}
}

// score returns the penalty's gradient at x, which may have more elements.
func (g Gaussian) score(x []float64) []float64 {
	return dense.MulVec(g.Precision, dense.Moved(x[:len(g.Mean)], -1, g.Mean))
}

// Penalty returns half the squared distance of x from the mean.
func (g Gaussian) Penalty(x []float64) float64 {
	return dense.Dot(dense.Moved(x[:len(g.Mean)], -1, g.Mean), g.score(x)) / 2
}

// priors are a population's spreads as matrices.
type priors struct {
	directions           [][]float64
	fixed                Gaussian
	variation            dense.Matrix // Ω⁻¹
	fixedVolume, ownSize float64      // half the log-determinants of the covariances
}

func (fam *Family) priors(p *Population) (all priors) {
	size := p.Size()
	if fam.Directions != nil {
		all.directions = fam.Directions(p.Fixed[:size])
	}
	if p.Own > 0 {
		all.variation, all.ownSize = p.Variation.precision(p.Own, all.directions)
	}
	all.fixed = Gaussian{p.Expected, dense.New(len(p.Fixed), len(p.Fixed))}
	for j, prior := range p.Priors {
		precision, volume := prior.precision(size, all.directions)
		dense.Add(all.fixed.Precision.Block(j*size, j*size, size, size), 1, precision)
		all.fixedVolume += volume
	}
	return all
}

// OutlierLimit is how many standard deviations away a value is set aside. One Gaussian value in 1.7 million is.
const OutlierLimit = 5

// Freedom returns how many of a fit's fixed effects the data determine, and not their prior.
func (fam *Family) Freedom(f *Fit) float64 {
	return max(float64(len(f.Fixed))-dense.Dot(fam.priors(&f.Population).fixed.Precision.Data, dense.Inverse(f.Precision).Data), 0)
}
