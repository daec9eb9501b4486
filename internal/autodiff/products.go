package autodiff

import "condp/internal/kernels"

// Pairs says which rows of two values multiply, and into which row of the
// result. Monomials, a row that scales all others, and a weighted sum of blocks
// of rows are all of this form. The zero value is empty.
type Pairs struct {
	rows            int
	terms, toA, toB []kernels.Term
}

// Add makes row dst of the result gain row a of the first value times row b of
// the second.
func (p *Pairs) Add(dst, a, b int) {
	d, i, j := int32(dst), int32(a), int32(b)
	p.rows = max(p.rows, dst+1)
	p.terms = append(p.terms, kernels.Term{Dst: d, A: i, B: j})
	p.toA = append(p.toA, kernels.Term{Dst: i, A: d, B: j})
	p.toB = append(p.toB, kernels.Term{Dst: j, A: d, B: i})
}

// Rows returns the number of rows of the result.
func (p *Pairs) Rows() int { return p.rows }

// Factors returns the rows of the two values in each product, in the order in which they were added.
func (p *Pairs) Factors() (rows [][2]int) {
	for _, t := range p.terms {
		rows = append(rows, [2]int{int(t.A), int(t.B)})
	}
	return rows
}

// Mixture returns the pairs that sum blocks of rows of the first value, with
// block k weighted by row k of the second.
func Mixture(blocks, rows int) *Pairs {
	p := new(Pairs)
	for k := range blocks {
		for i := range rows {
			p.Add(i, k*rows+i, k)
		}
	}
	return p
}

// Products multiplies rows of a and b, lane by lane, as p says.
func (t *Tape[T]) Products(p *Pairs, a, b Var) Var {
	cols := t.at(a).cols
	t.require(b, t.at(b).rows, cols)
	v, n := t.push(products[T]{}, p.rows, cols, a, b, None)
	n.plan = p
	clear(n.value)
	kernels.AddProducts(n.value, t.Value(a), t.Value(b), p.terms, cols)
	return v
}

type products[T Float] struct{}

func (products[T]) backward(t *Tape[T], n *node[T]) {
	p := n.plan.(*Pairs)
	if t.tracks(n.a) {
		kernels.AddProducts(t.Grad(n.a), n.grad, t.Value(n.b), p.toA, n.cols)
	}
	if t.tracks(n.b) {
		kernels.AddProducts(t.Grad(n.b), n.grad, t.Value(n.a), p.toB, n.cols)
	}
}

func (products[T]) forward(t *Tape[T], n *node[T]) []T {
	p, a, b := n.plan.(*Pairs), t.tangentOf(n.a), t.tangentOf(n.b)
	if a == nil && b == nil {
		return nil
	}
	sum := t.spare.zeros(len(n.value))
	if a != nil {
		kernels.AddProducts(sum, a, t.Value(n.b), p.terms, n.cols)
	}
	if b != nil {
		kernels.AddProducts(sum, t.Value(n.a), b, p.terms, n.cols)
	}
	return sum
}
