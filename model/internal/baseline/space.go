package baseline

import (
	"math"

	"condp/internal/autodiff"
	"condp/model"
)

const (
	// stencilGain brings the differences of a smooth field to about the field's size.
	stencilGain = 3
	// waves are the cosine and sine of the four longest waves, which tell a network
	// where a point lies, as coordinates do for a Fourier neural operator.
	waves = 8
)

// blurs are the widths of the low-pass filters, as shares of the grid's side.
var blurs = [...]float64{0.05, 0.14}

type filter = *autodiff.Separable[float32]

// A space gives each point of a grid a view of the others, so that a dense layer
// over its features is a circular 3 × 3 convolution plus a smooth Fourier
// multiplier on the long waves. It leaves numbers as they are.
type space struct {
	shape          model.Shape
	alongX, alongY [2]filter // the first and second differences
	wide           []filter  // each blur, and its slopes along x and y
	position       []float32 // a row for each wave
}

func newSpace(shape model.Shape) *space {
	s := &space{shape: shape}
	if !shape.IsField() {
		return s
	}
	nx, ny := shape.Grid[0], shape.Grid[1]
	for i, taps := range [2][3]float64{{-0.5, 0, 0.5}, {1, -2, 1}} {
		tap := func(offset int) float64 { return taps[offset+1] }
		s.alongX[i], s.alongY[i] = autodiff.NewSeparable(nx, ny, circulant(nx, 1, tap), nil), autodiff.NewSeparable(nx, ny, nil, circulant(ny, 1, tap))
	}
	for _, share := range blurs {
		blurX, slopeX := gaussian(nx, share)
		blurY, slopeY := gaussian(ny, share)
		s.wide = append(s.wide, autodiff.NewSeparable(nx, ny, blurX, blurY), autodiff.NewSeparable(nx, ny, slopeX, blurY), autodiff.NewSeparable(nx, ny, blurX, slopeY))
	}
	s.position = make([]float32, waves*nx*ny)
	for at := range nx * ny {
		x, y := 2*math.Pi*float64(at/ny)/float64(nx), 2*math.Pi*float64(at%ny)/float64(ny)
		for wave, phase := range [waves / 2]float64{x, y, x + y, x - y} {
			s.position[2*wave*nx*ny+at], s.position[(2*wave+1)*nx*ny+at] = float32(math.Cos(phase)), float32(math.Sin(phase))
		}
	}
	return s
}

// circulant returns the matrix of a circular convolution whose taps reach so far.
func circulant(n, reach int, tap func(offset int) float64) []float32 {
	matrix := make([]float32, n*n)
	for offset := -reach; offset <= reach; offset++ {
		for i := range n {
			matrix[i*n+((i+offset)%n+n)%n] += float32(tap(offset))
		}
	}
	return matrix
}

// gaussian returns the matrices of a blur, and of its slope over its own width.
func gaussian(n int, share float64) (blur, slope []float32) {
	sd := max(share*float64(n), 1)
	density := func(offset int) float64 {
		x := float64(offset) / sd
		return math.Exp(-x*x/2) / (sd * math.Sqrt(2*math.Pi))
	}
	reach := int(5 * sd)
	return circulant(n, reach, density), circulant(n, reach, func(offset int) float64 { return 2 * float64(offset) / sd * density(offset) })
}

// stencilRows is how many rows stencils makes of each channel.
const stencilRows = 9

// size returns the number of features.
func (s *space) size() int {
	if !s.shape.IsField() {
		return s.shape.Channels
	}
	return (stencilRows+len(s.wide))*s.shape.Channels + waves
}

// features records the features of the channels x.
func (s *space) features(p *pass, x autodiff.Var) autodiff.Var {
	if !s.shape.IsField() {
		return x
	}
	parts := [2 + 3*len(blurs)]autodiff.Var{s.stencils(p, x), s.waves(p)}
	for i, f := range s.wide {
		parts[2+i] = p.Transform(f, x)
	}
	return p.Stack(parts[:]...)
}

// stencils records a basis of the 3 × 3 convolutions of x, starting with x itself.
// Differences train far better than neighbours, which are all but equal.
func (s *space) stencils(p *pass, x autodiff.Var) autodiff.Var {
	first, second := p.Transform(s.alongX[0], x), p.Transform(s.alongX[1], x)
	all := p.Stack(x, first, second)
	return p.Stack(x, p.Scale(stencilGain, p.Stack(first, second, p.Transform(s.alongY[0], all), p.Transform(s.alongY[1], all))))
}

func (s *space) waves(p *pass) autodiff.Var { return p.Param(s.position, nil, waves, s.shape.Points()) }
