// Package identify finds the law that measurements support best, among formulas for its unknown parts.
//
// Formulas are proposed by regression, under a prior that prefers the forms which nature uses. Dense recordings give
// those regressions themselves, in the weak form; otherwise a trained model's rates do. The proposals are then
// fitted to the measurements through the solver, and ranked by likelihood times prior. docs/discovery.md has the method.
package identify

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"condp/internal/formula"
	"condp/internal/language"
	"condp/internal/sparse"
	"condp/internal/syntax"
	"condp/model"
	"condp/numerics/equation"
	"condp/numerics/symbolic"
)

// maxLibrary bounds the monomials of one part. A library that would be larger has a lower degree, but keeps
// the products of pairs of the most states that a law can have, and of some inputs.
const maxLibrary = 3000

// Settings say what is known, and what may be found.
type Settings struct {
	Known  model.Equations // with no text, every rate is unknown
	Degree int
	Add    []string // terms, each perhaps after a line's name and a colon
	Forbid []string // the same, or functions
	Effort float64  // multiplies the budgets; 0 means 1
}

// A Problem is the unknown parts of some equations, and what may fill each. It is safe for concurrent use.
type Problem struct {
	Settings
	System *language.System
	Law    *language.Law
	Holes  []Hole // one for each of the law's parts

	forecasts bool // the law need only forecast, for which the plainer of two close ones will do
}

// A Hole is an unknown part.
type Hole struct {
	Owner            string // the name on the left of its line
	symbolic.Problem        // with no tables
	Library          []formula.Term

	own int // the column of the state whose whole rate it is, or −1
}

// A Structure is a formula for each unknown part.
type Structure []formula.Formula

// An Environment is what is known of one.
type Environment struct {
	Trajectories []model.Trajectory // at their measured times
	Parameters   map[string]float64 // those of the known terms, as a model fitted them
	Tables       []symbolic.Table   // that model's values of each unknown part; nil if there is none
}

// New checks the settings. Its errors are the user's.
func New(settings Settings) (p *Problem, err error) {
	p = &Problem{Settings: settings}
	p.Effort = cmp.Or(p.Effort, 1)
	if p.System, err = language.Parse(cmp.Or(p.Known.Text, allUnknown(p.Known.Columns))); err != nil {
		return nil, err
	}
	if p.Law, err = p.System.Bind(p.Known.Columns); err != nil {
		return nil, err
	}
	for _, part := range p.Law.Parts {
		h := Hole{Owner: p.System.Owner(p.Law, part), own: -1}
		state := slices.IndexFunc(p.Law.Rates, equation.Var(part.Name).Equal)
		for _, name := range p.Varying() {
			if !slices.Contains(part.Args, name) {
				continue
			}
			if state >= 0 && name == p.Law.States[state] {
				h.own = len(h.Columns)
			}
			h.Columns = append(h.Columns, equation.Var(name))
		}
		p.Holes = append(p.Holes, h)
	}
	if err := p.readWishes(); err != nil {
		return nil, err
	}
	for i := range p.Holes {
		p.Holes[i].stock(p.Degree)
	}
	return p, nil
}

// allUnknown returns equations that assume nothing, not even which channels a dose enters.
func allUnknown(c equation.Columns) (text string) {
	fresh := namer("f", slices.Concat(c.Channels, c.Inputs, c.Covariates))
	for _, name := range c.Channels {
		text += syntax.Quote(name) + "' = nn()\n"
		if c.Dosed {
			text += fmt.Sprintf("%s*dose -> %s\nparameter %[1]s\n", fresh(), syntax.Quote(name))
		}
	}
	return text
}

// namer returns a function that gives a letter and the next number, skipping the names that are taken.
func namer(letter string, taken []string) func() string {
	number := 0
	return func() string {
		for {
			number++
			if name := fmt.Sprint(letter, number); !slices.Contains(taken, name) {
				return name
			}
		}
	}
}

// Varying returns the names that change along a trajectory. Any other is part of a coefficient.
func (p *Problem) Varying() []string {
	names := slices.Concat(p.Law.States, p.Law.Inputs)
	if !slices.Contains(names, syntax.Time) {
		names = append(names, syntax.Time)
	}
	return names
}

// Fillings writes a structure with the numbers of its first environment.
func (p *Problem) Fillings(structure Structure) (fillings []*equation.Expr) {
	for part, f := range structure {
		var numbers []*equation.Expr
		for _, values := range f.Constants() {
			numbers = append(numbers, equation.Num(values[0]))
		}
		fillings = append(fillings, f.Expr(p.Holes[part].Columns, numbers))
	}
	return fillings
}

// variables returns how many of the columns are not whole terms.
func (h *Hole) variables() int { return len(h.Columns) - h.Whole }

// stock fills the library with the monomials and the user's terms, but for those that are forbidden.
func (h *Hole) stock(degree int) {
	const mostCubic = 2000
	count := func() float64 { return combin.GeneralizedBinomial(float64(h.variables()+degree), float64(degree)) }
	for degree > 1 && count() > maxLibrary || degree > 2 && count() > mostCubic {
		degree--
	}
	for _, monomial := range sparse.Monomials(h.variables(), degree) {
		h.Library = append(h.Library, formula.Product(monomial.Powers))
	}
	for column := h.variables(); column < len(h.Columns); column++ {
		h.Library = append(h.Library, product(power(column, 1)))
	}
	h.Library = slices.DeleteFunc(h.Library, h.forbids)
}

// forbids reports whether the user has ruled a term out, or a function in it.
func (h *Hole) forbids(t formula.Term) bool {
	if len(h.Forbidden) == 0 {
		return false
	}
	for _, sum := range (&formula.Formula{t}).Sums() {
		for _, inner := range *sum {
			if slices.ContainsFunc(inner.Factors, func(f formula.Factor) bool { return slices.Contains(h.Forbidden, f.Function) }) {
				return true
			}
		}
	}
	return slices.Contains(h.Forbidden, h.Name(t))
}

// key returns a text that a term shares with the same one in another hole.
func (h *Hole) key(t formula.Term) string {
	key := t.Key()
	for _, column := range (formula.Formula{t}).Columns() {
		key += "\n" + h.Columns[column].String()
	}
	return key
}
