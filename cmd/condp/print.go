package main

import (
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
	if len(o.Scores) > 0 {
		s.add("model\ttask\tenvironments\tmse\t95%% coverage\tfailed")
		for _, score := range o.Scores {
			s.add("%s\t%s\t%d\t%.2e\t%.3f\t%d", score.Model, score.Task, score.Environments, score.MSE, score.Coverage, score.Failed)
		}
		s.add("")
	}
	if o.Terms > 0 {
		s.add("Discovered coefficients are off by %.2e on average, over %d terms.\n", o.TermError, o.Terms)
	}
	s.add("table\trows")
	for _, t := range o.Tables {
		s.add("%s\t%d", t.Name, t.Rows)
	}
	if o.Unchanged {
		s.add("\n%s was already finished, and is unchanged.", o.Folder)
	} else {
		s.add("\nWrote %s", o.Folder)
	}
	if err := s.print(); err != nil {
		return err
	}
	if failed := o.Failed(); failed > 0 {
		return incomplete{fmt.Errorf("%d target values have no forecast, and the scores leave them out; the mse table counts them by environment", failed)}
	}
	return nil
}

func printForecast(o pipelines.ForecastOutcome, path string) error {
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
	if err := s.print(); err != nil {
		return err
	}
	if o.Failed.Count > 0 {
		return incomplete{fmt.Errorf("%d of %d trajectories have failed rows: they diverged, or had no value to start from", o.Failed.Count, o.Trajectories)}
	}
	return nil
}
