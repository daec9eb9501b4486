package identify

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"condp/internal/formula"
	"condp/internal/language"
	"condp/internal/syntax"
	"condp/model/internal/weak"
)

// A shelf is the proposals for one hole, from the best on.
type shelf []*proposal

// A proposal is still worth a look if fewer than beatenBy others are both better and cheaper.
const beatenBy = 3

// scoutingEffort is that of a first search, which only has to show how the lines depend on each other.
const scoutingEffort = 0.1

// propose searches each hole twice. The second search knows the other lines' terms, and its own best formula, from which newLine may weigh
// the rows. With many variables, the first sees only outlines of their forms, and the second all the forms of those that the first has used.
func (c *comparison) propose(seeds [][]formula.Formula, newLine func(part int, best formula.Formula) *line) []shelf {
	scouted, shelves := make([]shelf, len(c.Holes)), make([]shelf, len(c.Holes))
	among := func(part int, best formula.Formula) (columns []int) {
		h := &c.Holes[part]
		for column := range h.variables() {
			if h.variables() <= fewVariables || len(best) > 0 && (column == h.own || slices.Contains(best.Columns(), column)) {
				columns = append(columns, column)
			}
		}
		if len(columns) > fewVariables {
			return slices.DeleteFunc(columns, func(column int) bool { return column != h.own })
		}
		return columns
	}
	c.each(len(c.Holes), func(part int) {
		scouted[part] = newLine(part, nil).search(catalogueOf(c.priors[part], len(c.envs), c.Degree, among(part, nil)), seeds[part], scoutingEffort*c.Effort)
	})
	c.lines = make([]*line, len(c.Holes))
	c.each(len(c.Holes), func(part int) {
		const kept, copied = 12, 3
		best := scouted[part][0].formula
		l, catalogue := newLine(part, append(formula.Formula{}, best...)), catalogueOf(c.priors[part], len(c.envs), c.Degree, among(part, best))
		l.copies = map[string]float64{}
		for other, proposals := range scouted {
			for _, p := range proposals[:min(len(proposals), copied)] {
				for _, t := range p.formula {
					if key := c.Holes[other].key(t); other != part && p.cost < proposals[0].cost+hopeless/3 && c.Holes[part].has(t, key) {
						l.copies[key], catalogue = 0, append(catalogue, t)
					}
				}
			}
		}
		for key := range l.copies {
			l.copies[key] = priceOfCopy(len(l.copies) / copied)
		}
		own := slices.Clone(seeds[part])
		for _, p := range scouted[part][:min(len(scouted[part]), kept)] {
			own = append(own, p.formula)
		}
		shelves[part] = l.search(catalogue, own, c.Effort)
		if c.population && len(c.Holes) <= fewVariables {
			c.lines[part] = l
		}
	})
	return shelves
}

// has reports whether a term of another hole, which has some key there, means the same in h.
func (h *Hole) has(t formula.Term, key string) bool {
	columns := formula.Formula{t}.Columns()
	return (len(columns) == 0 || slices.Max(columns) < len(h.Columns)) && h.key(t) == key
}

// modelLine returns the search of a model's values of a part. Their errors are smooth, and so worth only a few independent ones.
func (c *comparison) modelLine(part int, _ formula.Formula) *line {
	const values, modelError = 24, 0.003
	l := &line{prior: c.priors[part], values: values, floor: modelError * modelError * float64(len(c.envs)), numberPrice: math.Log(values)}
	for i, env := range c.envs {
		table := env.Tables[part]
		target := slices.Clone(table.Target)
		length := cmp.Or(floats.Norm(target, 2), 1)
		floats.Scale(1/length, target)
		r := &regression{Evaluator: formula.Evaluator{Data: table.Columns, Table: i}, target: target}
		if len(table.Columns) > 0 {
			r.Project = func(rows, values []float64) { floats.ScaleTo(rows, 1/length, values) }
		} else {
			r.target = table.Target
		}
		l.regressions = append(l.regressions, r)
	}
	return l
}

// columnsAt returns a hole's at the nodes of some curves.
func (p *Problem) columnsAt(h *Hole, curves *weak.Curves) (columns [][]float64) {
	names, values := append(slices.Concat(p.Law.States, p.Law.Inputs), syntax.Time), append(slices.Clone(curves.Columns), curves.Times)
	for _, e := range h.Columns[:h.variables()] {
		columns = append(columns, values[slices.Index(names, e.Name)])
	}
	program, _ := language.Compile(h.Columns[h.variables():], names) // an added term holds no other names
	columns = append(columns, make([][]float64, h.Whole)...)
	row, added := make([]float64, len(names)), make([]float64, h.Whole)
	for node := 0; node < len(curves.Times) && h.Whole > 0; node++ {
		for j := range row {
			row[j] = values[j][node]
		}
		program.Evaluate(added, row)
		for j, v := range added {
			columns[h.variables()+j] = append(columns[h.variables()+j], v)
		}
	}
	return columns
}

// weakLine returns the search of a channel's measurements in the weak form. The best formula so far, unless it is nil, says how errors spread.
func (c *comparison) weakLine(part int, best formula.Formula) *line {
	const fewestRows, mostRows, allRows = 32, 160, 640
	rates, slopes, walk := make([][]float64, len(c.envs)), make([][][]float64, len(c.envs)), 0.0
	if best != nil {
		for i := range c.envs {
			rates[i], slopes[i] = c.linearise(part, i, best)
		}
		walk = c.dense.Walk(part, rates, slopes)
	}
	l := c.whitened(part, slopes, walk, min(mostRows, max(allRows/len(c.envs), fewestRows)))
	l.reweighed = func(f formula.Formula) *line {
		slopes := make([][][]float64, len(c.envs))
		for i := range c.envs {
			_, slopes[i] = c.linearise(part, i, f)
		}
		return c.whitened(part, slopes, walk, math.MaxInt32)
	}
	return l
}

// whitened returns a channel's regressions, with the arguments of [weak.Curves.Line].
func (c *comparison) whitened(part int, slopes [][][]float64, walk float64, rows int) *line {
	const exact = 0.05 // a share of the noise's variance, which smoothing overstates on precise data
	l := &line{prior: c.priors[part], numberPrice: c.separatePrice()}
	for i, curves := range c.dense.Environments {
		w := curves.Line(part, rows, slopes[i], walk)
		l.regressions = append(l.regressions, &regression{Evaluator: formula.Evaluator{Data: c.nodes[part][i], Table: i, Project: w.Project}, target: w.Target})
		// The noise that summing the rows has taken out is no formula's to explain.
		l.values, l.floor, l.logs = l.values+w.Values, l.floor+max(w.Values-float64(len(w.Target)), exact*w.Values), l.logs+w.Logs
	}
	return l
}

// linearise returns a formula's values at an environment's nodes, and its derivatives by each channel that it holds.
func (c *comparison) linearise(part, env int, f formula.Formula) (rates []float64, slopes [][]float64) {
	const nudge = 1e-6
	columns := c.nodes[part][env]
	e := formula.Evaluator{Data: slices.Clone(columns), Table: env}
	rates, slopes = make([]float64, len(columns[0])), make([][]float64, len(c.Law.States))
	e.Sum(rates, f)
	for _, j := range f.Columns() {
		if j >= len(slopes) {
			continue
		}
		step, moved := nudge*(c.priors[part].most[j]-c.priors[part].least[j]), make([]float64, len(rates))
		e.Data[j] = slices.Clone(columns[j])
		floats.AddConst(step, e.Data[j])
		if e.Sum(moved, f) && step > 0 {
			floats.Sub(moved, rates)
			floats.Scale(1/step, moved)
			slopes[j] = moved
		}
		e.Data[j] = columns[j]
	}
	return rates, slopes
}

// assemble returns the best few structures that take a proposal from each shelf, by their misfits and the prior of the whole law.
func (c *comparison) assemble(shelves []shelf, count int, within float64) (structures []Structure) {
	const offered, width = 16, 40
	type partial struct {
		structure    Structure
		terms        [][]priced
		misfit, cost float64
	}
	beam := []partial{{}}
	for part, proposals := range shelves {
		var next []partial
		for _, p := range proposals[:min(len(proposals), offered)] {
			if p.cost > proposals[0].cost+hopeless {
				break
			}
			terms := c.priors[part].terms(p.formula)
			for _, from := range beam {
				to := partial{append(slices.Clone(from.structure), p.formula), append(slices.Clone(from.terms), terms), from.misfit + p.misfit, 0}
				to.misfit -= c.separatePrice() * likelyTies(from.terms, terms)
				to.cost = to.misfit + formsPrice(to.terms)
				next = append(next, to)
			}
		}
		slices.SortStableFunc(next, func(a, b partial) int { return cmp.Compare(a.cost, b.cost) })
		beam = next[:min(len(next), max(width*fewVariables/max(len(shelves), fewVariables), count))]
	}
	for _, p := range beam[:min(len(beam), count)] {
		if p.cost < beam[0].cost+within {
			structures = append(structures, p.structure)
		}
	}
	return structures
}

// likelyTies counts the terms of a line that about balance one of an earlier line.
func likelyTies(earlier [][]priced, terms []priced) (count float64) {
	const about = 0.15
	for _, t := range terms {
		balances := func(other priced) bool {
			return other.key == t.key && math.Abs(other.coefficient+t.coefficient) < about*math.Abs(t.coefficient)
		}
		if slices.ContainsFunc(earlier, func(line []priced) bool { return slices.ContainsFunc(line, balances) }) {
			count++
		}
	}
	return count
}

// beaten counts the proposals before one that are cheaper too.
func (s shelf) beaten(i int) (count int) {
	for _, p := range s[:i] {
		if p.price <= s[i].price {
			count++
		}
	}
	return count
}

// larger returns the first few formulas with more constants than the best, as far behind it as they would be if each of those gained so many nats.
func (s shelf) larger(count int, gain float64) (offers []offer) {
	for _, p := range s {
		more := len(p.formula.Constants()) - len(s[0].formula.Constants())
		if more > 0 && len(offers) < count {
			offers = append(offers, offer{p.formula, p.cost - s[0].cost - float64(more)*gain})
		}
	}
	return offers
}

// shortlist returns the first few formulas of a shelf, and up to as many that few beat. Each is within some nats of the best.
func (s shelf) shortlist(count int, within float64) (offers []offer) {
	for i, p := range s {
		if p.cost < s[0].cost+within && (i < count || len(offers) < 2*count && s.beaten(i) < beatenBy) {
			offers = append(offers, offer{p.formula, p.cost - s[0].cost})
		}
	}
	return offers
}
