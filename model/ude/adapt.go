package ude

import (
	"math"
	"slices"

	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/nlme"
	"condp/model/internal/sde"
	"condp/model/internal/selection"
	"condp/numerics/equation"
	"condp/numerics/kernels"
	"condp/numerics/random"
)

// predictor is a trained model.
type predictor struct {
	*ude
	*trained
	filter *sde.Filter
	fit    nlme.Fit
	moves  dense.Matrix // of the fixed effects: independent ones, by a standard error each
	// imitated marks the parameters that the networks can stand in for.
	imitated []bool

	written *equation.Program // the rates as they are written, once Evaluate has needed them
	passes  []pass
}

func (m *ude) Predictor(weights []float32) model.Predictor {
	return m.newPredictor(m.newFilter(), m.unpackTrained(weights))
}

func (m *ude) newPredictor(f *sde.Filter, t *trained) *predictor {
	p := &predictor{ude: m, trained: t, filter: f, fit: m.restore(t, 1)}
	p.moves, p.imitated = dense.InverseRoot(p.fit.Precision), m.imitations(t.fixed)
	kernels.Scale(p.moves.Data, math.Sqrt(t.dependence), p.moves.Data)
	return p
}

func (p *predictor) dosesFirst() bool { return p.trained.doseOrder > 0 }

// population returns the prior of an environment's own parameters.
func (m *ude) population(fit *nlme.Fit, own int) nlme.Gaussian {
	return nlme.Gaussian{Mean: fit.Fixed[:own], Precision: dense.Inverse(dense.Diagonal(fit.Variation.Variances[:own]))}
}

// scaled returns a Gaussian with its precision times a factor.
func scaled(g nlme.Gaussian, factor float64) nlme.Gaussian {
	g.Precision = dense.Clone(g.Precision)
	kernels.Scale(g.Precision.Data, factor, g.Precision.Data)
	return g
}

// tuner returns that of the first coordinates that a prior is about. The others stay at x.
func (m *ude) tuner(f *sde.Filter, x []float64, prior nlme.Gaussian) *nlme.Tuner {
	const iterations = 40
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
	const tries = 8
	tuner, best, r := m.tuner(f, x, prior), nlme.Tuning{Gaussian: prior, Cost: math.Inf(1)}, random.NewKey(0, "guesses").Rand()
	for try := 0; try < tries && (math.IsInf(best.Cost, 1) || excess(best.Totals) > 1 || try < 3 && best.Totals.Outliers > 0); try++ {
		at := nlme.Tuning{Gaussian: nlme.Gaussian{Mean: slices.Clone(prior.Mean)}, Starts: make([]float64, len(m.free)*len(s.Traces))}
		if try > 2 && len(at.Mean)+len(at.Starts) == 0 {
			break
		}
		for i := 0; try > 2 && i < len(at.Mean); i++ {
			at.Mean[i] += min(1/math.Sqrt(prior.Precision.Row(i)[i]), m.unit(i, at.Mean[i])) * r.NormFloat64()
		}
		for i := 0; try > 2 && i < len(at.Starts); i++ {
			if m.Channel(m.free[i%len(m.free)]) < 0 {
				at.Starts[i] = r.NormFloat64()
			}
		}
		descend := func(n *sde.Noise) {
			f.SetNoise(n)
			at = tuner.Tune(s, at.Mean, at.Starts)
		}
		lenient := candidate{Fit: nlme.Fit{Population: nlme.Population{Noise: noise.Clone()}}}
		lenient.Noise.OutlierLimit, lenient.Noise.SkipSpikes = 0, try != 2
		for _, ratio := range ratios[:(len(ratios)-1)*(try%2)] {
			level := m.at(lenient, ratio)
			descend(&level.Noise)
		}
		descend(&lenient.Noise)
		// The worst values go first, as one outlier draws the fit away from others.
		for k := 0; k < 3 && noise.OutlierLimit > 0 && s.Worst() > noise.OutlierLimit; k++ {
			lenient.Noise.OutlierLimit = max(0.9*s.Worst(), noise.OutlierLimit)
			descend(&lenient.Noise)
		}
		if descend(noise); at.Cost < best.Cost {
			best = at
		}
	}
	f.SetNoise(noise)
	return best
}

// localOf returns a subject's unknowns under a fit.
func (m *ude) localOf(f *sde.Filter, fit *nlme.Fit, s *nlme.Subject) nlme.Local {
	t := m.tune(f, &fit.Noise, s, fit.Fixed, m.population(fit, fit.Own))
	return nlme.Local{Own: t.Mean, Starts: t.Starts}
}

// adapt fits a subject's own parameters. Dependent residuals, and noise beyond the trained one, make its data worth less.
func (p *predictor) adapt(s *nlme.Subject, prior nlme.Gaussian) nlme.Tuning {
	return p.discount(p.tune(p.filter, &p.fit.Noise, s, p.fixed, scaled(prior, p.dependence)), prior)
}

func (p *predictor) discount(t nlme.Tuning, prior nlme.Gaussian) nlme.Tuning {
	share := 1 / excess(t.Totals)
	t.Gaussian, t.Cost = scaled(t.Gaussian, share/p.dependence), t.Cost/p.dependence
	dense.Add(t.Precision, 1-share, prior.Precision)
	return t
}

func (p *predictor) gaussian(code model.Code) nlme.Gaussian {
	if code.Precision == nil {
		return nlme.Gaussian{Mean: code.Mean, Precision: p.population(&p.fit, p.own).Precision}
	}
	return nlme.Gaussian{Mean: code.Mean, Precision: kernels.Dense(code.Precision, p.own, p.own)}
}

func codeOf(g nlme.Gaussian) model.Code {
	return model.Code{Mean: slices.Clone(g.Mean), Precision: g.Precision.Data}
}

// Adapt fits each environment's own parameters.
func (p *predictor) Adapt(envs []model.Evidence) []model.Adapted {
	adapted := make([]model.Adapted, len(envs))
	for i, env := range envs {
		s := p.newSubject(0, env.Trajectories, p.dosesFirst())
		t := p.adapt(s, p.population(&p.fit, p.own))
		if env.Prior != nil {
			fresh := t
			t = p.adapt(s, p.gaussian(*env.Prior))
			noisier := excess(fresh.Totals)
			adapted[i].Contradicts = selection.Contradicts(t.Cost/noisier, fresh.Cost/noisier, float64(p.own)+10) || math.IsInf(t.Cost, 1)
		}
		adapted[i].Code, adapted[i].Estimates = codeOf(t.Gaussian), p.estimates(s, t, env.Prior == nil && p.data.Environments < fewestForSpread)
	}
	return adapted
}

// coordinates returns those of an environment with a code.
func (p *predictor) coordinates(code []float64) []float64 {
	return slices.Concat(code, p.fixed[p.own:])
}

// movesOf returns independent moves of an environment's coordinates: those of its code, and those of the fixed effects. The code
// follows the latter as the view's data have it do, so that errors which cancel there cancel in a forecast too.
func (p *predictor) movesOf(v nlme.View, code nlme.Gaussian) dense.Matrix {
	_, slopes := nlme.Following(v.Curvature, scaled(p.population(&p.fit, p.own), p.dependence).Precision)
	return dense.Stack(nlme.Widen(dense.InverseRoot(code.Precision), p.globals), nlme.Follow(p.moves, slopes))
}

// estimates returns every parameter after a tuning. An own one's interval is Wald's in its coordinate, unless it is to be profiled.
func (p *predictor) estimates(s *nlme.Subject, t nlme.Tuning, profiled bool) []model.Estimate {
	x, solved := p.coordinates(t.Mean), kernels.Finite(t.Cost)
	moves := dense.Stack(dense.New(p.own, p.globals), p.moves)
	if solved && p.own > 0 {
		moves = p.movesOf(s.View(p.filter, x, t.Starts, p.globals), t.Gaussian)
	}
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
			sd, ends = max(sd, vagueBounded*max(p.unit(i, x[i]), 1)), [2]float64{math.Inf(-1), math.Inf(1)}
		case i >= p.own && !math.IsNaN(p.intervals[2*(i-p.own)]):
			ends = [2]float64(p.intervals[2*(i-p.own):])
		case i < p.own && profiled && p.profiled() && excess(t.Totals) == 1 && t.Totals.Values > 0 && dense.Dot(own, own) > 0:
			ends = p.profileOwn(s, t, i)
			ends = [2]float64{x[i] - math.Hypot(x[i]-ends[0], beside), x[i] + math.Hypot(ends[1]-x[i], beside)}
		}
		value, slope := p.Axes[k].Value(x[i])
		first, _ := p.Axes[k].Value(ends[0])
		second, _ := p.Axes[k].Value(ends[1])
		estimates[k] = model.Estimate{Name: p.Parameters[k].Name, Value: value, SD: math.Abs(slope) * sd, Lower: min(first, second), Upper: max(first, second), Shared: i >= p.own}
	}
	return estimates
}

// profileOwn returns the ends of an own parameter's profile interval, with the shared ones held.
func (p *predictor) profileOwn(s *nlme.Subject, t nlme.Tuning, i int) [2]float64 {
	const pin, iterations = 1e-9, 12
	return p.profile(i, t.Mean, scaled(t.Gaussian, p.dependence).Precision, p.trained, func(code []float64) float64 {
		prior := scaled(p.population(&p.fit, p.own), p.dependence)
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
