package main

// A neonProduct holds the general registers of a matrix product, as a product does.
type neonProduct struct {
	*neon
	precision                precision
	aRow, aDepth, bRow, cRow general // steps, in bytes
	column                   general // the panel's offset in a row, in bytes
	a, c, bias               general // of the current tile
}

// matMul goes across c in panels of 4, 2 and 1 vectors and then of single
// elements, and down each in tiles of 4, 2 and 1 rows.
func (n *neon) matMul(p precision) {
	m := neonProduct{
		neon: n, precision: p, column: n.copyOf("ZR"), a: n.general(), c: n.general(), bias: n.general(),
		aRow: n.argument("aRow"), aDepth: n.argument("aDepth"), bRow: n.argument("bRow"), cRow: n.argument("cRow"),
	}
	left := n.argument("size")
	for _, shape := range []struct{ pieces, size int }{{4, neonWidth}, {2, neonWidth}, {1, neonWidth}, {1, int(p)}} {
		n.while(left, shape.pieces*shape.size, "panel", func() {
			n.emit("MOVD %s, %v", n.slot("a"), m.a)
			n.emit("MOVD %s, %v", n.slot("c"), m.c)
			n.emit("ADD %v, %v", m.column, m.c)
			n.emit("MOVD %s, %v", n.slot("bias"), m.bias)
			rowsLeft := n.argument("rows")
			for rows := 4; rows > 0; rows /= 2 {
				n.while(rowsLeft, rows, "tile", func() { m.tile(rows, shape.pieces, shape.size) })
			}
			n.emit("ADD $%d, %v", shape.pieces*shape.size, m.column)
		})
	}
}

// tile computes rows × pieces of c, and moves the tile's pointers below it. Whatever the
// tile, each element is one chain of FMAs in the order of k.
func (m neonProduct) tile(rows, pieces, size int) {
	sums, across, elements := m.vectors(rows*pieces), m.vectors(pieces), m.vectors(rows)
	eachSum := func(c general, move func(vector, int, general, int)) {
		for i := range rows {
			for j := range pieces {
				move(sums[i*pieces+j], size, c, j*size)
			}
			m.emit("ADD %v, %v", m.cRow, c)
		}
	}
	for _, sum := range sums {
		m.zero(sum)
	}
	m.scope(func() {
		started, accumulate := m.label("started"), m.general()
		m.emit("MOVBU %s, %v", m.slot("accumulate"), accumulate)
		m.emit("CBZ %v, %s", accumulate, started)
		eachSum(m.copyOf(m.c), m.load)
		m.mark(started)
	})
	unbiased := m.label("unbiased")
	m.emit("CBZ %v, %s", m.bias, unbiased)
	for i, sum := range sums {
		m.load(sum, int(m.precision), m.bias, i/pieces*int(m.precision))
		m.emit(map[precision]string{single: "VDUP %v.S[0], %[1]v.S4", double: "VDUP %v.D[0], %[1]v.D2"}[m.precision], sum)
	}
	m.emit("ADD $%d, %v", rows*int(m.precision), m.bias)
	m.mark(unbiased)

	var a []general
	for range rows {
		a = append(a, m.copyOf(m.a))
		m.emit("ADD %v, %v", m.aRow, m.a)
	}
	b, depth, offset, again := m.argument("b"), m.argument("depth"), m.copyOf("ZR"), m.label("depth")
	m.emit("ADD %v, %v", m.column, b)
	m.mark(again)
	for j := range pieces {
		m.load(across[j], size, b, j*size)
	}
	for i, element := range elements {
		m.emit("%s (%v)(%v), F%d", moves[int(m.precision)], a[i], offset, element)
		for j := range pieces {
			m.do(map[precision]string{single: "fmla.s[0]", double: "fmla.d[0]"}[m.precision], sums[i*pieces+j], across[j], element)
		}
	}
	m.emit("ADD %v, %v", m.aDepth, offset)
	m.emit("ADD %v, %v", m.bRow, b)
	m.emit("SUBS $1, %v", depth)
	m.emit("BNE %s", again)
	eachSum(m.c, m.store)
}
