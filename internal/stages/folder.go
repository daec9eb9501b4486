package stages

import (
	"context"
	"errors"

	"condp/internal/store"
	"condp/schemas/checkpoint"
	"condp/schemas/table"
)

// A Folder is the path of a run. Its methods say where everything in it is kept.
type Folder string

func (f Folder) path(names ...string) string { return store.Join(string(f), names...) }

func (f Folder) table(names ...string) table.Table { return table.Table(f.path(names...)) }

// Training returns the table of rounds.
func (f Folder) Training() table.Table { return f.table("training") }

// Codes returns the table of stored codes.
func (f Folder) Codes() table.Table { return f.table("codes") }

// Embeddings returns the table of codes and controls, an entry a row.
func (f Folder) Embeddings() table.Table { return f.table("embeddings") }

// Scores returns the mse table.
func (f Folder) Scores() table.Table { return f.table("mse") }

// Forecasts returns the table of scored forecasts.
func (f Folder) Forecasts() table.Table { return f.table("forecasts") }

// Coefficients returns the table of discovered equations.
func (f Folder) Coefficients() table.Table { return f.table("coefficients") }

// Parameters returns the table of the fitted parameters of the user's equations.
func (f Folder) Parameters() table.Table { return f.table("parameters") }

// Diagnostics returns the table of reasons to doubt a fit.
func (f Folder) Diagnostics() table.Table { return f.table("diagnostics") }

// Likelihood returns the table of the models' likelihoods.
func (f Folder) Likelihood() table.Table { return f.table("likelihood") }

// Assessment returns the table of the figures on which a fit's verdict rests.
func (f Folder) Assessment() table.Table { return f.table("assessment") }

// Verdicts returns the table of how well discovered equations forecast.
func (f Folder) Verdicts() table.Table { return f.table("verdicts") }

// Constants returns the table of the refitted equations' parameters.
func (f Folder) Constants() table.Table { return f.table("constants") }

// Front returns the table of the genetic search's best formulas.
func (f Folder) Front() table.Table { return f.table("front") }

// Trends returns the table of the covariates that those parameters follow.
func (f Folder) Trends() table.Table { return f.table("trends") }

// Equations returns the paths of the refitted equations.
func (f Folder) Equations() (text, latex string) {
	return f.path("equations.txt"), f.path("equations.tex")
}

// Measurements returns the data of a fit or an adaptation, sorted by environment.
func (f Folder) Measurements() table.Table { return f.table("measurements") }

// Hindcasts returns the table of forecasts of a sample of the run's own data.
func (f Folder) Hindcasts() table.Table { return f.table("hindcasts") }

// Summary returns the table of each cell's results.
func (f Folder) Summary() table.Table { return f.table("summary") }

// Validation returns the table of errors on held-out environments.
func (f Folder) Validation() table.Table { return f.table("validation") }

// Rates returns the table of the learning rates that were tried.
func (f Folder) Rates() table.Table { return f.table("rates") }

// Candidates returns the table of the forms that models tried while they sized themselves.
func (f Folder) Candidates() table.Table { return f.table("candidates") }

// Projections returns the table of t-SNE maps.
func (f Folder) Projections() table.Table { return f.table("projections") }

// Predictability returns the table of how well embeddings tell the true parameters.
func (f Folder) Predictability() table.Table { return f.table("predictability") }

// Results returns all the tables whose rows start with a cell's keys.
func (f Folder) Results() []table.Table {
	return []table.Table{
		f.Summary(), f.Scores(), f.Coefficients(), f.Parameters(), f.Forecasts(), f.Training(), f.Rates(), f.Candidates(),
		f.Embeddings(), f.Projections(), f.Predictability(), f.Codes(), f.Validation(),
		f.Verdicts(), f.Constants(), f.Front(), f.Trends(), f.Hindcasts(), f.Diagnostics(), f.Likelihood(), f.Assessment(),
	}
}

// Discoveries returns the tables that a search for equations adds to.
func (f Folder) Discoveries() []table.Table {
	return []table.Table{f.Coefficients(), f.Verdicts(), f.Constants(), f.Front(), f.Trends(), f.Scores(), f.Forecasts()}
}

// Checkpoints returns the folder of the trained models.
func (f Folder) Checkpoints() string { return f.path("checkpoints") }

// Checkpoint returns the path of a trained model.
func (f Folder) Checkpoint(name string) string {
	return store.Join(f.Checkpoints(), name+checkpoint.Extension)
}

// Figures returns the folder of the report's figures.
func (f Folder) Figures() string { return f.path("figures") }

// scratch returns a place for what a finished run does not need.
func (f Folder) scratch(names ...string) table.Table {
	return f.table(append([]string{"_scratch"}, names...)...)
}

// Subfolders returns every folder that a run may have directly in f.
func (f Folder) Subfolders() []string {
	folders := []string{f.Checkpoints(), f.Figures()}
	for _, t := range append(f.Results(), f.Measurements(), f.table("environments"), f.table("dataset"), f.table("dataset-arrow"), f.scratch()) {
		folders = append(folders, string(t))
	}
	return folders
}

// Tidy deletes the scratch folder, the files that a killed process was writing, and the folders that are empty.
func (f Folder) Tidy(ctx context.Context) error {
	if err := store.RemoveAll(ctx, string(f.scratch())); err != nil {
		return err
	}
	for _, folder := range f.Subfolders() {
		if err := store.Sweep(ctx, folder, store.IsTemporary); err != nil {
			return err
		}
	}
	names, err := store.List(ctx, string(f))
	for _, name := range names {
		if store.IsTemporary(name) {
			err = errors.Join(err, store.Remove(ctx, f.path(name)))
		}
	}
	return err
}
