package baseline

import (
	"cmp"

	"condp/internal/autodiff"
	"condp/internal/spectral"
	"condp/model"
	"condp/model/internal/flat"
	"condp/model/internal/fourier"
	"condp/model/internal/network"
)

// Past these numbers of channels, there are too many terms of a kind to fit.
const maxQuadratic, maxCubic, maxTransported = 12, 4, 4

// NewCoDAPoly returns CoDA on the features of CoNDP's field: monomials beside a
// layer of gated units, and on a grid the linear and transport terms too.
func NewCoDAPoly(s model.Settings, data model.Summary) (model.Model, error) {
	if err := fourier.Check(data.Shape.Grid); err != nil {
		return nil, err
	}
	m := newLearner(data)
	n := m.shape.Channels
	f := &polyField{clip: m.clip}
	for i := range n {
		for j := range i + 1 {
			for k := 0; k <= j && n <= maxCubic && m.shape.IsField(); k++ {
				f.cubes.Add(f.cubes.Rows(), f.squares.Rows(), k)
			}
			if i == j || n <= maxQuadratic {
				f.squares.Add(f.squares.Rows(), i, j)
			}
		}
	}
	width := cmp.Or(s.Width, m.sized(min(max(5*n, 16), 64), min(4*(n+1), 16)))
	s.Width, s.CodeSize = width, cmp.Or(s.CodeSize, defaultCodeSize)
	features := n + f.squares.Rows() + f.cubes.Rows() + width
	if m.shape.IsField() {
		f.grid = newGridTerms(m.shape)
		f.grid.transport = m.layout.Add("field.transport", n, waves+f.grid.products.Rows(), 0)
		features += f.grid.size() - n
	} else {
		for c := range n {
			f.warps = append(f.warps, network.NewWarp(m.Low[c], m.High[c], -m.Mean[c]/m.SD[c]))
		}
	}
	f.units, f.last = m.layout.AddUnits(n, width), m.layout.AddLayer("field.last", features, n, autodiff.Linear, 0)
	m.cast(inner, f.units.Gate.Weight.Offset, f.last.Weight.Offset)
	for c := range n {
		end := f.last.Weight.Offset + (c+1)*features // the units come last
		m.cast(outer, end-width, end)
	}
	// Smooth data say nothing of the shortest waves, so those start damped, at a rate
	// that the first step resolves.
	start := func(weights []float32) {
		f.units.Start(weights)
		for c := 0; c < n && f.grid != nil; c++ {
			f.last.Weight.Of(weights)[c*features+c] = float32(-1 / m.firstStep)
		}
	}
	return m.finish(s, design{dynamics: flow{f}, sharing: m.addHyper(s.CodeSize), rate: 0.03, start: start}), nil
}

type polyField struct {
	squares, cubes autodiff.Pairs // of z and z; of those and z
	units          network.Units
	last           network.Layer
	warps          []network.Warp // for numbers
	grid           *gridTerms     // for fields
	clip           float32
}

func (f *polyField) rate(p *pass, z autodiff.Var) autodiff.Var {
	z = p.Clip(z, -f.clip, f.clip)
	squares, units := p.Products(&f.squares, z, z), p.BindUnits(f.units)
	if f.grid == nil {
		return p.Apply(p.Stack(z, squares, network.ApplyUnits(p.Tape, units, f.warped(p, z), z)), f.last)
	}
	linear, transported := f.grid.terms(p, z)
	features := p.Stack(linear, squares, p.Products(&f.cubes, squares, z), network.ApplyUnits(p.Tape, units, z, z))
	return p.Add(p.Apply(features, f.last), transported)
}

func (f *polyField) warped(p *pass, z autodiff.Var) autodiff.Var {
	rows, lanes := p.Shape(z)
	all, values := p.Const(3*rows, lanes)
	for c, w := range f.warps {
		for part, v := range [3]float64{w.Offset, w.Slope, w.Gain} {
			flat.Fill(values[(part*rows+c)*lanes:][:lanes], float32(v))
		}
	}
	logs := p.Log(p.Clip(p.AddMul(p.Rows(all, 0, rows), p.Rows(all, rows, rows), z), network.WarpFloor, network.WarpCeiling))
	return p.Shift(p.Mul(p.Rows(all, 2*rows, rows), logs), -network.GateRange)
}

// gridTerms are the top third of the spectrum, the 3 × 3 stencils, the spectral
// Laplacian, the forcing waves, and products among z, its gradient, and the
// gradient of ψ, where −∇²ψ = z.
type gridTerms struct {
	*space
	analyse, synthesise, dx, dy, slopeX, slopeY, dealias filter
	laplacian, inverse                                   []float32    // a row over the modes for each channel
	transport                                            network.Slot // the weights of the waves and the products
	products                                             autodiff.Pairs
}

func newGridTerms(shape model.Shape) *gridTerms {
	x, y, n := fourier.NewAxis(shape.Grid[0], spectral.Periodic), fourier.NewAxis(shape.Grid[1], spectral.Periodic), shape.Channels
	separable := func(alongX, alongY []float64) filter {
		return autodiff.NewSeparable(x.N, y.N, flat.Converted[float32](alongX), flat.Converted[float32](alongY))
	}
	g := &gridTerms{
		space: newSpace(shape), analyse: separable(x.Analysis, y.Analysis), synthesise: separable(x.Synthesis, y.Synthesis),
		dealias: separable(lowPass(x), lowPass(y)),
		dx:      separable(x.Derivative, nil), dy: separable(nil, y.Derivative),
		slopeX: separable(x.Slopes, y.Synthesis), slopeY: separable(x.Synthesis, y.Slopes),
		laplacian: make([]float32, shape.Width()), inverse: make([]float32, shape.Width()),
	}
	for at := range shape.Width() {
		kx, ky := x.Wave(at/y.N%x.N)/fourier.ReferenceWave, y.Wave(at%y.N)/fourier.ReferenceWave
		if square := float32(kx*kx + ky*ky); square > 0 {
			g.laplacian[at], g.inverse[at] = -square*fourier.ReferenceWave*fourier.ReferenceWave, 1/square
		}
	}
	for i := n; i < 5*n && n <= maxTransported; i++ {
		for j := range i + 1 {
			// A product of two gradients of z turns any roughness into more.
			rough := j >= n && i < 3*n
			if advects := j < n && i < 3*n; !rough && i%n == j%n || advects {
				g.products.Add(g.products.Rows(), i, j)
			}
		}
	}
	return g
}

// size returns the number of linear terms.
func (g *gridTerms) size() int { return (stencilRows + 2) * g.shape.Channels }

// lowPass returns the matrix that removes the top third of the spectrum. Aliased
// products of gradients blow a solution up.
func lowPass(a fourier.Axis) []float64 {
	matrix := make([]float64, a.N*a.N)
	for i := range matrix {
		for mode := 0; mode < a.N && !a.High(mode); mode++ {
			matrix[i] += a.Synthesis[i/a.N*a.N+mode] * a.Analysis[mode*a.N+i%a.N]
		}
	}
	return matrix
}

// terms records the linear terms, and the weighted sum of the others.
func (g *gridTerms) terms(p *pass, z autodiff.Var) (linear, transported autodiff.Var) {
	rows, points := p.Shape(z)
	modes := p.Transform(g.analyse, z)
	stream := p.Mul(modes, p.Param(g.inverse, nil, rows, points))
	slopes, velocities := p.Stack(p.Transform(g.dx, z), p.Transform(g.dy, z)), p.Stack(p.Transform(g.slopeX, stream), p.Transform(g.slopeY, stream))
	factors := p.Stack(z, slopes, velocities)
	laplacian := p.Transform(g.synthesise, p.Mul(modes, p.Param(g.laplacian, nil, rows, points)))
	transported = p.Dense(p.Var(g.transport), autodiff.None, p.Stack(g.waves(p), p.Products(&g.products, factors, factors)), autodiff.Linear)
	return p.Stack(p.Sub(z, p.Transform(g.dealias, z)), g.stencils(p, z), laplacian), p.Transform(g.dealias, transported)
}
