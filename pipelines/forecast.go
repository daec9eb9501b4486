package pipelines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/predict"
	"condp/internal/stages"
	"condp/internal/store"
	"condp/pipelines/internal/driver"
	"condp/schemas/output"
	"condp/schemas/table"
)

// A ForecastOutcome describes a file of forecasts.
type ForecastOutcome struct {
	Kept, Updated, Adapted Tally // environments, by what was done with their codes
	Contradicted           Tally // environments whose data do not fit their stored codes
	Leaked                 Tally // environments whose stored codes were tuned on values that are withheld

	Trajectories         int
	Extrapolated, Failed Tally // trajectories, by their worst status
}

// doubts returns a warning for each reason to distrust the run's own knowledge, under a policy.
func (o ForecastOutcome) doubts(policy predict.Policy) (warnings []string) {
	contradicted, leaked := "If they only share their names with the run's, leave out --codes.", "Leave out --codes to keep them out of the codes."
	if policy == predict.Auto {
		contradicted, leaked = "They were taken for new environments.", "Their codes start afresh, but the model may have been trained on them."
	}
	if o.Contradicted.Count > 0 {
		warnings = append(warnings, fmt.Sprintf("the data contradict the stored codes of these environments: %s\n%s", o.Contradicted, contradicted))
	}
	if o.Leaked.Count > 0 {
		warnings = append(warnings, fmt.Sprintf("the run has seen values that --given-until withholds, or may have, in these environments: %s\n"+
			"%s For a fair test, use 'condp validate'.", o.Leaked, leaked))
	}
	return warnings
}

// Forecast writes the forecasts that the run in from gives for data. If o.Out
// ends in a slash it is a table of Parquet parts, and otherwise one file, which
// appears only when it is whole.
func Forecast(ctx context.Context, from string, data Data, q Question, o Options) (ForecastOutcome, error) {
	d, err := newDriver(o)
	if err != nil {
		return ForecastOutcome{}, err
	}
	if err := cmp.Or(q.check(), checkOutputs(ctx, d, q)); err != nil {
		return ForecastOutcome{}, err
	}
	driver.ClearAbandoned(filepath.Dir(o.Out), filepath.Dir(cmp.Or(q.Plot, o.Out)))
	b, err := d.OpenBase(ctx, from, o.Cell)
	if err != nil {
		return ForecastOutcome{}, err
	}
	learnt, err := recollect(ctx, b, q.Codes)
	if err != nil {
		return ForecastOutcome{}, err
	}
	diagnosis, err := diagnosisOf(ctx, b.Run, b.Cell.Keys.ID)
	if err := b.Run.UnlessReplaced(ctx, err); err != nil {
		return ForecastOutcome{}, err
	}
	return withBaseData(ctx, d, b, data, func(s *sorted) (outcome ForecastOutcome, err error) {
		asked, err := q.in(s.mapping.Calendar)
		if err != nil {
			return outcome, err
		}
		format := s.exported()
		format.Samples, asked.Seed = q.Samples, uint64(o.Seed)
		extent, err := s.measure(ctx, asked)
		if err != nil {
			return outcome, err
		}
		scratch, giveBack, err := d.Borrow(ctx)
		if giveBack != nil {
			defer func() { err = errors.Join(err, giveBack()) }()
		}
		if err != nil {
			return outcome, err
		}
		buckets, parts, err := s.spill(ctx, table.Table(store.Join(scratch, "buckets")), extent.growth)
		if err != nil {
			return outcome, err
		}
		f := stages.Forecasting{
			Cell: b.Cell, Index: b.Index, Learnt: learnt, Data: buckets, Question: asked, Out: store.Join(scratch, "answers"), Pieces: true, Curve: q.Plot != "",
		}
		// The job waits until the output is open, so that a path that cannot be written costs no work.
		err = writeOutput(ctx, o.Out, format, func(add addPart) error {
			s.announce(d.Progress)
			if extent.rows > extent.own {
				d.Progress.Note(fmt.Sprintf("Forecasting up to %.0f rows", extent.rows))
			}
			if err := b.Run.UnlessReplaced(ctx, d.Do(ctx, "forecasting", forecasting(d, f, parts))); err != nil {
				return err
			}
			for part := range parts.To {
				if err := add(func(add addForecasts) error { return outcome.gather(ctx, f, part, add) }); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return outcome, err
		}
		if doubts := diagnosis.Doubts(); len(doubts) > 0 {
			d.Progress.Warn("the fit of " + from + " has findings that bear on these forecasts, such as\n" + doubts[0])
		}
		for _, warning := range append(extent.doubts(), outcome.doubts(q.Codes)...) {
			d.Progress.Warn(warning)
		}
		return outcome, plotFirst(ctx, q.Plot, f, s.mapping.Calendar)
	})
}

// recollect checks what a forecast reads of the base under a policy. For Auto it returns the data that the codes were tuned on, if the run has kept them.
func recollect(ctx context.Context, b driver.Base, policy predict.Policy) (*stages.Learnt, error) {
	if policy == predict.New {
		return nil, nil
	}
	if err := b.Run.Check(ctx, string(b.Folder.Paths().Codes)); err != nil || policy != predict.Auto {
		return nil, err
	}
	for _, t := range b.Learnt.Tables() {
		if kept, err := t.Committed(ctx); err != nil || !kept {
			return nil, err
		}
		if err := b.Run.Check(ctx, string(t)); err != nil {
			return nil, err
		}
	}
	return &b.Learnt, nil
}

// forecasting returns the job that answers for some parts.
func forecasting(d driver.Driver, f stages.Forecasting, parts stages.Span) driver.Job {
	return driver.Job{Build: func(s beam.Scope) { stages.Forecast(s, f, d.Spread(s, parts)) }, Files: driver.PartsOf(parts, f.Answers)}
}

// gather streams a part's answers to the output, and counts them.
func (o *ForecastOutcome) gather(ctx context.Context, f stages.Forecasting, part int, add addForecasts) error {
	byPolicy := map[predict.Policy]*Tally{predict.Keep: &o.Kept, predict.Update: &o.Updated, predict.New: &o.Adapted}
	var last *predict.Answer
	var worst *Tally // of the last one's trajectory, so far
	endTrajectory := func() {
		if worst != nil {
			worst.add(last.Env + "/" + last.Traj)
		}
		worst = nil
	}
	for a, err := range f.Read(ctx, part) {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		newEnv := last == nil || a.Env != last.Env
		if newEnv || a.Traj != last.Traj {
			endTrajectory()
			o.Trajectories++
		}
		if newEnv {
			byPolicy[a.Code].add(a.Env)
		}
		if newEnv && a.Contradicts {
			o.Contradicted.add(a.Env)
		}
		if newEnv && a.Leaks {
			o.Leaked.add(a.Env)
		}
		if slices.Contains(a.Status, output.Failed) {
			worst = &o.Failed
		} else if slices.Contains(a.Status, output.Extrapolated) {
			worst = cmp.Or(worst, &o.Extrapolated)
		}
		if err := add(a.Forecast); err != nil {
			return err
		}
		last = &a
	}
	endTrajectory()
	return nil
}
