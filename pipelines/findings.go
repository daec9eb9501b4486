package pipelines

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"

	"condp/internal/language"
	"condp/internal/stats"
	"condp/pipelines/internal/driver"
	"condp/pipelines/internal/stages"
	"condp/schemas/spec"
	"condp/schemas/table"
)

// Findings sum up the discovery of one cell's equations.
type Findings struct {
	Cell    string
	Methods []Finding // the refit first, which is the recommended law
	// Fits is the verdict on that law, in most environments. Without a refit, it is true if any method's equations fit.
	Fits bool
	// Probability is the law's share among those that were tried, if that is known. If it is too low, the data leave the choice Undecided.
	Probability *float64
	Undecided   bool
	Exhausted   bool   // the budget ran out while there were still laws to try
	Failure     string // why there is no refit, though one was asked for
	// ModelError is the model's own median error, where the methods' are measured.
	ModelError   float64
	Sampled      int // the environments in which that is
	Alternatives []table.Alternative
	Constants    []table.Estimate
	Front        []table.Formula
	Trends       []table.Trend
	Covariates   bool // whether trends were sought

	// Account puts all this into sentences.
	Account struct {
		Verdict []string // which stands before the law
		Doubt   string   // that the data do not decide, if so
		Rivals  []struct {
			Caption   string   // its probability, and where it parts from the law
			Equations []string // the lines in which it differs
		}
		Measure []string // what the errors and the verdicts mean
	}
	// Advice says that forecasts do not use the law, and Command is one that makes a run whose forecasts do. Only [Discover] gives them.
	Advice  []string
	Command string
}

// A Finding is what one method found.
type Finding struct {
	Method    string
	Env       string   // whose numbers the equations have; empty if they are those of all
	Equations []string // a line each, rounded for reading
	// Error is the median over the sampled environments, as a share of the channels' spreads. It is
	// infinite if most simulations failed, and NaN if there was none.
	Error        float64
	Fit, Checked int // environments
}

func (f Finding) fits() bool { return stages.FitsMost(f.Fit, f.Checked) }

// findingsOf returns nil for a cell whose discovery is only that of a study.
func findingsOf(ctx context.Context, r *driver.Run, cell string) (*Findings, error) {
	record := r.Recorded(cell)
	if record == nil || !record.Done {
		return nil, nil
	}
	f := &Findings{
		Cell: cell, Probability: record.Probability, Undecided: stages.Undecided(*record), Exhausted: record.Exhausted, Failure: record.Failure,
		Covariates: record.Equations != "" && len(r.Manifest.Mapping.Covariates) > 0,
	}
	methods, errors, modelErrors := map[string]*Finding{}, map[string][]float64{}, map[string]float64{}
	err := table.Each(ctx, r.Folder.Paths().Verdicts, func(v table.Verdict) {
		if methods[v.Method] == nil {
			methods[v.Method] = &Finding{Method: v.Method, Env: v.Env, Equations: readable(v.Equations)}
		}
		methods[v.Method].Checked++
		if v.Fits {
			methods[v.Method].Fit++
		}
		if v.Sampled {
			errors[v.Method], modelErrors[v.Env] = append(errors[v.Method], lo.FromPtrOr(v.Error, math.Inf(1))), lo.FromPtrOr(v.ModelError, math.Inf(1))
		}
	}, cell)
	if record.Equations != "" {
		refit := cmp.Or(methods[spec.Refit], &Finding{Method: spec.Refit})
		refit.Env, refit.Equations, methods[spec.Refit] = "", readable(record.Equations), refit
	} else if len(methods) > 0 && record.Settings.Uses(spec.Refit) { // An older release recorded no cause.
		f.Failure = cmp.Or(f.Failure, stages.Unsolved)
	}
	for _, method := range slices.Backward(spec.Methods()) {
		if found := methods[method]; found != nil {
			found.Error = stats.Median(errors[method])
			f.Methods = append(f.Methods, *found)
		}
	}
	if record.Equations != "" {
		f.Fits = f.Methods[0].fits()
	} else {
		f.Fits = slices.ContainsFunc(f.Methods, Finding.fits)
	}
	f.ModelError, f.Sampled = stats.Median(slices.Collect(maps.Values(modelErrors))), len(modelErrors)
	if methods[spec.STLSQ] == nil && record.Settings.Uses(spec.STLSQ) && err == nil { // as on a grid
		var more []Finding
		more, err = unjudged(ctx, r, cell)
		f.Methods = append(f.Methods, lo.Filter(more, func(m Finding, _ int) bool { return m.Method == spec.STLSQ })...)
	}
	constants, readErr := firstEstimates(ctx, r.Folder.Paths().Constants, cell)
	f.Constants = constants
	err = cmp.Or(err, readErr,
		table.Each(ctx, r.Folder.Paths().Alternatives, func(row table.Alternative) { f.Alternatives = append(f.Alternatives, row) }, cell),
		table.Each(ctx, r.Folder.Paths().Front, func(row table.Formula) { f.Front = append(f.Front, row) }, cell),
		table.Each(ctx, r.Folder.Paths().Trends, func(row table.Trend) { f.Trends = append(f.Trends, row) }, cell))
	f.Account = f.account(*record)
	return f, err
}

// unjudged returns the first environment's equations, from its coefficients.
func unjudged(ctx context.Context, r *driver.Run, cell string) ([]Finding, error) {
	parts, err := r.Folder.Paths().Coefficients.Parts(ctx, cell)
	if len(parts) == 0 {
		return nil, err
	}
	rows, err := table.Read[table.Coefficient](ctx, parts[0])
	rows = slices.DeleteFunc(rows, func(row table.Coefficient) bool { return row.Coefficient == 0 })
	if len(rows) == 0 {
		return nil, err
	}
	found, channel := Finding{Method: rows[0].Method, Env: rows[0].Env, Error: math.NaN()}, ""
	for _, row := range rows {
		if row.Env != found.Env || row.Method != found.Method {
			break
		}
		term := strings.TrimSuffix(fmt.Sprintf("%.*g*%s", driver.ShownDigits, row.Coefficient, row.Term), "*1")
		if last := len(found.Equations) - 1; row.Channel != channel {
			found.Equations, channel = append(found.Equations, row.Channel+"' = "+term), row.Channel
		} else if size, negative := strings.CutPrefix(term, "-"); negative {
			found.Equations[last] += " - " + size
		} else {
			found.Equations[last] += " + " + term
		}
	}
	return []Finding{found}, nil
}

// readable returns the lines of some equations, with short numbers and no declarations. Names, if there are any, choose among the lines.
func readable(text string, names ...string) []string {
	if system, err := language.Parse(text); err == nil {
		shared := map[string]float64{}
		for _, p := range system.Parameters {
			if p.Shared && !math.IsNaN(p.Start) {
				shared[p.Name] = p.Start
			}
		}
		system = system.Substituted(shared)
		system.Parameters, system.Hidden = nil, nil
		if len(names) > 0 {
			other := func(l language.Line) bool { return !slices.Contains(names, l.Name) }
			system = &language.System{Rates: slices.DeleteFunc(system.Rates, other), Definitions: slices.DeleteFunc(system.Definitions, other)}
		}
		text = system.Rounded(driver.ShownDigits).String()
	}
	return strings.Split(strings.TrimSpace(text), "\n")
}
