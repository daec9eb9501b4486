package identify

import (
	"math"
	"slices"

	"condp/internal/kernels"
	"condp/internal/language"
	"condp/model"
)

// A structure costs its misfit in nats, and the prior's price of its forms. Each fitted number also costs half the logarithm
// of the values that determine it, as in the Bayesian information criterion.
//
// That would charge a constant once for each environment, even if all have the same. So in a population, a constant has a
// hierarchical prior, N(mean, spread²), and the misfit is the negative log evidence. An environment then pays about
// log(1 + spread²/error²)/2 for its own value, which is little unless the environments differ in it.
const (
	// symbolGain is what a symbol must also gain for each value, where process noise may hide a misfit. With many values, a law
	// that is not quite right would otherwise grow terms that each help a little. A term moves the values of about two channels.
	symbolGain = 0.002
	// roundingError is a share of a channel's spread below which a misfit may be the rounding of the data.
	roundingError = 1e-4
)

const (
	// Environments are sparse if they cannot each afford fewestConstants for every unknown part,
	// and are at least fewestForPopulation, which it takes to show a spread.
	fewestConstants, fewestForPopulation = 2, 3
	// In a system of more than two parts they must afford communityConstants, as each part has several terms, mostly shared.
	communityConstants = 6
	// From manyEnvironments on, they are a population even if they are not sparse. That brings more laws near
	// the best, which a large system cannot afford to fit.
	manyEnvironments = 6
	// populationNumbers is what a population has of each parameter: a mean and a spread.
	populationNumbers = 2
)

// countFreedom sets whether c is sparse or a population, and its freedom.
func (c *comparison) countFreedom() {
	free, known := c.values, float64(len(c.Law.Parameters))
	for _, env := range c.envs {
		free -= float64(len(env.Trajectories) * len(c.Law.States))
	}
	envs := float64(len(c.envs))
	fewest := float64(fewestConstants)
	if len(c.Holes) > 2 {
		fewest = communityConstants
	}
	c.sparse = envs >= fewestForPopulation && (free-known*envs)/2 < fewest*float64(len(c.Holes))*envs
	c.population = c.sparse || envs >= manyEnvironments && len(c.Holes) <= fewVariables && !c.forecasts
	c.freedom = free
}

// numbers returns how many are fitted for a constant.
func (c *comparison) numbers() float64 {
	if c.population {
		return populationNumbers
	}
	return float64(len(c.envs))
}

// cost returns that of a trial. Where even the closest one leaves a pattern, its residuals are worth fewer independent ones, and so is any gain.
func (c *comparison) cost(t trial) float64 {
	if t.fitted == nil {
		return math.Inf(1)
	}
	return c.misfit(t)/c.pattern.dependence + t.price + c.constantsPrice(t.structure.freeConstants(t.ties)) + c.smallnessPrice(t)
}

// leastNoise returns the share of a channel's spread under which a misfit counts as none.
func (c *comparison) leastNoise() float64 {
	if c.dense != nil { // whose pattern shows what is rounding
		return roundingError / 30
	}
	return roundingError
}

// misfit returns that of a trial that has been fitted.
func (c *comparison) misfit(t trial) float64 {
	if c.population {
		return t.fitted.Evidence + t.rounding
	}
	return t.fitted.Misfit + t.rounding
}

// rounding returns what a fit has gained by coming closer than the least noise.
func (c *comparison) rounding(t trial) (nats float64) {
	for i, noise := range t.fitted.Noise {
		nats += c.values / float64(len(c.spreads)) * math.Log(math.Hypot(1, c.leastNoise()*c.spreads[i]/noise))
	}
	return nats
}

// price returns what a structure with no ties costs, however well it fits.
func (c *comparison) price(structure Structure) float64 {
	return c.structurePrice(structure, nil) + c.constantsPrice(structure.freeConstants(nil))
}

// structurePrice returns that of a structure and some ties, without its constants.
func (c *comparison) structurePrice(structure Structure, tied ties) (nats float64) {
	lines := make([][]priced, len(structure))
	for part, f := range structure {
		lines[part] = c.priors[part].terms(f)
		if c.dense == nil {
			nats += float64(f.Size()) * symbolGain * c.values * min(2/float64(len(c.spreads)), 1)
		}
	}
	return nats + tied.price() + formsPrice(lines)
}

// constantsPrice returns that of so many.
func (c *comparison) constantsPrice(constants int) float64 {
	const prohibitive = 1e9
	each := c.separatePrice()
	if c.population { // the evidence has paid for all but the spread
		each = math.Log(float64(len(c.envs))) / 2
	}
	return prohibitive*c.excess(constants, c.numbers()) + float64(constants)*each
}

// excess returns how many numbers some constants take beyond half of the freedom, if each takes so many. With
// about as many unknowns as values, any law passes through them all, and its likelihood has no bound.
func (c *comparison) excess(constants int, numbers float64) float64 {
	left := c.freedom - float64(len(c.Law.Parameters))*numbers
	return max(float64(constants)*numbers-max(left/2, 0), 0)
}

// separatePrice returns that of a constant which is fitted to each environment apart, as it is in the regressions.
func (c *comparison) separatePrice() float64 {
	envs := float64(len(c.envs))
	return envs * math.Log(c.values/envs) / 2
}

// sharingGain returns by how much the regressions overprice a constant that a population shares. It should pay
// once, and give back the half nat that chance gains in each further environment.
func (c *comparison) sharingGain() float64 {
	return c.separatePrice() - math.Log(c.values)/2 - float64(len(c.envs)-1)/2
}

// smallnessPrice brings each constant of a population up to the BIC's price of a shared one. The evidence gives a mean a prior
// as wide as its size, and so charges about log(1 + z²)/2 for one that is z standard errors from zero: nothing for an idle term.
func (c *comparison) smallnessPrice(t trial) (nats float64) {
	if !c.population {
		return 0
	}
	for _, mean := range t.fitted.Means {
		z := mean.Value / mean.SD
		if kernels.Finite(z) && !c.isKnown(mean.Name) {
			nats += max(math.Log(c.values/float64(len(c.envs)))-math.Log1p(z*z), 0) / 2
		}
	}
	return nats
}

// isKnown reports whether a parameter is one of the known terms'.
func (p *Problem) isKnown(parameter string) bool {
	return slices.ContainsFunc(p.Law.Parameters, func(own language.Parameter) bool { return own.Name == parameter })
}

// leavePopulationIfExact ends the judging by evidence once a law is exact with constants that each environment could afford. The
// evidence of exact laws goes by how far each fit has come below the least noise, and such data decide at any price.
func (c *comparison) leavePopulationIfExact(t trial) {
	if !c.sparse && c.exact(t) && c.excess(t.structure.freeConstants(t.ties), float64(len(c.envs))) == 0 {
		c.population = false
	}
}

// exact reports whether t leaves nothing that a larger structure could explain.
func (c *comparison) exact(t trial) bool {
	for i := 0; t.fitted != nil && i < len(c.spreads); i++ {
		if t.fitted.Noise[i] > c.leastNoise()*c.spreads[i] {
			return false
		}
	}
	return t.fitted != nil
}

// waldMisfit returns how many nats of misfit it would add, by Wald's approximation, to hold a parameter
// at a value in every environment.
func (c *comparison) waldMisfit(t trial, parameter string, value float64) (nats float64) {
	if math.IsInf(value, 0) { // the reciprocal is as many standard errors from zero as the parameter is
		value = 0
	}
	independent := t.fitted.Estimates
	if c.population { // each environment's estimate mostly repeats the mean
		independent = [][]model.Estimate{t.fitted.Means}
	}
	for _, estimates := range independent {
		e := estimates[t.place(parameter)]
		if z := (e.Value - value) / e.SD; kernels.Finite(z) {
			nats += z * z / 2
		}
	}
	return nats
}
