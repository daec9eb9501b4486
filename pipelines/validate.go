package pipelines

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/predict"
	"condp/internal/stages"
	"condp/model"
	"condp/numerics/random"
	"condp/pipelines/internal/driver"
	"condp/schemas/fault"
	"condp/schemas/spec"
	"condp/schemas/table"
)

const (
	defaultFolds = 3
	maxFolds     = 64
)

// A Trial says what a validation withholds.
type Trial struct {
	Folds int // fewer are made if there are fewer environments
	// A held-out trajectory is shown its first Given measured times, or those up
	// to the time or date GivenUntil. With neither, it is shown its first few.
	Given      *int
	GivenUntil string
	Level      float64 // of the bands
}

// DefaultTrial shows each environment its first few points.
func DefaultTrial() Trial { return Trial{Folds: defaultFolds, Level: predict.DefaultLevel} }

func (t Trial) check() error {
	switch {
	case t.Folds < 2 || t.Folds > maxFolds:
		return fault.Inputf("--folds is %d, but must be from 2 to %d", t.Folds, maxFolds)
	case t.Given != nil && *t.Given < 0:
		return fault.Inputf("--given is %d, but must be 0 or more", *t.Given)
	case t.Given != nil && t.GivenUntil != "":
		return fault.Inputf("--given and --given-until both say what to show\nLeave out one.")
	}
	return Question{Level: t.Level, Codes: predict.New}.check()
}

// Validate trains a model for each fold of the environments, on the others, and
// compares its forecasts of their later values with naive ones. A lone environment
// is validated on its own later times.
func Validate(ctx context.Context, data Data, settings spec.Model, trial Trial, o Options) (Outcome, error) {
	if err := trial.check(); err != nil {
		return Outcome{}, err
	}
	return learn(ctx, data, settings, o, func(s *sorted, informed model.Settings) (lesson, error) {
		v, err := s.planFolds(ctx, trial, o.Seed)
		if err != nil {
			return lesson{}, err
		}
		return lesson{"validate", &v.Validation, func(ctx context.Context, r *driver.Run) error {
			buckets, parts, err := s.spill(ctx, r.Folder.Paths().Measurements, noExtra)
			if err != nil {
				return err
			}
			v.Run, v.Keys, v.Data, v.First = r.Folder, r.MeasuredCell().Keys, buckets, s.first
			return validate(ctx, r, s, v, informed, parts)
		}}, s.checkFolds(ctx, v, informed)
	})
}

func (s *sorted) planFolds(ctx context.Context, trial Trial, seed int64) (v stages.Validation, err error) {
	calendar := s.mapping.Calendar
	v.Given, v.Level, v.Dated = trial.Given, trial.Level, calendar.Origin != nil
	v.Folds, v.Keys.Seed = min(s.count, trial.Folds), seed
	sample, err := s.sample(ctx, random.NewKey(uint64(seed), "folds"), stages.DealtEnvironments)
	if err != nil {
		return v, err
	}
	v.Deal(positionsOf(sample.Stratified()))
	first, last := math.Inf(1), math.Inf(-1)
	for env, err := range s.environments(ctx) {
		if err != nil {
			return v, err
		}
		for _, t := range env {
			first, last = min(first, t.Times[0]), max(last, t.Times[len(t.Times)-1])
		}
	}
	asked, err := Question{GivenUntil: trial.GivenUntil}.in(calendar)
	v.GivenUntil = asked.GivenUntil
	if predict.SharedClock(v.Dated, first, last) {
		v.TrainUntil = v.GivenUntil
	}
	return v, err
}

// checkFolds finds a fold that the model would refuse, or a trial that withholds nothing.
func (s *sorted) checkFolds(ctx context.Context, v stages.Validation, settings model.Settings) error {
	var all, shown model.Summary
	folds := make([]model.Summary, v.Folds)
	for env, err := range s.environments(ctx) {
		if err != nil {
			return err
		}
		for fold := range folds {
			training, contexts := v.Divide(env, all.Environments, fold)
			if training != nil {
				folds[fold].Merge(summarise(s.layout, training))
			}
			if contexts != nil {
				shown.Merge(summarise(s.layout, contexts))
			}
		}
		all.Merge(summarise(s.layout, env))
	}
	if err := s.checkSummary(all, settings); err != nil {
		return err
	}
	if slices.EqualFunc(all.Channels, shown.Channels, func(a, b model.Moments) bool { return a.Count == b.Count }) {
		return fault.Inputf("every measurement would be shown, which leaves none to forecast\nShow fewer, with --given or --given-until.")
	}
	for fold, summary := range folds {
		if summary.Environments == 0 {
			return fault.Inputf("fold %d has nothing to learn from up to --given-until\nGive a later time.", fold+1)
		}
		switch err := s.checkSummary(summary, settings); {
		case err == nil:
		case v.Folds == 1:
			return fmt.Errorf("in the times that are shown, %w", err)
		case v.TrainUntil != nil:
			return fmt.Errorf("up to --given-until, and without the environments of fold %d, %w", fold+1, err)
		default:
			return fmt.Errorf("without the environments of fold %d, %w", fold+1, err)
		}
	}
	return nil
}

// validate takes the folds through their steps. Each is a pipeline with a branch for each fold.
func validate(ctx context.Context, r *driver.Run, s *sorted, v stages.Validation, settings model.Settings, parts stages.Span) error {
	over := func(span stages.Span, stage func(beam.Scope, stages.Validation, beam.PCollection), last func(int) string) driver.Job {
		return driver.Job{Build: func(scope beam.Scope) { stage(scope, v, r.Spread(scope, span)) }, Files: driver.PartsOf(span, last)}
	}
	var trainings []stages.Training
	var forecasts, assessments []driver.Job
	for fold := range v.Folds {
		trainings = append(trainings, r.Training(v.Cell(fold).Keys, settings, v.Training(fold), parts))
		forecasts = append(forecasts, forecasting(r.Driver, v.Forecasting(fold), parts))
		assessments = append(assessments, assessing(r.Driver, stages.Assessing{Cell: v.Cell(fold), Data: v.Data, Validation: &v, Fold: fold}, s, parts))
	}
	splitting := over(parts, stages.SplitFolds, v.Split)
	splitting.Commits = []table.Table{v.Data.Table}
	if err := r.Do(ctx, "splitting", splitting); err != nil {
		return err
	}
	if err := r.Train(ctx, trainings); err != nil {
		return err
	}
	if err := r.Do(ctx, "forecasting", forecasts...); err != nil {
		return err
	}
	return r.Do(ctx, "assessing", append(assessments, r.Chain(v.Compare(parts)...))...)
}
