package pipelines

import (
	"cmp"
	"context"
	"fmt"

	"github.com/samber/lo"

	"condp/internal/calendar"
	"condp/internal/language"
	"condp/internal/predict"
	"condp/internal/reader"
	"condp/internal/runs"
	"condp/model"
	"condp/pipelines/internal/driver"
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

// diagnosisOf returns that of a cell, or of the run's main one.
func diagnosisOf(ctx context.Context, r *runs.Run, cell string) (report.Diagnosis, error) {
	if r.Manifest.Model == nil && len(r.Manifest.Cells) == 0 {
		return report.Diagnosis{}, nil
	}
	c, err := reportedCell(r, cell)
	if err != nil {
		return report.Diagnosis{}, err
	}
	return report.Run{Folder: r.Folder, Manifest: r.Manifest, Cell: c}.Diagnose(ctx)
}

// estimationOf is empty for a study, which has too many models to print.
func estimationOf(ctx context.Context, r *driver.Run) (Estimation, error) {
	m := r.Manifest
	if m.Study {
		return Estimation{}, nil
	}
	d, err := diagnosisOf(ctx, &r.Run, "")
	e := Estimation{Likelihoods: d.Likelihoods, Findings: d.Lines}
	if err != nil || m.Model == nil {
		return e, err
	}
	if v := m.Validation; v != nil && len(e.Likelihoods) < v.Folds { // as a fold that chose a blend has none
		e.Likelihoods = nil
	} else if v == nil {
		trained, err := predict.Load(ctx, r.MeasuredCell().Trained)
		if err != nil {
			return e, err
		}
		e.Choices = choicesOf(r, trained.Fit())
	}
	if start := describeStart(r); start != "" {
		e.Choices = append(e.Choices, [2]string{"start", start})
	}
	return e, nil
}

func choicesOf(r *driver.Run, fit model.Fit) (choices [][2]string) {
	m := r.Manifest.Mapping
	if m.Grid.IsField() {
		choices = append(choices, [2]string{"edges", cmp.Or(fit.Edges, "periodic, as this model assumes")})
	}
	for i, line := range fit.Law {
		choices = append(choices, [2]string{lo.Ternary(i == 0, "law", ""), line})
	}
	const mostChannels = 12 // as many as fit a screen
	for c, noise := range fit.Noise[:min(len(fit.Noise), mostChannels)] {
		if logged := reader.Logarithms(m); logged != nil && logged[c] && noise.Kind != "log" {
			noise = model.Noise{Kind: "log", Proportional: noise.Additive}
		}
		choices = append(choices, [2]string{"noise of " + m.States[c], describeNoise(noise)})
	}
	if fit.ProcessNoise {
		choices = append(choices, [2]string{"process noise", "yes: no one solution follows a whole trajectory, as with chaos, disturbances or a missing term"})
	} else if fit.Noise != nil && fit.Law == nil {
		choices = append(choices, [2]string{"process noise", lo.Ternary(r.Manifest.Model.Name == driver.EquationsModel, "none", "little or none")})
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
func describeStart(r *driver.Run) string {
	m := r.Manifest.Mapping
	if m.Settled.Start != nil {
		return "time " + calendar.Calendar(m.Calendar).Format(*m.Settled.Start)
	}
	if m.Start != "" || hasInitialValue(r.Manifest.Model.Equations) {
		return "each trajectory's earliest row"
	}
	return ""
}

func hasInitialValue(equations string) bool {
	system, err := language.Parse(equations)
	return err == nil && len(system.Initials) > 0
}
