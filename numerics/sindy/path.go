package sindy

// Monomials returns the powers of each monomial in a number of variables, in the order of
// [NewLibrary]'s terms.
func Monomials(variables, degree int) (powers [][]int) {
	for _, m := range newPolynomials(make([]string, variables), 1, degree).monomials {
		powers = append(powers, m.powers)
	}
	return powers
}

// Path returns the columns that [STLSQ] would keep at each threshold: the best that it finds of 0,
// 1, 2, … terms, and at most longest.
func Path(columns [][]float64, target []float64, longest int) (path [][]int) {
	qr := factorise(columns)
	all, _ := qr.newFit(target)
	models := sweep(all, all.only(qr.shortlist(all.target, shortlisted)))
	for _, model := range models[:min(longest+1, len(models))] {
		for i, term := range model.terms {
			model.terms[i] = qr.kept[term]
		}
		path = append(path, model.terms)
	}
	return path
}

// Without returns an optimiser that never chooses the marked columns.
func Without(o Optimiser, marked []bool) Optimiser { return without{o, marked} }

type without struct {
	Optimiser
	marked []bool
}

func (w without) Solve(columns, targets [][]float64) [][]float64 {
	left := make([][]float64, len(columns))
	for j, column := range columns {
		if left[j] = column; w.marked[j] {
			left[j] = make([]float64, len(column))
		}
	}
	return w.Optimiser.Solve(left, targets)
}
