package main

import (
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// unroll is the number of vectors in one turn of a cheap loop: enough to hide
// the latency of a running sum.
const unroll = 4

// A piece is one vector's worth of a row of float32.
type piece struct {
	u      *unit
	offset reg.Register // in bytes; nil in a row of fixed size
	index  int          // vectors past offset
	masked bool
}

func (p piece) in(row reg.Register) Mem {
	m := Mem{Base: row, Disp: p.index * p.u.width}
	if p.offset != nil {
		m = m.Idx(p.offset, 1)
	}
	return m
}

// load reads this piece of row into a new register.
func (p piece) load(row reg.Register) reg.VecPhysical {
	v := p.u.vector()
	p.u.load(p.in(row), v, p.masked)
	return v
}

// operand is like load, but lets the next instruction do the reading if it can.
func (p piece) operand(row reg.Register) Op {
	if p.masked {
		return p.load(row)
	}
	return p.in(row)
}

func (p piece) store(v reg.VecPhysical, row reg.Register) { p.u.store(v, p.in(row), p.masked) }

// A sweep walks along rows of one size. The same instructions serve whole
// vectors and the masked tail, so a lane's result cannot depend on its place.
type sweep struct {
	u       *unit
	vectors int          // in one turn of the loop, or in a row of fixed size
	size    reg.Register // of a row, in bytes; nil if fixed
	chained bool         // a piece is a long chain of instructions
}

// sweep prepares for rows of as many lanes as the argument n says.
func (u *unit) sweep(vectors int) sweep {
	size := u.argument("n")
	u.SHLQ(Imm(2), size)
	tail := u.copyOf(size)
	u.ANDQ(Imm(uint64(u.width-1)), tail)
	u.setMask(tail)
	return sweep{u: u, vectors: vectors, size: size}
}

// chains is like sweep, for long chains of instructions that each need four registers.
func (u *unit) chains() sweep {
	s := u.sweep(u.registers / 8)
	s.chained = true
	return s
}

// bySize emits body for any n, and again without inner loops for each of the
// usual batch sizes. The function returns after body.
func (u *unit) bySize(body func(sweep)) {
	for _, lanes := range []int{16, 32, 64} {
		other := u.label("other_size")
		u.CMPQ(u.slot("n"), Imm(uint64(lanes)))
		u.JNE(other)
		u.scope(func() { body(sweep{u: u, vectors: lanes * int(single) / u.width}) })
		u.leave()
		u.mark(other)
	}
	body(u.sweep(unroll))
}

// rowSize returns the size of a row, in bytes.
func (s sweep) rowSize() Op {
	if s.size == nil {
		return U32(s.vectors * s.u.width)
	}
	return s.size
}

// each emits body for every piece of a row.
func (s sweep) each(body func(piece)) {
	u := s.u
	emit := func(offset reg.Register, vectors int, masked bool) {
		one := func(i int) { u.scope(func() { body(piece{u, offset, i, masked}) }) }
		if s.chained {
			u.interleave(vectors, one)
			return
		}
		for i := range vectors {
			one(i)
		}
	}
	if s.size == nil {
		emit(nil, s.vectors, false)
		return
	}
	offset, end := u.GP64(), u.GP64()
	u.XORQ(offset, offset)
	loop := func(vectors int) {
		again, done := u.label("lanes"), u.label("lanes_done")
		u.MOVQ(s.size, end)
		u.ANDQ(I32(-vectors*u.width), end)
		u.CMPQ(offset, end)
		u.JEQ(done)
		u.mark(again)
		emit(offset, vectors, false)
		u.ADDQ(U32(vectors*u.width), offset)
		u.CMPQ(offset, end)
		u.JNE(again)
		u.mark(done)
	}
	if s.vectors > 1 {
		loop(s.vectors)
	}
	if s.chained && s.vectors > 2 {
		loop(2)
	}
	loop(1)
	done := u.label("tail_done")
	u.CMPQ(offset, s.size)
	u.JEQ(done)
	emit(offset, 1, true)
	u.mark(done)
}

// sum adds up what add contributes from every piece of a row, lane by lane.
func (s sweep) sum(add func(p piece, sum reg.VecPhysical)) reg.VecPhysical {
	total := s.u.vector()
	s.u.scope(func() {
		sums := append([]reg.VecPhysical{total}, s.u.vectors(min(s.vectors, unroll)-1)...)
		for _, v := range sums {
			s.u.zero(v)
		}
		s.each(func(p piece) { add(p, sums[p.index%len(sums)]) })
		for _, v := range sums[1:] {
			s.u.VADDPS(v, total, total)
		}
	})
	return total
}
