package export

import (
	"cmp"
	"encoding/xml"
	"slices"
	"strconv"

	"condp/internal/dynamics"
	"condp/internal/syntax"
	"condp/numerics/equation"
)

// An element is one of XML, which package xml escapes.
type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Text       string     `xml:",chardata"`
	Children   []*element
}

// tag returns an element with some attributes, each a name and then a value.
func tag(name string, attributes ...string) *element {
	e := &element{XMLName: xml.Name{Local: name}}
	for pair := range slices.Chunk(attributes, 2) {
		e.set(pair[0], pair[1])
	}
	return e
}

func leaf(name, text string, attributes ...string) *element {
	e := tag(name, attributes...)
	e.Text = text
	return e
}

func (e *element) set(name, value string) {
	e.Attributes = append(e.Attributes, xml.Attr{Name: xml.Name{Local: name}, Value: value})
}

func (e *element) with(children ...*element) *element {
	e.Children = append(e.Children, children...)
	return e
}

// operators has the names that MathML does not share with our equations.
var operators = map[syntax.Op]string{
	syntax.Sub: "minus", syntax.Neg: "minus", syntax.Mul: "times", syntax.Div: "divide", syntax.Pow: "power", syntax.Log: "ln", syntax.Sqrt: "root",
	syntax.Less: "lt", syntax.LessEq: "leq",
}

func apply(operator string, args ...*element) *element {
	return tag("apply").with(tag(operator)).with(args...)
}

func mathOf(e *element) *element {
	return tag("math", "xmlns", "http://www.w3.org/1998/Math/MathML").with(e)
}

func (d *document) math(e *equation.Expr) *element { return mathOf(d.value(e)) }

func (d *document) value(e *equation.Expr) *element {
	switch {
	case e.Op == syntax.Number:
		return leaf("cn", strconv.FormatFloat(e.Value, 'f', -1, 64), "sbml:units", noUnits)
	case e.Name == dynamics.Time.Name:
		return leaf("csymbol", "time", "encoding", "text", "definitionURL", "http://www.sbml.org/sbml/symbols/time")
	case e.Op == syntax.Name:
		return leaf("ci", d.id(e.Name))
	case e.Op.Compares():
		return d.value(dynamics.Expr("if(a, 1, 0)", e))
	case e.Op == syntax.If:
		return tag("piecewise").with(tag("piece").with(d.value(e.Args[1]), d.condition(e.Args[0])), tag("otherwise").with(d.value(e.Args[2])))
	case e.Op == syntax.Sign:
		if d.sign == "" {
			d.sign = d.fresh("signum")
		}
		return tag("apply").with(leaf("ci", d.sign), d.value(e.Args[0]))
	case e.Op == syntax.Add || e.Op == syntax.Sub && (e.Args[0].Op == syntax.Add || e.Args[0].Op == syntax.Sub):
		return apply("plus", d.summands(e)...)
	}
	return d.applied(e)
}

func (d *document) applied(e *equation.Expr) *element {
	operator := apply(cmp.Or(operators[e.Op], e.Op.String()))
	for _, arg := range e.Args {
		operator.with(d.value(arg))
	}
	return operator
}

// summands keeps a long sum from nesting.
func (d *document) summands(e *equation.Expr) []*element {
	switch e.Op {
	case syntax.Add:
		return append(d.summands(e.Args[0]), d.value(e.Args[1]))
	case syntax.Sub:
		return append(d.summands(e.Args[0]), apply("minus", d.value(e.Args[1])))
	}
	return []*element{d.value(e)}
}

func (d *document) condition(e *equation.Expr) *element {
	if e.Op.Compares() {
		return d.applied(e)
	}
	return apply("neq", d.value(e), d.value(equation.Num(0)))
}

// functions defines sign, which SBML lacks, if it was used.
func (d *document) functions() []*element {
	if d.sign == "" {
		return nil
	}
	v := equation.Var("v\nof sign")
	body := tag("lambda").with(tag("bvar").with(d.value(v)), d.value(dynamics.Expr("(a > 0) - (a < 0)", v)))
	return []*element{tag("functionDefinition", "id", d.sign).with(mathOf(body))}
}
