package ude

import (
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/kernels"
	"condp/internal/language"
	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/nlme"
	"condp/model/internal/stored"
)

// firstDerived is the number of a system's first output that is neither a channel nor a state. The law's Derived start there.
func (m *ude) firstDerived() int { return len(m.Channels) + len(m.States) }

// outputsOf returns the numbers of the channels, and then those of some other names.
func (m *ude) outputsOf(names []string) []int {
	outputs := lo.Range(len(m.Channels))
	for _, name := range names {
		at := slices.IndexFunc(m.Derived(), func(l language.Line) bool { return l.Name == name })
		if at < 0 {
			outputs = append(outputs, len(m.Channels)+slices.Index(m.States, name))
		} else {
			outputs = append(outputs, m.firstDerived()+at)
		}
	}
	return outputs
}

// outputEstimates returns the outputs that are constant in time, at some coordinates. Each row of moves is an independent one.
// The standard error is the delta method's. The interval's ends are the values along the move that changes the output most,
// so that one of a product of positive parameters is symmetric in its logarithm.
func (p *predictor) outputEstimates(x, covariates []float64, moves dense.Matrix) (all []model.Estimate) {
	s, z := p.newSystem(), make([]float64, len(p.States))
	copy(s.variables[p.FirstCovariate():p.AmountAt()], covariates)
	for k, line := range p.Outputs {
		if !p.Constant(line.Expr) || covariates == nil && line.Expr.Uses(p.Covariates...) {
			continue
		}
		at := func(x, byCoordinate []float64) float64 {
			s.Set(x)
			return s.Observe(p.firstDerived()+k, z, 0, make([]float64, len(z)), byCoordinate)
		}
		slopes := make([]float64, p.globals)
		e := model.Estimate{Name: line.Name, Value: at(x, slopes), Shared: !line.Expr.Uses(p.Covariates...)}
		effects := dense.MulVec(moves, slopes)
		e.SD = math.Sqrt(dense.Dot(effects, effects))
		reach, steepest := p.quantile(), dense.TMulVec(moves, effects)
		e.Lower, e.Upper = at(dense.Moved(x, -reach/e.SD, steepest), nil), at(dense.Moved(x, reach/e.SD, steepest), nil)
		if !(e.Lower < e.Value && e.Value < e.Upper && kernels.Finite(e.Upper-e.Lower)) {
			e.Lower, e.Upper = e.Value-reach*e.SD, e.Value+reach*e.SD
		}
		for i, k := range p.order {
			if line.Expr.Uses(p.Parameters[k].Name) {
				e.Shared = e.Shared && i >= p.own
				if p.imitated[i] {
					e.Lower, e.Upper = math.Inf(-1), math.Inf(1)
				}
			}
		}
		all = append(all, e)
	}
	return all
}

// withOutputs adds a subject's constant outputs to the estimates of its parameters.
func (p *predictor) withOutputs(estimates []model.Estimate, s *nlme.Subject, t nlme.Tuning, covariates []float64) []model.Estimate {
	if len(p.Outputs) == 0 {
		return estimates
	}
	for _, e := range p.outputEstimates(p.coordinates(t.Mean), covariates, p.errorsOf(s, t)) {
		if !kernels.Finite(t.Cost) && !e.Shared {
			e.Value, e.SD, e.Lower, e.Upper = math.NaN(), math.NaN(), math.NaN(), math.NaN()
		}
		estimates = append(estimates, e)
	}
	return estimates
}

// withTypicalOutputs adds to a population's table, after its typical parameters, each constant output that needs no covariate.
func (p *predictor) withTypicalOutputs(rows []stored.Statistic) []stored.Statistic {
	if len(rows) == 0 || len(p.Outputs) == 0 {
		return rows
	}
	var typical []stored.Statistic
	for _, e := range p.outputEstimates(p.fixed, nil, p.moves) {
		f := stored.Figures{Value: e.Value, SD: e.SD, Lower: e.Lower, Upper: e.Upper, Shrinkage: math.NaN()}
		typical = append(typical, stored.Statistic{Kind: "typical", Name: e.Name, Figures: f})
	}
	return slices.Insert(rows, lo.CountBy(rows, func(row stored.Statistic) bool { return row.Kind == "typical" }), typical...)
}
