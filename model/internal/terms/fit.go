package terms

import (
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/kernels"
	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/flat"
	"condp/model/internal/nlme"
	"condp/model/internal/residual"
	"condp/model/internal/sde"
	"condp/model/internal/selection"
	"condp/model/internal/timeline"
)

const (
	// A fit takes at most so many iterations: before the priors are learned, and in all. A fold takes fewer,
	// from a fresh start if there are no more than fewEnvironments.
	firstIterations, fitIterations  = 12, 70
	freshIterations, foldIterations = 40, 8
	fewEnvironments                 = 32
	// fullWork is the work of an iteration, in multiplications, beyond which a fit takes fewer.
	fullWork, leastEffort = 4e7, 0.2
)

// Fit makes the candidate a [selection.Candidate].
func (c candidate) Fit(sample *selection.Sample) selection.Fit {
	c.form = c.ordered(c.findDoseOrder(sample))
	subjects, count := c.subjects(sample.Environments, sample.Numbers), slices.Max(sample.Numbers)+1
	c, start := c.begin(subjects, count)
	work := c.work(subjects)
	effort := max(c.effort*min(fullWork/work, 1), leastEffort)
	iterations := func(full int) int { return int(math.Ceil(float64(full) * effort)) }
	whole := c.descend(subjects, start, iterations(firstIterations), iterations(fitIterations))
	whole = c.chooseErrors(subjects, whole, iterations(firstIterations))
	e := c.newEstimate(whole, subjects)
	if c.member(e) == nil {
		return selection.Fit{}
	}
	fit := selection.Fit{Weights: flat.Encode(e), Cost: whole.Evidence}
	if c.family == sparse { // whose evidence does not pay for the choice of its terms
		fit.Cost = math.NaN()
	}
	fit.Part = func(envs [][]model.Trajectory) model.Predictor {
		seen := c.subjects(envs, sample.Numbers)
		// Going on from the whole fit is quick, but remembers what was held out. That flatters
		// a flexible form, and the more so the fewer the environments. Screened terms would remember it most.
		c, part := c, whole
		switch {
		case c.family == sparse && countEvents(seen) == countEvents(subjects): // nothing is held out
		case c.family == sparse || len(subjects) <= fewEnvironments && work <= fullWork/4:
			c, part = c.begin(seen, count)
			part = c.descend(seen, part, iterations(firstIterations), iterations(freshIterations))
			if whole.Noise.Forms != nil {
				part = c.descend(seen, withForms(part, whole.Noise.Forms), 0, iterations(foldIterations))
			}
		default:
			part = c.descend(seen, whole, 0, iterations(foldIterations))
		}
		m := c.member(c.newEstimate(part, seen))
		if m == nil {
			return nil
		}
		return m.predictor()
	}
	return fit
}

func countEvents(subjects []*nlme.Subject) (count int) {
	for _, s := range subjects {
		for _, t := range s.Traces {
			count += len(t.Events)
		}
	}
	return count
}

// ordered returns f with an order at a dose.
func (f *form) ordered(doseOrder string) *form {
	twin := *f
	twin.doseOrder = doseOrder
	return &twin
}

// findDoseOrder returns the given order at a dose, or else the one that the simplest form finds far likelier.
func (c candidate) findDoseOrder(sample *selection.Sample) string {
	if c.doseOrder != "" || !timeline.Coincide(sample.Environments) {
		return c.doseOrder
	}
	if sample.Simplest != nil {
		e, _ := flat.Decode[estimate](sample.Simplest)
		return e.DoseOrder
	}
	evidence := func(order string) float64 {
		c.form = c.simplest.ordered(order)
		subjects := c.subjects(sample.Environments, sample.Numbers)
		return c.descend(subjects, c.start(subjects, slices.Max(sample.Numbers)+1), firstIterations, freshIterations).Evidence
	}
	if evidence("after") < evidence("before")-nlme.Clearly {
		return "after"
	}
	return "before"
}

// chooseErrors gives positive channels log-normal errors, if that is clearly likelier. A fit's own are combined, and
// so cover the additive and the proportional ones. Where the proportional part is slight, no data could tell it from a log-normal.
func (c candidate) chooseErrors(subjects []*nlme.Subject, combined nlme.Fit, iterations int) nlme.Fit {
	const slight, floorShare = 0.1, 0.5 // a coefficient of variation; and of the least value, below which a prediction's logarithm is not taken
	if combined.Stop == nlme.Unsolvable {
		return combined
	}
	try := func(wanted func(channel int) bool) nlme.Fit {
		forms := make([]residual.Form, len(c.channels))
		for i, g := range c.channels {
			if least := c.data.Channels[i].Min; g.anchored && least > 0 && combined.Noise.Error(i).Proportional > slight*slight && wanted(i) {
				forms[i] = residual.Form{Log: true, Floor: floorShare * g.Of(least)}
			}
		}
		if countLogs(forms) == 0 {
			return combined
		}
		return c.descend(subjects, withForms(combined, forms), 0, iterations)
	}
	best := try(func(int) bool { return true })
	if all := best; countLogs(all.Noise.Forms) > 1 && all.Stop != nlme.Unsolvable {
		gains := func(i int) bool { return all.Channels[i].Cost < combined.Channels[i].Cost }
		if some := try(gains); some.Evidence < best.Evidence {
			best = some
		}
	}
	if best.Evidence < combined.Evidence-(nlme.Clearly+1)*float64(countLogs(best.Noise.Forms)) {
		return best
	}
	return combined
}

func countLogs(forms []residual.Form) int {
	return lo.CountBy(forms, func(form residual.Form) bool { return form.Log })
}

// withForms returns a fit with other error models.
func withForms(fit nlme.Fit, forms []residual.Form) nlme.Fit {
	fit = fit.Clone()
	fit.Noise.Forms = forms
	for c, form := range forms {
		if form.Log {
			fit.Noise.Variances[sde.Residual][c] = 0
		}
	}
	return fit
}

// subjects returns the environments that have a measurement, given their numbers.
func (f *form) subjects(envs [][]model.Trajectory, numbers []int) (all []*nlme.Subject) {
	for k, env := range envs {
		if len(env) == 0 {
			continue
		}
		if s := f.newSubject(env, env[0].Covariates); len(s.Traces) > 0 {
			s.Index, all = numbers[k], append(all, s)
		}
	}
	return all
}

// descend goes on from a fit. For the first iterations, if there are any, the priors stay. A simulator then loses its process noise.
func (c candidate) descend(subjects []*nlme.Subject, from nlme.Fit, first, iterations int) nlme.Fit {
	const youth, tolerance, progress, patience = 2, 0.01, 0.3, 4
	plan := nlme.Plan{
		Iterations: iterations, VariationAfter: min(youth, first), PriorsAfter: first,
		Tolerance: tolerance, Progress: progress, Patience: patience, ByEvidence: true,
	}
	family, filter := c.estimation(), c.newFilter()
	fit := family.Estimate(filter, subjects, from, plan)
	if c.simulates && first > 0 && fit.Stop != nlme.Unsolvable {
		clear(fit.Noise.Variances[sde.Process])
		clear(fit.Noise.Variances[sde.ProportionalProcess])
		fit = family.Estimate(filter, subjects, fit, plan)
	}
	return fit
}

// work estimates that of an iteration.
func (f *form) work(subjects []*nlme.Subject) (sum float64) {
	n, p := float64(f.states), float64(f.weights)
	for _, s := range subjects {
		sum += 5 * p * p * p
		for _, t := range s.Traces {
			events := float64(len(t.Events))
			sum += events*p*p + max(events/float64(len(f.channels)), t.Events[len(t.Events)-1].Time/f.gap)*(2000+150*n*n*n+10*n*n*p)
		}
	}
	return sum + math.Pow(p*float64(1+len(f.data.Covariates)), 3)
}

// estimation returns how the form is fitted.
func (f *form) estimation() *nlme.Family {
	const mostChange = 3
	return &nlme.Family{LongestStep: 1, MostChange: mostChange, Directions: f.directions, Constrain: func(fit *nlme.Fit, _ dense.Matrix) {
		const leastResidual, mostNoise, widestSpread = 1e-10, 10, 9
		const floorShare = 0.003 // of the proportional variance, so that no value near zero counts as exact
		v := fit.Noise.Variances
		for c := range f.channels {
			if !fit.Noise.Error(c).Log {
				v[sde.Residual][c] = max(v[sde.Residual][c], leastResidual, floorShare*v[sde.ProportionalResidual][c])
			}
		}
		for _, row := range v {
			limit(row, mostNoise)
		}
		for _, s := range append(fit.Priors, fit.Variation) {
			limit(s.Variances, widestSpread)
		}
		f.centrePace(fit)
	}}
}

func limit(values []float64, most float64) {
	for i, v := range values {
		values[i] = min(v, most)
	}
}

// centrePace moves the subjects' mean pace into the rates, which leaves the solutions about as they were. Otherwise all would
// speed up together while the rates shrink, as that makes their differences look smaller.
func (f *form) centrePace(fit *nlme.Fit) {
	if f.family == clocked { // whose forcing tells the two apart
		return
	}
	mean := fit.MeanEffect[f.pace]
	factor := math.Exp(mean)
	quicken := func(x []float64) {
		for k := range f.terms {
			if fit.Variation.Firmness[k] != nlme.Held { // as a reference weight is
				x[k] = math.Asinh(factor * math.Sinh(x[k]))
			}
		}
	}
	for i, local := range fit.Locals {
		if x := slices.Clone(local.Own); x != nil {
			x[f.pace] -= mean
			quicken(x)
			fit.Locals[i].Own = x
		}
	}
	quicken(fit.Fixed)
	for _, row := range fit.Noise.Variances[sde.Process:sde.Residual] {
		kernels.Scale(row, factor, row)
	}
}
