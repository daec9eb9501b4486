package language

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"condp/internal/kernels"
	"condp/internal/syntax"
	"condp/numerics/equation"
)

// maxProducts is the most terms that multiplying out may give. A larger product
// stays as it is written.
const maxProducts = 1024

// A Term is Coefficient times Shape.
type Term struct {
	// Name is Shape as text. A monomial's has no backticks: 1, x, x^2, x*y.
	Name        string
	Shape       *equation.Expr
	Coefficient *equation.Expr // holds none of the variables
	Monomial    bool           // Shape is a product of variables
}

// Expand multiplies e out into a sum of unlike terms, in the order in which they
// first appear. Only the variables and networks count towards a term's shape, and
// the variables stand there in their given order. What is not a polynomial in them,
// such as sin(x) or 1/(k + x), stays whole as a factor.
func Expand(e *equation.Expr, variables []string) []Term {
	var terms []Term
	for _, p := range (expander{variables}).expand(e) {
		t := p.term(variables)
		if i := slices.IndexFunc(terms, func(other Term) bool { return other.Name == t.Name }); i >= 0 {
			terms[i].Coefficient = fold(syntax.Add, terms[i].Coefficient, t.Coefficient)
		} else {
			terms = append(terms, t)
		}
	}
	return slices.DeleteFunc(terms, func(t Term) bool { return t.Coefficient.Equal(equation.Num(0)) })
}

// A product is a coefficient times whole powers of factors.
type product struct {
	coefficient *equation.Expr
	factors     []factor
}

type factor struct {
	base  *equation.Expr
	power int
}

type expander struct{ variables []string }

func (x expander) varies(e *equation.Expr) bool {
	return e.Uses(x.variables...) || e.Find(isNetwork) != nil
}

func (x expander) expand(e *equation.Expr) []product {
	switch {
	case e.Op == syntax.Add:
		return append(x.expand(e.Args[0]), x.expand(e.Args[1])...)
	case e.Op == syntax.Sub:
		return append(x.expand(e.Args[0]), negated(x.expand(e.Args[1]))...)
	case !x.varies(e):
		return []product{{coefficient: e}}
	case e.Op == syntax.Neg:
		return negated(x.expand(e.Args[0]))
	case e.Op == syntax.Mul:
		if out := multiply(x.expand(e.Args[0]), x.expand(e.Args[1])); out != nil {
			return out
		}
	case e.Op == syntax.Div:
		if out := multiply(x.expand(e.Args[0]), x.reciprocal(e.Args[1])); out != nil {
			return out
		}
	case e.Op == syntax.Pow:
		if out := x.power(e.Args[0], e.Args[1]); out != nil {
			return out
		}
	}
	return []product{{equation.Num(1), []factor{{e, 1}}}}
}

func (x expander) reciprocal(e *equation.Expr) []product {
	if !x.varies(e) {
		return []product{{coefficient: fold(syntax.Div, equation.Num(1), e)}}
	}
	sum := x.expand(e)
	if len(sum) > 1 {
		return []product{{equation.Num(1), []factor{{e, -1}}}}
	}
	out := product{coefficient: fold(syntax.Div, equation.Num(1), sum[0].coefficient)}
	for _, f := range sum[0].factors {
		out.factors = append(out.factors, factor{f.base, -f.power})
	}
	return []product{out}
}

// power returns nil unless the exponent is a small whole number.
func (x expander) power(base, exponent *equation.Expr) []product {
	const most = 8
	n := math.Abs(exponent.Value)
	if exponent.Op != syntax.Number || n != math.Trunc(n) || n > most || base.Find(func(e *equation.Expr) bool { return e.Op == syntax.Pow }) != nil {
		return nil
	}
	each := x.expand
	if exponent.Value < 0 {
		each = x.reciprocal
	}
	out, sum := []product{{coefficient: equation.Num(1)}}, each(base)
	for range int(n) {
		out = multiply(out, sum)
	}
	return out
}

func negated(sum []product) []product {
	for i, p := range sum {
		sum[i].coefficient = equation.New(syntax.Neg, p.coefficient)
		if p.coefficient.Op == syntax.Number {
			sum[i].coefficient = equation.Num(-p.coefficient.Value)
		}
	}
	return sum
}

// multiply returns nil if the result is too long, or a is nil.
func multiply(a, b []product) (out []product) {
	if len(a)*len(b) > maxProducts {
		return nil
	}
	for _, p := range a {
		for _, q := range b {
			factors := slices.Clone(p.factors)
			for _, f := range q.factors {
				if i := slices.IndexFunc(factors, func(g factor) bool { return g.base.Equal(f.base) && g.base.Find(isNetwork) == nil }); i >= 0 {
					factors[i].power += f.power
				} else {
					factors = append(factors, f)
				}
			}
			out = append(out, product{fold(syntax.Mul, p.coefficient, q.coefficient), factors})
		}
	}
	return out
}

// fold returns an operation on a and b, worked out as far as their numbers allow.
func fold(op syntax.Op, a, b *equation.Expr) *equation.Expr {
	switch value := op.Apply(a.Value, b.Value); {
	case a.Op == syntax.Number && b.Op == syntax.Number && kernels.Finite(value):
		return equation.Num(value)
	case op == syntax.Mul && a.Equal(equation.Num(1)):
		return b
	case op != syntax.Add && b.Equal(equation.Num(1)):
		return a
	}
	return equation.New(op, a, b)
}

func (p product) term(variables []string) Term {
	rank := func(f factor) int {
		if f.base.Op == syntax.Name {
			return slices.Index(variables, f.base.Name)
		}
		return len(variables)
	}
	factors := slices.DeleteFunc(slices.Clone(p.factors), func(f factor) bool { return f.power == 0 })
	slices.SortFunc(factors, func(f, g factor) int {
		return cmp.Or(cmp.Compare(rank(f), rank(g)), cmp.Compare(f.base.String(), g.base.String()))
	})
	t, below := Term{Shape: equation.Num(1), Coefficient: p.coefficient, Monomial: true}, equation.Num(1)
	var plain []string
	for _, f := range factors {
		if f.power > 0 {
			t.Shape = fold(syntax.Mul, t.Shape, fold(syntax.Pow, f.base, equation.Num(float64(f.power))))
		} else {
			below = fold(syntax.Mul, below, fold(syntax.Pow, f.base, equation.Num(float64(-f.power))))
		}
		t.Monomial = t.Monomial && f.base.Op == syntax.Name && f.power > 0
		plain = append(plain, f.base.Name)
		if f.power > 1 {
			plain[len(plain)-1] += "^" + syntax.Numeral(float64(f.power))
		}
	}
	t.Shape = fold(syntax.Div, t.Shape, below)
	t.Name = t.Shape.String()
	if t.Monomial && len(plain) > 0 {
		t.Name = strings.Join(plain, "*")
	}
	return t
}
