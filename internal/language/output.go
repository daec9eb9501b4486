package language

import (
	"slices"

	"condp/internal/prose"
	"condp/internal/syntax"
	"condp/numerics/equation"
)

const outputWord = "output"

// readOutput reads the line: output NAME = EXPRESSION.
func (s *System) readOutput(tokens []token) error {
	if len(tokens) < 4 || tokens[1].kind != word || !tokens[2].is("=") {
		return tokens[0].Errorf("an output is written as in: output half_life = log(2)/k. A hidden state needs no such line: forecast it with --hidden")
	}
	return add(&s.Derived, tokens[1], tokens[3:])
}

// bindOutputs comes after all else that can make a parameter, as nothing would fit one that only an output has.
func (b *binder) bindOutputs() error {
	written := b.System
	defer func() { b.System = written }()
	b.System = new(*written)
	for _, l := range b.Derived {
		known := slices.Concat(b.law.Variables(), b.law.Channels, namesOf(b.Definitions))
		switch {
		case b.grid != nil:
			return l.at.Errorf("a field has no outputs; remove the line")
		case slices.Contains(known, l.Name):
			return l.at.Errorf("%s is already %s; choose another name", syntax.Quote(l.Name), b.roleOrParameter(l.Name))
		}
		parameters, parts := len(b.law.Parameters), len(b.law.Parts)
		e, err := b.resolve(l.Expr)
		switch {
		case err != nil:
			return err
		case len(b.law.Parts) > parts:
			return l.at.Errorf("the output %s has a call of nn that nothing would fit; give a rate's call a name, as in g = nn(x), and use that", syntax.Quote(l.Name))
		case len(b.law.Parameters) > parameters:
			name := b.law.Parameters[parameters].Name
			at := e.Find(func(e *equation.Expr) bool { return e.Op == syntax.Name && e.Name == name }).At
			if near := prose.Nearest(name, known); near != "" {
				return at.Errorf("there is no %s; did you mean %s?", syntax.Quote(name), syntax.Quote(near))
			}
			return at.Errorf("only an output uses %s, so nothing would fit it; give it a value on a line of its own, or use a parameter of the equations", syntax.Quote(name))
		}
		b.law.Outputs = append(b.law.Outputs, Line{Name: l.Name, Expr: e})
		b.Definitions = append(slices.Clone(b.Definitions), l) // for the later outputs
	}
	return nil
}

func (b *binder) roleOrParameter(name string) string {
	if role := b.role(name); role != "" {
		return role
	}
	return "a parameter"
}

// Derived returns what can be forecast beside the channels and the states: the outputs, and then the parameters.
func (l *Law) Derived() []Line {
	lines := slices.Clone(l.Outputs)
	for _, p := range l.Parameters {
		lines = append(lines, Line{Name: p.Name, Expr: equation.Var(p.Name)})
	}
	return lines
}

// Constant reports whether one of the law's expressions stays the same along a trajectory.
func (l *Law) Constant(e *equation.Expr) bool {
	return e.Find(func(e *equation.Expr) bool {
		named := func(p Parameter) bool { return p.Name == e.Name }
		return e.Op == syntax.Name && !slices.ContainsFunc(l.Parameters, named) && !slices.Contains(l.Covariates, e.Name)
	}) == nil
}
