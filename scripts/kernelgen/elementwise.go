package main

import "github.com/mmcloughlin/avo/reg"

func scale() kernel {
	return kernel{"scale32", "(dst, x *float32, n int, alpha float32)", func(u *unit) {
		dst, x, alpha := u.argument("dst"), u.argument("x"), u.scalar("alpha")
		u.sweep(unroll).each(func(p piece) {
			v := u.vector()
			u.VMULPS(p.operand(x), alpha, v)
			p.store(v, dst)
		})
	}}
}

func addScaled() kernel {
	return kernel{"addScaled32", "(dst, x *float32, n int, alpha float32)", func(u *unit) {
		dst, x, alpha := u.argument("dst"), u.argument("x"), u.scalar("alpha")
		u.sweep(unroll).addScaled(dst, alpha, x)
	}}
}

// addScaled sets dst += alpha·x along one row.
func (s sweep) addScaled(dst reg.Register, alpha reg.VecPhysical, x reg.Register) {
	s.each(func(p piece) {
		v := p.load(dst)
		s.u.VFMADD231PS(p.operand(x), alpha, v)
		p.store(v, dst)
	})
}

func mul() kernel {
	return kernel{"mul32", "(dst, a, b *float32, n int)", func(u *unit) {
		dst, a, b := u.argument("dst"), u.argument("a"), u.argument("b")
		u.sweep(unroll).each(func(p piece) {
			v := p.load(a)
			u.VMULPS(p.operand(b), v, v)
			p.store(v, dst)
		})
	}}
}

func mulAdd() kernel {
	return kernel{"mulAdd32", "(dst, a, b, base *float32, n int)", func(u *unit) {
		dst, a, b, base := u.argument("dst"), u.argument("a"), u.argument("b"), u.argument("base")
		u.sweep(unroll).mulAdd(dst, a, b, base)
	}}
}

// mulAdd sets dst = a·b + base along one row.
func (s sweep) mulAdd(dst, a, b, base reg.Register) {
	s.each(func(p piece) {
		v := p.load(base)
		s.u.VFMADD231PS(p.operand(b), p.load(a), v)
		p.store(v, dst)
	})
}

func dot() kernel {
	return kernel{"dot32", "(a, b *float32, n int) float32", func(u *unit) {
		a, b := u.argument("a"), u.argument("b")
		total := u.sweep(unroll).dot(a, b)
		u.VZEROUPPER() // Store emits an SSE instruction.
		u.Store(total, u.ReturnIndex(0))
	}}
}

// dot returns the inner product of two rows, in the first lane.
func (s sweep) dot(a, b reg.Register) reg.VecPhysical {
	return s.u.total(s.sum(func(p piece, sum reg.VecPhysical) { s.u.VFMADD231PS(p.operand(b), p.load(a), sum) }))
}

// deflate needs at least one row. It rounds as
// dot and addScaled do.
func deflate() kernel {
	return kernel{"deflate32", "(x, unit *float32, count, n int)", func(u *unit) {
		x, unit, s, sign := u.argument("x"), u.argument("unit"), u.sweep(unroll), u.hold(signBit)
		u.repeat(u.argument("count"), "row", func() {
			share := u.vector()
			u.VBROADCASTSS(s.dot(x, unit), share)
			u.VXORPS(sign, share, share)
			s.addScaled(x, share, unit)
			u.ADDQ(s.rowSize(), x)
		})
	}}
}
