package predict

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"condp/model"
)

// amend returns a code that has seen a state's rows as a merger has corrected them, or the same code if it cannot tell.
//
// Tuning a Gaussian code on some rows adds their information to its precision Λ, and to η = Λ·mean. So it is tuned on
// each version of them, and gains the difference: Λ + Λ(corrected) − Λ(stored), and likewise for η.
func amend(p model.Predictor, code model.Code, stored, corrected State) model.Code {
	n := len(code.Mean)
	evidence := func(s State) model.Evidence {
		return model.Evidence{Trajectories: []model.Trajectory{s.Context()}, Covariates: s.Covariates, Prior: &code}
	}
	tuned := p.Adapt([]model.Evidence{evidence(corrected), evidence(stored)})
	precision, weighted := mat.NewSymDense(n, nil), mat.NewVecDense(n, nil)
	for i, c := range []model.Code{code, tuned[0].Code, tuned[1].Code} {
		if len(c.Precision) != n*n {
			return code
		}
		own, product := mat.NewSymDense(n, slices.Clone(c.Precision)), mat.NewVecDense(n, nil)
		own.ScaleSym([...]float64{1, 1, -1}[i], own)
		product.MulVec(own, mat.NewVecDense(n, c.Mean))
		precision.AddSym(precision, own)
		weighted.AddVec(weighted, product)
	}
	var factor mat.Cholesky
	mean := mat.NewVecDense(n, nil)
	if !factor.Factorize(precision) || factor.SolveVecTo(mean, weighted) != nil {
		return code
	}
	return model.Code{Mean: mean.RawVector().Data, Precision: mat.DenseCopyOf(precision).RawMatrix().Data}
}
