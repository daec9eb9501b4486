package pipelines

import (
	"context"
	"io"
	"iter"
	"slices"

	"condp/model"
	"condp/pipelines/internal/driver"
	"condp/schemas/input"
	"condp/schemas/output"
)

// An Inspection describes data as [Fit] would read them. Its values are in the user's units.
type Inspection struct {
	Mapping input.Mapping
	Roles   []input.Role
	Notices []string
	Rows    int64

	Environments Tally
	Trajectories int
	Unmeasured   Tally      // trajectories with no measurement at all
	Points       [2]int     // the fewest and the most distinct times at which a trajectory is measured
	Times        [2]float64 // the earliest and the latest
	Values       int        // how many each channel would have, were none missing
	Summary      model.Summary
}

// Inspect reads data as [Fit] does, and describes them. If rows is not nil, it
// gets every value as CSV. Nothing is computed, so there is no pipeline.
func Inspect(ctx context.Context, data Data, rows io.Writer) (Inspection, error) {
	driver.ClearAbandoned()
	return withSorted(ctx, data, func(s *sorted) (Inspection, error) {
		in, err := s.inspect(ctx)
		if err == nil && rows != nil {
			err = output.WriteEntries(rows, s.mapping, s.entries(ctx))
		}
		return in, err
	})
}

func (s *sorted) inspect(ctx context.Context) (Inspection, error) {
	in := Inspection{Mapping: s.mapping, Roles: s.source.Roles(), Notices: s.source.Notices(), Rows: s.rows.Count()}
	if stray := s.checkStrays(0); stray != nil {
		in.Notices = append(in.Notices, stray.Error())
	}
	plain, channels := s.layout, make([]model.Moments, len(s.layout.Channels))
	plain.Log = nil
	for env, err := range s.environments(ctx) {
		if err != nil {
			return in, err
		}
		in.Environments.add(env[0].Env)
		in.Summary.Merge(summarise(plain, env))
		for _, t := range env {
			describeValues(channels, t.Values, plain.Grid.Points())
			measured := model.Trajectory(t).Measured().Times
			in.Values += len(measured) * plain.Grid.Points()
			points, end := len(slices.Compact(measured)), t.Times[len(t.Times)-1]
			if in.Trajectories++; in.Trajectories == 1 {
				in.Points, in.Times = [2]int{points, points}, [2]float64{t.Start, end}
			}
			in.Points = [2]int{min(in.Points[0], points), max(in.Points[1], points)}
			in.Times = [2]float64{min(in.Times[0], t.Start), max(in.Times[1], end)}
			if points == 0 {
				in.Unmeasured.add(t.Env + "/" + t.Name)
			}
		}
	}
	in.Summary.Channels = channels
	return in, nil
}

// describeValues adds some states to each channel's count, mean and range. A model's own summary may level a slip, which the user must see.
func describeValues(channels []model.Moments, values []float64, points int) {
	for i, v := range values {
		if m := &channels[i/points%len(channels)]; isMeasured(v) {
			if m.Count++; m.Count == 1 {
				m.Min, m.Max = v, v
			}
			shift := v - m.Mean
			m.Mean += shift / float64(m.Count)
			m.Squares += shift * (v - m.Mean)
			m.Min, m.Max = min(m.Min, v), max(m.Max, v)
		}
	}
}

func (s *sorted) entries(ctx context.Context) iter.Seq2[output.Entry, error] {
	return func(yield func(output.Entry, error) bool) {
		for env, err := range s.environments(ctx) {
			if err != nil {
				yield(output.Entry{}, err)
				return
			}
			for _, t := range env {
				for entry := range t.Entries(s.mapping) {
					if !yield(entry, nil) {
						return
					}
				}
			}
		}
	}
}
