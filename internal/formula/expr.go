package formula

import (
	"condp/internal/syntax"
	"condp/numerics/equation"
)

// Expr returns f as a tree, given one for each column and one for each of f's Constants. With no
// constants, each is k.
func (f Formula) Expr(columns, constants []*equation.Expr) *equation.Expr {
	return (&builder{columns, constants}).sum(f)
}

// Shape writes f with k for each constant.
func (f Formula) Shape(columns []*equation.Expr) string { return f.Expr(columns, nil).String() }

type builder struct{ columns, constants []*equation.Expr }

func (b *builder) constant() *equation.Expr {
	if b.constants == nil {
		return equation.Var("k")
	}
	next := b.constants[0]
	b.constants = b.constants[1:]
	return next
}

func (b *builder) sum(f Formula) *equation.Expr {
	sum := equation.Num(0)
	for _, t := range f {
		sum = equation.Plus(sum, b.term(t))
	}
	return sum
}

func (b *builder) term(t Term) (product *equation.Expr) {
	if t.Coefficient != nil {
		product = b.constant()
	}
	var divisors []*equation.Expr
	for _, f := range t.Factors {
		e := b.factor(f)
		if f.Power < 0 {
			divisors = append(divisors, e)
		}
		if f.Hill {
			e = e.Args[1]
		}
		switch {
		case f.Power < 0 && !f.Hill:
		case product == nil:
			product = e
		default:
			product = equation.New(syntax.Mul, product, e)
		}
	}
	if product == nil {
		product = equation.Num(1)
	}
	for _, e := range divisors {
		product = equation.New(syntax.Div, product, e)
	}
	if t.Negative {
		return equation.New(syntax.Neg, product)
	}
	return product
}

func (b *builder) factor(f Factor) (base *equation.Expr) {
	switch {
	case f.Inner == nil:
		base = b.columns[f.Column]
	case f.Function == "":
		base = b.sum(f.Inner)
	default:
		base = equation.New(functions[f.Function].op, b.sum(f.Inner))
	}
	if f.Exponent != nil {
		return equation.New(syntax.Pow, base, b.constant())
	}
	if power := max(f.Power, -f.Power); power > 1 {
		return equation.New(syntax.Pow, base, equation.Num(float64(power)))
	}
	return base
}
