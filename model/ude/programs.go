package ude

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"condp/internal/language"
	"condp/internal/syntax"
	"condp/model/internal/sde"
	"condp/numerics/equation"
)

// doseValues is how many the program of the doses has for each line: the first of an [sde.Delivery].
const doseValues = sde.Amounts + 1

// programs are the law's, compiled. Each switch of the rates that the states or the time can throw has
// a guard, whose sign decides it. The rates read that sign from a variable, the guard's side, so that they stay smooth within a step.
type programs struct {
	rates, observed, initials, doses, guards *language.Program
	derived                                  *language.Program
	guardCount                               int
	clocked                                  []*equation.Expr // the greatest parts that only the time moves, of the rates and of the outputs that jump
	linear, jumps                            bool             // as in sde.Layout
}

func (p programs) clone() programs {
	p.rates, p.observed, p.initials, p.doses, p.guards = p.rates.Clone(), p.observed.Clone(), p.initials.Clone(), p.doses.Clone(), p.guards.Clone()
	p.derived = p.derived.Clone()
	return p
}

func (m *ude) compile() (p programs) {
	moving := slices.Clone(m.States)
	for _, part := range m.Parts {
		moving = append(moving, part.Name)
	}
	thrown := func(e *equation.Expr) bool {
		return e.Op.Switches() && e.Op != syntax.If && e.Uses(append(moving, syntax.Time)...)
	}
	var guards []*equation.Expr
	var sides []string
	var freeze func(e *equation.Expr) *equation.Expr
	freeze = func(e *equation.Expr) *equation.Expr {
		if !thrown(e) {
			return nil
		}
		low, high := equation.Num(0), e.Args[len(e.Args)-1].Replace(freeze)
		if e.Op != syntax.Sign {
			low = e.Args[0].Replace(freeze)
		}
		guard, opposite := equation.New(syntax.Sub, high, low), equation.New(syntax.Sub, low, high)
		j := slices.IndexFunc(guards, func(g *equation.Expr) bool { return g.Equal(guard) || g.Equal(opposite) })
		if j < 0 {
			j, guards, sides = len(guards), append(guards, guard), append(sides, fmt.Sprintf("side\n%d", len(guards)))
		}
		side := equation.Var(sides[j])
		if !guards[j].Equal(guard) {
			side = equation.New(syntax.Neg, side)
		}
		if e.Op == syntax.Sign {
			return side
		}
		return equation.New(e.Op, equation.Num(0), side)
	}
	rates := lo.Map(m.Rates, func(rate *equation.Expr, _ int) *equation.Expr { return rate.Replace(freeze) })
	derived := lo.Map(m.Derived(), func(l language.Line, _ int) *equation.Expr { return l.Expr })
	jumping := lo.Filter(slices.Concat(m.Observed, derived), func(output *equation.Expr, _ int) bool { return output.Find(thrown) != nil })
	p.jumps = len(jumping) > 0
	timed := slices.Index(m.Variables(), syntax.Time) == m.TimeAt() // as no column hides it
	for _, whole := range slices.Concat(m.Rates, jumping) {
		whole.Replace(func(e *equation.Expr) *equation.Expr {
			if e.Uses(slices.Concat(moving, m.Inputs)...) {
				return nil
			}
			if timed && e.Op != syntax.Name && e.Uses(syntax.Time) {
				p.clocked = append(p.clocked, e)
			}
			return e
		})
	}
	p.rates, p.guards, p.guardCount = m.Compile(rates, sides...), m.Compile(guards, sides...), len(guards)
	p.linear = !slices.ContainsFunc(m.Rates, func(e *equation.Expr) bool {
		return degree(e, m.States) > 1 || e.Uses(append(moving[len(m.States):], syntax.Time)...)
	})
	var doses []*equation.Expr
	for _, d := range m.Doses {
		doses = append(doses, []*equation.Expr{sde.Lag: d.Lag, sde.Span: d.Span, sde.Available: d.Available, sde.Amounts: d.Amount}...)
	}
	p.observed, p.initials, p.doses = m.Compile(m.Observed), m.Compile(m.Initials), m.Compile(doses)
	p.derived = m.Compile(derived)
	return p
}

// degree returns 0 if e is free of the states, 1 if it is affine in them, and else more.
func degree(e *equation.Expr, states []string) int {
	const other = 2
	switch {
	case !e.Uses(states...):
		return 0
	case e.Op == syntax.Name:
		return 1
	case e.Op == syntax.Mul:
		return degree(e.Args[0], states) + degree(e.Args[1], states)
	case e.Op == syntax.Neg, e.Op == syntax.Div && !e.Args[1].Uses(states...):
		return degree(e.Args[0], states)
	case e.Op == syntax.Add, e.Op == syntax.Sub, e.Op == syntax.If && !e.Args[0].Uses(states...):
		return max(degree(e.Args[len(e.Args)-2], states), degree(e.Args[len(e.Args)-1], states))
	}
	return other
}
