// Package discovery turns a trained model into equations.
//
// The model is probed for the values of each unknown part of the equations, which is the whole rate
// if nothing is known. STLSQ and genetic programming explain those values by formulas. The formulas
// then compete on the measurements themselves, through the solver. docs/discovery.md has the method.
//
// A [Search] goes through [Search.Sample], [Search.Evolve] for each island, and [Search.Choose], which
// settle one structure. [Search.Explain] then serves each environment, and [Search.Relate] sums them up.
package discovery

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
	"condp/numerics/sindy"
	"condp/numerics/symbolic"
)

// maxLibrary bounds the monomials of one part. A library that would be larger has a lower degree.
const maxLibrary = 2000

// Settings say what is known, and what may be found.
type Settings struct {
	Known     model.Equations // with no text, every rate is unknown
	Degree    int
	Threshold float64  // as in sindy.STLSQ
	Add       []string // terms, each perhaps after a line's name and a colon
	Forbid    []string // the same, or functions
	Effort    float64  // multiplies the budgets; 0 means 1
	// Methods names some of stlsq, genetic and refit. With none, STLSQ alone is used, and nothing is judged.
	Methods []string
	// An environment's model is probed along at most Starts trajectories, at about Anchors times of each.
	Starts, Anchors int
	Grid            sindy.Grid // of a field, whose equations come from STLSQ alone, and are not judged
	Seed            uint64
}

// The methods.
const bySTLSQ, byGenetic, byRefit = "stlsq", "genetic", "refit"

func (s Settings) uses(method string) bool {
	return slices.Contains(s.Methods, method) || len(s.Methods) == 0 && method == bySTLSQ
}

func (s Settings) effort() float64 { return cmp.Or(s.Effort, 1) }

// A Search is the unknown parts of some equations, and what may fill each. It is safe for concurrent use.
type Search struct {
	Settings
	system *language.System
	law    *language.Law
	holes  []hole           // one for each of the law's parts
	field  *fieldRegression // in place of those, for a field
}

// A hole is an unknown part.
type hole struct {
	owner            string // the name on the left of its line
	symbolic.Problem        // with no tables
	library          []formula.Term
}

// A structure is a formula for each unknown part.
type structure []formula.Formula

// New checks the settings. Its errors are the user's.
func New(settings Settings) (s *Search, err error) {
	s = &Search{Settings: settings}
	if settings.Grid.NX > 0 {
		s.field, err = newFieldRegression(settings)
		return s, err
	}
	text := settings.Known.Text
	if text == "" {
		text = allUnknown(settings.Known.Columns)
	}
	if s.system, err = language.Parse(text); err != nil {
		return nil, err
	}
	if s.law, err = s.system.Bind(settings.Known.Columns); err != nil {
		return nil, err
	}
	for _, part := range s.law.Parts {
		h := hole{owner: s.system.Owner(s.law, part)}
		for _, name := range s.varying() {
			if slices.Contains(part.Args, name) {
				h.Columns = append(h.Columns, equation.Var(name))
			}
		}
		s.holes = append(s.holes, h)
	}
	if err := s.readWishes(); err != nil {
		return nil, err
	}
	for i := range s.holes {
		s.holes[i].stock(settings.Degree)
	}
	return s, nil
}

// allUnknown returns equations that assume nothing, not even which channels a dose enters.
func allUnknown(c equation.Columns) (text string) {
	fresh := namer("f", slices.Concat(c.Channels, c.Inputs, c.Covariates))
	for _, name := range c.Channels {
		if text += syntax.Quote(name) + "' = nn()\n"; c.Dosed {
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
			if number++; !slices.Contains(taken, fmt.Sprint(letter, number)) {
				return fmt.Sprint(letter, number)
			}
		}
	}
}

// varying returns the names that change along a trajectory. Any other is part of a coefficient.
func (s *Search) varying() []string {
	names := slices.Concat(s.law.States, s.law.Inputs)
	if !slices.Contains(names, syntax.Time) {
		names = append(names, syntax.Time)
	}
	return names
}

// stock fills the library with the monomials and the user's terms, but for those that are forbidden.
func (h *hole) stock(degree int) {
	variables := len(h.Columns) - h.Whole
	for degree > 1 && combin.GeneralizedBinomial(float64(variables+degree), float64(degree)) > maxLibrary {
		degree--
	}
	for _, monomial := range sparse.Monomials(variables, degree) {
		h.library = append(h.library, formula.Product(monomial.Powers))
	}
	for column := variables; column < len(h.Columns); column++ {
		h.library = append(h.library, formula.Term{Factors: []formula.Factor{{Column: column, Power: 1}}})
	}
	if len(h.Forbidden) > 0 {
		h.library = slices.DeleteFunc(h.library, func(t formula.Term) bool { return slices.Contains(h.Forbidden, h.Name(t)) })
	}
}

// problem returns that of a part in some environments.
func (s *Search) problem(part int, envs ...Environment) symbolic.Problem {
	p := s.holes[part].Problem
	for _, env := range envs {
		p.Tables = append(p.Tables, env.Tables[part])
	}
	return p
}
