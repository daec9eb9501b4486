package pipelines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"condp/internal/calendar"
	"condp/internal/dataset"
	"condp/internal/output"
	"condp/internal/predict"
	"condp/internal/reader"
	"condp/internal/runs"
	"condp/internal/staged"
	"condp/internal/store"
	"condp/internal/work"
	"condp/pipelines/internal/driver"
	"condp/pipelines/internal/stages"
	"condp/schemas/fault"
	"condp/schemas/table"
)

// A ForecastOutcome describes a file of forecasts.
type ForecastOutcome struct {
	Kept, Updated, Adapted Tally // environments, by what was done with their codes
	Contradicted           Tally // environments whose data do not fit their stored codes
	Leaked                 Tally // environments whose stored codes were tuned on values that are withheld

	Trajectories         int
	Continued            Tally // trajectories that go on from their stored states
	Extrapolated, Failed Tally // trajectories, by their worst status

	Metrics    []output.Metric   // of the first few trajectories
	Unanswered bool              `json:"-"` // some metric failed in all its draws
	Drawn      int               `json:"-"` // trajectories in the plot
	Calendar   calendar.Calendar `json:"-"`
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

// unplanned says which of the named inputs were forecast too.
func unplanned(story staged.Story, names []string) string {
	var quoted []string
	for _, j := range story.Inputs {
		quoted = append(quoted, reader.Quote(names[j]))
	}
	return fmt.Sprintf("the future of %s is not given, so it was forecast too, and the bands allow for that, in %s\n"+
		"To give a plan, add a row after the last measurement with the input's value, which then holds.", strings.Join(quoted, ", "), tallyOf(story.Unplanned))
}

// Forecast writes the forecasts that the run in from gives for data, or with no paths for its own environments,
// from their stored states. If o.Out ends in a slash it is a table of Parquet parts, and otherwise one file, which
// appears only when it is whole.
func Forecast(ctx context.Context, from string, data Data, q Question, o Options) (ForecastOutcome, error) {
	d, err := newDriver(o)
	if err != nil {
		return ForecastOutcome{}, err
	}
	if err := cmp.Or(q.check(), checkOutputs(ctx, d, q), checkMetricsFile(ctx, d, q, data)); err != nil {
		return ForecastOutcome{}, err
	}
	driver.ClearAbandoned(filepath.Dir(o.Out), filepath.Dir(cmp.Or(q.Plot, o.Out)))
	b, err := d.OpenBase(ctx, from, o.Cell)
	if err != nil {
		return ForecastOutcome{}, err
	}
	known, err := b.Recollect(ctx, predict.Policy(q.Codes))
	if err != nil {
		return ForecastOutcome{}, err
	}
	diagnosis, err := diagnosisOf(ctx, b.Run, b.Fitted.Keys.ID)
	if err := b.Run.UnlessReplaced(ctx, err); err != nil {
		return ForecastOutcome{}, err
	}
	f := stages.Forecasting{Known: known, Answers: staged.Answers{Pieces: true, Curve: q.Plot != ""}}
	m := b.Model
	if err := vet(ctx, b, q, known); err != nil {
		return ForecastOutcome{}, err
	}
	ask := func(source *reader.Source, g *stages.Grouping) (err error) {
		f.Question, err = q.in(source.Mapping.Calendar)
		f.Question.Seed, f.Question.Derived, g.Question = uint64(o.Seed), true, &f.Question
		return err
	}
	use := func(in *intake) (ForecastOutcome, error) {
		story, err := answer(ctx, d, b, in, f, m.Derived(q.Hidden), q.MetricsFile)
		if err != nil {
			return ForecastOutcome{}, err
		}
		outcome := ForecastOutcome{
			Kept: tallyOf(story.Kept), Updated: tallyOf(story.Updated), Adapted: tallyOf(story.Adapted),
			Contradicted: tallyOf(story.Contradicted), Leaked: tallyOf(story.Leaked),
			Trajectories: story.Trajectories, Continued: tallyOf(story.Continued), Extrapolated: tallyOf(story.Extrapolated), Failed: tallyOf(story.Failed),
			Metrics: firstMetrics(story, len(q.Metrics)), Unanswered: story.Flawed > 0 && story.WorstMetric.Failed == story.WorstMetric.Draws,
			Drawn: len(story.Curves), Calendar: f.Question.Calendar,
		}
		if story.Flawed > 0 {
			d.Progress.Warn(failedDraws(story))
		}
		if story.Cause != "" {
			d.Progress.Warn(story.Cause)
		}
		if story.Unplanned.Count > 0 {
			d.Progress.Warn(unplanned(story, b.Mapping.Inputs))
		}
		if doubts := diagnosis.Doubts(); len(doubts) > 0 {
			d.Progress.Warn("the fit of " + from + " has findings that bear on these forecasts, such as\n" + doubts[0])
		}
		for _, warning := range append(q.doubts(in.Extent), outcome.doubts(f.Question.Codes)...) {
			d.Progress.Warn(warning)
		}
		return outcome, plotFirst(ctx, q.Plot, in, f, m.Changing(m.Derived(q.Hidden)), story.Curves)
	}
	if len(data.Paths) > 0 {
		return withBaseData(ctx, d, b, data, ask, use)
	}
	in, err := standing(d, b, known, q)
	if err == nil {
		f.Question, err = q.in(b.Mapping.Calendar)
	}
	if err != nil {
		return ForecastOutcome{}, err
	}
	f.Question.Seed, f.Question.Derived, f.Question.OnlyAhead = uint64(o.Seed), true, true
	return use(in)
}

// vet refuses a question that a base cannot answer, before any data are read.
func vet(ctx context.Context, b runs.Base, q Question, known runs.Known) error {
	asked := q.untimed()
	asked.Calendar = calendar.Calendar(b.Mapping.Calendar)
	return known.Forecaster(b.Model, dataset.LayoutOf(b.Mapping), asked).Vet(ctx)
}

// answer forecasts the data in a scratch folder, and then delivers the answers to the output.
func answer(ctx context.Context, d driver.Driver, b runs.Base, in *intake, f stages.Forecasting, derived []string, metricsFile string) (story staged.Story, err error) {
	format := in.exported()
	format.Run, format.Samples, format.Channels = b.Model.ID, f.Question.Samples, slices.Concat(format.Channels, derived)
	if err := in.Extent.Check(); err != nil {
		return story, err
	}
	scratch, giveBack, err := d.Borrow(ctx, "answers")
	defer func() { err = errors.Join(err, giveBack()) }()
	if err == nil {
		err = probeOutput(ctx, d.Out, format)
	}
	f.Known.Fitted.Zone, f.Data, f.Answers.Folder = in.mapping.Calendar.Zone, in.staged(), store.Join(scratch, "answers")
	if err == nil && !in.reaches(d) {
		f.Data, err = in.into(d.Claim.Guard(ctx), d, table.Table(store.Join(scratch, "parts")))
	}
	if err != nil {
		return story, err
	}
	if isFolder(d.Out) {
		f.Answers.Parquet = &format
	}
	if !f.Question.OnlyAhead {
		in.announce(d.Progress)
	}
	noteKeys(d.Progress, format.Keys)
	if in.Extent.Rows > in.Extent.Own {
		d.Progress.Note(fmt.Sprintf("Forecasting up to %.0f rows", in.Extent.Rows))
	}
	if err := b.Run.UnlessReplaced(ctx, d.Do(ctx, "forecasting", driver.Chain(f.Forecast(in.parts())))); err != nil {
		return story, err
	}
	for part := range in.parts().To {
		next, err := work.LoadResult[staged.Story](ctx, f.Answers.Story(part))
		if err != nil {
			return story, err
		}
		story.Merge(next)
	}
	if story.Trajectories == 0 {
		return story, fault.Inputf("there is nothing to forecast, as no trajectory of %s was last measured a step or more before --until\nGive a later time, or --horizon.", b.Folder)
	}
	if err := writeMetrics(ctx, metricsFile, f.Answers, in.parts().To); err != nil {
		return story, err
	}
	// Workers that have not read the data would not reach the output either, or would take longer to start than to write it.
	return story, deliver(ctx, d, stages.Delivery{Answers: f.Answers, Parts: in.parts().To, To: d.Out, Format: format}, in.worker.Runner.Remote)
}
