package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"condp/pipelines"
	"condp/schemas/table"
)

// addFindings gives each method's equations, with their error beside the model's.
func (s *sheet) addFindings(f *pipelines.Findings) {
	if f == nil {
		return
	}
	s.addFront(f.Front)
	s.add("method\terror\tfits in\tequations")
	if f.Sampled > 0 {
		s.add("%s\t%s\t\t", f.Cell, percentage(f.ModelError))
	}
	for _, m := range f.Methods {
		verdict := "-"
		if m.Checked > 0 {
			verdict = fmt.Sprintf("%d of %d", m.Fit, m.Checked)
		}
		method, share := m.Method, percentage(m.Error)
		if m.Env != "" && f.Sampled != 1 {
			m.Equations = slices.Concat([]string{fmt.Sprintf("in %q:", m.Env)}, m.Equations)
		}
		for _, line := range m.Equations {
			s.add("%s\t%s\t%s\t%s", method, share, verdict, line)
			method, share, verdict = "", "", ""
		}
	}
	switch {
	case len(f.Methods) == 0:
		s.add("\nNo equation was found: the model's forecasts failed, or nothing moves in them.")
	case f.Sampled == 0:
		s.add("\nThe equations were not simulated.")
	default:
		s.add("\nThe error is that of forecasting each trajectory's second half from its first, as a share of")
		s.add("the channels' standard deviations. It is the median of the %s that chose the equations.", counted(f.Sampled, "environment"))
		if !f.Fits {
			s.add("\nNO EQUATION FITS: in most environments each forecasts clearly worse than the model, or hardly at all.")
			s.add("A state may be unmeasured, or a term missing. Try --add, --effort, or 'condp fit --equations'.\n")
			return
		}
	}
	s.add("")
	s.addParameters(f.Constants)
	s.addTrends(f)
}

// addFront shows the formulas around the one that was chosen for each part.
func (s *sheet) addFront(front []table.Formula) {
	const before, after, mostParts = 2, 1, 4
	for i, chosen := range front {
		if !chosen.Chosen || chosen.Part >= mostParts {
			continue
		}
		if chosen.Part == 0 {
			s.add("genetic front\tsize\terror of rate\tformula")
		}
		for _, row := range front[max(i-before, 0):min(i+after+1, len(front))] {
			if mark := map[bool]string{true: "  <"}[row.Chosen]; row.Part == chosen.Part {
				s.add("%s\t%d\t%s\t%s%s", row.Channel, row.Size, percentage(row.Error), row.Formula, mark)
			}
		}
	}
	if len(front) > 0 {
		s.add("")
	}
}

func (s *sheet) addTrends(f *pipelines.Findings) {
	if !f.Covariates {
		return
	}
	if len(f.Trends) == 0 {
		s.add("No coefficient clearly follows a covariate.\n")
		return
	}
	s.add("constant\tstands in\tfollows\tR²\tas")
	for i, t := range f.Trends {
		if i > 0 && f.Trends[i-1].Name == t.Name {
			continue
		}
		var covariates []string
		for _, other := range f.Trends[i:] {
			if other.Name == t.Name {
				covariates = append(covariates, other.Covariate)
			}
		}
		s.add("%s\t%s\t%s\t%.3f\t%s", t.Name, strings.TrimSuffix(t.Channel+": "+t.Term, ": "), strings.Join(covariates, ", "), t.R2, t.Law)
	}
	s.add("")
}

func percentage(share float64) string {
	switch {
	case math.IsNaN(share):
		return "-"
	case math.IsInf(share, 0):
		return "failed"
	case share >= 0.1:
		return fmt.Sprintf("%.0f%%", min(100*share, 9999))
	}
	return fmt.Sprintf("%.2g%%", 100*share)
}
