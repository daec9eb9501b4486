package export

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"condp/internal/dynamics"
	"condp/numerics/equation"
)

// pythonWords are Python's keywords, and the builtins and the module's own names that a function's body uses. Hiding any other does no harm.
const pythonWords = `False None True and as assert async await break class continue def del elif else except finally for from global if import
	in is lambda nonlocal not or pass raise return try while with yield __debug__ _ len
	np t x p env inputs given amount route measured seen flat deliveries values Delivery CHANNELS INPUTS STATES _array _started _routed`

// lineWidth is where long lists and sums are broken.
const lineWidth = 100

// A scope writes the functions of one member. A name has the same identifier in all of them.
type scope struct {
	*namer
	field  *dynamics.Field
	suffix string            // of its names in the module, which tells a blend's members apart
	reads  map[string]string // where each name that is no step and no state gets its value
	arrays []string          // those that have been used
	lines  []string          // of the body at hand
}

func newScope(f *dynamics.Field, suffix string, reads map[string]string) *scope {
	s := &scope{namer: newNamer(pythonWords+" STATES"+suffix, true), field: f, suffix: suffix, reads: reads}
	for name, id := range map[*equation.Expr]string{dynamics.Time: "t", dynamics.State: "x", dynamics.Amount: "amount", dynamics.Measured: "measured", dynamics.Seen: "seen", dynamics.Flat: "flat"} {
		s.ids[name.Name] = id
	}
	// The vector is not needed once it has been taken apart, and a dose does not see the states.
	for _, name := range lo.Intersect(f.States, []string{"x", "amount"}) {
		s.ids[name] = name
	}
	s.declare(slices.Concat(f.States, f.Parameters, f.Inputs, f.Covariates)...)
	return s
}

func (s *scope) add(format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

// body returns the lines so far, indented, and starts afresh.
func (s *scope) body() string {
	text := indented(strings.Join(s.lines, "\n"))
	s.lines = nil
	return text
}

func indented(text string) string { return "    " + strings.ReplaceAll(text, "\n", "\n    ") }

// wrapped returns some items between brackets: on one line if they fit, and otherwise on as many as they need.
func wrapped(open string, items []string, separator, end string) string {
	const margin = 12 // for the indent, and what stands before
	if line := open + strings.Join(items, separator+" ") + end; len(line) <= lineWidth-margin {
		return line
	}
	var b strings.Builder
	width := lineWidth
	for _, item := range items {
		width += len(item) + len(separator) + 1
		if width > lineWidth-margin {
			b.WriteString("\n   ")
			width = len(item) + len(separator)
		}
		b.WriteString(" " + strings.ReplaceAll(item, "\n", "\n    ") + separator)
	}
	return open + b.String() + "\n" + end
}

// formula writes e, and breaks a long sum. Nil is NaN.
func (s *scope) formula(e *equation.Expr) string {
	if e == nil {
		return "np.nan"
	}
	terms := s.summands(e)
	if text := wrapped("(", terms, "", ")"); len(terms) > 1 && strings.Contains(text, "\n") {
		return text
	}
	return s.within(bindsLoosely, e)
}

func (s *scope) stack(function string, exprs []*equation.Expr) string {
	return wrapped("np."+function+"([", lo.Map(exprs, func(e *equation.Expr, _ int) string { return s.formula(e) }), ",", "])")
}

// unpack names the states, unless only their vector is used.
func (s *scope) unpack() {
	if s.field.Encoder != nil {
		s.add("x = _array(x, STATES)")
	} else {
		s.add("%s = _array(x, STATES%s)", targets(lo.Map(s.field.States, func(name string, _ int) string { return s.id(name) })), s.suffix)
	}
}

func targets(ids []string) string {
	if text := wrapped("(", ids, ",", ")"); strings.Contains(text, "\n") {
		return text
	}
	if len(ids) == 1 {
		return "(" + ids[0] + ",)"
	}
	return strings.Join(ids, ", ")
}

// compute adds the lines that some expressions need, and returns the names that those give values.
func (s *scope) compute(exprs ...*equation.Expr) []string {
	needed := s.field.Needs(exprs...)
	s.add("p = values(env)")
	if len(s.field.Inputs) > 0 {
		s.add("inputs = _array(inputs, INPUTS)")
	}
	if slices.Contains(needed, dynamics.Time.Name) {
		s.add("t = np.float64(t)")
	}
	for _, name := range needed {
		if read := s.reads[name]; read != "" {
			s.add("%s = %s", s.id(name), read)
		}
	}
	for _, name := range needed {
		switch step := s.field.Steps[name].(type) {
		case dynamics.Formula:
			s.add("%s = %s", s.id(name), s.formula(step.Expr))
		case dynamics.Stack:
			s.add("%s = %s", s.id(name), s.stack("hstack", step))
		case dynamics.Product:
			bias := ""
			if step.Bias != nil {
				bias = " + " + s.id(step.Bias.Name)
			}
			s.add("%s = %s @ %s%s", s.id(name), s.id(step.Array.Name), s.id(step.Vector.Name), bias)
		case dynamics.Part: // which is written where it is used
			s.ids[name] = s.id(step.Vector.Name) + subscript("", step)
		case dynamics.Array:
			if s.ids[name] == "" {
				s.ids[name], s.arrays = s.fresh(strings.ToUpper(dynamics.Label(name))+s.suffix), append(s.arrays, name)
			}
		}
	}
	return needed
}

func subscript(before string, p dynamics.Part) string {
	switch len(p.Shape) {
	case 0:
		return fmt.Sprintf("[%s%d]", before, p.From)
	case 1:
		return fmt.Sprintf("[%s%d:%d]", before, p.From, p.From+p.Shape[0])
	}
	return fmt.Sprintf("[%d:%d]%s", p.From, p.From+p.Shape[0]*p.Shape[1], reshape(p.Shape))
}

func reshape(shape []int) string {
	if len(shape) < 2 {
		return ""
	}
	return ".reshape(" + strings.Join(lo.Map(shape, func(n, _ int) string { return strconv.Itoa(n) }), ", ") + ")"
}

// function returns the body of one of the state.
func (s *scope) function(results []*equation.Expr) string {
	s.unpack()
	s.compute(results...)
	s.add("return %s", s.stack("hstack", results))
	return s.body()
}

// jacobian differentiates forwards, along all the states at once. A differential has a row for each, so that it broadcasts against its value.
func (s *scope) jacobian() string {
	f, of := s.field, map[string]*equation.Expr{}
	differential := func(name string) string {
		of[name] = equation.Var("d_" + s.id(name) + "\nof")
		return s.id(of[name].Name)
	}
	columns := func(exprs []*equation.Expr) (all []*equation.Expr) {
		for _, e := range exprs {
			all = append(all, lo.CoalesceOrEmpty(dynamics.Differential(e, of), dynamics.Flat))
		}
		return all
	}
	s.unpack()
	needed := s.compute(f.Rates...)
	s.add("# d_v has the derivatives of v by each state.")
	if f.Encoder != nil {
		s.add("%s = np.eye(%d)", differential(dynamics.State.Name), len(f.States))
	} else {
		s.add("%s = np.eye(%d)", targets(lo.Map(f.States, func(name string, _ int) string { return differential(name) })), len(f.States))
	}
	flat := len(s.lines)
	for _, name := range needed {
		switch step := f.Steps[name].(type) {
		case dynamics.Formula:
			if d := dynamics.Differential(step.Expr, of); d != nil {
				s.add("%s = %s", differential(name), s.formula(d))
			}
		case dynamics.Stack:
			if all := columns(step); lo.Count(all, dynamics.Flat) < len(all) {
				s.add("%s = %s", differential(name), s.stack("column_stack", all))
			}
		case dynamics.Product:
			if d := of[step.Vector.Name]; d != nil {
				s.add("%s = %s @ %s.T", differential(name), s.id(d.Name), s.id(step.Array.Name))
			}
		case dynamics.Part:
			if d := of[step.Vector.Name]; d != nil {
				of[name] = equation.Var("d" + name)
				s.ids["d"+name] = s.id(d.Name) + subscript(":, ", step)
			}
		}
	}
	s.add("return %s.T", s.stack("column_stack", columns(f.Rates)))
	if strings.Contains(strings.Join(s.lines[flat:], ""), "flat") {
		s.lines = slices.Insert(s.lines, flat, fmt.Sprintf("flat = np.zeros(%d)", len(f.States)))
	}
	return s.body()
}

func (s *scope) start() string {
	s.compute(s.field.Initials...)
	s.add("return _started(STATES%s, given, %s)", s.suffix, s.stack("hstack", s.field.Initials))
	return s.body()
}

func (s *scope) dose() string {
	var all []*equation.Expr
	for _, d := range s.field.Doses {
		all = append(append(all, d.Gains...), d.Lag, d.Span)
	}
	s.compute(all...)
	s.add("deliveries = []")
	for _, d := range s.field.Doses {
		arguments := []string{s.stack("hstack", d.Gains)}
		if d.Lag != nil {
			arguments = append(arguments, "lag="+s.formula(d.Lag))
		}
		if d.Span != nil {
			arguments = append(arguments, "span="+s.formula(d.Span))
		}
		line := wrapped("deliveries.append(Delivery(", arguments, ",", "))")
		if d.Route != 0 {
			line = fmt.Sprintf("if route == %d:\n%s", d.Route, indented(line))
		}
		s.add("%s", line)
	}
	s.add("return _routed(deliveries, route)")
	return s.body()
}

// constants returns the arrays that the functions have used.
func (s *scope) constants() (texts []string) {
	for _, name := range s.arrays {
		array := s.field.Steps[name].(dynamics.Array)
		single := !slices.ContainsFunc(array.Values, func(v float64) bool { return float64(float32(v)) != v })
		numbers := lo.Map(array.Values, func(v float64, _ int) string {
			if single { // whose further digits say nothing
				v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', -1, 32), 64)
			}
			return pythonNumber(v)
		})
		texts = append(texts, s.id(name)+" = "+wrapped("np.array([", numbers, ",", "])")+reshape(array.Shape))
	}
	return texts
}
