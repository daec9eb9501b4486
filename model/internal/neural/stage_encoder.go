package neural

import (
	"math"
	"math/rand/v2"
	"slices"

	"condp/internal/autodiff"
	"condp/internal/kernels"
	"condp/model"
	"condp/model/internal/attention"
	"condp/model/internal/filter"
	"condp/model/internal/flat"
	"condp/numerics/random"
)

const (
	encoderBatch = 32
	// simulatedSpread is that of simulated codes: new environments often lie a
	// little outside the training ones, whose spread is 1.
	simulatedSpread = 1.3
	// withheldShare of the contexts come with no code, as in a new environment.
	withheldShare = 0.75
	encoderDecay  = 0.01
)

// encoderTask teaches the context encoder to predict the control, which is the
// KL term of (8) alone. The data have too few environments for that, so it also
// simulates the learned field under random codes, at the data's times.
type encoderTask struct {
	*process
	idle bool // the encoder takes no steps, and its opinion is the prior
}

func (t encoderTask) Begin(p *model.Params) {
	if len(p.Memo) == 0 { // there was no newton stage
		t.field.Whiten(p.Weights, p.Codes, t.memo(p).codeCovariance, t.newtonEnvs())
	}
	if t.idle {
		clear(t.encoder.Head[len(t.encoder.Head)-1].Weight.Of(p.Weights))
	}
}

func (t encoderTask) Bind(all []model.Window) model.Worker { return newEncoderWorker(t.process, all) }

func (encoderTask) Revise(*model.Params, []float64) (bool, error) { return false, nil }

// A lesson is a window whose control is known.
type lesson struct {
	attention.Context
	control []float32
}

type encoderWorker struct {
	*engine
	parts             *parts
	training, heldOut windows
	lessons           []lesson
	contexts          []attention.Context // of a batch
	hints             []float32           // for each of them: its control, a rough code, and that code's precision
	stream            random.Stream
}

func newEncoderWorker(m *process, all []model.Window) *encoderWorker {
	w := &encoderWorker{engine: newEngine(m), parts: m.newParts(m.encoder.First, m.encoder.End)}
	w.training, w.heldOut = m.split(all, m.newtonEnvs())
	return w
}

// surveyBatches is how many fixed batches validate the encoder.
const surveyBatches = 4

// Survey measures the loss on the held-out windows, or on the others if the shard has none.
func (w *encoderWorker) Survey(p model.Params) (s model.Survey) {
	from, loss, r := w.heldOut, &s.HeldOut, w.stream.Reset(random.NewKey(0, "survey"))
	if len(from.tracks) == 0 {
		from, loss = w.training, &s.Training
	}
	w.prepareLessons(from, p, max(2, w.recipe.simulated/4), r)
	for i := 0; i < surveyBatches && len(w.lessons) > 0; i++ {
		loss.Add(model.Tally{Sum: w.batchLoss(model.Params{}, p, r), Count: 1})
	}
	return s
}

func (w *encoderWorker) Prepare(p, rates, decays model.Params, key random.Key) {
	flat.Fill(rates.Weights[w.encoder.First:w.encoder.End], 1)
	flat.Fill(decays.Weights[w.encoder.First:w.encoder.End], encoderDecay)
	w.prepareLessons(w.training, p, w.recipe.simulated, key.Rand())
}

func (w *encoderWorker) Gradient(grad, p model.Params, key random.Key, _ float64) float64 {
	if len(w.lessons) == 0 {
		return 0
	}
	return w.batchLoss(grad, p, w.stream.Reset(key))
}

// prepareLessons simulates n windows like those of from, and adds a few as they are.
func (w *encoderWorker) prepareLessons(from windows, p model.Params, n int, r *rand.Rand) {
	const realEvery = 8
	w.lessons = w.lessons[:0]
	if len(from.tracks) == 0 {
		return
	}
	measured := from.under(p.Codes, w.codeSize)
	tracks := make([]*filter.Track, n)
	for i := range tracks {
		t := measured[r.IntN(len(measured))]
		if i%realEvery == 0 {
			w.lessons = append(w.lessons, lesson{w.Context(t), slices.Clone(t.Control)})
		}
		tracks[i] = &filter.Track{Times: slices.Clone(t.Times), Values: slices.Clone(t.Values), Control: make([]float32, w.codeSize)}
		// A short window goes on at the times of others, up to a usual context's length.
		for long := tracks[i]; len(long.Times) < min(w.MeanPoints*2/3, attention.ContextSize); {
			more, end := measured[r.IntN(len(measured))], long.Times[len(long.Times)-1]
			for _, time := range more.Times[1:] {
				long.Times = append(long.Times, end+time)
			}
			long.Values = append(long.Values, more.Values[w.Width():]...)
		}
		for k := range w.codeSize {
			tracks[i].Control[k] = float32(simulatedSpread * r.NormFloat64())
		}
	}
	w.use(job{weights: p.Weights})
	w.simulate(tracks, r)
	for _, t := range tracks {
		if !slices.ContainsFunc(t.Values, func(v float32) bool { return math.Abs(float64(v)) > 2*w.Reach }) {
			w.lessons = append(w.lessons, lesson{w.Context(t), t.Control})
		}
	}
}

// batchLoss returns the mean loss of a random batch, and adds its gradient to grad unless that is empty.
func (w *encoderWorker) batchLoss(grad, p model.Params, r *rand.Rand) float64 {
	w.drawBatch(r)
	n := len(w.contexts)
	return w.parts.Sum(grad, (n+encoderBatch-1)/encoderBatch, func(g *graph[float32], i int, grad model.Params) float64 {
		g.begin(p.Weights, grad.Weights)
		return g.Finish(w.lessonLoss(g, i*encoderBatch, min((i+1)*encoderBatch, n)), 1/float64(n*w.codeSize))
	})
}

// drawBatch takes random stretches of random lessons. Some come with a rough
// code, which the hypernetwork reads and the opinion joins.
func (w *encoderWorker) drawBatch(r *rand.Rand) {
	w.contexts, w.hints = w.contexts[:0], flat.Resized(w.hints, 3*w.codeSize*w.recipe.encoderBatch)
	clear(w.hints)
	for lane := range w.recipe.encoderBatch {
		l := w.lessons[r.IntN(len(w.lessons))]
		length := 1 + max(r.IntN(len(l.Times)), r.IntN(len(l.Times))/2)
		first := r.IntN(len(l.Times)-length+1) * r.IntN(2) // often from the start, as test contexts are
		w.contexts = append(w.contexts, l.Part(first, first+length))
		hint := w.hints[3*w.codeSize*lane:]
		copy(hint, l.control)
		if r.Float64() < withheldShare {
			continue
		}
		sd := math.Exp(-3 * r.Float64())
		for k, v := range l.control {
			hint[w.codeSize+k], hint[2*w.codeSize+k] = v+float32(sd*r.NormFloat64()), float32(1/(sd*sd))
		}
	}
}

// lessonLoss records the summed loss of the batch's contexts from one up to another.
func (w *encoderWorker) lessonLoss(g *graph[float32], from, to int) autodiff.Var {
	n := w.codeSize
	hints, values := g.Const(3*n, to-from)
	kernels.Flip(values, w.hints[3*n*from:], to-from, 3*n)
	control, code, precision := g.Rows(hints, 0, n), g.Rows(hints, n, n), g.Rows(hints, 2*n, n)
	read, _ := g.Encode(&g.encoder, w.contexts[from:to], code)
	return g.CrossEntropy(g.Fuse(read, attention.Opinion{Mean: code, Precision: precision}), control, autodiff.None)
}
