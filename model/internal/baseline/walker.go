package baseline

import (
	"cmp"
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/autodiff"
	"condp/internal/kernels"
	"condp/internal/ode"
	"condp/model/internal/flat"
	"condp/model/internal/network"
)

// An input is what the lanes' moves give the dynamics.
type input struct {
	// measured is zero where nothing was measured, and mask is one where something
	// was. Both are None if no lane has a measurement.
	measured, mask autodiff.Var
	moves          []move // one for each lane
}

// A pass records dynamics under one environment's weights.
type pass struct {
	network.View[float32]
	// penalised are values whose mean square joins the loss.
	penalised []autodiff.Var
	// tuning is set while only a code is being trained.
	tuning bool

	solver ode.Batch[float32]
	field  field
	spans  []ode.Span
}

// A field is the right-hand side of an ODE.
type field interface {
	rate(p *pass, z autodiff.Var) autodiff.Var
}

// solve records one RK4 step of each lane.
func (p *pass) solve(f field, z autodiff.Var, in input) autodiff.Var {
	p.field, p.spans = f, p.spans[:0]
	for _, mv := range in.moves {
		p.spans = append(p.spans, ode.Span{To: mv.span, Steps: 1})
	}
	return p.solver.Solve(p.Tape, p, z, p.spans)
}

// Rate makes the pass its solver's field.
func (p *pass) Rate(_ *autodiff.Tape[float32], _ []float64, z autodiff.Var) autodiff.Var {
	return p.field.rate(p, z)
}

// perLane returns a constant of x's shape that holds a number of each lane's move.
func (p *pass) perLane(x autodiff.Var, in input, number func(move) float64) autodiff.Var {
	v, values := p.Const(p.Shape(x))
	for lane, mv := range in.moves {
		values[lane] = float32(number(mv))
	}
	for done := len(in.moves); done < len(values); done *= 2 {
		copy(values[done:], values[:done])
	}
	return v
}

// choose returns a where mask is one, and b where it is zero, both exactly.
func (p *pass) choose(mask, a, b autodiff.Var) autodiff.Var {
	return p.AddMul(p.Mul(mask, a), p.Shift(p.Scale(-1, mask), 1), b)
}

// observe returns the channels x with the measured values in place of theirs.
func (p *pass) observe(x autodiff.Var, in input) autodiff.Var {
	if in.mask == autodiff.None {
		return x
	}
	return p.choose(in.mask, in.measured, x)
}

// A walker takes episodes through a model's dynamics. It serves one goroutine.
type walker struct {
	*learner
	pass
	scratch, grad []float32 // an environment's weights, and their gradient
	moves         []move
	carried, got  []float32
	order         []*episode
}

func newWalker(m *learner) *walker {
	w := &walker{learner: m, scratch: make([]float32, m.layout.Size), grad: make([]float32, m.layout.Size), got: make([]float32, m.shape.Width())}
	w.Tape, w.solver = new(autodiff.Tape[float32]), ode.Batch[float32]{Method: ode.RK4, Autonomous: true}
	return w
}

// use takes on the weights of the environment with the given code.
func (w *walker) use(shared, code []float32) { w.Weights = w.sharing.weights(w.scratch, shared, code) }

// fresh empties the tape, and returns a zero state for so many lanes. Value i of
// a lane lies at i·lanes + lane, for fields too, which take one lane at a time.
func (w *walker) fresh(lanes int) (autodiff.Var, []float32) {
	w.Reset()
	w.penalised = w.penalised[:0]
	return w.Const(w.shape.Channels+w.hidden, lanes*w.shape.Points())
}

// advance records move number i of the episodes, which w.moves then holds. It
// returns the state reached, and the state to go on from.
func (w *walker) advance(state autodiff.Var, episodes []*episode, i int) (reached, kept autodiff.Var) {
	lanes, aside := len(episodes), false
	w.moves = w.moves[:0]
	for _, e := range episodes {
		mv := move{stop: noStop}
		if i < len(e.moves) {
			mv = e.moves[i]
		}
		w.moves, aside = append(w.moves, mv), aside || mv.aside
	}
	in := input{moves: w.moves}
	var measured, mask []float32
	for lane, mv := range w.moves {
		if mv.seen != nil && mask == nil {
			in.measured, measured = w.Const(w.shape.Channels, lanes*w.shape.Points())
			in.mask, mask = w.Const(w.Shape(in.measured))
		}
		for j, v := range mv.seen {
			if !flat.Missing(v) {
				measured[j*lanes+lane], mask[j*lanes+lane] = v, 1
			}
		}
	}
	reached = w.dynamics.step(&w.pass, state, in)
	if !aside {
		return reached, reached
	}
	return reached, w.choose(w.perLane(state, in, func(mv move) float64 { return lo.Ternary(mv.aside, 1.0, 0) }), state, reached)
}

// walk calls visit at each stop of the episodes, with the channels there, which
// are valid during that call. Episodes are walked with those of similar length.
func (w *walker) walk(episodes []*episode, visit func(e *episode, mv move, got []float32)) {
	w.Grads, w.order = nil, append(w.order[:0], episodes...)
	slices.SortStableFunc(w.order, func(a, b *episode) int { return cmp.Compare(len(b.moves), len(a.moves)) })
	for group := range slices.Chunk(w.order, w.sized(32, 1)) {
		w.carried = w.carried[:0]
		for i := range group[0].moves {
			state, values := w.fresh(len(group))
			copy(values, w.carried)
			reached, kept := w.advance(state, group, i)
			w.carried = append(w.carried[:0], w.Value(kept)...)
			values = w.Value(reached)
			for lane, mv := range w.moves {
				if mv.stop == noStop {
					continue
				}
				for j := range w.got {
					w.got[j] = values[j*len(group)+lane]
				}
				visit(group[lane], mv, w.got)
			}
		}
	}
}

// walkAll is walk for episodes of many environments, sorted by environment.
func (w *walker) walkAll(shared, codes []float32, episodes []episode, visit func(e *episode, mv move, got []float32)) {
	var group []*episode
	for i := range episodes {
		e := &episodes[i]
		group = append(group, e)
		if i+1 == len(episodes) || episodes[i+1].env != e.env && w.CodeSize() > 0 {
			w.use(shared, w.code(codes, e.env))
			w.walk(group, visit)
			group = group[:0]
		}
	}
}

// sizePenalty weighs the penalised values against the errors, in units of the
// typical error, so that it fades as the fit improves.
const sizePenalty = 0.01

// descend returns the episodes' mean loss, and sets w.grad to its gradient. The
// loss of an error r is √(r² + knee²) − knee: a parabola that turns into a line.
func (w *walker) descend(episodes []*episode, knee float64) float64 {
	clear(w.grad)
	w.Grads = w.grad
	lanes, moves, count := len(episodes), 0, 0
	for _, e := range episodes {
		moves = max(moves, len(e.moves))
		for _, mv := range e.moves {
			count += len(mv.target)
		}
	}
	loss, share := 0.0, 1/float64(max(count, 1))
	state, _ := w.fresh(lanes)
	for i := range moves {
		var reached autodiff.Var
		reached, state = w.advance(state, episodes, i)
		for lane, mv := range w.moves {
			if mv.target == nil {
				continue
			}
			values, grad := w.Value(reached), w.Grad(reached)
			for j, v := range mv.target {
				if at := j*lanes + lane; !flat.Missing(v) {
					r := float64(values[at] - v)
					size := math.Sqrt(r*r + knee*knee)
					loss, grad[at] = loss+share*(size-knee), float32(share*r/size)
				}
			}
		}
	}
	for _, v := range w.penalised {
		values := w.Value(v)
		weight := sizePenalty * knee / float64(len(w.penalised)*len(values))
		loss += weight * float64(kernels.Dot(values, values))
		kernels.AddScaled(w.Grad(v), float32(2*weight), values)
	}
	w.Backward()
	return loss
}

// measureMove returns the cost of one forward move of so many lanes.
func (w *walker) measureMove(lanes int) float64 {
	w.Weights = w.scratch
	e := &episode{moves: []move{{seen: w.got}}}
	state, _ := w.fresh(lanes)
	w.advance(state, slices.Repeat([]*episode{e}, lanes), 0)
	return float64(w.Work())
}
