package sparse

import "slices"

// A Monomial other than 1 is an earlier one times a variable.
type Monomial struct {
	Parent, Variable int
	Powers           []int // by variable
}

// Monomials returns the usual columns, by degree and then in the variables' order: 1, x, y, x^2, x*y, y^2.
func Monomials(variables, degree int) []Monomial {
	all := []Monomial{{Powers: make([]int, variables)}}
	first := 0 // where the highest degree so far begins
	for range degree {
		end := len(all)
		for parent := first; parent < end; parent++ {
			for v := all[parent].Variable; v < variables; v++ {
				powers := slices.Clone(all[parent].Powers)
				powers[v]++
				all = append(all, Monomial{parent, v, powers})
			}
		}
		first = end
	}
	return all
}
