package sindy

import (
	"math"
	"slices"

	"condp/internal/sparse"
)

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

// STLSQ is sequentially thresholded least squares: fit, drop the small terms, and fit again. A term's
// size is its root mean square as a share of the target's, so units do not matter.
//
// The zero value picks its own threshold. It raises the threshold one term at a time until none is
// left, and takes the sparsest model on the way whose residual is near the best or under 2%. It keeps
// further terms only if each cuts the residual thirtyfold.
type STLSQ struct {
	// Threshold, if positive, drops each term whose root mean square is below this share of the target's.
	Threshold float64
	// Forbidden marks the columns that are never chosen. It may be nil.
	Forbidden []bool
}

// Solve implements [Optimiser].
func (o STLSQ) Solve(columns, targets [][]float64) [][]float64 {
	allowed := slices.Clone(columns)
	for j, forbidden := range o.Forbidden {
		if forbidden {
			allowed[j] = make([]float64, len(columns[j]))
		}
	}
	qr := sparse.Factorise(allowed)
	solutions := make([][]float64, len(targets))
	for t, target := range targets {
		var chosen sparse.Model
		if o.Threshold > 0 {
			chosen = qr.Threshold(target, o.Threshold)
		} else {
			chosen = choose(qr.Sweep(target))
		}
		solutions[t] = make([]float64, len(columns))
		for i, column := range chosen.Columns {
			solutions[t][column] = chosen.Coefficients[i]
		}
	}
	return solutions
}

// choose picks among models of 0, 1, 2, … terms.
func choose(models []sparse.Model) sparse.Model {
	enough := max(nearBest*models[len(models)-1].Residual, modelError)
	models = models[worthwhile(models, modestGain, enough):]
	return models[worthwhile(models, decisiveGain, roundingError)]
}

// worthwhile returns the position of the best model, when each term has to cut the residual by gain
// and a residual below floor counts as floor.
func worthwhile(models []sparse.Model, gain, floor float64) int {
	position, least := 0, math.Inf(1)
	for n, model := range models {
		if cost := math.Log(max(model.Residual, floor)) + float64(n)*math.Log(gain); cost < least {
			position, least = n, cost
		}
	}
	return position
}
