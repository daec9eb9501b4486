package kernels

import "math"

// AdamStep holds the constants of one AdamW update.
type AdamStep[T Float] struct {
	Beta1, Beta2 T
	Rate         T // the learning rate
	Unbias1      T // 1/(1-Beta1^step)
	Unbias2      T // 1/(1-Beta2^step)
	Epsilon      T
	GradScale    T // multiplies the gradient, for clipping
}

// AdamW updates the weights w and the moments m and v from the gradient g.
// Weight i moves at Rate·rates[i] and decays by decays[i] times that.
func AdamW[T Float](w, m, v, g, rates, decays []T, s AdamStep[T]) {
	require(min(len(m), len(v), len(g), len(rates), len(decays)) >= len(w), outOfRange)
	if avx32[T]() {
		adamW32(as32(w), as32(m), as32(v), as32(g), as32(rates), as32(decays), len(w),
			float32(s.Beta1), float32(s.Beta2), float32(s.Rate),
			float32(s.Unbias1), float32(s.Unbias2), float32(s.Epsilon), float32(s.GradScale))
		return
	}
	for i := range w {
		gi := g[i] * s.GradScale
		m[i] = s.Beta1*m[i] + (1-s.Beta1)*gi
		v[i] = s.Beta2*v[i] + (1-s.Beta2)*gi*gi
		move := m[i] * s.Unbias1 / (T(math.Sqrt(float64(v[i]*s.Unbias2))) + s.Epsilon)
		w[i] -= s.Rate * rates[i] * (move + decays[i]*w[i])
	}
}
