package main

// A neonPiece is a vector's worth of each row of a sweep, or a single lane.
type neonPiece struct {
	n           *neon
	rows        map[string]general
	size, index int // in bytes; vectors past the rows' pointers
}

func (p neonPiece) load(row string) vector {
	v := p.n.vector()
	p.n.load(v, p.size, p.rows[row], p.index*neonWidth)
	return v
}

func (p neonPiece) store(v vector, row string) { p.n.store(v, p.size, p.rows[row], p.index*neonWidth) }

// sweep emits body along the named arguments, which are rows of n float32. NEON
// has no masks, so the tail goes through the same instructions a lane at a time,
// and a lane's result cannot depend on its place.
func (n *neon) sweep(vectors int, names []string, body func(neonPiece)) {
	left, rows := n.argument("n"), map[string]general{}
	for _, name := range names {
		rows[name] = n.argument(name)
	}
	loop := func(pieces, size int) {
		n.while(left, pieces*size/int(single), "lanes", func() {
			for i := range pieces {
				n.scope(func() { body(neonPiece{n, rows, size, i}) })
			}
			for _, name := range names {
				n.emit("ADD $%d, %v", pieces*size, rows[name])
			}
		})
	}
	if vectors > 1 {
		loop(vectors, neonWidth)
	}
	loop(1, neonWidth)
	loop(1, int(single))
}

func (n *neon) scale() {
	alpha := n.scalar("alpha")
	n.sweep(unroll, []string{"dst", "x"}, func(p neonPiece) { p.store(n.compute("fmul", alpha, p.load("x")), "dst") })
}

func (n *neon) addScaled() {
	alpha := n.scalar("alpha")
	n.sweep(unroll, []string{"dst", "x"}, func(p neonPiece) {
		v := p.load("dst")
		n.do("fmla", v, alpha, p.load("x"))
		p.store(v, "dst")
	})
}

func (n *neon) mul() {
	n.sweep(unroll, []string{"dst", "a", "b"}, func(p neonPiece) { p.store(n.compute("fmul", p.load("a"), p.load("b")), "dst") })
}

func (n *neon) mulAdd() {
	n.sweep(unroll, []string{"dst", "a", "b", "base"}, func(p neonPiece) {
		v := p.load("base")
		n.do("fmla", v, p.load("a"), p.load("b"))
		p.store(v, "dst")
	})
}

func (n *neon) dot() {
	sums := n.vectors(unroll)
	for _, sum := range sums {
		n.zero(sum)
	}
	n.sweep(unroll, []string{"a", "b"}, func(p neonPiece) { n.do("fmla", sums[p.index], p.load("a"), p.load("b")) })
	total := sums[0]
	for _, sum := range sums[1:] {
		n.do("fadd", total, total, sum)
	}
	n.do("faddp", total, total, total)
	n.do("faddp", total, total, total)
	n.emit("FMOVS F%d, %s", total, place(n.signature.Results().At(0)))
}
