package identify

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"condp/internal/formula"
	"condp/internal/kernels"
	"condp/internal/sparse"
	"condp/model/internal/dense"
)

const (
	// mostTerms bounds a formula of a few variables, and mostWideTerms one of many.
	mostTerms, mostWideTerms, fewVariables = 7, 14, 5
	// With more than mostConstants, a formula of a few variables can be bent through one precise recording, and says nothing of others.
	mostConstants = 8
	// A law of few variables is often short, even where its terms are hard to find.
	short = 3
	// A formula that costs hopeless more than the best, in nats, leads nowhere.
	hopeless = 30
	// lineWork, in nanoseconds as they are counted, bounds one search at full effort.
	lineWork = 1e9
	// independent is the least share of a term that must be new to a formula.
	independent = 1e-13
)

// A regression is a target to explain in one environment.
type regression struct {
	formula.Evaluator
	target  []float64
	catalog dense.Matrix // a column of unit length, or of zeros, for each term of the catalogue
	lengths []float64    // that those columns had
}

// A line is the search for one hole's formula in some regressions, with constants of its own in each.
type line struct {
	*prior
	regressions []*regression
	// A formula's misfit is values/2 times the logarithm of its residual's squares plus floor, and logs.
	values, floor, logs float64
	// reweighed, unless it is nil, returns the line with the weights that are right for a formula.
	reweighed   func(formula.Formula) *line
	numberPrice float64            // of a constant, in all the regressions
	copies      map[string]float64 // lower prices of terms, by their keys

	terms  []formula.Term // the catalogue
	kinds  []int          // of each of those: the first that differs from it in the sizes of its constants alone
	prices []float64
	found  map[string]*proposal
	best   *proposal
	least  map[int]float64 // squares, by length
}

// A proposal is a formula that was fitted to a line's regressions.
type proposal struct {
	formula      formula.Formula
	squares      float64
	misfit, cost float64        // the first with the prices of its constants and its conduct, and the second with that of its forms too
	price        float64        // of its constants and its forms
	fits         map[string]int // by the signs of its inner constants
	varied       bool
}

// search returns the proposals from the best on. It grows formulas by a term at a time, keeping a few of each length, and then varies the best.
func (l *line) search(catalogue []formula.Term, seeds []formula.Formula, effort float64) []*proposal {
	l.stock(catalogue)
	l.try(nil)
	for _, f := range slices.Concat(seeds, l.thinned()) {
		l.try(f)
	}
	width, longest := int(math.Ceil(8*math.Sqrt(effort))), mostTerms
	if l.variables() > fewVariables {
		width, longest = (width+2)/3, mostWideTerms
	}
	if l.own >= 0 && l.variables() <= fewVariables { // most states decay or have a supply, beside something that alone fits badly
		supply, decay := product(), product(power(l.own, 1))
		for _, f := range []formula.Formula{{supply}, {decay}, {supply, decay}} {
			f, _ = f.Clone().Normalise(len(l.regressions))
			l.grow(f, 5*width)
		}
	}
	for length := 0; length < longest && length < len(l.best.formula)+2; length++ {
		for _, p := range l.ranked(length, width) {
			l.grow(p.formula, (width+1)/2+1)
		}
	}
	if l.inexact(l.best) {
		l.deepen(width, l.work()+lineWork*effort)
	}
	limit := l.work() + lineWork*effort/2
	for round, idle := 0, 0; idle < width && round < 4*width && l.work() < limit; round, idle = round+1, idle+1 {
		before := l.best
		for length := max(len(l.best.formula)-2, 1); length <= min(len(l.best.formula)+1, longest); length++ {
			all := l.ranked(length, len(l.found))
			i := slices.IndexFunc(all, func(p *proposal) bool { return !p.varied })
			if i >= 0 && (all[i].cost < l.best.cost+hopeless || length <= len(l.best.formula) && 2*i < width) {
				l.vary(all[i], length < longest)
			}
		}
		if l.best != before {
			idle = 0
		}
	}
	if l.reweighed != nil {
		l.reweigh(width)
	}
	if all := l.ranked(-1, len(l.found)); len(all) > 0 {
		return all
	}
	return []*proposal{{}} // the rows are not finite, and no term can be told
}

// deepen varies the short formulas alone, up to some work, until one leaves only noise. On precise data, long
// approximations are far ahead of a short law until its last constant is right.
func (l *line) deepen(width int, work float64) {
	for round := 0; round < 4*width && l.work() < work; round++ {
		for length := 1; length <= short; length++ {
			all := l.ranked(length, len(l.found))
			if len(all) > 0 && !l.inexact(all[0]) && all[0].cost < l.best.cost+hopeless {
				return
			}
			if i := slices.IndexFunc(all, func(p *proposal) bool { return !p.varied }); i >= 0 {
				l.vary(all[i], length < short)
			}
		}
	}
}

// reweigh keeps the best proposals, and the cheap ones that few beat in both price and fit, and judges each under its own weights. Common
// weights are unfair to a formula that pulls hard on its state, as that magnifies the errors of the curves.
func (l *line) reweigh(width int) {
	all, kept := shelf(l.ranked(-1, len(l.found))), map[string]*proposal{}
	for i, p := range all {
		if i >= 4*width && (p.price > all[0].price || all.beaten(i) >= 2*beatenBy) {
			continue
		}
		own, next := l.reweighed(p.formula), &proposal{cost: math.Inf(1)}
		own.copies = l.copies
		own.fit(next, p.formula.Clone(), formula.Careful)
		kept[p.formula.Key()] = next
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(kept)), func(p *proposal) bool { return kernels.Finite(p.cost) }) {
		l.found = kept
	}
}

func (l *line) work() (sum float64) {
	for _, r := range l.regressions {
		sum += r.Work
	}
	return sum
}

// stock tabulates a catalogue.
func (l *line) stock(catalogue []formula.Term) {
	l.terms, l.found, l.least = catalogue, map[string]*proposal{}, map[int]float64{}
	first := map[string]int{}
	for j, t := range catalogue {
		key := t.Key() + signsOf(formula.Formula{t})
		if _, seen := first[key]; !seen {
			first[key] = j
		}
		l.kinds, l.prices = append(l.kinds, first[key]), append(l.prices, l.formPrice(t)+l.numberPrice*float64(len(formula.Formula{t}.Constants())))
	}
	for _, r := range l.regressions {
		columns := dense.New(len(catalogue), len(r.target))
		r.lengths = make([]float64, len(catalogue))
		for j, t := range catalogue {
			column := columns.Row(j)
			smooth := r.Column(column, t.Factors)
			if length := math.Sqrt(kernels.Dot(column, column)); smooth && length > 0 && kernels.Finite(length) {
				floats.Scale(1/length, column)
				r.lengths[j] = length
			} else {
				clear(column)
			}
		}
		r.catalog, r.Work = dense.T(columns), 0
	}
}

// signsOf returns those of a formula's inner constants, which a fit never changes.
func signsOf(f formula.Formula) string {
	var signs []byte
	for i := range f {
		for _, values := range f[i : i+1].Constants()[1:] {
			signs = strconv.AppendBool(signs, values[0] < 0)
		}
	}
	return string(signs)
}

func (l *line) formPrice(t formula.Term) float64 {
	price := l.price(t)
	if len(l.copies) > 0 {
		if copied, ok := l.copies[l.key(t)]; ok {
			return min(price, copied)
		}
	}
	return price
}

// thinned returns the formulas that are left as the whole library is thinned out. Growth alone misses terms that only help together.
func (l *line) thinned() (all []formula.Formula) {
	const mostLibrary, mostTried = 60, 3
	for _, r := range l.regressions[:min(len(l.regressions), mostTried)] {
		for _, count := range slices.Compact([]int{min((l.variables()+1)*(l.variables()+2)/2, len(l.Library)), len(l.Library)}) {
			if count > min(mostLibrary, len(r.target)/2) {
				continue
			}
			columns := dense.T(r.catalog.Block(0, 0, len(r.target), count))
			path := sparse.Factorise(slices.Collect(slices.Chunk(columns.Data, max(len(r.target), 1)))).Sweep(r.target)
			for _, fit := range path[:min(len(path), mostTerms+1)] {
				var f formula.Formula
				for _, j := range fit.Columns {
					f = append(f, l.terms[j])
				}
				all = append(all, f)
			}
		}
	}
	return all
}

// ranked returns the best few proposals of a length, or of any if that is negative.
func (l *line) ranked(length, count int) (all []*proposal) {
	for _, p := range l.found {
		if (length < 0 || len(p.formula) == length) && kernels.Finite(p.cost) {
			all = append(all, p)
		}
	}
	slices.SortFunc(all, func(a, b *proposal) int {
		if a.cost != b.cost {
			return cmp.Compare(a.cost, b.cost)
		}
		return formula.Compare(a.formula, b.formula)
	})
	return all[:min(len(all), count)]
}

func (l *line) misfit(squares float64) float64 {
	return l.values/2*math.Log(max(squares, 0)+l.floor) + l.logs
}

// try fits a formula, unless that was done often enough.
func (l *line) try(f formula.Formula) {
	const mostFits, promising = 2, 10 // from different constants; times the least squares of its length
	f, ok := f.Clone().Normalise(len(l.regressions))
	if !ok || l.variables() <= fewVariables && len(f.Constants()) > mostConstants {
		return
	}
	key := f.Key()
	p := l.found[key]
	if p == nil {
		if slices.ContainsFunc(f, l.forbids) {
			return
		}
		p = &proposal{cost: math.Inf(1), squares: math.Inf(1), fits: map[string]int{}}
		l.found[key] = p
	}
	signs := signsOf(f)
	if p.fits[signs] >= mostFits || p.fits[signs] > 0 && len(f.Constants()) == len(f) {
		return
	}
	p.fits[signs]++
	l.fit(p, f, formula.Hasty)
	// A hasty fit may be far from the exact one that is at hand.
	least, known := l.least[len(f)]
	if len(f.Constants()) > len(f) && p.formula != nil {
		if !known || p.squares < promising*least {
			l.fit(p, p.formula.Clone(), formula.Careful)
		}
		if len(f) < short && len(f.Constants()) > len(f)+1 && l.inexact(l.best) { // two inner constants can lie in a long valley
			l.fit(p, p.formula.Clone(), formula.Thorough)
		}
	}
	if !known || p.squares < least {
		l.least[len(f)] = p.squares
	}
	if l.best == nil || p.cost < l.best.cost {
		l.best = p
	}
}

// fit gives a proposal the fit of a formula, if that is better.
func (l *line) fit(p *proposal, f formula.Formula, effort formula.Effort) {
	squares := 0.0
	for _, r := range l.regressions {
		squares += r.Fit(f, r.target, effort) * floats.Dot(r.target, r.target)
		if !kernels.Finite(squares) {
			return
		}
	}
	misfit := l.misfit(squares) + l.numberPrice*float64(len(f.Constants())) + l.conduct(f)
	cost := misfit
	for _, t := range f {
		cost += l.formPrice(t)
	}
	if cost < p.cost {
		p.formula, p.squares, p.misfit, p.cost, p.price = f, squares, misfit, cost, cost-l.misfit(squares)
	}
}

// grow tries a formula with each of the few terms that promise most.
func (l *line) grow(f formula.Formula, count int) {
	gains, squares := make([]float64, len(l.terms)), 0.0
	for _, r := range l.regressions {
		scores, left, own := r.scores(f)
		for j, v := range scores {
			if left[j] > independent {
				gains[j] += min(v*v/left[j], own)
			}
		}
		squares += own
	}
	var order []int // the best of each kind
	place := map[int]int{}
	for j, kind := range l.kinds {
		if at, seen := place[kind]; !seen && gains[j] > 0 {
			place[kind], order = len(order), append(order, j)
		} else if seen && gains[j] > gains[order[at]] {
			order[at] = j
		}
	}
	costs := make([]float64, len(gains))
	for _, j := range order {
		costs[j] = l.misfit(squares-gains[j]) + l.prices[j]
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(costs[a], costs[b]) })
	// Inner constants can only gain from a fit, so plain terms get places of their own.
	plain := slices.DeleteFunc(slices.Clone(order), func(j int) bool { return len(formula.Formula{l.terms[j]}.Constants()) > 1 })
	for _, j := range slices.Concat(order[:min(len(order), count)], plain[:min(len(plain), (count+1)/2)]) {
		l.try(append(slices.Clone(f), l.terms[j]))
	}
}

// scores returns, for each column of the catalogue, its product with a formula's residual and the share of
// it that the formula's constants cannot explain. It also returns the residual's squares.
func (r *regression) scores(f formula.Formula) (scores, left []float64, squares float64) {
	basis := r.basis(f)
	products := dense.Mul(basis, r.catalog)
	r.Work += float64(r.catalog.Rows*r.catalog.Cols) * (0.5 + float64(basis.Rows)/16)
	left = slices.Repeat([]float64{1}, r.catalog.Cols)
	for i := range basis.Rows - 1 {
		for j, v := range products.Row(i) {
			left[j] -= v * v
		}
	}
	residual := basis.Row(basis.Rows - 1)
	return products.Row(basis.Rows - 1), left, floats.Dot(residual, residual)
}

// basis returns orthonormal rows that span what a formula's constants can explain, and last the residual.
func (r *regression) basis(f formula.Formula) dense.Matrix {
	const dependent = 1e-9
	columns := r.Span(f, len(r.target))
	defer r.Release(columns...)
	basis := dense.New(len(columns)+1, len(r.target))
	for i, column := range append(columns[:len(columns):len(columns)], r.target) {
		row := basis.Row(i)
		copy(row, column)
		for range 2 { // as once leaves rounding errors that matter to precise data
			for k := range i {
				floats.AddScaled(row, -floats.Dot(row, basis.Row(k)), basis.Row(k))
			}
		}
		switch length := floats.Norm(row, 2); {
		case i == len(columns):
		case length > dependent*floats.Norm(column, 2):
			floats.Scale(1/length, row)
		default:
			clear(row)
		}
	}
	return basis
}

// vary tries a proposal with a term more, with a constant fewer, and with another term in the place of one or two.
func (l *line) vary(p *proposal, grows bool) {
	const longestPaired = 5
	p.varied = true
	f, swaps := p.formula, 3
	if l.inexact(l.best) && len(f) <= short { // the catalogue's constants are then too rough to tell much
		swaps *= 3
	}
	if grows {
		l.grow(f, swaps)
	}
	for _, simpler := range f.Simplifications() {
		l.try(simpler.Formula)
	}
	for _, joined := range f.OverOneDivisor() {
		l.try(joined)
	}
	for i := range f {
		if l.inexact(l.best) {
			l.multiply(f, i)
		}
		rest := slices.Delete(slices.Clone(f), i, i+1)
		l.grow(rest, swaps)
		for j := 0; j < i && len(f) <= longestPaired && l.variables() <= fewVariables; j++ {
			l.grow(slices.Delete(slices.Clone(rest), j, j+1), 1)
		}
	}
}

// inexact reports whether a formula of a few variables leaves more than noise, or is too long to be more than an approximation.
func (l *line) inexact(p *proposal) bool {
	const mostPlain = 6 // constants
	return l.variables() <= fewVariables && (p.squares > l.values || len(p.formula.Constants()) > mostPlain)
}

// multiply tries a formula with one term times or over a variable or its wave, which reaches products that no catalogue could list.
func (l *line) multiply(f formula.Formula, i int) {
	for x := range l.variables() {
		for _, factor := range []formula.Factor{power(x, 1), call("sin", product(power(x, 1))), call("cos", product(power(x, 1)))} {
			for _, factor.Power = range []int{1, -1} {
				changed := slices.Clone(f)
				changed[i].Factors = append(slices.Clone(f[i].Factors), factor)
				if !slices.ContainsFunc(changed[i].Factors, func(f formula.Factor) bool { return f.Column >= l.variables() }) {
					l.try(changed)
				}
			}
		}
	}
}
