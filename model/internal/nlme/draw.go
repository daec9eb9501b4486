package nlme

import (
	"math"
	"math/rand/v2"
	"slices"

	"condp/internal/curve"
	"condp/internal/stats"
	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/sde"
	"condp/numerics/random"
)

// A Drawing says how a prediction is drawn through the solver.
type Drawing struct {
	// Moves are as in a [Request]. All after the first Curved change the rates only to first order, as an [sde.Leaner] does.
	Moves  dense.Matrix
	Curved int
	// Posterior, unless nil, takes the place of the first moves' normal distribution.
	Posterior *Posterior
	// Reach, unless zero, is for a law that holds only near its data. A draw that fails, or that leaves the mean by more than this
	// and by more than its band allows, is taken again nearer to the mean.
	Reach float64
	// Linear takes the draws to first order, as the band is. They then have no paths.
	Linear bool
	// Time is the unit of the timelines, and Restore takes an output to the scale of the data.
	Time    float64
	Restore func(output int, v float64) float64
	Errors  []model.Noise // of each output, on that scale
}

// A drawer solves a prediction at moved coordinates and starts.
type drawer struct {
	*Prediction
	Drawing
	all       dense.Matrix // the moves of the starts, and then of the coordinates
	samplers  []*sde.Sampler
	resampled [][]float64 // the present block
}

func (p *Prediction) newDrawer(how Drawing) *drawer {
	d := &drawer{Prediction: p, Drawing: how, all: p.survey.allMoves(0, how.Moves)}
	for _, t := range p.traces {
		d.samplers = append(d.samplers, p.filter.NewSampler(t, p.outputs))
	}
	return d
}

// solve returns the values after a multiple of each move, and how that ended. s says what else is drawn.
func (d *drawer) solve(multiples []float64, s sde.Sample) (values []float64, outcome sde.Outcome) {
	free := d.filter.Starts()
	curved, whole := slices.Clone(multiples), dense.TMulVec(d.all, multiples)
	s.Starts, s.Values = dense.Moved(d.survey.starts, 1, whole[:free]), slices.Repeat([]float64{math.NaN()}, len(d.Means))
	d.filter.Set(dense.Moved(d.survey.x, 1, whole[free:]))
	if d.Curved < d.Moves.Rows {
		clear(curved[free+d.Curved:])
		defer d.filter.Lean(d.survey.x, dense.TMulVec(d.all, curved)[free:], whole[free:])()
	}
	for _, sampler := range d.samplers {
		outcome = max(outcome, sampler.Sample(s))
		s.Path = nil // as any other runs backwards
	}
	return s.Values, outcome
}

// normals returns the multiples of a numbered draw. Those of the coordinates are the same for all of an environment's trajectories.
func (d *drawer) normals(q model.Query, number int) []float64 {
	all := make([]float64, d.all.Rows)
	starts, coordinates := all[:d.filter.Starts()], all[d.filter.Starts():]
	fillNormals(coordinates, q.Key, number)
	if d.Posterior != nil && (number == q.FirstDraw || number%resampledBlock == 0) {
		d.resampled = d.resample(q.Key.With("proposals").At(number / resampledBlock))
	}
	if d.resampled != nil {
		copy(coordinates, d.resampled[number%len(d.resampled)])
	}
	r := q.Key.With(q.Context.Name).With("starts").At(number).Rand()
	for k := range starts {
		starts[k] = math.Sqrt(d.inflation) * r.NormFloat64()
	}
	return all
}

// fillNormals sets a numbered draw of standard normals. The first few, which matter most, are spread evenly over the draws.
func fillNormals(dst []float64, key random.Key, number int) {
	r := key.At(number).Rand()
	for k := range dst {
		if k+1 < stats.EvenDimensions { // of which the first is left for the noise of a measurement
			dst[k] = stats.EvenNormal(key, number, k+1)
		} else {
			dst[k] = r.NormFloat64()
		}
	}
}

// strays reports whether a draw is beyond the Reach.
func (d *drawer) strays(values []float64) bool {
	const deviations = 6
	for i, v := range values {
		if math.Abs(v-d.Means[i]) > max(d.Reach, deviations*math.Sqrt(d.Variances[i])) {
			return true
		}
	}
	return false
}

// Draw adds the draws that a query asks for to its forecast. One is NaN from where it fails.
func (p *Prediction) Draw(q model.Query, how Drawing, out *model.Forecast) {
	if q.Draws == 0 || q.MeanOnly || len(p.traces) == 0 || how.Linear && q.PathsFrom != nil {
		return
	}
	d, origin, points := p.newDrawer(how), p.traces[0].Origin, 0
	out.Errors = how.Errors
	if how.Linear {
		out.Draws = d.linearDraws(q)
		return
	}
	for number := q.FirstDraw; number < q.FirstDraw+q.Draws; number++ {
		values, path := d.draw(q, number, points)
		out.Draws = append(out.Draws, d.restore(values))
		if q.PathsFrom != nil {
			for i, time := range path.Times {
				path.Times[i] = origin + how.Time*time
			}
			d.restore(path.Values)
			d.restore(path.Asked)
			out.Paths, points = append(out.Paths, path), max(points, len(path.Times))
		}
	}
}

// draw returns a numbered one in the model's units, with any path, which is likely to have so many points. One that strays is taken
// again nearer to the mean. One that a value refutes gives way to another, which cuts the Gaussian of a lag off at that value's time.
func (d *drawer) draw(q model.Query, number, points int) (values []float64, path curve.Path) {
	const mostShrinkings, nearer, mostRefuted = 5, 0.6, 100
	normals, scale := d.normals(q, number), 1+q.Widening
	for shrinkings, refuted := 0, 0; ; {
		s := d.sample(q, number, scale)
		if q.PathsFrom != nil {
			path = curve.Path{Times: make([]float64, 0, points), Values: make([]float64, 0, points*len(d.outputs))}
			s.Path, s.Since = &path, (*q.PathsFrom-d.traces[0].Origin)/d.Time
		}
		values, outcome := d.solve(dense.Moved(make([]float64, len(normals)), scale, normals), s)
		switch {
		case outcome == sde.Refuted && refuted < mostRefuted:
			refuted++
			d.redraw(normals[d.filter.Starts():], q.Key.With("again").At(number).At(refuted).Rand())
		case d.Reach > 0 && shrinkings < mostShrinkings && (outcome == sde.Unsolved || d.strays(values)):
			shrinkings, scale = shrinkings+1, scale*nearer
		default:
			return values, path
		}
	}
}

// redraw sets other multiples of the coordinates' moves.
func (d *drawer) redraw(multiples []float64, r *rand.Rand) {
	for k := range multiples {
		multiples[k] = r.NormFloat64()
	}
	if d.resampled != nil {
		copy(multiples, d.resampled[r.IntN(len(d.resampled))])
	}
}

// sample returns the noise of a numbered draw, times a scale.
func (d *drawer) sample(q model.Query, number int, scale float64) sde.Sample {
	return sde.Sample{Scale: scale * math.Sqrt(d.inflation), Key: q.Key.With(q.Context.Name).At(number)}
}

// linearDraws solves a small share of each draw, and magnifies its effect.
func (d *drawer) linearDraws(q model.Query) (draws [][]float64) {
	const share = 0.01 // which leaves as much of the second order, and lies well above the solver's error
	const none = 1e-9  // and not 0, so that the solver steps as it does with noise
	centre, _ := d.solve(make([]float64, d.all.Rows), d.sample(q, 0, none))
	for number := q.FirstDraw; number < q.FirstDraw+q.Draws; number++ {
		multiples := d.normals(q, number)
		dense.Rescale(multiples, share)
		values, _ := d.solve(multiples, d.sample(q, number, share))
		draws = append(draws, d.restore(dense.Moved(d.Means, (1+q.Widening)/share, dense.Moved(values, -1, centre))))
	}
	return draws
}

// Scatters reports whether draws through the solver would lie far outside a band that is narrow. The data then confine the coordinates
// to a curved valley, as they do the weights of hidden states, and a Gaussian's draws leave it.
func (p *Prediction) Scatters(how Drawing) bool {
	const probes, rounding = 16, 1e-9
	const narrow, excess = 0.1, 2 // a deviation in the channels' sizes, and the factor on it that so many probes never reach by chance
	d, key := p.newDrawer(how), model.Query{Key: random.NewKey(0, "scatter")}
	centre, _ := d.solve(make([]float64, d.all.Rows), sde.Sample{})
	squares, widest := make([]float64, len(centre)), make([]float64, len(p.outputs))
	for number := range probes {
		values, outcome := d.solve(d.normals(key, number), sde.Sample{})
		if outcome != sde.Solved || d.strays(values) { // Such a draw is taken again.
			continue
		}
		for i, v := range values {
			squares[i] += (v - centre[i]) * (v - centre[i]) / probes
		}
	}
	for _, a := range p.answers {
		sd := math.Sqrt(p.Variances[a.At])
		if c := a.At % len(widest); !a.Smoothed { // A forecast's band narrows at each turn of a swing, and so counts as its widest so far.
			widest[c] = max(widest[c], sd)
			sd = widest[c]
		}
		if sd < narrow && math.Sqrt(squares[a.At]) > excess*sd+rounding {
			return true
		}
	}
	return false
}

func (d *drawer) restore(values []float64) []float64 {
	for state := range slices.Chunk(values, len(d.outputs)) {
		for i, v := range state {
			state[i] = d.Restore(i, v)
		}
	}
	return values
}

// Telling returns some moves without their parts that change no value of a joint prediction to first order. The data say
// nothing of such a part, so it is large, and through the solver it would spoil what they do say.
//
// If A has the moves' effects on the values, each over its standard deviation, the moves are filtered by AᵀA·(AᵀA + τ)⁻¹.
func (p *Prediction) Telling(moves dense.Matrix) dense.Matrix {
	const negligibleShare = 3e-3 // of the variance of an average value. More would narrow the draws by over a tenth
	gram, values := dense.New(moves.Rows, moves.Rows), 0.0
	for _, a := range p.answers {
		if variance := p.Variances[a.At]; variance > 0 {
			dense.AddOuter(gram, 1/variance, dense.MulVec(moves, a.Slopes[p.filter.Starts():]))
			values++
		}
	}
	damped := dense.Clone(gram)
	dense.Add(damped, negligibleShare*max(values, 1), dense.Identity(moves.Rows))
	return dense.Mul(dense.Mul(gram, dense.Inverse(damped)), moves)
}

// Bends returns how far each value is from linear in the first so many moves: the sum, over those, of the mean distance
// of its solutions at two deviations to either side from its tangent. That sees an inflection too. It is NaN where one fails.
func (p *Prediction) Bends(how Drawing, moves int) []float64 {
	const deviations = 2
	d, bends := p.newDrawer(how), make([]float64, len(p.Means))
	for k := range moves {
		move := p.filter.Starts() + k
		for _, side := range []float64{-deviations, deviations} {
			multiples := make([]float64, d.all.Rows)
			multiples[move] = side
			values, _ := d.solve(multiples, sde.Sample{})
			for _, a := range p.answers {
				tangent := p.Means[a.At] + side*dense.Dot(d.all.Row(move), a.Slopes)
				bends[a.At] += math.Abs(values[a.At]-tangent) / 2
			}
		}
	}
	return bends
}
