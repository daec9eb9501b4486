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
		u.sweep(unroll).each(func(p piece) {
			v := p.load(dst)
			u.VFMADD231PS(p.operand(x), alpha, v)
			p.store(v, dst)
		})
	}}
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

func addMul() kernel {
	return kernel{"addMul32", "(dst, a, b *float32, n int)", func(u *unit) {
		dst, a, b := u.argument("dst"), u.argument("a"), u.argument("b")
		u.sweep(unroll).addMul(dst, a, b)
	}}
}

// addMul sets dst += a·b along one row.
func (s sweep) addMul(dst, a, b reg.Register) {
	s.each(func(p piece) {
		v := p.load(dst)
		s.u.VFMADD231PS(p.operand(b), p.load(a), v)
		p.store(v, dst)
	})
}

func dot() kernel {
	return kernel{"dot32", "(a, b *float32, n int) float32", func(u *unit) {
		a, b := u.argument("a"), u.argument("b")
		total := u.sweep(unroll).sum(func(p piece, sum reg.VecPhysical) {
			u.VFMADD231PS(p.operand(b), p.load(a), sum)
		})
		u.VZEROUPPER() // Store emits an SSE instruction.
		u.Store(total, u.ReturnIndex(0))
	}}
}
