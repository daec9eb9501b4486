package main

import (
	"bytes"
	"fmt"
	"math"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"
)

// neonWidth is that of a NEON vector, in bytes.
const neonWidth = 16

// A neon emits one function for arm64, which avo does not know. Vector
// arithmetic has its destination first, as in Arm's manual.
type neon struct {
	text      *bytes.Buffer
	signature *gotypes.Signature
	generals  int // registers in use
	taken     int // vector registers in use
	labels    int
}

// These number a general and a vector register.
type (
	general int
	vector  int
)

func (r general) String() string { return fmt.Sprint("R", int(r)) }
func (v vector) String() string  { return fmt.Sprint("V", int(v)) }

// assembleNEON returns the kernels of s that have a NEON body, or nil if none has.
func (s source) assembleNEON() ([]byte, error) {
	var text bytes.Buffer
	for _, k := range s.kernels {
		body := neonBodies[k.name]
		if body == nil {
			continue
		}
		signature, err := gotypes.ParseSignature("func" + k.signature)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(&text, "\n// func %s%s\nTEXT ·%[1]s(SB), NOSPLIT, $0-%[3]d\n", k.name, k.signature, signature.Bytes())
		n := &neon{text: &text, signature: signature}
		body(n)
		n.emit("RET")
	}
	if text.Len() == 0 {
		return nil, nil
	}
	return fmt.Appendf(nil, "%s\n\n//go:build !purego\n\n#include \"textflag.h\"\n%s", generated, &text), nil
}

func (n *neon) emit(format string, operands ...any) {
	fmt.Fprintf(n.text, "\t"+format+"\n", operands...)
}

func (n *neon) general() general {
	const free = 18 // the platform owns the next; the linker uses the last two only in calls
	if n.generals == free {
		panic("out of general registers for NEON")
	}
	n.generals++
	return general(n.generals - 1)
}

func (n *neon) vector() vector {
	if n.taken == 32 {
		panic("out of vector registers for NEON")
	}
	n.taken++
	return vector(n.taken - 1)
}

func (n *neon) vectors(count int) (all []vector) {
	for range count {
		all = append(all, n.vector())
	}
	return all
}

// scope frees the registers that emit takes.
func (n *neon) scope(emit func()) {
	generals, taken := n.generals, n.taken
	emit()
	n.generals, n.taken = generals, taken
}

func (n *neon) label(purpose string) string {
	n.labels++
	return fmt.Sprint(purpose, "_", n.labels)
}

func (n *neon) mark(label string) { fmt.Fprintf(n.text, "\n%s:\n", label) }

// while runs body for as long as it can take step from left.
func (n *neon) while(left general, step int, purpose string, body func()) {
	again, done := n.label(purpose), n.label(purpose+"_done")
	n.emit("CMP $%d, %v", step, left)
	n.emit("BLT %s", done)
	n.mark(again)
	n.scope(body)
	n.emit("SUB $%d, %v", step, left)
	n.emit("CMP $%d, %v", step, left)
	n.emit("BGE %s", again)
	n.mark(done)
}

func place(c gotypes.Component) string {
	basic, err := c.Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr.Asm()
}

func (n *neon) slot(name string) string { return place(n.signature.Params().Lookup(name)) }

// argument loads a pointer or an integer.
func (n *neon) argument(name string) general { return n.copyOf(n.slot(name)) }

func (n *neon) copyOf(src any) general {
	r := n.general()
	n.emit("MOVD %v, %v", src, r)
	return r
}

// scalar loads a float32 argument into every lane.
func (n *neon) scalar(name string) vector {
	v := n.vector()
	n.emit("FMOVS %s, F%d", n.slot(name), v)
	n.emit("VDUP %v.S[0], %[1]v.S4", v)
	return v
}

// hold puts value in every lane of a register.
func (n *neon) hold(value float32) vector {
	v := n.vector()
	n.scope(func() { n.emit("VDUP %v, %v.S4", n.copyOf(fmt.Sprintf("$%#x", math.Float32bits(value))), v) })
	return v
}

// moves names the instruction that moves so many bytes. A load zeroes the rest of its register.
var moves = map[int]string{4: "FMOVS", 8: "FMOVD", neonWidth: "FMOVQ"}

func (n *neon) load(dst vector, size int, base general, offset int) {
	n.emit("%s %d(%v), F%d", moves[size], offset, base, dst)
}

func (n *neon) store(src vector, size int, base general, offset int) {
	n.emit("%s F%d, %d(%v)", moves[size], src, offset, base)
}

// encodings holds vector instructions on four float32 or int32 lanes, or on all
// bits. Go's assembler has names for few of them, so they are emitted as words.
var encodings = map[string]uint32{
	"fadd": 0x4e20d400, "fsub": 0x4ea0d400, "fmul": 0x6e20dc00, "fdiv": 0x6e20fc00,
	"fmla": 0x4e20cc00, "fmls": 0x4ea0cc00, // dst ± a·b, with one rounding
	"fmax": 0x4e20f400, "fmin": 0x4ea0f400, // these keep a NaN
	"fminnm": 0x4ea0c400, // and this drops it
	"faddp":  0x6e20d400, "fcmgt": 0x6ea0e400, "fneg": 0x6ea0f800, "scvtf": 0x4e21d800,
	"sub": 0x6ea08400, "and": 0x4e201c00, "bic": 0x4e601c00, "orr": 0x4ea01c00, "eor": 0x6e201c00,
	"shl #23": 0x4f375400, "sshr #23": 0x4f290400,
	// The second factor of these is lane 0 of its register.
	"fmla.s[0]": 0x4f801000, "fmla.d[0]": 0x4fc01000,
}

// do emits one of the encodings.
func (n *neon) do(name string, registers ...vector) {
	word, known := encodings[name]
	if !known {
		panic("no encoding of " + name)
	}
	var names []string
	for i, v := range registers {
		word |= uint32(v) << [...]int{0, 5, 16}[i]
		names = append(names, fmt.Sprintf("v%d", v))
	}
	n.emit("WORD $%#08x // %s %s", word, name, strings.Join(names, ", "))
}

// compute is like do, into a new register.
func (n *neon) compute(name string, sources ...vector) vector {
	dst := n.vector()
	n.do(name, append([]vector{dst}, sources...)...)
	return dst
}

func (n *neon) zero(v vector)        { n.do("eor", v, v, v) }
func (n *neon) move(dst, src vector) { n.do("orr", dst, src, src) }
