package newton

const (
	// maxRise limits a precision's rise in one step, as the evidence is
	// read off a point that is not yet the minimum.
	maxRise = 4
	// These keep standardised weights within a few hundred, and sums finite.
	minPrecision, maxPrecision = 1e-4, 1e20
	// A group closes once it is below both sizes: in the weights' own units, and
	// in their conditional standard deviations.
	tiny, negligible = 0.003, 0.3
)

// Prior sets each group's precision from the size of its weights, and closes the
// groups that are all but zero.
func (s Structure) Prior(precisions, weights []float32) {
	for group, size := range s.GroupSizes(weights) {
		precisions[group] = float32(1 / (size*size + tiny*tiny))
	}
	s.close(precisions, func(_ int, size float64) bool { return size < tiny }, weights)
}

// close closes the groups that a test picks by their number and size. Whiten
// moves weight from the W_k to W₀, which therefore never closes before them.
func (s Structure) close(precisions []float32, picks func(group int, size float64) bool, weights []float32) {
	sizes := s.GroupSizes(weights)
	for group := len(sizes) - 1; group >= 0; group-- {
		held := group >= s.Shared && group < s.Shared+s.Controlled && precisions[group+s.Controlled] < Closed
		if !held && picks(group, sizes[group]) {
			precisions[group] = Closed
		}
	}
}

// Penalty returns the negative log-prior of the weights and codes.
func (s Structure) Penalty(weights, codes, precisions []float32) (sum float64) {
	for group, size := range s.GroupSizes(weights) {
		if precisions[group] < Closed {
			sum += float64(precisions[group]) * size * size / 2
		}
	}
	for _, v := range codes {
		sum += float64(v) * float64(v) / 2
	}
	return sum
}

// Reweigh revises the groups' precisions after a step, by MacKay's rule: the
// number of determined weights over their squared length. It closes the groups
// that their prior has pulled to zero. determined and spread are the step's.
func (s Structure) Reweigh(precisions, weights, determined, spread []float32) {
	for group, size := range s.GroupSizes(weights) {
		if now := float64(precisions[group]); now < Closed {
			precisions[group] = float32(max(min(float64(determined[group])/(size*size+1e-30), now*maxRise, maxPrecision), minPrecision))
		}
	}
	effects := make([]float32, s.Weights())
	for i := range effects {
		if spread[i] > 0 {
			effects[i] = weights[i] / spread[i]
		}
	}
	// The effect alone would not do: a large weight that saturates a unit has none.
	effect := s.GroupSizes(effects)
	s.close(precisions, func(group int, size float64) bool {
		return size < tiny && effect[group] < negligible && determined[group] < negligible
	}, weights)
}
