package condp

import (
	"cmp"
	"math"
	"slices"

	"condp/model/internal/network"
	"condp/model/internal/newton"
	"condp/numerics/autodiff"
)

const (
	gridUnitsPerState, maxGridUnits = 4, 16
	// Past these numbers of states, there are too many terms of a kind to fit.
	maxCubicStates, maxPairedStates       = 4, 8
	maxAllProductStates, maxProductStates = 2, 4
	// The linear part's multipliers: ∇² along each axis, ∇⁴, and the errors of
	// the two 3 × 3 difference stencils.
	symbols = 5
	// A forcing has the cosine and sine of the four longest waves.
	forcings = 8
)

// The tiers of a grid's terms. Each is opened only when those before it have left
// a misfit, and is kept only if it validates better.
const (
	localTier = iota
	transportTier
	networkTier
)

// grid is the backbone of channels on a periodic grid:
//
//	∂z/∂t = L·z + local(z) + transport(z, ∇z, ∇∇⁻²z) + network(z)
//
// L is a Fourier multiplier for each channel, and the other parts act point by
// point. All of them commute with translation, save the transport part's forcing.
// Each is linear in its weights, which are W₀ + Σ u_k·W_k.
type grid struct {
	*process
	units
	x, y       axis
	controlled network.Slot // a row for W₀ and for each W_k
	// These are the parts of such a row. highGain changes the nonlinear parts in
	// the top third of the spectrum, which a simulation often cuts off.
	linear, local, transport, highGain, output network.Slot

	squares, cubes autodiff.Pairs // of z and z; of those and z
	products       autodiff.Pairs // among z, z_x, z_y, ψ_x and ψ_y, where −∇²ψ = z
}

func newGrid(m *process, width int) *grid {
	n := m.states
	b := &grid{process: m, x: newAxis(m.shape.Grid[0]), y: newAxis(m.shape.Grid[1])}
	for i := range n {
		for j := range i + 1 {
			if i != j && n > maxPairedStates {
				continue
			}
			for k := 0; k <= j && n <= maxCubicStates; k++ {
				b.cubes.Add(b.cubes.Rows(), b.squares.Rows(), k)
			}
			b.squares.Add(b.squares.Rows(), i, j)
		}
	}
	for i := n; i < 5*n && n <= maxProductStates; i++ {
		for j := range i + 1 {
			if advects := j < n && i < 3*n; n <= maxAllProductStates || i%n == j%n || advects {
				b.products.Add(b.products.Rows(), i, j)
			}
		}
	}
	width = cmp.Or(width, min(gridUnitsPerState*(n+1), maxGridUnits))
	b.units = addUnits(&m.layout, n, width)
	var row network.Layout
	b.linear = row.Add("", n, symbols, 0)
	b.local = row.Add("", n, 1+n+b.squares.Rows()+b.cubes.Rows(), 0)
	b.transport = row.Add("", n, forcings+2*n+b.products.Rows(), 0)
	b.highGain = row.Add("", n, 1, 0)
	b.output = row.Add("", n, width, 0)
	b.controlled = m.layout.Add("field.terms", m.codeSize+1, row.Size, 0)
	return b
}

// start adds a little diffusion, which makes the first solutions smooth.
func (b *grid) start(weights []float32) {
	const startDiffusion = 0.1
	for c := range b.states {
		linear := b.linear.Of(b.controlled.Of(weights))[c*symbols:]
		linear[0], linear[1] = startDiffusion, startDiffusion
	}
}

func (b *grid) structure() newton.Structure {
	return newton.Structure{Shared: b.controlled.Offset, Controlled: b.controlled.Cols, CodeSize: b.codeSize}
}

// tierOf returns the tier of effective weight e.
func (b *grid) tierOf(e int) int {
	switch at := e - b.controlled.Offset; {
	case at < 0 || at >= b.output.Offset:
		return networkTier
	case at >= b.transport.Offset:
		return transportTier
	}
	return localTier
}

func (b *grid) descend(rates, _, _ []float32) {
	for row := range slices.Chunk(b.controlled.Of(rates), b.controlled.Cols) {
		fill(row[:b.local.End()], 1)
	}
}

func (b *grid) open(tier int, weights, precisions []float32) {
	if tier == networkTier {
		b.units.start(weights)
	}
	s := b.structure()
	for i := range s.Weights() {
		e := s.Effective(i)
		if group := s.Group(i); b.tierOf(e) == tier || b.tierOf(e) == localTier && precisions[group] == newton.Closed {
			precisions[group] = 1
		}
	}
}

func (b *grid) recipe() recipe {
	const shardValues = 24 * 1024 // in a shard's part of the normal equations
	gaps := max(2, shardValues/b.width())
	r := recipe{
		fieldSteps: 25, fieldBatch: 2, fieldRate: 0.03,
		iterations: 60, patience: 4, newtonGaps: gaps, shortestGaps: true, surveyGaps: gaps,
		solverFloor: 3e-5, stepMargin: 1.6, probeGaps: gaps / 2,
		simulated: 8, elboSteps: 5, elboBatch: 1,
	}
	for tier, end := range []int{b.local.End(), b.highGain.End(), b.output.End()} {
		if end*(b.codeSize+1) <= maxNewtonWeights {
			r.tiers = append(r.tiers, []string{"local", "transport", "network"}[tier])
		}
	}
	if len(r.tiers) == 0 { // too many channels for normal equations
		r.fieldRounds = 40
	}
	return r
}

func (b *grid) tokenSize() int { return 8 * b.shape.Channels }

// token describes each channel by numbers that do not change under translation:
// its mean, variance and roughness, their slopes, and the size of its change.
func (b *grid) token(dst, state, before []float32, span float64) {
	points := b.shape.Points()
	for c := range b.shape.Channels {
		field, past, token := state[c*points:][:points], before[c*points:][:points], dst[8*c:]
		now, ok := b.describe(field)
		if !ok {
			continue
		}
		token[0], token[1], token[2], token[3] = 1, float32(now[0]), float32(now[1]/2), float32(now[2]/2)
		then, ok := b.describe(past)
		if !ok {
			continue
		}
		moved := 0.0
		for i, v := range field {
			if change := v - past[i]; !missing(change) {
				moved += float64(change*change) / float64(points)
			}
		}
		token[4], token[5], token[6], token[7] = b.slope(4*(now[0]-then[0]), span), b.slope(now[1]-then[1], span), b.slope(now[2]-then[2], span), b.slope(math.Sqrt(moved), span)
	}
}

// describe returns a field's mean, and the logarithms of its variance and of the
// share of that between neighbours. It reports false if nothing was measured.
func (b *grid) describe(field []float32) (features [3]float64, ok bool) {
	const least = 1e-6
	var count, sum, squares, rough float64
	for i, v := range field {
		if missing(v) {
			continue
		}
		count, sum, squares = count+1, sum+float64(v), squares+float64(v)*float64(v)
		for _, neighbour := range [2]int{(i + b.y.n) % len(field), i - i%b.y.n + (i+1)%b.y.n} {
			if step := field[neighbour] - v; !missing(step) {
				rough += float64(step * step)
			}
		}
	}
	mean := sum / count
	variance := max(squares/count-mean*mean, 0) + least
	return [3]float64{mean, math.Log(variance), math.Log((rough/count + least) / variance / (referenceWave * referenceWave))}, count > 0
}
