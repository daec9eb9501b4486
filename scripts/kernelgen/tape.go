package main

import (
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// runTape takes at least one instruction, as the byte offsets of its result and three operands. A negative third asks for a quotient.
func runTape() kernel {
	const registerSize = 64
	return kernel{"runTape64", "(registers *float64, instructions *int32, count int)", func(u *unit) {
		registers, instruction := u.argument("registers"), u.argument("instructions")
		divide, next, v, w := u.label("divide"), u.label("next"), u.vector(), u.vector()
		var dst, a, b, c reg.Register
		parts := func(emit func(at func(offset reg.Register) Mem)) {
			for part := 0; part < registerSize; part += u.width {
				at := func(offset reg.Register) Mem { return Mem{Base: registers, Index: offset, Scale: 1, Disp: part} }
				u.VMOVUPD(at(a), v)
				emit(at)
				u.VMOVUPD(v, at(dst))
			}
		}
		u.repeat(u.argument("count"), "instruction", func() {
			for field, offset := range []*reg.Register{&dst, &a, &b, &c} {
				*offset = u.GP64()
				u.MOVLQSX(Mem{Base: instruction, Disp: 4 * field}, *offset)
			}
			u.TESTQ(c, c)
			u.JS(divide)
			parts(func(at func(reg.Register) Mem) {
				u.VMOVUPD(at(c), w)
				u.VFMADD132PD(at(b), w, v)
			})
			u.mark(next)
			u.ADDQ(Imm(16), instruction)
		})
		u.leave()
		u.mark(divide)
		parts(func(at func(reg.Register) Mem) { u.VDIVPD(at(b), v, v) })
		u.JMP(next)
	}}
}
