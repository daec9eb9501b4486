package nlme

import (
	"math"
	"slices"

	"condp/internal/censor"
	"condp/internal/kernels"
	"condp/model/internal/dense"
	"condp/model/internal/sde"
)

const (
	// startSD is that of the prior on an unknown start, in its units. It matters only for what the measurements cannot tell.
	startSD = 10
	// negligible, in nats, is a gain that is not worth a solve. Where the volume is to be compared, which changes with the first power of a step, it is slight.
	negligible, slight = 1e-3, 1e-5
)

// A Subject is an environment that is being fitted.
type Subject struct {
	Index  int
	Design []float64 // a 1, and then its covariates
	Traces []sde.Trace
	// Before has the Values and Squares that the traces' pasts stand for, and earlier is those values' curvature.
	Before  ChannelTotals
	earlier dense.Matrix
}

// A survey is a subject's cost around some coordinates and starts, as a quadratic in the
// first so many coordinates. The starts are eliminated: they follow the coordinates.
type survey struct {
	*Subject
	Totals
	quadratic
	x, starts []float64
	pressed   bool // against a wall, as its descent has found
	// These are of the traces that may be lenient. run is the most outliers of a channel in a row, not counting a value that is stuck.
	judged ChannelTotals
	run    int
	// startStep is the starts' step if x stays, startGain what that promises, and startSlopes their derivatives by x.
	startStep   []float64
	startGain   float64
	startSlopes dense.Matrix
	startMoves  []dense.Matrix // of each trace: independent ones, by a standard deviation
}

// survey filters a subject. Its cost is not finite if there is no solution. Outliers are
// few and far between: where there would be many, or several in a row, the fit is poor, and all values count.
func (s *Subject) survey(f *sde.Filter, x, starts []float64, columns int) *survey {
	const valuesForOutlier, longestRun = 5, 2
	v := s.filter(f, x, starts, columns, false)
	if all := v.judged; all.Outliers > max(all.Values/valuesForOutlier, 1) || all.Outliers == all.Values && all.Values > 0 || v.run > longestRun {
		return s.filter(f, x, starts, columns, true)
	}
	return v
}

func (s *Subject) filter(f *sde.Filter, x, starts []float64, columns int, lenient bool) *survey {
	free := f.Starts()
	if len(starts) != free*len(s.Traces) {
		starts = make([]float64, free*len(s.Traces))
	}
	v := &survey{Subject: s, x: x, starts: starts, startSlopes: dense.New(len(starts), columns)}
	v.quadratic, v.Channels = quadratic{make([]float64, columns), dense.New(columns, columns)}, make([]ChannelTotals, f.Channels())
	v.Starts, v.StartPenalty = float64(len(starts)), startPenalty(starts)
	v.Cost = v.StartPenalty
	f.Set(x)
	for i := range s.Traces {
		s.Traces[i].Lenient = lenient
		if !f.Run(&s.Traces[i], starts[i*free:][:free], columns) {
			v.Cost = math.Inf(1)
			return v
		}
		v.count(&s.Traces[i])
		v.add(f, i)
		f.Work += float64(s.Traces[i].Rows.Rows * (100 + columns*columns/20))
	}
	for k := range columns {
		v.Cost += 0 * v.curvature.Row(k)[k] // NaN, unless that is finite
	}
	return v
}

func startPenalty(starts []float64) float64 {
	return dense.Dot(starts, starts) / (2 * startSD * startSD)
}

func (v *survey) count(t *sde.Trace) {
	last, stuck, runs := make([]float64, len(v.Channels)), make([]float64, len(v.Channels)), make([]int, len(v.Channels))
	if t.From != nil {
		defer func(judged ChannelTotals, run int) { v.judged, v.run = judged, run }(v.judged, v.run)
	}
	for i := range t.Innovations {
		in := &t.Innovations[i]
		c := &v.Channels[in.Index]
		v.Cost, c.Cost = v.Cost+in.Cost, c.Cost+in.Cost
		censored := censor.Is(in.Value)
		if censored && (in.Outlier || in.Counts()) {
			c.Censored++
		}
		switch {
		case in.Outlier:
			c.Values, c.Outliers, c.Far = c.Values+1, c.Outliers+1, c.Far+in.Z*in.Z
			v.judged.Values, v.judged.Outliers = v.judged.Values+1, v.judged.Outliers+1
			if runs[in.Index] == 0 || in.Value != stuck[in.Index] {
				runs[in.Index]++
			}
			v.run, stuck[in.Index] = max(v.run, runs[in.Index]), in.Value
		case in.Counts():
			z := in.Counted()
			v.judged.Values++
			if in.Wild() {
				c.Wild++
			}
			c.Values, c.Squares = c.Values+1, c.Squares+z*z
			if censored { // Successive ones have one sign, however good the fit.
				c.CensoredSquares, z = c.CensoredSquares+z*z, 0
			}
			c.Lagged += z * last[in.Index]
			last[in.Index], runs[in.Index] = z, 0
			v.Weight, c.Variance = v.Weight+in.Weight(), c.Variance+in.Variance()
		}
	}
}

// add takes in trace number i. Its starts' prior counts as further rows, and all rows are projected
// off the starts' columns before they are squared, so that rounding cannot make the curvature negative.
func (v *survey) add(f *sde.Filter, i int) {
	t, free := &v.Traces[i], f.Starts()
	values, columns := t.Rows.Rows, len(v.gradient)
	rows, residuals := f.Room(values+free, free+columns), make([]float64, values+free)
	clear(rows.Data[values*rows.Cols:])
	for r := range t.Innovations {
		in := &t.Innovations[r]
		weight := math.Sqrt(in.Information)
		dense.Scale(rows.Row(r), weight, t.Rows.Row(r))
		if in.Counts() {
			residuals[r] = in.Score / weight
		}
	}
	byStart, byCoordinate := rows.Block(0, 0, rows.Rows, free), rows.Block(0, free, rows.Rows, columns)
	if free > 0 {
		for k := range free {
			rows.Row(values + k)[k], residuals[values+k] = 1.0/startSD, v.starts[i*free+k]/startSD
		}
		moves, slopes := dense.InverseRoot(dense.TMul(byStart, byStart)), v.startSlopes.Block(i*free, 0, free, columns)
		along := dense.MulVec(moves, dense.TMulVec(byStart, residuals))
		dense.Add(slopes, -1, dense.TMul(moves, dense.Mul(moves, dense.TMul(byStart, byCoordinate))))
		kernels.MatMul(byCoordinate, byStart, slopes, kernels.Accumulate)
		v.startStep = append(v.startStep, dense.Moved(make([]float64, free), -1, dense.TMulVec(moves, along))...)
		v.startGain, v.startMoves = v.startGain+dense.Dot(along, along)/2, append(v.startMoves, moves)
		v.StartVolume += float64(free)*math.Log(startSD) - dense.LogDiagonal(moves)
	}
	dense.AddScaled(v.gradient, 1, dense.TMulVec(byCoordinate, residuals))
	dense.AddGram(v.curvature, byCoordinate)
}

// A point is a subject's coordinates and starts, and its cost there.
type point struct {
	x, starts []float64
	cost      float64
}

// moved returns a point after a move of the first coordinates, with the starts following. They also take a share of their own step.
func (v *survey) moved(from point, move []float64, share float64) point {
	to := point{x: slices.Clone(from.x), starts: dense.Moved(from.starts, share, v.startStep)}
	dense.AddScaled(to.x[:len(move)], 1, move)
	dense.AddScaled(to.starts, 1, dense.MulVec(v.startSlopes.Block(0, 0, len(to.starts), len(move)), move))
	return to
}

// replay returns the cost at another point, under the gains of the survey. pass is [sde.Filter.Replay], or its like.
func (v *survey) replay(f *sde.Filter, at point, pass func(*sde.Trace, []float64) float64) float64 {
	free, cost := f.Starts(), startPenalty(at.starts)
	f.Set(at.x)
	for i := 0; i < len(v.Traces) && kernels.Finite(cost); i++ {
		cost += pass(&v.Traces[i], at.starts[i*free:][:free])
	}
	return cost
}

// A descent is a subject's problem in some unknowns, which a basis takes to the first coordinates.
type descent struct {
	quadratic // with the prior
	metric    []float64
	least     float64 // the gain that is worth a step
	move      func(step []float64) []float64
	penalty   func(step []float64) float64
}

// descend takes one step from the survey's point, and returns it with where it leads. It is zero if none lowers the cost.
// Where a try meets a wall, a step along that is tried too.
func (v *survey) descend(f *sde.Filter, fam *Family, d descent, r *Region) (step []float64, best point) {
	const tries, shortening = 5, 3
	step = make([]float64, len(d.gradient))
	from, share := point{v.x, v.starts, v.Cost + d.penalty(step)}, 1.0
	misfit := max(v.All().Squares/max(v.All().Values, 1), 1) // by which the noise is understated
	best = from
	attempt := func(q quadratic, r *Region) (cost float64, worthwhile bool) {
		trial := r.step(q, d.metric, func(step []float64) float64 { return fam.reach(d.move(step)) })
		r.Promised += share * (2 - share) * v.startGain
		if !(r.Promised > d.least*misfit) {
			return from.cost, false
		}
		to := v.moved(from, d.move(trial), share)
		to.cost = v.replay(f, to, f.Replay) + d.penalty(trial)
		if to.cost < best.cost {
			step, best = trial, to
		}
		return to.cost, true
	}
	for try := range tries {
		cost, worthwhile := attempt(d.quadratic, r)
		if !worthwhile || r.judge(from.cost-cost) {
			break
		}
		if !v.pressed && fam.walled(from.cost, cost) {
			v.pressed = true
			attempt(quadratic{d.gradient, fam.holdTimed(d.curvature)}, new(Region))
		}
		share /= shortening * float64(1+try)
	}
	return step, best
}

// walled reports whether a step that raised a subject's cost so far may have met a wall.
func (fam *Family) walled(from, to float64) bool {
	const wall = 2 // nats
	return fam.Timed != nil && to > from+wall
}

// holdTimed returns a curvature under which the timed coordinates do not move.
func (fam *Family) holdTimed(curvature dense.Matrix) dense.Matrix {
	const firm = 1e12
	held := dense.Clone(curvature)
	for _, i := range fam.Timed {
		if i < held.Rows {
			held.Row(i)[i] = firm * max(held.Row(i)[i], 1)
		}
	}
	return held
}

// Following returns the covariance of a subject's own coordinates as independent moves, and their
// derivatives by all the mean coordinates. variation is Ω⁻¹, and curvature that of the subject's data.
func Following(curvature, variation dense.Matrix) (moves, slopes dense.Matrix) {
	own := variation.Rows
	both, pull := dense.Clone(curvature.Block(0, 0, own, own)), dense.New(own, curvature.Cols)
	dense.Add(both, 1, variation)
	dense.Add(pull.Block(0, 0, own, own), 1, variation)
	dense.Add(pull.Block(0, own, own, pull.Cols-own), -1, curvature.Block(0, own, own, pull.Cols-own))
	moves = dense.InverseRoot(both)
	return moves, dense.TMul(moves, dense.Mul(moves, pull))
}

// Follow returns a subject's moves, given some of its mean and the slopes from [Following].
func Follow(meanMoves, slopes dense.Matrix) dense.Matrix {
	moves := dense.Clone(meanMoves)
	kernels.MatMul(moves.Block(0, 0, moves.Rows, slopes.Rows), meanMoves, dense.T(slopes), kernels.Set)
	return moves
}

// Widen returns moves of the first coordinates as moves of so many.
func Widen(moves dense.Matrix, size int) dense.Matrix {
	wide := dense.New(moves.Rows, size)
	dense.Add(wide.Block(0, 0, moves.Rows, moves.Cols), 1, moves)
	return wide
}

// allMoves returns independent moves of trace number i's starts and the coordinates, given those of the coordinates.
func (v *survey) allMoves(i int, moves dense.Matrix) dense.Matrix {
	if len(v.startMoves) == 0 {
		return moves
	}
	free := v.startMoves[i].Rows
	all := dense.New(free+moves.Rows, free+moves.Cols)
	dense.Add(all.Block(0, 0, free, free), 1, v.startMoves[i])
	dense.Add(all.Block(free, free, moves.Rows, moves.Cols), 1, moves)
	kernels.MatMul(all.Block(free, 0, moves.Rows, free), moves, dense.T(v.startSlopes.Block(i*free, 0, free, moves.Cols)), kernels.Set)
	return all
}
