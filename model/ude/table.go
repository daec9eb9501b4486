package ude

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"condp/internal/kernels"
	"condp/model/internal/dense"
	"condp/model/internal/nlme"
	"condp/model/internal/sde"
	"condp/model/internal/stored"
)

// upperTail is the probability below the upper end of an interval.
const upperTail = 0.975

var absent = stored.Figures{Value: math.NaN(), SD: math.NaN(), Lower: math.NaN(), Upper: math.NaN(), Shrinkage: math.NaN()}

// statistics returns the rows that the population table can have, without their figures, in the stored order.
func (m *ude) statistics() (rows []stored.Statistic) {
	if !m.tabulated {
		return nil
	}
	name := func(i int) string { return m.Parameters[m.order[i]].Name }
	for i := range m.order {
		rows = append(rows, stored.Statistic{Kind: "typical", Name: name(i)})
	}
	for i := range m.own {
		rows = append(rows, stored.Statistic{Kind: "spread", Name: name(i), OfLog: m.positive(i)})
	}
	for _, pair := range nlme.Pairs(m.blocks) {
		rows = append(rows, stored.Statistic{Kind: "correlation", Name: name(pair[0]) + "," + name(pair[1])})
	}
	for _, channel := range m.Channels {
		for _, kind := range []string{"additive-noise", "proportional-noise", "log-noise"} {
			rows = append(rows, stored.Statistic{Kind: kind, Name: channel})
		}
	}
	return rows
}

// positive reports whether the parameter of coordinate i is so by its bounds.
func (m *ude) positive(i int) bool { return m.Parameters[m.order[i]].Lower >= 0 }

// table returns the rows that have a value.
func (p *predictor) table() []stored.Statistic {
	rows := p.statistics()
	for i := range rows {
		rows[i].Figures = p.figures[i]
	}
	return slices.DeleteFunc(rows, func(row stored.Statistic) bool { return math.IsNaN(row.Value) })
}

// tabulate sets the figures of the population table. The spreads and the errors are those of a fit with no prior on Ω, which has its summary.
func (m *ude) tabulate(t *trained, free *nlme.Fit) {
	if free.Summary.Information.Rows == 0 {
		return
	}
	information := dense.Clone(free.Summary.Information)
	for i := range information.Rows { // so that one of which nothing is known spoils no other
		information.Row(i)[i] = max(information.Row(i)[i], 1e-100)
	}
	covariance := dense.Inverse(information)
	kernels.Scale(covariance.Data, t.dependence, covariance.Data)
	first := m.own + len(free.Variation.Correlations)
	noises := covariance.Block(first, first, covariance.Rows-first, covariance.Rows-first)
	t.figures = slices.Concat(m.typicalValues(t, free), m.spreadsOf(t, free, covariance), m.correlationsOf(t, free, covariance), m.noisesOf(t, free, noises))
}

func (m *ude) typicalValues(t *trained, free *nlme.Fit) (all []stored.Figures) {
	covariance, imitated := dense.Inverse(free.Precision), m.imitations(t.fixed)
	kept, exact := dense.Inverse(dense.TMul(t.factor, t.factor)), free.Exact()
	for i, u := range t.fixed[:len(m.order)] {
		variance, quantile := t.dependence*kept.Row(i)[i], t.quantile()
		if i < m.own { // Dependent residuals do not make the environments fewer.
			variance = covariance.Row(i)[i] + (t.dependence-1)*max(covariance.Row(i)[i]-free.Variation.Variances[i]/free.Solved, 0)
			quantile = distuv.StudentsT{Sigma: 1, Nu: max(free.Solved-1, 1)}.Quantile(upperTail)
		}
		sd := math.Sqrt(variance)
		ends := [2]float64{u - quantile*sd, u + quantile*sd}
		if imitated[i] {
			sd, ends = max(sd, vagueBounded*m.size(i, u)), [2]float64{math.Inf(-1), math.Inf(1)}
		} else if !math.IsNaN(t.intervals[2*i]) {
			ends = [2]float64(t.intervals[2*i:])
		}
		// The interval also holds the one that the exact likelihood would give.
		ends[0], ends[1] = ends[0]+min(exact[i]-u, 0), ends[1]+max(exact[i]-u, 0)
		e, f := m.estimateOf(i, u, sd, ends), absent
		f.Value, f.SD, f.Lower, f.Upper = e.Value, e.SD, e.Lower, e.Upper
		all = append(all, f)
	}
	return all
}

func (m *ude) spreadsOf(t *trained, free *nlme.Fit, covariance dense.Matrix) (all []stored.Figures) {
	n := free.Solved
	for i, v := range free.Variation.Variances {
		value, slope := m.axis(i).Value(t.fixed[i])
		if m.positive(i) {
			slope /= value
		}
		f := deviation(v, math.Sqrt(covariance.Row(i)[i]), n, math.Abs(slope))
		f.Shrinkage = shrinkage((free.Summary.Squares[i] - square(free.Summary.Effects[i])/n) / (n - 1) / v)
		all = append(all, f)
	}
	return all
}

// correlationsOf has errors by the delta method, and intervals that are symmetric in Fisher's z.
func (m *ude) correlationsOf(t *trained, free *nlme.Fit, covariance dense.Matrix) (all []stored.Figures) {
	variances, quantile := free.Variation.Variances, distuv.StudentsT{Sigma: 1, Nu: max(free.Solved-2, 1)}.Quantile(upperTail)
	for i, pair := range nlme.Pairs(m.blocks) {
		j, k, r, slopes := pair[0], pair[1], free.Variation.Correlations[i], make([]float64, covariance.Rows)
		slopes[j], slopes[k], slopes[m.own+i] = -r/(2*variances[j]), -r/(2*variances[k]), 1/math.Sqrt(variances[j]*variances[k])
		f := absent
		f.SD = math.Sqrt(dense.Dot(slopes, dense.MulVec(covariance, slopes)))
		_, first := m.axis(j).Value(t.fixed[j])
		_, second := m.axis(k).Value(t.fixed[k])
		f.Value = r * math.Copysign(1, first*second)
		reach := quantile * f.SD / (1 - r*r)
		f.Lower, f.Upper = math.Tanh(math.Atanh(f.Value)-reach), math.Tanh(math.Atanh(f.Value)+reach)
		all = append(all, f)
	}
	return all
}

// noisesOf has no errors under process noise, which the information does not know of.
func (m *ude) noisesOf(t *trained, free *nlme.Fit, covariance dense.Matrix) (all []stored.Figures) {
	for c, totals := range free.Channels {
		rows, values := []stored.Figures{absent, absent, absent}, max(totals.Values-totals.Outliers-totals.Censored, 1)
		for kind, unit := range []float64{m.sizes[c], 1} {
			v, at := t.variances[sde.Residual+kind][c], 2*c+kind
			if v == 0 {
				continue
			}
			if kind == 0 {
				v += square(t.floors[c])
			}
			f := absent
			f.Value = unit * math.Sqrt(v)
			if !free.Noise.Stochastic() {
				f = deviation(v, math.Sqrt(covariance.Row(at)[at]), values, unit)
				f.Shrinkage = shrinkage((totals.Squares - totals.CensoredSquares) / values)
			}
			rows[kind+int(t.logs[c])] = f
		}
		all = append(all, rows...)
	}
	return all
}

// deviation returns the figures of a standard deviation, in some unit, from a variance v of so many draws and its standard error.
// The draws are seen with an error's variance c too, and v + c is taken for a multiple of χ². That is
// exact in a balanced design with a known c, and lets the interval reach zero.
func deviation(v, se, draws, unit float64) stored.Figures {
	chi := distuv.ChiSquared{K: max(draws-1, 1)}
	total := max(se*math.Sqrt(draws/2), v)
	root := func(variance float64) float64 { return unit * math.Sqrt(max(variance, 0)) }
	end := func(tail float64) float64 { return root(v + total*(chi.K/chi.Quantile(tail)-1)) }
	return stored.Figures{Value: root(v), SD: (root(v+se) - root(v-se)) / 2, Lower: end(upperTail), Upper: end(1 - upperTail), Shrinkage: math.NaN()}
}

// shrinkage is that of Savic and Karlsson (AAPS Journal 11, 2009), given the estimates' variance over the true one.
func shrinkage(ratio float64) float64 { return max(1-math.Sqrt(max(ratio, 0)), 0) }
