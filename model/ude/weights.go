package ude

import (
	"condp/model"
	"condp/model/internal/flat"
	"condp/model/internal/stored"
)

// trained is what a finished fit leaves.
type trained struct {
	belief
	factor gram // of the global unknowns' precision
}

func (m *ude) newTrained() *trained {
	return &trained{m.newBelief(make([]float64, m.globals)), newGram(m.globals)}
}

// parts returns what the blocks hold, in their order.
func (t *trained) parts() []any {
	parts := t.belief.parts()
	for i := range t.factor.n {
		parts = append(parts, t.factor.row(i)[:t.factor.n-i])
	}
	return parts
}

func (m *ude) unpackTrained(weights []float32) *trained {
	t := m.newTrained()
	flat.Unpack(weights, t.parts()...)
	return t
}

func (m *ude) finish(p point) *trained {
	t := &trained{p.belief.clone(), p.normal.clone()}
	if t.factor.eliminate(m.globals); p.Pooled {
		m.openSpreads(&t.belief, 1)
	}
	return t
}

func (m *ude) Blocks() (blocks []model.Block) {
	add := func(name string, rows, cols int) {
		blocks = append(blocks, model.Block{Name: name, Rows: rows, Cols: cols, Float64: true})
	}
	add(stored.Parameters, len(m.order), 1)
	for i, n := range m.networks {
		for k, l := range n.layers {
			add(stored.Layer(i, k), l.out, l.in+1)
		}
	}
	add(stored.RandomEffectsSD, m.own, 1)
	add(stored.ErrorVariances, len(m.Channels), 1)
	add(stored.ProcessNoiseRatio, 1, 1)
	add(stored.WeightPrecision, 1, 1)
	add(stored.PrecisionFactor, m.globals*(m.globals+1)/2, 1)
	return blocks
}

// Record adds the units of the equations, and the networks.
func (m *ude) Record(t *model.Trained, _ []float32) {
	law := m.Stored()
	for _, n := range m.networks {
		law.Networks = append(law.Networks, n.Network)
	}
	t.Description.Units.Law = law
}
