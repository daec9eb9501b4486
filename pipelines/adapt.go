package pipelines

import (
	"context"
	"slices"

	"condp/internal/calendar"
	"condp/internal/dataset"
	"condp/internal/reader"
	"condp/internal/work"
	"condp/pipelines/internal/driver"
	"condp/pipelines/internal/stages"
)

// Adapt writes a run that has the model of the run in from, and a freshly tuned
// code for each environment of data. It does not depend on from afterwards.
func Adapt(ctx context.Context, from string, data Data, o Options) (Outcome, error) {
	d, b, heritage, err := succeed(ctx, from, o)
	if err != nil {
		return Outcome{}, err
	}
	ask := func(source *reader.Source, g *stages.Grouping) error {
		g.Seed, g.Sample = uint64(b.Fitted.Keys.Seed), drawHindcasts(dataset.LayoutOf(source.Mapping))
		return nil
	}
	return withBaseData(ctx, d, b, data, ask, func(in *intake) (Outcome, error) {
		return produce(ctx, d, heritage.recipe("adapt", b, in), in.source.Hashes, func(ctx context.Context, r *driver.Run) error {
			r.Manifest.Paths, r.Manifest.Flags = data.Paths, flagsOf(in.ownMapping())
			in.announce(d.Progress)
			if err := inherit(ctx, r, heritage); err != nil {
				return err
			}
			measurements, err := in.into(ctx, r.Driver, r.Folder.Paths().Measurements)
			if err != nil {
				return err
			}
			return adaptTo(ctx, r, in, measurements)
		})
	})
}

// adaptTo tunes a code for each environment of the user's data, judges the fit, and forecasts a sample for the report to show.
func adaptTo(ctx context.Context, r *driver.Run, in *intake, data work.Source) error {
	c, parts := r.MeasuredCell(), in.parts()
	a := stages.Assessing{Fitted: c, Data: data, Shown: slices.Sorted(slices.Values(in.Sample)), First: in.First, Inherited: r.Manifest.Base != ""}
	a.Simulated = stages.ToSimulate(in.Sample, in.Environments, int(in.Totals.Rows)*len(in.layout.Channels))
	a.Covariates, a.Levels = slices.Concat(in.mapping.Covariates, in.mapping.Inputs), in.mapping.Levels
	err := r.Do(ctx, "adapting", driver.Chain(stages.Adapt(c, data, nil, parts), in.assessing(r, a).Fused()).Completing(data.Table, r.Folder.Paths().States))
	if err == nil {
		r.Manifest.Codes, err = c.IndexCodes(ctx, parts.To)
	}
	return err
}

// assessing returns the stage that judges a fit.
func (in *intake) assessing(r *driver.Run, a stages.Assessing) stages.Stage {
	a.Rows, a.Environments, a.Calendar = in.Totals.Rows, in.Environments, calendar.Calendar(in.mapping.Calendar)
	return a.Assess(r.Claim, in.parts())
}

// drawHindcasts asks for the environments that are forecast again.
func drawHindcasts(layout dataset.Layout) stages.Lottery {
	return stages.Lottery{Purpose: "hindcasts", Size: stages.HindcastSize(layout)}
}
