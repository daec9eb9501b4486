package newton

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// Whiten changes the codes' basis, and the weights to match, so that no
// environment's field changes and the first envs codes look like draws from a
// standard normal. covariance is the mean uncertainty of one code. The new basis
// makes that diagonal, with the best determined element first, so that a belief
// with independent elements can be sure of what matters and unsure of the rest.
func (s Structure) Whiten(weights, codes, covariance []float32, envs int) {
	size := s.CodeSize
	mean, uncertainty, spread := mat.NewVecDense(size, nil), mat.NewSymDense(size, nil), mat.NewSymDense(size, nil)
	vector := func(values []float32, stride int) *mat.VecDense {
		v := mat.NewVecDense(size, nil)
		for k := range size {
			v.SetVec(k, float64(values[k*stride]))
		}
		return v
	}
	centred := func(env int) *mat.VecDense {
		v := vector(codes[env*size:], 1)
		v.SubVec(v, mean)
		return v
	}
	for env := range envs {
		mean.AddScaledVec(mean, 1/float64(envs), vector(codes[env*size:], 1))
	}
	for i, v := range covariance {
		uncertainty.SetSym(i/size, i%size, float64(v))
	}
	for env := range envs {
		spread.SymRankOne(spread, 1/float64(envs), centred(env))
	}
	spread.AddSym(spread, uncertainty)
	toCode, toWeights, ok := whitening(spread, uncertainty)
	if !ok {
		return
	}

	var v mat.VecDense
	store := func(values []float32, stride int) {
		for k := range size {
			values[k*stride] = float32(v.AtVec(k))
		}
	}
	for env := range len(codes) / size {
		v.MulVec(toCode.T(), centred(env))
		store(codes[env*size:], 1)
	}
	for i := s.Shared; i < s.Shared+s.Controlled; i++ {
		controls := vector(weights[i+s.Controlled:], s.Controlled)
		weights[i] = float32(float64(weights[i]) + mat.Dot(mean, controls))
		v.MulVec(toWeights.T(), controls)
		store(weights[i+s.Controlled:], s.Controlled)
	}
}

// whitening returns the B for which Bᵀ·spread·B is the identity and
// Bᵀ·uncertainty·B is diagonal and ascending, and the transpose of B's inverse.
func whitening(spread, uncertainty *mat.SymDense) (basis, dual *mat.Dense, ok bool) {
	var eigen mat.EigenSym
	if !eigen.Factorize(spread, true) {
		return nil, nil, false
	}
	var axes, scaled, inBasis, turn mat.Dense
	eigen.VectorsTo(&axes)
	variances := eigen.Values(nil)
	stretched := func(power float64) *mat.Dense {
		var m mat.Dense
		m.Apply(func(_, k int, v float64) float64 {
			return v * math.Pow(max(variances[k], 1e-6), power) // one environment has no spread at all
		}, &axes)
		return &m
	}
	basis, dual = stretched(-0.5), stretched(0.5)
	scaled.Mul(uncertainty, basis)
	inBasis.Mul(basis.T(), &scaled)
	if !eigen.Factorize(mat.NewSymDense(len(variances), inBasis.RawMatrix().Data), true) {
		return nil, nil, false
	}
	eigen.VectorsTo(&turn)
	basis.Mul(basis, &turn)
	dual.Mul(dual, &turn)
	return basis, dual, true
}
