package terms

import (
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/kernels"
	"condp/model/internal/dense"
	"condp/model/internal/nlme"
	"condp/model/internal/timeline"
)

// A screen chooses each channel's terms from all the products of two among 1, the channels and the inputs. Between
// successive measurements y of a channel, on a link g,
//
//	g(y₂) − g(y₁) = Σ w·∫ g′(z)·φ(z) dt + b·(t₂ − t₁) + process noise + e₂ − e₁
//
// is linear in the weights w, given an estimate of the states z. Here b is the environment's own share of the rate, and e a
// measurement's error. Generalised least squares then fits any support at once, for all environments. The supports are
// judged by an extended BIC (Chen and Chen, Biometrika 95, 2008).
type screen struct {
	*form
	courses []course
	library []term // without their state
	// values has a matrix for each course, and there three rows for each gap: the library at its start, its middle and its end.
	values []dense.Matrix
}

func (f *form) newScreen(courses []course) *screen {
	s := &screen{form: f, courses: courses, library: []term{{}}}
	for j := range f.states {
		s.library = append(s.library, term{a: f.stateFactor(j)})
		for k := range j + 1 {
			s.library = append(s.library, term{a: f.boundedFactor(j), b: f.boundedFactor(k)})
		}
	}
	for j := range f.inputs {
		s.library = append(s.library, term{a: f.inputFactor(j)})
		for k := range f.states {
			s.library = append(s.library, term{a: f.inputFactor(j), b: f.boundedFactor(k)})
		}
	}
	for _, c := range courses {
		s.values = append(s.values, s.evaluate(c))
	}
	return s
}

// simpson has the weights of a gap's three nodes.
var simpson = [...]float64{1.0 / 6, 4.0 / 6, 1.0 / 6}

func (s *screen) evaluate(c course) dense.Matrix {
	gaps, events := len(c.times)/2, c.Events
	values, factors := dense.New(len(simpson)*gaps, len(s.library)), make([]float64, s.waveFactor(0))
	factors[0] = 1
	copy(factors[s.inputFactor(0):], c.Inputs[0])
	for gap := range gaps {
		for ; events[0].Time <= c.times[2*gap]; events = events[1:] {
			if events[0].Kind == timeline.Input {
				copy(factors[s.inputFactor(0):], c.Inputs[events[0].Index])
			}
		}
		for node := range simpson {
			copy(factors[s.stateFactor(0):], c.states.Row(2*gap+node))
			copy(factors[s.boundedFactor(0):], c.states.Row(2*gap+node))
			row := values.Row(len(simpson)*gap + node)
			for p, t := range s.library {
				row[p] = factors[t.a] * factors[t.b]
			}
		}
	}
	return values
}

// An interval lies between two successive measurements of a channel.
type interval struct {
	length  float64
	first   bool // of its trajectory
	subject *nlme.Subject
}

// increments returns a row for each interval of a channel: the library's integrals, the doses' sum, and then the change on
// the link's scale. jacobian is what the link adds to twice the negative log-likelihood.
func (s *screen) increments(channel int, g link) (rows dense.Matrix, intervals []interval, jacobian float64) {
	doses, target := len(s.library), len(s.library)+1
	var data []float64
	row := make([]float64, target+1)
	for i, c := range s.courses {
		var last *timeline.Event
		gap, first := 0, true
		for k, e := range c.Events {
			for ; c.times[2*gap] < e.Time; gap++ {
				for node, weight := range simpson {
					weight *= (c.times[2*gap+2] - c.times[2*gap]) * g.slope(c.states.Row(2*gap + node)[channel])
					kernels.AddScaled(row[:doses], weight, s.values[i].Row(len(simpson)*gap+node))
				}
			}
			if e.Kind == timeline.Dose {
				row[doses] += e.Value * g.slope(c.states.Row(2 * gap)[channel])
			}
			if !isUsable(e, channel) {
				continue
			}
			if last != nil {
				row[target], jacobian = g.of(e.Value)-g.of(last.Value), jacobian-2*math.Log(g.slope(e.Value))
				data, intervals, first = append(data, row...), append(intervals, interval{e.Time - last.Time, first, c.subject}), false
			}
			clear(row)
			last = &c.Events[k]
		}
	}
	return kernels.Dense(data, len(intervals), len(row)), intervals, jacobian
}

// ratios are variances over that of a measurement: of the process noise in a unit of time, and of an environment's own rate.
type ratios struct{ process, own float64 }

// whiten returns the rows' standardised innovations, and the logarithm of their covariance's determinant. Its
// Kalman filter follows the last measurement's error and the environment's own rate, in all columns at once.
func (v ratios) whiten(rows dense.Matrix, intervals []interval) (white dense.Matrix, logDeterminant float64) {
	white = dense.New(rows.Rows, rows.Cols)
	level, rate := make([]float64, rows.Cols), make([]float64, rows.Cols) // the former is from the last measurement
	var ofLevel, ofBoth, ofRate float64                                   // their covariance
	for k, in := range intervals {
		if k == 0 || in.subject != intervals[k-1].subject {
			clear(rate)
			ofRate = v.own
		}
		if in.first {
			clear(level)
			ofLevel, ofBoth = 1, 0
		}
		ofLevel += in.length * (2*ofBoth + in.length*ofRate + v.process)
		ofBoth += in.length * ofRate
		variance, innovation := ofLevel+1, white.Row(k)
		copy(innovation, rows.Row(k))
		kernels.AddScaled(innovation, -1, level)
		kernels.AddScaled(innovation, -in.length, rate)
		kernels.Scale(level, -1/variance, innovation)
		kernels.AddScaled(rate, ofBoth/variance, innovation)
		kernels.Scale(innovation, 1/math.Sqrt(variance), innovation)
		ofLevel, ofBoth, ofRate = ofLevel/variance, ofBoth/variance, ofRate-ofBoth*ofBoth/variance
		logDeterminant += math.Log(variance)
	}
	return white, logDeterminant
}

// likeliest returns the best of a grid of ratios, for some columns of the rows.
func (s *screen) likeliest(rows dense.Matrix, intervals []interval, columns []int) (best ratios) {
	few, all := dense.New(rows.Rows, len(columns)+1), lo.Range(len(columns))
	for j, column := range append(slices.Clone(columns), rows.Cols-1) {
		dense.Add(few.Block(0, j, few.Rows, 1), 1, rows.Block(0, column, rows.Rows, 1))
	}
	least := math.Inf(1)
	for _, process := range [...]float64{0.003, 0.03, 0.2, 1, 5, 30} { // over a mean gap
		for _, own := range [...]float64{0.001, 0.03, 0.2, 1, 5, 30} {
			v := ratios{process / s.gap, own / (s.gap * s.gap)}
			white, logDeterminant := v.whiten(few, intervals)
			if criterion := newRegression(white, nil).fit(all, len(all)).criterion + logDeterminant; criterion < least {
				best, least = v, criterion
			}
		}
	}
	return best
}

// These are in twice the log-likelihood. Any term costs what it does in Akaike's criterion, and no more, as the engine's priors shrink a false
// one but cannot add a true one. In the rate of an amount, one that is not per capita is a ready proxy for several that are.
const entryCost, foreignCost = 2, 10

// costs returns what each column of a channel's rows must gain. A term pays for the size of its kind, so that
// the few which hold the channel itself, or only one factor, come before the many other products.
func (s *screen) costs(channel int, g link) []float64 {
	n := float64(s.states + len(s.inputs))
	costs := make([]float64, len(s.library)+1)
	for p, t := range s.library {
		switch own := s.boundedFactor(channel); {
		case t.a == 0, t.a == own && t.b == own:
			costs[p] = entryCost
		case t.b == 0, t.a == own, t.b == own:
			costs[p] = entryCost + 2*math.Log(n)
		default:
			costs[p] = entryCost + 2*math.Log(n*n/2)
		}
		if g.log && t.a != s.boundedFactor(channel) && t.b != s.boundedFactor(channel) {
			costs[p] += foreignCost
		}
	}
	return costs
}

// A line is what the screen finds of one channel's rate.
type line struct {
	link
	terms   []term
	weights []float64
	dose    float64 // the channel's share of one
	// These are variances on the link's scale: of a measurement, of the process noise, and of an environment's own rate.
	residual, process, own float64
}

// line returns a channel's best, on any of its links, with at most so many terms. It always has the linear
// term of the channel itself, and the constant unless it is per capita. With too few values, the channel only decays.
func (s *screen) line(channel, most int) line {
	const passes, rowsForTerm = 3, 4
	own, doses := slices.Index(s.library, term{a: s.stateFactor(channel)}), len(s.library)
	best := line{terms: []term{{channel, s.stateFactor(channel), 0}, {state: channel}}, weights: []float64{-1, 0}, residual: firstResidual, process: firstProcess}
	least := math.Inf(1)
	for _, g := range s.links(channel) {
		rows, intervals, jacobian := s.increments(channel, g)
		found := support{columns: []int{own}}
		if !g.log {
			found.columns = append(found.columns, 0)
		}
		if s.dosed() {
			found.columns = append(found.columns, doses)
		}
		held, room := found.columns, min(most, rows.Rows/rowsForTerm)
		if room < len(held) {
			break
		}
		var v ratios
		var criterion float64
		for range passes {
			next := s.likeliest(rows, intervals, found.columns)
			if next == v {
				break
			}
			white, logDeterminant := next.whiten(rows, intervals)
			v, found = next, newRegression(white, s.costs(channel, g)).search(held, room)
			criterion = found.criterion + logDeterminant + jacobian
		}
		if !g.log { // where the constant was free
			criterion += entryCost + foreignCost
		}
		if !(criterion < least) {
			continue
		}
		variance := found.squares / float64(rows.Rows-len(found.columns))
		best, least = line{link: g, residual: variance, process: v.process * variance, own: v.own * variance}, criterion
		for k, column := range found.columns {
			if column == doses {
				best.dose = found.coefficients[k]
				continue
			}
			t := s.library[column]
			best.terms, best.weights = append(best.terms, term{channel, t.a, t.b}), append(best.weights, found.coefficients[k])
		}
	}
	return best
}
