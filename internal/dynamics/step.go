package dynamics

import (
	"fmt"
	"strings"

	"condp/internal/language"
	"condp/internal/syntax"
	"condp/numerics/equation"
)

// A Step gives a name its value. It is a [Formula], a [Stack], a [Product], a [Part] or an [Array].
type Step interface{ operands() []*equation.Expr }

// The steps.
type (
	// A Formula is of numbers, or of vectors.
	Formula struct{ *equation.Expr }
	// A Stack is a vector of numbers and vectors, end to end.
	Stack []*equation.Expr
	// A Product sums over the last axis of an array, and adds a bias unless that is nil. All are names, and only the vector may depend on the states.
	Product struct{ Array, Vector, Bias *equation.Expr }
	// A Part is of a named vector, from one element on. With no Shape it is that element.
	Part struct {
		Vector *equation.Expr
		From   int
		Shape  []int
	}
	// An Array is constant. Its last axis runs fastest.
	Array struct {
		Values []float64
		Shape  []int
	}
)

func (s Formula) operands() []*equation.Expr { return []*equation.Expr{s.Expr} }
func (s Stack) operands() []*equation.Expr   { return s }
func (s Product) operands() []*equation.Expr { return []*equation.Expr{s.Array, s.Vector, s.Bias} }
func (s Part) operands() []*equation.Expr    { return []*equation.Expr{s.Vector} }
func (s Array) operands() []*equation.Expr   { return nil }

// Add gives a step a name like the given one, and returns that.
func (f *Field) Add(name string, s Step) *equation.Expr {
	// What follows the first line break only makes it unique.
	unique := fmt.Sprintf("%s\n\n%d", name, len(f.Steps))
	f.Steps[unique] = s
	return equation.Var(unique)
}

// Label returns a name as a reader is to see it.
func Label(name string) string {
	label, _, _ := strings.Cut(name, "\n")
	return label
}

// Let adds the formula that [Expr] gives.
func (f *Field) Let(name, formula string, args ...any) *equation.Expr {
	return f.Add(name, Formula{Expr(formula, args...)})
}

// Expr returns a formula with its arguments in place of a, b, c and so on. Each is an expression or a float64.
func Expr(formula string, args ...any) *equation.Expr {
	e, err := language.ParseExpr(formula)
	if err != nil {
		panic(err) // it is a constant of ours
	}
	return e.Replace(func(e *equation.Expr) *equation.Expr {
		if e.Op != syntax.Name {
			return nil
		}
		arg := args[e.Name[0]-'a']
		if number, ok := arg.(float64); ok {
			return equation.Num(number)
		}
		return arg.(*equation.Expr)
	})
}

// Clip returns e within ±bound.
func Clip(e *equation.Expr, bound float64) *equation.Expr {
	return Expr("min(max(a, b), c)", e, -bound, bound)
}

// Element returns number i of a named vector.
func (f *Field) Element(vector *equation.Expr, i int) *equation.Expr {
	return f.Add("element", Part{Vector: vector, From: i})
}

// Layer adds activation(weights·x + bias), where the activation is silu, tanh, rbf, or empty for none.
func (f *Field) Layer(name string, weights, bias, x *equation.Expr, activation string) *equation.Expr {
	sum := Product{weights, x, bias}
	if activation == "" {
		return f.Add(name, sum)
	}
	// This form of a/(1 + exp(−a)) cannot overflow.
	formulas := map[string]string{"silu": "a*(1 + tanh(a/2))/2", "tanh": "tanh(a)", "rbf": "exp(-a^2)"}
	return f.Let(name, formulas[activation], f.Add(name+"_sum", sum))
}

// Needs returns the names on which some expressions depend, each after those on which it depends itself.
func (f *Field) Needs(exprs ...*equation.Expr) (needed []string) {
	met := map[string]bool{}
	var visit func(...*equation.Expr)
	visit = func(exprs ...*equation.Expr) {
		for _, e := range exprs {
			switch {
			case e == nil:
			case e.Op != syntax.Name:
				visit(e.Args...)
			case !met[e.Name]:
				met[e.Name] = true
				if s, ok := f.Steps[e.Name]; ok {
					visit(s.operands()...)
				}
				needed = append(needed, e.Name)
			}
		}
	}
	visit(exprs...)
	return needed
}

// A Scale takes a value v from the user's units to a model's, as (v − Zero)/Size.
type Scale struct {
	Zero, Size float64
	Log        bool // v is the logarithm of the value
}

// In returns the named value in the model's units.
func (s Scale) In(v *equation.Expr) *equation.Expr {
	if s.Log {
		v = Expr("log(a)", v)
	}
	v = equation.Plus(v, equation.Num(-s.Zero))
	if s.Size == 1 {
		return v
	}
	return Expr("a/b", v, s.Size)
}

// Out undoes In.
func (s Scale) Out(z *equation.Expr) *equation.Expr {
	v := equation.Plus(s.times(z), equation.Num(s.Zero))
	if s.Log {
		return Expr("exp(a)", v)
	}
	return v
}

// Change returns a small change of v in the user's units, given that in the model's.
func (s Scale) Change(v, change *equation.Expr) *equation.Expr {
	if s.Log {
		return Expr("a*b", v, s.times(change))
	}
	return s.times(change)
}

func (s Scale) times(e *equation.Expr) *equation.Expr {
	if s.Size == 1 {
		return e
	}
	return product(equation.Num(s.Size), e)
}
