package paper

import (
	"cmp"
	"math"
	"slices"

	"condp/internal/autodiff"
	"condp/internal/ode"
	"condp/model/internal/attention"
	"condp/model/internal/flat"
	"condp/model/internal/network"
)

// latentClip bounds what the field sees, which keeps its solutions finite.
const latentClip = 10

// A stop asks for a lane's state some time after t₀. One lane's stops all have
// the same sign.
type stop struct {
	lane    int
	elapsed float64
}

// A tap is what one node of the solver's grid adds to a stop: its state and its
// rate, each with a weight.
type tap struct {
	node, lane, stop int
	state, rate      float64
}

// latentFlow solves (6) for a variant. It steps along an even grid from t₀, and
// interpolates between the nodes by Hermite's cubics. So a state is smooth in
// time, and the same whichever others are asked for (Proposition 1).
type latentFlow[T autodiff.Float] struct {
	batch ode.Batch[T]
	spans []ode.Span
	taps  []tap

	view              *network.View[T]
	layers            []network.Layer
	mixture           *autodiff.Pairs
	features, weights autodiff.Var // c(u), and the same below a row of ones
	node, nodeRate    autodiff.Var // the rate at a node serves the cubic and the next step
}

// Rate makes the flow its own solver's field.
func (f *latentFlow[T]) Rate(t *autodiff.Tape[T], _ []float64, z autodiff.Var) autodiff.Var {
	if z == f.node {
		return f.nodeRate
	}
	return t.Products(f.mixture, f.view.Apply(t.Stack(t.Clip(z, -latentClip, latentClip), f.features), f.layers...), f.weights)
}

// visit returns the rate at a node.
func (f *latentFlow[T]) visit(z autodiff.Var) autodiff.Var {
	f.node = autodiff.None
	f.nodeRate = f.Rate(f.view.Tape, nil, z)
	f.node = z
	return f.nodeRate
}

// next takes one step from the node that was visited last.
func (f *latentFlow[T]) next() autodiff.Var { return f.batch.Solve(f.view.Tape, f, f.node, f.spans) }

// plan readies the flow for controls u, and returns the stops' taps by node.
func (g *variantGraph[T]) plan(u autodiff.Var, stops []stop) []tap {
	f := &g.flow
	_, lanes := g.Shape(u)
	f.batch.Method, f.batch.Autonomous, f.view, f.layers, f.mixture = ode.RK4, true, &g.View, g.field, g.mixture
	f.features = g.Apply(u, g.control...)
	f.weights, f.spans, f.taps = attention.WithOne(g.Tape, f.features), flat.Resized(f.spans, lanes), f.taps[:0]
	clear(f.spans)
	for i, s := range stops {
		node, x := math.Modf(math.Abs(s.elapsed) / g.step)
		h := math.Copysign(g.step, s.elapsed)
		f.spans[s.lane] = ode.Span{To: h, Steps: 1}
		f.taps = append(f.taps, tap{int(node), s.lane, i, (1 + 2*x) * (1 - x) * (1 - x), h * x * (1 - x) * (1 - x)})
		if x > 0 {
			f.taps = append(f.taps, tap{int(node) + 1, s.lane, i, x * x * (3 - 2*x), h * x * x * (x - 1)})
		}
	}
	slices.SortFunc(f.taps, func(a, b tap) int { return cmp.Compare(a.node, b.node) })
	return f.taps
}

// evolve records the latent state at each stop.
func (g *variantGraph[T]) evolve(z, u autodiff.Var, stops []stop) autodiff.Var {
	if g.noODE {
		return g.jump(z, u, stops)
	}
	states, _ := g.Const(g.latent, len(stops))
	for node, taps := 0, g.plan(u, stops); ; node++ {
		rate, n := g.flow.visit(z), 0
		for n < len(taps) && taps[n].node == node {
			n++
		}
		if n > 0 {
			from, to := g.List(n), g.List(n)
			ofState, a := g.Const(g.latent, n)
			ofRate, b := g.Const(g.latent, n)
			for j, t := range taps[:n] {
				from[j], to[j] = t.lane, t.stop
				for i := range g.latent {
					a[i*n+j], b[i*n+j] = T(t.state), T(t.rate)
				}
			}
			states = g.Add(states, g.Scatter(g.AddMul(g.Mul(ofState, g.Gather(z, from)), ofRate, g.Gather(rate, from)), to, len(stops)))
		}
		taps = taps[n:]
		if len(taps) == 0 {
			return states
		}
		z = g.flow.next()
	}
}

// travel is evolve without derivatives, in memory that does not grow with the
// number of steps. It overwrites z.
func (g *variantGraph[T]) travel(z, u autodiff.Var, stops []stop) autodiff.Var {
	if g.noODE {
		return g.jump(z, u, stops)
	}
	_, lanes := g.Shape(z)
	states, values := g.Const(g.latent, len(stops))
	taps := g.plan(u, stops)
	for node, mark := 0, g.Mark(); ; node++ {
		state, rate := g.Value(z), g.Value(g.flow.visit(z))
		for ; len(taps) > 0 && taps[0].node == node; taps = taps[1:] {
			for i, t := 0, taps[0]; i < g.latent; i++ {
				values[i*len(stops)+t.stop] += T(t.state)*state[i*lanes+t.lane] + T(t.rate)*rate[i*lanes+t.lane]
			}
		}
		if len(taps) == 0 {
			return states
		}
		copy(state, g.Value(g.flow.next()))
		g.Rewind(mark)
	}
}

// jump records the states of a variant without an ODE: z₀ plus a network of z₀,
// u and the time.
func (g *variantGraph[T]) jump(z, u autodiff.Var, stops []stop) autodiff.Var {
	const timeRange = 6 // spreads the horizon over the units' kinks
	lanes := g.List(len(stops))
	clock, times := g.Const(1, len(stops))
	for i, s := range stops {
		lanes[i], times[i] = s.lane, T(timeRange*(s.elapsed/g.horizon-0.5))
	}
	z = g.Gather(z, lanes)
	return g.Add(z, g.Apply(g.Stack(z, g.Gather(u, lanes), clock), g.field...))
}
