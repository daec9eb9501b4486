package weak

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
)

// A Line is the regression for one channel's rate in one environment. If the rate is right, the elements
// of Target, less those of its projection, are independent and standard normal.
type Line struct {
	Target []float64
	// Values is how many measurements the rows stand for, as each is the sum of a few.
	Values float64
	// Logs is half the sum of the logarithms of the innovations' variances, which the likelihood has beside their squares.
	Logs float64

	weights []float64
	steps   []step
}

// A step is the filter's at one measurement.
type step struct {
	from, to int // the nodes since the last
	row      int
	kept     float64 // the share of the last innovation that the level did not take up
	weight   float64 // of the innovation in its row
}

// Line returns a channel's, with at most so many rows. Slopes has, for each channel, the rate's derivative by it at the nodes, or nil for
// zeros. If that is nil itself, they are guessed from the curve's pace. Walk is a further variance of the state in a gap, over a measurement's.
func (v *Curves) Line(c, rows int, slopes [][]float64, walk float64) *Line {
	l := &Line{weights: v.weights}
	var changes []float64
	for _, r := range v.recordings {
		walks, s := v.walks(r, c, slopes), r.series[c]
		last, variance, kept := -1, 0.0, 0.0 // the level's
		for k, time := range s.times {
			at, inside := slices.BinarySearch(r.times, time)
			if !inside {
				continue
			}
			noise := r.variances[c][k]
			if last >= 0 {
				variance += floats.Sum(walks[last+1:at+1]) + walk*noise
				l.steps = append(l.steps, step{from: r.ends[last], to: r.ends[at], kept: kept, weight: 1 / math.Sqrt(variance+noise)})
				l.Logs, changes = l.Logs+math.Log(variance+noise)/2, append(changes, s.values[k]-s.values[k-1])
				kept = noise / (variance + noise)
				variance *= kept
			} else {
				variance = noise
			}
			last = at
		}
	}
	each := (len(l.steps) + rows - 1) / max(rows, 1)
	l.Values = float64(len(l.steps))
	innovation := 0.0
	for i := range l.steps {
		s := &l.steps[i]
		s.row = i / each
		s.weight /= math.Sqrt(float64(min(each, len(l.steps)-s.row*each)))
		innovation = s.kept*innovation + changes[i]
		if s.row == len(l.Target) {
			l.Target = append(l.Target, 0)
		}
		l.Target[s.row] += s.weight * innovation
	}
	return l
}

// walks returns the variance that a channel's integral gains in each gap of a recording, from the errors of all the curves.
func (v *Curves) walks(r recording, c int, slopes [][]float64) []float64 {
	const guessedShare = 0.25 // of the most that the channel's pace suggests
	walks, spread, pace := make([]float64, len(r.times)), v.data.channels[c].spread, 0.0
	if s := r.series[c]; slopes == nil {
		pace = guessedShare * v.data.channels[c].pace(s)
	}
	for k := 1; k < len(r.times); k++ {
		gap, node := r.times[k]-r.times[k-1], (r.ends[k-1]+r.ends[k])/2
		for j, s := range r.series {
			slope := 0.0
			if slopes == nil && j == c {
				slope = pace
			} else if slopes != nil && slopes[j] != nil {
				slope = slopes[j][node]
			}
			if slope != 0 {
				near := min(sort.SearchFloat64s(s.times, r.times[k]), len(s.times)-1)
				walks[k] += slope * slope * r.variances[j][near] * gap * (s.times[near] - s.times[max(near-1, 0)])
			}
		}
		if spread > 0 { // a long gap's curve is itself in doubt
			walks[k] += math.Pow(r.bends[c][k]/spread, 6) * spread * spread
		}
	}
	return walks
}

// pace returns the inverse of the shortest time in which a series moves by its spread.
func (c *channel) pace(s series) (pace float64) {
	for from, to := 0, 1; to < len(s.times); to++ {
		if math.Abs(s.values[to]-s.values[from]) > c.spread+3*math.Sqrt(noiseVariance(c.noise, s.values[to])) {
			from, pace = to, max(pace, 1/(s.times[to]-s.times[from]))
		}
	}
	return pace
}

// Project sets the rows that a term adds, from its values at the nodes.
func (l *Line) Project(rows, values []float64) {
	clear(rows)
	innovation := 0.0
	for _, s := range l.steps {
		innovation *= s.kept
		for i := s.from; i < s.to; i++ {
			innovation += l.weights[i] * values[i]
		}
		rows[s.row] += s.weight * innovation
	}
}

// Walk returns the likeliest further variance for [Curves.Line], given a channel's rate and its slopes at the nodes of each
// environment. It is positive where the state is disturbed, or the rate is wrong.
func (d *Data) Walk(c int, rates [][]float64, slopes [][][]float64) (best float64) {
	const clearly, least, most, factor = 5, 1e-3, 1e12, 10
	lowest := math.Inf(1)
	for walk := 0.0; walk <= most; walk = max(factor*walk, least) {
		var squares, values, cost float64
		for i, curves := range d.Environments {
			l := curves.Line(c, len(curves.Times), slopes[i], walk)
			rows := make([]float64, len(l.Target))
			l.Project(rows, rates[i])
			floats.Sub(rows, l.Target)
			squares, values, cost = squares+floats.Dot(rows, rows), values+l.Values, cost+l.Logs
		}
		// The noise may be far less than was estimated, but it is no greater.
		cost += max(squares, values) / 2
		if walk == 0 {
			lowest = cost - clearly
		} else if cost < lowest {
			best, lowest = walk, cost
		} else if cost > lowest+2*clearly {
			break
		}
	}
	return best
}
