package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"condp/internal/calendar"
	"condp/model"
	"condp/pipelines"
	"condp/schemas/fault"
)

func inspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "inspect DATA...",
		Short:   "Show what fit would read",
		Example: "  condp inspect reactors.xlsx --env reactor --time hours",
		Args:    arguments(cobra.MinimumNArgs(1)),
	}
	cmd.Long = cmd.Short + ": each column's role, the environments, the gaps and what is missing.\n\n" + formats
	cmd.Flags().SortFlags = false
	rows := cmd.Flags().Bool("rows", false, "print every value instead, sorted, as CSV")
	quiet := cmd.Flags().Bool("quiet", false, "show no notices")
	var columns mappingFlags
	columns.addFresh(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		data, err := columns.data(args)
		if err != nil {
			return err
		}
		var listing io.Writer
		if *rows && closing.asked {
			return fault.Inputf("--rows and --json both say what to print\nLeave out one.")
		} else if *rows {
			listing = dataOutput()
		}
		in, err := pipelines.Inspect(cmd.Context(), data, listing)
		if err != nil {
			return err
		}
		display := newDisplay(*quiet)
		for _, notice := range in.Notices {
			display.Note(notice)
		}
		display.close()
		if *rows {
			return nil
		}
		return printInspection(in)
	}
	return cmd
}

func printInspection(in pipelines.Inspection) error {
	var s sheet
	s.add("column\trole")
	for _, r := range in.Roles {
		name, role := cmp.Or(r.Column, "(no name)"), r.Role
		if r.Name != r.Column {
			role += ", as " + r.Name
		}
		if r.Reason != "" {
			role += ": " + r.Reason
		}
		s.add("%s\t%s", name, role)
	}
	s.addExtent(in)
	s.addValues(in)
	s.addDoses(in)
	return s.print(inspectionFigures(in))
}

func (s *sheet) addExtent(in pipelines.Inspection) {
	s.add("\nrows\t%d", in.Rows)
	s.add("environments\t%d: %s", in.Environments.Count, in.Environments.String())
	times := counted(in.Points[1], "time")
	if in.Points[0] < in.Points[1] {
		times = fmt.Sprintf("%d to %s", in.Points[0], times)
	}
	s.add("trajectories\t%d, measured at %s each", in.Trajectories, times)
	if in.Unmeasured.Count > 0 {
		s.add("never measured\t%d: %s", in.Unmeasured.Count, in.Unmeasured.String())
	}
	dates := calendar.Calendar(in.Mapping.Calendar)
	s.add("times\t%s", strings.TrimSpace(fmt.Sprintf("%.6g to %.6g %s", in.Times[0], in.Times[1], dates.Unit)))
	if first, dated := dates.Local(in.Times[0]); dated {
		last, _ := dates.Local(in.Times[1])
		s.add("dates\t%s to %s %s", first.Format(time.DateTime), last.Format(time.DateTime), first.Location())
	}
	if dates.Step.Regular() {
		s.add("step\t%s", dates.Spell(dates.Step))
	}
	if gaps := in.Summary.Gaps; gaps.Count > 0 {
		s.add("gaps\t%.4g to %.4g, and %.4g on average", gaps.Min, gaps.Max, gaps.Mean)
	} else {
		s.add("gaps\tnone: no trajectory is measured twice, so there is nothing to fit")
	}
	if in.Mapping.Grid.IsField() {
		s.add("grid\t%s", in.Mapping.Grid)
	}
}

func (s *sheet) addValues(in pipelines.Inspection) {
	s.add("\nname\trole\tvalues\tmissing\tmin\tmean\tmax")
	for _, c := range columnValues(in) {
		if v, missing := c.values, orDash("%d", c.missing); v.Count == 0 {
			s.add("%s\t%s\t0\t%s\t-\t-\t-", c.name, c.role, missing)
		} else {
			s.add("%s\t%s\t%d\t%s\t%.4g\t%.4g\t%.4g", c.name, c.role, v.Count, missing, v.Min, v.Mean, v.Max)
		}
		if lo.FromPtr(c.censored) > 0 {
			s.add("%s\tcensored\t%d\t-\t-\t-\t-", c.name, *c.censored)
		}
	}
}

func (s *sheet) addDoses(in pipelines.Inspection) {
	span := func(ends [2]float64) string {
		if ends[0] == ends[1] {
			return fmt.Sprintf("%.6g", ends[0])
		}
		return fmt.Sprintf("%.6g to %.6g", ends[0], ends[1])
	}
	optional := func(ends [2]float64) string { return lo.Ternary(ends == [2]float64{}, "-", span(ends)) }
	if len(in.Doses) > 0 {
		s.add("\nCMT\tgiven as\trecords\tdoses\tamount\tlength\tevery\ttimes")
	}
	for _, p := range in.Doses {
		s.add("%s\t%s\t%d\t%d\t%s\t%s\t%s\t%s", orDash("%d", lo.EmptyableToPtr(p.Route)), p.Kind, p.Records, p.Doses,
			optional(p.Amounts), optional(p.Lengths), optional(p.Interval), span(p.Times))
	}
}

// A column is a channel, a dose, an input or a covariate.
type column struct {
	name, role        string
	values            model.Moments
	missing, censored *int // of a channel
}

func columnValues(in pipelines.Inspection) (columns []column) {
	m, summary := in.Mapping, in.Summary
	for c, name := range m.States {
		role := "state"
		if slices.Contains(m.Log, name) {
			role += ", log"
		}
		columns = append(columns, column{name, role, summary.Channels[c], new(in.Values - summary.Channels[c].Count - in.Censored[c]), &in.Censored[c]})
	}
	if m.Dose != "" {
		columns = append(columns, column{m.Dose, "dose", summary.Doses, nil, nil})
	}
	for i, name := range m.Inputs {
		columns = append(columns, column{name, "input", summary.Inputs[i], nil, nil})
	}
	for i, name := range m.IndicatorNames() {
		columns = append(columns, column{name, "covariate", summary.Covariates[i], nil, nil})
	}
	return columns
}
