package equation

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/samber/lo"

	"condp/internal/syntax"
)

// LaTeX returns e for mathematics mode. No name can become a command of its own choosing.
func (e *Expr) LaTeX() string {
	switch e.Op {
	case syntax.Number:
		digits, exponent, scientific := strings.Cut(syntax.Numeral(e.Value), "e")
		if !scientific {
			return digits
		}
		return digits + ` \times 10^{` + strings.TrimPrefix(exponent[:1], "+") + strings.TrimLeft(exponent[1:], "0") + "}"
	case syntax.Name:
		return latexName(e.Name)
	case syntax.Add, syntax.Sub:
		return e.Args[0].latexWithin(bindsAsSum, false) + " " + e.Op.String() + " " + e.Args[1].latexWithin(bindsAsProduct, true)
	case syntax.Mul:
		between := `\,`
		if e.Args[1].Find(func(part *Expr) bool { return len(part.Args) == 0 || part.Op.Switches() }).Op == syntax.Number {
			between = ` \cdot `
		}
		return e.Args[0].latexWithin(bindsAsProduct, false) + between + e.Args[1].latexWithin(bindsAsProduct, true)
	case syntax.Div:
		if size, negative := e.Args[0].unsigned(); negative {
			return `-\frac{` + size.LaTeX() + "}{" + e.Args[1].LaTeX() + "}"
		}
		return `\frac{` + e.Args[0].LaTeX() + "}{" + e.Args[1].LaTeX() + "}"
	case syntax.Pow:
		if base := e.Args[0]; base.Op == syntax.Number && strings.Contains(syntax.Numeral(base.Value), "e") {
			return bracketed(base.LaTeX()) + "^{" + e.Args[1].LaTeX() + "}"
		}
		return e.Args[0].latexWithin(bindsAsAtom, true) + "^{" + e.Args[1].LaTeX() + "}"
	case syntax.Neg:
		return "-" + e.Args[0].latexWithin(bindsAsProduct, true)
	case syntax.Sqrt:
		return `\sqrt{` + e.Args[0].LaTeX() + "}"
	case syntax.Abs:
		return `\left|` + e.Args[0].LaTeX() + `\right|`
	case syntax.Less, syntax.LessEq: // Iverson's bracket
		return `\left[` + e.latexCondition() + `\right]`
	case syntax.If:
		return `\begin{cases} ` + e.Args[1].LaTeX() + ` & \text{if } ` + e.Args[0].latexCondition() +
			` \\ ` + e.Args[2].LaTeX() + ` & \text{otherwise} \end{cases}`
	}
	args := lo.Map(e.Args, func(arg *Expr, _ int) string { return arg.LaTeX() })
	if e.Op == syntax.Network || e.Op == syntax.Sign {
		return `\operatorname{` + e.Op.String() + "}" + bracketed(strings.Join(args, ", "))
	}
	return `\` + e.Op.String() + bracketed(strings.Join(args, ", "))
}

var latexRelations = strings.NewReplacer("<=", `\le`, ">=", `\ge`)

// latexCondition returns the statement that e is not 0.
func (e *Expr) latexCondition() string {
	if !e.Op.Compares() {
		return e.LaTeX() + ` \ne 0`
	}
	left, relation, right := e.written()
	return left.LaTeX() + " " + latexRelations.Replace(relation) + " " + right.LaTeX()
}

// latexWithin brackets what binds too loosely, and what has a sign where none may stand.
func (e *Expr) latexWithin(binding int, unsigned bool) string {
	text := e.LaTeX()
	if e.binding() < binding && !e.Op.Compares() || e.Op == syntax.If || unsigned && text[0] == '-' {
		return bracketed(text)
	}
	return text
}

func bracketed(text string) string { return `\left(` + text + `\right)` }

var (
	greek = strings.Fields("alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi psi omega")
	// A word and a number, as in k1.
	numbered = regexp.MustCompile(`^([A-Za-z]+)_?([0-9]+)$`)
	// On a grid, as in u_xx and lap(u).
	derivative     = regexp.MustCompile(`^(.+)_([xy]{1,4})$`)
	operator       = regexp.MustCompile(`^(lap9?|psi)\((.+)\)$`)
	latexOperators = map[string]string{"lap": `\nabla^2`, "lap9": `\nabla^2_9`, "psi": `\psi`}
	escapes        = strings.NewReplacer(
		`\`, `\textbackslash{}`, `^`, `\textasciicircum{}`, `~`, `\textasciitilde{}`, `<`, `\textless{}`, `>`, `\textgreater{}`,
		`|`, `\textbar{}`, `{`, `\{`, `}`, `\}`, `$`, `\$`, `&`, `\&`, `#`, `\#`, `%`, `\%`, `_`, `\_`,
	)
)

func latexName(name string) string {
	if parts := derivative.FindStringSubmatch(name); parts != nil {
		return "{" + latexName(parts[1]) + "}_{" + parts[2] + "}"
	}
	if parts := operator.FindStringSubmatch(name); parts != nil {
		return latexOperators[parts[1]] + bracketed(latexName(parts[2]))
	}
	switch parts := numbered.FindStringSubmatch(name); {
	case parts != nil:
		return latexName(parts[1]) + "_{" + parts[2] + "}"
	case slices.Contains(greek, name):
		return `{\` + name + "}"
	case len(name) == 1 && unicode.IsLetter(rune(name[0])):
		return name
	}
	return `\text{` + escapes.Replace(syntax.Printable(name)) + "}"
}
