package series

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"

	"condp/model"
	"condp/model/internal/residual"
	"condp/model/internal/stored"
	"condp/numerics/random"
)

const (
	// A bank has the plain filter, with plainShare beside each other's 1 at first, and mostFilters more.
	plainShare, mostFilters = 0.1, 6
	// temper, at first, and retention are those of [stored.Bank]: a filter's share follows its last hundred values or so, but less than Bayes' rule would.
	temper, retention = 0.15, 0.99
	// There are at most mostTargets, and targetsForOrigin from one value.
	mostTargets, targetsForOrigin = 12_000, 4
	// The search tries at most mostChanges, and as many as searchWork multiplications afford.
	mostChanges, searchWork = 400, 6e9
	// passWork bounds the multiplications that one filter takes.
	passWork = 4e7
)

// A target is a value that the filters forecast from an earlier one.
type target struct {
	track, origin, point int
	value, steps         float64
	spiky                bool
	far                  bool    // beyond the usual reach
	weight               float64 // which puts its error on the track's own scale
}

// A candidate is a filter, with its guess of each target and its score at that target's origin.
type candidate struct {
	stored.Filter
	guesses []guess
	scores  []float64
	odds    []float64 // exp(temper·score); 0 if it has no guess
}

// A selector chooses a fleet's filters by the forecasts of their mixture.
type selector struct {
	*fleet
	targets []target
	firsts  []int       // each track's first target, and then their number
	plain   [][]float64 // the plain filter's score of each value
	chosen  []candidate
	losses  []float64 // of those, on each track
	random  *rand.Rand
}

// chooseFilters gives a fleet that has its effects the rest of its bank.
func (f *fleet) chooseFilters(effort float64) {
	f.Temper, f.Retention, f.BandFactor, f.Priors = temper, retention, 1, nil
	for _, power := range []float64{1, 0.5, 0} {
		suited := lo.CountBy(f.tracks, func(k *track) bool { return k.suits(power) })
		if power == 1 || f.Unsigned && 4*suited > len(f.tracks) {
			f.Priors = append(f.Priors, stored.Prior{Power: power})
			f.learn(len(f.Priors)-1, 1, true)
		}
	}
	// The plain filter takes no shape from the fleet, so it is right for a series that is like no other.
	learnt, plain := len(f.Priors), f.archetype(0, len(f.Priors), 0.01)
	f.Priors = append(f.Priors, f.vague(1))
	f.Priors[learnt].Mean, f.Priors[learnt].Relative = f.Priors[0].Mean, f.Priors[0].Relative
	plain.Share, plain.DriftMean, plain.EffectMean, plain.DriftVariance = plainShare, 0, 0, 0
	f.Filters = []stored.Filter{plain}
	if f.tracks == nil {
		return
	}
	// Where a value costs much, the selection makes do with the first tracks, which are a random sample.
	const overhead, fewestTracks = 300, 4 // multiplications
	states := float64(fixed + terms(f.Effects))
	cost := states*states + overhead
	for len(f.tracks) > fewestTracks && float64(f.values)*cost > passWork*effort {
		f.values, f.tracks = f.values-len(f.tracks[len(f.tracks)-1].points), f.tracks[:len(f.tracks)-1]
	}
	s := &selector{fleet: f, random: random.NewKey(0, "series").Rand()}
	s.aim(int(min(effort*mostTargets, mostTargets, passWork/cost/2)))
	s.begin(plain)
	s.recruit(learnt)
	s.refine(learnt, int(effort*min(mostChanges, searchWork/(float64(f.values+len(s.targets))*cost))))
	f.Filters = nil
	for _, e := range s.chosen {
		f.Filters = append(f.Filters, e.Filter)
	}
	s.calibrate()
}

// aim draws about so many targets. Most lie up to two of the shortest cycle ahead, and more of them near than far. The rest keep far forecasts sane.
func (s *selector) aim(count int) {
	const firstOrigin, leastReach, mostReach, farShare, farther = 0.2, 12, 200, 0.2, 7
	reach := float64(leastReach)
	if shortest := shortestCycle(&s.Bank); shortest < mostReach {
		reach = min(max(2*shortest, leastReach), mostReach)
	}
	s.firsts = make([]int, 1+len(s.tracks))
	for i, k := range s.tracks {
		n := len(k.points)
		chance := float64(count) / (targetsForOrigin * (1 - firstOrigin) * float64(s.values))
		for origin := int(firstOrigin * float64(n)); origin < n-1; origin++ {
			if s.random.Float64() > chance && origin < n-2 {
				continue
			}
			for range targetsForOrigin {
				u, most := s.random.Float64(), reach
				if s.random.Float64() < farShare {
					most *= farther
				}
				ahead := u * math.Sqrt(u) * min(most, float64(n)/3)
				if at := origin + 1 + int(ahead); at < n {
					p := k.points[at]
					s.targets = append(s.targets, target{track: i, origin: origin, point: at, value: p.value, steps: (p.time - k.points[origin].time) / s.Step, spiky: p.spiky, far: ahead > reach})
				}
			}
		}
		s.firsts[i+1] = len(s.targets)
	}
}

// begin enters the plain filter, whose errors are each track's scale.
func (s *selector) begin(plain stored.Filter) {
	f := newFilter(&s.Bank, plain)
	for _, k := range s.tracks {
		scores := make([]float64, len(k.points))
		f.run(k.points, func(i int, o outcome, _ []float64) {
			if o.variance > 0 {
				scores[i] = o.score(k.points[i])
			}
		})
		s.plain = append(s.plain, scores)
	}
	s.chosen = []candidate{s.enter(plain)}
	misses := map[target]model.Tally{}
	for i, t := range s.targets {
		group := target{track: t.track, far: t.far}
		misses[group] = model.Tally{Sum: misses[group].Sum + s.chosen[0].guesses[i].miss(t), Count: misses[group].Count + 1}
	}
	for i, t := range s.targets {
		s.targets[i].weight = 1 / misses[target{track: t.track, far: t.far}].Mean()
	}
}

// enter runs a filter over the fleet.
func (s *selector) enter(own stored.Filter) candidate {
	e, f := s.newCandidate(own), newFilter(&s.Bank, own)
	for number := range s.tracks {
		s.follow(e, f, number)
	}
	return e
}

func (s *selector) newCandidate(own stored.Filter) candidate {
	n := len(s.targets)
	return candidate{own, make([]guess, n), make([]float64, n), make([]float64, n)}
}

// follow runs a candidate's filter over one track.
func (s *selector) follow(e candidate, f *filter, number int) {
	k, next, end := s.tracks[number], s.firsts[number], s.firsts[number+1]
	f.run(k.points, func(i int, o outcome, past []float64) {
		credit(past, o, k.points[i], s.plain[number][i], s.Retention)
		if next == end || s.targets[next].origin != i {
			return
		}
		score := math.Inf(-1)
		if started(past) {
			score = past[stored.FilterScore]
		}
		for odds := oddsOf(s.Temper, score); next < end && s.targets[next].origin == i; next++ {
			p := k.points[s.targets[next].point]
			p.steps, e.scores[next], e.odds[next] = s.targets[next].steps, score, odds
			if started(past) {
				e.guesses[next] = f.forecast(past, p)
			}
		}
	})
}

func oddsOf(temper, score float64) float64 {
	const most = 300 // which keeps their sums finite
	return math.Exp(min(temper*score, most))
}

// miss returns the continuous ranked probability score of a Gaussian guess. That would draw an
// intermittent series' guess towards zero, so its miss is one that is least at the true mean and variance, whatever the distribution.
func (g guess) miss(t target) float64 {
	sd := math.Sqrt(g.variance)
	if !t.spiky {
		return residual.RankedScore(t.value-g.mean, sd)
	}
	z := (t.value - g.mean) / sd
	return sd * (z*z + 1) / (2 * math.SqrtPi)
}

// mixture returns some candidates' guess of a target.
func mixture(candidates []candidate, target int) (g guess) {
	var total, shift float64
	centre := candidates[0].guesses[target].mean
	for i := range candidates {
		e := &candidates[i]
		share, own := e.Share*e.odds[target], e.guesses[target]
		d := own.mean - centre
		total, shift, g.variance = total+share, shift+share*d, g.variance+share*(own.variance+d*d)
	}
	shift /= total
	return guess{mean: centre + shift, variance: max(g.variance/total-shift*shift, math.SmallestNonzeroFloat32)}
}

// lossesOf returns each track's part of a mixture's loss.
func (s *selector) lossesOf(candidates []candidate) []float64 {
	losses := make([]float64, len(s.tracks))
	for number := range losses {
		losses[number] = s.lossOn(candidates, number)
	}
	return losses
}

// lossOn returns one track's part of the mean miss of a mixture, relative to the plain filter's.
func (s *selector) lossOn(candidates []candidate, number int) (loss float64) {
	const worst = 50
	for i := s.firsts[number]; i < s.firsts[number+1]; i++ {
		if miss := s.targets[i].weight * mixture(candidates, i).miss(s.targets[i]); miss < worst {
			loss += miss
		} else {
			loss += worst
		}
	}
	return loss / float64(len(s.targets))
}

// recruit fills the bank from the archetypes, each time with the one that adds most (Caruana et al. 2004).
func (s *selector) recruit(priors int) {
	var pool []candidate
	for prior := range priors {
		for i := range archetypes {
			steady, restless := s.archetype(i, prior, 0.002), s.archetype(i, prior, 0.1)
			if (i+prior)%2 == 0 {
				steady.DriftMean, steady.DriftVariance = 0, 0
			} else {
				restless.DriftMean, restless.DriftVariance = 0, 0
			}
			if s.Profile.Terms > 0 {
				steady.Slot, steady.SlotWander, steady.SlotNoise = 0.1, 0.01, steady.Noise
				restless.Slot, restless.SlotWander, restless.SlotNoise = 10, 0.01, restless.Noise
				restless.Wander = steady.Wander
			}
			pool = append(pool, s.enter(steady), s.enter(restless))
		}
	}
	for range mostFilters {
		best, least := 0, math.Inf(1)
		for i, e := range pool {
			if loss := floats.Sum(s.lossesOf(append(s.chosen, e))); loss < least {
				best, least = i, loss
			}
		}
		s.chosen = append(s.chosen, pool[best])
		pool = slices.Delete(pool, best, best+1)
	}
	s.losses = s.lossesOf(s.chosen)
}

// refine tries random changes to each filter in turn.
func (s *selector) refine(priors, changes int) {
	for n := range changes {
		if n%(changes/3+1) == 0 {
			s.retemper()
		}
		slot := 1 + n%mostFilters
		s.challenge(slot, s.changed(s.chosen[slot].Filter, priors))
	}
}

// challenge gives a filter a slot if it gains more than a few values could by luck. Most do not, and are given up as soon as the tracks so far,
// which are a random sample, make that unlikely (Maron and Moore, Hoeffding races, 1994). After k of n tracks with gains of mean m
// and variance v, the whole gain is n·m, with a variance of v·n·(n − k)/k.
func (s *selector) challenge(slot int, own stored.Filter) {
	const luck, fewestTracks, likelyZ = 0.5, 12, 1
	least := floats.Sum(s.losses) * luck / float64(min(s.values, len(s.targets)))
	candidates, f, losses := slices.Clone(s.chosen), newFilter(&s.Bank, own), make([]float64, len(s.tracks))
	candidates[slot] = s.newCandidate(own)
	var sum, squares float64
	for number := range s.tracks {
		s.follow(candidates[slot], f, number)
		losses[number] = s.lossOn(candidates, number)
		gain := s.losses[number] - losses[number]
		sum, squares = sum+gain, squares+gain*gain
		k, n := float64(number+1), float64(len(s.tracks))
		if variance := (squares - sum*sum/k) / (k - 1); k >= fewestTracks && n*sum/k+likelyZ*math.Sqrt(variance*n*(n-k)/k) < least {
			return
		}
	}
	if sum > least {
		s.chosen, s.losses = candidates, losses
	}
}

// retemper chooses how closely the filters' shares follow their scores. Under the least, a series like no other would wait long for its filter.
func (s *selector) retemper() {
	setOdds := func(temper float64) {
		for _, e := range s.chosen {
			for i, score := range e.scores {
				e.odds[i] = oddsOf(temper, score)
			}
		}
	}
	for _, temper := range []float64{0.08, 0.15, 0.3, 0.6} {
		setOdds(temper)
		if losses := s.lossesOf(s.chosen); floats.Sum(losses) < floats.Sum(s.losses) {
			s.Temper, s.losses = temper, losses
		}
	}
	setOdds(s.Temper)
}

// changed returns a filter with a few of its numbers changed: most by a factor, and some to anywhere in their range.
func (s *selector) changed(f stored.Filter, priors int) stored.Filter {
	const changes, leaps = 3.0, 0.3
	type number struct {
		value       *float64
		least, most float64
	}
	f.Wander = slices.Clone(f.Wander)
	numbers := []number{
		{&f.Share, 0.2, 5}, {&f.Noise, 1e-3, 3}, {&f.Level, 1e-6, 3}, {&f.Slope, 1e-8, 1}, {&f.Transient, 1e-3, 3},
		{&f.SlopeTime, 2, 200}, {&f.TransientTime, 1, 100}, {&f.DriftVariance, 1e-3, 10}, {&f.Memory, 15, 300},
	}
	for i := range f.Wander {
		numbers = append(numbers, number{&f.Wander[i], 1e-6, 0.3})
	}
	if f.Wander != nil {
		numbers = append(numbers, number{&f.EffectVariance, 1, 10}) // never less, as the prior has seen these tracks
	}
	if f.Slot > 0 {
		numbers = append(numbers, number{&f.Slot, 0.01, 300}, number{&f.SlotWander, 1e-4, 3}, number{&f.SlotNoise, 1e-3, 1})
	}
	chance := changes / float64(len(numbers)+2)
	for _, n := range numbers {
		switch u := s.random.Float64() / chance; {
		case u < leaps || u < 1 && *n.value == 0:
			*n.value = n.least * math.Pow(n.most/n.least, s.random.Float64())
		case u < 1:
			*n.value = min(max(*n.value*math.Exp(s.random.NormFloat64()), n.least), n.most)
		}
	}
	if s.random.Float64() < chance/2 {
		f.Prior = s.random.IntN(priors)
	}
	if s.random.Float64() < chance {
		f.DriftMean = float64(s.random.IntN(3)) / 2
	}
	return normalised(f)
}

// calibrate sets the bands to hold 95% of the targets, near and far. With few values, they stay near what the filters say.
func (s *selector) calibrate() {
	const bandLevel, bandSDs, halfTrust = 0.95, 1.96, 200
	const narrowest, widest, leastPower, mostPower = 0.7, 2, -0.1, 0.25
	var errors, logSteps [2][]float64 // of the targets one step ahead, and of the farther half
	steps := lo.Map(s.targets, func(t target, _ int) float64 { return t.steps })
	s.BandReach = quantile(steps, 0.9)
	near, far := max(quantile(steps, 0.1), 1)*1.2, quantile(steps, 0.6)
	for i, t := range s.targets {
		g, group := mixture(s.chosen, i), 0
		if t.steps > near {
			group = 1
			if t.steps < far {
				continue
			}
		}
		errors[group] = append(errors[group], math.Abs(t.value-g.mean)/math.Sqrt(g.variance))
		logSteps[group] = append(logSteps[group], math.Log(max(t.steps, 1)))
	}
	if errors[0] == nil || errors[1] == nil {
		return
	}
	trust := float64(s.values) / float64(s.values+halfTrust)
	var logFactors, at [2]float64
	for i := range errors {
		logFactors[i], at[i] = trust*math.Log(min(max(quantile(errors[i], bandLevel)/bandSDs, narrowest), widest)), quantile(logSteps[i], 0.5)
	}
	s.BandPower = min(max((logFactors[1]-logFactors[0])/(at[1]-at[0]), leastPower), mostPower)
	s.BandFactor = math.Exp(logFactors[0] - s.BandPower*at[0])
}
