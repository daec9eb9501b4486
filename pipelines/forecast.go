package pipelines

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/schemas/export"
	"condp/schemas/store"
	"condp/schemas/table"
	"condp/transforms"
)

// A ForecastOutcome describes a file of forecasts.
type ForecastOutcome struct {
	Kept, Updated, Adapted Tally // environments, by what was done with their codes
	Contradicted           Tally // environments whose data do not fit their stored codes
	Leaked                 Tally // environments whose stored codes were tuned on values that are withheld

	Trajectories         int
	Extrapolated, Failed Tally // trajectories, by their worst status
}

// doubts returns a warning for each reason to distrust the stored codes.
func (o ForecastOutcome) doubts() (warnings []string) {
	if o.Contradicted.Count > 0 {
		warnings = append(warnings, fmt.Sprintf("the data contradict the stored codes of these environments: %s\n"+
			"If they only share their names with the run's, use --codes new.", o.Contradicted))
	}
	if o.Leaked.Count > 0 {
		warnings = append(warnings, fmt.Sprintf("the run has seen the values that --given-until withholds, in these environments: %s\n"+
			"--codes new keeps them out of the codes. For a fair test, use 'condp validate'.", o.Leaked))
	}
	return warnings
}

// borrow claims a new folder that the workers can reach: in the temp location,
// or else beside the output if they are remote.
func (d *driver) borrow(ctx context.Context) (folder transforms.Folder, err error) {
	beside, _ := path.Split(filepath.ToSlash(strings.TrimSuffix(d.Out, "/")))
	if d.runner.Cloud {
		beside = d.Runner.StagingLocation
	} else if !d.runner.Remote {
		beside = os.TempDir()
	}
	if folder, err = d.reach(store.Join(cmp.Or(d.Runner.TempLocation, beside, "."), "_condp-"+rand.Text())); err != nil {
		return "", err
	}
	if !d.runner.Remote { // the system's folder is shared with other users
		if err := os.Mkdir(string(folder), 0o700); err != nil {
			return "", err
		}
	}
	d.claim, err = store.Take(ctx, string(folder), "")
	return folder, err
}

// Forecast writes the forecasts that the run in from gives for data. If o.Out
// ends in a slash it is a table of Parquet parts, and otherwise one file, which
// appears only when it is whole.
func Forecast(ctx context.Context, from string, data Data, q Question, o Options) (ForecastOutcome, error) {
	d, err := newDriver(o)
	if err != nil {
		return ForecastOutcome{}, err
	}
	if err := cmp.Or(q.check(), checkPlot(q.Plot), checkOutput(ctx, o.Out, q.Samples)); err != nil {
		return ForecastOutcome{}, err
	}
	b, err := d.openBase(ctx, from, o.Cell)
	if err != nil {
		return ForecastOutcome{}, err
	}
	return withBaseData(ctx, d, b, data, func(s *sorted) (outcome ForecastOutcome, err error) {
		asked, err := q.in(s.source.Mapping().Calendar)
		if err != nil {
			return outcome, err
		}
		format := s.exported()
		format.Samples, asked.Seed = q.Samples, uint64(o.Seed)
		asked.Curve = q.Plot != "" && !s.layout.Grid.IsField()
		scratch, err := d.borrow(ctx)
		if err != nil {
			return outcome, err
		}
		defer func() { err = errors.Join(err, store.RemoveAll(context.WithoutCancel(ctx), string(scratch))) }()
		extent := reach{Question: asked, layout: s.layout}
		buckets, parts, err := s.spill(ctx, table.Table(store.Join(string(scratch), "buckets")), extent.growth)
		if err != nil {
			return outcome, err
		}
		f := transforms.Forecasting{
			Cell: b.cell, Index: b.index, Data: buckets, Question: asked, Out: table.Table(store.Join(string(scratch), "answers")),
		}
		// The job waits until the output is open, so that a path that cannot be written costs no work.
		err = writeOutput(ctx, o.Out, format, func(add addForecasts) (err error) {
			s.announce(d.Progress)
			answering := d.forecasting(f, parts)
			if err = d.do(ctx, "forecasting", answering); err == nil {
				outcome, err = gather(ctx, answering.files, add)
			}
			return err
		})
		if err != nil {
			return outcome, err
		}
		for _, warning := range append(extent.doubts(), outcome.doubts()...) {
			d.Progress.Warn(warning)
		}
		return outcome, plotFirst(ctx, q.Plot, f, s.source.Mapping().Calendar)
	})
}

// forecasting returns the job that answers for some parts.
func (d driver) forecasting(f transforms.Forecasting, parts transforms.Span) job {
	return job{build: func(s beam.Scope) { transforms.Forecast(s, f, d.spread(s, parts)) }, files: partsOf(parts, f.Out.Part)}
}

// gather streams the parts of answers to the output, in order, and counts them.
func gather(ctx context.Context, parts []string, add addForecasts) (ForecastOutcome, error) {
	var o ForecastOutcome
	byPolicy := map[transforms.Policy]*Tally{transforms.Keep: &o.Kept, transforms.Update: &o.Updated, transforms.New: &o.Adapted}
	for _, path := range parts {
		answers, err := table.Read[transforms.Answer](ctx, path)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return o, err
		}
		forecasts := make([]export.Forecast, len(answers))
		for i, a := range answers {
			forecasts[i] = a.Forecast
			if i == 0 || a.Env != answers[i-1].Env {
				byPolicy[a.Code].add(a.Env)
				if a.Contradicts {
					o.Contradicted.add(a.Env)
				}
				if a.Leaks {
					o.Leaked.add(a.Env)
				}
			}
			o.Trajectories++
			if slices.Contains(a.Status, export.Failed) {
				o.Failed.add(a.Env + "/" + a.Traj)
			} else if slices.Contains(a.Status, export.Extrapolated) {
				o.Extrapolated.add(a.Env + "/" + a.Traj)
			}
		}
		if err := add(forecasts...); err != nil {
			return o, err
		}
	}
	return o, nil
}
