package ude

import (
	"errors"
	"math"
	"slices"

	"condp/numerics/optim"
	"condp/numerics/random"
)

const (
	// searchWork is what a search may spend on further tries, in the flow's units.
	searchWork = 1.5e9
	// A search makes at most so many tries, and ends once so many agree on the best
	// score to within so many nats.
	maxTries, agreeingTries, agreement = 24, 3, 1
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
		if global[i] = m.axis(i).Start + stray; !m.axis(i).Bounded() {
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
	locals, agreeing, budget := f.place(sites), 0, f.work+searchWork*f.effort
	for try := 0; try == 0 || try < maxTries && (!finite(best.Loss) || try < tries && f.work < budget && agreeing < agreeingTries); try++ {
		b, level := f.newBelief(f.draw(key, try)), 0
		if len(f.networks) > 0 {
			f.warmUp(sites, b, key.At(try))
		} else if try%2 == 1 {
			level = len(drifts) - 1 // the drift could lead every try into the same trap
		}
		d := f.newDescent(b, level, true, len(sites), locals)
		for !d.Done && (try == 0 || !finite(best.Loss) || f.work < budget+searchWork*f.effort) {
			f.advance(d, f.survey(sites, d))
		}
		if try == 0 || d.Done && d.score() < best.score()-agreement {
			best, agreeing = d.point, 0
		}
		if d.Done && d.score() < best.score()+agreement {
			agreeing++
		}
	}
	return best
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
		if !finite(f.follow(&s.shots[r.IntN(len(s.shots))], starts, g, &unused)) {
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
