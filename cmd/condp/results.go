package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/stat"

	"condp/schemas/table"
)

// addScores lists each model's results on the one dataset of a run.
func (s *sheet) addScores(rows []table.Summary) {
	s.add("model\ttask\tenvironments\tmse\t95%% coverage\tequation error\tfailed")
	for _, row := range rows {
		if row.Error == nil {
			s.add("%s\t%s\t%d\t%s\t%s\t%s\t%d", row.Model, *row.Task, row.Environments,
				orDash("%.2e", row.MSE), orDash("%.3f", row.Coverage), orDash("%.2e", row.EquationError), row.Failed)
		}
	}
	s.add("")
}

// addStudy gives a table for each sweep, with a row for each model and a column for each setting.
func (s *sheet) addStudy(rows []table.Summary) {
	s.add("Inductive MSE, as the mean ± sd over seeds. A * marks failed forecasts or cells.\n")
	rows = slices.DeleteFunc(slices.Clone(rows), func(row table.Summary) bool { return row.Task != nil && *row.Task != table.Inductive })
	for _, sweep := range lo.PartitionBy(rows, func(row table.Summary) string { return orDash("%s", row.Sweep) }) {
		settings := lo.UniqMap(sweep, func(row table.Summary, _ int) string { return setting(row) })
		title := *sweep[0].System
		if sweep[0].Sweep != nil {
			title = *sweep[0].Sweep
		}
		s.addRow(title, settings)
		for _, model := range lo.PartitionBy(sweep, func(row table.Summary) string { return row.Model }) {
			line := slices.Repeat([]string{"-"}, len(settings))
			for _, seeds := range lo.PartitionBy(model, setting) {
				line[slices.Index(settings, setting(seeds[0]))] = overSeeds(seeds)
			}
			s.addRow(model[0].Model, line)
		}
		s.add("")
	}
}

func setting(row table.Summary) string {
	text := fmt.Sprintf("ρ=%v", *row.TrainRatio)
	if *row.TestRatio != *row.TrainRatio {
		text += fmt.Sprintf("/%v", *row.TestRatio)
	}
	if row.Vary != nil && !strings.HasSuffix(*row.Vary, "_ratio") {
		text += fmt.Sprintf(" %s=%v", (*row.Vary)[strings.LastIndex(*row.Vary, ".")+1:], *row.Value)
	}
	return text
}

func overSeeds(rows []table.Summary) string {
	var errors []float64
	mark := ""
	for _, row := range rows {
		if row.MSE != nil {
			errors = append(errors, *row.MSE)
		}
		if row.Error != nil || row.Failed > 0 {
			mark = "*"
		}
	}
	switch mean, sd := stat.MeanStdDev(errors, nil); len(errors) {
	case 0:
		return mark
	case 1:
		return fmt.Sprintf("%.1e%s", mean, mark)
	default:
		return fmt.Sprintf("%.1e ± %.0e%s", mean, sd, mark)
	}
}

func orDash[T any](format string, v *T) string {
	if v == nil {
		return "-"
	}
	return fmt.Sprintf(format, *v)
}

// shortfall returns an error if any cell or forecast failed.
func shortfall(rows []table.Summary) error {
	var lines, models []string
	for _, cell := range lo.PartitionBy(rows, func(row table.Summary) string { return row.ID + " " + row.Model }) {
		if row := cell[0]; row.Error != nil {
			lines = append(lines, fmt.Sprintf("  %s: %s", row.ID, *row.Error))
		} else if slices.ContainsFunc(cell, func(row table.Summary) bool { return row.Failed > 0 }) && !slices.Contains(models, row.Model) {
			models = append(models, row.Model)
		}
	}
	switch {
	case len(lines) > 0:
		return incomplete{fmt.Errorf("%s failed; the summary table lists them, and the same command tries them again\n%s", counted(len(lines), "cell"), strings.Join(lines, "\n"))}
	case len(models) > 0:
		return incomplete{fmt.Errorf("some target values have no forecast by %s, and the scores leave them out; the mse table counts them by environment", strings.Join(models, ", "))}
	}
	return nil
}
