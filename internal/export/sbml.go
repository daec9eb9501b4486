package export

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"slices"
	"strconv"

	"condp/internal/dosing"
	"condp/internal/dynamics"
	"condp/internal/syntax"
	"condp/numerics/equation"
)

const (
	sbmlSpace  = "http://www.sbml.org/sbml/level3/version2/core"
	xhtmlSpace = "http://www.w3.org/1999/xhtml"
	// noUnits is declared of everything, as a run does not know its parameters' units, and a validator asks for some.
	noUnits = "dimensionless"
)

// A document gathers the lists of an SBML model. Each state is a species that a rate rule moves.
type document struct {
	*namer
	field                                           *dynamics.Field
	species, parameters, assignments, rules, events []*element
	notes                                           []string
	sign                                            string // the id of that function, once it is used
}

func writeSBML(b *bytes.Buffer, m Model) error {
	f := m.Members[0]
	d := &document{namer: newNamer("", false), field: f, notes: slices.Concat([]string{m.Title, "The values are those of " + m.Default.whose() + "."}, m.notes())}
	d.declare(f.States...)
	d.declare(slices.Concat(f.Channels, f.Outputs, f.Parameters, f.Inputs, f.Covariates)...)
	values := slices.Concat(m.Default.Values[0], m.Default.Covariates)
	for k, name := range slices.Concat(f.Parameters, f.Covariates) {
		d.addParameter(name, values[k], true)
	}
	for j, name := range f.Inputs {
		d.addParameter(name, m.Inputs[j], false)
		d.notes = append(d.notes, fmt.Sprintf("The input %q is held at its mean. A rule or an event may change it.", name))
	}
	shown := slices.Concat(f.Rates, f.Observed)
	for _, name := range f.Outputs {
		shown = append(shown, equation.Var(name))
	}
	for _, name := range f.Needs(shown...) {
		if step, ok := f.Steps[name].(dynamics.Formula); ok {
			d.parameters = append(d.parameters, tag("parameter", "id", d.id(name), "name", name, "units", noUnits, "constant", "false"))
			d.rules = append(d.rules, tag("assignmentRule", "variable", d.id(name)).with(d.math(step.Expr)))
		}
	}
	compartment := d.fresh("system")
	d.addStates(compartment, d.addDoses(), m.Default)

	notes := tag("body", "xmlns", xhtmlSpace)
	for _, note := range append(d.notes, "Numbers are in the units of the data, though all are declared dimensionless.") {
		notes.with(leaf("p", note))
	}
	model := tag("model", "id", d.fresh("model"), "timeUnits", noUnits, "substanceUnits", noUnits, "extentUnits", noUnits).with(tag("notes").with(notes))
	for _, list := range []*element{
		tag("listOfFunctionDefinitions").with(d.functions()...),
		tag("listOfCompartments").with(tag("compartment", "id", compartment, "spatialDimensions", "3", "size", "1", "units", noUnits, "constant", "true")),
		tag("listOfSpecies").with(d.species...), tag("listOfParameters").with(d.parameters...),
		tag("listOfInitialAssignments").with(d.assignments...), tag("listOfRules").with(d.rules...), tag("listOfEvents").with(d.events...),
	} {
		if len(list.Children) > 0 {
			model.with(list)
		}
	}
	text, err := xml.MarshalIndent(tag("sbml", "xmlns", sbmlSpace, "xmlns:sbml", sbmlSpace, "level", "3", "version", "2").with(model), "", "  ")
	fmt.Fprintf(b, "%s%s\n", xml.Header, text)
	return err
}

func (d *document) addParameter(name string, value float64, constant bool) *equation.Expr {
	d.parameters = append(d.parameters, tag("parameter",
		"id", d.id(name), "name", dynamics.Label(name), "value", syntax.Numeral(value), "units", noUnits, "constant", strconv.FormatBool(constant)))
	return equation.Var(name)
}

func (d *document) addStates(compartment string, rates []*equation.Expr, env Environment) {
	f := d.field
	for i, name := range f.States {
		species := tag("species", "id", d.id(name), "name", name, "compartment", compartment, "hasOnlySubstanceUnits", "true", "boundaryCondition", "false", "constant", "false")
		switch c := slices.Index(f.Channels, name); {
		case f.Initials[i] != nil:
			d.assignments = append(d.assignments, tag("initialAssignment", "symbol", d.id(name)).with(d.math(f.Initials[i])))
		case c >= 0:
			species.set("initialAmount", syntax.Numeral(env.First[c]))
			d.notes = append(d.notes, fmt.Sprintf("The model has no start for %q. It is set to the first value that was measured, or a usual one.", name))
		default:
			species.set("initialAmount", "0")
			d.notes = append(d.notes, fmt.Sprintf("The model has no start for %q, which was not measured. It is set to 0.", name))
		}
		d.species = append(d.species, species)
		d.rules = append(d.rules, tag("rateRule", "variable", d.id(name)).with(d.math(rates[i])))
	}
}

// addDoses gives each route a regimen, whose amount is zero until the user sets it. It returns the rates with the infusions.
func (d *document) addDoses() []*equation.Expr {
	rates := slices.Clone(d.field.Rates)
	var routes []int
	for _, line := range d.field.Doses {
		routes = append(routes, max(line.Route, dosing.First))
	}
	slices.Sort(routes)
	routes = slices.Compact(routes)
	for _, route := range routes {
		prefix := "dose_"
		if len(routes) > 1 {
			prefix = fmt.Sprintf("dose%d_", route)
		}
		r := regimen{document: d, prefix: prefix}
		r.amount, r.time, r.interval, r.count = r.own("amount", 0, true), r.own("time", 0, true), r.own("interval", 1, true), r.own("count", 1, true)
		d.notes = append(d.notes, fmt.Sprintf("Route %d gets %s doses of %s, from %s on and %s apart.", route, d.id(r.count.Name), d.id(r.amount.Name), d.id(r.time.Name), d.id(r.interval.Name)))
		for _, line := range d.field.Doses {
			if line.Route == 0 || line.Route == route {
				r.deliver(line, rates)
			}
		}
	}
	return rates
}

// A regimen is the parameters of one route's doses.
type regimen struct {
	*document
	prefix                        string
	amount, time, interval, count *equation.Expr
}

// own adds a parameter whose name no other has.
func (r regimen) own(name string, value float64, constant bool) *equation.Expr {
	return r.addParameter(fmt.Sprint(r.prefix, name, "\n", len(r.parameters)), value, constant)
}

// deliver adds the events of a line of doses. One with a length is an infusion, which joins the rates.
func (r regimen) deliver(line dynamics.Dose, rates []*equation.Expr) {
	sized := func(e *equation.Expr) *equation.Expr {
		if e == nil {
			return equation.Num(0)
		}
		return e.Replace(func(e *equation.Expr) *equation.Expr {
			return map[string]*equation.Expr{dynamics.Amount.Name: r.amount}[e.Name]
		})
	}
	state := slices.IndexFunc(line.Gains, func(e *equation.Expr) bool { return e.Op != syntax.Number })
	gain, lag, span := sized(line.Gains[state]), sized(line.Lag), sized(line.Span)
	if line.Span == nil {
		name := equation.Var(r.field.States[state])
		r.counter("given", lag, r.assignment(name, dynamics.Expr("a + b", name, gain)))
		return
	}
	running := dynamics.Expr("a - b", r.counter("begun", lag), r.counter("ended", equation.Plus(lag, span)))
	rates[state] = dynamics.Expr("a + if(b > 0, b*c/d, 0)", rates[state], running, gain, span)
}

// counter returns a parameter that an event raises at some delay after each dose.
func (r regimen) counter(name string, delay *equation.Expr, also ...*element) *equation.Expr {
	done := r.own(name, 0, false)
	// The comparison is strict, as libRoadRunner misses a trigger that a new amount makes true from the start.
	due := dynamics.Expr("a > b", dynamics.Time, equation.Plus(dynamics.Expr("a + b*c", r.time, done, r.interval), delay))
	trigger := apply("and", r.condition(due), r.condition(dynamics.Expr("a < b", done, r.count)), r.condition(r.amount))
	r.events = append(r.events, tag("event", "useValuesFromTriggerTime", "false").with(
		tag("trigger", "initialValue", "false", "persistent", "true").with(mathOf(trigger)),
		tag("listOfEventAssignments").with(append(also, r.assignment(done, dynamics.Expr("a + 1", done)))...),
	))
	return done
}

func (d *document) assignment(name, value *equation.Expr) *element {
	return tag("eventAssignment", "variable", d.id(name.Name)).with(d.math(value))
}
