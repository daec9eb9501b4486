package paper

import (
	"fmt"
	"math"

	"condp/internal/autodiff"
	"condp/model/internal/attention"
	"condp/model/internal/flat"
	"condp/model/internal/network"
)

const (
	// attentionLayers counts (3) and one layer of (4).
	attentionLayers = 2
	// Each layer adds to the state itself, so all are as wide as that. A small state is padded with zeros to leastWidth.
	leastWidth = 16
)

// An encoder is (3) to (5) as they are printed.
type encoder struct {
	width   int
	layers  []struct{ query, key, value network.Slot }
	pooling network.Slot    // W_a
	head    []network.Layer // enc_φu
	hyper   *autodiff.Pairs // W_q^c + Σ ξ_k·H_k
	scale   autodiff.Pairs  // multiplies each row by one number for each lane
}

func newEncoder(l *network.Layout, width, codeSize int, head func(in int) []network.Layer) *encoder {
	e, spread := &encoder{width: width, hyper: autodiff.Mixture(codeSize+1, width)}, 0.5/math.Sqrt(float64(width))
	for i := range attentionLayers {
		name, queries := fmt.Sprint("encoder.attention.", i), width
		if i == 0 {
			queries *= codeSize + 1
		}
		e.layers = append(e.layers, struct{ query, key, value network.Slot }{
			l.Add(name+".query", queries, width, spread), l.Add(name+".key", width, width, spread), l.Add(name+".value", width, width, spread/2),
		})
	}
	e.pooling, e.head = l.Add("encoder.pooling", width, width, 2*spread), head(width)
	for i := range width {
		e.scale.Add(i, i, 0)
	}
	return e
}

// temporalEncoding records TE of some times: sines and cosines in turn, at frequencies that fall from 1 towards 1/10000.
func (g *variantGraph[T]) temporalEncoding(times []float64) autodiff.Var {
	d := g.printed.width
	v, values := g.Const(d, len(times))
	for i := 0; i < d; i += 2 {
		frequency := math.Pow(10000, -float64(i)/float64(d))
		for lane, t := range times {
			sin, cos := math.Sincos(t * frequency)
			values[i*len(times)+lane] = T(sin)
			if i+1 < d {
				values[(i+1)*len(times)+lane] = T(cos)
			}
		}
	}
	return v
}

// state returns x at a point of a split. That of a field is too large to attend to, so its statistics stand for it.
func (m *variant) state(s split, point int) []float32 {
	if m.Space.IsField() {
		return s.Token(point)
	}
	return m.At(s.track, point)
}

// encodePrinted records the opinion of a stretch of each split. code is None if the variant has none.
func (g *variantGraph[T]) encodePrinted(splits []split, stretch func(split) (from, to int), code autodiff.Var) attention.Opinion {
	e := g.printed
	var owners, sources, sinks []int // of each point; and j and m of each pair of points
	var times, delays, shares []float64
	var states [][]float32
	for lane, s := range splits {
		from, to := stretch(s)
		from = max(from, to-attention.ContextSize)
		first := len(owners) - from
		for m := from; m < to; m++ {
			owners, states = append(owners, lane), append(states, g.state(s, m))
			times, shares = append(times, s.Times[m]-s.Times[s.t0]), append(shares, 1/float64(to-from))
			for j := from; j < to; j++ {
				if j != m {
					sources, sinks, delays = append(sources, first+j), append(sinks, first+m), append(delays, s.Times[j]-s.Times[m])
				}
			}
		}
	}
	points := len(owners)
	h, x := g.Const(e.width, points)
	share, means := g.Const(1, points)
	for at, state := range states {
		means[at] = T(shares[at])
		for i, v := range state {
			if !flat.Missing(v) {
				x[i*points+at] = T(v)
			}
		}
	}
	product := func(w network.Slot, x autodiff.Var) autodiff.Var {
		return g.Dense(g.Var(w), autodiff.None, x, autodiff.Linear)
	}
	dot := func(a, b autodiff.Var, factor float64) autodiff.Var {
		return g.Dense(g.Filled(1, e.width, T(factor)), autodiff.None, g.Mul(a, b), autodiff.Linear)
	}
	mean := func(v autodiff.Var) autodiff.Var {
		return g.Scatter(g.Products(&e.scale, v, share), owners, len(splits))
	}

	if sources != nil {
		delay := g.temporalEncoding(delays)
		for i, layer := range e.layers {
			query := product(layer.query, h)
			if i == 0 && code != autodiff.None {
				query = g.Products(e.hyper, query, g.Gather(attention.WithOne(g.Tape, code), owners))
			}
			delayed := g.Add(g.Gather(h, sources), delay)
			scores := dot(product(layer.key, delayed), g.Gather(query, sinks), 1/math.Sqrt(float64(e.width)))
			h = g.Add(h, g.Tanh(g.Scatter(g.Products(&e.scale, product(layer.value, delayed), scores), sinks, points)))
		}
	}
	h = g.Add(h, g.temporalEncoding(times))
	focus := g.Gather(g.Tanh(product(e.pooling, mean(h))), owners)
	u := g.split(g.Apply(mean(g.Tanh(g.Products(&e.scale, h, dot(focus, h, 1)))), e.head...), g.controlSize, T(math.Log(controlSD)))
	return attention.Opinion{Mean: u.mean, Precision: g.Exp(g.Scale(-2, u.logSD))}
}
