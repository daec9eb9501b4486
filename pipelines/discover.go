package pipelines

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"condp/internal/reader"
	"condp/internal/specfile"
	"condp/internal/work"
	"condp/numerics/sindy"
	"condp/pipelines/internal/driver"
	"condp/pipelines/internal/stages"
	"condp/schemas/fault"
	"condp/schemas/run"
	"condp/schemas/spec"
	"condp/schemas/table"
)

// Discover finds equations for each environment of the run in o.Out, and adds them to it. Change, unless
// it is nil, edits the settings, which start as the run's own with every method. If there is no refit though one
// was asked for, the other results are written, and [Findings.Failure] says why.
func Discover(ctx context.Context, change func(*spec.Discovery), o Options) (Outcome, error) {
	d, err := newDriver(o)
	if err != nil {
		return Outcome{}, err
	}
	r, err := d.OpenFinished(ctx, o.Out)
	if err != nil {
		return Outcome{}, err
	}
	s, err := searchOf(ctx, r, o.Cell, change)
	if err != nil {
		return Outcome{}, err
	}
	unchanged, err := compareSearch(r, s)
	if err != nil {
		return Outcome{}, err
	}
	kept := r.Inventory().Folders
	if !unchanged && r.Manifest.Model != nil { // The one cell's results are all made again.
		kept = slices.DeleteFunc(kept, func(folder string) bool { return slices.Contains(r.Folder.Paths().Discoveries, table.Table(folder)) })
	}
	if err := r.Check(ctx, kept...); err != nil {
		return Outcome{}, err
	}
	if ctx, err = r.Resume(ctx); err != nil {
		return Outcome{}, err
	}
	if !unchanged {
		if err := r.Rediscover(ctx, s); err != nil {
			return Outcome{}, err
		}
	}
	published := r.Publish(ctx, s.Record.Cell)
	_, reported := writeReport(ctx, r, s.Record.Cell)
	if err := errors.Join(published, reported, r.Release(ctx)); err != nil {
		return Outcome{}, err
	}
	outcome, err := describe(ctx, r)
	outcome.Unchanged, outcome.Parameters, outcome.Estimation = unchanged, nil, Estimation{}
	outcome.Chosen, outcome.Choice = nil, ""
	if err == nil {
		outcome.Findings, err = findingsOf(ctx, r, s.Record.Cell)
	}
	if err == nil {
		err = outcome.Findings.advise(ctx, r, s)
	}
	return outcome, err
}

// searchOf returns the search that the command asks for, of the cell that it names.
func searchOf(ctx context.Context, r *driver.Run, cell string, change func(*spec.Discovery)) (driver.Search, error) {
	b, err := r.TrainedBase(ctx, cell)
	if err != nil {
		return driver.Search{}, err
	}
	if b.Model.Lawless {
		return driver.Search{}, fault.Inputf("%s has the series model, which forecasts from levels and cycles, and has no law to write down\nTo seek one anyway, fit with --model ude, or with --equations.", r.Folder)
	}
	settings := spec.Default().Discovery
	i := slices.IndexFunc(r.Manifest.Cells, func(c run.Cell) bool { return c.ID == b.Fitted.Keys.ID })
	if i >= 0 {
		settings = r.Manifest.Cells[i].Spec.Discovery
	}
	settings.Methods = spec.Methods()
	if change != nil {
		change(&settings)
	}
	if len(settings.Methods) == 0 {
		return driver.Search{}, fault.Inputf("--methods is empty\nChoose from %s.", strings.Join(spec.Methods(), ", "))
	} else if err := specfile.CheckDiscovery(settings, "--"); err != nil {
		return driver.Search{}, fault.Input(err)
	}
	seed := b.Fitted.Keys.Seed + r.Seed
	if i >= 0 {
		c, err := r.SimulatedCell(r.Manifest.Cells[i])
		if err != nil {
			return driver.Search{}, err
		}
		return driver.SimulatedSearch(c, settings, seed)
	}
	m := b.Mapping
	if kept, err := b.Learnt.Measurements.Table.Committed(ctx); err != nil {
		return driver.Search{}, err
	} else if !kept && r.Manifest.Update != nil {
		return driver.Search{}, fault.Inputf("%s is an update, which keeps no history to fit equations to\nGive the run of 'condp fit' or 'condp adapt'.", r.Folder)
	} else if !kept {
		return driver.Search{}, fault.Inputf("%s lacks its measurements table, which equations are fitted to\nMake the run again, with --overwrite.", r.Folder)
	}
	known := driver.KnownTo(b.Settings, driver.ColumnsOf(m), reader.Logarithms(m))
	if routes := b.Model.Summary.Routes; known.Text == "" && (len(routes) > 1 || len(routes) == 1 && routes[0].Infused) {
		return driver.Search{}, fault.Inputf("%s has infusions or several routes, and no equations that say where the doses go\n"+
			"Fit with --equations that have nn() for the unknown rates and a line for each route, such as\n  x' = nn()\n  dose[%d]/V -> x", r.Folder, routes[0].Number)
	}
	d := stages.Discovery{Fitted: b.Fitted, Known: known, Learnt: b.Learnt, Parts: work.Span{To: len(b.Index)}}
	d.Grid = sindy.Grid{NX: m.Grid[1], NY: m.Grid[2], DX: m.Spacing[0], DY: m.Spacing[1], Boundary: b.Model.Boundary}
	if m.Boundary != "" && m.Grid[2] == 1 { // An older run's line keeps the terms of a plane.
		d.Grid.NY = 0
	}
	if m.Boundary != "auto" {
		d.Boundary = cmp.Or(m.Boundary, "periodic")
	}
	return driver.NewSearch(d, settings, seed)
}

// compareSearch reports whether the run has a search's results already, and refuses to replace those of another unasked.
func compareSearch(r *driver.Run, s driver.Search) (same bool, err error) {
	earlier := r.Recorded(s.Record.Cell)
	if earlier == nil || !earlier.Done || r.Overwrite {
		return false, nil
	}
	recipe := func(d run.Discovery) run.Recipe {
		return run.Recipe{Seed: d.Seed, Spec: &spec.Spec{Discovery: d.Settings}}
	}
	changes, err := recipe(*earlier).Changes(recipe(s.Record))
	if err == nil && len(changes) > 0 {
		err = fault.Inputf("%s holds equations that were sought differently:\n  %s\nUse --overwrite to replace them.", r.Folder, strings.Join(changes, "\n  "))
	}
	return true, err
}
