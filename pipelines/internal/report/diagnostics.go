package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"condp/internal/calendar"
	"condp/internal/prose"
	"condp/model"
	"condp/model/assess"
	"condp/schemas/table"
)

// mostOfACheck is how many findings of one check are spelt out.
const mostOfACheck = 20

// A Diagnosis is what a run's tables say of its fit.
type Diagnosis struct {
	made        bool // false for a run from before there were diagnostics, or one that has lost them
	Likelihoods []table.Likelihood
	channels    []table.Assessment
	findings    []table.Diagnostic // the first few of each check
	counts      map[string]int     // of all, by check
	Lines       []string           // a sentence for each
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
	d.made, d.counts = len(parts) > 0, map[string]int{}
	err = table.Each(ctx, r.Folder.Paths().Diagnostics, func(row table.Diagnostic) {
		const batch = 1024
		d.counts[row.Check]++
		d.findings = append(d.findings, row)
		if len(d.findings) == batch {
			d.findings = firstFindings(d.findings)
		}
	}, writers...)
	if err != nil {
		return d, err
	}
	d.findings = firstFindings(d.findings)
	for _, row := range d.findings {
		d.Lines = append(d.Lines, r.describeFinding(row))
	}
	for _, check := range lo.Uniq(pluck(d.findings, func(row table.Diagnostic) string { return row.Check })) {
		if more := d.counts[check] - mostOfACheck; more > 0 {
			d.Lines = append(d.Lines, fmt.Sprintf("%s: %s more are in the diagnostics table.", check, prose.Whole(more)))
		}
	}
	if d.Likelihoods, err = readAll[table.Likelihood](ctx, r.Folder.Paths().Likelihood, writers...); err != nil {
		return d, err
	}
	d.channels, err = readAll[table.Assessment](ctx, r.Folder.Paths().Assessment, writers...)
	return d, err
}

// firstFindings returns the first few of each check. Outliers come last, and environments in natural order.
func firstFindings(rows []table.Diagnostic) []table.Diagnostic {
	rank := func(row table.Diagnostic) int { return lo.Ternary(row.Check == model.Outlier, 1, 0) }
	slices.SortStableFunc(rows, func(a, b table.Diagnostic) int {
		return cmp.Or(rank(a)-rank(b), prose.Natural(lo.FromPtr(a.Env), lo.FromPtr(b.Env)))
	})
	counts := map[string]int{}
	return where(rows, func(row table.Diagnostic) bool {
		counts[row.Check]++
		return counts[row.Check] <= mostOfACheck
	})
}

func (r Run) describeFinding(row table.Diagnostic) string {
	var place []string
	if row.ID != r.Cell.Keys.ID && row.Env == nil {
		place = append(place, row.ID)
	}
	for _, name := range []*string{row.Name, row.Channel} {
		if name != nil {
			place = append(place, prose.Clipped(*name))
		}
	}
	if row.Env != nil {
		place = append(place, "in "+prose.Clipped(*row.Env))
	}
	if row.Traj != nil && r.Manifest.Mapping.Traj != "" {
		place = append(place, "trajectory "+prose.Clipped(*row.Traj))
	}
	if row.Time != nil {
		place = append(place, "at time "+calendar.Calendar(r.Manifest.Mapping.Calendar).Format(*row.Time))
	}
	head := row.Check
	if len(place) > 0 {
		head += " (" + strings.Join(place, ", ") + ")"
	}
	return head + ": " + strings.TrimSuffix(row.Message, ".") + "."
}

// Doubts returns a sentence for each finding that bears on every forecast.
func (d Diagnosis) Doubts() (doubts []string) {
	for i, row := range d.findings {
		if row.Env == nil && slices.Contains([]string{model.NotConverged, model.Patterned, model.Naive}, row.Check) {
			doubts = append(doubts, d.Lines[i])
		}
	}
	return doubts
}

// assessment returns what a verdict rests on, or nil if the run has no diagnostics.
func (d Diagnosis) assessment() *assess.Assessment {
	if !d.made {
		return nil
	}
	return &assess.Assessment{Findings: d.checks(), Channels: pluck(d.channels, func(row table.Assessment) assess.Figures {
		return assess.Figures{Channel: row.Channel, Residuals: row.Residuals, FarOverNaive: orNaN(row.FarOverNaive)}
	})}
}

func (d Diagnosis) checks() []assess.Finding {
	return pluck(d.findings, func(row table.Diagnostic) assess.Finding {
		return assess.Finding{Check: row.Check, Env: lo.FromPtr(row.Env)}
	})
}

func (d Diagnosis) section() section {
	s := section{Title: "Diagnostics"}
	for _, line := range d.Lines {
		s.say("%s", line)
	}
	g := grid{
		Caption: "Residuals, and errors as multiples of simple forecasts’", Names: 2,
		Head: []string{"cell", "channel", "residuals", "outliers", "failed", "RMS of z", "autocorrelation", "over naive", "over linear", "over naive, far ahead"},
	}
	for _, c := range d.channels[:min(len(d.channels), mostRows)] {
		g.add(c.ID, c.Channel, prose.Whole(c.Residuals), prose.Whole(c.Outliers), prose.Whole(c.Failed), number(c.RMSZ), number(c.Autocorrelation),
			number(c.OverNaive), number(c.OverLinear), number(c.FarOverNaive))
	}
	s.tabulate(g)
	g = grid{Caption: "Likelihood", Names: 2, Head: []string{"cell", "it stopped as", "log-likelihood", "AIC", "BIC", "parameters", "values"}}
	for _, l := range d.Likelihoods {
		g.add(l.ID, l.Stop, fmt.Sprintf("%.2f", l.Log), fmt.Sprintf("%.2f", l.AIC), fmt.Sprintf("%.2f", l.BIC), prose.Whole(l.Parameters), prose.Whole(l.Values))
	}
	s.tabulate(g)
	return s
}
