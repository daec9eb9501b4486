package fieldlaw

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"condp/internal/kernels"
	"condp/internal/language"
	"condp/internal/prose"
	"condp/internal/spectral"
	"condp/internal/syntax"
	"condp/model"
	"condp/model/internal/identify"
	"condp/model/internal/stored"
)

const (
	// leastError is the share of its value under which no parameter's standard error goes, for the solver's own error.
	leastError = 1e-4
	// After one environment, another is expected to differ by this share in each parameter.
	loneSpread = 0.45
	// vague is a deviation that says nothing, in a parameter's sizes.
	vague       = 10
	shownDigits = 4
	// edgesName is that of a finding about the edges.
	edgesName = "boundary"
)

// A Result is a field's edges, and any law with its parameters. It can pass through encoding/gob.
type Result struct {
	stored.Field
	Means, Sizes, Covariance []float64 // as the stored arrays have them

	// AtFirstSight has the edges that the snapshots suggest with no law, as a wrong one is no judge of them.
	AtFirstSight stored.Field

	Fitting bool // the law's residuals are like the noise
	// Alternatives are the law and its rivals, with a number for each parameter that is shared.
	Alternatives []identify.Alternative
	Exhausted    bool // the budget ran out while the law was still changing
}

// Find fits the settings' equations to a sample of environments, or seeks a law if there are none. The settings are those
// that [New] takes. The result has no law if none can be solved, or if there are too many channels to seek one.
func Find(s model.Settings, shape model.Shape, envs [][]model.Trajectory, o Options) (r Result, err error) {
	f := newField(s, shape)
	var written *law
	if isWritten(s) {
		if written, err = f.readLaw(s.Equations.Text); err != nil {
			return r, err
		}
	}
	whole := countGaps(slices.Concat(envs...))
	envs = lo.Map(envs, func(env []model.Trajectory, _ int) []model.Trajectory { return Trim(shape, env) })
	envs = slices.DeleteFunc(envs, func(env []model.Trajectory) bool { return len(env) == 0 })
	if len(envs) == 0 {
		r.AtFirstSight.Boundary = string(cmp.Or(f.Boundary, spectral.Periodic))
		return r, nil
	}
	guesses := []spectral.Boundary{f.Boundary}
	if all := slices.Concat(envs...); f.Boundary == "" {
		guesses = f.guessEdges(all, f.scales(all))
	}
	if written != nil || len(f.channels) <= maxChannels && !o.lawless {
		r = find(f, guesses[0], written, envs, whole, o)
		// Ends that are driven look like walls at first, between which their law cannot be seen.
		if f.Boundary == "" && guesses[0] == spectral.Walls && !r.Fitting {
			if other := find(f, spectral.Fixed, written, envs, whole, o); other.Fitting {
				r = other
			}
		}
	}
	r.AtFirstSight = stored.Field{Boundary: string(guesses[0]), Found: f.Boundary == "", Findings: doubtEdges(guesses[0], guesses[1:])}
	return r, nil
}

// find is one search, from a guess at the edges. The data had so many gaps before they were trimmed.
func find(f field, guess spectral.Boundary, written *law, envs [][]model.Trajectory, gaps int, o Options) (r Result) {
	s, t := newSearch(f, guess, envs, o)
	if t, e := s.run(t, written); t.normals != nil {
		r = s.conclude(t, e, gaps)
		r.Boundary, r.Found, r.Findings = string(t.Boundary), f.Boundary == "", append(r.Findings, doubtEdges(t.Boundary, s.undecided)...)
	}
	return r
}

func doubtEdges(chosen spectral.Boundary, others []spectral.Boundary) []stored.Finding {
	if len(others) == 0 {
		return nil
	}
	names := lo.Map(others, func(b spectral.Boundary, _ int) string { return string(b) })
	return []stored.Finding{{Check: model.Confounded, Name: edgesName, Message: fmt.Sprintf(
		"the data do not decide the edges, as too little happens there: %s would do as well as %s. Give --boundary if a forecast may reach them",
		strings.Join(names, " or "), chosen)}}
}

// conclude describes a trial that has been fitted in full and examined. The data had so many gaps.
func (s *search) conclude(t trial, e exam, gaps int) Result {
	l := &stored.FieldLaw{
		Equations: t.law.system.String(), Stencil: t.space.Stencil, Waves: t.space.Waves, Process: t.process, Coarseness: t.coarseness,
		Dispersion: t.dispersion(), Channels: t.quietened(t.scales, e),
	}
	e.calibrate(l)
	misfits := e.misfits(l.Channels, 1)
	r := Result{Field: stored.Field{Law: l}, Means: means(t.values), Sizes: t.sizes, Fitting: misfits == nil, Exhausted: s.exhausted}
	r.Covariance, r.Findings = t.population(), t.findings()
	for _, c := range misfits {
		message := fmt.Sprintf("left to itself, the law misses %s by %.3g, where the noise is %.3g. A term may be missing or wrong, or the edges may be of another kind",
			syntax.Quote(t.channels[c]), math.Sqrt(e.squares(c).Mean()), l.Channels[c].Noise)
		if e.failed {
			message = "left to itself, the law has no solution for " + syntax.Quote(t.channels[c])
		}
		r.Findings = append(r.Findings, stored.Finding{Check: model.Patterned, Message: message})
	}
	if gaps == countGaps(slices.Concat(t.trajectories()...)) {
		l.Likelihood = &stored.MaximumLikelihood{
			Log: -t.cost, Parameters: newLayout(t.law.parameters, len(t.envs)).size + len(t.channels) + 1, Values: int(t.count()),
			Converged: t.converged, Stop: lo.Ternary(t.converged, "the likelihood no longer rose", "its iterations ran out"),
		}
	}
	r.Alternatives = s.alternatives(t)
	const sure = 0.9
	if a := r.Alternatives; len(a) > 1 && a[0].Probability < sure && r.Fitting {
		r.Findings = append(r.Findings, stored.Finding{Check: model.Confounded, Name: "law", Message: fmt.Sprintf(
			"the data do not decide the law: this one has a probability of %s, and the next, with %s, is %s",
			prose.Percent(a[0].Probability), prose.Percent(a[1].Probability), strings.Join(Readable(a[1].Equations), "; "))})
	}
	return r
}

// Readable returns the lines of some equations, with short numbers, and with each parameter at its start.
func Readable(text string) []string {
	if system, err := language.Parse(text); err == nil {
		starts := lo.Associate(system.Parameters, func(p language.Parameter) (string, float64) { return p.Name, p.Start })
		system = system.Substituted(starts).Rounded(shownDigits)
		system.Parameters = nil
		text = system.String()
	}
	return strings.Split(strings.TrimSpace(text), "\n")
}

// frozen returns a law's text with a number for each parameter that is shared, or for all in one environment. The others start at their means.
func (l *law) frozen(values [][]float64) string {
	numbers := map[string]float64{}
	var own []language.Parameter
	for j, mean := range means(values) {
		p := l.parameters[j]
		p.Start = mean
		if p.Shared || len(values) == 1 {
			numbers[p.Name] = mean
		} else {
			own = append(own, p)
		}
	}
	system := l.system.Substituted(numbers)
	system.Parameters = own
	return system.String()
}

// alternatives gives the rivals' costs from the last revision, in which most were only linearised about the law.
func (s *search) alternatives(t trial) []identify.Alternative {
	all, total := []identify.Alternative{{Equations: t.law.frozen(t.values), Cost: t.cost, Probability: 1}}, 1.0
	for _, r := range s.rivals[1:] {
		l, values := s.screen.signed(t.field, r)
		a := identify.Alternative{Equations: l.frozen(values), Cost: t.cost + r.cost, Probability: math.Exp(-r.cost)}
		changed, others := lo.Difference(r.chosen, s.rivals[0].chosen)
		differing := picked(s.screen.library, slices.Sorted(slices.Values(append(changed, others...))))
		if slices.ContainsFunc(differing, candidate.isStencil) {
			continue
		}
		for _, c := range differing {
			a.Differs = slices.Compact(append(a.Differs, t.channels[c.channel]))
		}
		all, total = append(all, a), total+a.Probability
	}
	for i := range all {
		all[i].Probability /= total
	}
	return all
}

// covariance returns that of all the environments' parameters, in their layout.
func (t trial) covariance() (layout, []float64) {
	l := newLayout(t.law.parameters, len(t.envs))
	precision := l.join(t.normals).Curvature
	floats.Scale(1/t.dispersion(), precision)
	t.eachPlace(l, func(at int, value, size float64) {
		precision[at*l.size+at] += math.Pow(vague*max(math.Abs(value), size), -2)
	})
	covariance := inverse(precision, l.size)
	t.eachPlace(l, func(at int, value, _ float64) { covariance[at*l.size+at] += square(leastError * value) })
	return l, covariance
}

func (t trial) eachPlace(l layout, visit func(at int, value, size float64)) {
	for env, places := range l.places {
		for j, at := range places {
			if env == 0 || !t.law.parameters[j].Shared {
				visit(at, t.values[env][j], t.sizes[j])
			}
		}
	}
}

// spread returns each environment's value of a parameter, and the variances of those.
func (t trial) spread(parameter int, l layout, covariance []float64) (values, variances []float64) {
	for env, places := range l.places {
		values, variances = append(values, t.values[env][parameter]), append(variances, covariance[places[parameter]*(l.size+1)])
	}
	return values, variances
}

// population returns the covariance of a new environment's parameters. For those that are shared, it is that of their estimates.
func (t trial) population() []float64 {
	l, covariance := t.covariance()
	n, envs := len(t.sizes), float64(len(t.envs))
	population := block(covariance, l.size, l.places[0])
	for j, p := range t.law.parameters {
		if p.Shared {
			continue
		}
		for k := range n {
			population[j*n+k], population[k*n+j] = 0, 0
		}
		values, variances := t.spread(j, l, covariance)
		between := square(loneSpread * values[0])
		if envs > 1 { // A normal band is to hold as much as Student's does.
			const level = 0.975
			widening := distuv.StudentsT{Sigma: 1, Nu: envs - 1}.Quantile(level) / distuv.UnitNormal.Quantile(level)
			between = stat.Variance(values, nil) * (1 + 1/envs) * widening * widening
		}
		population[j*n+j] = between + stat.Mean(variances, nil)
	}
	return population
}

// shared fits t again with one value of each parameter that is well known, and that Cochran's test finds no difference in.
func (t trial) shared() trial {
	// A difference under alike would not be worth a parameter, even if it were real.
	const chance, wellKnown, alike = 0.001, 0.1, 1e-3
	l, covariance := t.covariance()
	pooled, system := t, *t.law.system
	system.Parameters, pooled.values = slices.Clone(t.law.parameters), lo.Map(t.values, func(own []float64, _ int) []float64 { return slices.Clone(own) })
	for j := 0; j < len(t.sizes) && len(t.envs) > 1; j++ {
		values, variances := t.spread(j, l, covariance)
		weights := lo.Map(variances, func(v float64, env int) float64 { return 1 / (v + square(alike*values[env])) })
		mean := stat.Mean(values, weights)
		squares := floats.Sum(weights) * stat.MomentAbout(2, values, mean, weights)
		if kernels.Finite(squares) && math.Sqrt(stat.Mean(variances, nil)) < wellKnown*math.Abs(mean) && (distuv.ChiSquared{K: float64(len(values) - 1)}).Survival(squares) > chance {
			system.Parameters[j].Shared = true
			for _, own := range pooled.values {
				own[j] = mean
			}
		}
	}
	if !slices.ContainsFunc(system.Parameters, func(p language.Parameter) bool { return p.Shared }) {
		return t
	}
	pooled.law = &law{&system, system.Parameters, t.law.terms}
	pooled = pooled.fitted(fully)
	if pooled.normals == nil {
		return t
	}
	return pooled
}

// findings are those about the parameters and the convergence.
func (t trial) findings() (all []stored.Finding) {
	// One that others can make up for has a variance far beyond what it would have if they were known.
	const inflated, alike = 1e5, 0.9
	if !t.converged {
		all = append(all, stored.Finding{Check: model.NotConverged, Message: "the iterations ran out while the likelihood was still rising"})
	}
	l, covariance := t.covariance()
	curvature := l.join(t.normals).Curvature
	for j, p := range t.law.parameters {
		if slices.ContainsFunc(t.values, func(own []float64) bool { return own[j] <= p.Lower || own[j] >= p.Upper }) {
			all = append(all, stored.Finding{Check: model.AtBound, Name: p.Name, Message: syntax.Quote(p.Name) + " is at a bound"})
		}
		at := l.places[0][j]
		variance, size := covariance[at*(l.size+1)], math.Abs(t.values[0][j])
		if variance < size*size/4 || variance*curvature[at*(l.size+1)] < inflated && variance < square(max(size, t.sizes[j])) {
			continue
		}
		var others []string
		for k, other := range l.places[0] {
			if k != j && math.Abs(covariance[at*l.size+other]) > alike*math.Sqrt(variance*covariance[other*(l.size+1)]) {
				others = append(others, t.law.parameters[k].Name)
			}
		}
		message := "the data do not determine " + syntax.Quote(p.Name)
		if others != nil {
			message = "the data cannot tell " + syntax.Quote(p.Name) + " from " + syntax.List(others)
		}
		all = append(all, stored.Finding{Check: model.Confounded, Name: p.Name, Message: message})
	}
	return all
}
