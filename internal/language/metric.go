package language

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"condp/internal/prose"
	"condp/internal/syntax"
	"condp/numerics/equation"
)

// A Metric is a number that is computed from a trajectory.
type Metric struct {
	Name     string
	Expr     *equation.Expr // of earlier metrics, and of its measures
	Measures []Measure      // in the order in which they can be worked out
}

// A Measure reduces a curve to a number.
type Measure struct {
	Name  string // by which expressions know it
	Kind  string
	Curve *equation.Expr // of quantities, the time, and earlier metrics and measures. That of TimeAbove is less its level
	// From and To are NaN for a quantity that is the same at all times. Those of At differ if its time names a period.
	From, To float64
}

// The kinds of measure.
const (
	Max       = "max"
	Min       = "min"
	Area      = "area"
	TimeOfMax = "time_of_max"
	At        = "at"
	TimeAbove = "time_above"
)

var measureKinds = []string{Max, Min, Area, TimeOfMax, At, TimeAbove}

// measureSpellings say how to write those that people know by other names.
var measureSpellings = map[string]string{
	"auc": "area(x, from, to)", "integral": "area(x, from, to)", "sum": "area(x, from, to)", "mean": "area(x, from, to)/(to - from)",
	"peak": "max(x, from, to)", "cmax": "max(x, from, to)", "trough": "min(x, from, to)", "cmin": "min(x, from, to)",
	"tmax": "time_of_max(x, from, to)", "time_of_min": "time_of_max(-x, from, to)", "time_below": "time_above(-x, -level, from, to)",
}

// A Scope is what metrics may speak of.
type Scope struct {
	Quantities []string
	Constants  []string // those of them that do not change with time
	Dated      bool
	// Time reads a number or a date. One that names a period has an end of its own.
	Time func(text string) (start, end float64, err error)
}

const (
	mostMetrics = 100
	// A date is one token, and no subtraction. Anything in quotes is a time.
	anyTime = `"[^"]*"|'[^']*'|\d{4}-\d\d?-\d\d?(?:[T ]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?|\d+:\d\d(?::\d\d)?`
	// The other dates of a run that has them could be arithmetic too, and are taken only where a time must stand.
	doubtfulDate = `\d{4}-\d\d?\b|\d{4}/\d\d?/\d\d?|\d\d?(?:-\d\d?-|/\d\d?/)\d{2,4}`
	datedTime    = `|\d{4}-(?:Q\d|W\d\d)\b|\d\d?\.\d\d?\.\d{2,4}|` + doubtfulDate
)

var doubtfulPattern = regexp.MustCompile(`^(?:` + doubtfulDate + `)$`)

var timePatterns = map[bool]*regexp.Regexp{false: regexp.MustCompile(`^(?:` + anyTime + `)`), true: regexp.MustCompile(`^(?:` + anyTime + datedTime + `)`)}

// ParseMetrics reads texts of the form NAME = EXPRESSION. Its error is an [*syntax.Error], whose line is the text's number.
func ParseMetrics(texts []string, scope Scope) ([]Metric, error) {
	r := &metricReader{Scope: scope}
	for i, text := range texts {
		tokens, err := tokeniseWith(text, i+1, timePatterns[scope.Dated])
		if err == nil {
			err = r.read(tokens)
		}
		if err != nil {
			return nil, r.blameUnquoted(err)
		}
	}
	return r.metrics, nil
}

// blameUnquoted rewords a mistake that lies within a quantity's name, if that lacks the backticks which it needs.
func (s Scope) blameUnquoted(err error) error {
	var mistake *syntax.Error
	if !errors.As(err, &mistake) {
		return err
	}
	for _, name := range s.Quantities {
		before, _, found := strings.Cut(mistake.Source, name)
		at := syntax.Place{Line: mistake.Line, Column: 1 + utf8.RuneCountInString(before), Source: mistake.Source}
		within := found && at.Column <= mistake.Column && mistake.Column < at.Column+utf8.RuneCountInString(name)
		if within && syntax.Quote(name) != name && !strings.HasSuffix(before, "`") {
			return at.Errorf("this name needs backticks; write %s", syntax.Quote(name))
		}
	}
	return err
}

type metricReader struct {
	Scope
	metrics  []Metric
	measures []Measure // of the metric being read
	numbers  []string  // the names of the earlier metrics and measures
}

func (r *metricReader) read(tokens []token) error {
	name := tokens[0]
	switch {
	case name.kind != word || !tokens[1].is("="):
		return name.Errorf("a metric begins with its name, as in: peak = max(%s, 0, 24)", syntax.Quote(r.Quantities[0]))
	case slices.Contains(r.numbers, name.text):
		return name.Errorf("an earlier metric is called %s; choose another name", name)
	case len(r.metrics) == mostMetrics:
		return name.Errorf("there are more than %d metrics; ask for some at a time", mostMetrics)
	}
	for i, t := range tokens {
		if t.kind == number && math.IsNaN(t.value) {
			var err error
			tokens[i].value, _, err = r.time(t)
			if err != nil {
				return err
			}
		}
	}
	r.measures = nil
	e, err := r.expression(tokens[2:], 1)
	if err == nil {
		e, err = r.resolve(e, false)
	}
	r.metrics, r.numbers = append(r.metrics, Metric{name.text, e, r.measures}), append(r.numbers, name.text)
	return err
}

// expression is like the function of that name, and puts a name in the place of each measure.
func (r *metricReader) expression(tokens []token, depth int) (*equation.Expr, error) {
	if err := checkOrder(tokens); err != nil {
		return nil, err
	}
	if depth > maxDepth {
		return nil, tokens[0].Errorf("measures are nested more than %d deep; give an inner one a metric of its own", maxDepth)
	}
	var rest []token
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		if t.kind == number && doubtfulPattern.MatchString(t.text) {
			return nil, t.Errorf("%s could be a date or arithmetic; put a date in quotes, or spaces around the signs", t.text)
		}
		if t.kind == word && tokens[i+1].is("(") {
			args, length := arguments(tokens[i+1:])
			if !slices.Contains(functions, t.text) || (t.text == Max || t.text == Min) && len(args) != 2 {
				m, err := r.measure(t, args, depth)
				if err != nil {
					return nil, err
				}
				t.text, i = r.add(m), i+length
			}
		}
		rest = append(rest, t)
	}
	return expression(rest)
}

// arguments splits a call, from its opening bracket on, and counts its tokens. Each argument ends with the sign after it.
func arguments(tokens []token) (args [][]token, length int) {
	for depth, first := 0, 1; ; length++ {
		t := tokens[length]
		if depth == 1 && t.is(",", ")") {
			args, first = append(args, tokens[first:length+1]), length+1
		}
		if t.is("(") {
			depth++
		} else if t.is(")") {
			depth--
		}
		if depth == 0 {
			return args, length + 1
		}
	}
}

// add returns a measure's name, which no text can have.
func (r *metricReader) add(m Measure) string {
	m.Name = fmt.Sprintf("measure\n%d", len(r.numbers))
	r.measures, r.numbers = append(r.measures, m), append(r.numbers, m.Name)
	return m.Name
}

func (r *metricReader) measure(call token, args [][]token, depth int) (m Measure, err error) {
	m.Kind = call.text
	form := cmp.Or(map[string]string{At: "time", TimeAbove: "level, from, to"}[m.Kind], "from, to")
	spelling := cmp.Or(measureSpellings[strings.ToLower(m.Kind)], otherSpellings[m.Kind])
	switch all, known := slices.Concat(measureKinds, functions), slices.Contains(measureKinds, m.Kind); {
	case !known && spelling != "":
		return m, call.Errorf("there is no function %s; write %s", call, spelling)
	case !known && slices.Contains(r.Quantities, m.Kind):
		return m, call.Errorf("%s is no function; for its value at a time, write at(%s, time)", call, call)
	case !known && prose.Nearest(m.Kind, all) != "":
		return m, call.Errorf("there is no function %s; did you mean %s?", call, prose.Nearest(m.Kind, all))
	case !known:
		return m, call.Errorf("there is no function %s; beside those of the equations, a metric has %s", call, strings.Join(measureKinds, ", "))
	case len(args) != 2+strings.Count(form, ","):
		return m, call.Errorf("%s is written as in %s(%s, %s)", call, call, syntax.Quote(r.Quantities[0]), form)
	}
	m.Curve, err = r.curve(args[0], m.Kind, depth)
	if err == nil && m.Kind == TimeAbove {
		var level *equation.Expr
		level, err = r.curve(args[1], m.Kind, depth)
		m.Curve = equation.New(syntax.Sub, m.Curve, level)
	}
	if err != nil {
		return m, err
	}
	last := args[len(args)-1]
	m.From, m.To, err = r.bound(last)
	if err != nil || m.Kind == At {
		return m, err
	}
	m.From, _, err = r.bound(args[len(args)-2])
	if err == nil && !(m.From < m.To) {
		err = last[0].Errorf("the second time must be later than the first; for one time, write at(...)")
	}
	return m, err
}

func (r *metricReader) curve(tokens []token, kind string, depth int) (*equation.Expr, error) {
	e, err := r.expression(tokens, depth+1)
	if err != nil {
		return nil, err
	}
	if jump := e.Find(func(e *equation.Expr) bool { return e.Op.Switches() && e.Uses(append(r.changing(), syntax.Time)...) }); jump != nil && kind != At {
		return nil, jump.At.Errorf("%s cannot follow a switch; compare its result instead, or use time_above(x, level, from, to)", kind)
	}
	return r.resolve(e, true)
}

func (r *metricReader) changing() []string {
	return slices.DeleteFunc(slices.Clone(r.Quantities), func(name string) bool { return slices.Contains(r.Constants, name) })
}

// bound reads a time: a date, or arithmetic on numbers and dates.
func (r *metricReader) bound(tokens []token) (start, end float64, err error) {
	if len(tokens) == 2 && tokens[0].kind == number {
		return r.time(tokens[0])
	}
	e, err := expression(tokens)
	if err != nil {
		return 0, 0, err
	}
	time := e.Eval(map[string]float64{"pi": math.Pi})
	if math.IsNaN(time) || math.IsInf(time, 0) {
		return 0, 0, tokens[0].Errorf("a time must be a finite number or a date, and the same in every draw")
	}
	return time, time, nil
}

func (r *metricReader) time(t token) (start, end float64, err error) {
	start, end, err = r.Time(strings.Trim(t.text, `"'`))
	if err != nil {
		err = t.Errorf("%s", strings.ReplaceAll(err.Error(), "\n", ". "))
	}
	return start, end, err
}

// resolve checks e's names. Outside a curve, a constant quantity becomes a measure, and any other has no value.
func (r *metricReader) resolve(e *equation.Expr, inCurve bool) (_ *equation.Expr, err error) {
	e = e.Replace(func(e *equation.Expr) *equation.Expr {
		name, quantity := syntax.Quote(e.Name), slices.Contains(r.Quantities, e.Name)
		switch known := slices.Concat(r.Quantities, r.numbers); {
		case err != nil:
		case e.Op == syntax.Network:
			err = e.At.Errorf("a metric cannot call nn; give the call a name in the equations, and add an output line for it")
		case inCurve && (quantity || e.Name == syntax.Time) && slices.Contains(r.numbers, e.Name):
			err = e.At.Errorf("%s is both the model's and an earlier metric; give that metric another name", name)
		case e.Op != syntax.Name, inCurve && (quantity || e.Name == syntax.Time), slices.Contains(r.numbers, e.Name):
		case slices.Contains(r.Constants, e.Name):
			return equation.Var(r.add(Measure{Kind: At, Curve: e, From: math.NaN(), To: math.NaN()}))
		case quantity:
			err = e.At.Errorf("%s changes with time; say when, as in at(%s, 24) or max(%s, 0, 24)", name, name, name)
		case e.Name == "pi":
			return equation.Num(math.Pi)
		case prose.Nearest(e.Name, known) != "":
			err = e.At.Errorf("there is no %s; did you mean %s?", name, syntax.Quote(prose.Nearest(e.Name, known)))
		default:
			err = e.At.Errorf("there is no %s; choose from %s, or an earlier metric", name, syntax.List(r.Quantities))
		}
		return nil
	})
	return e, err
}
