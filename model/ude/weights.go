package ude

import (
	"math"
	"slices"

	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/flat"
	"condp/model/internal/nlme"
	"condp/model/internal/residual"
	"condp/model/internal/sde"
	"condp/model/internal/stored"
)

// trained is what a finished fit leaves, as package stored describes it.
type trained struct {
	fixed, spreads               []float64
	variances                    sde.Variances
	logs, floors, intervals      []float64
	factor                       dense.Matrix // upper triangular
	decay, doseOrder, dependence float64
	settledCodes                 float64
	likelihood                   struct{ Log, Parameters, Values, Stop float64 }
	correlations                 []float64
	figures                      []stored.Figures // of the population table
}

func (m *ude) newTrained() *trained {
	t := &trained{
		fixed: make([]float64, m.globals), spreads: make([]float64, m.own), logs: make([]float64, len(m.Channels)), floors: make([]float64, len(m.Channels)),
		intervals: slices.Repeat([]float64{math.NaN()}, 2*len(m.order)), factor: dense.New(m.globals, m.globals), settledCodes: 1,
		correlations: make([]float64, len(nlme.Pairs(m.blocks))), figures: slices.Repeat([]stored.Figures{absent}, len(m.statistics())),
	}
	for kind := sde.Process; kind < sde.Kinds; kind++ {
		t.variances[kind] = make([]float64, len(m.States))
		if kind >= sde.Residual {
			t.variances[kind] = make([]float64, len(m.Channels))
		}
	}
	return t
}

// parts returns what the blocks hold, in their order.
func (t *trained) parts() []any {
	parts := []any{t.fixed, t.spreads}
	for _, row := range t.variances[sde.Process:] {
		parts = append(parts, row)
	}
	parts = append(parts, t.logs, t.floors, t.intervals, &t.decay, &t.doseOrder, &t.dependence, &t.settledCodes, &t.likelihood)
	for i := range t.factor.Rows {
		parts = append(parts, t.factor.Row(i)[i:])
	}
	return append(parts, t.correlations, t.figures)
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
	add(stored.AdditiveProcessVariances, len(m.States), 1)
	add(stored.ProportionalProcessVariances, len(m.States), 1)
	for _, name := range []string{stored.AdditiveResidualVariances, stored.ProportionalResidualVariances, stored.LogResiduals, stored.ResidualFloors} {
		add(name, len(m.Channels), 1)
	}
	add(stored.Intervals, len(m.order), 2)
	for _, name := range []string{stored.WeightPrecision, stored.DoseOrder, stored.Dependence, stored.SettledCodes} {
		add(name, 1, 1)
	}
	add(stored.Likelihood, 4, 1)
	add(stored.PrecisionFactor, m.globals*(m.globals+1)/2, 1)
	add(stored.RandomEffectsCorrelations, len(nlme.Pairs(m.blocks)), 1)
	add(stored.Population, len(m.statistics()), 5)
	return blocks
}

func (m *ude) unpackTrained(weights []float32) *trained {
	t := m.newTrained()
	flat.Unpack(weights, t.parts()...)
	return t
}

// record returns what is stored of a fit.
func (m *ude) record(fit nlme.Fit, doseOrder float64) *trained {
	t := m.newTrained()
	fit = fit.Clone()
	if fit.Own == 0 { // nothing shows how another environment may differ
		m.openSpreads(&fit, 1)
		fit.Variation.Variances = fit.Variation.Typical
	}
	t.fixed, t.factor, t.decay, t.doseOrder, t.dependence = fit.Fixed, dense.T(dense.Root(fit.Precision)), maxDecay, doseOrder, dependence(&fit)
	if len(m.networks) > 0 {
		t.decay = 1 / fit.Priors[0].Variances[m.globals-1]
	}
	for i, v := range fit.Variation.Variances {
		t.spreads[i] = math.Sqrt(v)
	}
	copy(t.correlations, fit.Variation.Correlations)
	for kind, row := range t.variances {
		copy(row, fit.Noise.Variances[kind])
	}
	for c, form := range fit.Noise.Forms {
		t.floors[c] = form.Floor
		if form.Log {
			t.logs[c] = 1
		}
	}
	return t
}

// restore undoes record, for so many environments.
func (m *ude) restore(t *trained, environments int) nlme.Fit {
	fit := m.newFit(slices.Clone(t.fixed), environments)
	fit.Precision, fit.Noise.OutlierLimit, fit.Noise.Wary = dense.TMul(t.factor, t.factor), nlme.OutlierLimit, true
	flat.Fill(fit.Priors[0].Variances[len(m.order):], 1/t.decay)
	for i, sd := range t.spreads {
		fit.Variation.Variances[i] = sd * sd
	}
	copy(fit.Variation.Correlations, t.correlations)
	for kind, row := range t.variances {
		copy(fit.Noise.Variances[kind], row)
	}
	for c, floor := range t.floors {
		fit.Noise.Forms[c] = residual.Form{Log: t.logs[c] == 1, Logged: m.logged[c], Floor: floor, SkipZeros: t.variances[sde.Residual][c] == 0}
	}
	if environments > 1 {
		fit.Own = m.own
	}
	return fit
}

// recordLikelihood adds the greatest likelihood, which lies near a fit. A network counts for the weights that the data determine.
func (m *ude) recordLikelihood(t *trained, fit, most nlme.Fit) {
	if most.Stop == nlme.Unsolvable || most.Lost > fit.Lost || most.Misfit() > fit.Misfit() || most.All().Values != fit.All().Values {
		most = fit
	}
	parameters := float64(len(m.order)) + fit.Starts
	if len(m.networks) > 0 {
		parameters = math.Round(m.plain.Freedom(&fit)) + fit.Starts
	}
	if fit.Own > 0 {
		parameters += float64(m.own + len(t.correlations))
	}
	parameters += float64(t.variances.Count())
	l := &t.likelihood
	l.Log, l.Parameters, l.Values, l.Stop = -most.Misfit()-most.UnitCost(m.convention.Channels), parameters, most.All().Values, float64(fit.Stop)
}

// Record adds the units of the equations, and the networks.
func (m *ude) Record(t *model.Trained, _ []float32) {
	law := m.Stored()
	law.Population = m.tabulated
	for _, n := range m.networks {
		law.Networks = append(law.Networks, n.Network)
	}
	t.Description.Units.Law = law
}
