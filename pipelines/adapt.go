package pipelines

import (
	"cmp"
	"context"
	"slices"

	"condp/internal/calendar"
	"condp/internal/dataset"
	"condp/internal/reader"
	"condp/internal/store"
	"condp/pipelines/internal/driver"
	"condp/pipelines/internal/stages"
	"condp/schemas/run"
	"condp/schemas/table"
)

// Adapt writes a run that has the model of the run in from, and a freshly tuned
// code for each environment of data. It does not depend on from afterwards.
func Adapt(ctx context.Context, from string, data Data, o Options) (Outcome, error) {
	d, err := newDriver(o)
	if err != nil {
		return Outcome{}, err
	}
	b, err := d.OpenBase(ctx, from, o.Cell)
	if err != nil {
		return Outcome{}, err
	}
	if err := driver.CheckApart(o.Out, from); err != nil {
		return Outcome{}, err
	}
	heritage, err := inheritanceOf(ctx, b)
	if err != nil {
		return Outcome{}, err
	}
	if _, err := d.Reach(d.Out); err != nil {
		return Outcome{}, err
	}
	ask := func(source *reader.Source, g *stages.Grouping) error {
		g.Seed, g.Sample = uint64(b.Cell.Keys.Seed), drawHindcasts(dataset.LayoutOf(source.Mapping))
		return nil
	}
	return withBaseData(ctx, d, b, data, ask, func(in *intake) (Outcome, error) {
		recipe := run.Recipe{
			Command: "adapt", Seed: b.Cell.Keys.Seed, Model: &b.Settings, Base: driver.BaseHash(heritage.trained),
			Mapping: in.mapping, Data: in.identity(),
		}
		return produce(ctx, d, recipe, in.source.Hashes, func(ctx context.Context, r *driver.Run) error {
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

// An inheritance is a base's checkpoint, and its rows of the tables that describe its training.
type inheritance struct {
	trained    []byte
	history    []table.Round
	likelihood []table.Likelihood
}

func inheritanceOf(ctx context.Context, b driver.Base) (h inheritance, err error) {
	if err := b.Run.Check(ctx, string(b.Folder.Paths().Training), string(b.Folder.Paths().Likelihood)); err != nil {
		return h, err
	}
	h.trained, err = store.Read(ctx, b.Cell.Trained)
	if err == nil {
		err = cmp.Or(
			table.Each(ctx, b.Folder.Paths().Training, func(row table.Round) { h.history = append(h.history, row) }, b.Training),
			table.Each(ctx, b.Folder.Paths().Likelihood, func(row table.Likelihood) { h.likelihood = append(h.likelihood, row) }, b.Cell.Keys.ID),
		)
	}
	return h, b.Run.UnlessReplaced(ctx, err)
}

// inherit writes a base's model, and its rows under this run's keys.
func inherit(ctx context.Context, r *driver.Run, h inheritance) error {
	c := r.MeasuredCell()
	if err := store.WriteBytes(ctx, c.Trained, h.trained); err != nil {
		return err
	}
	for _, row := range h.likelihood {
		row.Cell = c.Keys
		if err := table.Write(ctx, r.Folder.Paths().Likelihood.PartOf(c.Keys.ID, 0), []table.Likelihood{row}); err != nil {
			return err
		}
	}
	for i := range h.history {
		h.history[i].Cell = c.Keys
	}
	return table.Write(ctx, r.Folder.Paths().Training.PartOf(c.Keys.ID, 0), h.history)
}

// adaptTo tunes a code for each environment of the user's data, judges the fit, and forecasts a sample for the report to show.
func adaptTo(ctx context.Context, r *driver.Run, in *intake, data stages.Source) error {
	c, parts := r.MeasuredCell(), in.parts()
	a := stages.Assessing{Cell: c, Data: data, Shown: slices.Sorted(slices.Values(in.Sample)), First: in.First, Inherited: r.Manifest.Base != ""}
	err := r.Do(ctx, "adapting", driver.Chain(stages.Adapting{Cell: c, Data: data}.Adapt(parts), in.assessing(r, a)).Completing(data.Table))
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
