package autodiff

import (
	"slices"

	"condp/internal/kernels"
)

// Monomials lists products of one to three rows. The zero value is empty.
type Monomials struct {
	count int
	led   []led // by each row
}

// led holds the monomials whose first factor is one row.
type led struct {
	linear int // the number of that row on its own, or absent
	rest   []cofactor
}

// A cofactor is the second and third row of a monomial. The third may be absent.
type cofactor struct{ number, b, c int }

const absent = -1

// Add appends the product of the given rows. A row on its own may come only once.
func (m *Monomials) Add(rows ...int) {
	for len(m.led) <= slices.Max(rows) {
		m.led = append(m.led, led{linear: absent})
	}
	switch first := &m.led[rows[0]]; len(rows) {
	case 1:
		first.linear = m.count
	case 2:
		first.rest = append(first.rest, cofactor{m.count, rows[1], absent})
	default:
		first.rest = append(first.rest, cofactor{m.count, rows[1], rows[2]})
	}
	m.count++
}

// Polynomial returns base + w·φ, where φ holds the monomials of the rows of all
// the factors, in order. It never stores φ. Its derivative by each row is found
// once and kept, so that a tangent costs the same however many monomials there
// are. It suits long rows and a w of few rows; Dense is faster for many.
func (t *Tape[T]) Polynomial(m *Monomials, w, base Var, factors ...Var) Var {
	rows, cols := t.Shape(base)
	t.require(w, rows, m.count)
	v, n := t.push(polynomial[T]{}, rows, cols, w, base, None)
	t.keepList(n, factors)
	n.plan, n.offset, n.saved = m, 0, t.values.take(rows*len(m.led)*cols)
	copy(n.value, t.Value(base))
	e := t.expand(n)
	defer e.release(t)
	e.add(n.value, t.Value(w))
	return v
}

// An expansion is a polynomial node being worked on.
type expansion[T Float] struct {
	*Monomials
	n           *node[T]
	rows        [][]T // of the factors
	inner, pair []T   // scratch rows
}

func (t *Tape[T]) expand(n *node[T]) expansion[T] {
	t.rows = t.rows[:0]
	for _, x := range t.list(n) {
		t.require(x, t.at(x).rows, n.cols)
		for i := range t.at(x).rows {
			t.rows = append(t.rows, t.Value(x)[i*n.cols:][:n.cols])
		}
	}
	return expansion[T]{n.plan.(*Monomials), n, t.rows, t.spare.get(n.cols), t.spare.get(n.cols)}
}

func (e *expansion[T]) release(t *Tape[T]) {
	t.spare.put(e.pair)
	t.spare.put(e.inner)
}

func (e *expansion[T]) row(all []T, i int) []T { return all[i*e.n.cols:][:e.n.cols] }

// product returns row b times row c, which may be absent. It lasts until the next call.
func (e *expansion[T]) product(b, c int) []T {
	if c == absent {
		return e.rows[b]
	}
	kernels.Mul(e.pair, e.rows[b], e.rows[c])
	return e.pair
}

// coefficient returns the weight of l's row on its own.
func coefficient[T Float](l led, weights []T) T {
	if l.linear == absent {
		return 0
	}
	return weights[l.linear]
}

// add adds w·φ to dst, by Horner's rule in each first factor. Weights of zero cost nothing.
func (e *expansion[T]) add(dst, w []T) {
	for out := range e.n.rows {
		sum, weights := e.row(dst, out), w[out*e.count:]
		for a, l := range e.led {
			linear, begun := coefficient(l, weights), false
			for _, f := range l.rest {
				if weights[f.number] == 0 {
					continue
				}
				if !begun {
					kernels.FillRows(e.inner, []T{linear}, len(sum))
					begun = true
				}
				kernels.AddScaled(e.inner, weights[f.number], e.product(f.b, f.c))
			}
			if begun {
				kernels.AddMul(sum, e.rows[a], e.inner)
			} else if linear != 0 {
				kernels.AddScaled(sum, linear, e.rows[a])
			}
		}
	}
}

// slope returns the derivative of row out of the result by row a of the factors.
func (e *expansion[T]) slope(out, a int) []T { return e.row(e.n.saved, out*len(e.led)+a) }

// findSlopes fills the slopes, unless the node's offset says that it has.
func (e *expansion[T]) findSlopes(w []T) {
	if e.n.offset != 0 {
		return
	}
	e.n.offset = 1
	for out := range e.n.rows {
		weights := w[out*e.count:]
		for a, l := range e.led {
			kernels.FillRows(e.slope(out, a), []T{coefficient(l, weights)}, e.n.cols)
		}
		for a, l := range e.led {
			for _, f := range l.rest {
				if weight := weights[f.number]; weight != 0 {
					kernels.AddScaled(e.slope(out, a), weight, e.product(f.b, f.c))
					kernels.AddScaled(e.slope(out, f.b), weight, e.product(a, f.c))
					if f.c != absent {
						kernels.AddScaled(e.slope(out, f.c), weight, e.product(a, f.b))
					}
				}
			}
		}
	}
}

// eachSlope visits the derivative of each row of the result by each row i of the wanted factors.
func (e *expansion[T]) eachSlope(t *Tape[T], wanted func(Var) bool, visit func(x Var, i, out int, slope []T)) {
	e.findSlopes(t.Value(e.n.a))
	first := 0
	for _, x := range t.list(e.n) {
		for i := 0; i < t.at(x).rows && first+i < len(e.led) && wanted(x); i++ {
			for out := range e.n.rows {
				visit(x, i, out, e.slope(out, first+i))
			}
		}
		first += t.at(x).rows
	}
}

type polynomial[T Float] struct{}

func (polynomial[T]) backward(t *Tape[T], n *node[T]) {
	e := t.expand(n)
	defer e.release(t)
	for out := 0; out < n.rows && t.tracks(n.a); out++ {
		grad, sums := e.row(n.grad, out), t.Grad(n.a)[out*e.count:]
		for a, l := range e.led {
			if l.linear != absent {
				sums[l.linear] += kernels.Dot(grad, e.rows[a])
			}
			kernels.Mul(e.inner, grad, e.rows[a])
			for _, f := range l.rest {
				sums[f.number] += kernels.Dot(e.inner, e.product(f.b, f.c))
			}
		}
	}
	e.eachSlope(t, t.tracks, func(x Var, i, out int, slope []T) {
		kernels.AddMul(e.row(t.Grad(x), i), e.row(n.grad, out), slope)
	})
	t.handOn(n.b, n)
}

func (polynomial[T]) forward(t *Tape[T], n *node[T]) []T {
	e := t.expand(n)
	defer e.release(t)
	sum := t.spare.zeros(len(n.value))
	copy(sum, t.tangentOf(n.b))
	if w := t.tangentOf(n.a); w != nil {
		e.add(sum, w)
	}
	e.eachSlope(t, func(x Var) bool { return t.tangentOf(x) != nil }, func(x Var, i, out int, slope []T) {
		kernels.AddMul(e.row(sum, out), e.row(t.tangentOf(x), i), slope)
	})
	return sum
}
