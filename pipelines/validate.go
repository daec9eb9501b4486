package pipelines

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	"condp/internal/calendar"
	"condp/internal/dataset"
	"condp/internal/predict"
	"condp/internal/store"
	"condp/internal/work"
	"condp/model"
	"condp/pipelines/internal/driver"
	"condp/pipelines/internal/report"
	"condp/pipelines/internal/stages"
	"condp/schemas/fault"
	"condp/schemas/spec"
)

const (
	defaultFolds = 3
	maxFolds     = 64
	maxHorizon   = 1_000_000
)

// A Trial says what a validation withholds.
type Trial struct {
	Folds int // fewer are made if there are fewer environments
	// A held-out trajectory is shown its first Given measured times, or those up
	// to the time or date GivenUntil. With neither, it is shown its first few.
	Given      *int
	GivenUntil string
	Level      float64 // of the bands

	// A Horizon above 0 asks for a backtest instead: forecasts of so many steps, from each of so many Origins, or from one.
	// A Step of 0 is the data's own.
	Horizon, Origins int
	Step             float64
	Planned          bool // its forecasts are given the doses and inputs of their horizons
}

// DefaultTrial shows each environment its first few points.
func DefaultTrial() Trial { return Trial{Folds: defaultFolds, Level: predict.DefaultLevel} }

func (t Trial) check() error {
	switch {
	case t.Horizon < 0 || t.Horizon > maxHorizon:
		return fault.Inputf("--horizon is %d, but must be from 1 to %d", t.Horizon, maxHorizon)
	case t.Origins < 0 || t.Origins > maxFolds:
		return fault.Inputf("--origins is %d, but must be from 1 to %d", t.Origins, maxFolds)
	case t.Horizon == 0 && (t.Origins != 0 || t.Step != 0 || t.Planned):
		return fault.Inputf("--origins, --step and --planned need --horizon, the number of steps to forecast from each origin")
	case t.Horizon > 0 && (t.Given != nil || t.GivenUntil != ""):
		return fault.Inputf("--horizon shows all that comes before each origin\nLeave out --given and --given-until.")
	case t.Horizon == 0 && (t.Folds < 2 || t.Folds > maxFolds):
		return fault.Inputf("--folds is %d, but must be from 2 to %d", t.Folds, maxFolds)
	case t.Given != nil && *t.Given < 0:
		return fault.Inputf("--given is %d, but must be 0 or more", *t.Given)
	case t.Given != nil && t.GivenUntil != "":
		return fault.Inputf("--given and --given-until both say what to show\nLeave out one.")
	}
	return predict.Question{Level: t.Level, Step: t.Step, Codes: predict.New}.Check()
}

// Validate trains a model for each fold of the environments, on the others, and
// compares its forecasts of their later values with naive ones. A lone environment
// is validated on its own later times. A backtest trains one for each origin, on all that came before.
func Validate(ctx context.Context, data Data, settings spec.Model, trial Trial, o Options) (Outcome, error) {
	if err := trial.check(); err != nil {
		return Outcome{}, err
	}
	draw := func(dataset.Layout) stages.Lottery {
		return stages.Lottery{Purpose: "folds", Size: stages.DealtEnvironments}
	}
	return learn(ctx, data, settings, o, draw, func(in *intake, informed model.Settings) (lesson, error) {
		v, err := in.planFolds(trial, o.Seed)
		if err != nil {
			return lesson{}, err
		}
		way := in.mapping.Settled
		folds, err := in.checkFolds(ctx, v, informed)
		return lesson{"validate", &v.Validation, func(ctx context.Context, r *driver.Run) (err error) {
			v.Run, v.Keys = r.Folder, r.MeasuredCell().Keys
			if v.Data, err = in.into(ctx, r.Driver, r.Folder.Paths().Measurements); err != nil {
				return err
			}
			if !reflect.DeepEqual(way, in.mapping.Settled) { // An older build settled the data otherwise.
				folds = nil
			}
			return validate(ctx, r, in, v, informed, folds)
		}}, err
	})
}

func (in *intake) planFolds(trial Trial, seed int64) (v stages.Validation, err error) {
	all, _ := in.census()
	v.Given, v.Level, v.Calendar = trial.Given, trial.Level, calendar.Calendar(in.mapping.Calendar)
	v.Gap = cmp.Or(v.Calendar.Step.Length, all.Summary.Gaps.Mean)
	v.Folds, v.Keys.Seed, v.Data, v.First = min(in.Environments, trial.Folds), seed, in.staged(), in.First
	sharedClock := predict.SharedClock(v.Calendar.Origin != nil, in.Span.From, in.Span.To)
	if trial.Horizon > 0 {
		step := cmp.Or(calendar.Step{Length: trial.Step}, v.Calendar.Step)
		if !step.Regular() {
			return v, fault.Inputf("the times have no step for --horizon to count, as they are irregular or too few\nGive one with --step, in %s. Their mean gap is %.3g.",
				cmp.Or(v.Calendar.Unit, "the unit of the data's times"), v.Gap)
		}
		v.Planned = trial.Planned
		v.PlaceOrigins(max(trial.Origins, 1), trial.Horizon, step, in.Ending, sharedClock)
		return v, nil
	}
	v.Deal(in.Sample)
	asked, err := Question{GivenUntil: trial.GivenUntil}.in(in.mapping.Calendar)
	v.GivenUntil = asked.GivenUntil
	if sharedClock {
		v.TrainUntil = v.GivenUntil
	}
	return v, err
}

// checkFolds finds a fold that the model would refuse, or a trial that withholds nothing. It returns each fold's census.
func (in *intake) checkFolds(ctx context.Context, v stages.Validation, settings model.Settings) ([]stages.Census, error) {
	all, _ := in.census()
	if err := in.checkSummary(all.Summary, settings); err != nil {
		return nil, err
	}
	d, path := in.worker, in.path("folds")
	err := d.Do(ctx, "summarising", driver.Chain(v.Summarise(path, d.Claim, in.parts())))
	if err != nil {
		return nil, err
	}
	folds, err := work.LoadResult[stages.FoldCensuses](ctx, path)
	if err != nil {
		return nil, err
	}
	if v.Horizon > 0 {
		return folds.Training, in.checkOrigins(v, folds, settings)
	}
	if folds.Withheld == 0 {
		return nil, fault.Inputf("every measurement would be shown, which leaves none to forecast\nShow fewer, with --given or --given-until.")
	}
	for fold, census := range folds.Training {
		if census.Summary.Environments == 0 && v.GivenUntil != nil {
			return nil, fault.Inputf("fold %d has nothing to learn from up to --given-until\nGive a later time.", fold+1)
		}
		switch err := in.checkSummary(census.Summary, settings); {
		case err == nil:
		case v.Folds == 1:
			return nil, fmt.Errorf("in the times that are shown, %w", err)
		case v.TrainUntil != nil:
			return nil, fmt.Errorf("up to --given-until, and without the environments of fold %d, %w", fold+1, err)
		default:
			return nil, fmt.Errorf("without the environments of fold %d, %w", fold+1, err)
		}
	}
	return folds.Training, nil
}

func (in *intake) checkOrigins(v stages.Validation, folds stages.FoldCensuses, settings model.Settings) error {
	for fold, census := range folds.Training {
		origin := report.DescribeOrigin(v.Validation, v.Calendar, fold)
		if census.Summary.Gaps.Count == 0 {
			return fault.Inputf("there is too little to learn from up to the first origin, %s\nGive a shorter --horizon, or fewer --origins.", origin)
		}
		if err := in.checkSummary(census.Summary, settings); err != nil {
			return fmt.Errorf("up to the origin %s, %w", origin, err)
		}
	}
	if folds.Withheld == 0 {
		return fault.Inputf("no trajectory is measured both before an origin and in its horizon\nGive a longer --horizon, or leave it out to validate on whole environments.")
	}
	return nil
}

// validate takes the folds through their steps. Each is a pipeline with a branch for each fold.
func validate(ctx context.Context, r *driver.Run, in *intake, v stages.Validation, settings model.Settings, censuses []stages.Census) error {
	parts := in.parts()
	var trainings []stages.Training
	var forecasts, assessments []driver.Job
	for fold := range v.Folds {
		trainings = append(trainings, r.Training(v.Fitted(fold).Keys, settings, v.Training(fold), parts))
		forecasts = append(forecasts, driver.Chain(v.Forecasting(fold).Forecast(parts)))
		assessments = append(assessments, driver.Chain(in.assessing(r, stages.Assessing{Fitted: v.Fitted(fold), Data: v.Data, Validation: &v, Fold: fold})))
	}
	for fold, census := range censuses {
		if err := store.WriteJSON(ctx, trainings[fold].Census(), census); err != nil {
			return err
		}
	}
	if err := r.Do(ctx, "splitting", driver.Chain(v.Split(parts)).Completing(v.Data.Table)); err != nil {
		return err
	}
	if err := r.Train(ctx, trainings); err != nil {
		return err
	}
	if err := r.Do(ctx, "forecasting", forecasts...); err != nil {
		return err
	}
	return r.Do(ctx, "assessing", append(assessments, driver.Chain(v.Compare(parts)...))...)
}
