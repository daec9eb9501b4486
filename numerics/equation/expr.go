// Package equation reads differential equations from text, and evaluates and
// differentiates them. The text is data: it is parsed into trees, and never run.
//
// [Parse] reads a file into a [System], and [System.Bind] matches its names to a
// dataset's columns, which gives a [Law]. [Compile] turns expressions into a
// [Program], and [Expand] into named terms.
package equation

import (
	"math"
	"slices"
)

// An Op is the kind of an expression's root.
type Op uint8

// The operations. Add to Pow, Min, Max, Less and LessEq have two arguments, and Neg to Abs and Sign one.
const (
	Number Op = iota
	Name
	Add
	Sub
	Mul
	Div
	Pow
	Neg
	Exp
	Log
	Sqrt
	Sin
	Cos
	Tanh
	Abs
	Min
	Max
	Network // nn(...), whose arguments are names
	Less    // 1 or 0; a > b is read as b < a
	LessEq  // 1 or 0; a >= b is read as b <= a
	Sign    // -1, 0 or 1
	If      // the second argument where the first is not 0, and else the third
)

var spellings = [...]string{"number", "name", "+", "-", "*", "/", "^", "-", "exp", "log", "sqrt", "sin", "cos", "tanh", "abs", "min", "max", "nn", "<", "<=", "sign", "if"}

// String returns the operator's sign, or the function's name.
func (op Op) String() string { return spellings[op] }

// Switches reports whether the operation's value can jump.
func (op Op) Switches() bool { return op.compares() || op == Sign || op == If }

func (op Op) compares() bool { return op == Less || op == LessEq }

// Apply returns the operation's value. One with a single argument ignores b. It is NaN for If,
// which has three, and for a switch on NaN.
func (op Op) Apply(a, b float64) float64 {
	switch op {
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	case Div:
		return a / b
	case Pow:
		if b == 2 {
			return a * a
		}
		return math.Pow(a, b)
	case Neg:
		return -a
	case Exp:
		return math.Exp(a)
	case Log:
		return math.Log(a)
	case Sqrt:
		return math.Sqrt(a)
	case Sin:
		return math.Sin(a)
	case Cos:
		return math.Cos(a)
	case Tanh:
		return math.Tanh(a)
	case Abs:
		return math.Abs(a)
	case Min:
		return min(a, b)
	case Max:
		return max(a, b)
	case Less:
		return indicator(a < b, a >= b)
	case LessEq:
		return indicator(a <= b, a > b)
	case Sign:
		return indicator(a > 0, a <= 0) - indicator(a < 0, a >= 0)
	}
	return math.NaN()
}

// indicator is 1 if a comparison holds, 0 if its opposite does, and else NaN.
func indicator(holds, opposite bool) float64 {
	switch {
	case holds:
		return 1
	case opposite:
		return 0
	}
	return math.NaN()
}

// choose is the value of If.
func choose(condition, then, otherwise float64) float64 {
	switch {
	case math.IsNaN(condition):
		return condition
	case condition != 0:
		return then
	}
	return otherwise
}

// slopes returns the derivatives of value = op.Apply(a, b) by a and by b. A root
// has an infinite slope at zero, where many states start; it counts as none.
func (op Op) slopes(a, b, value float64) (byA, byB float64) {
	switch op {
	case Add:
		return 1, 1
	case Sub:
		return 1, -1
	case Mul:
		return b, a
	case Div:
		return 1 / b, -value / b
	case Pow:
		if a > 0 {
			return b * value / a, value * math.Log(a)
		} else if a < 0 {
			return b * value / a, 0
		} else if b == 1 {
			return 1, 0
		}
	case Neg:
		return -1, 0
	case Exp:
		return value, 0
	case Log:
		return 1 / a, 0
	case Sqrt:
		if a != 0 {
			return 0.5 / value, 0
		}
	case Sin:
		return math.Cos(a), 0
	case Cos:
		return -math.Sin(a), 0
	case Tanh:
		return 1 - value*value, 0
	case Abs:
		return math.Copysign(1, a), 0
	case Min, Max:
		if value == a {
			return 1, 0
		}
		return 0, 1
	}
	return 0, 0
}

// An Expr is a tree of operations. Trees share branches, so none may be changed.
type Expr struct {
	Op    Op
	Value float64 // of a Number; finite
	Name  string  // of a Name
	Args  []*Expr

	at       place
	mirrored bool // a comparison that was written with > or >=, and prints so
}

// Num returns a number.
func Num(value float64) *Expr { return &Expr{Op: Number, Value: value} }

// Var returns a name.
func Var(name string) *Expr { return &Expr{Op: Name, Name: name} }

// New returns an operation on arguments.
func New(op Op, args ...*Expr) *Expr { return &Expr{Op: op, Args: args} }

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
	return e.Find(func(part *Expr) bool { return part.Op == Name && slices.Contains(names, part.Name) }) != nil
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
// value. A [Program] is much faster.
func (e *Expr) Eval(values map[string]float64) float64 {
	switch e.Op {
	case Number:
		return e.Value
	case Name, Network:
		if value, ok := values[e.Name]; ok && e.Op == Name {
			return value
		}
		return math.NaN()
	case If:
		return choose(e.Args[0].Eval(values), e.Args[1].Eval(values), e.Args[2].Eval(values))
	}
	a, b := e.Args[0].Eval(values), 0.0
	if len(e.Args) > 1 {
		b = e.Args[1].Eval(values)
	}
	return e.Op.Apply(a, b)
}
