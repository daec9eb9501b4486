package sindy

import (
	"fmt"
	"strings"

	"condp/internal/sparse"

	"gonum.org/v1/gonum/floats"
)

// polynomials is the library of monomials.
type polynomials struct {
	channels  []string
	points    int
	monomials []sparse.Monomial
}

func (l *polynomials) Channels() []string { return l.channels }

func (l *polynomials) Points() int { return l.points }

func (l *polynomials) Terms() []string {
	names := []string{"1"}
	for _, m := range l.monomials[1:] {
		var factors []string
		for c, power := range m.Powers {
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
		floats.MulTo(dst[(j+1)*n:][:n], dst[m.Parent*n:][:n], state[m.Variable*n:][:n])
	}
}
