package sindy

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
)

// polynomials is the library of monomials, by degree and then in channel order: 1, x, y, x^2, x*y, y^2.
type polynomials struct {
	channels  []string
	points    int
	monomials []monomial
}

// A monomial other than 1 is an earlier one times a channel.
type monomial struct {
	parent, channel int
	powers          []int // by channel
}

func newPolynomials(channels []string, points, degree int) *polynomials {
	all := []monomial{{powers: make([]int, len(channels))}}
	first := 0 // where the highest degree so far begins
	for range degree {
		end := len(all)
		for parent := first; parent < end; parent++ {
			for c := all[parent].channel; c < len(channels); c++ {
				powers := slices.Clone(all[parent].powers)
				powers[c]++
				all = append(all, monomial{parent, c, powers})
			}
		}
		first = end
	}
	return &polynomials{slices.Clone(channels), points, all}
}

func (l *polynomials) Channels() []string { return l.channels }

func (l *polynomials) Points() int { return l.points }

func (l *polynomials) Terms() []string {
	names := []string{"1"}
	for _, m := range l.monomials[1:] {
		var factors []string
		for c, power := range m.powers {
			switch {
			case power == 1:
				factors = append(factors, l.channels[c])
			case power > 1:
				factors = append(factors, fmt.Sprintf("%s^%d", l.channels[c], power))
			}
		}
		names = append(names, strings.Join(factors, "*"))
	}
	return names
}

func (l *polynomials) Evaluate(dst, state []float64) {
	n := l.points
	for p := range n {
		dst[p] = 1
	}
	for j, m := range l.monomials[1:] {
		floats.MulTo(dst[(j+1)*n:][:n], dst[m.parent*n:][:n], state[m.channel*n:][:n])
	}
}

// Monomials returns the powers of each monomial in a number of variables, in the order of
// [NewLibrary]'s terms.
func Monomials(variables, degree int) (powers [][]int) {
	for _, m := range newPolynomials(make([]string, variables), 1, degree).monomials {
		powers = append(powers, m.powers)
	}
	return powers
}
