package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"condp/pipelines"
)

// A sheet gathers a command's closing lines. Tabs separate the columns.
type sheet []string

func (s *sheet) add(format string, args ...any) { *s = append(*s, fmt.Sprintf(format, args...)) }

func (s *sheet) print() error {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if _, err := fmt.Fprintln(w, strings.Join(*s, "\n")); err != nil {
		return err
	}
	return w.Flush()
}

// printOutcome prints what a pipeline returned, unless that is an error.
func printOutcome(o pipelines.Outcome, err error) error {
	if err != nil {
		return err
	}
	var s sheet
	if o.Study {
		s.addStudy(o.Summary)
	} else if o.Trial != nil {
		s.addValidation(*o.Trial, o.Validation, o.Judgement)
	} else if len(o.Summary) > 0 {
		s.addScores(o.Summary)
	}
	s.addChosen(o.Chosen)
	s.addParameters(o.Parameters)
	s.addFindings(o.Findings)
	s.add("table\trows")
	for _, t := range o.Tables {
		s.add("%s\t%d", t.Name, t.Rows)
	}
	if o.Unchanged {
		s.add("\n%s was already finished, and is unchanged.", o.Folder)
	} else {
		s.add("\nWrote %s", o.Folder)
	}
	if o.Report != "" {
		s.add("The report is %s", o.Report)
	}
	if err := s.print(); err != nil {
		return err
	}
	return cmp.Or(shortfall(o.Summary), failures(o.Validation))
}

func printForecast(o pipelines.ForecastOutcome, path, plot string) error {
	var s sheet
	count := func(label string, t pipelines.Tally) {
		if t.Count > 0 {
			s.add("%s\t%d\t%s", label, t.Count, t)
		}
	}
	count("environments with their stored code", o.Kept)
	count("environments with their code updated", o.Updated)
	count("environments adapted afresh", o.Adapted)
	count("trajectories extrapolated", o.Extrapolated)
	count("trajectories failed", o.Failed)
	s.add("\nWrote %d trajectories to %s", o.Trajectories, path)
	if plot != "" {
		s.add("Drew the first in %s", plot)
	}
	if err := s.print(); err != nil {
		return err
	}
	if o.Failed.Count > 0 {
		return incomplete{fmt.Errorf("%d of %d trajectories have failed rows: they diverged, or had no value to start from", o.Failed.Count, o.Trajectories)}
	}
	return nil
}
