// Package attention is the neural field's context encoder, with the units, the tokens and the tape that it
// works on. The paper's own models share those. Comments give the paper's equation numbers.
package attention

import (
	"fmt"
	"math"
	"math/rand/v2"

	"condp/internal/autodiff"
	"condp/model/internal/network"
)

const (
	// DefaultCodeSize leaves room beyond the two or three numbers by which
	// environments usually differ; directions that go unused cost little.
	DefaultCodeSize = 4
	// ContextSize is how many of the latest points the encoder reads, as in the paper.
	ContextSize = 30
	// Width is that of the hidden representations.
	Width           = 32
	attentionLayers = 2
	frequencies     = 6 // of the temporal encoding; they halve from twice a mean gap's
	timeFeatures    = 3 // that every token has besides its backbone's
	// maxLogPrecision bounds the encoder's confidence, and so its gradients.
	maxLogPrecision = 10
)

// Encoder is the context encoder, (3) to (5): it reads a trajectory's points and
// gives a Gaussian opinion of the control.
type Encoder struct {
	First, End  int // its range in the weights
	controlSize int
	gap         float64 // the mean gap
	embedding   []network.Layer
	Layers      []attentionLayer
	Pooling     network.Layer // W_a
	Head        []network.Layer
	hyper       *autodiff.Pairs // W_q^c + Σ ξ_k·H_k
	gate        autodiff.Pairs
	// TE(t_j − t_m) is TE(t_j) rotated by t_m. Rotating the queries one way and
	// the results back gives (4) without a key for every pair of points.
	rotate, unrotate autodiff.Pairs
}

type attentionLayer struct {
	Query network.Slot // in the first layer, W_q^c above the hypernetwork's H_k
	key   network.Slot // W_kᵀ
	value network.Layer
}

// New lays the encoder out. A codeSize of zero leaves out the hypernetwork.
func New(l *network.Layout, tokenSize, codeSize, controlSize int, gap float64) Encoder {
	const width, memory = Width, Width + 2*frequencies
	e := Encoder{First: l.Size, controlSize: controlSize, gap: gap, hyper: autodiff.Mixture(codeSize+1, width)}
	e.embedding = []network.Layer{
		l.AddLayer("encoder.embedding.0", tokenSize+timeFeatures, 2*width, autodiff.SiLU, 1.5),
		l.AddLayer("encoder.embedding.1", 2*width, width, autodiff.SiLU, 1.5),
	}
	for i := range attentionLayers {
		name, queries := fmt.Sprint("encoder.attention.", i), width
		if i == 0 {
			queries *= codeSize + 1
		}
		e.Layers = append(e.Layers, attentionLayer{
			Query: l.Add(name+".query", queries, width, 0.5/math.Sqrt(width)),
			key:   l.Add(name+".key", memory, width, 1.0/width),
			value: l.AddLayer(name+".value", memory, width, autodiff.SiLU, 0.5),
		})
	}
	e.Pooling = l.AddLayer("encoder.pooling", width, width, autodiff.Tanh, 1)
	e.Head = []network.Layer{
		l.AddLayer("encoder.head.0", width+1, 2*width, autodiff.SiLU, 1.5),
		l.AddLayer("encoder.head.1", 2*width, 2*controlSize, autodiff.Linear, 0.1),
	}
	e.End = l.Size

	// The rows of a clock are 1, and then sin, cos and −sin at each frequency.
	for i := range width {
		e.gate.Add(i, i, 0)
		e.rotate.Add(i, i, 0)
		e.unrotate.Add(i, i, 0)
	}
	for f := range frequencies {
		s, c := width+f, width+frequencies+f
		sin, cos, minusSin := 1+f, 1+frequencies+f, 1+2*frequencies+f
		for _, term := range [][3]int{{s, s, cos}, {s, c, sin}, {c, s, minusSin}, {c, c, cos}} {
			e.rotate.Add(term[0], term[1], term[2])
			e.unrotate.Add(term[1], term[0], term[2])
		}
	}
	return e
}

// An Opinion is a Gaussian over each lane's control, with independent elements.
type Opinion struct{ Mean, Precision autodiff.Var }

// Encode records the opinion of contexts that are not empty, and their pooled
// summaries. code has a column for each, of zeros where it is withheld; it is
// None if the encoder has no hypernetwork.
func (g *Recorder[T]) Encode(e *Encoder, contexts []Context, code autodiff.Var) (o Opinion, summary autodiff.Var) {
	lanes := len(contexts)
	starts := g.List(lanes + 1)
	for i, c := range contexts {
		starts[i+1] = starts[i] + len(c.Times)
	}
	points, size := starts[lanes], e.embedding[0].Weight.Cols
	owners := g.List(points)
	h, tokens := g.Const(size, points)
	clock, phases := g.Const(1+3*frequencies, points)
	share, shares := g.Const(1, points)
	count, counts := g.Const(1, lanes)
	for lane, c := range contexts {
		counts[lane] = T(math.Log(float64(len(c.Times))) - 1)
		for i, time := range c.Times {
			at, token := starts[lane]+i, c.tokens[i*size:][:size]
			if i == 0 {
				token = c.opening[:size]
			}
			SetLane(tokens, at, points, token)
			owners[at], shares[at], phases[at] = lane, 1/T(len(c.Times)), 1
			sin, cos := math.Sincos((time - c.Times[0]) / e.gap * 2 / (1 << (frequencies - 1)))
			for f := range frequencies {
				phases[(1+f)*points+at], phases[(1+frequencies+f)*points+at], phases[(1+2*frequencies+f)*points+at] = T(sin), T(cos), T(-sin)
				sin, cos = 2*sin*cos, cos*cos-sin*sin
			}
		}
	}

	h = g.Apply(h, e.embedding...)
	for i, layer := range e.Layers {
		query := g.Dense(g.Var(layer.Query), autodiff.None, h, autodiff.Linear)
		if i == 0 && code != autodiff.None {
			query = g.Products(e.hyper, query, g.Gather(WithOne(g.Tape, code), owners))
		}
		query = g.Products(&e.rotate, g.Dense(g.Var(layer.key), autodiff.None, query, autodiff.Linear), clock)
		attended := g.Attend(query, g.Stack(h, g.Rows(clock, 1, 2*frequencies)), starts)
		h = g.Add(h, g.Apply(g.Products(&e.unrotate, attended, clock), layer.value))
	}

	shared := g.Products(&e.gate, h, share)
	focus := g.Gather(g.Apply(g.Scatter(shared, owners, lanes), e.Pooling), owners)
	agreement := g.Dense(g.Filled(1, Width, T(1/math.Sqrt(Width))), autodiff.None, g.Mul(focus, h), autodiff.Tanh)
	summary = g.Scatter(g.Products(&e.gate, shared, g.Shift(agreement, 1)), owners, lanes)
	out := g.Apply(g.Stack(summary, count), e.Head...)
	logPrecision := g.Scale(maxLogPrecision, g.Tanh(g.Scale(2.0/maxLogPrecision, g.Rows(out, e.controlSize, e.controlSize))))
	return Opinion{g.Rows(out, 0, e.controlSize), g.Exp(logPrecision)}, summary
}

// Fuse weighs two opinions by their precisions. It keeps b's mean to the last
// digit when b is far the surer.
func (g *Recorder[T]) Fuse(a, b Opinion) Opinion {
	precision := g.Add(a.Precision, b.Precision)
	return Opinion{g.AddMul(b.Mean, g.Sub(a.Mean, b.Mean), g.Mul(a.Precision, g.Inverse(precision))), precision}
}

// CrossEntropy records the summed negative log-density of controls under o, up
// to a constant. variance is their own uncertainty, or None.
func (g *Recorder[T]) CrossEntropy(o Opinion, controls, variance autodiff.Var) autodiff.Var {
	miss := g.Sub(controls, o.Mean)
	return g.Scale(0.5, g.Sum(g.Sub(g.Mul(g.AddMul(variance, miss, miss), o.Precision), g.Log(o.Precision))))
}

// DrawControl records a sample of the posterior, and the summed KL divergence of
// the posterior from the prior.
func (g *Recorder[T]) DrawControl(prior, posterior Opinion, r *rand.Rand) (u, divergence autodiff.Var) {
	logPrecision := g.Log(posterior.Precision)
	u = g.Draw(posterior.Mean, g.Exp(g.Scale(-0.5, logPrecision)), r)
	return u, g.Add(g.CrossEntropy(prior, posterior.Mean, g.Inverse(posterior.Precision)), g.Scale(0.5, g.Sum(g.Shift(logPrecision, -1))))
}
