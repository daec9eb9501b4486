// Package syntax has what the trees of equations and their parser both rest on: the
// operations, the spelling of names and numbers, and places in a text.
package syntax

import "math"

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

// Spellings has the sign or the name of each operation.
var Spellings = [...]string{"number", "name", "+", "-", "*", "/", "^", "-", "exp", "log", "sqrt", "sin", "cos", "tanh", "abs", "min", "max", "nn", "<", "<=", "sign", "if"}

// String returns the operator's sign, or the function's name.
func (op Op) String() string { return Spellings[op] }

// Switches reports whether the operation's value can jump.
func (op Op) Switches() bool { return op.Compares() || op == Sign || op == If }

// Compares reports whether the operation is a comparison.
func (op Op) Compares() bool { return op == Less || op == LessEq }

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

// Choose is the value of If.
func Choose(condition, then, otherwise float64) float64 {
	switch {
	case math.IsNaN(condition):
		return condition
	case condition != 0:
		return then
	}
	return otherwise
}

// Slopes returns the derivatives of value = op.Apply(a, b) by a and by b. A root
// has an infinite slope at zero, where many states start; it counts as none.
func (op Op) Slopes(a, b, value float64) (byA, byB float64) {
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
