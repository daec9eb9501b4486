package predict

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"condp/model"
)

// A fleet is what the training saw of one input.
type fleet struct {
	low, high, mean float64
	between, within float64 // the variances of the trajectories' levels, and about those
	move            float64 // half the mean square of its change over a step
	changes         float64 // in a trajectory, on average
	unsure          bool    // those may all have been of other inputs
}

// fleetOf describes input j, for steps of some length.
func fleetOf(s model.Summary, j int, step float64) fleet {
	all := s.Inputs[j]
	f, levels := fleet{low: all.Min, high: all.Max}, all
	if len(s.InputMoves) == len(s.Inputs) {
		levels = s.InputLevels[j]
		f.changes, f.move, f.between = s.InputChanges[j].Mean, (square(s.InputMoves[j].Mean)+square(s.InputMoves[j].SD()))/2, square(s.InputMeans[j].SD())
		f.within = max(square(levels.SD())-f.between, f.move)
		f.between += f.within / float64(max(s.InputMeans[j].Count, 1)) // as few trajectories do not show how others differ
	} else if changes := float64(all.Count - s.Spans.Count); changes > 0 && !all.Constant() {
		// An older run has only the values at which any input changed. They are taken to be independent.
		f.changes, f.unsure, f.between, f.within = changes/float64(s.Spans.Count), len(s.Inputs) > 1, square(all.SD()), square(all.SD())
		f.move = f.within * min(changes/float64(s.Gaps.Count), 1)
	}
	f.mean = levels.Mean
	if f.move > 0 {
		f.move = f.within * (1 - math.Pow(1-f.move/f.within, step/s.Gaps.Mean))
	}
	return f
}

func square(v float64) float64 { return v * v }

// A course is the forecast of one input, at step k after the last measurement:
//
//	x(k) = level + pattern(k) + r(k),   r(k) = persistence·r(k − 1) + shock
type course struct {
	level, persistence, variance float64   // the last is r's
	pattern                      []float64 // from the last value on; it repeats
	residual                     float64   // of the last value
	blank                        int       // steps from there to the last measurement
	low, high                    float64
}

// newCourse estimates one from an input's values at each step, which it overwrites. It returns nil if the input is not expected to move.
func newCourse(history []float64, blank int, periods []int, f fleet) *course {
	const firmness = 4 // how many of its own changes, or independent values, count as much as the fleet
	c := &course{pattern: []float64{0}, blank: blank, low: min(f.low, slices.Min(history)), high: max(f.high, slices.Max(history))}
	n, changes := float64(len(history)), float64(len(slices.Compact(slices.Clone(history)))-1)
	whole := stat.PopVariance(history, nil)
	for _, period := range periods {
		c.addPattern(history, period)
	}
	mean, within := stat.PopMeanVariance(history, nil)
	if len(c.pattern) > 1 { // the fleet's moments include it
		f.within, f.move = f.within*within/whole, f.move*within/whole
	}
	// Sizes are shrunk in their logarithms, as one series' may be many times another's. That of a variance from k values is low by about 1/k.
	shrink := func(own, others, evidence float64) float64 {
		share := evidence / (evidence + firmness)
		return math.Pow(own*math.Exp(1/max(evidence, 1)), share) * math.Pow(others, 1-share)
	}
	move := shrink(square(floats.Distance(history[1:], history[:len(history)-1], 2))/max(2*(n-1), 1), f.move, changes)
	independent := func(within float64) float64 { return max(n*move/max(2*within-move, move), 1) }
	if changes == 0 { // the longer it has stood still, the less it is like the others
		move *= firmness / (firmness + independent(f.within) - 1)
	}
	if move == 0 && len(c.pattern) == 1 {
		return nil
	}
	c.level, c.residual = mean, history[len(history)-1]-mean
	if move > 0 {
		within = max(shrink(within, f.within, min(changes, independent(within)-1)), move)
		doubt := within / independent(within)
		gain := doubt / (doubt + f.between)
		c.level, c.variance = mean+gain*(f.mean-mean), within+gain*f.between
		c.persistence, c.residual = 1-move/c.variance, history[len(history)-1]-c.level
		fitted := float64(len(c.pattern) - 1) // which took some of the noise, and will be off by as much
		c.variance *= (n + fitted) / (n - fitted)
	}
	return c
}

// addPattern moves a cycle's means from a history to the pattern, if they pass an F test in which the residuals are autoregressive.
// The period is a multiple of the pattern's length so far.
func (c *course) addPattern(history []float64, period int) {
	const deviations = 5 // of the F statistic, were there no cycle
	n, level := len(history), stat.Mean(history, nil)
	if n < 2*period {
		return
	}
	phase := func(i int) int { return (i + (period-1)*(n-1)) % period } // the last value's is 0
	means, counts, rest := make([]float64, period), make([]float64, period), slices.Clone(history)
	for i, v := range history {
		means[phase(i)], counts[phase(i)] = means[phase(i)]+v-level, counts[phase(i)]+1
	}
	floats.Div(means, counts)
	for i := range rest {
		rest[i] -= means[phase(i)]
	}
	added, left := float64(period-len(c.pattern)), float64(n-period)
	statistic := (unexplained(history) - unexplained(rest)) / added / (unexplained(rest) / left)
	if !(statistic > 1+deviations*math.Sqrt(2/added+2/left)) {
		return
	}
	floats.Scale(1-1/statistic, means) // James and Stein's
	for i := range history {
		history[i] -= means[phase(i)]
	}
	c.pattern = slices.Repeat(c.pattern, period/len(c.pattern))
	floats.Add(c.pattern, means)
}

// unexplained returns the sum of squares that a regression of each value on the one before leaves.
func unexplained(values []float64) float64 {
	before, after := values[:len(values)-1], values[1:]
	left := stat.Variance(after, nil)
	if spread := stat.Variance(before, nil); spread > 0 {
		left -= square(stat.Covariance(before, after, nil)) / spread
	}
	return max(left, 0) * float64(len(after)-1)
}

// mean returns the input's at a step, within its range.
func (c *course) mean(step int) float64 {
	k := step + c.blank
	return min(max(c.level+c.pattern[k%len(c.pattern)]+c.residual*math.Pow(c.persistence, float64(k)), c.low), c.high)
}

// shock returns the standard deviation of a step's. The first stands for those of the blank steps too.
func (c *course) shock(step int) float64 {
	steps := 1.0
	if step == 1 {
		steps += float64(c.blank)
	}
	return math.Sqrt(c.variance * (1 - math.Pow(c.persistence, 2*steps)))
}
