package language

import (
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"

	"condp/internal/prose"
	"condp/internal/syntax"
	"condp/numerics/equation"
)

// Bind gives each name its meaning in a dataset, all of whose channels the system
// must explain. It refuses a name that looks like a slip, unless a line declares
// it. Its error is an [*syntax.Error].
func (s *System) Bind(c equation.Columns) (*Law, error) {
	b := &binder{System: s, law: &Law{Columns: c, Source: s}, parts: map[*equation.Expr]string{}}
	if c.Axes != "" {
		b.grid = GridNames(c)
	}
	for _, step := range []func() error{b.checkNames, b.orderStates, b.bindRates, b.bindChannels, b.bindNoise, b.bindInitials, b.bindDoses, b.bindOutputs, b.checkUse} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return b.law, nil
}

type binder struct {
	*System
	law        *Law
	parts      map[*equation.Expr]string // the name of each call of nn
	writing    []string                  // the shorthands being written out
	grid       []string                  // the names that vary over a field
	operations int
}

// role says what a name is, or "" if it is free to be a parameter.
func (b *binder) role(name string) string {
	switch {
	case slices.Contains(b.law.Inputs, name):
		return "an input"
	case slices.Contains(b.law.Covariates, name):
		return "a covariate"
	case slices.Contains(b.States(), name):
		return "a state"
	case slices.Contains(namesOf(b.Definitions), name):
		return "defined by a line"
	case slices.Contains(b.law.Channels, name):
		return "a channel"
	case name == syntax.Time:
		return "the time"
	case slices.Contains(b.grid, name):
		return "a name of the grid"
	}
	return ""
}

// checkNames refuses a name with two meanings, and a line about no state.
func (b *binder) checkNames() error {
	states := b.States()
	if len(states) > maxStates {
		return b.Rates[maxStates].at.Errorf("there are more than %d states; simplify the equations", maxStates)
	}
	for i, l := range slices.Concat(b.Rates, b.Definitions) {
		role := b.role(l.Name)
		if l.Name == syntax.Time && !slices.Contains(b.law.Channels, syntax.Time) {
			role = "the time"
		} else if slices.Contains(b.grid, l.Name) && !slices.Contains(b.law.Channels, l.Name) {
			role = "a name of the grid"
		}
		if role != "defined by a line" && (role != "a state" || i >= len(states)) {
			return l.at.Errorf("%s is already %s; choose another name", syntax.Quote(l.Name), role)
		}
	}
	for _, p := range b.Parameters {
		if role := b.role(p.Name); role != "" {
			return p.at.Errorf("%s is %s, and cannot be a parameter too; choose another name", syntax.Quote(p.Name), role)
		}
	}
	about := slices.Concat(b.Initials, b.doseParts())
	for _, name := range b.Hidden {
		about = append(about, Line{Name: name})
		if slices.Contains(b.law.Channels, name) {
			return syntax.Place{}.Errorf("%s is declared hidden, but is a channel of the data; remove the declaration, or rename the state", syntax.Quote(name))
		}
	}
	for _, l := range about {
		if !slices.Contains(states, l.Name) {
			return l.at.Errorf("%s is not a state; add a line for %s', or choose one of %s", syntax.Quote(l.Name), syntax.Quote(l.Name), syntax.List(states))
		}
	}
	return nil
}

func (b *binder) orderStates() error {
	var unexplained []string
	for _, name := range b.law.Channels {
		switch b.role(name) {
		case "a state":
			b.law.States = append(b.law.States, name)
		case "a channel":
			unexplained = append(unexplained, name)
		}
	}
	for _, l := range slices.Concat(b.Rates, b.Definitions) {
		if slices.Contains(b.law.Channels, l.Name) {
			continue
		}
		if near := prose.Nearest(l.Name, unexplained); near != "" {
			return l.at.Errorf("the data have no channel %s; did you mean %s?", syntax.Quote(l.Name), syntax.Quote(near))
		}
		if b.role(l.Name) != "a state" {
			continue
		}
		if near := prose.Nearest(l.Name, b.law.Others); near != "" && !slices.Contains(b.Hidden, l.Name) {
			return l.at.Errorf("the column %s is not read as a channel; name it in --state, or if the state is not measured, add the line: hidden %s", syntax.Quote(near), syntax.Quote(l.Name))
		}
		b.law.States = append(b.law.States, l.Name)
	}
	if len(unexplained) > 0 {
		name := syntax.Quote(unexplained[0])
		return syntax.Place{}.Errorf("no line explains the channel %s; add %s' = nn() or %s = ..., or leave it out with --state. The states are %s", name, name, name, syntax.List(b.States()))
	}
	return nil
}

// byState resolves each line, and puts it in its state's place.
func (b *binder) byState(lines []Line, prepare func(Line) (*equation.Expr, error)) (out []*equation.Expr, err error) {
	out = make([]*equation.Expr, len(b.law.States))
	for _, l := range lines {
		if out[slices.Index(b.law.States, l.Name)], err = prepare(l); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func (b *binder) bindRates() (err error) {
	b.law.Rates, err = b.byState(b.Rates, func(l Line) (*equation.Expr, error) { return b.resolve(l.Expr) })
	return err
}

func (b *binder) bindChannels() error {
	for _, name := range b.law.Channels {
		e, err := b.resolve(equation.Var(name))
		if err != nil {
			return err
		}
		b.law.Observed = append(b.law.Observed, e)
	}
	return nil
}

func (b *binder) bindInitials() (err error) {
	b.law.Initials, err = b.byState(b.Initials, func(l Line) (*equation.Expr, error) { return b.stateless(l.Expr, "an initial value") })
	for i, initial := range b.law.Initials {
		// Compartments are empty before the first dose.
		if initial == nil && b.law.Dosed && !slices.Contains(b.law.Channels, b.law.States[i]) {
			b.law.Initials[i] = equation.Num(0)
		}
	}
	return err
}

// stateless resolves an expression that may not depend on the states.
func (b *binder) stateless(e *equation.Expr, what string) (*equation.Expr, error) {
	resolved, err := b.resolve(e)
	if err != nil {
		return nil, err
	}
	if bad := resolved.Find(func(e *equation.Expr) bool {
		return e.Op == syntax.Name && (slices.Contains(b.law.States, e.Name) || slices.ContainsFunc(b.law.Parts, func(p Part) bool { return p.Name == e.Name }))
	}); bad != nil {
		return nil, bad.At.Errorf("%s cannot depend on a state or on nn; use numbers, parameters, inputs and covariates", what)
	}
	return resolved, nil
}

// checkUse refuses what is declared or defined in vain, which is most often a slip.
func (b *binder) checkUse() error {
	fitted := lo.Map(b.law.Parameters, func(p Parameter, _ int) string { return p.Name })
	var unused []Line
	for _, p := range b.Parameters {
		if !slices.Contains(fitted, p.Name) {
			unused = append(unused, Line{Name: p.Name, at: p.at})
		}
	}
	for _, d := range b.Definitions {
		shown := slices.ContainsFunc(b.Derived, func(l Line) bool { return l.Expr.Uses(d.Name) })
		if !slices.Contains(b.law.Channels, d.Name) && !b.uses(d.Name) && !shown {
			unused = append(unused, d)
		}
	}
	if len(unused) == 0 {
		return nil
	}
	if near := prose.Nearest(unused[0].Name, fitted); near != "" {
		return unused[0].at.Errorf("no equation uses %s; did you mean %s?", syntax.Quote(unused[0].Name), syntax.Quote(near))
	}
	return unused[0].at.Errorf("no equation uses %s, and it is not a channel; use it, or remove it", syntax.Quote(unused[0].Name))
}

// resolve writes out e's shorthands, and notes its parts and parameters.
func (b *binder) resolve(e *equation.Expr) (*equation.Expr, error) {
	b.operations++
	if b.operations > maxOperations {
		return nil, e.At.Errorf("with every shorthand written out, the equations have more than %d operations; simplify them", maxOperations)
	}
	switch e.Op {
	case syntax.Name:
		return b.resolveName(e)
	case syntax.Network:
		return b.resolvePart(e)
	case syntax.Pow:
		if base := e.Args[0]; base.Op == syntax.Name && base.Name == "e" && !b.declares("e") {
			return nil, base.At.Errorf("the exponential is written exp(...). If e is a parameter, add the line: parameter e")
		}
	}
	out := *e
	out.Args = make([]*equation.Expr, len(e.Args))
	for i, arg := range e.Args {
		var err error
		if out.Args[i], err = b.resolve(arg); err != nil {
			return nil, err
		}
	}
	return &out, nil
}

// declares reports whether the equations or the data give a name its meaning.
func (b *binder) declares(name string) bool {
	return b.role(name) != "" || slices.ContainsFunc(b.Parameters, func(p Parameter) bool { return p.Name == name }) ||
		slices.ContainsFunc(b.Definitions, func(l Line) bool { return l.Name == name })
}

func (b *binder) resolveName(e *equation.Expr) (*equation.Expr, error) {
	if i := slices.IndexFunc(b.Definitions, func(l Line) bool { return l.Name == e.Name }); i >= 0 {
		if slices.Contains(b.writing, e.Name) {
			return nil, e.At.Errorf("%s is defined by itself; for a rate of change, write %s' = ...", syntax.Quote(e.Name), syntax.Quote(e.Name))
		}
		b.writing = append(b.writing, e.Name)
		defer func() { b.writing = b.writing[:len(b.writing)-1] }()
		return b.resolve(b.Definitions[i].Expr)
	}
	named := func(p Parameter) bool { return p.Name == e.Name }
	if e.Name == Amount || slices.ContainsFunc(b.law.Parameters, named) || b.role(e.Name) != "" {
		return e, nil
	}
	p := NewParameter(e.Name)
	if i := slices.IndexFunc(b.Parameters, named); i >= 0 {
		p = b.Parameters[i]
	} else if e.Name == "pi" {
		return equation.Num(math.Pi), nil
	} else if doubt := b.doubt(e.Name); doubt != "" {
		return nil, e.At.Errorf("%s If %s is a parameter, add the line: parameter %s", doubt, syntax.Quote(e.Name), syntax.Quote(e.Name))
	}
	if len(b.law.Parameters) == maxParameters {
		return nil, e.At.Errorf("there are more than %d parameters; write numbers for some", maxParameters)
	}
	b.law.Parameters = append(b.law.Parameters, p)
	return e, nil
}

// doubt says why an undeclared name may not be meant as a parameter, or is "".
func (b *binder) doubt(name string) string {
	c, quoted := b.law.Columns, syntax.Quote(name)
	if doubt := b.gridDoubt(name); doubt != "" {
		return doubt
	}
	known := slices.Concat(c.Channels, c.Inputs, c.Covariates, b.States(), b.grid)
	if near := prose.Nearest(name, known); near != "" {
		return "there is no " + quoted + "; did you mean " + syntax.Quote(near) + "?"
	}
	for _, first := range known {
		if second, ok := strings.CutPrefix(name, first); ok && slices.Contains(known, second) {
			return "there is no " + quoted + "; did you mean " + syntax.Quote(first) + "*" + syntax.Quote(second) + "?"
		}
		if strings.HasPrefix(first, name+"=") {
			return quoted + " is a category; use one of its levels, such as " + syntax.Quote(first) + ", which is 0 or 1."
		}
	}
	switch near := prose.Nearest(name, c.Others); {
	case strings.EqualFold(name, c.Time) && !strings.EqualFold(name, syntax.Time) || strings.EqualFold(name, "time"):
		return "the time is written t."
	case name == doseName && c.Dosed:
		return "a dose is an impulse, with a line of its own, such as: dose -> " + syntax.Quote(b.Rates[0].Name) + "."
	case near != "":
		return "the column " + syntax.Quote(near) + " is neither an input nor a covariate; name it in --input or --covariate."
	case slices.Contains(reserved, name):
		return name + " is a function; write " + name + "(...)."
	}
	return ""
}

func (b *binder) resolvePart(e *equation.Expr) (*equation.Expr, error) {
	if b.parts[e] == "" {
		if len(b.law.Parts) == maxParts {
			return nil, e.At.Errorf("nn is called more than %d times; merge some of the calls", maxParts)
		}
		part := Part{Name: partName(len(b.law.Parts))}
		allowed := slices.Concat(b.law.States, b.law.Inputs, b.law.Covariates, []string{syntax.Time})
		for _, arg := range e.Args {
			if !slices.Contains(allowed, arg.Name) {
				return nil, arg.At.Errorf("nn takes states, inputs, covariates and t, but not %s; choose from %s", syntax.Quote(arg.Name), syntax.List(allowed))
			}
			part.Args = append(part.Args, arg.Name)
		}
		if len(e.Args) == 0 {
			part.Args = slices.Concat(b.law.States, b.law.Inputs)
		}
		b.parts[e], b.law.Parts = part.Name, append(b.law.Parts, part)
	}
	return &equation.Expr{Op: syntax.Name, Name: b.parts[e], At: e.At}, nil
}
