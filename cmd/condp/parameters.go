package main

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"condp/schemas/table"
)

// widestParameters is how many are shown side by side.
const widestParameters = 6

// addParameters lists the shared parameters, and then a row for each environment.
func (s *sheet) addParameters(rows []table.Estimate) {
	own := slices.DeleteFunc(slices.Clone(rows), func(row table.Estimate) bool { return row.Shared })
	lone := len(rows) > 0 && rows[0].Env == rows[len(rows)-1].Env
	listed := slices.DeleteFunc(slices.Clone(rows), func(row table.Estimate) bool { return row.Env != rows[0].Env || !row.Shared && !lone })
	if len(listed) > 0 {
		head := []string{"value ± standard error"}
		if slices.ContainsFunc(listed, func(row table.Estimate) bool { return row.Lower != nil }) {
			head = append(head, "95% interval")
		}
		s.addRow("parameter", head)
		for _, row := range listed {
			s.addRow(row.Name, []string{withError(row), orDash("%.4g", row.Lower) + " to " + orDash("%.4g", row.Upper)}[:len(head)])
		}
		s.add("")
	}
	if lone || len(own) == 0 {
		return
	}
	count := slices.IndexFunc(own, func(row table.Estimate) bool { return row.Env != own[0].Env })
	line := func(first string, env []table.Estimate, cell func(table.Estimate) string) {
		cells := lo.Map(env[:min(count, widestParameters)], func(row table.Estimate, _ int) string { return cell(row) })
		s.addRow(first, cells)
	}
	line("env", own, func(row table.Estimate) string { return row.Name })
	for env := range slices.Chunk(own, count) {
		line(env[0].Env, env, withError)
	}
	s.add("")
}

// addPopulation lists the first rows of that table.
func (s *sheet) addPopulation(rows []table.Population) {
	const most = 60
	if len(rows) == 0 {
		return
	}
	s.add("population\t\tvalue ± standard error\t95%% interval\tshrinkage")
	for _, row := range rows[:min(len(rows), most)] {
		shrinkage := "-"
		if row.Shrinkage != nil {
			shrinkage = fmt.Sprintf("%.0f%%", 100**row.Shrinkage)
		}
		s.add("%s\t%s\t%.5g ± %s\t%s to %s\t%s", row.Kind+lo.Ternary(row.OfLog, " of log", ""), row.Name,
			row.Value, orDash("%.2g", row.SD), orDash("%.4g", row.Lower), orDash("%.4g", row.Upper), shrinkage)
	}
	if len(rows) > most {
		s.add("%d more are in the table population.", len(rows)-most)
	}
	s.add("")
}

func withError(row table.Estimate) string {
	if row.Value == nil {
		return "failed"
	}
	return fmt.Sprintf("%.5g ± %s", *row.Value, orDash("%.2g", row.SD))
}
