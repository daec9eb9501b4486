package oracle

import (
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/optim"
	"condp/model"
)

const (
	maxIterations = 30
	// tolerance, in nats, is a step of about a fifth of a standard error.
	tolerance = 0.02
	// nudge is a finite difference's step, as a share of a range or of the data's spread.
	nudge = 1e-6
	// rangeMargin is how far a parameter may leave its range, as a share of the width.
	rangeMargin = 0.25
	// startSpread is the standard deviation of a start's prior, in those of its
	// channel. It matters only for what the measurements cannot tell.
	startSpread = 3
)

// A problem is a least-squares fit. Its unknowns are the free parameters, and
// then the start of each free shot.
type problem struct {
	prior  model.Code
	shots  []shot
	frozen bool // the parameters stay at the prior's mean
}

// A fit is a problem's cost around a point.
type fit struct {
	optim.Quadratic
	x       []float64
	squares float64 // of the residuals, in units of the noise
	freedom int     // residuals less starts
	// path holds the last free shot's states, and slopes their derivatives by each
	// parameter and then each value of its start. A slope is nil where it is zero.
	path   []float64
	slopes [][]float64
}

// plausible reports whether the noise explains the misfit.
func (f fit) plausible() bool {
	const margin, slack = 2, 12
	return 2*f.Cost <= margin*float64(f.freedom)+slack+float64(len(f.x))
}

// solve runs Levenberg–Marquardt from the given parameters and the shots' starts.
// The cost is infinite if the equations cannot be solved even there.
func (p *predictor) solve(q problem, params []float64) fit {
	x := slices.Clone(params)
	for _, s := range q.shots {
		if s.free {
			x = append(x, s.start...)
		}
	}
	best, search := p.evaluate(q, x), optim.NewMarquardt(x, tolerance)
	if math.IsInf(best.Cost, 1) {
		return best
	}
	for f, i := best, 0; i < maxIterations && search.Tell(f.Quadratic); i++ {
		f = p.evaluate(q, search.Trial)
		if f.Cost < best.Cost {
			best = f
		}
	}
	return best
}

// evaluate returns the negative log-posterior around x.
func (p *predictor) evaluate(q problem, x []float64) fit {
	size, n := len(p.names), len(x)
	f := fit{x: x, Quadratic: optim.Quadratic{Gradient: make([]float64, n), Curvature: make([]float64, n*n)}}
	impossible := fit{x: x, Quadratic: optim.Quadratic{Cost: math.Inf(1)}}
	for i, r := range p.ranges {
		if margin := rangeMargin * (r[1] - r[0]); !(x[i] >= r[0]-margin && x[i] <= r[1]+margin) {
			return impossible
		}
		for j := range size {
			precision := q.prior.Precision[i*size+j]
			f.Gradient[i] += precision * (x[j] - q.prior.Mean[j])
			f.Curvature[i*n+j] = precision
		}
		f.Cost += f.Gradient[i] * (x[i] - q.prior.Mean[i]) / 2
	}
	next := size
	for _, s := range q.shots {
		unknowns := lo.Range(size)
		if s.free {
			s.start = x[next:][:len(s.start)]
			for c, v := range s.start {
				if v < 0 {
					return impossible
				}
				channel := p.data.Channels[c]
				precision := math.Pow(startSpread*max(channel.SD(), p.noise), -2)
				f.Cost += precision * (v - channel.Mean) * (v - channel.Mean) / 2
				f.Gradient[next], f.Curvature[next*n+next] = precision*(v-channel.Mean), precision
				unknowns, next, f.freedom = append(unknowns, next), next+1, f.freedom-1
			}
		} else if len(s.Times) == 1 || q.frozen {
			continue
		}
		path, slopes := p.linearise(x[:size], s, q.frozen)
		if path == nil {
			return impossible
		}
		f.add(s, path, slopes, unknowns, p.noise)
		if s.free {
			f.path, f.slopes = path, slopes
		}
	}
	f.Cost += f.squares / 2
	if math.IsNaN(f.Cost) {
		return impossible
	}
	return f
}

// linearise returns a shot's states and their slopes, or nil if a solve fails.
func (p *predictor) linearise(params []float64, s shot, frozen bool) (path []float64, slopes [][]float64) {
	path = p.simulate(params, s.start, s.Times)
	if path == nil {
		return nil, nil
	}
	x, size := slices.Concat(params, s.start), len(params)
	slopes = make([][]float64, size)
	if s.free {
		slopes = make([][]float64, len(x))
	}
	for k := range slopes {
		step, was := nudge*p.spread, x[k]
		if k < size && frozen {
			continue
		} else if k < size {
			step = nudge * (p.ranges[k][1] - p.ranges[k][0])
		}
		x[k] += step
		slopes[k], x[k] = p.simulate(x[:size], x[size:], s.Times), was
		if slopes[k] == nil {
			return nil, nil
		}
		for i, v := range path {
			slopes[k][i] = (slopes[k][i] - v) / step
		}
	}
	return path, slopes
}

// add adds a shot's residuals, given which unknown each slope belongs to.
func (f *fit) add(s shot, path []float64, slopes [][]float64, unknowns []int, noise float64) {
	weight := 1 / (noise * noise)
	for i, v := range s.Values {
		if math.IsNaN(v) || !s.free && i < len(s.start) {
			continue
		}
		miss := path[i] - v
		f.squares, f.freedom = f.squares+weight*miss*miss, f.freedom+1
		for a, first := range slopes {
			if first == nil {
				continue
			}
			f.Gradient[unknowns[a]] += weight * first[i] * miss
			for b, second := range slopes {
				if second != nil {
					f.Curvature[unknowns[a]*len(f.x)+unknowns[b]] += weight * first[i] * second[i]
				}
			}
		}
	}
}
