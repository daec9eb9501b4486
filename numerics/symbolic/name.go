package symbolic

import (
	"condp/internal/formula"
	"condp/internal/language"
)

// Name returns the name of t as [equation.Expand] gives it, with k for each inner constant.
func (p Problem) Name(t formula.Term) string {
	e := formula.Formula{{Factors: t.Factors}}.Expr(p.Columns, nil)
	if terms := language.Expand(e, p.variables()); len(terms) == 1 {
		return terms[0].Name
	}
	return e.String()
}

// variables returns the names of the columns that are not whole terms.
func (p Problem) variables() (names []string) {
	for _, column := range p.Columns[:len(p.Columns)-p.Whole] {
		names = append(names, column.Name)
	}
	return names
}
