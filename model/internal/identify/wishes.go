package identify

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"

	"condp/internal/formula"
	"condp/internal/language"
	"condp/internal/syntax"
	"condp/numerics/equation"
)

// anyConstant stands for a fitted number in a forbidden term.
const anyConstant = "k"

// readWishes gives each Hole the terms that the user adds and forbids.
func (p *Problem) readWishes() error {
	for _, list := range []struct {
		verb   string
		wishes []string
		read   func(text string) (func(*Hole), error)
	}{{"add", p.Add, p.readAdded}, {"forbid", p.Forbid, p.readForbidden}} {
		for _, wish := range list.wishes {
			holes, text, err := p.addressees(wish)
			var grant func(*Hole)
			if err == nil {
				grant, err = list.read(text)
			}
			if err != nil {
				return fmt.Errorf("cannot %s %q: %w", list.verb, wish, err)
			}
			for _, h := range holes {
				grant(h)
			}
		}
	}
	return nil
}

// addressees takes a line's name off the front of a wish, and returns that line's holes, or else all.
func (p *Problem) addressees(wish string) (holes []*Hole, text string, err error) {
	owner, text, found := strings.Cut(wish, ":")
	found = found && strings.Count(owner, "`")%2 == 0
	if !found {
		text = wish
	}
	owner = strings.TrimSuffix(strings.TrimSpace(owner), "'")
	for i, h := range p.Holes {
		if !found || owner == h.Owner || owner == syntax.Quote(h.Owner) {
			holes = append(holes, &p.Holes[i])
		}
	}
	switch {
	case len(p.Holes) == 0:
		err = errors.New("the equations have no unknown part\nPut nn() where something may be missing, and fit them again")
	case len(holes) == 0:
		err = fmt.Errorf("%q names no line with an unknown part\nChoose from %s", owner, strings.Join(slices.Compact(lo.Map(p.Holes, func(h Hole, _ int) string { return h.Owner })), ", "))
	}
	return holes, strings.TrimSpace(text), err
}

// readTerm parses an expression of the names that vary, and of some others.
func (p *Problem) readTerm(text string, others ...string) (*equation.Expr, error) {
	e, err := language.ParseExpr(text)
	if err != nil {
		return nil, err
	}
	names := slices.Concat(p.Varying(), others)
	if !slices.Contains(names, "pi") {
		e = e.Substituted(map[string]float64{"pi": math.Pi})
	}
	if bad := e.Find(func(e *equation.Expr) bool {
		return e.Op == syntax.Network || e.Op == syntax.Name && !slices.Contains(names, e.Name)
	}); bad != nil {
		return nil, fmt.Errorf("%s is not a state, an input or the time, which are %s\nA term with a constant to fit goes in the equations of 'condp fit --equations'",
			bad, strings.Join(p.Varying(), ", "))
	}
	return e, nil
}

func (p *Problem) readAdded(text string) (func(*Hole), error) {
	e, err := p.readTerm(text)
	if err == nil && !e.Uses(p.Varying()...) {
		err = errors.New("it is a constant, and the library has 1 already")
	}
	return func(h *Hole) { h.Columns, h.Whole = append(h.Columns, e), h.Whole+1 }, err
}

func (p *Problem) readForbidden(text string) (func(*Hole), error) {
	if !slices.Contains(formula.Functions(), text) || slices.Contains(p.Varying(), text) {
		e, err := p.readTerm(text, anyConstant)
		if err != nil {
			return nil, err
		}
		terms := language.Expand(e, p.Varying())
		if len(terms) != 1 {
			return nil, fmt.Errorf("it is %d terms\nForbid each on its own", len(terms))
		}
		text = terms[0].Name
	}
	return func(h *Hole) { h.Forbidden = append(h.Forbidden, text) }, nil
}
