package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// partSize is the reach of a cheap shuffle, in bytes.
const partSize = 16

// A transposition works down src in strips, each as tall as a vector has lanes.
type transposition struct {
	*unit
	precision      precision
	span           int          // the bytes of a vector in use
	dstRow, srcRow reg.Register // steps, in bytes
}

// transpose takes steps in bytes, and needs at least 16 bytes' worth of both
// rows and columns. Ragged edges are covered by overlapping the last tile.
func transpose(p precision) kernel {
	signature := fmt.Sprintf("(dst, src *float%d, rows, cols, dstRow, srcRow int)", p.bits())
	return kernel{fmt.Sprint("transpose", p.bits()), signature, func(u *unit) {
		t := transposition{unit: u, precision: p, dstRow: u.argument("dstRow"), srcRow: u.argument("srcRow")}
		for t.span = u.width; t.span > partSize; t.span /= 2 {
			shorter := u.label("shorter")
			u.CMPQ(u.slot("rows"), Imm(uint64(t.lanes())))
			u.JLT(shorter)
			t.strips()
			u.leave()
			u.mark(shorter)
		}
		t.strips()
	}}
}

func (t transposition) lanes() int     { return t.span / int(t.precision) }
func (t transposition) partLanes() int { return partSize / int(t.precision) }

func (t transposition) strips() {
	row, col := t.GP64(), t.GP64()
	t.XORQ(row, row)
	t.cover(row, "rows", t.lanes(), func() {
		t.XORQ(col, col)
		// Square tiles use up each cache line of src at once, which matters when
		// the stride is a power of two and the lines evict each other.
		if t.span > partSize {
			again, done, end := t.label("square"), t.label("squares_done"), t.GP64()
			t.mark(again)
			t.LEAQ(Mem{Base: col, Disp: t.lanes()}, end)
			t.CMPQ(end, t.slot("cols"))
			t.JGT(done)
			t.scope(func() { t.tile(row, col, t.lanes()) })
			t.MOVQ(end, col)
			t.JMP(again)
			t.mark(done)
		}
		t.cover(col, "cols", t.partLanes(), func() {
			t.scope(func() { t.tile(row, col, t.partLanes()) })
		})
	})
}

// cover runs body in steps until index reaches the argument limit. The last
// step is pulled back to end exactly there.
func (t transposition) cover(index reg.Register, limit string, step int, body func()) {
	again, done := t.label(limit), t.label(limit+"_done")
	t.mark(again)
	last := t.argument(limit)
	t.CMPQ(index, last)
	t.JGE(done)
	t.SUBQ(Imm(uint64(step)), last)
	t.CMPQ(index, last)
	t.CMOVQGT(last, index)
	body()
	t.ADDQ(Imm(uint64(step)), index)
	t.JMP(again)
	t.mark(done)
}

// tile transposes cols columns of a strip. The loads put each 16-byte part where
// it belongs, which leaves only a small transposition within the parts.
func (t transposition) tile(row, col reg.Register, cols int) {
	corner := func(name string, i, step, j reg.Register) reg.Register {
		r := t.copyOf(i)
		t.IMULQ(step, r)
		t.ADDQ(t.slot(name), r)
		t.LEAQ(Mem{Base: r, Index: j, Scale: uint8(t.precision)}, r)
		return r
	}
	v, n := t.vectors(cols+1), t.partLanes()
	for i := range v {
		v[i] = narrow(v[i], t.span)
	}
	src := corner("src", row, t.srcRow, col)
	for i := range t.lanes() {
		for group := range cols / n {
			t.insert(Mem{Base: src, Disp: group * partSize}, i/n, v[group*n+i%n])
		}
		t.ADDQ(t.srcRow, src)
	}
	dst := corner("dst", col, t.dstRow, row)
	for group := range cols / n {
		for _, column := range t.withinParts(v[group*n:][:n], v[cols]) {
			t.VMOVUPS(column, Mem{Base: dst})
			t.ADDQ(t.dstRow, dst)
		}
	}
}

// withinParts transposes the 2 × 2 or 4 × 4 blocks that lie across v, and returns
// the registers that hold the result. It overwrites v and spare.
func (t transposition) withinParts(v []reg.VecPhysical, spare reg.VecPhysical) []reg.VecPhysical {
	interleave := func(low, high func(...Op), a, b reg.VecPhysical) (reg.VecPhysical, reg.VecPhysical) {
		first := spare
		low(b, a, first)
		high(b, a, b)
		spare = a
		return first, b
	}
	if t.precision == double {
		c0, c1 := interleave(t.VUNPCKLPD, t.VUNPCKHPD, v[0], v[1])
		return []reg.VecPhysical{c0, c1}
	}
	topLeft, topRight := interleave(t.VUNPCKLPS, t.VUNPCKHPS, v[0], v[1])
	bottomLeft, bottomRight := interleave(t.VUNPCKLPS, t.VUNPCKHPS, v[2], v[3])
	c0, c1 := interleave(t.VUNPCKLPD, t.VUNPCKHPD, topLeft, bottomLeft)
	c2, c3 := interleave(t.VUNPCKLPD, t.VUNPCKHPD, topRight, bottomRight)
	return []reg.VecPhysical{c0, c1, c2, c3}
}
