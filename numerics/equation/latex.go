package equation

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// LaTeX returns the system as an align* environment of amsmath. Declarations are left out.
func (s *System) LaTeX() string {
	var lines []string
	for _, l := range s.Rates {
		lines = append(lines, `\frac{d}{dt} `+latexName(l.Name)+" &= "+l.Expr.LaTeX())
	}
	for _, l := range s.Definitions {
		lines = append(lines, latexName(l.Name)+" &= "+l.Expr.LaTeX())
	}
	for _, l := range s.Initials {
		lines = append(lines, latexName(l.Name)+"(0) &= "+l.Expr.LaTeX())
	}
	for _, l := range s.Doses {
		lines = append(lines, l.Expr.LaTeX()+` &\to `+latexName(l.Name))
	}
	return "\\begin{align*}\n  " + strings.Join(lines, " \\\\\n  ") + "\n\\end{align*}\n"
}

// LaTeX returns e for mathematics mode. No name can become a command of its own choosing.
func (e *Expr) LaTeX() string {
	switch e.Op {
	case Number:
		digits, exponent, scientific := strings.Cut(numeral(e.Value), "e")
		if !scientific {
			return digits
		}
		return digits + ` \times 10^{` + strings.TrimPrefix(exponent[:1], "+") + strings.TrimLeft(exponent[1:], "0") + "}"
	case Name:
		return latexName(e.Name)
	case Add, Sub:
		return e.Args[0].latexWithin(bindsAsSum, false) + " " + e.Op.String() + " " + e.Args[1].latexWithin(bindsAsProduct, true)
	case Mul:
		between := `\,`
		if e.Args[1].Find(func(part *Expr) bool { return len(part.Args) == 0 || part.Op.Switches() }).Op == Number {
			between = ` \cdot `
		}
		return e.Args[0].latexWithin(bindsAsProduct, false) + between + e.Args[1].latexWithin(bindsAsProduct, true)
	case Div:
		if size, negative := e.Args[0].unsigned(); negative {
			return `-\frac{` + size.LaTeX() + "}{" + e.Args[1].LaTeX() + "}"
		}
		return `\frac{` + e.Args[0].LaTeX() + "}{" + e.Args[1].LaTeX() + "}"
	case Pow:
		if base := e.Args[0]; base.Op == Number && strings.Contains(numeral(base.Value), "e") {
			return bracketed(base.LaTeX()) + "^{" + e.Args[1].LaTeX() + "}"
		}
		return e.Args[0].latexWithin(bindsAsAtom, true) + "^{" + e.Args[1].LaTeX() + "}"
	case Neg:
		return "-" + e.Args[0].latexWithin(bindsAsProduct, true)
	case Sqrt:
		return `\sqrt{` + e.Args[0].LaTeX() + "}"
	case Abs:
		return `\left|` + e.Args[0].LaTeX() + `\right|`
	case Less, LessEq: // Iverson's bracket
		return `\left[` + e.latexCondition() + `\right]`
	case If:
		return `\begin{cases} ` + e.Args[1].LaTeX() + ` & \text{if } ` + e.Args[0].latexCondition() +
			` \\ ` + e.Args[2].LaTeX() + ` & \text{otherwise} \end{cases}`
	}
	args := make([]string, len(e.Args))
	for i, arg := range e.Args {
		args[i] = arg.LaTeX()
	}
	if e.Op == Network || e.Op == Sign {
		return `\operatorname{` + e.Op.String() + "}" + bracketed(strings.Join(args, ", "))
	}
	return `\` + e.Op.String() + bracketed(strings.Join(args, ", "))
}

var latexRelations = strings.NewReplacer("<=", `\le`, ">=", `\ge`)

// latexCondition returns the statement that e is not 0.
func (e *Expr) latexCondition() string {
	if !e.Op.compares() {
		return e.LaTeX() + ` \ne 0`
	}
	left, relation, right := e.written()
	return left.LaTeX() + " " + latexRelations.Replace(relation) + " " + right.LaTeX()
}

// latexWithin brackets what binds too loosely, and what has a sign where none may stand.
func (e *Expr) latexWithin(binding int, unsigned bool) string {
	text := e.LaTeX()
	if e.binding() < binding && !e.Op.compares() || e.Op == If || unsigned && text[0] == '-' {
		return bracketed(text)
	}
	return text
}

func bracketed(text string) string { return `\left(` + text + `\right)` }

var (
	greek = strings.Fields("alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi omega")
	// A word and a number, as in k1.
	numbered = regexp.MustCompile(`^([A-Za-z]+)_?([0-9]+)$`)
	escapes  = strings.NewReplacer(
		`\`, `\textbackslash{}`, `^`, `\textasciicircum{}`, `~`, `\textasciitilde{}`, `<`, `\textless{}`, `>`, `\textgreater{}`,
		`|`, `\textbar{}`, `{`, `\{`, `}`, `\}`, `$`, `\$`, `&`, `\&`, `#`, `\#`, `%`, `\%`, `_`, `\_`,
	)
)

func latexName(name string) string {
	switch parts := numbered.FindStringSubmatch(name); {
	case parts != nil:
		return latexName(parts[1]) + "_{" + parts[2] + "}"
	case slices.Contains(greek, name):
		return `{\` + name + "}"
	case len(name) == 1 && unicode.IsLetter(rune(name[0])):
		return name
	}
	return `\text{` + escapes.Replace(printable(name)) + "}"
}
