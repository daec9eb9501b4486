package latent

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/samber/lo"

	"condp/model"
	"condp/model/internal/flat"
	"condp/model/internal/network"
	"condp/model/internal/timeline"
	"condp/numerics/random"
)

const (
	// A step takes batchLanes paths, on up to batchShards between them. More shards each add as many as one of those.
	batchLanes, batchShards = 64, 4
	// A core takes partLanes of them at a time. Fewer would spend much of it on the tape's bookkeeping.
	partLanes = 32
	// A shard takes roundSteps between two averages. Twice as many cost a tenth in error.
	roundSteps            = 10
	peakRate, weightDecay = 0.012, 0.03
	// A full training takes stepsForRoot times the root of the number of values, within these. More only learn them by heart.
	briefSteps, stepsForRoot, mostSteps = 300, 7, 2400
	// A path has at most so many ticks. Longer ones let a field learn one recording by heart.
	longestPath = 128
	// The context is between these shares of a path, and a share of its values is hidden too.
	shortestContext, longestContext, hiddenShare = 0.1, 0.85, 0.1
	// Where there are codes, a share of the batches has them, each from up to so many trajectories.
	codedShare, sourcesForPath = 0.6, 2
	// A value counts as at most so many standard deviations off.
	wild = 6
)

// Stages makes the field a [selection.Learner]. On few values both trainings are as long, so that the first one's errors
// can calibrate the second one's bands. On plenty, the second is longer, and holds some out for that.
func (f *Field) Stages(brief bool) []model.Stage {
	name, plenty := "latent", f.data.Values() >= Plenty
	steps := min(max(int(stepsForRoot*math.Sqrt(float64(f.data.Values()))), briefSteps), mostSteps)
	if brief {
		name = "latent trial"
	}
	if brief && plenty {
		steps = briefSteps
	}
	calibrated := plenty && !brief
	stages := []model.Stage{{Name: name, Rounds: 1 + int(math.Ceil(f.effort*float64(steps)/roundSteps)), Steps: roundSteps, Rate: peakRate, Task: task{f, calibrated}}}
	if !brief {
		stages = append(stages, model.Stage{Name: "latent bands", Rounds: 1, Task: bandTask{f, calibrated}})
	}
	return stages
}

type task struct {
	*Field
	holdsOut bool
}

func (task) Begin(*model.Params) {}

func (task) Revise(*model.Params, []float64) (bool, error) { return false, nil }

func (t task) Bind(windows []model.Window) model.Worker {
	w := &worker{Field: t.Field, batch: make([]path, t.lanes), sources: make([]path, sourcesForPath*t.lanes)}
	w.parts = network.NewParts(0, t.layout.Size, func() *graph[float32] { return newGraph[float32](t.Field) })
	for i := range w.sources {
		w.owners = append(w.owners, i/sourcesForPath)
	}
	w.recordings, _ = t.record(windows, t.holdsOut)
	return w
}

type worker struct {
	*Field
	parts          *network.Parts[*graph[float32]]
	recordings     []recording
	batch, sources []path
	owners         []int // the lane of each source
	stream         random.Stream
}

// Survey has nothing to measure: the rate falls to zero, and the last weights are kept.
func (w *worker) Survey(model.Params) model.Survey { return model.Survey{} }

func (w *worker) Prepare(_, rates, decays model.Params, _ random.Key) {
	flat.Fill(rates.Weights, 1)
	clear(rates.Weights[w.floors.Offset:w.bands.End()])
	w.layout.Decay(decays.Weights, weightDecay)
}

// Gradient gives some batches codes, as a known environment has: of each path's own context, or of
// other trajectories. It then often shows them little else, as a new trajectory or a plan has.
func (w *worker) Gradient(grad, p model.Params, key random.Key, _ float64) float64 {
	if len(w.recordings) == 0 {
		return math.NaN()
	}
	sources := w.draw(w.stream.Reset(key))
	share := 1 / float64(max(measurements(w.batch), 1))
	return w.parts.Sum(grad, (len(w.batch)+partLanes-1)/partLanes, func(g *graph[float32], i int, grad model.Params) float64 {
		from, to := i*partLanes, min((i+1)*partLanes, len(w.batch))
		var own []path
		if sources != nil {
			own = sources[sourcesForPath*from : sourcesForPath*to]
		}
		g.begin(p.Weights, grad.Weights)
		return g.loss(w.batch[from:to], own, w.owners[:len(own)], share)
	})
}

func measurements(paths []path) (count int) {
	for _, p := range paths {
		for _, t := range p.ticks {
			count += lo.CountBy(t.events, func(e timeline.Event) bool { return e.Kind == timeline.Measurement })
		}
	}
	return count
}

// draw fills the batch, and returns the paths that give its codes, or nil.
func (w *worker) draw(r *rand.Rand) (sources []path) {
	const bareShare, codedBareShare = 1.0 / 32, 0.5 // of the paths, which are shown next to nothing
	bare := bareShare
	if w.CodeSize > 0 && r.Float64() < codedShare {
		sources, bare = w.sources, codedBareShare
	}
	// All lanes have about one share of context, so that none needs the encoder after it.
	context := shortestContext + (longestContext-shortestContext)*r.Float64()
	for lane := range w.batch {
		own := pick(w.recordings, r)
		rec, shown, where := &w.recordings[own], context, r.Float64()
		if r.Float64() < bare {
			shown = max(r.Float64()-0.25, 0) * shortestContext
		}
		w.batch[lane] = episode(w.batch[lane], rec, where, shown, hiddenShare, r)
		for k := 0; k < sourcesForPath && sources != nil; k++ {
			source, other := &sources[sourcesForPath*lane+k], rec.first+r.IntN(rec.end-rec.first)
			switch {
			case other != own && (k == 0 || r.IntN(2) == 0):
				*source = episode(*source, &w.recordings[other], r.Float64(), min(2*r.Float64(), 1), 0, r)
			case k == 0 || shown == context:
				*source = episode(*source, rec, where, shown, 0, r)
			default:
				source.ticks = source.ticks[:0]
			}
			for len(source.ticks) > 0 && !slices.Contains(source.ticks[len(source.ticks)-1].shown, true) {
				source.ticks = source.ticks[:len(source.ticks)-1] // as a trajectory ends with its last value
			}
		}
	}
	return sources
}

// loss returns a share of the negative log-likelihood of the paths' values, each predicted from those shown before it, and
// adds a gradient. In that, each value is weighed by its own standard deviation, so that hard stretches are not given
// up (Seitzer and others, On the pitfalls of heteroscedastic uncertainty estimation, ICLR 2022).
//
// sources, unless nil, give the codes, each to the lane that owners names.
func (g *graph[T]) loss(paths, sources []path, owners []int, share float64) float64 {
	codes := g.given(make([]*model.Code, len(paths)))
	if sources != nil {
		g.open(sources, g.given(make([]*model.Code, len(sources))))
		for k := range g.length() {
			g.advance(k)
		}
		o := g.opine()
		codes = g.pool(opinion{g.Scatter(o.values, owners, len(paths)), g.Scatter(o.weights, owners, len(paths))})
	}
	g.open(paths, codes)
	lanes, sum, noises := len(paths), 0.0, make([]float64, len(g.Channels))
	for k := range g.length() {
		d := g.advance(k)
		for lane := range lanes {
			for _, e := range g.at(lane, k).events {
				if e.Kind != timeline.Measurement {
					continue
				}
				b := g.belief(d, e.Index, lane)
				sd := math.Sqrt(b.state + b.noise)
				z := (b.mean - g.plausible(e.Index, e.Value)) / sd
				sum += z*z/2 + math.Log(sd)
				z = min(max(z, -wild), wild)
				g.Grad(d.mean)[e.Index*lanes+lane] += T(share * z)
				g.Grad(d.logSD)[e.Index*lanes+lane] += T(share * (1 - z*z) * b.state / sd)
				noises[e.Index] += (1 - z*z) * b.noise / sd
			}
		}
	}
	for c, v := range noises {
		g.Grads[g.noise.Offset+c] += T(share * v)
	}
	g.Backward()
	return share * sum
}
