package main

import (
	"math/bits"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The kernels in this file need at least one row or term.

// addProducts takes terms as triples of row numbers, and for each slice the last
// byte offset at which a row fits. It stops at the first term that is out of
// range, and returns false.
func addProducts() kernel {
	const signature = "(dst, a, b *float32, terms *int32, count, n, dstLast, aLast, bLast int) bool"
	return kernel{"addProducts32", signature, func(u *unit) {
		result := func(ok uint64) {
			r := u.GP8()
			u.MOVB(Imm(ok), r)
			u.Store(r, u.ReturnIndex(0))
		}
		outside := u.label("out_of_range")
		term, count := u.argument("terms"), u.argument("count")
		u.bySize(func(s sweep) {
			// A general sweep leaves too few registers for these.
			var bases, lasts []Op
			for _, name := range []string{"dst", "a", "b"} {
				var base, last Op = u.slot(name), u.slot(name + "Last")
				if s.size == nil {
					base, last = u.copyOf(base), u.copyOf(last)
				}
				bases, lasts = append(bases, base), append(lasts, last)
			}
			row := func(field int) reg.Register {
				r := u.GP64()
				u.MOVLQSX(Mem{Base: term, Disp: 4 * field}, r)
				if s.size == nil {
					u.SHLQ(log2(s.vectors*u.width), r)
				} else {
					u.IMULQ(s.size, r)
				}
				u.CMPQ(r, lasts[field])
				u.JHI(outside) // unsigned, which catches negative rows too
				u.ADDQ(bases[field], r)
				return r
			}
			u.repeat(count, "term", func() {
				dst := row(0)
				s.mulAdd(dst, row(1), row(2), dst)
				u.ADDQ(Imm(12), term)
			})
			result(1)
		})
		u.leave()
		u.mark(outside)
		result(0)
	}}
}

func log2(n int) Constant { return Imm(uint64(bits.TrailingZeros(uint(n)))) }

func fillRows() kernel {
	return kernel{"fillRows32", "(dst, values *float32, rows, n int)", func(u *unit) {
		dst, value, v := u.argument("dst"), u.argument("values"), u.vector()
		u.bySize(func(s sweep) {
			u.repeat(u.argument("rows"), "row", func() {
				u.VBROADCASTSS(Mem{Base: value}, v)
				s.each(func(p piece) { p.store(v, dst) })
				u.ADDQ(s.rowSize(), dst)
				u.ADDQ(Imm(uint64(single)), value)
			})
		})
	}}
}

func addRowSums() kernel {
	return kernel{"addRowSums32", "(dst, a *float32, rows, n int)", func(u *unit) {
		dst, a, rows := u.argument("dst"), u.argument("a"), u.argument("rows")
		u.bySize(func(s sweep) {
			u.addTotals(dst, rows, func() reg.VecPhysical {
				sum := s.sum(func(p piece, sum reg.VecPhysical) { u.VADDPS(p.operand(a), sum, sum) })
				u.ADDQ(s.rowSize(), a)
				return sum
			})
		})
	}}
}

func mulAndSumRows() kernel {
	return kernel{"mulAndSumRows32", "(sums, a, factor *float32, rows, n int)", func(u *unit) {
		sums, a, factor, rows := u.argument("sums"), u.argument("a"), u.argument("factor"), u.argument("rows")
		u.bySize(func(s sweep) {
			u.addTotals(sums, rows, func() reg.VecPhysical {
				sum := s.sum(func(p piece, sum reg.VecPhysical) {
					v := p.load(a)
					u.VMULPS(p.operand(factor), v, v)
					p.store(v, a)
					u.VADDPS(v, sum, sum)
				})
				u.ADDQ(s.rowSize(), a)
				u.ADDQ(s.rowSize(), factor)
				return sum
			})
		})
	}}
}

// addDots takes the number of pairs of rows, and the size of b in bytes.
func addDots() kernel {
	return kernel{"addDots32", "(dst, a, b *float32, pairs, bSize, n int)", func(u *unit) {
		dst, a, first, pairs := u.argument("dst"), u.argument("a"), u.argument("b"), u.argument("pairs")
		b, end := u.copyOf(first), u.copyOf(first)
		u.ADDQ(u.slot("bSize"), end)
		u.bySize(func(s sweep) {
			u.addTotals(dst, pairs, func() reg.VecPhysical {
				sum := s.sum(func(p piece, sum reg.VecPhysical) { u.VFMADD231PS(p.operand(b), p.load(a), sum) })
				below := u.copyOf(a)
				u.ADDQ(s.rowSize(), below)
				u.ADDQ(s.rowSize(), b)
				u.CMPQ(b, end)
				u.CMOVQEQ(first, b)
				u.CMOVQEQ(below, a)
				return sum
			})
		})
	}}
}

// addTotals adds up the lanes of each of count vectors from next, and adds the
// totals to consecutive elements of dst.
func (u *unit) addTotals(dst, count reg.Register, next func() reg.VecPhysical) {
	u.while(count, 4, "four_totals", func() {
		totals := u.totals([4]reg.VecPhysical{next(), next(), next(), next()})
		u.VADDPS(Mem{Base: dst}, totals, totals)
		u.VMOVUPS(totals, Mem{Base: dst})
		u.ADDQ(Imm(4*uint64(single)), dst)
	})
	u.while(count, 1, "total", func() {
		v := [4]reg.VecPhysical{next()}
		for i := 1; i < len(v); i++ {
			v[i] = u.vector()
			u.zero(v[i])
		}
		total := u.totals(v)
		u.VADDSS(Mem{Base: dst}, total, total)
		u.VMOVSS(total, Mem{Base: dst})
		u.ADDQ(Imm(uint64(single)), dst)
	})
}
