package main

import (
	"math"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	expLowest, expHighest = -87.3, 89 // where exponential's k is -126 and 128
	// Adding expShifter rounds to a whole number, and leaves the biased exponent
	// of 2ᵏ⁻¹ in the low bits.
	expShifter = 3<<22 + 126
	ln2High    = 355.0 / 512 // few enough bits for an exact product with k
	hh         = math.Ln2 * math.Ln2 / 4
)

// twiceExpSeries is Taylor's series of 2·exp(r) to r⁷, whose last term is folded
// into the others by the Chebyshev polynomial T₇ on |r|² ≤ hh. The relative error
// is under 1e-8.
var twiceExpSeries = []float32{
	2.0 / 720,
	2 * (1.0/120 + 112*hh/64/5040),
	2.0 / 24,
	2 * (1.0/6 - 56*hh*hh/64/5040),
	1,
	2 * (1 + 7*hh*hh*hh/64/5040),
	2,
}

// twicePowerSeries is the polynomial of degree 5 that is exact at 0, and otherwise nearest
// to 2·2ʳ on |r| ≤ ½. The relative error is under 1e-7.
var twicePowerSeries = []float32{2 * 0.00132647272, 2 * 0.00967151281, 2 * 0.0555073374, 2 * 0.240222421, 2 * 0.693146978, 2}

// logSeries is that of 2·atanh(s)/s, in s².
var logSeries = []float32{2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3, 2}

var signBit = math.Float32frombits(1 << 31)

func (u *unit) constants(values []float32) (all []Op) {
	for _, v := range values {
		all = append(all, u.constant(v))
	}
	return all
}

// exponential sets up constants, and returns a function that emits x = exp(x).
//
// With x = k·ln 2 + r and |r| ≤ ln(2)/2, exp(x) = 2ᵏ⁻¹ · 2·exp(r). The power is
// built from its bits. Taking k-1 makes it zero at the low limit and keeps it
// finite at the high one, so the product is 0 or +Inf there, and never subnormal.
func (u *unit) exponential() func(x reg.VecPhysical) {
	terms := u.constants(twiceExpSeries)
	low, high, shift := u.hold(expLowest), u.hold(expHighest), u.hold(expShifter)
	log2E, ln2, ln2Rest := u.constant(math.Log2E), u.constant(ln2High), u.constant(math.Ln2-ln2High)
	return func(x reg.VecPhysical) {
		u.scope(func() {
			power, t := u.vector(), u.vector()
			u.clamp(x, low, high, x)
			u.VMOVAPS(shift, power)
			u.VFMADD231PS(log2E, x, power)
			u.VSUBPS(shift, power, t)
			u.VFNMADD231PS(ln2, t, x)
			u.VFNMADD231PS(ln2Rest, t, x)
			u.VPSLLD(Imm(23), power, power)
			u.VMOVUPS(terms[0], t)
			for _, term := range terms[1:] {
				u.VFMADD213PS(term, x, t)
			}
			u.VMULPS(power, t, x)
		})
	}
}

// clamp keeps a NaN, as VMAXPS and VMINPS then give their first operand.
func (u *unit) clamp(x, low, high, dst reg.VecPhysical) {
	u.VMAXPS(x, low, dst)
	u.VMINPS(dst, high, dst)
}

func exp() kernel {
	return kernel{"exp32", "(y, x *float32, n int)", func(u *unit) {
		y, x, exp := u.argument("y"), u.argument("x"), u.exponential()
		u.chains().each(func(p piece) {
			v := p.load(x)
			exp(v)
			p.store(v, y)
		})
	}}
}

// silu writes exp(-x) as 2ᵏ⁻¹ · 2·2ʳ, with |r| ≤ ½. That takes fewer products than
// exponential, and loses digits only where the sigmoid is next to 0 or 1.
func silu() kernel {
	return kernel{"silu32", "(y, slope, x *float32, n int)", func(u *unit) {
		y, slope, x := u.argument("y"), u.argument("slope"), u.argument("x")
		terms, toPower := u.constants(twicePowerSeries), u.constant(-math.Log2E)
		low, high, shift, one := u.hold(-expHighest), u.hold(-expLowest), u.hold(expShifter), u.hold(1)
		u.chains().each(func(p piece) {
			v, t, power, r := p.load(x), u.vector(), u.vector(), u.vector()
			u.clamp(v, low, high, t)
			u.VMOVAPS(shift, power)
			u.VFMADD231PS(toPower, t, power)
			u.VSUBPS(power, shift, r)
			u.VFMADD231PS(toPower, t, r)
			u.VPSLLD(Imm(23), power, power)
			u.VMOVUPS(terms[0], t)
			for _, term := range terms[1:] {
				u.VFMADD213PS(term, r, t)
			}
			u.VFMADD213PS(one, power, t)
			sigmoid, rest := t, r
			u.VDIVPS(t, one, sigmoid)
			u.VMULPS(sigmoid, v, v)
			p.store(v, y)
			u.VSUBPS(sigmoid, one, rest)
			u.VFMADD231PS(v, rest, sigmoid)
			p.store(sigmoid, slope)
		})
	}}
}

// tanh uses tanh|x| = (1-e)/(1+e), where e = exp(-2|x|) cannot overflow.
func tanh() kernel {
	return kernel{"tanh32", "(y, slope, x *float32, n int)", func(u *unit) {
		y, slope, x := u.argument("y"), u.argument("slope"), u.argument("x")
		exp, one, sign := u.exponential(), u.hold(1), u.hold(signBit)
		u.chains().each(func(p piece) {
			v, e := p.load(x), u.vector()
			u.VORPS(sign, v, e)
			u.VADDPS(e, e, e)
			exp(e)
			t := u.vector()
			u.VSUBPS(e, one, t)
			u.VADDPS(e, one, e)
			u.VDIVPS(e, t, t)
			u.VANDPS(sign, v, v)
			u.VORPS(t, v, v)
			p.store(v, y)
			u.VFNMADD213PS(one, t, t)
			p.store(t, slope)
		})
	}}
}

// logarithm writes x = 2ᵏ·m with m between √½ and √2, and sums the series of
// log m = 2·atanh(s), where s = (m-1)/(m+1).
func logarithm() kernel {
	return kernel{"log32", "(y, slope, x *float32, n int)", func(u *unit) {
		y, slope, x := u.argument("y"), u.argument("slope"), u.argument("x")
		one, lowest, ln2 := u.hold(1), u.hold(math.Sqrt2/2), u.constant(math.Ln2)
		series := u.constants(logSeries)
		u.chains().each(func(p piece) {
			v, k, s, t := p.load(x), u.vector(), u.vector(), u.vector()
			u.VDIVPS(v, one, t)
			p.store(t, slope)
			u.VPSUBD(lowest, v, k)
			u.VPSRAD(Imm(23), k, k)
			u.VPSLLD(Imm(23), k, t)
			u.VPSUBD(t, v, t)
			u.VCVTDQ2PS(k, k)
			u.VSUBPS(v, v, v) // keeps a NaN
			u.VADDPS(v, k, k)
			u.VSUBPS(one, t, s)
			u.VADDPS(one, t, t)
			u.VDIVPS(t, s, s)
			u.VMULPS(s, s, v)
			u.VMOVUPS(series[0], t)
			for _, term := range series[1:] {
				u.VFMADD213PS(term, v, t)
			}
			u.VMULPS(s, t, t)
			u.VFMADD231PS(ln2, k, t)
			p.store(t, y)
		})
	}}
}

func clip() kernel {
	return kernel{"clip32", "(y, slope, x *float32, n int, lo, hi float32)", func(u *unit) {
		y, slope, x := u.argument("y"), u.argument("slope"), u.argument("x")
		low, high, one := u.scalar("lo"), u.scalar("hi"), u.hold(1)
		u.sweep(1).each(func(p piece) {
			v, held := p.load(x), u.vector()
			u.clamp(v, low, high, held)
			p.store(held, y)
			u.whereSame(v, held, one, v)
			p.store(v, slope)
		})
	}}
}
