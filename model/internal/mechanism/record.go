package mechanism

import (
	"math"

	"condp/internal/autodiff"
	"condp/internal/syntax"
	"condp/numerics/equation"
)

// A Row is a quantity in each lane of a tape: Factor times Var. Units stay in the
// factor, so that they cannot overflow a float32.
type Row struct {
	Var    autodiff.Var
	Factor float64
}

// RecordRate records factor times a state's rate, given a row for each of the law's
// variables that it uses, and a row of ones. The rate must hold no switch.
func RecordRate[T autodiff.Float](t *autodiff.Tape[T], m *Mechanism, state int, factor float64, variables []Row, ones autodiff.Var) autodiff.Var {
	r := recorder[T]{t, m, variables, ones}
	rate := r.record(m.Rates[state])
	return r.plain(Row{rate.Var, factor * rate.Factor})
}

type recorder[T autodiff.Float] struct {
	*autodiff.Tape[T]
	m         *Mechanism
	variables []Row
	ones      autodiff.Var // the Var of every constant
}

func (r recorder[T]) plain(a Row) autodiff.Var { return r.Scale(T(a.Factor), a.Var) }

func (r recorder[T]) sum(a, b Row) Row {
	size := max(math.Abs(a.Factor), math.Abs(b.Factor))
	if size == 0 {
		return a
	}
	return Row{r.Combine([]T{T(a.Factor / size), T(b.Factor / size)}, a.Var, b.Var), size}
}

func (r recorder[T]) product(a, b Row) Row {
	switch r.ones {
	case a.Var:
		a.Var = b.Var
	case b.Var:
	default:
		a.Var = r.Mul(a.Var, b.Var)
	}
	return Row{a.Var, a.Factor * b.Factor}
}

func (r recorder[T]) inverse(a Row) Row {
	if a.Var != r.ones {
		a.Var = r.Inverse(a.Var)
	}
	return Row{a.Var, 1 / a.Factor}
}

func (r recorder[T]) abs(a Row) Row { return Row{r.Map(a.Var, absolute), math.Abs(a.Factor)} }

// log sees the least positive float32 in place of anything below it.
func (r recorder[T]) log(a Row) Row {
	const least = 1e-37
	positive := r.Clip(r.Scale(T(math.Copysign(1, a.Factor)), a.Var), least, math.MaxFloat32)
	return Row{r.Shift(r.Log(positive), T(math.Log(math.Abs(a.Factor)))), 1}
}

func (r recorder[T]) power(a, b Row) Row {
	const mostProducts = 16
	if n := math.Abs(b.Factor); b.Var == r.ones && n == math.Trunc(n) && n <= mostProducts {
		out := Row{r.ones, 1}
		for range int(n) {
			out = r.product(out, a)
		}
		if b.Factor < 0 {
			return r.inverse(out)
		}
		return out
	}
	if b.Var != r.ones {
		return Row{r.Exp(r.plain(r.product(b, r.log(a)))), 1}
	}
	unit := r.log(Row{a.Var, math.Copysign(1, a.Factor)})
	return Row{r.Exp(r.plain(r.product(b, unit))), math.Pow(math.Abs(a.Factor), b.Factor)}
}

func (r recorder[T]) record(e *equation.Expr) Row {
	switch e.Op {
	case syntax.Number:
		return Row{r.ones, e.Value}
	case syntax.Name:
		return r.variables[r.m.places[e.Name]]
	}
	a, b := r.record(e.Args[0]), Row{Var: r.ones}
	if len(e.Args) > 1 {
		b = r.record(e.Args[1])
	}
	if a.Var == r.ones && b.Var == r.ones {
		return Row{r.ones, e.Op.Apply(a.Factor, b.Factor)}
	}
	switch e.Op {
	case syntax.Add:
		return r.sum(a, b)
	case syntax.Sub:
		return r.sum(a, Row{b.Var, -b.Factor})
	case syntax.Mul:
		return r.product(a, b)
	case syntax.Div:
		return r.product(a, r.inverse(b))
	case syntax.Pow:
		return r.power(a, b)
	case syntax.Neg:
		return Row{a.Var, -a.Factor}
	case syntax.Exp:
		return Row{r.Exp(r.plain(a)), 1}
	case syntax.Log:
		return r.log(a)
	case syntax.Sqrt:
		return r.power(a, Row{r.ones, 0.5})
	case syntax.Sin:
		return Row{r.Map(r.plain(a), sine), 1}
	case syntax.Cos:
		return Row{r.Map(r.plain(a), cosine), 1}
	case syntax.Tanh:
		return Row{r.Tanh(r.plain(a)), 1}
	case syntax.Abs:
		return r.abs(a)
	}
	// min and max are (a + b ∓ |a − b|)/2.
	gap := r.abs(r.sum(a, Row{b.Var, -b.Factor}))
	if e.Op == syntax.Min {
		gap.Factor = -gap.Factor
	}
	twice := r.sum(r.sum(a, b), gap)
	return Row{twice.Var, twice.Factor / 2}
}

func absolute(x float64) (y, slope float64) { return math.Abs(x), math.Copysign(1, x) }
func sine(x float64) (y, slope float64)     { return math.Sincos(x) }
func cosine(x float64) (y, slope float64)   { return math.Cos(x), -math.Sin(x) }
