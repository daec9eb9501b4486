package pipelines

import (
	"context"
	"fmt"

	"condp/internal/language"
	"condp/internal/stages"
	"condp/model"
	"condp/pipelines/internal/report"
	"condp/schemas/table"
)

// An Estimation says how a fit ended.
type Estimation struct {
	Likelihoods []table.Likelihood // one for each fold of a validation
	// Choices are what was given or found of the noise, the order at a dose and the start: a topic, and what holds.
	Choices  [][2]string
	Findings []string // a sentence for each row of the diagnostics, or for the first few of many
}

// diagnosis returns that of a cell, or of the run's main one.
func (r *run) diagnosis(ctx context.Context, cell string) (report.Diagnosis, error) {
	if r.manifest.Model == nil && len(r.manifest.Cells) == 0 {
		return report.Diagnosis{}, nil
	}
	c, err := r.reportedCell(cell)
	if err != nil {
		return report.Diagnosis{}, err
	}
	return report.Run{Folder: r.folder, Manifest: r.manifest, Cell: c}.Diagnose(ctx)
}

// estimation is empty for a study, which has too many models to print.
func (r *run) estimation(ctx context.Context) (Estimation, error) {
	m := r.manifest
	if m.Study {
		return Estimation{}, nil
	}
	d, err := r.diagnosis(ctx, "")
	e := Estimation{Likelihoods: d.Likelihoods, Findings: d.Findings()}
	if err != nil || m.Model == nil {
		return e, err
	}
	if m.Validation == nil {
		fit, err := stages.FitOf(ctx, r.measuredCell().Trained)
		if err != nil {
			return e, err
		}
		e.Choices = r.choicesOf(fit)
	}
	if start := r.describeStart(); start != "" {
		e.Choices = append(e.Choices, [2]string{"start", start})
	}
	return e, nil
}

func (r *run) choicesOf(fit model.Fit) (choices [][2]string) {
	m := r.manifest.Mapping
	for c, noise := range fit.Noise {
		if logged := m.Logarithms(); logged != nil && logged[c] && noise.Kind != "log" {
			noise = model.Noise{Kind: "log", Proportional: noise.Additive}
		}
		choices = append(choices, [2]string{"noise of " + m.States[c], describeNoise(noise)})
	}
	if fit.ProcessNoise {
		choices = append(choices, [2]string{"process noise", "yes: no one solution follows a whole trajectory, as with chaos, disturbances or a missing term"})
	} else if fit.Noise != nil {
		choices = append(choices, [2]string{"process noise", "none"})
	}
	if fit.DoseOrder != "" {
		choices = append(choices, [2]string{"dose order", fmt.Sprintf("a measurement at a dose's time comes %s it", fit.DoseOrder)})
	}
	return choices
}

func describeNoise(n model.Noise) string {
	switch n.Kind {
	case "proportional":
		return fmt.Sprintf("proportional, sd %.3g%%", 100*n.Proportional)
	case "combined":
		return fmt.Sprintf("combined, sd %.3g and %.3g%%", n.Additive, 100*n.Proportional)
	case "log":
		return fmt.Sprintf("log, sd %.3g", n.Proportional)
	}
	return fmt.Sprintf("%s, sd %.3g", n.Kind, n.Additive)
}

// describeStart is empty if no one asked, and the equations have no initial value.
func (r *run) describeStart() string {
	m := r.manifest.Mapping
	if m.Settled.Start != nil {
		return "time " + m.Calendar.Format(*m.Settled.Start)
	}
	if m.Start != "" || hasInitialValue(r.manifest.Model.Equations) {
		return "each trajectory's earliest row"
	}
	return ""
}

func hasInitialValue(equations string) bool {
	system, err := language.Parse(equations)
	return err == nil && len(system.Initials) > 0
}
