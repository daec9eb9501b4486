package ude

import (
	"math"
	"math/rand/v2"
	"slices"

	"condp/internal/kernels"
	"condp/internal/language"
	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/nlme"
	"condp/model/internal/sde"
	"condp/model/internal/selection"
	"condp/numerics/random"
)

// predictor is a trained model.
type predictor struct {
	*ude
	*trained
	filter  *sde.Filter
	fit     nlme.Fit
	moves   dense.Matrix // of the fixed effects: independent ones, by a standard error each
	bounded dense.Matrix // the same for draws, once those have needed them
	// imitated marks the parameters that the networks can stand in for.
	imitated []bool

	written *language.Program // the rates as they are written, once Evaluate has needed them
	passes  []pass
	probe   *system // once lawSlopes has needed it
}

func (m *ude) Predictor(weights []float32) model.Predictor {
	return m.newPredictor(m.newFilter(), m.unpackTrained(weights))
}

func (m *ude) newPredictor(f *sde.Filter, t *trained) *predictor {
	p := &predictor{ude: m, trained: t, filter: f, fit: m.restore(t, 1)}
	p.holdFixed()
	p.moves, p.imitated = dense.InverseRoot(p.fit.Precision), m.imitations(t.fixed)
	kernels.Scale(p.moves.Data, math.Sqrt(t.dependence), p.moves.Data)
	return p
}

func (p *predictor) dosesFirst() bool { return p.trained.doseOrder > 0 }

// population returns the prior of an environment's own parameters.
func (m *ude) population(fit *nlme.Fit, own int) nlme.Gaussian {
	return m.given(nlme.Gaussian{Mean: fit.Fixed[:own], Precision: dense.Inverse(fit.Variation.Covariance(m.own, nil).Block(0, 0, own, own))})
}

// scaled returns a Gaussian with its precision times a factor.
func scaled(g nlme.Gaussian, factor float64) nlme.Gaussian {
	g.Precision = dense.Clone(g.Precision)
	kernels.Scale(g.Precision.Data, factor, g.Precision.Data)
	return g
}

// tuner returns that of the first coordinates that a prior is about. The others stay at x.
func (m *ude) tuner(f *sde.Filter, x []float64, prior nlme.Gaussian) *nlme.Tuner {
	const iterations = 20
	origin := slices.Clone(x)
	clear(origin[:len(prior.Mean)])
	return &nlme.Tuner{Family: m.plain, Filter: f, Origin: origin, Basis: dense.Identity(len(prior.Mean)), Prior: prior, Iterations: iterations}
}

// excess returns how many times too large a fit's variance is, or 1 if the noise explains it.
func excess(totals nlme.ChannelTotals) float64 {
	const margin, slack = 2, 12
	if totals.Squares <= margin*totals.Values+slack {
		return 1
	}
	return totals.Squares / totals.Values
}

// tune fits a subject's starts, and the coordinates that a prior is about. While the result is implausible, it
// tries through the levels of process noise, and from other guesses. It leaves the filter with the given noise.
func (m *ude) tune(f *sde.Filter, noise *sde.Noise, s *nlme.Subject, x []float64, prior nlme.Gaussian) nlme.Tuning {
	const tries, trusting = 8, 2 // the latter takes spikes in
	tuner, best, r := m.tuner(f, x, prior), nlme.Tuning{Gaussian: prior, Cost: math.Inf(1)}, random.NewKey(0, "guesses").Rand()
	lenient := candidate{Fit: nlme.Fit{Population: nlme.Population{Noise: noise.Clone()}}}
	lenient.Noise.OutlierLimit = 0
	hidden := slices.ContainsFunc(m.free, func(state int) bool { return m.Channel(state) < 0 })
	for try := 0; try < tries && (try <= trusting || len(prior.Mean) > 0 || hidden); try++ {
		at := nlme.Tuning{Gaussian: prior}
		if try > trusting {
			at.Mean, at.Starts = m.guess(r, s, prior)
		}
		lenient.Noise.SkipSpikes = try != trusting
		for _, ratio := range ratios[:(len(ratios)-1)*(try%2)] {
			level := m.at(softened(lenient), ratio)
			at = descend(tuner, &level.Noise, s, at)
		}
		at = descend(tuner, &lenient.Noise, s, at)
		if !at.Smooth || !s.Tame(nlme.OutlierLimit) {
			at = descend(tuner, noise, s, at)
		}
		at = m.hop(tuner, noise, s, at)
		if at.Cost < best.Cost {
			best = at
		}
		if try == 1 && !plausible(best) && noise.OutlierLimit > 0 && !noise.Stochastic() {
			best = unmask(tuner, noise, &lenient.Noise, s, best)
		}
		// A proportional error can make a solution that is out of phase look plausible, but not independent.
		outOfPhase := try == 0 && best.Totals.Lagged > (0.3+3/math.Sqrt(best.Totals.Values))*best.Totals.Squares
		if plausible(best) && !outOfPhase && (best.Totals.Outliers == 0 || try >= trusting) {
			break
		}
	}
	f.SetNoise(noise)
	return best
}

// plausible reports whether the noise explains a tuning's misfit, or that is less than a wrong minimum would leave.
func plausible(t nlme.Tuning) bool {
	const unseen = 2e-3 // of the channels' spreads
	return kernels.Finite(t.Cost) && (excess(t.Totals) == 1 || t.Totals.Squares*t.Totals.Variance < square(unseen*t.Totals.Values))
}

// softened returns a candidate whose proportional errors have an additive part. Without one, each zero of a solution is a wall that a fit cannot move.
func softened(c candidate) candidate {
	const level = 0.3 // of a channel's size
	c = c.clone()
	for channel, form := range c.Noise.Forms {
		if additive := &c.Noise.Variances[sde.Residual][channel]; !form.Log {
			*additive = max(*additive, level*level*c.Noise.Variances[sde.ProportionalResidual][channel])
		}
	}
	return c
}

func descend(tuner *nlme.Tuner, noise *sde.Noise, s *nlme.Subject, from nlme.Tuning) nlme.Tuning {
	tuner.Filter.SetNoise(noise)
	return tuner.Tune(s, from.Mean, from.Starts)
}

// guess draws a code near a prior's mean, and the hidden starts.
func (m *ude) guess(r *rand.Rand, s *nlme.Subject, prior nlme.Gaussian) (code, starts []float64) {
	for i, u := range prior.Mean {
		code = append(code, u+min(1/math.Sqrt(prior.Precision.Row(i)[i]), m.unit(i, u))*r.NormFloat64())
	}
	starts = make([]float64, len(m.free)*len(s.Traces))
	for i := range starts {
		if m.Channel(m.free[i%len(m.free)]) < 0 {
			starts[i] = r.NormFloat64()
		}
	}
	return code, starts
}

// unmask improves a tuning by leaving out its suspects, as an outlier draws the fit away from other values.
// Several may show only against the prior's mean. The lenient noise sets only spikes aside.
func unmask(tuner *nlme.Tuner, noise, lenient *sde.Noise, s *nlme.Subject, best nlme.Tuning) nlme.Tuning {
	const relief = 4 // by which leaving them out must cut the misfit
	subjects := []*nlme.Subject{s}
	for _, from := range []nlme.Tuning{best, {Gaussian: tuner.Prior}} {
		tuner.Filter.SetNoise(lenient)
		s.View(tuner.Filter, tuner.Coordinates(from.Mean), from.Starts, 0)
		for _, without := range groups(nlme.Suspects(subjects, nlme.OutlierLimit)) {
			var at nlme.Tuning
			nlme.Without(without, func() { at = descend(tuner, lenient, s, from) })
			if !(relief*at.Totals.Squares < best.Totals.Squares) {
				continue
			}
			at = descend(tuner, noise, s, at)
			if at.Cost < best.Cost {
				best = at
			}
			if plausible(best) {
				return best
			}
		}
	}
	return best
}

// localOf returns a subject's unknowns under a fit.
func (m *ude) localOf(f *sde.Filter, fit *nlme.Fit, s *nlme.Subject) nlme.Local {
	t := m.tune(f, &fit.Noise, s, fit.Fixed, m.population(fit, fit.Own))
	return nlme.Local{Own: t.Mean, Starts: t.Starts}
}

// adapt fits a subject's own parameters. Dependent residuals, and noise beyond the trained one, make its data worth less.
func (p *predictor) adapt(s *nlme.Subject, prior nlme.Gaussian) nlme.Tuning {
	return p.discount(s, p.tune(p.filter, &p.fit.Noise, s, p.fixed, scaled(prior, p.dependence*excess(s.Before))), prior)
}

// lone reports whether the fit saw one environment, so that its spreads are only a guess.
func (p *predictor) lone() bool { return p.data.Environments < fewestForSpread }

// fresh returns a subject's tuning under the prior for its estimates, and under that for its code. They differ after a lone
// environment: its estimates have no prior to speak of, and its code has the guess, unless the data speak clearly.
func (p *predictor) fresh(s *nlme.Subject) (estimated, coded nlme.Tuning) {
	const decisive = 100 // times the guess's precision
	estimated = p.adapt(s, p.vague())
	if !p.lone() {
		return estimated, estimated
	}
	guess, covariance := p.population(&p.fit, p.own), dense.Inverse(estimated.Precision)
	for i := range p.own {
		if !(decisive*covariance.Row(i)[i]*guess.Precision.Row(i)[i] < 1) {
			tuner := p.tuner(p.filter, p.fixed, scaled(guess, p.dependence*excess(s.Before)))
			tuner.Tails = float64(p.own) * p.dependence
			return estimated, p.discount(s, tuner.Tune(s, estimated.Mean, estimated.Starts), guess)
		}
	}
	return estimated, estimated
}

// vague returns the prior of the estimates.
func (p *predictor) vague() nlme.Gaussian {
	if !p.lone() {
		return p.population(&p.fit, p.own)
	}
	open := p.newFit(p.fixed, 1)
	return p.population(&open, p.own)
}

// discount takes a tuning whose prior was scaled by the dependence and by the excess of the subject's past.
func (p *predictor) discount(s *nlme.Subject, t nlme.Tuning, prior nlme.Gaussian) nlme.Tuning {
	share := 1 / excess(s.Before.Plus(t.Totals))
	t.Gaussian, t.Cost = scaled(t.Gaussian, share/p.dependence), t.Cost/p.dependence
	dense.Add(t.Precision, 1-share*excess(s.Before), prior.Precision)
	return t
}

func (p *predictor) gaussian(code model.Code) nlme.Gaussian {
	if code.Precision == nil {
		return nlme.Gaussian{Mean: code.Mean, Precision: p.population(&p.fit, p.own).Precision}
	}
	return p.given(nlme.Gaussian{Mean: code.Mean, Precision: kernels.Dense(code.Precision, p.own, p.own)})
}

// Adapt fits each environment's own parameters.
func (p *predictor) Adapt(envs []model.Evidence) []model.Adapted {
	adapted := make([]model.Adapted, len(envs))
	for i, env := range envs {
		s := p.newSubject(0, env.Trajectories, p.dosesFirst())
		if env.Prior == nil {
			estimated, coded := p.fresh(s)
			adapted[i] = model.Adapted{Code: coded.Code(), Estimates: p.withOutputs(p.estimates(s, estimated, true), s, estimated, env.Covariates)}
			continue
		}
		const allowance = 10 // nats, beside one for each parameter
		alone, updated, shifted := p.update(s, p.gaussian(*env.Prior))
		noisier := excess(s.Before.Plus(alone.Totals))
		adapted[i] = model.Adapted{Code: updated.Code(), Estimates: p.withOutputs(p.estimates(s, updated, false), s, updated, env.Covariates)}
		adapted[i].Contradicts = shifted || selection.Contradicts(updated.Cost/noisier, alone.Cost/noisier, float64(p.own+allowance)) || math.IsInf(updated.Cost, 1)
	}
	return adapted
}

// update returns a subject's tunings without a stored code's precision, and with it. After a
// past and then a shift, the code is as uncertain as a new environment's.
func (p *predictor) update(s *nlme.Subject, prior nlme.Gaussian) (alone, updated nlme.Tuning, shifted bool) {
	if !s.Carried() {
		return p.adapt(s, p.vague()), p.adapt(s, prior), false
	}
	updated = p.adapt(s, prior)
	s.View(p.filter, p.coordinates(updated.Mean), updated.Starts, 0)
	shifted = s.Shifted()
	open := p.gaussian(model.Code{Mean: prior.Mean})
	alone = p.discount(s, p.tuner(p.filter, p.fixed, scaled(open, p.dependence*excess(s.Before))).Tune(s, prior.Mean, updated.Starts), open)
	if shifted {
		updated = alone
	}
	return alone, updated, shifted
}

// coordinates returns those of an environment with a code.
func (p *predictor) coordinates(code []float64) []float64 {
	return slices.Concat(code, p.fixed[p.own:])
}

// movesOf returns independent moves of an environment's coordinates: those of its code, and some of the fixed effects. The code follows
// its prior's mean as far as it rests on that, times grip. It follows the shared coordinates as the view's data have it do, so that errors which cancel there cancel in a forecast too.
func (p *predictor) movesOf(v nlme.View, code, prior nlme.Gaussian, grip float64, fixed dense.Matrix) dense.Matrix {
	_, slopes := nlme.Following(v.Curvature, scaled(prior, p.dependence).Precision)
	moves := dense.InverseRoot(code.Precision)
	if p.settledCodes == 1 || grip == 0 {
		kernels.MatMul(slopes.Block(0, 0, p.own, p.own), moves, dense.Mul(moves, scaled(prior, grip).Precision), kernels.TransposeA)
	}
	return dense.Stack(nlme.Widen(moves, p.globals), nlme.Follow(fixed, slopes))
}

// errorsOf returns the independent moves of a subject's estimates after a tuning: first its own ones, and then those of the fixed effects.
func (p *predictor) errorsOf(s *nlme.Subject, t nlme.Tuning) dense.Matrix {
	if !kernels.Finite(t.Cost) || p.own == 0 {
		return dense.Stack(dense.New(p.own, p.globals), p.moves)
	}
	grip := 1.0
	if p.lone() { // whose mean is its own estimate, and no news to it
		grip = 0
	}
	return p.movesOf(s.View(p.filter, p.coordinates(t.Mean), t.Starts, p.globals), t.Gaussian, p.vague(), grip, p.moves)
}

// estimates returns every parameter after a tuning. An own one's interval is Wald's in its coordinate. After a lone
// environment it is profiled, if that is allowed.
func (p *predictor) estimates(s *nlme.Subject, t nlme.Tuning, profiled bool) []model.Estimate {
	x, solved, moves := p.coordinates(t.Mean), kernels.Finite(t.Cost), p.errorsOf(s, t)
	moves, quantile := dense.T(moves.Block(0, 0, moves.Rows, len(p.order))), p.quantile()
	estimates := make([]model.Estimate, len(p.order))
	for i, k := range p.order {
		own, shared := moves.Row(i)[:p.own], moves.Row(i)[p.own:]
		sd, beside := math.Sqrt(dense.Dot(moves.Row(i), moves.Row(i))), quantile*math.Sqrt(dense.Dot(shared, shared))
		ends := [2]float64{x[i] - quantile*sd, x[i] + quantile*sd}
		switch {
		case i < p.own && !solved:
			x[i], sd, ends = math.NaN(), math.NaN(), [2]float64{math.NaN(), math.NaN()}
		case p.imitated[i]:
			sd, ends = max(sd, vagueBounded*p.size(i, x[i])), [2]float64{math.Inf(-1), math.Inf(1)}
		case !math.IsNaN(p.intervals[2*i]): // that of its mean, widened by its own part
			margin, shift := quantile*math.Sqrt(dense.Dot(own, own)), x[i]-p.fixed[i]
			ends = [2]float64{p.intervals[2*i] + shift - margin, p.intervals[2*i+1] + shift + margin}
		case i < p.own && profiled && p.lone() && p.profiled() && excess(t.Totals) == 1 && t.Totals.Values > 0 && dense.Dot(own, own) > 0:
			ends = p.profileOwn(s, t, i)
			ends = [2]float64{x[i] - math.Hypot(x[i]-ends[0], beside), x[i] + math.Hypot(ends[1]-x[i], beside)}
		}
		estimates[k] = p.estimateOf(i, x[i], sd, ends)
	}
	return estimates
}

// estimateOf takes coordinate i, with its standard error and the ends of its interval, to its parameter.
func (m *ude) estimateOf(i int, u, sd float64, ends [2]float64) model.Estimate {
	value, slope := m.axis(i).Value(u)
	first, _ := m.axis(i).Value(ends[0])
	second, _ := m.axis(i).Value(ends[1])
	return model.Estimate{Name: m.Parameters[m.order[i]].Name, Value: value, SD: math.Abs(slope) * sd, Lower: min(first, second), Upper: max(first, second), Shared: i >= m.own}
}

// profileOwn returns the ends of an own parameter's profile interval, with the shared ones held.
func (p *predictor) profileOwn(s *nlme.Subject, t nlme.Tuning, i int) [2]float64 {
	const iterations = 12
	return p.profile(p.filter, i, t.Mean, scaled(t.Gaussian, p.dependence).Precision, p.trained, func(code []float64) float64 {
		prior := scaled(p.vague(), p.dependence)
		prior.Mean = slices.Clone(prior.Mean)
		prior.Mean[i], prior.Precision.Row(i)[i] = code[i], 1/square(pin*p.unit(i, code[i]))
		tuner, lenient := p.tuner(p.filter, p.fixed, prior), p.fit.Noise.Clone()
		tuner.Iterations = iterations
		if t.Totals.Outliers == 0 {
			lenient.OutlierLimit = 0
		}
		p.filter.SetNoise(&lenient)
		defer p.filter.SetNoise(&p.fit.Noise)
		return tuner.Tune(s, code, t.Starts).Cost - t.Cost*p.dependence
	})
}
