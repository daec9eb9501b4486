package kernels

import "math"

// Lanes is how many numbers a [Register] holds.
const Lanes = 8

// A Register holds one quantity of several independent problems.
type Register [Lanes]float64

// A Tape is straight-line arithmetic on numbered registers. The zero value does nothing.
type Tape struct {
	instructions []instruction
	registers    int // that it needs
}

// An instruction has offsets in bytes. It is dst = a·b + c, or a/b if c is negative.
type instruction struct{ dst, a, b, c int32 }

const registerSize = 8 * Lanes

// MulAdd appends dst = a·b + c.
func (t *Tape) MulAdd(dst, a, b, c int) {
	t.instructions = append(t.instructions, instruction{t.offset(dst), t.offset(a), t.offset(b), t.offset(c)})
}

// Div appends dst = a/b.
func (t *Tape) Div(dst, a, b int) {
	t.instructions = append(t.instructions, instruction{t.offset(dst), t.offset(a), t.offset(b), -1})
}

func (t *Tape) offset(register int) int32 {
	require(0 <= register && register < math.MaxInt32/registerSize, outOfRange)
	t.registers = max(t.registers, register+1)
	return int32(register * registerSize)
}

// Run does the arithmetic in the first so many lanes, and perhaps in the others.
func (t *Tape) Run(registers []Register, lanes int) {
	require(len(registers) >= t.registers, outOfRange)
	if avx() && len(t.instructions) > 0 {
		runTape64(&registers[0][0], &t.instructions[0].dst, len(t.instructions))
		return
	}
	at := func(offset int32) []float64 { return registers[uint32(offset)/registerSize][:lanes] }
	for _, in := range t.instructions {
		dst, a, b := at(in.dst), at(in.a), at(in.b)
		if in.c < 0 {
			for i := range dst {
				dst[i] = a[i] / b[i]
			}
			continue
		}
		for i, c := range at(in.c) {
			dst[i] = a[i]*b[i] + c
		}
	}
}
