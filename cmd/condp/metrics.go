package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"condp/internal/output"
	"condp/internal/prose"
	"condp/pipelines"
	"condp/schemas/fault"
)

// parseHeld reads the values of --parameter.
func parseHeld(flags []string) (map[string]float64, error) {
	held := map[string]float64{}
	for _, flag := range flags {
		at := strings.LastIndex(flag, "=")
		name := strings.Trim(flag[:max(at, 0)], " `")
		value, err := strconv.ParseFloat(strings.TrimSpace(flag[at+1:]), 64)
		if _, twice := held[name]; twice {
			return nil, fault.Inputf("--parameter gives %q twice\nRun the command once for each value.", name)
		}
		if name == "" || err != nil {
			return nil, fault.Inputf("--parameter is %q, but must be a name and a number, such as k=0.3\nRepeat the flag for each parameter.", flag)
		}
		held[name] = value
	}
	return held, nil
}

// addMetrics lists the first of them, with each metric's rows together.
func (s *sheet) addMetrics(o pipelines.ForecastOutcome, q pipelines.Question) {
	if len(o.Metrics) == 0 {
		return
	}
	several := lo.SomeBy(o.Metrics, func(m output.Metric) bool { return m.Traj != o.Metrics[0].Traj })
	s.add("metric\tenv\tmean\tmedian\t%s interval", prose.Percent(q.Level))
	for _, rows := range lo.PartitionBy(o.Metrics, func(m output.Metric) string { return m.Name }) {
		for _, m := range rows {
			s.addRow(m.Name, append([]string{m.Env + lo.Ternary(several, "/"+m.Traj, "")}, metricCells(m, o)...))
		}
	}
	if more := o.Trajectories - len(o.Metrics)/len(q.Metrics); more > 0 {
		s.add("%d more trajectories are %s.", more, lo.Ternary(q.MetricsFile == "", "not shown: --metrics writes them all", "in "+q.MetricsFile))
	}
	s.add("")
}

func metricCells(m output.Metric, o pipelines.ForecastOutcome) (cells []string) {
	spell := func(v float64) string { return fmt.Sprintf("%.4g", v) }
	if m.Time && o.Calendar.Origin != nil {
		spell = o.Calendar.Format
	}
	switch {
	case math.IsNaN(m.Mean):
		cells = []string{"-", "-", "-"}
	case m.Chance:
		cells = []string{fmt.Sprintf("%.1f%%", 100*m.Mean), "-", "-"}
	default:
		cells = []string{spell(m.Mean), spell(m.Median), spell(m.Lower) + " to " + spell(m.Upper)}
	}
	if m.Failed > 0 {
		return append(cells, fmt.Sprintf("%d of %d draws failed", m.Failed, m.Draws))
	}
	if m.Status != output.OK {
		return append(cells, m.Status)
	}
	return cells
}
