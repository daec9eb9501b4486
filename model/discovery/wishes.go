package discovery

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

// readWishes gives each hole the terms that the user adds and forbids.
func (s *Search) readWishes() error {
	for _, list := range []struct {
		verb   string
		wishes []string
		read   func(text string) (func(*hole), error)
	}{{"add", s.Add, s.readAdded}, {"forbid", s.Forbid, s.readForbidden}} {
		for _, wish := range list.wishes {
			holes, text, err := s.addressees(wish)
			var grant func(*hole)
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
func (s *Search) addressees(wish string) (holes []*hole, text string, err error) {
	owner, text, found := strings.Cut(wish, ":")
	if found = found && strings.Count(owner, "`")%2 == 0; !found {
		text = wish
	}
	owner = strings.TrimSuffix(strings.TrimSpace(owner), "'")
	for i, h := range s.holes {
		if !found || owner == h.owner || owner == syntax.Quote(h.owner) {
			holes = append(holes, &s.holes[i])
		}
	}
	switch {
	case len(s.holes) == 0:
		err = errors.New("the equations have no unknown part\nPut nn() where something may be missing, and fit them again")
	case len(holes) == 0:
		err = fmt.Errorf("%q names no line with an unknown part\nChoose from %s", owner, strings.Join(slices.Compact(lo.Map(s.holes, func(h hole, _ int) string { return h.owner })), ", "))
	}
	return holes, strings.TrimSpace(text), err
}

// readTerm parses an expression of the names that vary, and of some others.
func (s *Search) readTerm(text string, others ...string) (*equation.Expr, error) {
	e, err := language.ParseExpr(text)
	if err != nil {
		return nil, err
	}
	names := slices.Concat(s.varying(), others)
	if !slices.Contains(names, "pi") {
		e = e.Substituted(map[string]float64{"pi": math.Pi})
	}
	if bad := e.Find(func(e *equation.Expr) bool {
		return e.Op == syntax.Network || e.Op == syntax.Name && !slices.Contains(names, e.Name)
	}); bad != nil {
		return nil, fmt.Errorf("%s is not a state, an input or the time, which are %s\nA term with a constant to fit goes in the equations of 'condp fit --equations'",
			bad, strings.Join(s.varying(), ", "))
	}
	return e, nil
}

func (s *Search) readAdded(text string) (func(*hole), error) {
	e, err := s.readTerm(text)
	if err == nil && !e.Uses(s.varying()...) {
		err = errors.New("it is a constant, and the library has 1 already")
	}
	return func(h *hole) { h.Columns, h.Whole = append(h.Columns, e), h.Whole+1 }, err
}

func (s *Search) readForbidden(text string) (func(*hole), error) {
	if !slices.Contains(formula.Functions(), text) || slices.Contains(s.varying(), text) {
		e, err := s.readTerm(text, anyConstant)
		if err != nil {
			return nil, err
		}
		terms := language.Expand(e, s.varying())
		if len(terms) != 1 {
			return nil, fmt.Errorf("it is %d terms\nForbid each on its own", len(terms))
		}
		text = terms[0].Name
	}
	return func(h *hole) { h.Forbidden = append(h.Forbidden, text) }, nil
}
