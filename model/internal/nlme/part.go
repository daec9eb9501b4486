package nlme

import (
	"slices"

	"github.com/samber/lo"

	"condp/internal/kernels"
	"condp/model/internal/dense"
	"condp/model/internal/sde"
	"condp/numerics/random"
)

// phaseSums are what some subjects say in one phase of an iteration. Those of several shards add up, and
// their lists are joined.
type phaseSums struct{ numbers, locals []float64 }

// addLocal lists an environment's unknowns.
func (s *phaseSums) addLocal(index int, l Local) {
	s.locals = append(s.locals, float64(index))
	for _, part := range [][]float64{l.Own, l.Starts, l.Tilts} {
		s.locals = append(append(s.locals, float64(len(part))), part...)
	}
}

// setLocals takes the unknowns in a list.
func (f *Fit) setLocals(list []float64) {
	for len(list) > 0 {
		l := &f.Locals[int(list[0])]
		list = list[1:]
		for _, values := range []*[]float64{&l.Own, &l.Starts, &l.Tilts} {
			*values, list = list[1:][:int(list[0])], list[1+int(list[0]):]
		}
	}
}

// A part holds some subjects. Between phases it keeps only what it could compute again.
type part struct {
	family   *Family
	filter   *sde.Filter
	subjects []*Subject

	iteration int // of the estimator, at which all below was computed
	priors    priors
	locals    []local
	sums      linearSums
}

// newPart returns one for a single estimator.
func (fam *Family) newPart(f *sde.Filter, subjects []*Subject) *part {
	for _, s := range subjects {
		for i := range s.Traces {
			s.Traces[i].Smoothed = true
		}
	}
	return &part{family: fam, filter: f, subjects: subjects, iteration: -1}
}

// A local is a subject's part of an iteration.
type local struct {
	*survey
	to            point        // where its own step led
	moves, slopes dense.Matrix // from [Following]
	alongWall     dense.Matrix // the slopes if the timed coordinates stay
	tilts         []float64    // nil unless the plan is tilted
}

// linearSums are those of the first phase: the cost as a quadratic in the fixed effects, with the subjects following.
type linearSums struct {
	Totals
	quadratic
	after float64 // the cost after the subjects' own steps
}

func newLinearSums(p *Population, channels int) linearSums {
	n := len(p.Fixed)
	return linearSums{Totals: Totals{Channels: make([]ChannelTotals, channels)}, quadratic: quadratic{make([]float64, n), dense.New(n, n)}}
}

func (s *linearSums) pack() []float64 {
	var numbers []float64
	for _, v := range append(s.numbers(), &s.after) {
		numbers = append(numbers, *v)
	}
	return slices.Concat(numbers, s.gradient, s.curvature.Data)
}

func (s *linearSums) unpack(numbers []float64) {
	for _, v := range append(s.numbers(), &s.after) {
		*v, numbers = numbers[0], numbers[1:]
	}
	copy(s.curvature.Data, numbers[copy(s.gradient, numbers):])
}

// varianceSums are those of the last phase. They are views of one slice.
type varianceSums struct {
	sde.Statistics
	effects            []float64    // the sum of η
	squares, posterior dense.Matrix // and those of η·ηᵀ and of η's covariance
}

// newVarianceSums lays them over some numbers, or over new ones if those are nil.
func newVarianceSums(p *Population, numbers []float64) (s varianceSums, all []float64) {
	width := len(p.Noise.Variances[0])
	all = numbers
	if all == nil {
		all = make([]float64, 2*(sde.Kinds*width+p.Own*p.Own)+p.Own)
	}
	rest := all
	take := func(n int) (part []float64) {
		part, rest = rest[:n], rest[n:]
		return part
	}
	for kind := range sde.Kinds {
		s.Seen[kind], s.Expected[kind] = take(width), take(width)
	}
	s.effects = take(p.Own)
	s.squares, s.posterior = kernels.Dense(take(p.Own*p.Own), p.Own, p.Own), kernels.Dense(rest, p.Own, p.Own)
	return s, all
}

// accumulate returns the sums of any phase but placing.
func (s *part) accumulate(e *Estimator) phaseSums {
	s.filter.SetNoise(&e.Now.Noise)
	if s.iteration != e.Iteration {
		s.linearise(e)
	}
	switch e.Phase {
	case linearising:
		return phaseSums{numbers: s.sums.pack()}
	case summarising:
		return phaseSums{numbers: s.summarise(&e.Now.Population, e.Gauging)}
	case trying:
		return phaseSums{numbers: []float64{s.try(e)}}
	}
	return s.reweigh(e)
}

// try returns the cost of the estimator's trial.
func (s *part) try(e *Estimator) (sum float64) {
	step := dense.Moved(e.Trial, -1, e.Now.Fixed)
	for cost := range sde.Each(s.filter, len(s.locals), func(f *sde.Filter, i int) float64 {
		l := &s.locals[i]
		pass := f.Replay
		if e.Tries == 0 && e.Trusted {
			pass = f.Foresee
		}
		return s.land(f, l, e, pass).cost + dense.Dot(l.tilts, Mean(step, l.Design))
	}) {
		sum += cost
		if !kernels.Finite(sum) {
			break
		}
	}
	return sum
}

// linearise surveys each subject, and lets it take a step by itself. One that has no solution starts again from its mean, or else sits out.
func (s *part) linearise(e *Estimator) {
	p, channels := &e.Now.Population, s.filter.Channels()
	s.iteration, s.priors, s.locals, s.sums = e.Iteration, s.family.priors(p), s.locals[:0], newLinearSums(p, channels)
	for l := range sde.Each(s.filter, len(s.subjects), func(f *sde.Filter, i int) local { return s.settle(f, e, s.subjects[i]) }) {
		if l.survey == nil {
			s.sums.Lost++
			continue
		}
		s.add(l, Gaussian{Mean(p.Fixed, l.Design)[:p.Own], s.priors.variation})
	}
}

// settle does all the solves of one subject's part. That is zero if it has no solution.
func (s *part) settle(f *sde.Filter, e *Estimator, subject *Subject) local {
	mean, from := Mean(e.Now.Fixed, subject.Design), e.Now.Locals[subject.Index]
	v := subject.survey(f, e.Now.Coordinates(subject), from.Starts, len(mean))
	if !kernels.Finite(v.Cost) && (from.Own != nil || from.Starts != nil) {
		v = subject.survey(f, mean, nil, len(mean))
	}
	if !kernels.Finite(v.Cost) {
		return local{}
	}
	own, l := e.Now.Own, local{survey: v}
	prior := Gaussian{mean[:own], s.priors.variation}
	l.moves, l.slopes = Following(v.curvature, prior.Precision)
	if s.family.Timed != nil {
		_, l.alongWall = Following(s.family.holdTimed(v.curvature), prior.Precision)
	}
	d := descent{
		quadratic: quadratic{dense.Moved(prior.score(v.x), 1, v.gradient), dense.Clone(v.curvature.Block(0, 0, own, own))},
		least:     lo.Ternary(e.Tilted, slight, negligible),
		move:      func(step []float64) []float64 { return step },
		penalty:   func(step []float64) float64 { return prior.Penalty(dense.Moved(v.x[:own], 1, step)) },
	}
	dense.Add(d.curvature, 1, prior.Precision)
	d.metric = s.family.metric(d.quadratic, v.x, v.Weight)
	_, l.to = v.descend(f, s.family, d, new(Region))
	switch {
	case !e.Tilted:
	case e.TiltedAt == e.Iteration || len(from.Tilts) == 0:
		l.tilts = l.tilt(f, s.family, prior.Precision)
	default:
		l.tilts = from.Tilts
	}
	v.Volume = s.priors.ownSize - dense.LogDiagonal(l.moves)
	if v.pressed && e.Phase != summarising { // The wall tells the population where the subject is, though its slopes do not.
		v.curvature = s.family.holdTimed(v.curvature)
		l.moves, l.slopes = Following(v.curvature, prior.Precision)
	}
	return l
}

// add takes a subject's part into the sums.
func (s *part) add(l local, prior Gaussian) {
	v, own, size := l.survey, len(prior.Mean), len(l.x)
	v.Cost, v.Solved = v.Cost+prior.Penalty(v.x), 1
	totals := s.sums.numbers()
	for i, number := range v.numbers() {
		*totals[i] += *number
	}
	s.sums.after += l.to.cost

	gradient := meanGradient(v.quadratic, v.x, prior, l.moves)
	if l.tilts != nil {
		dense.AddScaled(gradient, 1, l.tilts)
	}
	curvature := dense.Clone(v.curvature)
	for i := range size {
		clear(curvature.Row(i)[:own])
	}
	kernels.MatMul(curvature, v.curvature.Block(0, 0, size, own), l.slopes, kernels.Accumulate)
	for j, a := range v.Design {
		dense.AddScaled(s.sums.gradient[j*size:][:size], a, gradient)
		for k, b := range v.Design {
			dense.Add(s.sums.curvature.Block(j*size, k*size, size, size), a*b, curvature)
		}
	}
	v.quadratic = quadratic{} // which is the bulk of a survey
	s.locals = append(s.locals, l)
}

// meanGradient returns that of a subject's cost by its mean coordinates, once the own ones have settled. data is the values' cost
// around x, and moves are from [Following]. The mean feels the data through the shared coordinates, and the own ones only through their prior.
func meanGradient(data quadratic, x []float64, prior Gaussian, moves dense.Matrix) []float64 {
	own, score := len(prior.Mean), dense.Moved(prior.score(x), 1, data.gradient)
	settled := dense.Moved(x[:own], -1, dense.TMulVec(moves, dense.MulVec(moves, score)))
	gradient := dense.Moved(data.gradient, 1, dense.MulVec(data.curvature.Block(0, 0, len(x), own), dense.Moved(settled, -1, x)))
	kernels.Scale(gradient[:own], -1, prior.score(settled))
	return gradient
}

// land returns where a subject goes under the estimator's trial, with its cost by a pass like [sde.Filter.Replay]. It is not taken through a wall.
func (s *part) land(f *sde.Filter, l *local, e *Estimator, pass func(*sde.Trace, []float64) float64) point {
	to, prior := s.follow(l, e, l.slopes)
	to.cost = l.replay(f, to, pass) + prior.Penalty(to.x)
	if !s.family.walled(l.to.cost, to.cost) {
		return to
	}
	along, _ := s.follow(l, e, l.alongWall)
	along.cost = l.replay(f, along, pass) + prior.Penalty(along.x)
	return lo.Ternary(along.cost < to.cost, along, to)
}

// follow returns where some slopes take a subject under the estimator's trial, and its prior there.
func (s *part) follow(l *local, e *Estimator, slopes dense.Matrix) (point, Gaussian) {
	mean := Mean(e.Trial, l.Design)
	move := dense.Moved(mean, -1, Mean(e.Now.Fixed, l.Design))
	copy(move, dense.MulVec(slopes, move))
	to := l.moved(l.to, move, 0)
	copy(to.x[e.Now.Own:], mean[e.Now.Own:]) // as the next survey will have them, to the last bit
	return to, Gaussian{mean[:e.Now.Own], s.priors.variation}
}

// reweigh sums the variances' statistics, and lists the subjects' unknowns.
func (s *part) reweigh(e *Estimator) (sums phaseSums) {
	own, size := e.Now.Own, e.Now.Size()
	var totals varianceSums
	totals, sums.numbers = newVarianceSums(&e.Now.Population, nil)
	meanMoves := dense.New(0, size)
	if !e.Unrestricted {
		meanMoves = dense.InverseRoot(e.Now.Precision)
	}
	var variation dense.Matrix
	if e.Tilted {
		variation = e.Now.Variation.Covariance(own, s.priors.directions)
	}
	var covariance dense.Matrix // of the fixed effects, if each subject's mean has its own
	if len(e.Now.Priors) > 1 {
		covariance = dense.TMul(meanMoves, meanMoves)
	}
	for i := range s.locals {
		l := &s.locals[i]
		to, prior := s.follow(l, e, l.slopes)
		if s.family.Timed != nil {
			to = s.land(s.filter, l, e, s.filter.Foresee)
		}
		sums.addLocal(l.Index, Local{to.x[:own], to.starts, l.tilts})
		if len(l.Design) > 1 {
			meanMoves = dense.T(dense.Root(MeanCovariance(covariance, l.Design)))
		}
		moves := dense.Stack(Follow(meanMoves, l.slopes), Widen(l.moves, size))
		effects := dense.Clone(moves.Block(0, 0, moves.Rows, own))
		dense.Add(effects.Block(0, 0, meanMoves.Rows, own), -1, meanMoves.Block(0, 0, meanMoves.Rows, own))
		kernels.MatMul(totals.posterior, effects, effects, kernels.TransposeA|kernels.Accumulate)
		effect := dense.Moved(to.x[:own], -1, prior.Mean)
		dense.AddScaled(totals.effects, 1, effect)
		dense.AddOuter(totals.squares, 1, effect)
		if l.tilts != nil { // Ω moves the mode, and with that the volume.
			shift := dense.MulVec(variation, l.tilts)
			dense.Rescale(shift, -1)
			dense.AddRankOne(totals.squares, effect, shift)
			dense.AddRankOne(totals.squares, shift, effect)
		}
		s.tally(totals.Statistics, l, to, moves, e.Unrestricted && !e.Now.Noise.Stochastic())
	}
	return sums
}

// tally adds a subject's innovations as they would be at a point, of which the coordinates are uncertain by some moves.
func (s *part) tally(sum sde.Statistics, l *local, to point, moves dense.Matrix, startsKnown bool) {
	free := s.filter.Starts()
	for i := range l.Traces {
		t, all := &l.Traces[i], l.allMoves(i, moves)
		if startsKnown {
			all = all.Block(free, 0, all.Rows-free, all.Cols)
		}
		all = folded(all, t.Rows.Rows, l.Index+i)
		step := slices.Concat(dense.Moved(to.starts[i*free:][:free], -1, l.starts[i*free:]), dense.Moved(to.x, -1, l.x))
		innovations := s.filter.Room(t.Rows.Rows, 1+all.Rows)
		kernels.MatMul(innovations, t.Rows, dense.T(dense.Stack(kernels.Dense(step, 1, len(step)), all)), kernels.Set)
		for r := range t.Innovations {
			innovations.Row(r)[0] += t.Innovations[r].Counted()
		}
		s.filter.Tally(sum, t, innovations)
	}
}

// folded returns a few sums of some moves, with random signs. Their outer products add up to those of the moves, on average (Hutchinson,
// Communications in Statistics 18, 1989). That is enough where the values are so many that the moves are a small correction.
func folded(moves dense.Matrix, values, stream int) dense.Matrix {
	const sums, valuesEach = 31, 8
	if moves.Rows <= 2*sums || values < valuesEach*moves.Cols {
		return moves
	}
	few, r := dense.New(sums, moves.Cols), random.NewKey(0, "moves").At(stream).Rand()
	for k := range moves.Rows {
		dense.AddLong(few.Row(k%sums), float64(2*r.IntN(2)-1), moves.Row(k))
	}
	return few
}
