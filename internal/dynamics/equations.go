package dynamics

import (
	"errors"
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/language"
	"condp/internal/syntax"
	"condp/numerics/equation"
)

// FromLaw returns the field of a law, with its shorthands as steps. The caller gives it its Values, and a step of each part's name.
func FromLaw(law *language.Law, kind string) *Field {
	f := &Field{Data: Data{Columns: law.Columns}, Kind: kind, Share: 1, States: law.States, Steps: map[string]Step{}, Observed: names(law.Channels)}
	for _, p := range law.Parameters {
		f.Parameters = append(f.Parameters, p.Name)
	}
	system := law.Source.Filled(law, lo.Map(law.Parts, func(p language.Part, _ int) *equation.Expr { return equation.Var(p.Name) }))
	if len(law.Parts) == 0 {
		declared := *law.Source
		declared.Parameters = law.Parameters
		f.Equations = &declared
	}
	for _, line := range system.Derived {
		f.Outputs = append(f.Outputs, line.Name)
	}
	named := slices.Concat(system.Definitions, system.Derived)
	for _, line := range named {
		f.Steps[line.Name] = Formula{line.Expr}
	}
	for _, line := range named {
		f.Steps[line.Name] = Formula{f.Resolved(line.Expr)}
	}
	// Only now are all the shorthands known that depend on the states.
	moving := slices.Clone(f.States)
	for _, name := range f.Needs(names(lo.Keys(f.Steps))...) {
		if s, ok := f.Steps[name].(Formula); ok && s.Uses(moving...) {
			f.Steps[name], moving = Formula{language.Guarded(s.Expr, moving)}, append(moving, name)
		}
	}
	f.Rates = make([]*equation.Expr, len(f.States))
	for _, line := range system.Rates {
		f.Rates[slices.Index(f.States, line.Name)] = language.Guarded(f.Resolved(line.Expr), moving)
	}
	for _, initial := range law.Initials {
		f.Initials = append(f.Initials, f.Resolved(initial))
	}
	for _, d := range law.Doses {
		gains := slices.Repeat([]*equation.Expr{equation.Num(0)}, len(f.States))
		gains[d.State] = f.Resolved(d.Amount)
		f.Doses = append(f.Doses, Dose{d.Route, gains, f.Resolved(d.Lag), f.Resolved(d.Span)})
	}
	if system.HasSwitch() {
		f.Notes = append(f.Notes, "The equations have switches. A solver may step over a short pulse, unless it is stopped there or its steps are limited.")
	}
	return f
}

// Resolved returns an expression of a law, which may be nil, with [Time] for t and a number for pi, unless
// those are names of its own. An exponent that is a shorthand for a number becomes that, as it decides whether the power is guarded.
func (f *Field) Resolved(e *equation.Expr) *equation.Expr {
	if e == nil {
		return nil
	}
	return e.Replace(func(e *equation.Expr) *equation.Expr {
		if e.Op == syntax.Pow {
			exponent := e.Args[1]
			for s, ok := f.Steps[exponent.Name].(Formula); ok; s, ok = f.Steps[exponent.Name].(Formula) {
				exponent = s.Expr
			}
			if exponent.Op == syntax.Number {
				return equation.New(syntax.Pow, f.Resolved(e.Args[0]), exponent)
			}
		}
		meaning := map[string]*equation.Expr{syntax.Time: Time, "pi": equation.Num(math.Pi)}[e.Name]
		if meaning == nil || f.Steps[e.Name] != nil || slices.Contains(slices.Concat(f.States, f.Parameters, f.Inputs, f.Covariates), e.Name) {
			return nil
		}
		return meaning
	})
}

// Renamed returns a law that was found in data without names, in the names of those data. It is then about each channel
// itself, and not its logarithm.
func Renamed(law *language.Law, data Data) (*language.Law, error) {
	if len(law.Parts) > 0 || !slices.Equal(law.States, law.Channels) {
		return nil, errors.New("only a law of the channels alone can be renamed")
	}
	var system language.System
	meanings := map[string]*equation.Expr{}
	for c, name := range law.Channels {
		meanings[name] = Scale{Size: 1, Log: data.IsLogged(c)}.In(equation.Var(data.Channels[c]))
		if data.IsLogged(c) {
			system.Noise = append(system.Noise, language.Noise{Channel: data.Channels[c], Kind: "log"})
		}
	}
	for j, name := range law.Inputs {
		meanings[name] = equation.Var(data.Inputs[j])
	}
	for _, p := range law.Parameters {
		meanings[p.Name] = equation.Var(data.Unused(p.Name))
		p.Name = data.Unused(p.Name)
		system.Parameters = append(system.Parameters, p)
	}
	for _, line := range law.Source.Rates { // whose order is that of the parameters
		c := slices.Index(law.Channels, line.Name)
		rate := law.Rates[c].Replace(func(e *equation.Expr) *equation.Expr { return meanings[e.Name] })
		rate = Scale{Size: 1, Log: data.IsLogged(c)}.Change(equation.Var(data.Channels[c]), rate)
		system.Rates = append(system.Rates, language.Line{Name: data.Channels[c], Expr: rate})
	}
	return system.Bind(data.Columns)
}
