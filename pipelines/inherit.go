package pipelines

import (
	"cmp"
	"context"

	"condp/internal/runs"
	"condp/internal/store"
	"condp/pipelines/internal/driver"
	"condp/schemas/run"
	"condp/schemas/table"
)

// succeed readies a command whose run is to have the model of the run in from.
func succeed(ctx context.Context, from string, o Options) (d driver.Driver, b runs.Base, h inheritance, err error) {
	if d, err = newDriver(o); err != nil {
		return d, b, h, err
	}
	if b, err = d.OpenBase(ctx, from, o.Cell); err != nil {
		return d, b, h, err
	}
	if err := driver.CheckApart(o.Out, from); err != nil {
		return d, b, h, err
	}
	if h, err = inheritanceOf(ctx, b); err == nil {
		_, err = d.Reach(d.Out)
	}
	return d, b, h, err
}

// An inheritance is a base's checkpoint, and its rows of the tables that describe its training.
type inheritance struct {
	trained     []byte
	history     []table.Round
	likelihood  []table.Likelihood
	population  []table.Population
	diagnostics []table.Diagnostic // nil if the run makes its own
}

func inheritanceOf(ctx context.Context, b runs.Base) (h inheritance, err error) {
	if err := b.Run.Check(ctx, string(b.Folder.Paths().Training), string(b.Folder.Paths().Likelihood), string(b.Folder.Paths().Population)); err != nil {
		return h, err
	}
	h.trained, err = store.Read(ctx, b.Fitted.Trained)
	if err == nil {
		err = cmp.Or(
			table.Each(ctx, b.Folder.Paths().Training, func(row table.Round) { h.history = append(h.history, row) }, b.Training),
			table.Each(ctx, b.Folder.Paths().Likelihood, func(row table.Likelihood) { h.likelihood = append(h.likelihood, row) }, b.Fitted.Keys.ID),
			table.Each(ctx, b.Folder.Paths().Population, func(row table.Population) { h.population = append(h.population, row) }, b.Fitted.Keys.ID),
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
	if h.population != nil {
		for i := range h.population {
			h.population[i].Cell = c.Keys
		}
		if err := table.Write(ctx, r.Folder.Paths().Population.PartOf(c.Keys.ID, 0), h.population); err != nil {
			return err
		}
	}
	if h.diagnostics != nil {
		for i := range h.diagnostics {
			h.diagnostics[i].Cell = c.Keys
		}
		if err := table.Write(ctx, r.Folder.Paths().Diagnostics.PartOf(c.Keys.ID, 0), h.diagnostics); err != nil {
			return err
		}
	}
	for i := range h.history {
		h.history[i].Cell = c.Keys
	}
	return table.Write(ctx, r.Folder.Paths().Training.PartOf(c.Keys.ID, 0), h.history)
}

func (h inheritance) recipe(command string, b runs.Base, in *intake) run.Recipe {
	return run.Recipe{Command: command, Seed: b.Fitted.Keys.Seed, Model: &b.Settings, Base: runs.BaseHash(h.trained), Mapping: in.mapping, Data: in.identity()}
}
