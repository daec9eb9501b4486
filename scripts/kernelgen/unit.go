package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A precision is the size of an element, in bytes.
type precision int

const (
	single precision = 4
	double precision = 8
)

func (p precision) bits() int { return 8 * int(p) }

type instructionSet struct {
	name      string
	width     int // of a vector, in bytes
	registers int
}

var (
	avx2   = instructionSet{"avx2", 32, 16}
	avx512 = instructionSet{"avx512", 64, 32}
)

// A unit emits one function body for one instruction set, and hides how the
// sets differ. Operands are in Go's order, with the destination last.
//
// It hands out vector registers itself, as avo would give AVX2 code the upper
// sixteen, which only AVX-512 has.
type unit struct {
	*build.Context
	instructionSet
	tables map[string]Mem // the file's read-only data, by name
	taken  int            // vector registers in use
	peak   int            // the most of them, since interleave last set it
	labels int
	mask   reg.Register
}

// vector takes a free vector register.
func (u *unit) vector() reg.VecPhysical {
	if u.taken == u.registers {
		panic("out of vector registers for " + u.name)
	}
	u.taken++
	u.peak = max(u.peak, u.taken)
	return vectorRegister(u.taken-1, u.width)
}

func (u *unit) vectors(n int) []reg.VecPhysical {
	all := make([]reg.VecPhysical, n)
	for i := range all {
		all[i] = u.vector()
	}
	return all
}

// scope frees the vector registers that emit takes.
func (u *unit) scope(emit func()) {
	taken, mask := u.taken, u.mask
	emit()
	u.taken, u.mask = taken, mask
}

// halved emits AVX-512 code on vectors of half the width.
func (u *unit) halved(emit func()) {
	u.width /= 2
	emit()
	u.width *= 2
}

func vectorRegister(index, width int) reg.VecPhysical {
	spec := map[int]reg.Spec{16: reg.S128, 32: reg.S256, 64: reg.S512}[width]
	return reg.Vector.Lookup(reg.Index(index), spec).(reg.VecPhysical)
}

// narrow returns the low width bytes of v.
func narrow(v reg.VecPhysical, width int) reg.VecPhysical {
	return vectorRegister(int(v.PhysicalIndex()), width)
}

// label returns a name that is unique in the function.
func (u *unit) label(purpose string) LabelRef {
	u.labels++
	return LabelRef(fmt.Sprintf("%s_%s_%d", u.name, purpose, u.labels))
}

func (u *unit) mark(l LabelRef) { u.Label(string(l)) }

// repeat runs body count times, and uses count up. It must be positive.
func (u *unit) repeat(count reg.Register, purpose string, body func()) {
	again := u.label(purpose)
	u.mark(again)
	body()
	u.DECQ(count)
	u.JNZ(again)
}

// while runs body for as long as it can take step from left.
func (u *unit) while(left reg.Register, step int, purpose string, body func()) {
	again, done := u.label(purpose), u.label(purpose+"_done")
	u.mark(again)
	u.CMPQ(left, U32(step))
	u.JLT(done)
	u.scope(body)
	u.SUBQ(U32(step), left)
	u.JMP(again)
	u.mark(done)
}

func (u *unit) leave() {
	u.VZEROUPPER()
	u.RET()
}

// slot returns the place of an argument on the stack.
func (u *unit) slot(name string) Mem {
	basic, err := u.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

// argument loads a pointer or an integer.
func (u *unit) argument(name string) reg.GPVirtual { return u.copyOf(u.slot(name)) }

func (u *unit) copyOf(src Op) reg.GPVirtual {
	r := u.GP64()
	u.MOVQ(src, r)
	return r
}

// scalar loads a float32 argument into every lane.
func (u *unit) scalar(name string) reg.VecPhysical {
	v := u.vector()
	u.VBROADCASTSS(u.slot(name), v)
	return v
}

func (u *unit) table(name string, words ...uint32) Mem {
	if _, ok := u.tables[name]; !ok {
		u.tables[name] = u.StaticGlobal(name)
		u.DataAttributes(attr.RODATA | attr.NOPTR)
		for _, w := range words {
			u.AppendDatum(U32(w))
		}
	}
	return u.tables[name]
}

// splat returns an AVX2 vector in memory with value in every lane.
func (u *unit) splat(value float32) Mem {
	w := math.Float32bits(value)
	return u.table(fmt.Sprintf("splat_%08x", w), w, w, w, w, w, w, w, w)
}

// hold puts value in every lane of a register.
func (u *unit) hold(value float32) reg.VecPhysical {
	v := u.vector()
	u.VBROADCASTSS(u.splat(value), v)
	return v
}

// constant is like hold, but stays in memory where registers are scarce.
func (u *unit) constant(value float32) Op {
	if u.instructionSet == avx2 {
		return u.splat(value)
	}
	return u.hold(value)
}

// setMask limits masked loads and stores to the first size bytes of a vector.
func (u *unit) setMask(size reg.Register) {
	t := u.GP64()
	if u.instructionSet == avx2 {
		const on = math.MaxUint32
		u.mask = u.vector()
		u.LEAQ(u.table("mask", on, on, on, on, on, on, on, on, 0, 0, 0, 0, 0, 0, 0, 0), t)
		u.SUBQ(size, t)
		u.VMOVUPS(Mem{Base: t, Disp: u.width}, u.mask)
		return
	}
	words := u.copyOf(size)
	u.mask = reg.K1
	u.SHRQ(Imm(2), words)
	u.MOVQ(I32(-1), t)
	u.BZHIQ(words, t, t)
	u.KMOVW(t.As32(), u.mask)
}

// load zeroes the lanes that are masked out, and does not touch their memory.
func (u *unit) load(src Mem, dst reg.VecPhysical, masked bool) {
	switch {
	case !masked:
		u.VMOVUPS(src, dst)
	case u.instructionSet == avx2:
		u.VMASKMOVPS(src, u.mask, dst)
	default:
		u.VMOVUPS_Z(src, u.mask, dst)
	}
}

func (u *unit) store(src reg.VecPhysical, dst Mem, masked bool) {
	switch {
	case !masked:
		u.VMOVUPS(src, dst)
	case u.instructionSet == avx2:
		u.VMASKMOVPS(src, u.mask, dst)
	default:
		u.VMOVUPS(src, u.mask, dst)
	}
}

func (u *unit) zero(v reg.VecPhysical) { u.VXORPS(v, v, v) }

func (u *unit) broadcast(p precision, src Mem, dst reg.VecPhysical) {
	if p == double {
		u.VBROADCASTSD(src, dst)
	} else {
		u.VBROADCASTSS(src, dst)
	}
}

// addProduct sets sum += a·b, with one rounding.
func (u *unit) addProduct(p precision, a, b, sum Op) {
	if p == double {
		u.VFMADD231PD(a, b, sum)
	} else {
		u.VFMADD231PS(a, b, sum)
	}
}

// insert loads the part-th 16 bytes of dst. Part 0 clears the others.
func (u *unit) insert(src Mem, part int, dst reg.VecPhysical) {
	switch {
	case part == 0:
		u.VMOVUPS(src, narrow(dst, 16))
	case u.instructionSet == avx2:
		u.VINSERTF128(Imm(uint64(part)), src, dst, dst)
	default:
		u.VINSERTF32X4(Imm(uint64(part)), src, dst, dst)
	}
}

// whereSame sets dst to value where a equals b or either is NaN, and to zero
// elsewhere.
func (u *unit) whereSame(a, b, value, dst reg.VecPhysical) {
	const equalOrUnordered = 8
	if u.instructionSet == avx2 {
		u.VCMPPS(Imm(equalOrUnordered), a, b, dst)
		u.VANDPS(value, dst, dst)
		return
	}
	u.VCMPPS(Imm(equalOrUnordered), a, b, reg.K2)
	u.VMOVAPS_Z(value, reg.K2, dst)
}

// quarter adds a vector's halves until four float32 lanes are left.
func (u *unit) quarter(v, spare reg.VecPhysical) reg.VecPhysical {
	if u.instructionSet == avx512 {
		u.VEXTRACTF64X4(Imm(1), v, narrow(spare, 32))
		u.VADDPS(narrow(spare, 32), narrow(v, 32), narrow(v, 32))
	}
	u.VEXTRACTF128(Imm(1), narrow(v, 32), narrow(spare, 16))
	u.VADDPS(narrow(spare, 16), narrow(v, 16), narrow(v, 16))
	return narrow(v, 16)
}

// total adds up the float32 lanes of v, into the first lane of the result.
func (u *unit) total(v reg.VecPhysical) reg.VecPhysical {
	t := narrow(u.vector(), 16)
	v = u.quarter(v, t)
	u.VMOVHLPS(v, v, t)
	u.VADDPS(t, v, v)
	u.VMOVSHDUP(v, t)
	u.VADDSS(t, v, v)
	return v
}

// totals adds up the lanes of each of four vectors, into the first four lanes of the result.
func (u *unit) totals(v [4]reg.VecPhysical) reg.VecPhysical {
	t := u.vector()
	for i := 0; i < len(v); i += 2 {
		u.VUNPCKHPS(v[i+1], v[i], t)
		u.VUNPCKLPS(v[i+1], v[i], v[i])
		u.VADDPS(t, v[i], v[i])
	}
	u.VUNPCKHPD(v[2], v[0], t)
	u.VUNPCKLPD(v[2], v[0], v[0])
	u.VADDPS(t, v[0], v[0])
	return u.quarter(v[0], t)
}
