// Package trend finds which covariates a quantity follows across environments, and by what law.
package trend

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"condp/internal/syntax"
	"condp/numerics/equation"
)

const (
	// chance is how often an unrelated quantity may be said to follow some covariate.
	chance = 0.01
	// spare is how many more environments than coefficients a fit needs.
	spare = 2
	// exact is a share of the variance that rounding could leave. No covariate is added to explain it.
	exact = 1e-8
)

// A Covariate has a value in each environment.
type Covariate struct {
	Name   string
	Values []float64
}

// A Trend is a law of some covariates.
type Trend struct {
	Covariates []string  // the strongest first
	P          []float64 // for each, the chance of so good a fit if it had no effect, over all that were tried
	Law        *equation.Expr
	R2         float64 // the share of the quantity's variance that the law explains
}

// A form says which sides of a regression are logarithms.
type form struct{ quantity, covariates bool }

// A straight line, an exponential and a power law.
var forms = []form{{false, false}, {true, false}, {true, true}}

// Find returns the law that explains the values best, if any covariate has a clear effect on them.
func Find(values []float64, covariates []Covariate) (best Trend, ok bool) {
	least, n := math.Inf(1), float64(len(values))
	for _, f := range forms {
		if len(values) == 0 || f.quantity && !(floats.Min(values)*floats.Max(values) > 0) {
			continue
		}
		t := f.fit(values, covariates)
		if cost := n*math.Log(max(1-t.R2, exact)) + float64(len(t.P))*math.Log(n); t.Law != nil && cost < least {
			best, least = t, cost
		}
	}
	return best, best.Law != nil
}

func (f form) logs(c Covariate) bool { return f.covariates && floats.Min(c.Values) > 0 }

func logarithms(values []float64, take bool) []float64 {
	values = slices.Clone(values)
	if take {
		for i, v := range values {
			values[i] = math.Log(math.Abs(v))
		}
	}
	return values
}

// fit adds the covariate that explains most, for as long as an F test finds its gain significant.
func (f form) fit(values []float64, covariates []Covariate) (t Trend) {
	y, columns := logarithms(values, f.quantity), [][]float64{slices.Repeat([]float64{1}, len(values))}
	var taken []Covariate
	current := regress(columns, y)
	for total := current.squares; len(y) > len(columns)+spare && current.squares > exact*total; {
		next, best := Covariate{}, current
		for _, c := range covariates {
			if r := regress(append(columns, logarithms(c.Values, f.logs(c))), y); r.squares < best.squares {
				next, best = c, r
			}
		}
		freedom := float64(len(y) - len(columns) - 1)
		ratio := (current.squares - best.squares) / max(best.squares, exact*exact*total) * freedom
		p := distuv.F{D1: 1, D2: freedom}.Survival(ratio) * float64(len(covariates)*len(forms))
		if !(p < chance) {
			break
		}
		columns, taken, current = append(columns, logarithms(next.Values, f.logs(next))), append(taken, next), best
		t.Covariates, t.P = append(t.Covariates, next.Name), append(t.P, p)
	}
	if len(taken) == 0 {
		return t
	}
	if f.quantity {
		for i, v := range current.fitted {
			current.fitted[i] = math.Copysign(math.Exp(v), values[0])
		}
	}
	t.Law, t.R2 = f.law(current.coefficients, taken, values[0]), stat.RSquaredFrom(current.fitted, values, nil)
	return t
}

func (f form) law(coefficients []float64, covariates []Covariate, sign float64) *equation.Expr {
	sum, product := equation.Num(coefficients[0]), equation.Num(math.Copysign(math.Exp(coefficients[0]), sign))
	if f.quantity {
		sum = equation.Num(0)
	}
	for i, c := range covariates {
		if name, slope := equation.Var(c.Name), equation.Num(coefficients[i+1]); f.logs(c) {
			product = equation.New(syntax.Mul, product, equation.New(syntax.Pow, name, slope))
		} else {
			sum = equation.Plus(sum, equation.New(syntax.Mul, slope, name))
		}
	}
	switch {
	case !f.quantity:
		return sum
	case sum.Op == syntax.Number:
		return product
	}
	return equation.New(syntax.Mul, product, equation.New(syntax.Exp, sum))
}

type regression struct {
	coefficients, fitted []float64
	squares              float64 // of the residuals; infinite if a column repeats the others
}

func regress(columns [][]float64, y []float64) regression {
	const dependent = 1e10 // a condition number
	design, lengths := mat.NewDense(len(y), len(columns), nil), make([]float64, len(columns))
	for j, column := range columns {
		lengths[j] = floats.Norm(column, 2)
		design.SetCol(j, floats.ScaleTo(make([]float64, len(y)), 1/lengths[j], column))
	}
	var qr mat.QR
	var coefficients, fitted mat.VecDense
	qr.Factorize(design)
	if !(qr.Cond() < dependent) || qr.SolveVecTo(&coefficients, false, mat.NewVecDense(len(y), y)) != nil {
		return regression{squares: math.Inf(1)}
	}
	fitted.MulVec(design, &coefficients)
	r := regression{coefficients: coefficients.RawVector().Data, fitted: fitted.RawVector().Data}
	floats.Div(r.coefficients, lengths)
	r.squares = math.Pow(floats.Distance(r.fitted, y, 2), 2)
	return r
}
