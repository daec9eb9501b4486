package ude

import (
	"slices"

	"condp/model/internal/dense"
	"condp/model/internal/nlme"
)

// A hold keeps a coordinate's parameter at a value.
type hold struct {
	at                int
	value, coordinate float64
	onBound           bool // where the coordinate would be infinite, so that it has a stand-in
}

// holdsOf takes values by the parameters' names.
func (m *ude) holdsOf(values map[string]float64) (holds []hold) {
	for i, k := range m.order {
		p := m.Parameters[k]
		if value, held := values[p.Name]; held {
			holds = append(holds, hold{i, value, m.axis(i).Coordinate(value), value == p.Lower || value == p.Upper})
		}
	}
	return holds
}

// pin makes a precision sure of the coordinate, and leaves the others with theirs given that.
func (h hold) pin(precision dense.Matrix) {
	const certain = 1e16
	for j := range precision.Rows {
		precision.Row(h.at)[j], precision.Row(j)[h.at] = 0, 0
	}
	precision.Row(h.at)[h.at] = certain
}

// given conditions a belief about an environment's own coordinates on those that are held. With precision Λ,
// the others' mean moves by −Λ_oo⁻¹·Λ_oh·(x_h − μ_h). No belief reaches a bound, so a value there, as of a rate that is
// switched off, says nothing of the others: they keep their marginal, whose precision is Λ_oo − Λ_oh·Λ_ho/Λ_hh.
func (m *ude) given(g nlme.Gaussian) nlme.Gaussian {
	for _, h := range m.holds {
		if h.at >= len(g.Mean) {
			continue
		}
		g = nlme.Gaussian{Mean: slices.Clone(g.Mean), Precision: dense.Clone(g.Precision)}
		cross := slices.Clone(g.Precision.Row(h.at))
		if h.onBound {
			dense.AddOuter(g.Precision, -1/cross[h.at], cross)
			clear(cross)
		}
		h.pin(g.Precision)
		dense.AddScaled(g.Mean, g.Mean[h.at]-h.coordinate, dense.MulVec(dense.Inverse(g.Precision), cross))
		g.Mean[h.at] = h.coordinate
	}
	return g
}

// holdFixed holds the fixed effects too. The others keep their estimates, as the training data are not fitted again.
func (p *predictor) holdFixed() {
	for _, h := range p.holds {
		h.pin(p.fit.Precision)
		if h.at >= p.own {
			p.fixed[h.at] = h.coordinate
		}
	}
}
