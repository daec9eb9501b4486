package pipelines

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"condp/internal/dynamics"
	"condp/internal/export"
	"condp/internal/prose"
	"condp/internal/reader"
	"condp/internal/runs"
	"condp/internal/store"
	"condp/model"
	"condp/pipelines/internal/driver"
	"condp/runners"
	"condp/schemas/fault"
)

// Export writes the model of the run in from to the file o.Out, whose extension gives the format: .py, .xml or .txt. It takes the equations that
// [Discover] found if that is asked for, or if the format cannot hold the model. An env that is not empty is the only one to be written.
// It returns what it wrote, in words, and for how many environments.
func Export(ctx context.Context, from, env string, discovered bool, o Options) (what string, environments int, err error) {
	format, known := export.FormatOf(o.Out)
	if !known {
		return "", 0, fault.Inputf("--out %s names no format of export\nEnd it in .py for Python, .xml for SBML, or .txt for equations.", o.Out)
	}
	o.Runner, o.Shards = runners.Config{Runner: runners.Names()[0]}, DefaultShards // as it submits no job
	d, err := newDriver(o)
	if err != nil {
		return "", 0, err
	}
	isOwn := func(ctx context.Context, path string) (bool, error) {
		content, err := store.Read(ctx, path)
		return format.Wrote(content), err
	}
	if err := cmp.Or(driver.CheckOutsideRuns(ctx, "--out", o.Out), checkReplaceable(ctx, d, "--out", o.Out, "model", isOwn)); err != nil {
		return "", 0, err
	}
	driver.ClearAbandoned(filepath.Dir(o.Out))
	b, err := d.OpenBase(ctx, from, o.Cell)
	if err != nil {
		return "", 0, err
	}
	s, err := chooseExport(ctx, d.Progress, b, format, discovered)
	var m export.Model
	if err == nil {
		m, err = s.gather(ctx, env, !format.OnlyEquations)
	}
	if err := b.Run.UnlessReplaced(ctx, err); err != nil {
		return "", 0, err
	}
	content, err := format.Content(m)
	if err != nil {
		return "", 0, fault.Input(err)
	}
	for _, doubt := range s.doubts {
		d.Progress.Warn(doubt)
	}
	if unknown := s.members[0].Unstarted(); format.Extension == ".xml" && len(unknown) > 0 {
		d.Progress.Warn("SBML needs a start for each state, and 0 stands in for those of " + prose.Abridge(unknown, len(unknown)) + "\nSet them in the simulator, or fit with a line x(0) = ... for each.")
	}
	return s.what(), len(m.Environments), store.WriteBytes(ctx, o.Out, content)
}

// An exportSource is a run's fitted model, or its discovered equations.
type exportSource struct {
	runs.Base
	members    []*dynamics.Field
	discovered bool
	doubts     []string // reasons to distrust it
}

func (s exportSource) what() string {
	switch {
	case s.discovered:
		return "the discovered equations"
	case len(s.members) > 1:
		return fmt.Sprintf("the fitted model (a blend of %d members)", len(s.members))
	}
	return "the fitted model (" + s.members[0].Kind + ")"
}

// chooseExport returns what is to be written, or refuses with what can be.
func chooseExport(ctx context.Context, progress Progress, b runs.Base, format export.Format, discovered bool) (exportSource, error) {
	if b.Mapping.Grid.IsField() {
		return exportSource{}, fault.Inputf("%s is of a field on a grid, which no format of export holds\n'condp discover' writes its law to equations.txt.", b.Folder)
	}
	fitted, err := fittedExport(ctx, b)
	if err != nil {
		return fitted, err
	}
	found, err := discoveredExport(b)
	seek := prose.ShellCommand("condp", "discover", string(b.Folder))
	switch {
	case err != nil:
		return found, err
	case discovered && found.members == nil:
		return found, fault.Inputf("%s has no discovered equations\nRun: %s", b.Folder, seek)
	case found.members != nil && (discovered || format.OnlyEquations && !format.Holds(fitted.members)):
		return found, nil
	case format.Holds(fitted.members):
		if found.members != nil {
			progress.Note("The run also has discovered equations, which --discovered exports")
		}
		return fitted, nil
	case fitted.members != nil:
		return fitted, fault.Inputf("%s holds only equations, and %s of %s has no such form\nExport it as .py. Or for .xml and .txt, first find equations with: %s", format.Extension, fitted.what(), b.Folder, seek)
	case b.Model.Lawless:
		return fitted, fault.Inputf("%s has the series model, which forecasts from levels and cycles, and has no rates to export in any format\nTo get some, fit with --model ude, or with --equations.", b.Folder)
	case found.members != nil:
		return fitted, fault.Inputf("the model %s of %s cannot be exported in any format\nAdd --discovered for the run's equations, as .py, .xml or .txt.", b.Settings.Name, b.Folder)
	}
	return fitted, fault.Inputf("the model %s of %s cannot be exported in any format\nIts equations can, as .py, .xml or .txt, after: %s", b.Settings.Name, b.Folder, seek)
}

func fittedExport(ctx context.Context, b runs.Base) (exportSource, error) {
	s, data := exportSource{Base: b}, dynamics.Data{Columns: driver.ColumnsOf(b.Mapping), Logged: reader.Logarithms(b.Mapping)}
	b.Model.Predictors.Lend(func(p model.Predictor) { s.members = dynamics.Of(p, data) })
	if data.Dosed && data.Logged != nil && b.Settings.Name != driver.EquationsModel {
		s.members = nil // Its doses add to logarithms, as only in runs of the first release.
	}
	diagnosis, err := diagnosisOf(ctx, b.Run, b.Fitted.Keys.ID)
	if doubts := diagnosis.Doubts(); len(doubts) > 0 {
		s.doubts = []string{"the fit has findings that bear on this model, such as: " + doubts[0]}
	}
	return s, err
}

// discoveredExport has no members if there are no such equations.
func discoveredExport(b runs.Base) (exportSource, error) {
	s, record := exportSource{Base: b, discovered: true}, b.Run.Recorded(b.Fitted.Keys.ID)
	if record == nil || !record.Done || record.Equations == "" {
		return s, nil
	}
	law, err := model.Equations{Text: record.Equations, Columns: driver.ColumnsOf(b.Mapping)}.Law()
	if err != nil {
		return s, store.Damaged(b.Folder.Paths().Manifest, err)
	}
	f := dynamics.FromLaw(law, "discovered equations")
	f.Values = func(_, _ []float64) (means []float64) {
		for _, p := range law.Parameters {
			means = append(means, p.Start)
		}
		return means
	}
	s.members, s.doubts = []*dynamics.Field{f}, record.Caveats
	return s, nil
}

// notes says what a run knows of its clock and its units, and why to distrust the model.
func (s exportSource) notes() (notes []string) {
	m := s.Mapping
	switch unit := cmp.Or(m.Calendar.Unit, m.Units.Time); {
	case m.Calendar.Origin != nil:
		notes = append(notes, fmt.Sprintf("The time is in %s since %s.", unit, m.Calendar.Origin.Format("2006-01-02 15:04:05 -07:00")))
	case unit != "":
		notes = append(notes, "The time is in "+unit+".")
	}
	for c, unit := range m.Units.States {
		if unit != "" {
			notes = append(notes, fmt.Sprintf("%q is in %s.", m.States[c], unit))
		}
	}
	if reader.Logarithms(m) != nil {
		notes = append(notes, "On a log scale ("+strings.Join(m.Log, ", ")+"), a solution is the forecast's median, and lies below its mean.")
	}
	for _, doubt := range s.doubts {
		notes = append(notes, "Warning: "+doubt)
	}
	return notes
}
