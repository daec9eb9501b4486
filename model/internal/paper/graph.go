package paper

import (
	"math"
	"math/rand/v2"

	"condp/internal/autodiff"
	"condp/model/internal/attention"
	"condp/model/internal/flat"
)

const (
	// The logarithms of the standard deviations of z₀ and of the decoder stay within
	// logSDRange of these. Samples that start out wide would drown the signal.
	startLogSD, decoderLogSD, logSDRange = -4, -2, 5
	// controlSD scales the encoder's standard deviation, for the same reason.
	controlSD = 0.1
)

// A variantGraph records a variant on a tape. It serves one goroutine.
type variantGraph[T autodiff.Float] struct {
	*variant
	attention.Recorder[T]
	flow     latentFlow[T]
	contexts []attention.Context
	stops    []stop
}

func newVariantGraph[T autodiff.Float](m *variant) *variantGraph[T] {
	return &variantGraph[T]{variant: m}
}

// A gaussian has independent elements, and a column for each lane.
type gaussian struct{ mean, logSD autodiff.Var }

// split reads a network's output as so many means, and then bounded logarithms
// of standard deviations.
func (g *variantGraph[T]) split(out autodiff.Var, means int, centre T) gaussian {
	rows, _ := g.Shape(out)
	bounded := g.Scale(logSDRange, g.Tanh(g.Scale(1.0/logSDRange, g.Rows(out, means, rows-means))))
	return gaussian{g.Rows(out, 0, means), g.Shift(bounded, centre)}
}

// encodeStarts records (2) at each split's t₀. A missing value is the latest
// earlier one, or the mean, and each channel comes with the share that is missing.
func (g *variantGraph[T]) encodeStarts(splits []split) gaussian {
	lanes, width, points := len(splits), g.Space.Width(), g.Space.Points()
	x, values := g.Const(width+g.Space.Channels, lanes)
	for lane, s := range splits {
		for i, v := range g.At(s.track, s.t0) {
			if flat.Missing(v) {
				values[(width+i/points)*lanes+lane] += 1 / T(points)
			}
			for k := s.t0 - 1; k >= 0 && flat.Missing(v); k-- {
				v = g.At(s.track, k)[i]
			}
			if !flat.Missing(v) {
				values[i*lanes+lane] = T(v)
			}
		}
	}
	return g.split(g.Apply(x, g.initial...), g.latent, startLogSD)
}

// encodeControls records (3) to (5), for a stretch of each split. code is None if the variant has none.
func (g *variantGraph[T]) encodeControls(splits []split, stretch func(split) (from, to int), code autodiff.Var) attention.Opinion {
	if g.printed != nil {
		return g.encodePrinted(splits, stretch, code)
	}
	g.contexts = flat.Resized(g.contexts, len(splits))
	for lane, s := range splits {
		g.contexts[lane] = s.Part(stretch(s))
	}
	o, _ := g.Encode(&g.encoder, g.contexts, code)
	return attention.Opinion{Mean: o.Mean, Precision: g.Scale(1/(controlSD*controlSD), o.Precision)}
}

// decode records (7). There is one standard deviation for each channel.
func (g *variantGraph[T]) decode(z autodiff.Var) gaussian {
	return g.split(g.Apply(z, g.decoder...), g.Space.Width(), decoderLogSD)
}

// elbo returns the negative of (8) for each split and channel, and adds its
// gradient to g.Grads and codeGrads, either of which may be nil. tie weighs the
// KL term. u is drawn given the context. That term is subtracted, as with its printed sign it would grow without bound.
func (g *variantGraph[T]) elbo(codeGrads, codes []T, splits []split, tie float64, r *rand.Rand) float64 {
	lanes := len(splits)
	envs, code := g.splitCodes(codes, splits)
	var u, divergence autodiff.Var
	if given := g.encodeControls(splits, split.context, code); g.printed != nil {
		u, divergence = g.DrawControl(g.encodeControls(splits, split.targets, code), given, r)
	} else {
		u, divergence = g.DrawControl(given, g.encodeControls(splits, split.around, code), r)
	}
	start := g.encodeStarts(splits)
	squares, counts, logSD := g.misfit(g.Draw(start.mean, g.Exp(start.logSD), r), u, splits)
	cost := g.Sum(g.AddMul(g.Mul(counts, logSD), g.Scale(0.5, squares), g.Exp(g.Scale(-2, logSD))))

	loss, share := g.Combine([]T{1, T(tie)}, cost, divergence), 1/float64(lanes*g.Space.Channels)
	if g.Grads != nil || codeGrads != nil {
		g.Grad(loss)[0] = T(share)
		g.Backward()
	}
	if codeGrads != nil && g.codeSize > 0 {
		g.AddCodeGrads(codeGrads, envs, code)
	}
	return share * float64(g.Value(loss)[0])
}

// squaredError returns the summed squared error of the splits' mean forecasts,
// and the number of its terms.
func (g *variantGraph[T]) squaredError(codes []T, splits []split) (sum, count float64) {
	_, code := g.splitCodes(codes, splits)
	squares, counts, _ := g.misfit(g.encodeStarts(splits).mean, g.encodeControls(splits, split.context, code).Mean, splits)
	return float64(g.Value(g.Sum(squares))[0]), math.Ceil(float64(g.Value(g.Sum(counts))[0]))
}

func (g *variantGraph[T]) splitCodes(codes []T, splits []split) (envs []int, code autodiff.Var) {
	if g.codeSize == 0 {
		return nil, autodiff.None
	}
	envs = g.List(len(splits))
	for lane, s := range splits {
		envs[lane] = s.env
	}
	return envs, g.Pick(codes, g.codeSize, envs)
}

// misfit records (6) and (7) at the splits' targets. Each result has a row for
// each channel and a column for each target. A grid's points count as one value
// together, or the KL term would vanish.
func (g *variantGraph[T]) misfit(z, u autodiff.Var, splits []split) (squares, counts, logSD autodiff.Var) {
	g.stops = g.stops[:0]
	for lane, s := range splits {
		for _, time := range s.Times[s.t0:s.end] {
			g.stops = append(g.stops, stop{lane, time - s.Times[s.t0]})
		}
	}
	n, points, column := len(g.stops), g.Space.Points(), 0
	target, targets := g.Const(g.Space.Width(), n)
	mask, masks := g.Const(g.Space.Width(), n)
	for _, s := range splits {
		for k := s.t0; k < s.end; k, column = k+1, column+1 {
			for i, v := range g.At(s.track, k) {
				if !flat.Missing(v) {
					targets[i*n+column], masks[i*n+column] = T(v), 1
				}
			}
		}
	}
	average, shares := g.Const(g.Space.Channels, g.Space.Width())
	for i := range g.Space.Width() {
		shares[i/points*g.Space.Width()+i] = 1 / T(points)
	}
	x := g.decode(g.evolve(z, u, g.stops))
	miss := g.Mul(mask, g.Sub(x.mean, target))
	return g.Dense(average, autodiff.None, g.Mul(miss, miss), autodiff.Linear), g.Dense(average, autodiff.None, mask, autodiff.Linear), x.logSD
}
