package series

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"condp/model"
	"condp/model/internal/stored"
)

const (
	yearDays = 365.25
	// An effect's prior is learnt from this share of each track, and the effect is judged on the rest.
	learntShare = 0.6
	// A cycle is tried if the tracks last for so many of its periods: a few more, if no calendar vouches for it.
	fewestPeriods, fewestFoundPeriods = 1.4, 3
	// A cycle must gain leastGain nats and slightGain for each value, by likelyT standard errors. Further terms must gain moreGain.
	leastGain, slightGain, likelyT, moreGain = 3, 0.001, 2, 1
	// A clear cycle gains clearGain nats for each value, by clearT standard errors.
	clearGain, clearT = 0.02, 2.5
	// mostTerms bounds those of one cycle, and mostRegressors those of all: a filter's cost is their square.
	mostTerms, mostRegressors = 32, 72
	mostFoundPeriods          = 2
)

// A hearing is how the tracks' later values were forecast under some effects.
type hearing struct {
	effects []stored.Effect
	scores  []float64   // summed by time, as the series of a fleet share their shocks
	errors  [][]float64 // of all of each track's values, standardised
}

// A search finds a fleet's effects.
type search struct {
	*fleet
	times  []float64 // of the later values
	judged int       // how many there are
	best   hearing
	span   float64  // of a typical track
	clear  []string // the calendar's cycles that are, by name
}

func later(k *track) int { return int(math.Ceil(learntShare * float64(len(k.points)))) }

// findEffects gives the fleet its effects and its tracks their natures. It returns the names of the calendar's cycles that are clear.
func (f *fleet) findEffects(inputs []model.Moments) []string {
	var effects []stored.Effect
	for j, m := range inputs {
		if !m.Constant() && len(effects) < mostRegressors/2 {
			effects = append(effects, stored.Effect{Kind: stored.Input, Terms: 1, Input: j, Scale: stored.Scale{Zero: m.Mean, Size: m.SD()}})
		}
	}
	f.setEffects(effects)
	if f.tracks == nil {
		return nil
	}
	s := &search{fleet: f}
	for _, k := range f.tracks {
		for _, p := range k.points[later(k):] {
			s.times = append(s.times, p.time)
		}
	}
	s.judged = len(s.times)
	slices.Sort(s.times)
	s.times = slices.Compact(s.times)
	s.settle(effects)

	s.span = f.typical(func(k *track) float64 { return k.points[len(k.points)-1].time - k.points[0].time }) + f.Step
	for _, cycle := range f.calendarCycles() {
		// Short tracks show a day or a week between them. To those, a longer cycle would be a mere trend.
		span := s.span
		if cycle.Period <= 7*f.dates.Day() {
			span = max(span, s.times[len(s.times)-1]-s.times[0])
		}
		if span >= fewestPeriods*cycle.Period && (cycle.Kind != stored.Weekend || s.has(stored.Day)) {
			s.try(cycle, false)
		}
		if cycle.Kind == stored.Weekday && s.span >= fewestPeriods*yearDays*f.dates.Day() {
			s.tryHolidays()
		}
	}
	if f.months == 1 && s.has(stored.Months) {
		for _, e := range []stored.Effect{{Kind: stored.Easter, Terms: 1}, {Kind: stored.TradingDays, Terms: 7}} {
			if h := s.with(e); s.gain(h) > leastGain {
				s.best = h
			}
		}
	}
	f.Profile = s.profile()
	for range mostFoundPeriods {
		if !s.tryPeriod() {
			break
		}
	}
	f.Profile = s.profile()
	for i := range effects {
		squared := slices.Clone(s.best.effects)
		squared[i].Terms = 2
		if h := s.hear(squared); s.gain(h) > leastGain {
			s.best = h
		}
	}
	f.setEffects(s.best.effects)
	return s.clear
}

func (s *search) has(kind string) bool {
	return slices.ContainsFunc(s.best.effects, func(e stored.Effect) bool { return e.Kind == kind })
}

// calendarCycles returns those that the step can show, each with the most terms that it can tell apart.
func (f *fleet) calendarCycles() (cycles []stored.Effect) {
	if f.dates == nil {
		return nil
	}
	day := f.dates.Day()
	add := func(kind string, days float64, most int) {
		if steps := days * day / f.Step; steps > 1.9 {
			cycles = append(cycles, stored.Effect{Kind: kind, Period: days * day, Terms: min(most, 2*int(steps/2+0.1))})
		}
	}
	switch {
	case f.months > 0 && f.months%3 == 0:
		add(stored.Quarters, yearDays, 3)
	case f.months > 0:
		add(stored.Months, yearDays, 11)
	default:
		add(stored.Day, 1, mostTerms)
		add(stored.Weekday, 7, 6)
		add(stored.Weekend, 7, 0)
		if last := len(cycles) - 1; last >= 0 && cycles[0].Kind == stored.Day {
			cycles[last].Terms = cycles[0].Terms
		}
		add(stored.Year, yearDays, mostTerms)
		add(stored.Month, yearDays/12, mostTerms/2)
	}
	return cycles
}

// settle takes some effects for the best so far, and finds the transform and the natures under which further ones are heard.
func (s *search) settle(effects []stored.Effect) {
	s.setEffects(effects)
	s.Priors = []stored.Prior{s.vague(1)}
	if !slices.ContainsFunc(s.tracks, func(k *track) bool { return !k.suits(0) }) {
		s.Priors = append(s.Priors, s.vague(0))
		plain, logged, gain := s.references(0), s.references(1), 0.0
		for _, k := range s.tracks {
			gain += logged[k.nature].score(k) - plain[k.nature].score(k)
		}
		if gain > 0 {
			s.Priors = s.Priors[1:]
		}
	}
	s.classify(0)
	s.best = s.hear(effects)
}

func (s *search) hear(effects []stored.Effect) hearing {
	s.setEffects(effects)
	s.learn(0, learntShare, false)
	h, references := hearing{effects: effects, scores: make([]float64, len(s.times))}, s.references(0)
	for _, k := range s.tracks {
		errors := make([]float64, len(k.points))
		references[k.nature].run(k.points, func(i int, o outcome, _ []float64) {
			if i == 0 {
				return
			}
			p := k.points[i]
			errors[i] = min(max((p.value-o.mean)/math.Sqrt(o.variance), -wildZ), wildZ)
			if i >= later(k) {
				at, _ := slices.BinarySearch(s.times, p.time)
				h.scores[at] += o.score(p)
			}
		})
		h.errors = append(h.errors, errors)
	}
	return h
}

// gain returns by how many nats a hearing beats the best so far.
func (s *search) gain(h hearing) float64 { return floats.Sum(h.scores) - floats.Sum(s.best.scores) }

// t returns that gain in standard errors (Diebold and Mariano 1995). A cycle with sharp edges has its gain at a few
// phases, which is no chance. So where the times allow, the noise is the change of the gain from one period to the next.
func (s *search) t(h hearing, period float64) float64 {
	const fewestPairs = 48
	gains := floats.SubTo(make([]float64, len(s.times)), h.scores, s.best.scores)
	total, n := floats.Sum(gains), float64(len(gains))
	var changes []float64
	for i, time := range s.times {
		if j, _ := slices.BinarySearch(s.times, time-period-s.Step/2); j < i && s.times[j] < time-period+s.Step/2 {
			changes = append(changes, gains[i]-gains[j])
		}
	}
	if pairs := float64(len(changes)); pairs >= max(fewestPairs, n/3) {
		return total / (floats.Norm(changes, 2) * math.Sqrt(n/(2*pairs)))
	}
	floats.AddConst(-total/n, gains)
	return total / (floats.Norm(gains, 2) * math.Sqrt(n/(n-1)))
}

// with hears the best effects and one more.
func (s *search) with(e stored.Effect) hearing {
	return s.hear(append(slices.Clone(s.best.effects), e))
}

// try adds a cycle if it gains enough, with as many of its terms as do best. One that is rare, or was found, must be clear.
func (s *search) try(cycle stored.Effect, found bool) bool {
	const fewestTerms, allAtOnce = 4, 12
	most := min(cycle.Terms, mostRegressors-terms(s.best.effects))
	if most < 1 {
		return false
	}
	cycle.Terms = most
	if most > allAtOnce {
		cycle.Terms = fewestTerms
	}
	best := s.with(cycle)
	for misses := 0; cycle.Terms < most && misses < 2; {
		cycle.Terms = min(2*cycle.Terms, most)
		if h := s.with(cycle); s.gain(h) > s.gain(best)+moreGain {
			best, misses = h, 0
			continue
		}
		misses++
		if s.gain(best) < 0 {
			break
		}
	}
	gain, t := s.gain(best), s.t(best, cycle.Period)
	isClear := gain > clearGain*float64(s.judged) && t > clearT
	if !(gain > leastGain+slightGain*float64(s.judged) && t > likelyT) || (found || cycle.Kind == stored.Month) && !isClear {
		return false
	}
	if isClear && !found && s.span >= fewestPeriods*cycle.Period {
		s.clear = append(s.clear, cycleNames[cycle.Kind])
	}
	s.settle(best.effects)
	return true
}

// tryHolidays asks for no standard error, as they are few among the times.
func (s *search) tryHolidays() {
	if found := s.holidays(); found != nil {
		h := s.with(stored.Effect{Kind: stored.Holidays, Terms: len(found), Period: yearDays * s.dates.Day(), Holidays: found})
		if s.gain(h) > leastGain {
			s.settle(h.effects)
		}
	}
}

// profile returns the longest cycle that has more steps than its harmonics can follow, with a slot for each step. The filters choose how far to use it.
func (s *search) profile() (longest stored.Effect) {
	const mostSlots, mostInYear = 1500, 60 // the days of a year recur too seldom, and have the holidays
	for _, e := range s.best.effects {
		if e.Kind == stored.Weekday || e.Kind == stored.Weekend {
			e.Kind = stored.Week
		} else if e.Kind == stored.Period && e.Terms < mostTerms {
			continue // it is smooth, and its steps need not be whole
		}
		slots := int(math.Round(e.Period / s.Step))
		if slots > e.Terms+1 && slots <= mostSlots && (slots <= mostInYear || e.Kind != stored.Year && e.Kind != stored.Holidays) && s.span >= 2*e.Period && slots > longest.Terms {
			longest = stored.Effect{Kind: e.Kind, Period: e.Period, Terms: slots}
		}
	}
	return longest
}

// tryPeriod tries the highest peak of the errors' periodogram, as a cycle or as a harmonic of one.
func (s *search) tryPeriod() bool {
	const mostMultiple = 4
	peak, resolution := s.peak()
	if peak == 0 {
		return false
	}
	var best stored.Effect
	gain := 0.0
	for multiple := 1.0; multiple <= mostMultiple; multiple++ {
		steps := multiple / peak
		periods := []float64{steps}
		if whole := math.Round(steps); math.Abs(multiple/whole-peak) < resolution {
			periods = []float64{whole, steps}
		}
		for _, period := range periods {
			if fewestFoundPeriods*period*s.Step > s.span {
				continue
			}
			cycle := stored.Effect{Kind: stored.Period, Period: period * s.Step, Terms: min(2*int(period/2), 2*mostMultiple)}
			if g := s.gain(s.with(cycle)); g > gain+max(leastGain, gain/50) {
				best, gain = cycle, g
			}
		}
	}
	best.Terms = min(2*int(best.Period/s.Step/2+0.1), mostTerms)
	return s.try(best, true)
}

// peak returns the frequency, in cycles a step, at which the errors have the most power, and how finely it can be told. It is 0 if noise could have as much.
func (s *search) peak() (frequency, resolution float64) {
	const mostSteps, padding, falseAlarms = 1 << 13, 8, 0.01
	steps := min(int(s.span/s.Step), mostSteps)
	size := 1 << int(math.Ceil(math.Log2(float64(padding*max(steps, 1)))))
	fft, grid, power := fourier.NewFFT(size), make([]float64, size), make([]float64, size/2+1)
	var spectrum []complex128
	for i, k := range s.tracks {
		clear(grid)
		squares := math.SmallestNonzeroFloat64
		for j, p := range k.points {
			if age := math.Round((k.points[len(k.points)-1].time - p.time) / s.Step); age < float64(steps) {
				e := s.best.errors[i][j]
				grid[int(age)], squares = grid[int(age)]+e, squares+e*e
			}
		}
		spectrum = fft.Coefficients(spectrum, grid)
		for j, c := range spectrum {
			power[j] += real(c*cmplx.Conj(c)) / squares
		}
	}
	lowest := int(math.Ceil(fewestFoundPeriods * float64(size) / float64(max(steps, 1))))
	if lowest >= len(power) {
		return 0, 0
	}
	// Under white noise, each track's power is exponential with mean 1. Tracks that share their shocks count as fewer.
	const quartiles = 1.35 // their distance in a normal distribution
	sorted, count := slices.Clone(power), float64(len(s.tracks))
	scatter := (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / quartiles / quantile(sorted, 0.5)
	independent := min(max(1/(scatter*scatter), 1), count)
	// What lies near a harmonic of a known cycle is that cycle's change.
	for _, e := range append([]stored.Effect{s.Profile}, s.best.effects...) {
		for k := 1; e.Period > 0 && k <= (e.Terms+1)/2; k++ {
			at, near := int(float64(k*size)*s.Step/e.Period+0.5), min(3*size/steps, int(float64(size)*s.Step/e.Period/4))
			clear(power[min(max(at-near, 0), len(power)):min(at+near+1, len(power))])
		}
	}
	top := lowest + floats.MaxIdx(power[lowest:])
	if !(independent >= 1) || (distuv.Gamma{Alpha: independent, Beta: independent / count}).Survival(power[top])*float64(steps) > falseAlarms {
		return repetition(fft, power, steps), 0.5 / float64(steps)
	}
	at := float64(top)
	if top+1 < len(power) && power[top-1] < power[top] { // the vertex of a parabola
		at += (power[top-1] - power[top+1]) / (2 * (power[top-1] - 2*power[top] + power[top+1]))
	}
	return at / float64(size), 0.5 / float64(steps)
}

// repetition returns the frequency of a whole lag at which the errors clearly repeat, or 0. In a short series, a cycle
// that is no sine spreads its power so that no one peak stands out. All the tracks count as one, as they may share their shocks.
func repetition(fft *fourier.FFT, power []float64, steps int) (frequency float64) {
	const clearZ, highest = 4, 0.99 // by Fisher's transform of a correlation
	spectrum := lo.Map(power, func(p float64, _ int) complex128 { return complex(p, 0) })
	covariances, best := fft.Sequence(nil, spectrum), float64(clearZ)
	for lag := 2; lag*fewestFoundPeriods <= steps; lag++ {
		pairs := float64(steps - lag)
		correlation := min(covariances[lag]/covariances[0]*float64(steps)/pairs, highest)
		if z := math.Atanh(correlation) * math.Sqrt(pairs-3); z > best && covariances[lag] > covariances[lag-1] {
			best, frequency = z, 1/float64(lag)
		}
	}
	return frequency
}
