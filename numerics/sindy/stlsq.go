package sindy

import "math"

// Residuals here are shares of the target's root mean square.
const (
	// nearBest is how much more than the fullest model's residual a sparser one may leave. Terms
	// that only fit noise gain far less than this.
	nearBest = 1.5

	// modelError is a residual that is always good enough. A learnt model's error is smooth, so a
	// large library can fit it, and the best residual says nothing of the true equation's. This is
	// twice the 1% that a usable model stays under.
	modelError = 0.02

	// modestGain is the factor by which a term must cut a residual that is not yet good enough. It
	// keeps an equation readable when the library cannot express the truth, and dozens of terms would
	// each help a little.
	modestGain = 1.04

	// decisiveGain is the factor by which each further term must cut a residual that is already good
	// enough. A weak true term takes the residual down to the noise at once, whereas a smooth error
	// yields to terms a little at a time.
	decisiveGain = 30

	// roundingError is a residual below which gains do not count: about what differences of float32
	// states can resolve.
	roundingError = 1e-4
)

// shortlisted is the number of terms that a sweep's second start has: several times those of a
// readable equation, so that a few wrong picks crowd out no true term.
const shortlisted = 24

// STLSQ is sequentially thresholded least squares: fit, drop the small terms, and fit again. A term's
// size is its root mean square as a share of the target's, so units do not matter.
//
// The zero value picks its own threshold. It raises the threshold one term at a time until none is
// left, and takes the sparsest model on the way whose residual is near the best or under 2%. It keeps
// further terms only if each cuts the residual thirtyfold.
type STLSQ struct {
	// Threshold, if positive, drops each term whose root mean square is below this share of the target's.
	Threshold float64
}

// Solve implements [Optimiser].
func (o STLSQ) Solve(columns, targets [][]float64) [][]float64 {
	qr := factorise(columns)
	solutions := make([][]float64, len(targets))
	for t, target := range targets {
		all, length := qr.newFit(target)
		var chosen candidate
		if o.Threshold > 0 {
			chosen = threshold(all, o.Threshold)
		} else {
			chosen = choose(sweep(all, all.only(qr.shortlist(all.target, shortlisted))))
		}
		solutions[t] = make([]float64, len(columns))
		for i, term := range chosen.terms {
			solutions[t][qr.kept[term]] = chosen.coefficients[i] * length / qr.lengths[term]
		}
	}
	return solutions
}

// Path returns the columns that [STLSQ] would keep at each threshold: the best that it finds of 0,
// 1, 2, … terms, and at most longest.
func Path(columns [][]float64, target []float64, longest int) (path [][]int) {
	qr := factorise(columns)
	all, _ := qr.newFit(target)
	models := sweep(all, all.only(qr.shortlist(all.target, shortlisted)))
	for _, model := range models[:min(longest+1, len(models))] {
		for i, term := range model.terms {
			model.terms[i] = qr.kept[term]
		}
		path = append(path, model.terms)
	}
	return path
}

// A candidate is a snapshot of a fit.
type candidate struct {
	terms        []int
	coefficients []float64
	residual     float64
}

func snapshot(f *fit) candidate {
	c := candidate{append([]int(nil), f.terms...), make([]float64, len(f.terms)), f.residual}
	for i := range c.coefficients {
		c.coefficients[i] = f.coefficient(i)
	}
	return c
}

// threshold drops all the terms below limit and refits, until none is below it.
func threshold(f *fit, limit float64) candidate {
	for {
		c := snapshot(f)
		for i := len(c.terms) - 1; i >= 0; i-- {
			if math.Abs(c.coefficients[i]) < limit {
				f.drop(i)
			}
		}
		if len(f.terms) == len(c.terms) {
			return c
		}
	}
}

// sweep returns the best model that it finds of each number of terms, by thinning out each start.
// Starting from all of a large library is not enough, as its false terms can join to replace a true one.
//
// It thins by two measures of a term. Nearly collinear false terms can be large and cancel each other,
// which fools the plain size; a true term can have a near twin, which fools its own size.
func sweep(starts ...*fit) []candidate {
	var best []candidate
	for _, start := range starts {
		for len(best) <= len(start.terms) {
			best = append(best, candidate{residual: math.Inf(1)})
		}
		for _, measure := range []func(*fit, int) float64{(*fit).size, (*fit).ownSize} {
			for f := start.clone(); ; f.drop(smallest(f, measure)) {
				n := len(f.terms)
				if f.residual < best[n].residual {
					best[n] = snapshot(f)
				}
				if n == 0 {
					break
				}
			}
		}
	}
	return best
}

// smallest returns the position of the least term by measure.
func smallest(f *fit, measure func(*fit, int) float64) int {
	position, least := 0, math.Inf(1)
	for i := range f.terms {
		if size := measure(f, i); size <= least {
			position, least = i, size
		}
	}
	return position
}

// choose picks among models of 0, 1, 2, … terms.
func choose(models []candidate) candidate {
	enough := max(nearBest*models[len(models)-1].residual, modelError)
	models = models[worthwhile(models, modestGain, enough):]
	return models[worthwhile(models, decisiveGain, roundingError)]
}

// worthwhile returns the position of the best model, when each term has to cut the residual by gain
// and a residual below floor counts as floor.
func worthwhile(models []candidate, gain, floor float64) int {
	position, least := 0, math.Inf(1)
	for n, model := range models {
		if cost := math.Log(max(model.residual, floor)) + float64(n)*math.Log(gain); cost < least {
			position, least = n, cost
		}
	}
	return position
}
