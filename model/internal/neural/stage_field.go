package neural

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"condp/model"
	"condp/model/internal/filter"
	"condp/model/internal/flat"
	"condp/numerics/random"
)

// The curriculum draws from the shortest firstGaps of the gaps at first, and
// from lastGaps by halfway: a long gap fits an oscillation with a flat line.
const firstGaps, lastGaps = 0.3, 0.9

const (
	// A gap is drawn more often the more happens in it, as fast transients are
	// rare and decide the rest. quietOdds keeps the others in play.
	quietOdds = 0.1
	// codeDecay keeps the codes from growing to escape the lasso on the W_k.
	codeDecay = 0.003
)

// fieldTask finds the field and the codes roughly, by gradient steps on single gaps, with
// each control equal to its code.
type fieldTask struct{ *process }

// Begin lengthens the solver's step if Gauss–Newton steps follow, which undo what the
// field learns to make up for it. The step still shortens once its error shows.
func (t fieldTask) Begin(p *model.Params) {
	if len(t.recipe.tiers) > 0 {
		p.Weights[t.step.Offset] = t.startStep() / roughShare
	}
}

func (t fieldTask) Bind(all []model.Window) model.Worker {
	w := &fieldWorker{engine: newEngine(t.process), parts: t.newParts(0, t.field.Weights())}
	w.training, w.heldOut = t.split(all, t.envs)
	return w
}

func (t fieldTask) Revise(p *model.Params, sums []float64) (bool, error) {
	t.reviseNoise(p.Weights, sums[stepSums:])
	return false, t.reviseStep(p.Weights, sums)
}

// A gap runs from an inferred state to the next measurement.
type gap struct {
	from, to []float32
	span     float64
	env      int
	odds     float64 // of drawing this gap or a shorter one, not normalised
}

type fieldWorker struct {
	*engine
	parts             *parts
	training, heldOut windows
	gaps, batch       []gap // both by span
	drawn             []int // the batch's places in gaps
	stream            random.Stream
}

func (w *fieldWorker) Survey(p model.Params) model.Survey {
	s, most := model.Survey{Sums: make([]float64, stepSums+w.noiseSums())}, w.recipe.surveyGaps
	w.use(job{weights: p.Weights})
	w.probeStep(s.Sums, w.training, p)
	s.HeldOut = w.loss(w.heldOut.fixedSample(most), p, nil)
	// Telling noise from misfit can wait for the Gauss–Newton steps, if there are any.
	probed := len(w.recipe.tiers) == 0 && w.probeNoise(s.Sums[stepSums:], w.training, p)
	w.use(job{weights: p.Weights})
	s.Training = w.loss(w.training.fixedSample(most), p, func(_ int, group []*filter.Track) {
		if !probed {
			w.weighNoise(s.Sums[stepSums:], group)
		}
	})
	return s
}

func (w *fieldWorker) Prepare(p, rates, decays model.Params, key random.Key) {
	w.backbone.descend(rates.Weights, decays.Weights, p.Weights)
	flat.Fill(rates.Codes, 1)
	flat.Fill(decays.Codes, codeDecay)

	r := w.recipe
	part := w.training.sample(r.fieldSteps*r.fieldBatch, key.Rand())
	w.gaps = w.gaps[:0]
	add := func(t *filter.Track, env int, start func(k int) []float32) {
		for k := range len(t.Times) - 1 {
			if span := t.Times[k+1] - t.Times[k]; span > 0 {
				w.gaps = append(w.gaps, gap{from: start(k), to: w.At(t, k+1), span: span, env: env})
			}
		}
	}
	var partial windows
	for i, t := range part.tracks {
		if slices.ContainsFunc(t.Values, flat.Missing) {
			partial.tracks, partial.envs = append(partial.tracks, t), append(partial.envs, part.envs[i])
		} else {
			add(t, part.envs[i], func(k int) []float32 { return w.At(t, k) })
		}
	}
	w.use(job{weights: p.Weights})
	w.loss(partial, p, func(first int, group []*filter.Track) {
		for i, t := range group {
			w.filter.Smooth(t)
			add(t, partial.envs[first+i], func(k int) []float32 { return slices.Clone(t.Nodes[k].State) })
		}
	})
	slices.SortStableFunc(w.gaps, func(a, b gap) int { return cmp.Compare(a.span, b.span) })
	odds := 0.0
	for i, g := range w.gaps {
		moved := 0.0
		for j, v := range g.to {
			if change := v - g.from[j]; !flat.Missing(change) {
				moved += float64(change*change) / float64(len(g.to))
			}
		}
		odds += math.Sqrt(quietOdds + moved/(g.span+w.Gap))
		w.gaps[i].odds = odds
	}
}

func (w *fieldWorker) Gradient(grad, p model.Params, key random.Key, progress float64) float64 {
	share := firstGaps + (lastGaps-firstGaps)*min(1, 2*progress)
	const rounding = 1 + 1e-6 // on a regular grid, all gaps are equally short
	longest := rounding * w.gaps[int(share*float64(len(w.gaps)))].span
	open := sort.Search(len(w.gaps), func(i int) bool { return w.gaps[i].span >= longest })

	r := w.stream.Reset(key)
	w.drawn, w.batch = w.drawn[:0], w.batch[:0]
	for range w.recipe.fieldBatch {
		odds := r.Float64() * w.gaps[open-1].odds
		w.drawn = append(w.drawn, sort.Search(len(w.gaps), func(i int) bool { return w.gaps[i].odds >= odds }))
	}
	slices.SortStableFunc(w.drawn, func(i, j int) int { return cmp.Compare(w.gaps[i].span, w.gaps[j].span) })
	for _, i := range w.drawn {
		w.batch = append(w.batch, w.gaps[i])
	}
	return w.meanGapLoss(w.parts, grad, p, w.batch, &w.filter)
}

// meanGapLoss returns the gaps' loss for each value, and adds its gradient to grad.
func (m *process) meanGapLoss(parts *parts, grad, p model.Params, gaps []gap, f *filter.Filter) float64 {
	lanes, share := m.lanes(), 1/float64(len(gaps)*m.Width())
	return parts.Sum(grad, m.batches(len(gaps)), func(g *graph[float32], i int, grad model.Params) float64 {
		g.begin(p.Weights, grad.Weights)
		return g.gapLoss(grad.Codes, p.Codes, gaps[i*lanes:min((i+1)*lanes, len(gaps))], f, share)
	})
}

// gapLoss returns share times the gaps' loss under f's noise, and adds its gradient.
func (g *graph[T]) gapLoss(codeGrads, codes []T, gaps []gap, f *filter.Filter, share float64) float64 {
	lanes := len(gaps)
	z, from := g.blank(lanes)
	measured, to := g.blank(lanes)
	weight, weights := g.blank(lanes)
	envs := g.List(lanes)
	g.spans = g.spans[:0]
	for lane, gap := range gaps {
		envs[lane], g.spans = gap.env, append(g.spans, gap.span)
		for i, v := range gap.to {
			at := g.place(i, lane, lanes)
			from[at] = T(gap.from[i])
			if !flat.Missing(v) {
				to[at], weights[at] = T(v), T(1/math.Sqrt(f.Measurement[i]+f.Process[i]*gap.span))
			}
		}
	}
	u := g.codes(codes, envs)
	loss := g.Finish(g.Sum(g.Map(g.Mul(g.Sub(g.solve(z, u), measured), weight), pseudoHuber)), share)
	g.AddCodeGrads(codeGrads, envs, u)
	return loss
}
