package latent

import (
	"math"
	"slices"

	"condp/internal/autodiff"
	"condp/model/internal/network"
	"condp/model/internal/timeline"
)

const (
	// pace is how far a unit of the push moves the state in a step. Under it, Euler's step cannot overshoot the leak's rest.
	pace = 0.5
	// farthest bounds the states, and what the networks see of a standardised input or covariate.
	farthest = 12
	// innovationGain brings a typical innovation to about the size of a value.
	innovationGain = 3
	// The logarithm of the state's standard deviation stays within these.
	leastLogSD, mostLogSD = -7, 3
)

// A graph records the field on a tape, with a lane for each path. It serves one goroutine.
type graph[T autodiff.Float] struct {
	*Field
	network.View[T]
	paths  []path
	z, u   autodiff.Var
	gains  autodiff.Var // that the hypernetwork gives for u
	noises []float64    // the variance of each channel's
	// imagine, unless nil, may replace a value before the encoder takes it in.
	imagine func(lane int, e *timeline.Event, b belief)
	layers  map[*network.Layer][2]autodiff.Var
}

func newGraph[T autodiff.Float](f *Field) *graph[T] {
	return &graph[T]{Field: f, View: network.View[T]{Tape: new(autodiff.Tape[T])}, layers: map[*network.Layer][2]autodiff.Var{}}
}

// begin empties the tape. grads may be nil.
func (g *graph[T]) begin(weights, grads []T) {
	g.Reset()
	g.Weights, g.Grads, g.noises = weights, grads, g.noises[:0]
	for _, logSD := range weights[g.noise.Offset:g.noise.End()] {
		g.noises = append(g.noises, variance(float64(logSD)))
	}
	for _, l := range []*network.Layer{&g.start, &g.pooling, &g.hyper, &g.hidden, &g.push, &g.leak, &g.reader, &g.gate, &g.target, &g.decoder, &g.shortcut, &g.readout} {
		g.layers[l] = [2]autodiff.Var{g.Var(l.Weight), g.Var(l.Bias)}
	}
}

// open records the starts of some paths, under the codes that [graph.pool] or [graph.given] has recorded.
func (g *graph[T]) open(paths []path, codes autodiff.Var) {
	g.paths = paths
	resumed, values := g.Const(1, len(paths))
	for lane, p := range paths {
		if p.resumed || !g.Starts {
			values[lane] = 1
		}
	}
	g.split(g.apply(&g.start, g.withDrivers(0, false, codes, resumed)))
}

func (g *graph[T]) apply(l *network.Layer, x autodiff.Var) autodiff.Var {
	bound := g.layers[l]
	return g.Dense(bound[0], bound[1], x, l.Activation)
}

func (g *graph[T]) split(h autodiff.Var) {
	g.z, g.u = g.Rows(h, 0, g.States), g.Rows(h, g.States, g.Controls)
	g.gains = g.apply(&g.hyper, g.u)
}

// at returns a lane's tick number k, which does nothing past the end of its path.
func (g *graph[T]) at(lane, k int) *tick {
	if ticks := g.paths[lane].ticks; k < len(ticks) {
		return &ticks[k]
	}
	return &idle
}

var idle tick

// withDrivers stacks some values on the inputs, before or after tick k, and the covariates.
func (g *graph[T]) withDrivers(k int, after bool, values ...autodiff.Var) autodiff.Var {
	if g.drivers() == 0 {
		return g.Stack(values...)
	}
	lanes := len(g.paths)
	v, drivers := g.Const(g.drivers(), lanes)
	for lane, p := range g.paths {
		inputs := g.at(lane, k).before
		if after {
			inputs = g.at(lane, k).after
		}
		for j, x := range inputs {
			drivers[j*lanes+lane] = T(bounded(x))
		}
		for j, x := range p.covariates {
			drivers[(len(g.Inputs)+j)*lanes+lane] = T(bounded(g.Covariates[j].Of(x)))
		}
	}
	return g.Stack(append(values, v)...)
}

func bounded(v float64) float64 {
	if math.IsNaN(v) {
		return 0
	}
	return min(max(v, -farthest), farthest)
}

// rows returns a constant of so many equal rows, with a number of each lane's tick k.
func (g *graph[T]) rows(n, k int, of func(*tick) float32) autodiff.Var {
	lanes := len(g.paths)
	v, values := g.Const(n, lanes)
	for lane := range lanes {
		values[lane] = T(of(g.at(lane, k)))
	}
	for filled := lanes; filled < len(values); filled *= 2 {
		copy(values[filled:], values[:filled])
	}
	return v
}

// A decoded tick has a row for each channel.
type decoded struct{ mean, logSD autodiff.Var }

// advance records tick k. What it decodes is None if no lane has an event.
func (g *graph[T]) advance(k int) (d decoded) {
	var looks, aside, reads, dosed bool
	for lane := range g.paths {
		t := g.at(lane, k)
		looks, aside, dosed = looks || t.events != nil, aside || t.events != nil && t.look != t.move, dosed || t.dose != 0
		reads = reads || slices.Contains(t.shown, true)
	}
	hidden := g.apply(&g.hidden, g.withDrivers(k, false, g.z, g.u))
	hidden = g.AddMul(hidden, hidden, g.gains)
	// The leak is (1 + tanh)/2.
	rate := g.Combine([]T{pace, -pace / 2}, g.apply(&g.push, hidden), g.AddMul(g.z, g.apply(&g.leak, hidden), g.z))
	along := func(of func(*tick) float32) autodiff.Var {
		return g.Bound(g.AddMul(g.z, g.rows(g.States, k, of), rate), farthest)
	}
	moved := along(func(t *tick) float32 { return t.move })
	seen := moved
	if aside {
		seen = along(func(t *tick) float32 { return t.look })
	}
	g.z = moved
	if looks {
		x, channels := g.withDrivers(k, true, seen, g.u), len(g.Channels)
		direct := g.apply(&g.shortcut, x)
		out := g.apply(&g.readout, g.apply(&g.decoder, x))
		d = decoded{g.Add(direct, g.Rows(out, 0, channels)), g.Rows(out, channels, channels)}
		if reads {
			g.encode(k, x, d)
		}
	}
	if dosed {
		g.z = g.Add(g.z, g.Dense(g.Var(g.dose), autodiff.None, g.rows(1, k, func(t *tick) float32 { return t.dose }), autodiff.Linear))
	}
	return d
}

// encode takes in the values that tick k shows, given what the decoder saw and predicted.
func (g *graph[T]) encode(k int, x autodiff.Var, d decoded) {
	lanes, channels := len(g.paths), len(g.Channels)
	mask, masks := g.Const(channels, lanes)
	value, values := g.Const(channels, lanes)
	for lane := range lanes {
		t := g.at(lane, k)
		for i := range t.events {
			if e := &t.events[i]; t.shown[i] {
				if g.imagine != nil {
					g.imagine(lane, e, g.belief(d, e.Index, lane))
				}
				masks[e.Index*lanes+lane], values[e.Index*lanes+lane] = 1, T(g.plausible(e.Index, e.Value))
			}
		}
	}
	innovation := g.Scale(innovationGain, g.Sub(value, g.Mul(mask, d.mean)))
	hidden, h := g.apply(&g.reader, g.Stack(x, mask, value, innovation)), g.Stack(g.z, g.u)
	half := g.rows(g.States+g.Controls, k, func(t *tick) float32 {
		if slices.Contains(t.shown, true) {
			return 0.5
		}
		return 0
	})
	g.split(g.AddMul(h, g.AddMul(half, half, g.apply(&g.gate, hidden)), g.Sub(g.apply(&g.target, hidden), h)))
}

// plausible brings a value to within a standard deviation of the training's range, as the encoder has seen no others.
func (f *Field) plausible(c int, v float64) float64 {
	seen, scale := f.data.Channels[c], f.Channels[c]
	return min(max(v, scale.Of(seen.Min)-1), scale.Of(seen.Max)+1)
}

// A belief is the decoder's, of one channel: a mean, and the variances of the state and of the noise.
type belief struct{ mean, state, noise float64 }

func (g *graph[T]) belief(d decoded, c, lane int) belief {
	at := c*len(g.paths) + lane
	state, noise := variance(float64(g.Value(d.logSD)[at])), g.noises[c]
	const most = 0.95 // of the state's variance
	moved := min(max(float64(g.Weights[g.floors.Offset+c])-noise, 0), most*state)
	return belief{float64(g.Value(d.mean)[at]), state - moved, noise + moved}
}

func variance(logSD float64) float64 { return math.Exp(2 * min(max(logSD, leastLogSD), mostLogSD)) }

// length returns the most ticks in a path.
func (g *graph[T]) length() (most int) {
	for _, p := range g.paths {
		most = max(most, len(p.ticks))
	}
	return most
}

// follow solves the open paths without derivatives, in memory that does not grow with their length. It
// gives see each tick that has events. The last state and control stay on the tape.
func (g *graph[T]) follow(see func(lane int, t *tick, of func(channel int) belief)) {
	z, u, gains, mark := g.z, g.u, g.gains, g.Mark()
	for k := range g.length() {
		d := g.advance(k)
		for lane := range g.paths {
			if t := g.at(lane, k); t.events != nil {
				see(lane, t, func(c int) belief { return g.belief(d, c, lane) })
			}
		}
		copy(g.Value(z), g.Value(g.z))
		copy(g.Value(u), g.Value(g.u))
		copy(g.Value(gains), g.Value(g.gains))
		g.z, g.u, g.gains = z, u, gains
		g.Rewind(mark)
	}
}
