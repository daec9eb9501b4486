package ude

import (
	"errors"
	"math"
	"slices"

	"condp/numerics/kernels"
	"condp/numerics/optim"
	"condp/numerics/random"
)

const (
	// searchWork is what a search may spend on further tries, in the flow's units.
	searchWork = 1.5e9
	// A search makes at most so many tries, and ends once so many agree on the best
	// score to within so many nats. A fit with drift may be a trap that all tries share.
	maxTries, agreeingTries, agreement = 48, 4, 1
	// maxNetworkTries is lower, as networks never agree, and differ little.
	maxNetworkTries = 3
	// trySpread is that of the logarithms of a try's parameters about their first guesses.
	trySpread = 1.2
	// Adam warms a network up with so many steps, at this peak rate.
	adamSteps, adamRate = 100, 0.03
)

var errUnsolvable = errors.New("the equations cannot be solved from any starting values that were tried: they blow up, are not finite, or are too stiff\n" +
	"Give the parameters starting values or bounds, as in: parameter k = 0.1 in [0, inf]")

// draw returns the global unknowns that a try starts from. The first try has each
// parameter's first guess, and the later ones stray from those.
func (m *ude) draw(key random.Key, try int) []float64 {
	const flipShare, firstFlip = 0.25, 4 // most parameters are written so as to be positive
	global, r := make([]float64, m.globals), key.At(try).Rand()
	for i, k := range m.order {
		stray := trySpread * r.NormFloat64()
		given := !math.IsNaN(m.Parameters[k].Start)
		switch {
		case try == 0 && given:
			stray = 0
		case try == 0:
			stray /= 10 // only enough to tell like parameters apart
		}
		if global[i] = m.axis(i).Start + stray; !m.axis(i).Bounded() && m.axis(i).Start != 0 {
			if global[i] = m.axis(i).Start * math.Exp(stray); try >= firstFlip && !given && r.Float64() < flipShare {
				global[i] = -global[i]
			}
		}
	}
	for _, n := range m.networks {
		n.draw(global, r)
	}
	return global
}

// place gives each site its place among the local unknowns, and returns their number.
func (m *ude) place(sites []site) (locals int) {
	for i := range sites {
		sites[i].at, locals = locals, locals+m.localSize(len(sites[i].shots))
	}
	return locals
}

// search fits some sites from several starts, and returns the best fit. Its loss
// is infinite if there was none.
func (f *filter) search(sites []site, key random.Key) point {
	tries := maxTries
	if len(f.networks) > 0 {
		tries = maxNetworkTries
	}
	var best point
	locals, agreeing, budget, allowance := f.place(sites), 0, f.work+searchWork*f.effort, math.Inf(1)
	for try := 0; try == 0 || try < maxTries && (!kernels.Finite(best.Loss) || try < tries && f.work < budget && agreeing < agreeingTries); try++ {
		before := f.work
		d := f.try(sites, locals, key, try, before+allowance)
		if try == 0 || d.Done && d.score() < best.score()-agreement {
			best, agreeing = d.point, 0
		}
		if d.Done && d.drift == 0 && d.score() < best.score()+agreement {
			agreeing++
		}
		// A try that strays into stiff equations could cost more than all the others.
		if kernels.Finite(best.Loss) && !kernels.Finite(allowance) {
			allowance, f.stepsInGap = max(2*(f.work-before), searchWork*f.effort/8), stepsInGap/5
		}
	}
	f.stepsInGap = stepsInGap
	return best
}

// try descends from a numbered start, until it is done or the work reaches a limit.
// The tries take turns at three ways in, as each has traps of its own.
func (f *filter) try(sites []site, locals int, key random.Key, number int, limit float64) *descent {
	b, level := f.newBelief(f.draw(key, number)), 0
	switch {
	case len(f.networks) > 0:
		f.warmUp(sites, b, key.At(number))
	case number%3 == 1:
		level = len(drifts) - 1
	case number%3 == 2:
		b, level = f.growHorizon(sites, b, limit), len(drifts)-1
	}
	d := f.newDescent(b, level, true, len(sites), locals)
	for !d.Done && f.work < limit {
		f.advance(d, f.survey(sites, d))
	}
	return d
}

// growHorizon fits ever longer beginnings of the shots, with no drift. Over a short
// time even a frequency in t, which no restart corrects, has one wide minimum.
func (f *filter) growHorizon(sites []site, b belief, limit float64) belief {
	const shortest, fewestPoints = 16, 6 // the first horizon is that part of a shot
	for part := shortest; part > 1; part /= 2 {
		short, cut := slices.Clone(sites), false
		for i := range short {
			short[i].shots = slices.Clone(short[i].shots)
			for k, s := range short[i].shots {
				if points := len(s.Times) / part; points >= fewestPoints {
					short[i].shots[k].Trajectory, cut = s.Slice(0, points), true
				}
			}
		}
		if !cut {
			continue
		}
		d := f.newDescent(b, len(drifts)-1, true, 1, f.place(short)) // as one site, they stay pooled
		for !d.Done && d.Iteration < f.iterations(false) && f.work < limit {
			f.advance(d, f.survey(short, d))
		}
		if kernels.Finite(d.Loss) {
			b.global = d.global
		}
	}
	return b
}

// warmUp takes Adam's steps on single shots, restarted at each measurement.
func (f *filter) warmUp(sites []site, b belief, key random.Key) {
	b.drift = drifts[0]
	f.setNoise(b.noise)
	// Only the move is kept in float32.
	start, move, gradient := slices.Clone(b.global), make([]float32, f.globals), make([]float32, f.globals)
	rates, decays := slices.Repeat([]float32{1}, f.globals), make([]float32, f.globals)
	adam, r, steps := optim.NewAdamW(f.globals), key.With("adam").Rand(), int(adamSteps*f.effort)
	g, starts, unused := newGram(len(f.free)+f.globals), make([]float64, len(f.free)), f.newMisfit()
	for step := range steps {
		s := &sites[r.IntN(len(sites))]
		s.forgetGains()
		clear(g.data)
		f.setUnknowns(b.global, b.global)
		if !kernels.Finite(f.follow(&s.shots[r.IntN(len(s.shots))], starts, g, &unused)) {
			continue
		}
		for i := range gradient {
			row := g.row(len(f.free) + i)
			gradient[i] = float32(row[len(row)-1])
		}
		adam.Step(move, gradient, rates, decays, adamRate*optim.WarmCosine((float64(step)+0.5)/float64(steps)))
		for i, v := range move {
			b.global[i] = start[i] + float64(v)
		}
	}
}
