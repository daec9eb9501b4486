package autodiff

// Operations other than matrix products wait on memory, and every operation has
// a fixed cost. These are their prices in multiply-adds.
const elementWork, nodeWork = 6, 1500

// Work estimates the cost of computing the tape's values, in multiply-adds. It
// depends on shapes alone, so a budget counted in it is the same on any machine.
func (t *Tape[T]) Work() int {
	work := 0
	for i := range t.nodes {
		n := &t.nodes[i]
		each := elementWork
		switch n.op.(type) {
		case nil, rowRange[T]:
			each = 0
		case step[T]: // a sum, and then a product
			each, work = 2*each, work+nodeWork
		case dense[T]:
			each += t.at(n.a).cols
		case separable[T]:
			each += n.plan.(*Separable[T]).depth()
		}
		work += nodeWork + each*len(n.value)
	}
	return work
}
