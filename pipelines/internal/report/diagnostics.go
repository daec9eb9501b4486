package report

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"condp/internal/reader"
	"condp/model"
	"condp/model/assess"
	"condp/schemas/table"
)

// mostOfACheck is how many findings of one check are spelt out.
const mostOfACheck = 20

// A Diagnosis is what a run's tables say of its fit.
type Diagnosis struct {
	Made        bool // false for a run from before there were diagnostics, or one that has lost them
	Likelihoods []table.Likelihood
	channels    []table.Assessment
	findings    []table.Diagnostic // the first few of each check
	counts      map[string]int     // of all, by check
	lines       []string
}

// Diagnose reads the diagnostics of the run's cell. Those of a validation are all its folds'.
func (r Run) Diagnose(ctx context.Context) (d Diagnosis, err error) {
	if r.Cell == nil {
		return d, nil
	}
	var writers []string
	if r.Manifest.Validation == nil {
		writers = []string{r.Cell.Keys.ID}
	}
	parts, err := r.Folder.Paths().Diagnostics.Parts(ctx, writers...)
	if err != nil {
		return d, err
	}
	d.Made, d.counts = len(parts) > 0, map[string]int{}
	err = table.Each(ctx, r.Folder.Paths().Diagnostics, func(row table.Diagnostic) {
		if d.counts[row.Check]++; d.counts[row.Check] <= mostOfACheck {
			d.findings, d.lines = append(d.findings, row), append(d.lines, r.describeFinding(row))
		}
	}, writers...)
	if err != nil {
		return d, err
	}
	for _, check := range d.checks() {
		if more := d.counts[check] - mostOfACheck; more > 0 {
			d.lines = append(d.lines, fmt.Sprintf("%s: %s more are in the diagnostics table.", check, whole(more)))
		}
	}
	if d.Likelihoods, err = readAll[table.Likelihood](ctx, r.Folder.Paths().Likelihood, writers...); err != nil {
		return d, err
	}
	d.channels, err = readAll[table.Assessment](ctx, r.Folder.Paths().Assessment, writers...)
	return d, err
}

// Findings returns a sentence for each.
func (d Diagnosis) Findings() []string { return d.lines }

func (d Diagnosis) checks() []string {
	return lo.Uniq(pluck(d.findings, func(row table.Diagnostic) string { return row.Check }))
}

func (r Run) describeFinding(row table.Diagnostic) string {
	var place []string
	if row.ID != r.Cell.Keys.ID && row.Env == nil {
		place = append(place, row.ID)
	}
	for _, name := range []*string{row.Name, row.Channel} {
		if name != nil {
			place = append(place, clipped(*name))
		}
	}
	if row.Env != nil {
		place = append(place, "in "+clipped(*row.Env))
	}
	if row.Traj != nil && r.Manifest.Mapping.Traj != "" {
		place = append(place, "trajectory "+clipped(*row.Traj))
	}
	if row.Time != nil {
		place = append(place, "at time "+reader.Calendar(r.Manifest.Mapping.Calendar).Format(*row.Time))
	}
	head := row.Check
	if len(place) > 0 {
		head += " (" + strings.Join(place, ", ") + ")"
	}
	return head + ": " + strings.TrimSuffix(row.Message, ".") + "."
}

// overall reports whether a check has a finding about all the environments.
func (d Diagnosis) overall(check string) bool {
	return slices.ContainsFunc(d.findings, func(row table.Diagnostic) bool { return row.Check == check && row.Env == nil })
}

// Doubts returns a sentence for each finding that bears on every forecast.
func (d Diagnosis) Doubts() (doubts []string) {
	for i, row := range d.findings {
		if row.Env == nil && slices.Contains([]string{model.NotConverged, model.Patterned, model.Naive}, row.Check) {
			doubts = append(doubts, d.lines[i])
		}
	}
	return doubts
}

// verdict judges a fit by its findings.
func (d Diagnosis) verdict() verdict {
	const fewestResiduals = 8 // in which a pattern could show
	var residuals int64
	var farNaive []string
	for _, c := range d.channels {
		residuals += c.Residuals
		if orNaN(c.FarOverNaive) > assess.ClearLead {
			farNaive = append(farNaive, clipped(c.Channel))
		}
	}
	v := verdict{Tone: good, Headline: "The model fits: its residuals show no pattern that matters, and no naive forecast rivals it."}
	switch {
	case !d.Made:
		return verdict{Tone: neutral, Headline: "The run has no diagnostics to judge it by. Make it again with --overwrite to get them."}
	case d.overall(model.Patterned):
		return verdict{Tone: poor, Headline: "The model does not fit: its residuals have a pattern that noise does not explain."}
	case d.overall(model.Naive):
		return verdict{Tone: poor, Headline: "The model does no better than a naive or a linear forecast."}
	case len(d.findings) > 0:
		v.Tone, v.Headline = mixed, fmt.Sprintf("The fit has findings to look into: %s.", strings.Join(d.checks(), ", "))
	case residuals < fewestResiduals:
		return verdict{Tone: neutral, Headline: "There are too few values to judge the fit by."}
	}
	if len(farNaive) > 0 {
		v.caution("Far ahead, its forecasts of %s are no better than naive ones.", strings.Join(farNaive[:min(len(farNaive), mostChannels)], ", "))
	}
	return v
}

// qualify keeps a verdict that rests on other evidence from being good in spite of findings.
func (d Diagnosis) qualify(v *verdict) {
	if len(d.findings) > 0 {
		v.caution("The fit has findings to look into: %s.", strings.Join(d.checks(), ", "))
	}
}

func (d Diagnosis) section() section {
	s := section{Title: "Diagnostics"}
	for _, line := range d.lines {
		s.say("%s", line)
	}
	g := grid{
		Caption: "Residuals, and errors as multiples of simple forecasts’", Names: 2,
		Head: []string{"cell", "channel", "residuals", "outliers", "failed", "RMS of z", "autocorrelation", "over naive", "over linear", "over naive, far ahead"},
	}
	for _, c := range d.channels[:min(len(d.channels), mostRows)] {
		g.add(c.ID, c.Channel, whole(c.Residuals), whole(c.Outliers), whole(c.Failed), number(orNaN(c.RMSZ)), number(orNaN(c.Autocorrelation)),
			number(orNaN(c.OverNaive)), number(orNaN(c.OverLinear)), number(orNaN(c.FarOverNaive)))
	}
	s.tabulate(g)
	g = grid{Caption: "Likelihood", Names: 2, Head: []string{"cell", "it stopped as", "log-likelihood", "AIC", "BIC", "parameters", "values"}}
	for _, l := range d.Likelihoods {
		g.add(l.ID, l.Stop, fmt.Sprintf("%.2f", l.Log), fmt.Sprintf("%.2f", l.AIC), fmt.Sprintf("%.2f", l.BIC), whole(l.Parameters), whole(l.Values))
	}
	s.tabulate(g)
	return s
}
