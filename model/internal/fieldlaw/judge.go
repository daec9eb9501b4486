package fieldlaw

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"condp/model"
	"condp/model/internal/stored"
	"condp/numerics/random"
)

// A law fits if, left to itself, it misses by little more than the noise. Beyond that it is allowed a share of the noise's
// variance, a share of the motion that no plot would show, and some times the variance that its uncertain start causes.
const ofNoise, unseen, ofSpread = 0.1, 0.005, 4

// An exam has the residuals of a law that was left to itself, over stretches as long as the system can be predicted.
type exam struct {
	failed    bool
	residuals []model.Trajectory
	marks     [][]mark // of each channel
	// For each channel, some predictions squared, and the squares of the noise that their residuals show.
	levels, noises [][]float64
}

// A mark is that of one channel at one snapshot.
type mark struct {
	model.Tally         // of the squared residuals
	spread      float64 // the variance that the start's uncertainty explains
	lead        float64
}

// examine runs the law from the filter's state until a few perturbed twins have strayed, and then from the state there.
func (t trial) examine() (e exam) {
	n := len(t.channels)
	e.marks, e.levels, e.noises = make([][]mark, n), make([][]float64, n), make([][]float64, n)
	for env, tracks := range t.envs {
		passes, cost := t.passes(env, t.values[env], nil, true)
		e.failed = e.failed || !(cost < math.Inf(1))
		if e.failed {
			return e
		}
		for i, track := range tracks {
			e.residuals = append(e.residuals, model.Trajectory{Times: track.Times[1:]})
			for origin := 0; origin < len(track.Times)-1 && !e.failed; {
				origin = t.stretch(&e, env, track, passes[i], origin)
			}
		}
	}
	return e
}

// stretch adds the marks of one, and returns the snapshot at which it ends.
func (t trial) stretch(e *exam, env int, track *track, p pass, origin int) int {
	// The first stretch is short, as its start is the noisiest. Twins have strayed when their variance has grown so many times.
	const twins, firstPart, grown, lost = 2, 5, 100, 0.2
	solver, basis, modes := t.space.NewSolver(t.law.at(t.values[env])), t.space.NewBasis(), t.space.Modes()
	states, r := [][]float64{slices.Clone(p.states[origin])}, random.NewKey(0, "twins").At(origin).Rand()
	for range twins {
		states = append(states, perturbed(states[0], p.variances[origin], r))
	}
	last := len(track.Times) - 1
	if origin == 0 && last >= 2*firstPart {
		last /= firstPart
	}
	spare, predicted := make([]float64, modes), make([]float64, t.points())
	spread := func(c int) (variance float64) {
		for _, twin := range states[1:] {
			basis.Synthesise(predicted, floats.SubTo(spare, twin[c*modes:][:modes], states[0][c*modes:][:modes]))
			variance += floats.Dot(predicted, predicted) / float64(twins*len(predicted))
		}
		return variance
	}
	var limits []float64
	for c, scale := range t.scales {
		limits = append(limits, min(max(grown*spread(c), ofNoise*scale.Noise*scale.Noise), square(lost*scale.Motion)))
	}
	for i := origin + 1; i <= last; i++ {
		for _, state := range states {
			// The filter's steps suit its own states, from which these have parted.
			if saved := slices.Clone(state); !solver.Cross(state, track.gap(i), p.steps[i-1]) {
				copy(state, saved)
				e.failed = e.failed || t.settle(solver, state, track.gap(i), 2*p.steps[i-1]) == 0
			}
		}
		strayed := e.failed
		for c := range t.channels {
			m := mark{spread: spread(c), lead: track.Times[i] - track.Times[origin]}
			basis.Synthesise(predicted, states[0][c*modes:][:modes])
			e.add(c, m, t.of(track.At(i), c), predicted)
			strayed = strayed || m.spread > limits[c]
		}
		if strayed {
			return i
		}
	}
	return last
}

func (e *exam) add(channel int, m mark, values, predicted []float64) {
	const kept = 256 // of a snapshot's points, to show how the noise grows
	residuals := floats.SubTo(make([]float64, len(values)), values, predicted)
	for p, r := range residuals {
		addSquare(&m.Tally, r)
		if step := r - residuals[max(p, 1)-1]; p > 0 && p%(len(values)/kept|1) == 0 && !math.IsNaN(step) {
			e.levels[channel], e.noises[channel] = append(e.levels[channel], predicted[p]*predicted[p-1]), append(e.noises[channel], step*step/2)
		}
	}
	own := &e.residuals[len(e.residuals)-1]
	own.Values = append(own.Values, residuals...)
	if m.Count > 0 {
		e.marks[channel] = append(e.marks[channel], m)
	}
}

// squares returns the tally of all a channel's squared residuals.
func (e exam) squares(channel int) (all model.Tally) {
	for _, m := range e.marks[channel] {
		all.Add(m.Tally)
	}
	return all
}

// chance returns by how much a channel's mean square may exceed its noise's by chance, as that is only estimated.
func (e exam) chance(channel int, noise float64) float64 {
	const errors, valuesForOne = 3, 4
	return errors * noise * noise * math.Sqrt(2*valuesForOne/e.squares(channel).Count)
}

// misfits returns the channels in which the law misses by more than so many times what is allowed.
func (e exam) misfits(scales []stored.FieldChannel, times float64) (channels []int) {
	for c, scale := range scales {
		var excess model.Tally
		noise, chance := scale.Noise*scale.Noise, e.chance(c, scale.Noise)
		for _, m := range e.marks[c] {
			allowed := ofNoise*noise + chance + square(unseen*scale.Motion) + ofSpread*m.spread
			excess.Add(model.Tally{Sum: m.Count * (m.Mean() - noise) / allowed, Count: m.Count})
		}
		if e.failed || excess.Count > 0 && !(excess.Mean() <= times) {
			channels = append(channels, c)
		}
	}
	return channels
}

// quietened returns the scales with the noise that the residuals show, where that is less. A rough field then no longer passes for noise.
func (f field) quietened(scales []stored.FieldChannel, e exam) []stored.FieldChannel {
	scales = slices.Clone(scales)
	for c := 0; c < len(scales) && !e.failed; c++ {
		const clearly = 0.9
		if noise := max(f.roughness(e.residuals, c), leastNoise*scales[c].Motion); noise < clearly*scales[c].Noise {
			scales[c].Noise = noise
		}
	}
	return scales
}

// calibrate sets what a law's bands need: how its noise grows with the value, and how far it strays beyond that noise.
func (e exam) calibrate(l *stored.FieldLaw) {
	var leads model.Tally
	for _, m := range slices.Concat(e.marks...) {
		addSquare(&leads, m.lead)
	}
	l.Reach = cmp.Or(math.Sqrt(leads.Sum/max(leads.Count, 1)), 1)
	for c := range l.Channels {
		own := &l.Channels[c]
		noise := own.Noise * own.Noise
		own.Additive, own.Misfit = own.Noise, own.Motion
		if e.failed || e.marks[c] == nil {
			continue
		}
		var excess, growth float64
		for _, m := range e.marks[c] {
			excess, growth = excess+m.Mean()-noise-m.spread-e.chance(c, own.Noise), growth+misfitGrowth(m.lead/l.Reach)
		}
		const uneven = 1.5 // as some environments and places have far more than the mean
		own.Misfit = uneven * math.Sqrt(max(excess, 0)/cmp.Or(growth, 1))
		// The floor under the additive part is for the error of this very line.
		const significant, floor = 8, 0.05
		levels, noises := e.levels[c], e.noises[c]
		if own.Noise > 2*leastNoise*own.Motion && stat.Correlation(levels, noises, nil)*math.Sqrt(float64(len(levels))) > significant {
			intercept, slope := stat.LinearRegression(levels, noises, nil, false)
			own.Additive, own.Proportional = max(math.Sqrt(max(intercept, 0)), floor*own.Noise), math.Sqrt(slope)
		}
	}
}

// misfitGrowth returns the variance of a law's misfit after some reaches, in that after one. A wrong term adds up
// steadily, a disturbance as a random walk, and an error in short waves soon levels off.
func misfitGrowth(reaches float64) float64 {
	return (math.Sqrt(reaches) + reaches + reaches*reaches) / 3
}
