package gather

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/censor"
	"condp/internal/dataset"
	"condp/internal/prose"
	"condp/internal/reader"
	"condp/model"
	"condp/schemas/input"
	"condp/schemas/table"
)

// A LongForm gathers the measurements that a program has made, as those of a file would be under a run's mapping.
type LongForm struct {
	source     *reader.Source
	indicators []string
}

// NewLongForm takes a resolved mapping with no grid.
func NewLongForm(m input.Mapping) LongForm {
	m.Channel, m.Time, m.Layout = "channel", "", ""
	return LongForm{reader.Unfiled(m), m.IndicatorNames()}
}

// Flaw returns why the run cannot take a row, or "".
func (l LongForm) Flaw(row table.Measurement) string {
	m, value := l.source.Mapping, valueOf(row)
	switch {
	case row.Channel == "":
	case slices.Contains(m.Log, row.Channel) && value <= 0:
		return fmt.Sprintf("%v is not positive, and the channel is on a log scale", value)
	case slices.Contains(l.indicators, row.Channel):
		if !slices.Contains(m.Covariates, row.Channel) && isKnown(value) && value != 0 && value != 1 {
			return fmt.Sprintf("the value is %v, and that of a category is 1 or 0", value)
		}
	case row.Channel != m.Dose && !slices.Contains(m.States, row.Channel) && !slices.Contains(m.Inputs, row.Channel):
		names := lo.Compact(slices.Concat(m.States, []string{m.Dose}, m.Inputs, l.indicators))
		return "the run has no such channel, but " + prose.Abridge(names, len(names))
	}
	return ""
}

func valueOf(row table.Measurement) float64 { return censor.Plain(lo.FromPtrOr(row.Value, math.NaN())) }

// Environment returns the trajectories of all of one's rows, which must have no flaw.
func (l LongForm) Environment(name string, rows []table.Measurement) ([]dataset.Trajectory, error) {
	m := l.source.Mapping
	covariates, timed := lo.FilterReject(rows, func(row table.Measurement, _ int) bool { return slices.Contains(l.indicators, row.Channel) })
	if len(timed) == 0 {
		return nil, errors.New("it has no row with a time")
	}
	constants, err := l.constants(covariates)
	if err != nil {
		return nil, err
	}
	drivers := m.Inputs
	if m.Dose != "" {
		drivers = slices.Concat([]string{m.Dose}, m.Inputs)
	}
	var packed []byte
	for _, row := range timed {
		own := func(name string, _ int) float64 { return lo.Ternary(name == row.Channel, valueOf(row), math.NaN()) }
		known := append(lo.Map(drivers, own), constants...)
		for i := range known {
			if known[i] == 0 {
				known[i] = 0 // and not -0, as in a file
			}
		}
		packed = Pack(packed, reader.Row{Traj: cmp.Or(row.Traj, "0"), Time: row.Time, Values: lo.Map(m.States, own), Drivers: known})
	}
	return new(Totals).Environment(l.source, name, packed)
}

// CheckTimes refuses an environment with a stray time, given the length of the run's own recordings.
func (l LongForm) CheckTimes(env []dataset.Trajectory, known float64) error {
	var times TimeSurvey
	for _, t := range env {
		times.Add(model.Trajectory(t))
	}
	return times.Check(l.source, known)
}

// constants returns the covariates as a [reader.Row] has them, from the rows that give them. A category is a row such as "sex=f", with the value 1.
func (l LongForm) constants(rows []table.Measurement) ([]float64, error) {
	m := l.source.Mapping
	constants := slices.Repeat([]float64{math.NaN()}, len(m.Covariates))
	for _, row := range rows {
		for i, name := range m.Covariates {
			value := valueOf(row)
			if level := slices.IndexFunc(m.Levels[i], func(level string) bool { return row.Channel == name+"="+level }); level >= 0 && value == 1 {
				value = float64(level)
			} else if row.Channel != name || !isKnown(value) {
				continue
			}
			if isKnown(constants[i]) && constants[i] != value {
				least, greatest := min(constants[i], value), max(constants[i], value)
				return nil, fmt.Errorf("the covariate %s is both %s and %s", name, reader.CovariateText(m, i, least), reader.CovariateText(m, i, greatest))
			}
			constants[i] = value
		}
	}
	return constants, nil
}
