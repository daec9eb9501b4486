// Package lanes records formulas, and evaluates them for several problems at once, one in each vector lane.
// A lane's result does not depend on its place or on the others.
package lanes

import (
	"math"
	"slices"
	"unsafe"

	"condp/internal/kernels"
	"condp/internal/syntax"
)

// A Value is the number of a quantity, and of its register.
type Value int32

// Every [Recorder] begins with these constants.
const (
	Zero Value = iota
	One
	MinusOne
)

// An operation makes a value of three earlier ones, of which it may ignore the last.
type operation struct {
	op      syntax.Op // Mul is a·b + c, and Name an input
	part    part
	a, b, c Value
}

// A part is which of an operation's results is wanted.
type part uint8

const (
	result part = iota
	slopeByA
	slopeByB
)

// A Recorder holds each distinct operation once. It leaves out products with [Zero] and [One], so that what is sparse costs nothing.
type Recorder struct {
	operations []operation
	moving     []bool // the value depends on an input that moves
	known      map[operation]Value
	constants  map[uint64]Value
}

// NewRecorder returns one that has only its first constants.
func NewRecorder() *Recorder {
	r := &Recorder{known: map[operation]Value{}, constants: map[uint64]Value{}}
	for _, v := range []float64{Zero: 0, One: 1, MinusOne: -1} {
		r.Constant(v)
	}
	return r
}

func (r *Recorder) add(o operation, moving bool) Value {
	r.operations, r.moving = append(r.operations, o), append(r.moving, moving)
	return Value(len(r.operations) - 1)
}

func (r *Recorder) once(o operation) Value {
	v, ok := r.known[o]
	if !ok {
		v = r.add(o, r.moving[o.a] || r.moving[o.b] || r.moving[o.c])
		r.known[o] = v
	}
	return v
}

// Constant returns a value that is the same in all lanes.
func (r *Recorder) Constant(v float64) Value {
	bits := math.Float64bits(v)
	if _, ok := r.constants[bits]; !ok {
		r.constants[bits] = r.add(operation{op: syntax.Number}, false)
	}
	return r.constants[bits]
}

// Inputs returns so many consecutive values for the caller to set. Unless they are moving, they stay the same over several runs.
func (r *Recorder) Inputs(count int, moving bool) []Value {
	values := make([]Value, count)
	for i := range values {
		values[i] = r.add(operation{op: syntax.Name}, moving)
	}
	return values
}

// Outputs returns the sums of two lists, as consecutive values.
func (r *Recorder) Outputs(a, b []Value) []Value {
	values := make([]Value, len(a))
	for i := range values {
		values[i] = r.add(operation{op: syntax.Mul, a: a[i], b: One, c: b[i]}, true)
	}
	return values
}

// MulAdd returns a·b + c.
func (r *Recorder) MulAdd(a, b, c Value) Value {
	a, b = min(a, b), max(a, b)
	switch last := r.operations[b]; {
	case a == Zero:
		return c
	case a == One && c == Zero:
		return b
	case a == MinusOne && b == MinusOne:
		return r.MulAdd(One, One, c)
	case a == MinusOne && last.op == syntax.Mul && last.a == MinusOne && last.c == Zero:
		return r.MulAdd(One, last.b, c)
	}
	return r.once(operation{op: syntax.Mul, a: a, b: b, c: c})
}

// Mul returns a·b.
func (r *Recorder) Mul(a, b Value) Value { return r.MulAdd(a, b, Zero) }

// Apply is like [syntax.Op.Apply], and rounds as that does.
func (r *Recorder) Apply(op syntax.Op, a, b Value) Value {
	switch op {
	case syntax.Add:
		return r.MulAdd(One, b, a)
	case syntax.Sub:
		return r.MulAdd(MinusOne, b, a)
	case syntax.Mul:
		return r.Mul(a, b)
	case syntax.Neg:
		return r.Mul(MinusOne, a)
	}
	return r.once(operation{op: op, a: a, b: b})
}

// Choose is like [syntax.Choose].
func (r *Recorder) Choose(condition, then, otherwise Value) Value {
	return r.once(operation{op: syntax.If, a: then, b: otherwise, c: condition})
}

// Slopes is like [syntax.Op.Slopes].
func (r *Recorder) Slopes(op syntax.Op, a, b, value Value) (byA, byB Value) {
	switch op {
	case syntax.Add:
		return One, One
	case syntax.Sub:
		return One, MinusOne
	case syntax.Mul:
		return b, a
	case syntax.Neg:
		return MinusOne, Zero
	case syntax.Exp:
		return value, Zero
	case syntax.Div:
		inverse := r.Apply(syntax.Div, One, b)
		return inverse, r.Mul(value, r.Mul(MinusOne, inverse))
	}
	return r.once(operation{op, slopeByA, a, b, value}), r.once(operation{op, slopeByB, a, b, value})
}

// Registers hold each value in each lane.
type Registers []kernels.Register

// Registers returns those of all that has been recorded, with the constants set.
func (r *Recorder) Registers() Registers {
	all := make(Registers, len(r.operations))
	for bits, v := range r.constants {
		for lane := range all[v] {
			all[v][lane] = math.Float64frombits(bits)
		}
	}
	return all
}

// Flat returns the memory of some consecutive values, of which there is at least one.
func (r Registers) Flat(values []Value) []float64 {
	return unsafe.Slice(&r[values[0]:][:len(values)][0][0], len(values)*kernels.Lanes)
}

// A Program computes some of a recorder's values. The kernel does its arithmetic, between the functions that it leaves to Go.
type Program []segment

type segment struct {
	arithmetic kernels.Tape
	to         Value // of the function that follows, or Zero if none does
	operation
}

// Programs returns what some values need: the part that no moving input changes, and the rest.
func (r *Recorder) Programs(values ...[]Value) (steady, moving Program) {
	needed := make([]bool, len(r.operations))
	for _, v := range slices.Concat(values...) {
		needed[v] = true
	}
	for v, o := range slices.Backward(r.operations) {
		if needed[v] {
			needed[o.a], needed[o.b], needed[o.c] = true, true, true
		}
	}
	// In the order of their depths, neighbours do not wait for each other.
	var order []int
	depths := make([]int, len(needed))
	for v, o := range r.operations {
		if needed[v] && o.op != syntax.Number && o.op != syntax.Name {
			order, depths[v] = append(order, v), 1+max(depths[o.a], depths[o.b], depths[o.c])
		}
	}
	slices.SortStableFunc(order, func(v, w int) int { return depths[v] - depths[w] })
	steady, moving = Program{{}}, Program{{}}
	for _, v := range order {
		if r.moving[v] {
			moving = moving.with(v, r.operations[v])
		} else {
			steady = steady.with(v, r.operations[v])
		}
	}
	return steady, moving
}

func (p Program) with(to int, o operation) Program {
	switch last := &p[len(p)-1]; o.op {
	case syntax.Mul:
		last.arithmetic.MulAdd(to, int(o.a), int(o.b), int(o.c))
	case syntax.Div:
		last.arithmetic.Div(to, int(o.a), int(o.b))
	default:
		last.to, last.operation = Value(to), o
		return append(p, segment{})
	}
	return p
}

// Run computes the values in the first so many lanes.
func (p Program) Run(r Registers, lanes int) {
	for i := range p {
		s := &p[i]
		s.arithmetic.Run(r, lanes)
		for lane := 0; lane < lanes && s.to != Zero; lane++ {
			switch dst, a, b, c := &r[s.to][lane], r[s.a][lane], r[s.b][lane], r[s.c][lane]; {
			case s.op == syntax.If:
				*dst = syntax.Choose(c, a, b)
			case s.part == slopeByA:
				*dst, _ = s.op.Slopes(a, b, c)
			case s.part == slopeByB:
				_, *dst = s.op.Slopes(a, b, c)
			default:
				*dst = s.op.Apply(a, b)
			}
		}
	}
}
