package pipelines

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/model"
	"condp/model/catalog"
	"condp/numerics/equation"
	"condp/schemas/dataset"
	"condp/schemas/fault"
	"condp/schemas/manifest"
	"condp/schemas/spec"
	"condp/transforms"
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
	if ctx, err = r.resume(ctx); err != nil {
		return Outcome{}, err
	}
	if !unchanged {
		if err := r.rediscover(ctx, s); err != nil {
			return Outcome{}, err
		}
	}
	if err := errors.Join(r.publish(ctx, s.record.Cell), r.report(ctx, s.record.Cell), r.release(ctx)); err != nil {
		return Outcome{}, err
	}
	outcome, err := r.describe(ctx)
	if outcome.Unchanged, outcome.Parameters, outcome.Chosen = unchanged, nil, nil; err == nil {
		outcome.Findings, err = r.findings(ctx, s.record.Cell)
	}
	return outcome, err
}

// A search is a discovery, as the workers and as the manifest know it.
type search struct {
	transforms.Discovery
	record  manifest.Discovery
	islands int
}

func newSearch(d transforms.Discovery, settings spec.Discovery, seed int64) (s search, err error) {
	settings.Methods = slices.DeleteFunc(spec.Methods(), func(method string) bool { return !slices.Contains(settings.Methods, method) })
	s.record = manifest.Discovery{Cell: d.Cell.Keys.ID, Settings: settings, Seed: seed}
	d.Settings, d.Seed, d.Name = settings, uint64(seed), "discovery-"+digest(s.record)
	s.Discovery = d
	s.islands, err = d.Check()
	return s, err
}

// knownTo returns the equations that a model was given.
func knownTo(m spec.Model, columns equation.Columns, logged []bool) model.Equations {
	known := model.Equations{Columns: columns, Logged: logged}
	if catalog.TraitsOf(m.Name).Equations {
		known.Text = m.Equations
	}
	return known
}

func simulatedSearch(c cell, settings spec.Discovery, seed int64) (search, error) {
	e := c.experiment
	d := transforms.Discovery{Cell: c.files, Experiment: &e, Parts: e.All(), Known: knownTo(c.Spec.Model, equation.Columns{Channels: e.Layout.Channels}, nil)}
	if len(settings.Methods) == 0 && e.New().Len() > 0 {
		d.Parts = e.New()
	}
	return newSearch(d, settings, seed)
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
	data := transforms.Source{Table: r.folder.Measurements(), Layout: dataset.Layout{Channels: m.States, Grid: m.Grid, Log: m.Logged()}, Buckets: true}
	if kept, err := data.Table.Committed(ctx); err != nil {
		return search{}, err
	} else if !kept {
		return search{}, fault.Inputf("%s lacks its measurements table, which equations are fitted to\nMake the run again, with --overwrite.", r.folder)
	}
	known := knownTo(b.settings, columnsOf(m), m.Logged())
	return newSearch(transforms.Discovery{Cell: b.cell, Known: known, Measurements: data, Parts: transforms.Span{To: len(b.index)}}, settings, seed)
}

// recorded returns the manifest's record of a cell's discovery, or nil.
func (r *run) recorded(cell string) *manifest.Discovery {
	if i := slices.IndexFunc(r.manifest.Discoveries, func(d manifest.Discovery) bool { return d.Cell == cell }); i >= 0 {
		return &r.manifest.Discoveries[i]
	}
	return nil
}

// record enters a discovery in the manifest, in place of any other of its cell.
func (r *run) record(d manifest.Discovery) {
	if earlier := r.recorded(d.Cell); earlier != nil {
		*earlier = d
	} else {
		r.manifest.Discoveries = append(r.manifest.Discoveries, d)
	}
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
		if err := r.enter(ctx, manifest.Finished); err != nil {
			return err
		}
		if err := s.Discard(ctx); err != nil {
			return err
		}
		r.record(s.record)
		if err := r.enter(ctx, manifest.Finished); err != nil {
			return err
		}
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
	if err := r.commitResults(ctx); err != nil {
		return err
	}
	return r.enter(ctx, manifest.Finished)
}

// discover takes searches through their steps side by side, and records them.
func (r *run) discover(ctx context.Context, searches ...search) error {
	var sample, evolve, choose, explain, score, relate []job
	for _, s := range searches {
		if explain = append(explain, r.stage(transforms.Explain, s, s.Parts, s.Explained)); s.Judged() {
			sample = append(sample, r.single(transforms.SampleEnvironments, s, s.Sample()))
			evolve = append(evolve, r.stage(transforms.Evolve, s, transforms.Span{To: s.islands}, s.Island))
			choose = append(choose, r.single(transforms.Choose, s, s.Choice()))
		}
	}
	if err := r.inTurn(ctx, step{"probing", sample}, step{"evolving", evolve}, step{"choosing", choose}, step{"discovering", explain}); err != nil {
		return err
	}
	for i := range searches {
		s := &searches[i]
		if !s.Judged() {
			continue
		}
		var err error
		if s.record.Equations, err = s.Equations(ctx); err != nil {
			return err
		}
		if s.record.Equations != "" && s.Experiment != nil {
			score = append(score, r.scoringJob(transforms.Scoring{Cell: s.Cell, Experiment: *s.Experiment, Refit: new(s.Refit()), Sample: r.manifest.Study}))
		}
		if s.record.Equations != "" && len(s.Known.Columns.Covariates) > 0 {
			relate = append(relate, r.single(transforms.Relate, *s, s.Related()))
		}
	}
	if err := r.inTurn(ctx, step{"rescoring", score}, step{"relating", relate}); err != nil {
		return err
	}
	for _, s := range searches {
		if s.record.Done = true; len(s.Settings.Methods) > 0 {
			r.record(s.record)
		}
	}
	return nil
}

type discoveryStage func(beam.Scope, transforms.Discovery, beam.PCollection)

// stage returns the job in which a stage writes a file for each of some numbers.
func (d driver) stage(stage discoveryStage, s search, numbers transforms.Span, file func(int) string) job {
	return job{build: func(scope beam.Scope) { stage(scope, s.Discovery, d.spread(scope, numbers)) }, files: partsOf(numbers, file)}
}

func (d driver) single(stage discoveryStage, s search, file string) job {
	return d.stage(stage, s, transforms.Span{To: 1}, func(int) string { return file })
}
