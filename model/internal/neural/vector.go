package neural

import (
	"cmp"

	"github.com/samber/lo"

	"condp/internal/autodiff"
	"condp/model/internal/network"
	"condp/model/internal/newton"
)

const (
	// The network has so many units for each state, within these bounds.
	unitsPerState, minUnits, maxUnits = 5, 16, 64
	// maxQuadraticStates keeps the products of pairs of states to 78.
	maxQuadraticStates = 12
	// minClip is how many standard deviations the field sees at least. Beyond,
	// it is constant, which keeps a wrong field's solutions finite. A trained one may see
	// further: see [vector.trustedReach].
	minClip = 8
	// A weight shrinks to zero in the field stage unless its gradient has this
	// signal-to-noise ratio. Sparse inputs let a unit ignore a state, and carry
	// the field to starts that training never saw.
	inputLasso, outputLasso, controlLasso = 0.025, 0.003, 0.01
	// rivalLasso is for the units' outputs beside equations that have parameters. Units
	// can imitate any known term, and would not give it back once they had.
	rivalLasso = 0.1
)

// vector is the backbone of a state of a few numbers:
//
//	dz/dt = (W₀ + Σ u_k·W_k)·φ(z)
//
// φ is the monomials of degree 2 or less beside a network's gated units. With equations,
// that sum gives their unknowns instead: see [known].
type vector struct {
	*process
	units   network.Units
	outputs int          // the rows of W₀
	last    network.Slot // W₀ above each W_k
	squares autodiff.Pairs
	mixture *autodiff.Pairs
	warps   []network.Warp
	clip    float64
}

func newVector(m *process, width int) *vector {
	b := &vector{process: m, outputs: m.States, clip: max(minClip, 1.5*m.Reach)}
	for i := range m.States {
		for j := range i + 1 {
			if i == j || m.States <= maxQuadraticStates {
				b.squares.Add(b.squares.Rows(), i, j)
			}
		}
		b.warps = append(b.warps, m.warp(i))
	}
	width = cmp.Or(width, min(max(unitsPerState*m.States, minUnits), maxUnits))
	m.fieldWidth = width
	b.units = m.layout.AddUnits(m.States, width)
	if m.known != nil {
		b.outputs, m.known.sharedSlot = m.known.rows(), m.layout.Add("field.parameters", len(m.known.shared), 1, 0)
	}
	b.mixture = autodiff.Mixture(m.codeSize+1, b.outputs)
	b.last = m.layout.Add("field.last", (m.codeSize+1)*b.outputs, b.firstUnit()+width, 1e-3)
	return b
}

func (m *process) warp(c int) network.Warp {
	if c >= m.Space.Channels {
		return network.NewWarp(-network.GateRange, network.GateRange, 0)
	}
	return network.NewWarp(m.Low[c], m.High[c], -m.Mean[c]/m.SD[c])
}

// toRange returns the map that takes a channel's range in training to [−1, 1]. A hidden state has none, and goes to 0.
func (m *process) toRange(c int) (slope, offset float64) {
	if c >= m.Space.Channels {
		return 0, 0
	}
	slope = 2 / max(m.High[c]-m.Low[c], 1)
	return slope, -slope * (m.Low[c] + m.High[c]) / 2
}

// start makes hidden states decay, and couples them to the channels: without
// that, no gradient would reach them.
func (b *vector) start(weights []float32) {
	b.units.Start(weights)
	for h := b.Space.Channels; h < b.States && b.known == nil; h++ {
		c, last := h%b.Space.Channels, b.last.Of(weights)
		last[h*b.last.Cols+1+h], last[h*b.last.Cols+1+c], last[c*b.last.Cols+1+h] = -0.2, -0.5, 0.5
	}
}

func (b *vector) structure() newton.Structure {
	return newton.Structure{Shared: b.last.Offset, Controlled: b.outputs * b.last.Cols, CodeSize: b.codeSize}
}

// descend turns the lasso into the weight decay that equals it at these weights.
func (b *vector) descend(rates, decays, weights []float32) {
	const smooth = 0.01 // below this size, the lasso is a plain decay
	s := b.structure()
	sizes := s.GroupSizes(weights)
	for i := range s.Weights() {
		lasso := 0.0
		switch {
		case b.isParameter(i): // which is to take what it can from the remainder
		case b.rivalsParameters(i):
			lasso = rivalLasso
		case i >= s.Shared+s.Controlled:
			lasso = controlLasso
		case i >= s.Shared:
			lasso = outputLasso
		case b.units.IsInput(i):
			lasso = inputLasso
		}
		rates[i], decays[i] = 1, float32(lasso/(sizes[s.Group(i)]+smooth))
	}
}

// isParameter reports whether weight i moves a parameter of the user's equations.
func (b *vector) isParameter(i int) bool {
	if b.known == nil || i < b.last.Offset {
		return b.known != nil && i >= b.known.sharedSlot.Offset
	}
	i -= b.last.Offset
	return i%b.last.Cols == 0 && i/b.last.Cols%b.outputs >= len(b.known.Parts)
}

// rivalsParameters reports whether weight i is a unit's output, in equations that have parameters.
func (b *vector) rivalsParameters(i int) bool {
	return b.known != nil && len(b.known.Parameters) > 0 && i >= b.last.Offset && (i-b.last.Offset)%b.last.Cols >= b.firstUnit()
}

// firstUnit returns the place in φ at which the monomials end.
func (b *vector) firstUnit() int { return 1 + b.States + b.squares.Rows() }

// firstUncertain returns the first effective weight after the units' own. All from there on have a posterior.
func (b *vector) firstUncertain() int { return b.units.Gain.Bias.End() }

// uncertain returns how many those are.
func (b *vector) uncertain() int { return b.last.Offset + b.outputs*b.last.Cols - b.firstUncertain() }

// uncertainWeights lists them.
func (b *vector) uncertainWeights() []int { return lo.RangeFrom(b.firstUncertain(), b.uncertain()) }

// ends returns how many the states' ranges have.
func (b *vector) ends() int { return 2 * b.States }

// open has nothing to do after a field stage, which finds the weights that matter.
// Without one, it opens the linear terms and then all others.
func (b *vector) open(tier int, weights, precisions []float32) {
	if b.process.recipe.fieldRounds > 0 {
		return
	}
	if tier > 0 {
		b.units.Start(weights)
	}
	s := b.structure()
	for i := range s.Weights() {
		linear := i >= s.Shared && (i-s.Shared)%b.last.Cols <= b.States || b.isParameter(i)
		switch group := s.Group(i); {
		case tier == 0 && !linear:
			precisions[group] = newton.Closed
		case tier == 0 || !linear:
			precisions[group] = 1
		}
	}
}

func (b *vector) recipe() recipe {
	r := recipe{
		fieldRounds: min(12*b.States, 48), fieldSteps: 100, fieldBatch: 32, fieldRate: 0.03,
		iterations: 40, patience: 8, newtonGaps: 4000, surveyGaps: 400,
		stepMargin: 1, probeGaps: 200, simulated: 256,
	}
	const valuesForWeight = 4 // in an early sample, which must not close weights for want of data
	r.fewestGaps = valuesForWeight * b.structure().Weights() / (b.Space.Channels * recipeShards)
	if b.structure().Weights() <= maxNewtonWeights {
		r.tiers = []string{"newton"}
		// Single gaps say nothing of a hidden state's motion; the filter does.
		if b.States > b.Space.Channels {
			r.fieldRounds, r.tiers = 0, []string{"linear", "nonlinear"}
		}
	}
	return r
}
