package condp

import (
	"fmt"
	"math"

	"condp/internal/autodiff"
	"condp/model/internal/network"
)

const (
	// contextSize is how many of the latest points the encoder reads, as in the paper.
	contextSize     = 30
	encoderWidth    = 32
	attentionLayers = 2
	frequencies     = 6 // of the temporal encoding; they halve from twice a mean gap's
	timeFeatures    = 3 // that every token has besides its backbone's
	// maxLogPrecision bounds the encoder's confidence, and so its gradients.
	maxLogPrecision = 10
)

// encoder is the context encoder, (3) to (5): it reads a trajectory's points and
// gives a Gaussian opinion of the control.
type encoder struct {
	first, end  int // its range in the weights
	controlSize int
	gap         float64 // the mean gap
	embedding   []network.Layer
	layers      []attentionLayer
	pooling     network.Layer // W_a
	head        []network.Layer
	hyper       *autodiff.Pairs // W_q^c + Σ ξ_k·H_k
	gate        autodiff.Pairs
	// TE(t_j − t_m) is TE(t_j) rotated by t_m. Rotating the queries one way and
	// the results back gives (4) without a key for every pair of points.
	rotate, unrotate autodiff.Pairs
}

type attentionLayer struct {
	query network.Slot // in the first layer, W_q^c above the hypernetwork's H_k
	key   network.Slot // W_kᵀ
	value network.Layer
}

// newEncoder lays the encoder out. A codeSize of zero leaves out the hypernetwork.
func newEncoder(l *network.Layout, tokenSize, codeSize, controlSize int, gap float64) encoder {
	const width, memory = encoderWidth, encoderWidth + 2*frequencies
	e := encoder{first: l.Size, controlSize: controlSize, gap: gap, hyper: autodiff.Mixture(codeSize+1, width)}
	e.embedding = []network.Layer{
		l.AddLayer("encoder.embedding.0", tokenSize+timeFeatures, 2*width, autodiff.SiLU, 1.5),
		l.AddLayer("encoder.embedding.1", 2*width, width, autodiff.SiLU, 1.5),
	}
	for i := range attentionLayers {
		name, queries := fmt.Sprint("encoder.attention.", i), width
		if i == 0 {
			queries *= codeSize + 1
		}
		e.layers = append(e.layers, attentionLayer{
			query: l.Add(name+".query", queries, width, 0.5/math.Sqrt(width)),
			key:   l.Add(name+".key", memory, width, 1.0/width),
			value: l.AddLayer(name+".value", memory, width, autodiff.SiLU, 0.5),
		})
	}
	e.pooling = l.AddLayer("encoder.pooling", width, width, autodiff.Tanh, 1)
	e.head = []network.Layer{
		l.AddLayer("encoder.head.0", width+1, 2*width, autodiff.SiLU, 1.5),
		l.AddLayer("encoder.head.1", 2*width, 2*controlSize, autodiff.Linear, 0.1),
	}
	e.end = l.Size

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

// An opinion is a Gaussian over each lane's control, with independent elements.
type opinion struct{ mean, precision autodiff.Var }

// encode records the opinion of contexts that are not empty, and their pooled
// summaries. code has a column for each, of zeros where it is withheld; it is
// None if the encoder has no hypernetwork.
func (g *recorder[T]) encode(e *encoder, contexts []context, code autodiff.Var) (o opinion, summary autodiff.Var) {
	lanes := len(contexts)
	starts := g.list(lanes + 1)
	for i, c := range contexts {
		starts[i+1] = starts[i] + len(c.times)
	}
	points, size := starts[lanes], e.embedding[0].Weight.Cols
	owners := g.list(points)
	h, tokens := g.Const(size, points)
	clock, phases := g.Const(1+3*frequencies, points)
	share, shares := g.Const(1, points)
	count, counts := g.Const(1, lanes)
	for lane, c := range contexts {
		counts[lane] = T(math.Log(float64(len(c.times))) - 1)
		for i, time := range c.times {
			at, token := starts[lane]+i, c.tokens[i*size:][:size]
			if i == 0 {
				token = c.opening[:size]
			}
			setLane(tokens, at, points, token)
			owners[at], shares[at], phases[at] = lane, 1/T(len(c.times)), 1
			sin, cos := math.Sincos((time - c.times[0]) / e.gap * 2 / (1 << (frequencies - 1)))
			for f := range frequencies {
				phases[(1+f)*points+at], phases[(1+frequencies+f)*points+at], phases[(1+2*frequencies+f)*points+at] = T(sin), T(cos), T(-sin)
				sin, cos = 2*sin*cos, cos*cos-sin*sin
			}
		}
	}

	h = g.Apply(h, e.embedding...)
	for i, layer := range e.layers {
		query := g.Dense(g.Var(layer.query), autodiff.None, h, autodiff.Linear)
		if i == 0 && code != autodiff.None {
			query = g.Products(e.hyper, query, g.Gather(withOne(g.Tape, code), owners))
		}
		query = g.Products(&e.rotate, g.Dense(g.Var(layer.key), autodiff.None, query, autodiff.Linear), clock)
		attended := g.Attend(query, g.Stack(h, g.Rows(clock, 1, 2*frequencies)), starts)
		h = g.Add(h, g.Apply(g.Products(&e.unrotate, attended, clock), layer.value))
	}

	shared := g.Products(&e.gate, h, share)
	focus := g.Gather(g.Apply(g.Scatter(shared, owners, lanes), e.pooling), owners)
	agreement := g.Dense(g.Filled(1, encoderWidth, T(1/math.Sqrt(encoderWidth))), autodiff.None, g.Mul(focus, h), autodiff.Tanh)
	summary = g.Scatter(g.Products(&e.gate, shared, g.Shift(agreement, 1)), owners, lanes)
	out := g.Apply(g.Stack(summary, count), e.head...)
	logPrecision := g.Scale(maxLogPrecision, g.Tanh(g.Scale(2.0/maxLogPrecision, g.Rows(out, e.controlSize, e.controlSize))))
	return opinion{g.Rows(out, 0, e.controlSize), g.Exp(logPrecision)}, summary
}

// fuse weighs two opinions by their precisions. It keeps b's mean to the last
// digit when b is far the surer.
func (g *recorder[T]) fuse(a, b opinion) opinion {
	precision := g.Add(a.precision, b.precision)
	return opinion{g.AddMul(b.mean, g.Sub(a.mean, b.mean), g.Mul(a.precision, g.Inverse(precision))), precision}
}

// crossEntropy records the summed negative log-density of controls under o, up
// to a constant. variance is their own uncertainty, or None.
func (g *recorder[T]) crossEntropy(o opinion, controls, variance autodiff.Var) autodiff.Var {
	miss := g.Sub(controls, o.mean)
	return g.Scale(0.5, g.Sum(g.Sub(g.Mul(g.AddMul(variance, miss, miss), o.precision), g.Log(o.precision))))
}
