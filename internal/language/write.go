package language

import (
	"fmt"
	"math"
	"strings"

	"condp/internal/syntax"
	"condp/numerics/equation"
)

// String returns text that [Parse] reads back as the same system.
func (s *System) String() string {
	var b strings.Builder
	for _, l := range s.Rates {
		fmt.Fprintf(&b, "%s' = %s\n", syntax.Quote(l.Name), l.Expr)
	}
	for _, l := range s.Definitions {
		fmt.Fprintf(&b, "%s = %s\n", syntax.Quote(l.Name), l.Expr)
	}
	for _, l := range s.Initials {
		fmt.Fprintf(&b, "%s(0) = %s\n", syntax.Quote(l.Name), l.Expr)
	}
	for _, l := range s.Doses {
		fmt.Fprintf(&b, "%s -> %s%s\n", l.amount((*equation.Expr).String), syntax.Quote(l.Name), l.clauses())
	}
	for _, l := range s.Derived {
		fmt.Fprintf(&b, "%s %s = %s\n", outputWord, syntax.Quote(l.Name), l.Expr)
	}
	for _, n := range s.Noise {
		fmt.Fprintf(&b, "%s %s = %s\n", noiseWord, syntax.Quote(n.Channel), n.Kind)
	}
	for _, name := range s.Hidden {
		fmt.Fprintf(&b, "hidden %s\n", syntax.Quote(name))
	}
	for _, p := range s.Parameters {
		fmt.Fprintln(&b, p)
	}
	for _, line := range s.correlatedLines() {
		fmt.Fprintln(&b, line)
	}
	return b.String()
}

// String returns the line that declares p.
func (p Parameter) String() string {
	line := "parameter " + syntax.Quote(p.Name)
	if p.Shared {
		line = "shared " + syntax.Quote(p.Name)
	}
	if !math.IsNaN(p.Start) {
		line += " = " + syntax.Numeral(p.Start)
	}
	if !math.IsInf(p.Lower, 0) || !math.IsInf(p.Upper, 0) {
		line += " in [" + syntax.Numeral(p.Lower) + ", " + syntax.Numeral(p.Upper) + "]"
	}
	return line
}

// LaTeX returns the system as an align* environment of amsmath. Declarations are left out.
func (s *System) LaTeX() string {
	var lines []string
	for _, l := range s.Rates {
		lines = append(lines, `\frac{d}{dt} `+equation.Var(l.Name).LaTeX()+" &= "+l.Expr.LaTeX())
	}
	for _, l := range s.Definitions {
		lines = append(lines, equation.Var(l.Name).LaTeX()+" &= "+l.Expr.LaTeX())
	}
	for _, l := range s.Initials {
		lines = append(lines, equation.Var(l.Name).LaTeX()+"(0) &= "+l.Expr.LaTeX())
	}
	for _, l := range s.Doses {
		lines = append(lines, l.amount((*equation.Expr).LaTeX)+` &\to `+equation.Var(l.Name).LaTeX()+l.clausesIn(` \text{ %s } %s`, (*equation.Expr).LaTeX))
	}
	return "\\begin{align*}\n  " + strings.Join(lines, " \\\\\n  ") + "\n\\end{align*}\n"
}
