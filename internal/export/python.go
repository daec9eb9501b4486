package export

import (
	"bytes"
	_ "embed" // for the module's template
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/samber/lo"

	"condp/internal/dynamics"
	"condp/internal/syntax"
	"condp/numerics/equation"
)

//go:embed module.py.tmpl
var moduleText string

// Every escape that strconv.Quote writes means the same in Python.
var moduleTemplate = template.Must(template.New("").Funcs(template.FuncMap{
	"quote": strconv.Quote, "number": pythonNumber, "prose": docstringLines,
	"names": func(names []string) string {
		return wrapped("[", lo.Map(names, func(name string, _ int) string { return strconv.Quote(name) }), ",", "]")
	},
}).Parse(moduleText))

// mostLiterals is how many numbers the environments may have before they are written as text. Python needs hundreds of bytes to compile each literal.
const mostLiterals = 100_000

// A module is what the template is filled with.
type module struct {
	Title, Whose, Default string
	Notes                 []string
	States, Values        []string
	Blend, Coded          bool
	Field                 *dynamics.Field // the first member's
	Members               []pythonMember
	Environments          []string
}

// A pythonMember has the bodies of its functions.
type pythonMember struct {
	*dynamics.Field
	Suffix                                                  string
	Rate, Jacobian, Observe, Start, Dose, Derived, Encoding string
	Arrays                                                  []string
}

func writePython(b *bytes.Buffer, m Model) error {
	first := m.Members[0]
	page := module{Title: m.Title, Whose: m.Default.whose(), Notes: m.notes(), States: first.States, Blend: len(m.Members) > 1, Field: first}
	timed := slices.ContainsFunc(m.Members, func(f *dynamics.Field) bool { return slices.Contains(f.Needs(f.Rates...), dynamics.Origin.Name) })
	var reads []map[string]string
	page.Values, reads = m.layOut(timed)
	if page.Blend {
		page.States = slices.Clone(first.Channels)
	}
	for j, f := range m.Members {
		suffix := ""
		if page.Blend {
			suffix = fmt.Sprint("_", j+1)
			page.States = append(page.States, lo.Map(f.States, func(name string, _ int) string { return f.Unused(m.qualified(name, j)) })...)
		}
		page.Members = append(page.Members, newScope(f, suffix, reads[j]).member())
	}
	row := m.row(m.Default, timed)
	page.Default, page.Coded = "np.array("+pythonList(row)+")", len(row) > len(page.Values)
	write := pythonList
	if len(m.Environments)*len(row) > mostLiterals {
		write = pythonText
	}
	for _, e := range m.Environments {
		page.Environments = append(page.Environments, indented(strconv.Quote(e.Name)+": "+write(m.row(e, timed))+","))
	}
	return moduleTemplate.Execute(b, page)
}

func pythonText(values []float64) string {
	return `np.fromstring("` + strings.Join(lo.Map(values, func(v float64, _ int) string { return syntax.Numeral(v) }), " ") + `", sep=" ")`
}

func pythonList(values []float64) string {
	return wrapped("[", lo.Map(values, func(v float64, _ int) string { return pythonNumber(v) }), ",", "]")
}

// qualified tells a name of member j from the others'.
func (m Model) qualified(name string, j int) string {
	if len(m.Members) == 1 {
		return name
	}
	return fmt.Sprintf("%s of member %d", name, j+1)
}

// row returns an environment's values: its covariates, its origin if the rates are timed from that, each member's parameters, and their codes.
func (m Model) row(e Environment, timed bool) []float64 {
	row := slices.Clone(e.Covariates)
	if timed {
		row = append(row, e.Origin)
	}
	var codes []float64
	for j, f := range m.Members {
		row, codes = append(row, e.Values[j][:len(f.Parameters)]...), append(codes, e.Values[j][len(f.Parameters):]...)
	}
	return append(row, codes...)
}

// layOut returns the names of the values in a row, but for the codes, and where each member finds what it needs.
func (m Model) layOut(timed bool) (names []string, reads []map[string]string) {
	first, common := m.Members[0], map[string]string{}
	place := func(reads map[string]string, name, label string) {
		reads[name], names = fmt.Sprintf("p[%d]", len(names)), append(names, label)
	}
	for j, name := range first.Inputs {
		common[name] = fmt.Sprintf("inputs[%d]", j)
	}
	for _, name := range first.Covariates {
		place(common, name, name)
	}
	if timed {
		place(common, dynamics.Origin.Name, first.Unused("origin"))
	}
	for j, f := range m.Members {
		reads = append(reads, lo.Assign(common))
		for _, name := range f.Parameters {
			place(reads[j], name, m.qualified(name, j))
		}
	}
	from := len(names)
	for j, f := range m.Members {
		to := from + len(m.Default.Values[j]) - len(f.Parameters)
		reads[j][dynamics.Code.Name], from = fmt.Sprintf("p[%d:%d]", from, to), to
	}
	return names, reads
}

func (s *scope) member() pythonMember {
	f := s.field
	m := pythonMember{Field: f, Suffix: s.suffix, Rate: s.function(f.Rates), Jacobian: s.jacobian(), Observe: s.function(f.Observed), Start: s.start()}
	if f.Doses != nil {
		m.Dose = s.dose()
	}
	if f.Outputs != nil {
		m.Derived = s.function(lo.Map(f.Outputs, func(name string, _ int) *equation.Expr { return equation.Var(name) }))
	}
	if f.Encoder != nil {
		m.Encoding = s.function(f.Encoder.States)
	}
	m.Arrays = s.constants()
	return m
}

// docstringLines fills lines with some text, whose quotes, backslashes and control characters it escapes.
func docstringLines(text string) string {
	quoted := strconv.Quote(text)
	// A lone quotation mark cannot end the docstring.
	escaped := strings.NewReplacer(`\\`, `\\`, `\"\"`, `\"\"`, `\"`, `"`).Replace(quoted[1 : len(quoted)-1])
	var lines []string
	for word := range strings.SplitSeq(escaped, " ") {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < lineWidth {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n")
}
