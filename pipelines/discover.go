package pipelines

import (
	"context"
	"errors"
	"slices"
	"strings"

	"condp/internal/stages"
	"condp/schemas/fault"
	"condp/schemas/manifest"
	"condp/schemas/spec"
	"condp/schemas/table"
)

// Discover finds equations for each environment of the run in o.Out, and adds them to it. Change, unless
// it is nil, edits the settings, which start as the run's own with every method.
func Discover(ctx context.Context, change func(*spec.Discovery), o Options) (Outcome, error) {
	d, err := newDriver(o)
	if err != nil {
		return Outcome{}, err
	}
	r, err := d.openFinished(ctx, o.Out)
	if err != nil {
		return Outcome{}, err
	}
	s, err := r.searchOf(ctx, change)
	if err != nil {
		return Outcome{}, err
	}
	unchanged, err := r.compare(s)
	if err != nil {
		return Outcome{}, err
	}
	kept := r.inventory().folders()
	if !unchanged && r.manifest.Model != nil { // The one cell's results are all made again.
		kept = slices.DeleteFunc(kept, func(folder string) bool { return slices.Contains(r.folder.Discoveries(), table.Table(folder)) })
	}
	if err := r.check(ctx, kept...); err != nil {
		return Outcome{}, err
	}
	if ctx, err = r.resume(ctx); err != nil {
		return Outcome{}, err
	}
	if !unchanged {
		if err := r.rediscover(ctx, s); err != nil {
			return Outcome{}, err
		}
	}
	published := r.publish(ctx, s.record.Cell)
	_, reported := r.report(ctx, s.record.Cell)
	if err := errors.Join(published, reported, r.release(ctx)); err != nil {
		return Outcome{}, err
	}
	outcome, err := r.describe(ctx)
	outcome.Unchanged, outcome.Parameters, outcome.Chosen, outcome.Estimation = unchanged, nil, nil, Estimation{}
	if err == nil {
		outcome.Findings, err = r.findings(ctx, s.record.Cell)
	}
	return outcome, err
}

// searchOf returns the search that the command asks for, of the cell that it names.
func (r *run) searchOf(ctx context.Context, change func(*spec.Discovery)) (search, error) {
	b, err := r.trainedBase(ctx, r.Cell)
	if err != nil {
		return search{}, err
	}
	settings := spec.DefaultDiscovery()
	i := slices.IndexFunc(r.manifest.Cells, func(c manifest.Cell) bool { return c.ID == b.cell.Keys.ID })
	if i >= 0 {
		settings = r.manifest.Cells[i].Spec.Discovery
	}
	if settings.Methods = spec.Methods(); change != nil {
		change(&settings)
	}
	if len(settings.Methods) == 0 {
		return search{}, fault.Inputf("--methods is empty\nChoose from %s.", strings.Join(spec.Methods(), ", "))
	} else if err := settings.Check("--"); err != nil {
		return search{}, fault.Input(err)
	}
	seed := b.cell.Keys.Seed + r.Seed
	if i >= 0 {
		c, err := r.simulatedCell(r.manifest.Cells[i])
		if err != nil {
			return search{}, err
		}
		return simulatedSearch(c, settings, seed)
	}
	m := b.mapping
	if kept, err := b.learnt.Measurements.Table.Committed(ctx); err != nil {
		return search{}, err
	} else if !kept {
		return search{}, fault.Inputf("%s lacks its measurements table, which equations are fitted to\nMake the run again, with --overwrite.", r.folder)
	}
	known := knownTo(b.settings, columnsOf(m), m.Logarithms())
	return newSearch(stages.Discovery{Cell: b.cell, Known: known, Learnt: b.learnt, Parts: stages.Span{To: len(b.index)}}, settings, seed)
}

// compare reports whether the run has a search's results already, and refuses to replace those of another unasked.
func (r *run) compare(s search) (same bool, err error) {
	earlier := r.recorded(s.record.Cell)
	if earlier == nil || !earlier.Done || r.Overwrite {
		return false, nil
	}
	changes, err := earlier.Recipe().Changes(s.record.Recipe())
	if err == nil && len(changes) > 0 {
		err = fault.Inputf("%s holds equations that were sought differently:\n  %s\nUse --overwrite to replace them.", r.folder, strings.Join(changes, "\n  "))
	}
	return true, err
}

// rediscover replaces a cell's equations in a finished run, or goes on from where that was stopped.
func (r *run) rediscover(ctx context.Context, s search) error {
	if earlier := r.recorded(s.record.Cell); earlier == nil || digest(earlier) != digest(s.record) {
		if err := r.withdraw(ctx, r.manifest.Discoveries, ""); err != nil {
			return err
		}
		// The record is blank while the tables hold what no settings account for.
		r.record(manifest.Discovery{Cell: s.record.Cell})
		if err := r.amend(ctx); err != nil {
			return err
		}
		if err := r.folder.DiscardDiscovery(ctx, s.record.Cell); err != nil {
			return err
		}
		r.record(s.record)
	}
	if err := r.amend(ctx); err != nil {
		return err
	}
	if !s.Judged() {
		r.Progress.Note("A field's equations come from STLSQ alone, and are not simulated.")
	}
	if err := r.discover(ctx, s); err != nil {
		return err
	}
	if s.Experiment != nil {
		if err := r.summarise(ctx); err != nil {
			return err
		}
	}
	return r.commit(ctx)
}
