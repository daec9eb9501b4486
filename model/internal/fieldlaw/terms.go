package fieldlaw

import (
	"cmp"
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"

	"condp/internal/sparse"
	"condp/internal/spectral"
	"condp/numerics/equation"
)

// mostTerms bounds those of one channel's rate.
const mostTerms = 12

// A screen is the weak form's regression of each channel's rate on its candidates, which stand together in the library.
type screen struct {
	library  []candidate
	first    []int // of each channel's candidates, and then their end
	channels []screened
	sizes    []float64 // of each candidate's coefficient
	edges    spectral.Boundary
	proposed []int   // the candidates in any opening
	rows     float64 // that count as independent, in one environment
}

type screened struct {
	regression
	total  float64 // the cost with no terms
	starts [][]int
}

func (f filter) newScreen(library []candidate, envs [][]*track, radians float64) *screen {
	s := &screen{library: library, edges: f.Boundary, channels: make([]screened, len(f.channels)), sizes: make([]float64, len(library))}
	var terms []*equation.Expr
	places := make([]int, len(library))
	for j, c := range library {
		places[j] = slices.IndexFunc(terms, c.expr.Equal)
		if places[j] < 0 {
			places[j], terms = len(terms), append(terms, c.expr)
		}
	}
	for c := range len(f.channels) + 1 {
		at, _ := slices.BinarySearchFunc(library, c, func(a candidate, c int) int { return a.channel - c })
		s.first = append(s.first, at)
	}
	const overlap, swept = 2, 2 // rows for each independent one, along each axis and in time; environments
	for env, tracks := range envs {
		w := f.newWeakForm(tracks, radians)
		all := w.columns(terms)
		s.rows += float64(len(w.targets[0])) / math.Pow(overlap, float64(1+len(f.space.Columns.Axes))) / float64(len(envs))
		for c, target := range w.targets {
			own, columns := &s.channels[c], picked(all, places[s.first[c]:s.first[c+1]])
			own.add(columns, target)
			if env >= swept {
				continue
			}
			// Terms that only help together are found by thinning out all of them.
			for _, m := range sparse.Factorise(columns).Sweep(target) {
				if len(m.Columns) <= mostTerms {
					own.starts = append(own.starts, m.Columns)
				}
			}
		}
	}
	for j, c := range library {
		own, k, squares := s.channels[c.channel], j-s.first[c.channel], 0.0
		for _, curvature := range own.curvatures {
			squares += curvature[k*len(own.targets[0])+k]
		}
		s.sizes[j] = usable(math.Sqrt(2*own.total/squares), 0)
	}
	return s
}

func (s *screened) add(columns [][]float64, target []float64) {
	n := len(columns)
	curvature, products := make([]float64, n*n), make([]float64, n)
	for j, column := range columns {
		products[j] = floats.Dot(column, target)
		for k, other := range columns[:j+1] {
			curvature[j*n+k] = floats.Dot(column, other)
			curvature[k*n+j] = curvature[j*n+k]
		}
	}
	s.curvatures, s.targets, s.total = append(s.curvatures, curvature), append(s.targets, products), s.total+floats.Dot(target, target)/2
}

// A taste says how the weak form picks terms. It counts no gain under a floor, which is a share of the rate's square, and multiplies each term's price.
type taste struct{ floor, strictness float64 }

// Its own error may be anything up to a percent or so, depending on the gaps. So it proposes laws to several tastes.
var lenient, usual, strict = taste{1e-8, 1}, taste{1e-4, 1}, taste{1e-4, 5}

// score is the logarithm of what some of a channel's candidates leave unexplained, plus a price for each.
func (s *screen) score(channel int, terms []int, t taste) float64 {
	// A term must gain leastGain, or more if rows are few.
	const leastGain, chance, perRarity = 0.08, 8, 0.1
	own := s.channels[channel]
	if len(terms) > mostTerms {
		return math.Inf(1)
	}
	_, gain := own.solve(terms)
	score := math.Log(max(1-gain/cmp.Or(own.total, 1), 0) + t.floor)
	for _, k := range terms {
		score += t.strictness * max(leastGain, chance/s.rows) * (1 + perRarity*s.library[s.first[channel]+k].rarity)
	}
	return score
}

// pick returns the best candidates, and each environment's coefficients of them.
func (s *screen) pick(t taste) (chosen []int, values [][]float64) {
	values = make([][]float64, len(s.channels[0].targets))
	for c, own := range s.channels {
		score := func(terms []int) float64 { return s.score(c, terms, t) }
		start := slices.MinFunc(own.starts, func(a, b []int) int { return cmp.Compare(score(a), score(b)) })
		best := descend(s.first[c+1]-s.first[c], score, start, nil)[0].terms
		coefficients, _ := own.solve(best)
		for env := range values {
			values[env] = append(values[env], coefficients[env]...)
		}
		for _, k := range best {
			chosen = append(chosen, s.first[c]+k)
		}
	}
	return chosen, values
}

// shortlist returns some candidates, and those few others that would do best beside them or in the place of one.
func (s *screen) shortlist(chosen []int) []int {
	const others, headStart = 16, 1
	promise := slices.Repeat([]float64{math.Inf(1)}, len(s.library))
	for c := range s.channels {
		own, _ := s.own(c, chosen)
		now := s.score(c, own, lenient)
		for _, terms := range neighbours(own, s.first[c+1]-s.first[c]) {
			if i := slices.IndexFunc(terms, func(k int) bool { return !slices.Contains(own, k) }); i >= 0 {
				promise[s.first[c]+terms[i]] = min(promise[s.first[c]+terms[i]], s.score(c, terms, lenient)-now)
			}
		}
	}
	for _, j := range s.proposed { // which may help only together
		promise[j] -= headStart
	}
	rest := lo.Filter(lo.Range(len(promise)), func(j, _ int) bool { return promise[j] < math.Inf(1) })
	slices.SortStableFunc(rest, func(a, b int) int { return cmp.Compare(promise[a], promise[b]) })
	return slices.Sorted(slices.Values(slices.Concat(chosen, rest[:min(len(rest), others)])))
}

// A rival is a choice of candidates, with each environment's coefficients and what it costs beyond the best, in nats.
type rival struct {
	chosen []int
	values [][]float64
	cost   float64
}

// with returns t with the law of some candidates, yet to be fitted.
func (s *screen) with(t trial, chosen []int, values [][]float64) trial {
	t.law, t.sizes, t.estimate = t.write(picked(s.library, chosen), nil), picked(s.sizes, chosen), estimate{values: values}
	return t
}

// prices returns what it costs to have some candidates in t's law: the Bayesian information criterion's price of their
// numbers, and that of naming them. As far as the filter's noise is only assumed, a term must also remove a misfit that matters.
// As far as it is real, a term must gain more than it could by damping the noise of the starts, as false ones do in a system that has no damping.
func (s *screen) prices(t trial) func(chosen []int) float64 {
	const matters = 0.01 // nats for each value: a misfit of a seventh of the assumed noise
	// The weak form has no starts, so the terms that it has proposed need only gain that noise's cost among them.
	const ofOthers = 3.0
	ofProposed := 1 / float64(max(len(s.proposed), 1))
	envs, values, starts := float64(len(t.envs)), t.count(), t.startCosts()
	return func(chosen []int) (price float64) {
		for _, j := range chosen {
			c, damped := s.library[j], lo.Ternary(slices.Contains(s.proposed, j), ofProposed, ofOthers)
			assumed := 1 - square(t.scales[c.channel].Noise)/t.variance(c.channel)
			price += envs*math.Log(values/envs)/2 + math.Log(float64(len(s.library))) + c.rarity
			price += matters*assumed*values/float64(len(t.channels)) + damped*(1-assumed)*starts[c.channel]
		}
		return price
	}
}

// startCosts returns about how many nats the noise of the starts adds to each channel's errors of prediction, until it has decayed or been averaged out.
func (t trial) startCosts() []float64 {
	costs := make([]float64, len(t.channels))
	for env, tracks := range t.envs {
		for _, track := range tracks {
			_, variances := t.start(track)
			for k, v := range variances {
				c := k / t.space.Modes()
				v /= t.variance(c)
				for i := 1; i < len(track.Times) && v > 0 && !t.space.IsHeld(k); i++ {
					v *= math.Exp(-2 * t.damping[env][k] * (track.Times[i] - track.Times[i-1]))
					v /= 1 + v
					costs[c] += v / 2
				}
			}
		}
	}
	return costs
}

// revise linearises the likelihood in the coefficients of a shortlist, and tries the subsets that then seem better than t's.
// It returns the first that is, or else t. The rivals are those that seem next best, after the one that is returned.
func (s *screen) revise(t trial, chosen []int) (_ trial, rivals []rival) {
	const mostTried, mostRivals, iterations = 3, 8, 4
	list := s.shortlist(chosen)
	now, values := []int{}, make([][]float64, len(t.values))
	for _, j := range chosen {
		now = append(now, slices.Index(list, j))
	}
	for env := range values {
		values[env] = make([]float64, len(list))
		for i, at := range now {
			values[env][at] = t.values[env][i]
		}
	}
	rivals = []rival{{chosen, t.values, 0}}
	_, normals := s.with(t, list, nil).evaluate(values, math.Inf(1))
	if normals == nil {
		return t, rivals
	}
	var r regression
	for env, n := range normals {
		target := times(n.curvature, values[env])
		floats.Sub(target, n.gradient)
		r.curvatures, r.targets = append(r.curvatures, n.curvature), append(r.targets, target)
	}
	price, dispersion := s.prices(t), t.dispersion()
	score := func(terms []int) float64 {
		_, gain := r.solve(terms)
		return price(picked(list, terms)) - gain/dispersion
	}
	bar, tried := score(now), 0
	for _, sub := range descend(len(list), score, now) {
		other := rival{chosen: picked(list, sub.terms), cost: sub.score - bar}
		if slices.Equal(sub.terms, now) || other.cost < 0 && tried == mostTried {
			continue
		} else if len(rivals) > mostRivals+tried {
			break
		}
		other.values, _ = r.solve(sub.terms)
		if other.cost < 0 {
			tried++
			next := s.with(t, other.chosen, other.values).fitted(iterations)
			other.cost = (next.cost-t.cost)/dispersion + price(other.chosen) - price(chosen)
			if other.cost < 0 {
				return next, []rival{{other.chosen, next.values, 0}}
			}
			other.values = next.values
		}
		if other.cost < math.Inf(1) {
			rivals = append(rivals, other)
		}
	}
	// One term can stand in for another and yet act quite differently on the noise, which no linearisation shows.
	// It then needs a filter of its own, whose assumptions are worth a few nats either way.
	const ownFilter = 3
	for _, other := range s.standIns(chosen, t.values) {
		s.proposed = lo.Union(s.proposed, other.chosen)
		next := s.with(t, other.chosen, other.values).polished(iterations)
		other.cost = (next.cost-t.cost)/dispersion + price(other.chosen) - price(chosen)
		if other.cost < -ownFilter {
			return next, []rival{{other.chosen, next.values, 0}}
		} else if other.cost < math.Inf(1) {
			rivals = append(slices.DeleteFunc(rivals, func(r rival) bool { return slices.Equal(r.chosen, other.chosen) }), rival{other.chosen, next.values, max(other.cost-ownFilter, 0)})
		}
	}
	slices.SortStableFunc(rivals, func(a, b rival) int { return cmp.Compare(a.cost, b.cost) })
	return t, rivals
}

// own returns the places of a channel's chosen candidates among all of its own, and how many of the chosen come before them.
func (s *screen) own(channel int, chosen []int) (places []int, before int) {
	before, _ = slices.BinarySearch(chosen, s.first[channel])
	for _, j := range chosen[before:] {
		if j < s.first[channel+1] {
			places = append(places, j-s.first[channel])
		}
	}
	return places, before
}

// standIns returns the few laws that have another candidate in the place of a chosen one, and that the weak form can hardly tell from those.
func (s *screen) standIns(chosen []int, values [][]float64) (all []rival) {
	const most, hardly = 2, 0.3
	blunt := taste{floor: 0.05} // as the noise in a high derivative's column is that large
	for c, channel := range s.channels {
		own, before := s.own(c, chosen)
		now := s.score(c, own, blunt)
		for _, terms := range neighbours(own, s.first[c+1]-s.first[c]) {
			if len(terms) != len(own) || s.score(c, terms, blunt) > now+hardly {
				continue
			}
			r := rival{chosen: slices.Clone(chosen), cost: s.score(c, terms, usual) - s.score(c, own, usual)}
			for i, k := range terms {
				r.chosen[before+i] = s.first[c] + k
			}
			coefficients, _ := channel.solve(terms)
			for env, others := range values {
				r.values = append(r.values, slices.Replace(slices.Clone(others), before, before+len(own), coefficients[env]...))
			}
			all = append(all, r)
		}
	}
	slices.SortStableFunc(all, func(a, b rival) int { return cmp.Compare(a.cost, b.cost) })
	return all[:min(len(all), most)]
}
