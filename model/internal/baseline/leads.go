package baseline

import (
	"slices"

	"condp/internal/autodiff"
	"condp/internal/kernels"
	"condp/internal/optim"
	"condp/model"
	"condp/model/internal/flat"
	"condp/numerics/random"
)

const (
	// These decays of a code, on g's last layer and on the others, stand for the bound
	// on g's Lipschitz constant in LEADS's penalty.
	ownDecay, ownInnerDecay = 0.003, 0.5
	// tuningRate is the peak learning rate of a new g.
	tuningRate     = 0.01
	minTuningSteps = 20
	// maxOwnWidth keeps a code to a few thousand values.
	maxOwnWidth = 32
)

// NewLEADS returns LEADS (Yin et al. 2021), whose field is f + g: f is shared, and
// each environment has a whole network g, with a penalty on its size. A code is
// the difference between g's weights and their common start, at which g is zero. The
// start's hidden layers are learned, so a new g begins with useful features.
func NewLEADS(s model.Settings, data model.Summary) (model.Model, error) {
	m := newLearner(data)
	s.Width = m.fieldWidth(s)
	l := &leads{shared: m.addNeuralField("shared", s.Width)}
	l.from, l.firstBlock = m.layout.Size, len(m.layout.Blocks)
	l.own = m.addNeuralField("own", min(s.Width, maxOwnWidth)).perceptron
	l.to, l.lastBlock = m.layout.Size, len(m.layout.Blocks)
	return m.finish(s, design{dynamics: flow{l}, sharing: l, rate: 0.01}), nil
}

type leads struct {
	shared *neuralField
	own    perceptron
	// g's place among the weights, and among their blocks.
	from, to, firstBlock, lastBlock int
}

func (l *leads) rate(p *pass, z autodiff.Var) autodiff.Var {
	x := l.shared.space.features(p, p.Clip(z, -l.shared.clip, l.shared.clip))
	g, grads := l.own.apply(p, x), p.Grads
	p.penalised = append(p.penalised, g)
	if p.tuning {
		p.Grads = nil
	}
	f := l.shared.apply(p, x)
	p.Grads = grads
	return p.Add(f, g)
}

func (l *leads) codeSize() int { return l.to - l.from }

func (l *leads) weights(scratch, shared, code []float32) []float32 {
	copy(scratch, shared)
	kernels.AddScaled(scratch[l.from:l.to], 1, code)
	return scratch
}

func (l *leads) backward(sharedGrad, codeGrad, _, _, grad []float32) {
	kernels.AddScaled(sharedGrad[:l.from], 1, grad[:l.from])
	from, to := l.hidden()
	kernels.AddScaled(sharedGrad[from:to], 1, grad[from:to])
	kernels.AddScaled(codeGrad, 1, grad[l.from:l.to])
}

func (l *leads) restrain(_, rates, decays model.Params) {
	from, to := l.hidden()
	clear(rates.Weights[l.from:from])
	clear(rates.Weights[to:l.to])
	for code := range slices.Chunk(decays.Codes, l.codeSize()) {
		l.decay(code)
	}
}

// hidden returns the place of g's hidden layers among the weights.
func (l *leads) hidden() (from, to int) {
	return l.own.layers[0].Weight.Offset, l.own.last.Weight.Offset
}

// decay sets the decays of one code.
func (l *leads) decay(decays []float32) {
	from, to := l.hidden()
	flat.Fill(decays, ownDecay)
	flat.Fill(decays[from-l.from:to-l.from], ownInnerDecay)
}

// adapt trains a new g as the others were trained, or goes on from the prior's.
func (l *leads) adapt(w *walker, shared []float32, tracks []track, prior *model.Code) model.Code {
	code := make([]float32, l.codeSize())
	copy(code, flat.Converted[float32](meanOf(prior)))
	s := newSampler(w.learner, tracks)
	if len(s.pools) == 0 {
		return model.Code{Mean: flat.Converted[float64](code)}
	}
	var matrices []optim.Matrix
	offset, stepWork := 0, 0.0
	for _, block := range w.layout.Blocks[l.firstBlock:l.lastBlock] {
		if block.Cols > 1 {
			matrices = append(matrices, optim.Matrix{Offset: offset, Rows: block.Rows, Cols: block.Cols})
		}
		offset, stepWork = offset+block.Rows*block.Cols, stepWork+matrixWork(block.Rows, block.Cols)
	}
	optimiser, rates, decays := optim.NewSOAP(len(code), matrices), make([]float32, len(code)), make([]float32, len(code))
	flat.Fill(rates, 1)
	l.decay(decays)

	w.tuning = true
	defer func() { w.tuning = false }()
	r := random.NewKey(0, "leads").Rand()
	step, knee := w.note(shared, stepNote), kneeErrors*w.note(shared, errorNote)
	for steps, spent := 0.5, 0.0; ; steps++ {
		progress := min(spent/w.adaptWork, steps/minTuningSteps)
		if progress >= 1 {
			return model.Code{Mean: flat.Converted[float64](code)}
		}
		// f already holds the motion's outline, so the curriculum can stay short.
		episodes, moves := s.draw(r, s.pools[0], step, progress/8)
		w.use(shared, code)
		w.descend(episodes, knee)
		optimiser.Step(code, w.grad[l.from:l.to], rates, decays, tuningRate*optim.WarmCosine(progress))
		spent += stepWork + gradientWork*w.moveWork*float64(moves)
	}
}
