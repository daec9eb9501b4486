package main

func adamW() kernel {
	const signature = "(w, m, v, grad, rates, decays *float32, n int, beta1, beta2, rate, unbias1, unbias2, epsilon, gradScale float32)"
	return kernel{"adamW32", signature, func(u *unit) {
		w, m, v := u.argument("w"), u.argument("m"), u.argument("v")
		grad, rates, decays := u.argument("grad"), u.argument("rates"), u.argument("decays")
		beta1, beta2, rest1, rest2 := u.scalar("beta1"), u.scalar("beta2"), u.hold(1), u.hold(1)
		u.VSUBPS(beta1, rest1, rest1)
		u.VSUBPS(beta2, rest2, rest2)
		rate, epsilon, gradScale := u.scalar("rate"), u.scalar("epsilon"), u.scalar("gradScale")
		unbias1, unbias2 := u.scalar("unbias1"), u.scalar("unbias2")
		u.sweep(1).each(func(p piece) {
			move, spread := p.load(m), p.load(v)
			u.scope(func() {
				g, t := p.load(grad), u.vector()
				u.VMULPS(gradScale, g, g)
				u.VMULPS(beta1, move, move)
				u.VFMADD231PS(rest1, g, move)
				u.VMULPS(rest2, g, t)
				u.VMULPS(beta2, spread, spread)
				u.VFMADD231PS(t, g, spread)
			})
			p.store(move, m)
			p.store(spread, v)

			u.VMULPS(unbias1, move, move)
			u.VMULPS(unbias2, spread, spread)
			u.VSQRTPS(spread, spread)
			u.VADDPS(epsilon, spread, spread)
			u.VDIVPS(spread, move, move)

			weight, pace := p.load(w), p.load(rates)
			u.VFMADD231PS(p.operand(decays), weight, move)
			u.VMULPS(rate, pace, pace)
			u.VFNMADD231PS(pace, move, weight)
			p.store(weight, w)
		})
	}}
}
