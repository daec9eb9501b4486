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

	// decisiveGain is the factor by which each further term must cut a residual that is already good
	// enough. A weak true term takes the residual down to the noise at once, whereas a smooth error
	// yields to terms a little at a time.
	decisiveGain = 10

	// roundingError is a residual below which gains do not count: about what differences of float32
	// states can resolve.
	roundingError = 1e-4
)

// STLSQ is sequentially thresholded least squares: fit, drop the small terms, and fit again. A term's
// size is its root mean square as a share of the target's, so units do not matter.
//
// The zero value picks its own threshold. It raises the threshold one term at a time until none is
// left, and takes the sparsest model on the way whose residual is near the best or under 2%. It keeps
// further terms only if each cuts the residual tenfold.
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
			chosen = choose(sweep(all))
		}
		solutions[t] = make([]float64, len(columns))
		for i, term := range chosen.terms {
			solutions[t][qr.kept[term]] = chosen.coefficients[i] * length / qr.lengths[term]
		}
	}
	return solutions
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

// sweep returns the best model that it finds of each number of terms, from none to all.
//
// It passes twice, with two measures of a term. Nearly collinear false terms can be large and cancel
// each other, which fools the plain size; a true term can have a near twin, which fools its own size.
func sweep(all *fit) []candidate {
	best := make([]candidate, len(all.terms)+1)
	for pass, measure := range []func(*fit, int) float64{(*fit).size, (*fit).ownSize} {
		for f := all.clone(); ; f.drop(smallest(f, measure)) {
			n := len(f.terms)
			if pass == 0 || f.residual < best[n].residual {
				best[n] = snapshot(f)
			}
			if n == 0 {
				break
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
	chosen, least := 0, math.Inf(1)
	for n, model := range models {
		cost := math.Log(max(model.residual, roundingError)) + float64(n)*math.Log(decisiveGain)
		if model.residual <= enough && cost < least {
			chosen, least = n, cost
		}
	}
	return models[chosen]
}
