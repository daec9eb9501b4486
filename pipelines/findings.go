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
	"condp/schemas/spec"
	"condp/schemas/table"
)

// Findings sum up the discovery of one cell's equations.
type Findings struct {
	Cell    string
	Methods []Finding
	// ModelError is the model's own median error, where the methods' are measured.
	ModelError float64
	Fits       bool // some method's equations do, in most environments
	Sampled    int  // the environments in which that is
	Constants  []table.Estimate
	Front      []table.Formula
	Trends     []table.Trend
	Covariates bool // whether trends were sought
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

// findingsOf returns nil for a cell whose discovery is only that of a study.
func findingsOf(ctx context.Context, r *driver.Run, cell string) (*Findings, error) {
	record := r.Recorded(cell)
	if record == nil || !record.Done {
		return nil, nil
	}
	f := &Findings{Cell: cell, Covariates: record.Equations != "" && len(r.Manifest.Mapping.Covariates) > 0}
	methods, errors, modelErrors := map[string]*Finding{}, map[string][]float64{}, map[string]float64{}
	err := table.Each(ctx, r.Folder.Paths().Verdicts, func(v table.Verdict) {
		if methods[v.Method] == nil {
			methods[v.Method] = &Finding{Method: v.Method, Env: v.Env, Equations: readable(v.Equations)}
		}
		if methods[v.Method].Checked++; v.Fits {
			methods[v.Method].Fit++
		}
		if v.Sampled {
			errors[v.Method], modelErrors[v.Env] = append(errors[v.Method], lo.FromPtrOr(v.Error, math.Inf(1))), lo.FromPtrOr(v.ModelError, math.Inf(1))
		}
	}, cell)
	if refit := methods[spec.Refit]; refit != nil {
		refit.Env, refit.Equations = "", readable(record.Equations)
	}
	for _, method := range spec.Methods() {
		if found := methods[method]; found != nil {
			found.Error = stats.Median(errors[method])
			f.Methods, f.Fits = append(f.Methods, *found), f.Fits || 2*found.Fit > found.Checked
		}
	}
	f.ModelError, f.Sampled = stats.Median(slices.Collect(maps.Values(modelErrors))), len(modelErrors)
	if len(f.Methods) == 0 && err == nil {
		f.Methods, err = unjudged(ctx, r, cell)
	}
	constants, readErr := firstEstimates(ctx, r.Folder.Paths().Constants, cell)
	f.Constants = constants
	return f, cmp.Or(err, readErr,
		table.Each(ctx, r.Folder.Paths().Front, func(row table.Formula) { f.Front = append(f.Front, row) }, cell),
		table.Each(ctx, r.Folder.Paths().Trends, func(row table.Trend) { f.Trends = append(f.Trends, row) }, cell))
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

// readable returns the lines of some equations, with short numbers and no declarations.
func readable(text string) []string {
	if system, err := language.Parse(text); err == nil {
		system.Parameters, system.Hidden = nil, nil
		text = system.Rounded(driver.ShownDigits).String()
	}
	return strings.Split(strings.TrimSpace(text), "\n")
}
