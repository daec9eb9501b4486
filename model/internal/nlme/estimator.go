package nlme

import (
	"math"
	"slices"

	"condp/internal/kernels"
	"condp/model/internal/dense"
	"condp/model/internal/sde"
)

// A Stop is why an estimation ended.
type Stop uint8

// The reasons. Checkpoints store their numbers.
const (
	Running Stop = iota
	Converged
	Stalled
	Exhausted
	Unsolvable
)

func (s Stop) String() string {
	return [...]string{"it has not ended", "no step promised a gain", "the likelihood no longer rose", "it ran out of iterations", "no solution was found"}[s]
}

// A Plan says how to estimate.
type Plan struct {
	Iterations int // at most
	// So many iterations pass before the noise, Ω and the fixed effects' priors are learned. Subjects take a few to spread out.
	NoiseAfter, VariationAfter, PriorsAfter int
	// The estimation ends when an iteration promises less than Tolerance, in nats, or
	// after Patience iterations in a row that gain less than Progress.
	Tolerance, Progress float64
	Patience            int
	// Rival, unless zero, is the [Totals.Integrated] that the fit must get below to be of use. It stalls in half
	// the patience if its iterations gain too little for that.
	Rival float64
	// ByEvidence measures progress by the evidence, and keeps the best iterate and not the last. It suits a fit
	// with process noise and many weights, whose steps hold the gains and so need not raise the likelihood.
	ByEvidence bool
	// Unrestricted learns the variances by maximum likelihood, and not by the restricted one. It is for a design with no covariate.
	Unrestricted bool
	// Tilted has the steps count how the volume changes with the coordinates, so that they end at the optimum of FOCE's
	// objective. Without it they hold the volume, as Lindstrom and Bates's do. It is for a fit without process noise.
	Tilted bool
}

// Never is a number of iterations that do not pass.
const Never = math.MaxInt32

// mostTries bounds the trials of an iteration, and tiltLife the iterations that share their tilts.
const mostTries, tiltLife = 6, 6

// Rounds returns the most sums that an estimator of this plan takes.
func (p Plan) Rounds() int { return (p.Iterations + 1) * (mostTries + 2) }

// Clearly is how many nats an error model, or an order at a dose, must gain over the plainer one.
const Clearly = 2

// The phases of an iteration. Each is one sum over the subjects.
const (
	linearising = iota
	trying      // a step of the fixed effects, perhaps several times
	reweighing
	placing     // before the first, if the subjects have no unknowns yet
	summarising // the only one of an estimator that changes nothing
)

// lostCost, in nats, is charged for a subject that has no solution.
const lostCost = 1e3

// An Estimator is the whole state of an estimation, which can be stored between phases:
//
//	for e.Best.Stop == Running {
//		family.Revise(e, the sum of each shard's Survey(e))
//	}
type Estimator struct {
	Plan
	Now, Best Fit

	Iteration, Phase, Tries, Stale int
	Region                         Region
	Curved                         bool      // steps are, as the last good one was
	Gauging                        bool      // the summary is to have its Gradient
	Trusted                        bool      // the last trial was accepted, and so the next is likely to be
	Gradient, Trial                []float64 // at the fixed effects, and those to try
	Bar                            float64   // the cost that a trial must beat
	Gain, VarianceGain             float64   // of this iteration's steps, and of the last update of the variances
	// TiltedAt is the iteration that finds the tilts. They cost a solve for each coordinate and change slowly, so later
	// ones hold them: for tiltLife iterations, or until the fit has converged under them.
	TiltedAt int
	// Settled means that the last iteration promised less than the tolerance.
	Settled bool
}

// NewEstimator starts from a fit, which it leaves as it is.
func NewEstimator(from Fit, plan Plan) *Estimator {
	e := &Estimator{Plan: plan, Now: from.Clone(), Best: from, VarianceGain: math.Inf(1)}
	e.Now.Stop, e.Best.Stop, e.Best.Evidence = Running, Running, math.Inf(1)
	return e
}

// Unplaced returns e, which now begins with each shard's Place.
func (e *Estimator) Unplaced() *Estimator {
	e.Phase = placing
	return e
}

// Summarising has e only add a [Summary] to its fit. If the plan is tilted, that gauges FOCE's bias too.
func (e *Estimator) Summarising() { e.Phase, e.Gauging, e.Tilted = summarising, e.Tilted, false }

// Estimate fits some subjects on the calling goroutine.
func (fam *Family) Estimate(f *sde.Filter, subjects []*Subject, from Fit, plan Plan) Fit {
	return fam.Run(f, subjects, NewEstimator(from, plan))
}

// Run takes an estimator to its end, in the same way.
func (fam *Family) Run(f *sde.Filter, subjects []*Subject, e *Estimator) Fit {
	all := fam.newPart(f, subjects)
	for e.Best.Stop == Running {
		fam.advance(e, all.accumulate(e))
	}
	return e.Best
}

// Revise takes in the shards' surveys as a [model.Task] gets them.
func (fam *Family) Revise(e *Estimator, surveys []float64) {
	count := int(surveys[0] / surveys[1])
	fam.advance(e, phaseSums{numbers: surveys[2:][:count], locals: surveys[2+count:]})
}

// advance takes in the sums of a phase, and goes on to the next.
func (fam *Family) advance(e *Estimator, sums phaseSums) {
	switch e.Phase {
	case placing:
		e.Now.setLocals(sums.locals)
		e.Phase = linearising
	case summarising:
		e.Best.Summary, _ = newSummary(&e.Now.Population, slices.Clone(sums.numbers))
		e.Best.Stop = Converged
	case linearising:
		fam.review(e, sums.numbers)
	case trying:
		fam.judge(e, sums.numbers[0])
	case reweighing:
		fam.reweigh(e, sums)
		e.Iteration, e.Phase = e.Iteration+1, linearising
		if e.Settled || e.Iteration >= e.TiltedAt+tiltLife {
			e.TiltedAt = e.Iteration
		}
	}
}

// review records the present fit, and either ends there or proposes a step.
func (fam *Family) review(e *Estimator, numbers []float64) {
	now, priors := &e.Now, fam.priors(&e.Now.Population)
	n := len(now.Fixed)
	sums := newLinearSums(&now.Population, (len(numbers)-n*n-n-len(new(Totals).numbers()))/channelNumbers)
	sums.unpack(numbers)
	dense.Add(sums.curvature, 1, priors.fixed.Precision)
	now.Totals, now.Precision = sums.Totals, sums.curvature
	penalty, moves := priors.fixed.Penalty(now.Fixed), dense.InverseRoot(now.Precision)
	previous := now.Evidence
	now.Evidence = now.Integrated() + penalty + priors.fixedVolume - dense.LogDiagonal(moves) + lostCost*now.Lost
	if !kernels.Finite(now.Evidence) || now.Solved == 0 {
		e.Best.Stop = Exhausted
		if e.Iteration == 0 {
			e.Best.Stop = Unsolvable
		}
		return
	}
	better, gain := e.Iteration == 0 || now.Lost <= e.Best.Lost, e.Gain+e.VarianceGain
	if e.ByEvidence {
		better, gain = now.Evidence < e.Best.Evidence, e.Best.Evidence-now.Evidence
		if e.Iteration > e.VariationAfter+1 && math.Abs(previous-now.Evidence) < e.Progress { // The subjects have spread out already.
			e.PriorsAfter = min(e.PriorsAfter, e.Iteration)
		}
	}
	young := slices.ContainsFunc([]int{e.NoiseAfter, e.VariationAfter, e.PriorsAfter}, func(after int) bool { return e.Iteration <= after && after != Never })
	e.Stale++
	switch {
	case young:
		e.Stale = 0
	case e.Rival != 0 && gain*float64(e.Iterations-e.Iteration) < now.Integrated()-e.Rival:
		e.Stale++
	case gain > e.Progress:
		e.Stale = 0
	case e.ByEvidence && previous-now.Evidence > e.Progress: // It is recovering from a bad step.
		e.Stale--
	}
	if better {
		e.Best = now.Clone()
	}
	e.Gradient, e.Bar, e.Gain = dense.Moved(sums.gradient, 1, priors.fixed.score(now.Fixed)), sums.after+penalty, now.Cost-sums.after
	whitened := dense.MulVec(moves, e.Gradient)
	e.Settled = !young && dense.Dot(whitened, whitened)/2+e.Gain+e.VarianceGain < e.Tolerance
	switch {
	case e.Settled && (!e.Tilted || e.TiltedAt == e.Iteration):
		e.Best.Stop = Converged
	case e.Stale >= e.Patience:
		e.Best.Stop = Stalled
	case e.Iteration >= e.Iterations:
		e.Best.Stop = Exhausted
	default:
		e.Tries = 0
		fam.propose(e)
	}
}

// propose sets the next trial. If none is worth a solve, the fixed effects stay.
func (fam *Family) propose(e *Estimator) {
	q := quadratic{e.Gradient, e.Now.Precision}
	step := e.Region.step(q, fam.metric(q, e.Now.Fixed, e.Now.Weight), fam.reach)
	switch {
	case e.Tries >= mostTries || !(e.Region.Promised > e.Tolerance/10):
		e.Trial, e.Phase = e.Now.Fixed, reweighing
		if e.Gain > e.Progress || e.Tries == 0 { // the region has shrunk for a point that is now left
			e.Region.Radius *= 30
		}
	case e.Curved:
		e.Trial, e.Phase = fam.curved(e.Now.Fixed, step), trying
	default:
		e.Trial, e.Phase = dense.Moved(e.Now.Fixed, 1, step), trying
	}
}

// judge accepts or refuses the trial. Straight and curved steps take turns while they are refused.
func (fam *Family) judge(e *Estimator, cost float64) {
	fall, before := e.Bar-cost-fam.priors(&e.Now.Population).fixed.Penalty(e.Trial), e.Region
	e.Trusted = e.Region.judge(fall)
	if e.Trusted {
		e.Gain, e.Phase = e.Gain+fall, reweighing
		e.Curved = e.Curved != (fam.curves() && fall < before.Promised/2)
		return
	}
	e.Curved = fam.curves() && !e.Curved
	if fam.curves() && e.Tries == 0 {
		e.Region = before
	}
	e.Tries++
	fam.propose(e)
}

// reweigh moves to the trial, and updates the variances.
func (fam *Family) reweigh(e *Estimator, all phaseSums) {
	now, before, priors := &e.Now, e.Now.Clone(), fam.priors(&e.Now.Population)
	sums, _ := newVarianceSums(&now.Population, all.numbers)
	size, covariance := now.Size(), dense.Inverse(now.Precision)
	now.Fixed = slices.Clone(e.Trial)
	now.setLocals(all.locals)
	now.MeanEffect = dense.Moved(make([]float64, now.Own), 1/now.Solved, sums.effects)
	const inertia = 0.01 // keeps a variance of which the data say nothing
	for kind := 0; kind < sde.Kinds && e.Iteration >= e.NoiseAfter; kind++ {
		for i, v := range now.Noise.Variances[kind] {
			if factor := (v*sums.Seen[kind][i] + inertia) / (v*max(sums.Expected[kind][i], 0) + inertia); kernels.Finite(factor) {
				now.Noise.Variances[kind][i] *= min(max(factor, 1/fam.MostChange), fam.MostChange)
			}
		}
	}
	var determined []float64
	if now.Own > 0 && e.Iteration >= e.VariationAfter {
		determined = now.Variation.revise(priors.directions, priors.variation, sums.squares, sums.posterior, now.Solved, min(fam.MostChange, mostSpreadChange))
	}
	for j := 0; j < len(now.Priors) && e.Iteration >= e.PriorsAfter; j++ {
		part, squares := func(m dense.Matrix) dense.Matrix { return m.Block(j*size, j*size, size, size) }, dense.New(size, size)
		dense.AddOuter(squares, 1, dense.Moved(now.Fixed, -1, now.Expected)[j*size:][:size])
		now.Priors[j].revise(priors.directions, part(priors.fixed.Precision), squares, part(covariance), 1, fam.MostChange)
	}
	fam.Constrain(now, covariance)

	// A variance that d values determine gains about d/4 times the square of its logarithm's step.
	e.VarianceGain = 0
	credit := func(d, from, to float64) {
		if from > 0 && to > 0 && d > 0 {
			e.VarianceGain += d / 4 * math.Pow(math.Log(to/from), 2)
		}
	}
	for kind, row := range before.Noise.Variances {
		for i, v := range row {
			credit(v*sums.Expected[kind][i], v, now.Noise.Variances[kind][i])
		}
	}
	for k, d := range determined {
		credit(d, before.Variation.Variances[k], now.Variation.Variances[k])
	}
	for i := 0; i < len(now.Variation.Correlations) && determined != nil; i++ { // A correlation does the same in twice Fisher's z.
		pair, from, to := Pairs(now.Variation.Blocks)[i], before.Variation.Correlations[i], now.Variation.Correlations[i]
		credit(min(determined[pair[0]], determined[pair[1]])/2, (1+from)/(1-from), (1+to)/(1-to))
	}
}

// mostSpreadChange keeps Ω from collapsing before the subjects have found their places.
const mostSpreadChange = 3
