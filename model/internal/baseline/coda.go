package baseline

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"condp/internal/kernels"
	"condp/model"
	"condp/model/internal/flat"
)

const (
	defaultCodeSize = 2
	// CoDA's penalties on ‖ξ‖² and on the norms of W's rows, as weight decays. A row
	// shrinks to zero unless its gradient has a signal-to-noise ratio of rowLasso.
	codeDecay, rowLasso = 0.003, 0.001
	// innerDecay falls on the rows of W that feed units. The field is nonlinear in
	// those, so they are restrained. A far heavier decay carries over to new environments no better.
	innerDecay = 0.3
	// hyperSpread is the size of W's start, beside that of a layer's own.
	hyperSpread = 0.05
)

// NewCoDA returns CoDA (Kirchmeyer et al. 2022): a neural field all of whose
// weights are θ = θc + W·ξ.
func NewCoDA(s model.Settings, data model.Summary) (model.Model, error) {
	m := newLearner(data)
	s.Width, s.CodeSize = m.fieldWidth(s), cmp.Or(s.CodeSize, defaultCodeSize)
	f := m.addNeuralField("field", s.Width)
	return m.finish(s, design{dynamics: flow{f}, sharing: m.addHyper(s.CodeSize), rate: 0.01}), nil
}

// hyper is CoDA's sharing. The weights are θc and then each column of W, laid out alike.
type hyper struct {
	size, codes int
	roles       []role
}

// addHyper puts all weights so far under a code.
func (m *learner) addHyper(codeSize int) hyper {
	h, blocks := hyper{m.layout.Size, codeSize, m.roles}, m.layout.Blocks
	for k := range h.codes {
		for _, b := range blocks {
			m.layout.Add("hyper"+strconv.Itoa(k)+"."+b.Name, b.Rows, b.Cols, hyperSpread/math.Sqrt(float64(b.Cols)))
		}
	}
	return h
}

func (h hyper) codeSize() int { return h.codes }

func (h hyper) column(all []float32, k int) []float32 { return all[(k+1)*h.size:][:h.size] }

func (h hyper) weights(scratch, shared, code []float32) []float32 {
	theta := scratch[:copy(scratch, shared[:h.size])]
	for k, xi := range code {
		kernels.AddScaled(theta, xi, h.column(shared, k))
	}
	return theta
}

func (h hyper) backward(sharedGrad, codeGrad, shared, code, grad []float32) {
	grad = grad[:h.size]
	kernels.AddScaled(sharedGrad[:h.size], 1, grad)
	for k, xi := range code {
		kernels.AddScaled(h.column(sharedGrad, k), xi, grad)
		codeGrad[k] += kernels.Dot(grad, h.column(shared, k))
	}
}

// restrain turns the penalty on each row into the decay that equals it at p.
func (h hyper) restrain(p, _, decays model.Params) {
	const smooth = 0.01 // below this norm, the penalty is a plain decay
	flat.Fill(decays.Codes, codeDecay)
	squares := make([]float32, h.size)
	for k := range h.codes {
		kernels.AddMul(squares, h.column(p.Weights, k), h.column(p.Weights, k))
	}
	for k := range h.codes {
		for i, square := range squares {
			h.column(decays.Weights, k)[i] = float32(rowLasso / (math.Sqrt(float64(square)) + smooth))
		}
		for i, r := range h.roles {
			h.column(decays.Weights, k)[i] += decays.Weights[i]
			if r == inner {
				h.column(decays.Weights, k)[i] += innerDecay
			}
		}
	}
}

func (h hyper) adapt(w *walker, shared []float32, tracks []track, prior *model.Code) model.Code {
	// A new environment may lie well outside the training ones.
	const priorSpreads = 3
	belief := model.Code{Mean: make([]float64, h.codes), Precision: make([]float64, h.codes*h.codes)}
	for k := range h.codes {
		belief.Precision[k*h.codes+k] = math.Pow(priorSpreads*w.note(shared, spreadNote), -2)
	}
	if prior != nil && prior.Precision != nil {
		belief = model.Code{Mean: slices.Clone(prior.Mean), Precision: slices.Clone(prior.Precision)}
	}
	return w.tune(shared, tracks, belief)
}
