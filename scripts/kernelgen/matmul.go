package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A panel is a group of columns of c, computed from top to bottom in tiles that
// stay in registers for the whole sum.
type panel struct {
	vectors int  // across
	rows    int  // of the tallest tile
	short   bool // only for whole vectors, and a c no taller than one tile
}

// panels lists the choices, widest first. Eight sums keep two FMA units busy;
// more save loads. A tile also needs a row of b, an element of a and a mask.
func (u *unit) panels() []panel {
	if u.instructionSet == avx2 {
		return []panel{{4, 2, true}, {2, 6, false}, {1, 8, false}}
	}
	return []panel{{4, 6, false}, {3, 8, false}, {2, 8, false}, {1, 8, false}}
}

// A product holds the general registers of a matrix product.
type product struct {
	*unit
	precision                 precision
	column                    reg.Register // the panel's offset in a row, in bytes
	aRow, aRow3, aDepth, bRow reg.Register // steps, in bytes
	a, c, rowsLeft            reg.Register // of the current tile
	ahead                     reg.Register
}

// matMul takes the size of a row of c, and all steps, in bytes. Element (i, k) of
// the left factor is at a + i·aRow + k·aDepth. No dimension may be zero. Unless bias
// is nil, row i of the sum starts from its element i. One of aRow and aDepth is the size of an element.
// Each turn of an unrolled loop fetches the lines at ahead, which need not be valid, and moves on by aheadStep.
func matMul(p precision) kernel {
	signature := fmt.Sprintf("(c, a, b, bias *float%d, rows, depth, size, cRow, aRow, aDepth, bRow int, ahead uintptr, aheadStep int, accumulate bool)", p.bits())
	return kernel{fmt.Sprint("matMul", p.bits()), signature, func(u *unit) {
		m := product{
			unit: u, precision: p, column: u.GP64(), aRow3: u.GP64(),
			aRow: u.argument("aRow"), aDepth: u.argument("aDepth"), bRow: u.argument("bRow"),
			a: u.GP64(), c: u.GP64(), rowsLeft: u.GP64(), ahead: u.argument("ahead"),
		}
		u.LEAQ(Mem{Base: m.aRow, Index: m.aRow, Scale: 2}, m.aRow3)
		u.XORQ(m.column, m.column)
		next, done := u.label("panel"), u.label("done")
		u.mark(next)
		left := u.argument("size")
		u.SUBQ(m.column, left)
		u.JLE(done)
		for _, shape := range u.panels() {
			m.try(shape, false, left, next)
			if !shape.short {
				m.try(shape, true, left, next)
			}
		}
		u.mark(done)
	}}
}

// try computes a panel and jumps to next, if the bytes left in a row fill it. A
// masked panel's last vector need only be begun.
func (m product) try(shape panel, masked bool, left reg.Register, next LabelRef) {
	unfit, done := m.label("narrower"), m.label("advance")
	size, last := shape.vectors*m.width, (shape.vectors-1)*m.width
	if masked {
		m.CMPQ(left, U32(last))
		m.JLE(unfit)
	} else {
		m.CMPQ(left, U32(size))
		m.JLT(unfit)
	}
	if shape.short {
		m.CMPQ(m.slot("rows"), Imm(uint64(shape.rows)))
		m.JGT(unfit)
	}
	m.scope(func() {
		if masked {
			m.SUBQ(U32(last), left)
			m.setMask(left)
		}
		if masked && shape.vectors == 1 && m.instructionSet == avx512 {
			// Some CPUs take two turns over a full vector, however much is masked.
			wide := m.label("over_half")
			m.CMPQ(left, U32(m.width/2))
			m.JGT(wide)
			m.halved(func() { m.panel(shape, masked) })
			m.JMP(done)
			m.mark(wide)
		}
		m.panel(shape, masked)
	})
	m.mark(done)
	m.ADDQ(U32(size), m.column)
	m.JMP(next)
	m.mark(unfit)
}

func (m product) panel(shape panel, masked bool) {
	m.MOVQ(m.slot("a"), m.a)
	m.MOVQ(m.slot("c"), m.c)
	m.ADDQ(m.column, m.c)
	m.MOVQ(m.slot("rows"), m.rowsLeft)
	again, done := m.label("tile"), m.label("panel_done")
	m.mark(again)
	for rows := shape.rows; rows > 0; rows-- {
		shorter := m.label("shorter")
		m.CMPQ(m.rowsLeft, Imm(uint64(rows)))
		m.JLT(shorter)
		m.scope(func() { m.tile(rows, shape.vectors, masked, rows == shape.rows && !shape.short) })
		if rows == shape.rows {
			step := m.GP64()
			m.IMUL3Q(Imm(uint64(rows)), m.aRow, step)
			m.ADDQ(step, m.a)
			m.SUBQ(Imm(uint64(rows)), m.rowsLeft)
			m.JNZ(again)
		}
		m.JMP(done)
		m.mark(shorter)
	}
	m.mark(done)
}

// tile computes rows × vectors of c, and moves m.c below it. Whatever the tile,
// each element is one chain of FMAs in the order of k.
func (m product) tile(rows, vectors int, masked, unrolled bool) {
	m.Commentf("Tile of %d rows by %d vectors.", rows, vectors)
	sums, across, element := m.vectors(rows*vectors), m.vectors(vectors), m.vector()
	at := func(row reg.Register, j int) Mem { return Mem{Base: row, Disp: j * m.width} }
	isMasked := func(j int) bool { return masked && j == vectors-1 }

	unbiased, fresh, started := m.label("unbiased"), m.label("fresh"), m.label("started")
	m.CMPQ(m.slot("bias"), Imm(0))
	m.JEQ(unbiased)
	bias := m.argument("rows")
	m.SUBQ(m.rowsLeft, bias)
	m.SHLQ(log2(int(m.precision)), bias)
	m.ADDQ(m.slot("bias"), bias)
	for i, sum := range sums {
		m.broadcast(m.precision, Mem{Base: bias, Disp: i / vectors * int(m.precision)}, sum)
	}
	m.JMP(started)
	m.mark(unbiased)
	m.CMPB(m.slot("accumulate"), Imm(0))
	m.JEQ(fresh)
	c := m.copyOf(m.c)
	for i := range rows {
		if i > 0 {
			m.ADDQ(m.slot("cRow"), c)
		}
		for j := range vectors {
			m.load(at(c, j), sums[i*vectors+j], isMasked(j))
		}
	}
	m.JMP(started)
	m.mark(fresh)
	for _, sum := range sums {
		m.zero(sum)
	}
	m.mark(started)

	// One pointer reaches four rows of a.
	quads := []reg.Register{m.copyOf(m.a)}
	if rows > 4 {
		quads = append(quads, m.GP64())
		m.LEAQ(Mem{Base: m.a, Index: m.aRow, Scale: 4}, quads[1])
	}
	b := m.argument("b")
	m.ADDQ(m.column, b)
	// addTerm adds the products for one k, given its row of b and the places of its elements of a.
	addTerm := func(row Mem, place func(i int) Mem) {
		for j := range vectors {
			m.load(row.Offset(j*m.width), across[j], isMasked(j))
		}
		for i := range rows {
			m.broadcast(m.precision, place(i), element)
			for j := range vectors {
				m.addProduct(m.precision, across[j], element, sums[i*vectors+j])
			}
		}
	}
	depth, summed := m.argument("depth"), m.label("summed")
	if unrolled && !masked {
		m.unrolled(quads, b, depth, addTerm)
		m.TESTQ(depth, depth)
		m.JZ(summed)
	}
	m.repeat(depth, "depth", func() {
		addTerm(Mem{Base: b}, func(i int) Mem { return quadRow(quads[i/4], m.aRow, m.aRow3, i%4) })
		for _, quad := range quads {
			m.ADDQ(m.aDepth, quad)
		}
		m.ADDQ(m.bRow, b)
	})
	m.mark(summed)

	for i := range rows {
		for j := range vectors {
			m.store(sums[i*vectors+j], at(m.c, j), isMasked(j))
		}
		m.ADDQ(m.slot("cRow"), m.c)
	}
}

// unrolled adds a tile's terms four at a time, and leaves the rest of depth. Arithmetic on pointers competes
// with the products for Intel's ports, and takes a quarter of the time of a loop that does it for each term.
func (m product) unrolled(quads []reg.Register, b, depth reg.Register, addTerm func(row Mem, place func(i int) Mem)) {
	const terms, line = 4, 64
	size, bRow3 := int(m.precision), m.GP64()
	m.LEAQ(Mem{Base: m.bRow, Index: m.bRow, Scale: 2}, bRow3)
	loop := func(place func(i, k int) Mem, advance func()) {
		again := m.label("four_terms")
		m.mark(again)
		for k := range terms {
			addTerm(quadRow(b, m.bRow, bRow3, k), func(i int) Mem { return place(i, k) })
			if k < terms*m.width/line {
				m.PREFETCHT1(Mem{Base: m.ahead, Disp: k * line})
			}
		}
		advance()
		m.LEAQ(Mem{Base: b, Index: m.bRow, Scale: terms}, b)
		m.ADDQ(m.slot("aheadStep"), m.ahead)
		m.SUBQ(Imm(terms), depth)
		m.JGE(again)
	}
	transposed, done := m.label("transposed"), m.label("four_terms_done")
	m.SUBQ(Imm(terms), depth)
	m.JLT(done)
	m.CMPQ(m.aDepth, Imm(uint64(size)))
	m.JNE(transposed)
	loop(func(i, k int) Mem { return quadRow(quads[i/4], m.aRow, m.aRow3, i%4).Offset(k * size) }, func() {
		for _, quad := range quads {
			m.ADDQ(Imm(uint64(terms*size)), quad)
		}
	})
	m.JMP(done)

	// The second quad's register, which every unrolled tile has, is lent for three steps in depth.
	m.mark(transposed)
	aDepth3 := quads[1]
	m.LEAQ(Mem{Base: m.aDepth, Index: m.aDepth, Scale: 2}, aDepth3)
	loop(func(i, k int) Mem { return quadRow(quads[0], m.aDepth, aDepth3, k).Offset(i * size) }, func() {
		m.LEAQ(Mem{Base: quads[0], Index: m.aDepth, Scale: terms}, quads[0])
	})
	m.LEAQ(Mem{Base: quads[0], Disp: 4 * size}, quads[1])
	m.mark(done)
	m.ADDQ(Imm(terms), depth)
}

// quadRow addresses row i < 4 from base, given one step and three.
func quadRow(base, step, step3 reg.Register, i int) Mem {
	m := Mem{Base: base}
	return [...]Mem{m, m.Idx(step, 1), m.Idx(step, 2), m.Idx(step3, 1)}[i]
}
