package sindy

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"condp/numerics/internal/spectral"
)

// fields is the library for a periodic grid: monomials, then operators on each channel, then forcings.
type fields struct {
	*polynomials
	grid      Grid
	operators []operator
	forcings  []forcing

	basis   *spectral.Basis
	inverse []float64

	// One channel with what several operators need of it, and scratch space.
	u, amplitudes, ux, uy, psiX, psiY []float64
	modes, spare                      []float64
}

// An operator is a term made from one channel.
type operator struct {
	name     string // @ stands for the channel
	needs    axes
	evaluate func(l *fields, dst []float64)
}

// axes is a set of the grid's axes. A term that needs an axis of a single point would be zero or
// repeat another term, so it is left out.
type axes uint8

const (
	alongX axes = 1 << iota
	alongY
	both = alongX | alongY
)

// There is no @_yy, which is exactly lap(@) − @_xx.
var operators = []operator{
	{"@_x", alongX, func(l *fields, dst []float64) { copy(dst, l.ux) }},
	{"@_y", alongY, func(l *fields, dst []float64) { copy(dst, l.uy) }},
	{"lap(@)", 0, (*fields).laplacian},
	{"lap9(@)", 0, (*fields).ninePoint},
	{"@_xx", both, func(l *fields, dst []float64) { l.gradient(dst, l.spare, l.ux) }},
	{"@_xy", both, func(l *fields, dst []float64) { l.gradient(l.spare, dst, l.ux) }},
	{"@*@_x", alongX, func(l *fields, dst []float64) { l.transport(dst, l.u, l.ux) }},
	{"@*@_y", alongY, func(l *fields, dst []float64) { l.transport(dst, l.u, l.uy) }},
	{"psi(@)_y*@_x", both, func(l *fields, dst []float64) { l.transport(dst, l.psiY, l.ux) }},
	{"psi(@)_x*@_y", both, func(l *fields, dst []float64) { l.transport(dst, l.psiX, l.uy) }},
}

// A forcing is a term that does not depend on the state.
type forcing struct {
	name   string
	values []float64
}

// waves are the longest that fit the grid. In their names, x and y run from 0 to 2π across it.
var waves = []struct {
	phase  string
	needs  axes
	fx, fy float64
}{{"x", alongX, 1, 0}, {"y", alongY, 0, 1}, {"x+y", both, 1, 1}, {"x-y", both, 1, -1}}

func newFields(monomials *polynomials, g Grid) *fields {
	g.DX, g.DY = cmp.Or(g.DX, 1), cmp.Or(g.DY, 1)
	l := &fields{polynomials: monomials, grid: g, basis: spectral.Full(g.NX, g.NY, g.DX, g.DY)}
	l.inverse = l.basis.InverseSquares()
	for _, buffer := range []*[]float64{&l.amplitudes, &l.ux, &l.uy, &l.psiX, &l.psiY, &l.modes, &l.spare} {
		*buffer = make([]float64, g.Points())
	}

	var flat axes
	if g.NX == 1 {
		flat |= alongX
	}
	if g.NY == 1 {
		flat |= alongY
	}
	l.operators = slices.DeleteFunc(slices.Clone(operators), func(o operator) bool { return o.needs&flat != 0 })
	for _, wave := range waves {
		if wave.needs&flat != 0 {
			continue
		}
		sin, cos := make([]float64, g.Points()), make([]float64, g.Points())
		for p := range sin {
			turns := wave.fx*float64(p/g.NY)/float64(g.NX) + wave.fy*float64(p%g.NY)/float64(g.NY)
			sin[p], cos[p] = math.Sincos(2 * math.Pi * turns)
		}
		l.forcings = append(l.forcings, forcing{"sin(" + wave.phase + ")", sin}, forcing{"cos(" + wave.phase + ")", cos})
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
		l.load(u)
		for _, o := range l.operators {
			o.evaluate(l, dst[:n])
			dst = dst[n:]
		}
	}
	for j, f := range l.forcings {
		copy(dst[j*n:], f.values)
	}
}

// load makes u the channel that the operators work on.
func (l *fields) load(u []float64) {
	l.u = u
	l.basis.Analyse(l.amplitudes, u)
	l.basis.Gradient(l.ux, l.uy, l.amplitudes)
	floats.MulTo(l.modes, l.amplitudes, l.inverse)
	l.basis.Gradient(l.psiX, l.psiY, l.modes)
}

func (l *fields) gradient(dx, dy, field []float64) {
	l.basis.Analyse(l.modes, field)
	l.basis.Gradient(dx, dy, l.modes)
}

func (l *fields) laplacian(dst []float64) {
	floats.MulTo(l.modes, l.amplitudes, l.basis.Squares)
	floats.Scale(-1, l.modes)
	l.basis.Synthesise(dst, l.modes)
}

// ninePoint is δx²/dx² + δy²/dy² + δx²δy²/(4·dx·dy), where δ² is a second difference. At unit
// spacing its weights are −3 at the centre, 1/2 at the edges and 1/4 at the corners.
func (l *fields) ninePoint(dst []float64) {
	g := l.grid
	for i := range g.NX {
		row, dyy := l.u[i*g.NY:][:g.NY], l.spare[i*g.NY:]
		for j := range row {
			dyy[j] = row[(j+g.NY-1)%g.NY] - 2*row[j] + row[(j+1)%g.NY]
		}
	}
	n := l.points
	for p := range n {
		before, after := (p+n-g.NY)%n, (p+g.NY)%n
		dxx := l.u[before] - 2*l.u[p] + l.u[after]
		cross := l.spare[before] - 2*l.spare[p] + l.spare[after]
		dst[p] = dxx/(g.DX*g.DX) + l.spare[p]/(g.DY*g.DY) + cross/(4*g.DX*g.DY)
	}
}

// transport is velocity·slope, dealiased by the 2/3 rule as a pseudo-spectral solver would have it.
func (l *fields) transport(dst, velocity, slope []float64) {
	floats.MulTo(dst, velocity, slope)
	l.basis.Analyse(l.modes, dst)
	floats.MulTo(l.modes, l.modes, l.basis.Dealiased)
	l.basis.Synthesise(dst, l.modes)
}
