package ude

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/samber/lo"

	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/nlme"
	"condp/model/internal/timeline"
	"condp/numerics/random"
)

// wholeShare is by how much a context's share of its code's precision may differ from 1, for it to count as all the data.
const wholeShare = 0.1

// forecastMoves returns those of [predictor.movesOf] for an outlook, and the share of its code's precision that the context and the
// prior account for, as the mean of a diagonal. Any rest is from other data, which have the code follow the shared coordinates too.
// They are taken to do so as the context does, and as far as that says nothing, by [predictor.tradeOffs]. That is left
// out if it moves the code by less than so many of its own standard deviations.
func (p *predictor) forecastMoves(o outlook, fixed dense.Matrix, least float64) (moves dense.Matrix, share float64) {
	prior := p.population(&p.fit, p.own)
	moves = p.movesOf(o.view, o.code, prior, 1, fixed)
	seen, covariance := dense.Clone(prior.Precision), dense.Inverse(o.code.Precision)
	dense.Add(seen, 1/p.dependence, o.view.Curvature.Block(0, 0, p.own, p.own))
	shares := dense.Mul(covariance, seen)
	for i := range p.own {
		share += shares.Row(i)[i] / float64(p.own)
	}
	if share >= 1-wholeShare || p.own == 0 || p.own == p.globals {
		return moves, share
	}
	_, slopes := nlme.Following(o.view.Curvature, scaled(prior, p.dependence).Precision)
	shared := p.tradeOffs(o, fixed.Block(p.own, 0, fixed.Rows-p.own, p.globals), covariance) // as the first rows move the typical values alone
	byCode, change := moves.Block(2*p.own, 0, shared.Rows, p.own), dense.Mul(shared, dense.T(slopes))
	dense.Add(change, -1, byCode)
	if dense.Dot(dense.Mul(change, o.code.Precision).Data, change.Data) > least*least {
		dense.Add(byCode, 1, change)
	}
	return moves, share
}

// tradeOffs returns some moves of the shared coordinates, with a code following as its data would have it, though those are not at hand.
// The fit's precision tells how the typical values follow, which would do for a logarithm. But in b·nn(), twice the typical b must move
// twice as far. So where the typical values make up for a move w in the law itself, the code gains the least-squares solution δ of
//
//	J(code)·(w + δ) = J(typical)·w,
//
// where J has the slopes of the rates and the channels at some states. Only the part of w that goes with the typical values' move
// counts, and only as far as that exceeds the code's covariance, since those states may lie where no data were.
//
// A network that sees a covariate can also trade off against one environment alone. So if the code could still make up
// for most of what the moves do to the law, it does. A hidden state rules that out, as a move may only change its scale.
func (p *predictor) tradeOffs(o outlook, shared, covariance dense.Matrix) dense.Matrix {
	const madeUp = 0.25 // the most that is left of the squared effect
	const ridge = 1e-6  // for coordinates that move none of those, or only together
	pulls := dense.Mul(shared.Block(0, p.own, shared.Rows, p.globals-p.own), p.fit.Precision.Block(p.own, 0, p.globals-p.own, p.own))
	typical := dense.Mul(pulls, dense.Inverse(dense.Clone(p.fit.Precision.Block(0, 0, p.own, p.own))))
	dense.Rescale(typical.Data, -1)
	shared = dense.Clone(shared)
	for j := range shared.Rows { // The prior that bounds a draw holds the typical values back, but no environment's data.
		copy(shared.Row(j), typical.Row(j))
	}
	gram := dense.Clone(covariance)
	dense.AddGram(gram, typical)
	directions := dense.Mul(dense.Inverse(gram), dense.TMul(typical, shared)) // the regression of w on each typical value's move

	usual, here := p.lawSlopes(p.fixed, o.covariates), p.lawSlopes(p.coordinates(o.code.Mean), o.covariates)
	byCode := here.Block(0, 0, here.Rows, p.own)
	normal := dense.TMul(byCode, byCode)
	for i := range p.own {
		normal.Row(i)[i] += ridge*normal.Row(i)[i] + math.SmallestNonzeroFloat32
	}
	inverse, gains := dense.Inverse(normal), dense.New(p.own, p.own)
	for k := range p.own {
		w := directions.Row(k)
		left, alone := dense.MulVec(usual, w), dense.MulVec(usual.Block(0, 0, usual.Rows, p.own), w[:p.own])
		gain := dense.MulVec(inverse, dense.TMulVec(byCode, dense.Moved(left, -1, dense.MulVec(here, w))))
		if dense.Dot(left, left) < madeUp*dense.Dot(alone, alone) && !math.IsNaN(dense.Dot(gain, gain)) {
			copy(gains.Row(k), gain)
		}
	}
	dense.Add(shared.Block(0, 0, shared.Rows, p.own), 1, dense.Mul(typical, gains))
	if slices.ContainsFunc(lo.Range(len(p.States)), func(state int) bool { return p.Channel(state) < 0 }) {
		return shared
	}
	effects := dense.Mul(shared, dense.T(here))
	pulls = dense.Mul(effects, byCode)
	excess := dense.Mul(pulls, inverse)
	if dense.Dot(excess.Data, pulls.Data) > (1-madeUp)*dense.Dot(effects.Data, effects.Data) {
		dense.Add(shared.Block(0, 0, shared.Rows, p.own), -1, excess)
	}
	return shared
}

// lawSlopes returns those of the rates and the channels by some coordinates. It has rows for each of a few states, inputs
// and times like the training's, which are always the same.
func (p *predictor) lawSlopes(x, covariates []float64) dense.Matrix {
	const probes = 16
	if p.probe == nil {
		p.probe = p.newSystem()
	}
	s, n, r := p.probe, len(p.States), random.NewKey(0, "probes").Rand()
	slopes := dense.New(probes*(n+len(p.Channels)), p.globals)
	z, rates, jacobian, inputs := make([]float64, n), make([]float64, n), make([]float64, n*n), make([]float64, len(p.Inputs))
	s.Set(x)
	s.Begin(&timeline.Timeline{Covariates: covariates, Inputs: [][]float64{inputs}}, z, dense.New(n, 0))
	for k := range probes {
		for i := range z {
			z[i] = 2 * r.Float64() // for a hidden one, whose size is 1
			if c := p.Channel(i); c >= 0 {
				z[i] = within(p.data.Channels[c], r)
				if p.logged[c] {
					z[i] = math.Exp(z[i])
				}
				z[i] /= p.Sizes[i]
			}
		}
		for j := range inputs {
			inputs[j] = within(p.data.Inputs[j], r)
		}
		s.Hold(inputs)
		time, first := within(p.data.Times, r), k*(n+len(p.Channels))
		byRate := slopes.Block(first, 0, n, p.globals)
		s.Rates(rates, jacobian, z, time, byRate)
		for i := range n {
			dense.Rescale(byRate.Row(i), p.units.Time)
		}
		for c := range p.Channels {
			s.Observe(c, z, time, rates, slopes.Row(first+n+c))
		}
	}
	return slopes
}

// within draws a value in the range of some, and at most a standard deviation from their mean.
func within(values model.Moments, r *rand.Rand) float64 {
	return min(max(values.Mean+values.SD()*(2*r.Float64()-1), values.Min), values.Max)
}
