package pipelines

import (
	"cmp"
	"context"
	"io"
	"iter"
	"math"
	"slices"

	"github.com/samber/lo"

	"condp/internal/censor"
	"condp/internal/dataset"
	"condp/internal/dosing"
	"condp/internal/output"
	"condp/internal/predict"
	"condp/internal/prose"
	"condp/internal/reader"
	"condp/model"
	"condp/pipelines/internal/driver"
	"condp/pipelines/internal/stages"
	"condp/schemas/input"
)

// An Inspection describes data as [Fit] would read them. Its values are in the user's units.
type Inspection struct {
	Mapping input.Mapping
	Roles   []input.Role
	Notices []string
	Rows    int64

	Environments Tally
	Trajectories int
	Unmeasured   Tally            // trajectories with no measurement at all
	Points       [2]int           // the fewest and the most distinct times at which a trajectory is measured
	Times        [2]float64       // the earliest and the latest
	Values       int              // how many each channel would have, were none missing
	Censored     []int            // how many of each channel's are
	Doses        []dosing.Pattern // of event records
	Summary      model.Summary
}

// Inspect reads data as [Fit] does, in this process, and describes them. If rows is not nil, it gets every value as CSV.
func Inspect(ctx context.Context, data Data, rows io.Writer) (Inspection, error) {
	nothing := func(*reader.Source, *stages.Grouping) error { return nil }
	return withIntake(ctx, driver.Driver{}.Local(), data, nothing, func(in *intake) (Inspection, error) {
		found, err := in.inspect(ctx)
		if err == nil && rows != nil {
			err = output.WriteEntries(rows, in.mapping, in.Totals.Censored > 0, in.entries(ctx))
		}
		return found, err
	})
}

// environments yields each one's trajectories, and ends after any error.
func (in *intake) environments(ctx context.Context) iter.Seq2[[]dataset.Trajectory, error] {
	return func(yield func([]dataset.Trajectory, error) bool) {
		for part := range in.parts().To {
			envs, err := in.staged().Environments(ctx, part)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				yield(nil, err)
				return
			}
			for _, env := range envs {
				if !yield(env, nil) {
					return
				}
			}
		}
	}
}

func (in *intake) inspect(ctx context.Context) (Inspection, error) {
	found := Inspection{
		Mapping: in.mapping, Roles: in.source.Roles, Notices: in.source.Notices, Rows: in.Totals.Rows,
		Trajectories: in.Trajectories, Points: [2]int{math.MaxInt, 0}, Times: [2]float64{math.Inf(1), in.Span.To},
	}
	if stray := in.Times.Check(in.source, 0); stray != nil {
		found.Notices = append(found.Notices, stray.Error())
	}
	var environments, unmeasured prose.Tally
	channels, points := make([]model.Moments, len(in.layout.Channels)), in.layout.Grid.Points()
	found.Censored = make([]int, len(channels))
	for env, err := range in.environments(ctx) {
		if err != nil {
			return found, err
		}
		environments.Add(env[0].Env)
		plain := lo.Map(env, func(t dataset.Trajectory, _ int) model.Trajectory { return model.Trajectory(t) })
		found.Summary.Merge(model.Summarise(predict.Shape(in.layout), plain))
		for _, t := range plain {
			describeValues(channels, found.Censored, t.Values, points)
			if in.layout.Records {
				found.Doses = dosing.Describe(found.Doses, dosing.ScheduleOf(t.DoseTimes, t.Doses, t.Regimens))
			}
			measured := t.Measured().Times
			found.Values += len(measured) * points
			distinct := len(slices.Compact(measured))
			found.Points, found.Times[0] = [2]int{min(found.Points[0], distinct), max(found.Points[1], distinct)}, min(found.Times[0], t.Start)
			if distinct == 0 {
				unmeasured.Add(t.Env + "/" + t.Name)
			}
		}
	}
	found.Environments, found.Unmeasured, found.Summary.Channels = tallyOf(environments), tallyOf(unmeasured), channels
	return found, nil
}

// describeValues adds some states to each channel's count, mean and range. A model's own summary may level a slip, which the user must see.
func describeValues(channels []model.Moments, censored []int, values []float64, points int) {
	for i, v := range values {
		c := i / points % len(channels)
		if censor.Is(v) {
			censored[c]++
		} else if m := &channels[c]; !math.IsNaN(v) {
			m.Count++
			if m.Count == 1 {
				m.Min, m.Max = v, v
			}
			shift := v - m.Mean
			m.Mean += shift / float64(m.Count)
			m.Squares += shift * (v - m.Mean)
			m.Min, m.Max = min(m.Min, v), max(m.Max, v)
		}
	}
}

func (in *intake) entries(ctx context.Context) iter.Seq2[output.Entry, error] {
	return func(yield func(output.Entry, error) bool) {
		for env, err := range in.environments(ctx) {
			if err != nil {
				yield(output.Entry{}, err)
				return
			}
			for _, t := range env {
				for entry := range t.Entries(in.mapping) {
					if !yield(entry, nil) {
						return
					}
				}
			}
		}
	}
}
