// Package equation holds the expressions of which equations are made: trees that can be
// evaluated, rewritten, and printed as text or LaTeX. [Columns] tells a model what the
// names in a text of equations stand for.
package equation

import (
	"math"
	"slices"

	"condp/internal/syntax"
)

// An Expr is a tree of operations. Trees share branches, so none may be changed.
type Expr struct {
	Op    syntax.Op
	Value float64 // of a Number; finite
	Name  string  // of a Name
	Args  []*Expr

	At       syntax.Place // where it was written
	Mirrored bool         // a comparison that was written with > or >=, and prints so
}

// Num returns a number.
func Num(value float64) *Expr { return &Expr{Op: syntax.Number, Value: value} }

// Var returns a name.
func Var(name string) *Expr { return &Expr{Op: syntax.Name, Name: name} }

// New returns an operation on arguments.
func New(op syntax.Op, args ...*Expr) *Expr { return &Expr{Op: op, Args: args} }

// Equal reports whether two trees are the same.
func (e *Expr) Equal(other *Expr) bool {
	return e.Op == other.Op && e.Value == other.Value && e.Name == other.Name && slices.EqualFunc(e.Args, other.Args, (*Expr).Equal)
}

// Find returns the first part of e, in the order of the arguments, that passes a test, or nil.
func (e *Expr) Find(test func(*Expr) bool) *Expr {
	if test(e) {
		return e
	}
	for _, arg := range e.Args {
		if found := arg.Find(test); found != nil {
			return found
		}
	}
	return nil
}

// Uses reports whether e holds any of the names.
func (e *Expr) Uses(names ...string) bool {
	return e.Find(func(part *Expr) bool { return part.Op == syntax.Name && slices.Contains(names, part.Name) }) != nil
}

// Replace returns e with each part for which with gives an expression replaced
// by that. It does not look inside a replacement.
func (e *Expr) Replace(with func(*Expr) *Expr) *Expr {
	if other := with(e); other != nil {
		return other
	}
	out := *e
	out.Args = slices.Clone(e.Args)
	for i, arg := range e.Args {
		out.Args[i] = arg.Replace(with)
	}
	return &out
}

// Eval returns e's value. It is NaN if e holds a network, or a name that has no
// value. A compiled program is much faster.
func (e *Expr) Eval(values map[string]float64) float64 {
	switch e.Op {
	case syntax.Number:
		return e.Value
	case syntax.Name, syntax.Network:
		if value, ok := values[e.Name]; ok && e.Op == syntax.Name {
			return value
		}
		return math.NaN()
	case syntax.If:
		return syntax.Choose(e.Args[0].Eval(values), e.Args[1].Eval(values), e.Args[2].Eval(values))
	}
	a, b := e.Args[0].Eval(values), 0.0
	if len(e.Args) > 1 {
		b = e.Args[1].Eval(values)
	}
	return e.Op.Apply(a, b)
}
