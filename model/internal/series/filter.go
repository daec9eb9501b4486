package series

import (
	"math"

	"condp/model/internal/dense"
	"condp/model/internal/stored"
)

const (
	// diffuse is the variance of a level that is unknown, in units of the series' own.
	diffuse = 1e4
	// A value is wild beyond wildZ deviations, or beyond runZ if it follows a wild one on the same side.
	wildZ, runZ = 4, 2.5
	// shiftRun wild values in a row are a shift of the level.
	shiftRun = 3
	// The count of wild values keeps wildRetention of itself at each value. From mostWildness on, they are no slips.
	wildRetention, mostWildness = 0.95, 3
	// A series is intermittent if this share of its recent values are zeros. Its variance shows in few of them, and so rests on spikyMemory.
	intermittent, spikyMemory = 0.15, 300
	// calmRun values in a row within calmZ deviations have a chance of 10⁻⁹, so the variance is then cut by calmCut.
	calmZ, calmRun, calmCut = 0.1, 8, 10
	// rounding is the least deviation, as a share of the value.
	rounding = 1e-12
	// A score is the log density of Student's t with tails degrees of freedom. A value that has no transform costs missCost.
	tails, missCost = 7, 3
	// A filter remembers two to this power of its moves: about as many as there are lengths of up to five years in months.
	moveBits = 8
)

// A point is a time of one channel, with any value.
type point struct {
	time, value float64
	steps       float64 // since the value before
	regressors  []float64
	slot        int  // of the profile
	spiky       bool // the series is intermittent
	repeated    bool // the value is the same as the one before
}

// A filter runs a structural model over a past, which is laid out as [stored.FilterStates] says, but with the whole covariance.
type filter struct {
	stored.Filter
	prior     *stored.Prior
	wander    []float64 // of each regressor's coefficient
	periods   []float64 // of the cycles, in steps
	slots     int       // of the profile
	slotSteps float64   // its period

	moves         [1 << moveBits]move // the latest, by a hash of their steps
	room          []float64
	design, cross []float64 // what a measurement weighs the states by, and its covariance with them
}

func newFilter(b *stored.Bank, own stored.Filter) *filter {
	n := fixed + terms(b.Effects)
	f := &filter{Filter: own, prior: &b.Priors[own.Prior], room: make([]float64, 2*n), design: make([]float64, n), cross: make([]float64, n)}
	f.slots, f.slotSteps = b.Profile.Terms, b.Profile.Period/b.Step
	for i, e := range b.Effects {
		for range e.Terms {
			f.wander = append(f.wander, own.Wander[i]*f.prior.Wander[len(f.wander)])
		}
		if e.Period > 0 {
			f.periods = append(f.periods, e.Period/b.Step)
		}
	}
	return f
}

// size returns the length of a past.
func (f *filter) size() int {
	return stored.FilterStates + len(f.design)*(1+len(f.design)) + 2*f.slots
}

// storedParts returns those of a past, in their order.
func (f *filter) storedParts(past []float64) [][]float64 {
	b, parts := f.belief(past), [][]float64{past[:stored.FilterStates+len(f.design)]}
	for i := range b.mean {
		parts = append(parts, b.row(i))
	}
	return append(parts, past[f.size()-2*f.slots:f.size()])
}

// slot returns the mean and the variance of one, in place.
func (f *filter) slot(past []float64, i int) *[2]float64 {
	return (*[2]float64)(past[f.size()-2*(f.slots-i):])
}

// profile returns the mean and the variance of a point's slot, which are zero if there are none.
func (f *filter) profile(past []float64, p point) (mean, variance float64) {
	if f.slots == 0 {
		return 0, 0
	}
	slot := f.slot(past, p.slot)
	return slot[0], slot[1] + f.Slot*f.SlotWander*math.Ceil(p.steps/f.slotSteps)
}

func (f *filter) belief(past []float64) belief {
	n := len(f.design)
	return belief{past[stored.FilterStates:][:n], past[stored.FilterStates+n:][:n*n]}
}

func started(past []float64) bool { return past[stored.FilterWeight] > 0 }

func (f *filter) move(steps float64) *move {
	const fibonacci = 0x9e3779b97f4a7c15
	m := &f.moves[math.Float64bits(steps)*fibonacci>>(64-moveBits)]
	if m.steps != steps || m.slopeKept == 0 {
		*m = newMove(&f.Filter, steps)
	}
	return m
}

// transform returns a value as a filter sees it, if it can.
func transform(power, y float64) (x float64, ok bool) {
	switch power {
	case 0:
		return math.Log(y), y > 0
	case 1:
		return y, true
	}
	return math.Sqrt(y), y >= 0
}

// A guess is the forecast of a value, in the user's units.
type guess struct {
	mean, variance float64
	noise          float64 // the part of the variance that a measurement adds
}

// guess undoes the transform of a Gaussian state, whose variance is in units of the series' own.
func (f *filter) guess(past []float64, mean, state float64) guess {
	// A log-normal's moments rest on its far tail, which nothing vouches for, so their growth is bounded.
	const mostBias, mostLogVariance, mostLog = 1, 4, 300
	total := max(state, 0) + f.Noise
	v := total * variance(past)
	g := guess{mean: mean, variance: v}
	switch f.prior.Power {
	case 1:
	case 0:
		g.mean = math.Exp(min(max(mean, -mostLog), mostLog) + min(v, mostBias)/2)
		g.variance = g.mean * g.mean * math.Expm1(min(v, mostLogVariance))
	default:
		square := max(mean, 0) * max(mean, 0)
		g.mean, g.variance = square+v, 4*square*v+2*v*v
	}
	g.noise = g.variance * f.Noise / total
	return g
}

// variance returns the series' own, widened as Student's t is for resting on few values.
func variance(past []float64) float64 {
	return past[stored.FilterVariance] * (1 + 2/past[stored.FilterWeight])
}

// weigh sets the design to that of a measurement with some regressors.
func (f *filter) weigh(regressors []float64) {
	f.design[level], f.design[slope], f.design[transient], f.design[drift] = 1, 0, 1, 0
	copy(f.design[fixed:], regressors)
}

// project returns the mean and the variance of the states as the design weighs them, and sets cross.
func (f *filter) project(b belief) (mean, variance float64) {
	b.times(f.cross, f.design)
	return dense.Dot(f.design, b.mean), dense.Dot(f.design, f.cross)
}

// forecast returns the guess of a point that follows a past.
func (f *filter) forecast(past []float64, p point) guess {
	mean, state := f.moments(past, p)
	return f.guess(past, mean, state)
}

// moments returns the mean and the variance of the state at such a point, before any transform is undone.
func (f *filter) moments(past []float64, p point) (mean, state float64) {
	m := f.move(p.steps)
	f.weigh(p.regressors)
	m.pullBack(f.design)
	mean, state = f.project(f.belief(past))
	for j, h := range p.regressors {
		state += p.steps * f.wander[j] * h * h
	}
	offset, unsure := f.profile(past, p)
	return mean + offset, state + f.SlotNoise*unsure + m.level + m.transient
}

// begin sets a past to the prior, at about the level of a first value. A shape that
// is relative to the level is unknown along with it, and so follows what is learnt of that.
func (f *filter) begin(past []float64, first point) {
	const leastShare = 0.2 // of the level, that a value is taken to be
	p, b := f.prior, f.belief(past)
	past[stored.FilterWeight] = p.Weight
	past[stored.FilterVariance] = p.Variance * math.Pow(max(math.Abs(first.value)/p.Least, 1), p.Exponent)
	past[stored.FilterWildAge], past[stored.FilterWildAge2] = math.MaxFloat32, math.MaxFloat32
	b.row(slope)[0], b.row(transient)[0] = f.Slope*f.SlopeTime/2, f.Transient*f.TransientTime/2
	for i := range f.slots {
		f.slot(past, i)[1] = f.Slot
	}

	unknown := f.cross
	clear(unknown)
	unknown[level] = 1
	shape, n := b.mean[drift:], len(p.Mean)
	if p.Relative {
		shape = unknown[drift:]
	}
	driftSD, effectSD := math.Sqrt(f.DriftVariance), math.Sqrt(f.EffectVariance)
	for i, mean := range p.Mean {
		share, sd := f.EffectMean, effectSD
		if i == 0 {
			share, sd = f.DriftMean, driftSD
		}
		shape[i] = share * mean
		row := b.row(drift + i)
		dense.AddScaled(row, sd*effectSD, p.Covariance[i*n+i:][:n-i])
		row[0] = sd * sd * p.Covariance[i*n+i]
	}
	f.weigh(first.regressors)
	x, _ := transform(p.Power, first.value)
	dense.AddScaled(b.mean, (x-dense.Dot(f.design, b.mean))/max(dense.Dot(f.design, unknown), leastShare), unknown)
	b.mirror(len(b.mean))
	b.addOuter(diffuse, unknown, f.room)
}

// An outcome is what a filter made of a value.
type outcome struct {
	guess // from before it; zero if there was none
	// The innovation of the transformed value, and its variance in units of the series' own. That is zero if the value was not taken in.
	innovation, spread float64
	slip               bool
}

// take moves a past to a point, and takes its value in.
func (f *filter) take(past []float64, p point) outcome {
	x, ok := transform(f.prior.Power, p.value)
	switch {
	case started(past):
		f.advance(past, p.steps)
		return f.measure(past, p, x, ok, false)
	case ok:
		f.begin(past, p)
		return f.measure(past, p, x, ok, true)
	}
	return outcome{}
}

func (f *filter) advance(past []float64, steps float64) {
	f.belief(past).advance(f.move(steps), f.wander)
	past[stored.FilterWildAge] += steps
	past[stored.FilterWildAge2] += steps
}

// measure is the Kalman filter's update by the transformed value x, if that is ok. It leaves design and cross as they were used.
func (f *filter) measure(past []float64, p point, x float64, ok, first bool) (o outcome) {
	b := f.belief(past)
	f.weigh(p.regressors)
	mean, state := f.project(b)
	offset, unsure := f.profile(past, p)
	mean, state = mean+offset, state+f.SlotNoise*unsure
	innovation, spread := x-mean, max(state, 0)+f.Noise
	if !first {
		o.guess = f.guess(past, mean, state)
	}
	if !ok {
		return o
	}
	if !first {
		switch f.judge(past, p, x, innovation/math.Sqrt(spread)) {
		case slip:
			o.slip = true
			return o
		case shift:
			jump := min(innovation*innovation/past[stored.FilterVariance], diffuse) + diffuse
			b.row(level)[0] += jump
			f.cross[level] += jump
			spread += jump
		}
	}
	dense.AddScaled(b.mean, innovation/spread, f.cross)
	b.addOuter(-1/spread, f.cross, f.room)
	if f.slots > 0 {
		// A slot learns from the transient too, as much of that may recur (Taylor 2003).
		gain := unsure / (1 + unsure)
		*f.slot(past, p.slot) = [2]float64{offset + gain*(b.mean[transient]+innovation*(f.Noise+f.SlotNoise*unsure)/spread), gain}
	}
	o.innovation, o.spread = innovation, spread
	return o
}

// A verdict says how a value is taken in.
type verdict int

const (
	usual verdict = iota
	slip          // it is set aside
	shift         // the level moves to it
)

// judge learns the series' variance from a value's error, which is scaled to have that variance (West and Harrison 1997, section 10.8).
func (f *filter) judge(past []float64, p point, x, miss float64) (v verdict) {
	const fewValues = 6 // under about so many, the tails of Student's t are far wider than the normal's
	own, weight, run := past[stored.FilterVariance], past[stored.FilterWeight], past[stored.FilterRun]
	limit, square := float64(wildZ), miss*miss
	if run*miss > 0 {
		limit = runZ
	} else {
		run = 0
	}
	limit *= 1 + fewValues/(weight*weight) + 2/weight
	past[stored.FilterWildness] *= wildRetention
	bound := limit * limit * own
	run += math.Copysign(1, miss)
	switch {
	case square <= bound:
		run = 0
	case math.Abs(run) == shiftRun:
		v, run, square = shift, 0, own
		past[stored.FilterWildness] = max(past[stored.FilterWildness]-1, 0)
	default:
		if !p.spiky && past[stored.FilterWildness] < mostWildness && !f.recurs(past) {
			v, square = slip, bound
		}
		past[stored.FilterWildness]++
		past[stored.FilterWildAge], past[stored.FilterWildAge2] = 0, past[stored.FilterWildAge]
	}
	past[stored.FilterCalm]++
	if square > calmZ*calmZ*own || p.spiky || p.repeated {
		past[stored.FilterCalm] = 0
	} else if past[stored.FilterCalm] >= calmRun {
		own /= calmCut
	}
	weight++
	if p.spiky {
		weight = min(weight, max(f.Memory, spikyMemory))
	} else {
		weight = min(weight, f.Memory)
	}
	least := max(rounding*rounding*x*x, rounding*rounding*f.prior.Variance)
	past[stored.FilterVariance], past[stored.FilterWeight], past[stored.FilterRun] = max(own+(square-own)/weight, least), weight, run
	return v
}

// recurs reports whether there was a wild value a cycle ago. Another is then part of the cycle's shape.
func (f *filter) recurs(past []float64) bool {
	for _, period := range f.periods {
		if math.Abs(past[stored.FilterWildAge]-period) < 0.5 || math.Abs(past[stored.FilterWildAge2]-period) < 0.5 {
			return true
		}
	}
	return false
}

// score returns the log density of a value under a guess, but for a constant. That of an intermittent
// series is Gaussian, as long tails would reward a guess for ignoring the spikes.
func (g guess) score(p point) float64 {
	const mostSquare, mostSpike = 1e4, 200
	square := (p.value - g.mean) * (p.value - g.mean) / g.variance
	if p.spiky {
		return -(math.Log(g.variance) + min(square, mostSpike)) / 2
	}
	t := 1 + min(square, mostSquare)/(tails-2)
	t *= t
	t *= t
	return -math.Log(math.Sqrt(g.variance) * t) // t has the power (tails + 1)/2
}

// credit adds an outcome to a filter's score, which is relative to that of the plain filter.
func credit(past []float64, o outcome, p point, plain, retention float64) {
	gain := 0.0
	if o.variance > 0 {
		gain = o.score(p) - plain
	}
	if o.spread == 0 && !o.slip {
		gain = min(gain, 0) - missCost
	}
	past[stored.FilterScore] = retention*past[stored.FilterScore] + gain
}
