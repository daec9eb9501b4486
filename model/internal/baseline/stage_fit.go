package baseline

import (
	"math"

	"condp/internal/kernels"
	"condp/model"
	"condp/model/internal/flat"
	"condp/numerics/random"
)

const (
	// kneeErrors is where the loss turns linear, in typical errors.
	kneeErrors = 2
	// networkDecay keeps a network smooth beyond the states that it trained on.
	networkDecay = 0.01
	// leastSquare is the squared error of float32's rounding.
	leastSquare = 1e-14
	// The solver's step shrinks by stepCut whenever one half as long changes the
	// forecasts by more than solverShare of their squared errors.
	stepCut, solverShare = 0.75, 0.03
	// Validation walks so many batches' worth of moves, and the other measurements a quarter of that.
	surveyBatches = 8
)

// The sums of a survey.
const (
	errorSum = iota
	errorCount
	solverSum
	fitSums
)

// fitTask trains the weights and the codes by gradient steps on episodes.
type fitTask struct{ *learner }

func (fitTask) Begin(*model.Params) {}

func (t fitTask) Bind(windows []model.Window) model.Worker {
	w := &fitWorker{walker: newWalker(t.learner)}
	w.training, w.heldOut = t.split(windows)
	w.sampler = newSampler(t.learner, w.training)
	return w
}

func (t fitTask) Revise(p *model.Params, sums []float64) (bool, error) {
	notes := t.notes.Of(p.Weights)
	if size := kernels.Dot(p.Codes, p.Codes); size > 0 {
		notes[spreadNote] = float32(math.Sqrt(float64(size) / float64(len(p.Codes))))
	}
	if count := sums[errorCount]; count > 0 {
		notes[errorNote] = float32(math.Exp(sums[errorSum] / count))
		// A step much shorter than the first would leave too few episodes in a batch.
		if shortest := t.firstStep / float64(t.sized(10, 3)); sums[solverSum] > solverShare*count {
			notes[stepNote] = max(stepCut*notes[stepNote], float32(shortest))
		}
	}
	return false, nil
}

type fitWorker struct {
	*walker
	sampler           *sampler
	training, heldOut []track
	stream            random.Stream
}

// Survey's loss is the mean over targets of the logarithm of the RMS error. Its
// trials depend on the data and the design alone, so that losses can be compared.
func (w *fitWorker) Survey(p model.Params) model.Survey {
	s := model.Survey{Sums: make([]float64, fitSums)}
	step, moves := w.note(p.Weights, stepNote), float64(surveyBatches*w.batchMoves*w.lanes)
	w.walkAll(p.Weights, p.Codes, w.trials(w.heldOut, step, w.horizon, moves), func(_ *episode, mv move, got []float32) {
		s.HeldOut.Add(model.Tally{Sum: math.Log(meanSquare(got, mv.target)) / 2, Count: 1})
	})

	// Targets are told apart by their memory, which is their track's.
	coarse := map[*float32][]float32{}
	w.walkAll(p.Weights, p.Codes, w.trials(w.training, step, w.horizon, moves/4), func(_ *episode, mv move, got []float32) {
		s.Training.Add(model.Tally{Sum: math.Log(meanSquare(got, mv.target)) / 2, Count: 1})
		coarse[&mv.target[0]] = append([]float32(nil), got...)
	})
	s.Sums[errorSum], s.Sums[errorCount] = s.Training.Sum, s.Training.Count
	if !w.remembers() {
		w.walkAll(p.Weights, p.Codes, w.trials(w.training, step/2, w.horizon, moves/4), func(_ *episode, mv move, fine []float32) {
			if got := coarse[&mv.target[0]]; got != nil {
				s.Sums[solverSum] += min(1, meanSquare(got, fine)/meanSquare(got, mv.target))
			}
		})
	}
	return s
}

// meanSquare returns the mean squared error over target's measured values. It is
// positive and finite whatever got holds.
func meanSquare(got, target []float32) float64 {
	const worst = 1e6
	var squares model.Tally
	for i, v := range target {
		if r := float64(got[i] - v); !flat.Missing(v) {
			squares.Add(model.Tally{Sum: r * r, Count: 1})
		}
	}
	if mean := squares.Mean(); mean < worst {
		return mean + leastSquare
	}
	return worst
}

func (w *fitWorker) Prepare(p, rates, decays model.Params, _ random.Key) {
	flat.Fill(rates.Weights[:w.notes.Offset], 1)
	flat.Fill(rates.Codes, 1)
	for i, r := range w.roles {
		if r != plain {
			decays.Weights[i] = networkDecay
		}
	}
	w.sharing.restrain(p, rates, decays)
}

// Gradient visits the environments in turn from a random one, until it has spent
// the batch's moves.
func (w *fitWorker) Gradient(grad, p model.Params, key random.Key, progress float64) float64 {
	r, pools := w.stream.Reset(key), w.sampler.pools
	step, knee := w.note(p.Weights, stepNote), kneeErrors*w.note(p.Weights, errorNote)
	loss, first, passes := 0.0, r.IntN(len(pools)), 0
	for spent := 0; passes == 0 || spent+spent/passes/2 < w.batchMoves; passes++ {
		episodes, moves := w.sampler.draw(r, pools[(first+passes)%len(pools)], step, progress)
		env := episodes[0].env
		w.use(p.Weights, w.code(p.Codes, env))
		loss += w.descend(episodes, knee)
		w.sharing.backward(grad.Weights, w.code(grad.Codes, env), p.Weights, w.code(p.Codes, env), w.grad)
		spent += max(moves, 1)
	}
	kernels.Scale(grad.Weights, 1/float32(passes), grad.Weights)
	kernels.Scale(grad.Codes, 1/float32(passes), grad.Codes)
	return loss / float64(passes)
}
