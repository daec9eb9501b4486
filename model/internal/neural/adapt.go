package neural

import (
	"math"
	"slices"

	"condp/internal/optim"
	"condp/model"
	"condp/model/internal/filter"
	"condp/model/internal/flat"
	"condp/model/internal/selection"
	"condp/numerics/random"
)

const (
	maxAdaptIterations = 30
	minAdaptGaps       = 9    // of a grid, however large
	adaptTolerance     = 0.01 // nats
	// A code whose residuals have poorFit times the training's variance may sit in
	// a wrong minimum, and is tuned again from other starts.
	poorFit     = 25
	extraStarts = 4
	// A new environment may be far from all the training's. Beyond this squared
	// distance the standard prior has only this precision.
	priorCore, loosePrecision = 16, 0.01
	// A misfit is no white noise, so an environment's own data may fit so many times
	// worse under its stored code, in standard deviations, than under one tuned to them.
	toleratedMisfit = 3
)

// A tuning is the search for one environment's code.
type tuning struct {
	tracks []*filter.Track
	prior  model.Code
	stored bool // the prior came from other data, and is Gaussian throughout
	start  []float64

	code      model.Code
	cost      float64
	misfit    float64 // the cost without the prior's
	inflation float64 // the residuals' variance over the training's, at least 1
	count     int     // of the residuals
}

// Adapt tunes only ξ: by Levenberg–Marquardt on the filter's likelihood, from
// the context encoder's guess. The curvature at the minimum is its precision.
func (p *predictor) Adapt(envs []model.Evidence) []model.Adapted {
	standard := p.centred(1)
	tunings := make([]tuning, len(envs))
	var all []*filter.Track
	for i, env := range envs {
		tunings[i] = tuning{prior: standard, code: standard, cost: math.Inf(1)}
		for _, traj := range env.Trajectories {
			if track := p.trackOf(traj); track != nil && len(track.Times) > 1 {
				tunings[i].tracks = append(tunings[i].tracks, track)
			}
		}
		all = append(all, tunings[i].tracks...)
	}
	readings := p.read(all, make([]*model.Code, len(all)))
	for i := range tunings {
		t := &tunings[i]
		t.start, readings = p.joined(nil, readings[:len(t.tracks)]...).Mean, readings[len(t.tracks):]
		t.tracks = p.affordable(t.tracks)
	}
	p.tune(pointers(tunings))
	for attempt := range extraStarts {
		poor := slices.DeleteFunc(pointers(tunings), func(t *tuning) bool { return t.inflation < poorFit })
		start, r := make([]float64, p.codeSize), random.NewKey(0, "adapt").At(attempt).Rand()
		for k := range start {
			start[k] = float64(min(attempt, 1)) * r.NormFloat64()
		}
		for _, t := range poor {
			t.start = start
		}
		if attempt == 0 {
			p.scout(poor)
		}
		p.tune(poor)
	}

	var updates []*tuning
	alone := slices.Clone(tunings)
	for i, env := range envs {
		if t := &tunings[i]; env.Prior != nil {
			t.prior, t.code, t.start, t.cost = *env.Prior, *env.Prior, env.Prior.Mean, math.Inf(1)
			t.stored, updates = true, append(updates, t)
		}
	}
	p.tune(updates)
	adapted := make([]model.Adapted, len(envs))
	for i, t := range tunings {
		allowance := p.independence(p.weights) * float64(t.count) * math.Log(toleratedMisfit)
		adapted[i] = model.Adapted{Code: t.code, Contradicts: t.stored && selection.Contradicts(t.cost, alone[i].misfit, allowance)}
	}
	return adapted
}

// centred returns a belief in the zero code.
func (m *process) centred(precision float64) model.Code {
	code := model.Code{Mean: make([]float64, m.codeSize), Precision: make([]float64, m.codeSize*m.codeSize)}
	for k := range m.codeSize {
		code.Precision[k*m.codeSize+k] = precision
	}
	return code
}

// scout moves each start to where the data lead under a loose prior. The standard
// one would hold a far environment's code near zero, and call the rest noise.
func (p *predictor) scout(tunings []*tuning) {
	scouts, loose := make([]tuning, len(tunings)), p.centred(loosePrecision)
	for i, t := range tunings {
		scouts[i] = tuning{tracks: t.tracks, prior: loose, start: t.start, code: loose, cost: math.Inf(1)}
	}
	p.tune(pointers(scouts))
	for i, t := range tunings {
		t.start = scouts[i].code.Mean
	}
}

// affordable returns the part of an environment's tracks that tunes its code. On
// a grid that is the shortest stretches between complete snapshots, and otherwise
// a sample of long stretches.
func (m *process) affordable(tracks []*filter.Track) []*filter.Track {
	const longest = 256 // gaps
	var w windows
	for _, t := range tracks {
		for first, k := 0, 1; k < len(t.Times); k++ {
			ends := k == len(t.Times)-1 || k-first >= longest || m.recipe.shortestGaps && !slices.ContainsFunc(m.At(t, k), flat.Missing)
			if ends && t.Times[k] > t.Times[first] {
				stretch := m.Part(t, first, k+1)
				w.tracks, w.envs, first = append(w.tracks, &stretch), append(w.envs, 0), k
			}
		}
	}
	if m.recipe.shortestGaps {
		return w.shortest(max(minAdaptGaps, m.recipe.newtonGaps/2)).tracks
	}
	return w.fixedSample(m.recipe.newtonGaps).tracks
}

// tune runs each search from its start, all in one batch, and keeps what is
// better than the tuning had.
func (p *predictor) tune(tunings []*tuning) {
	type search struct {
		*tuning
		*optim.Marquardt
		rows []float32
		lost bool
	}
	var searches []*search
	for _, t := range tunings {
		searches = append(searches, &search{tuning: t, Marquardt: optim.NewMarquardt(t.start, adaptTolerance)})
	}
	p.use(job{weights: p.weights, byControl: true})
	independence := p.independence(p.weights)
	for range maxAdaptIterations {
		var tracks []*filter.Track
		var owners []*search
		for _, s := range searches {
			s.rows, s.lost = s.rows[:0], false
			control := flat.Converted[float32](s.Trial)
			for _, t := range s.tracks {
				t.Control, tracks, owners = control, append(tracks, t), append(owners, s)
			}
		}
		p.run(tracks, func(first int, group []*filter.Track) {
			for i, t := range group {
				s := owners[first+i]
				s.rows, s.lost = append(s.rows, t.Rows...), s.lost || t.Lost || !filter.Finite(t.Rows)
			}
		})
		searches = slices.DeleteFunc(searches, func(s *search) bool {
			q, inflation := misfit(len(s.Trial), s.rows, independence)
			unexplained := q.Cost
			s.addPrior(&q, s.Trial)
			if s.lost {
				q.Cost, inflation = math.Inf(1), math.Inf(1)
			}
			if q.Cost < s.cost || math.IsInf(s.cost, 1) {
				s.cost, s.misfit, s.inflation, s.count = q.Cost, unexplained, inflation, len(s.rows)/(p.codeSize+1)
				if !s.lost {
					s.code = model.Code{Mean: slices.Clone(s.Trial), Precision: slices.Clone(q.Curvature)}
				}
			}
			return !s.Tell(q)
		})
	}
}

// misfit returns the negative log-likelihood around a code of n values, from the filter's
// rows. The residuals' variance is a free factor, the inflation: an environment
// that fits worse than the training did gets a less certain code.
func misfit(n int, rows []float32, independence float64) (q optim.Quadratic, inflation float64) {
	count := float64(len(rows) / (n + 1))
	inflation = math.Inf(1)
	for range 6 {
		sum := 0.0
		for at := n; at < len(rows); at += n + 1 {
			square := float64(rows[at]) * float64(rows[at])
			sum += filter.Trust(square/inflation) * square
		}
		inflation = max(1, sum/max(count, 1))
	}
	q = optim.Quadratic{Cost: independence * count / 2 * math.Log(inflation), Gradient: make([]float64, n), Curvature: make([]float64, n*n)}
	for row := range slices.Chunk(rows, n+1) {
		residual := float64(row[n])
		square := residual * residual / inflation
		q.Cost += independence * filter.PseudoHuber(square)
		for k, slope := range row[:n] {
			weighted := independence * filter.Trust(square) / inflation * float64(slope)
			q.Gradient[k] += weighted * residual
			for l, other := range row[:n] {
				q.Curvature[k*n+l] += weighted * float64(other)
			}
		}
	}
	return q, inflation
}

// addPrior adds the negative log-prior around a code.
func (t *tuning) addPrior(q *optim.Quadratic, code []float64) {
	n, mean := len(code), t.prior.Mean
	square, weight := 0.0, 1.0
	for i, precision := range t.prior.Precision {
		square += (code[i/n] - mean[i/n]) * precision * (code[i%n] - mean[i%n])
	}
	if square > priorCore && !t.stored {
		square, weight = priorCore+loosePrecision*(square-priorCore), loosePrecision
	}
	q.Cost += square / 2
	for i, precision := range t.prior.Precision {
		q.Gradient[i/n] += weight * precision * (code[i%n] - mean[i%n])
		q.Curvature[i] += weight * precision
	}
}
