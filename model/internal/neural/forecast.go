package neural

import (
	"cmp"
	"math"
	"slices"

	"condp/internal/kernels"
	"condp/internal/linear"
	"condp/model"
	"condp/model/internal/attention"
	"condp/model/internal/filter"
	"condp/model/internal/flat"
	"condp/model/internal/scaling"
)

// An answer is a query being worked on.
type answer struct {
	model.Forecast
	times    []float64 // the query's, on the track's clock
	order    []int     // sorts them
	track    *filter.Track
	summary  []float32
	factor   []float64 // the Cholesky factor of the control's precision
	stray    stray
	meanOnly bool
	exact    bool
	noise    []float64 // the variance of measuring each value
}

// Forecast infers each context's states, and then walks from them to the times
// asked for. Those times never enter the inference, so each forecast is the same
// whichever others are asked for (Proposition 1).
func (p *predictor) Forecast(queries []model.Query) []model.Forecast {
	answers := make([]answer, len(queries))
	var open []*answer
	var tracks []*filter.Track
	var asked []model.Query
	var codes []*model.Code
	for i, q := range queries {
		a := &answers[i]
		a.Forecast, a.meanOnly, a.exact = model.FailedForecast(q, p.Space.Width()), q.MeanOnly, q.Exact
		a.Control = p.joined(q.Code).Mean
		a.track = p.trackOf(q.Context)
		if a.track == nil {
			continue
		}
		origin := q.Context.PastTime
		if q.Context.Past == nil {
			origin = q.Context.Measured().Times[0]
		}
		for j, time := range q.Times {
			a.times, a.order = append(a.times, (time-origin)/p.Time), append(a.order, j)
		}
		slices.SortStableFunc(a.order, func(i, j int) int { return cmp.Compare(a.times[i], a.times[j]) })
		open, tracks, asked, codes = append(open, a), append(tracks, a.track), append(asked, q), append(codes, q.Code)
	}
	var checked []*answer
	for i, r := range p.read(tracks, codes) {
		control := p.joined(codes[i])
		if codes[i] == nil || !asked[i].Tuned {
			control = p.joined(codes[i], r)
		}
		a := open[i]
		a.Control, a.summary, a.factor, a.track.Control = control.Mean, r.summary, p.factor(control), flat.Converted[float32](control.Mean)
		// Without a code, the context's misfit is the control's doing, which the band already counts.
		if p.hasPosterior() && !a.meanOnly && (codes[i] != nil || p.envs == 1) {
			checked = append(checked, a)
		}
	}
	p.findStrays(checked)
	for _, meanOnly := range []bool{false, true} {
		for _, exact := range []bool{false, true} {
			other := func(a *answer) bool { return a.meanOnly != meanOnly || a.exact != exact || len(a.times) == 0 }
			p.answer(slices.DeleteFunc(slices.Clone(open), other), meanOnly, exact)
		}
	}
	forecasts := make([]model.Forecast, len(queries))
	for i := range answers {
		forecasts[i] = answers[i].Forecast
	}
	return forecasts
}

func (p *predictor) answer(answers []*answer, meanOnly, exact bool) {
	p.use(job{weights: p.weights, byControl: !meanOnly, byDraws: !meanOnly && p.hasPosterior()})
	p.filter.KeepSensitivity = true
	noise := slices.Clone(p.filter.Measurement)
	if exact {
		const rounding = 1e-12 // a variance, which keeps a replicate's gain finite
		p.filter.Exact = true
		flat.Fill(p.filter.Measurement, rounding)
	}
	tracks := make([]*filter.Track, len(answers))
	for i, a := range answers {
		// An exact measurement makes all those on one side of it irrelevant to times on the other.
		first, end := 0, len(a.track.Times)
		for k, time := range a.track.Times {
			switch {
			case !p.filter.Pins(a.track, k):
			case time <= a.times[a.order[0]]:
				first = k
			case time > a.times[a.order[len(a.order)-1]]:
				end = min(end, k+1)
			}
		}
		*a.track = p.Part(a.track, first, end)
		tracks[i], a.noise = a.track, noise
	}
	p.run(tracks, func(first int, group []*filter.Track) {
		var walks []*walk
		for _, a := range answers[first:][:len(group)] {
			p.filter.Smooth(a.track)
			for k, node := range a.track.Nodes {
				if p.filter.Pins(a.track, k) { // and so is as uncertain as its measurement
					for i, noise := range p.filter.Measurement {
						node.Covariance[p.filter.Diagonal(i)] = noise
					}
				}
			}
		}
		p.correctStarts(answers[first:][:len(group)])
		for _, a := range answers[first:][:len(group)] {
			walks = p.planWalks(walks, a)
		}
		p.walk(walks)
	})
}

// correctStarts applies the initial encoder to each track's last node.
func (p *predictor) correctStarts(answers []*answer) {
	uncertain := slices.DeleteFunc(slices.Clone(answers), func(a *answer) bool {
		last := len(a.track.Times) - 1
		return p.filter.Pins(a.track, last) || last == 0 && a.track.From != nil // which leaves nothing to read
	})
	for group := range slices.Chunk(uncertain, p.lanes()) {
		g, lanes := p.graph, len(group)
		g.begin(p.weights, nil)
		mean, means := g.blank(lanes)
		sd, sds := g.blank(lanes)
		summary, summaries := g.Const(attention.Width, lanes)
		for lane, a := range group {
			node := a.track.Nodes[len(a.track.Nodes)-1]
			attention.SetLane(summaries, lane, lanes, a.summary)
			for i, v := range p.deviations(node.Covariance) {
				means[g.place(i, lane, lanes)], sds[g.place(i, lane, lanes)] = node.State[i], v
			}
		}
		shift, widen := g.encodeInitial(mean, sd, summary)
		corrected, factors := g.Value(g.AddMul(mean, sd, shift)), g.Value(g.Exp(widen))
		for lane, a := range group {
			node, block := a.track.Nodes[len(a.track.Nodes)-1], p.filter.Block
			for i := range node.State {
				node.State[i] = corrected[g.place(i, lane, lanes)]
				for j := range block {
					node.Covariance[i*block+j] *= float64(factors[g.place(i, lane, lanes)] * factors[g.place(i-i%block+j, lane, lanes)])
				}
			}
		}
	}
}

// variances sets dst to each value's variance: that in a covariance, plus what the
// uncertainties of the control and of the weights cause through a sensitivity.
func (p *predictor) variances(dst []float64, a *answer, covariance []float64, sensitivity []float32) {
	n, columns, ofWeights := p.codeSize, p.filter.Params, leverage(a.Control)
	row := make([]float64, n)
	for i := range dst {
		slopes := sensitivity[i*columns:][:columns]
		for k := range row {
			row[k] = float64(slopes[k])
		}
		linear.SolveLower(a.factor, n, row)
		dst[i] = max(covariance[p.filter.Diagonal(i)], 0)
		for _, v := range row {
			dst[i] += v * v
		}
		dst[i] += ofWeights * float64(kernels.Dot(slopes[n:], slopes[n:]))
	}
}

// record decodes (7) the state at a's time number at. variances is nil for a mean alone.
func (p *predictor) record(a *answer, at int, state []float32, variances []float64) {
	if !filter.Finite(state) || slices.ContainsFunc(variances, func(v float64) bool { return !(v < math.MaxFloat32) }) {
		return
	}
	width, points, band := p.Space.Width(), p.Space.Points(), float64(p.weights[p.bandScale.Offset])
	status := model.OK
	if p.Space.IsField() && a.times[at] < 0 || scaling.FarCode(a.Control) { // diffusion cannot be run backwards
		status = model.Extrapolated
	}
	strayed := 0.0 // in the units of variances
	if a.stray.variance > 0 {
		strayed = a.stray.over(p.gapsAway(a.track, a.times[at])) / (band * band)
	}
	for i, v := range state[:width] {
		c, z := i/points, float64(v)
		a.Mean[at*width+i] = p.Mean[c] + p.SD[c]*z
		if p.Seen[c].Far(a.Mean[at*width+i]) {
			status = model.Extrapolated
		}
		if variances != nil {
			a.StateSD[at*width+i] = band * p.SD[c] * math.Sqrt(variances[i]+strayed)
			a.SD[at*width+i] = band * p.SD[c] * math.Sqrt(variances[i]+strayed+a.noise[i])
		}
	}
	a.Status[at] = status
}
