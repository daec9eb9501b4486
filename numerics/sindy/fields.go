package sindy

import (
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"condp/internal/language"
	"condp/internal/pde"
	"condp/internal/spectral"
)

// fields is the library for a grid: monomials, then operators on each channel, then forcings.
type fields struct {
	*polynomials
	operators, forcings []gridTerm

	evaluator *pde.Evaluator // of one channel
	basis     *spectral.Basis
	modes     []float64
}

type gridTerm struct {
	name   string // @ stands for the channel
	values []float64
}

// operators are the terms made from one channel, by the axes that have several points. A plane has no @_yy, which is exactly lap(@) − @_xx.
var operators = map[string]string{
	"xy":   "@_x @_y lap(@) lap9(@) @_xx @_xy @*@_x @*@_y psi(@)_y*@_x psi(@)_x*@_y",
	"x":    "@_x lap(@) lap9(@) @*@_x",
	"y":    "@_y lap(@) lap9(@) @*@_y",
	"line": "@_x @_xx @_xxx @_xxxx @*@_x",
}

func newFields(monomials *polynomials, g Grid) *fields {
	points := [2]int{g.NX, max(g.NY, 1)}
	space := pde.NewSpace(pde.Grid{Points: points, Spacing: [2]float64{g.DX, g.DY}, Boundary: spectral.Boundary(g.Boundary)}, []string{"u"}, points)
	l := &fields{polynomials: monomials, evaluator: space.NewEvaluator(), basis: space.NewBasis(), modes: make([]float64, space.Modes())}
	kind := space.Columns.Axes
	if g.NY == 0 {
		kind = "line"
	}
	for _, name := range strings.Fields(operators[kind]) {
		term, _ := language.ParseExpr(strings.ReplaceAll(name, "@", "u")) // the texts are those above
		l.operators = append(l.operators, gridTerm{name, l.evaluator.Add(term)})
	}
	for _, f := range space.Forcings() {
		l.forcings = append(l.forcings, gridTerm{f.Name, l.evaluator.Add(f.Expr)})
	}
	return l
}

func (l *fields) Terms() []string {
	names := l.polynomials.Terms()
	for _, channel := range l.channels {
		for _, o := range l.operators {
			names = append(names, strings.ReplaceAll(o.name, "@", channel))
		}
	}
	for _, f := range l.forcings {
		names = append(names, f.name)
	}
	return names
}

func (l *fields) Evaluate(dst, state []float64) {
	n := l.points
	l.polynomials.Evaluate(dst, state)
	dst = dst[len(l.monomials)*n:]
	for u := range slices.Chunk(state, n) {
		l.basis.Analyse(l.modes, u)
		l.evaluator.Evaluate(l.modes, 0)
		for _, o := range l.operators {
			copy(dst, o.values)
			if strings.Contains(o.name, "*") {
				l.dealias(dst[:n])
			}
			dst = dst[n:]
		}
	}
	for j, f := range l.forcings {
		copy(dst[j*n:], f.values)
	}
}

// dealias applies the 2/3 rule to a transport term, as a pseudo-spectral solver would.
func (l *fields) dealias(term []float64) {
	l.basis.Analyse(l.modes, term)
	floats.MulTo(l.modes, l.modes, l.basis.Dealiased)
	l.basis.Synthesise(term, l.modes)
}
