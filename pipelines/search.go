package pipelines

import (
	"context"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/stages"
	"condp/model"
	"condp/model/catalog"
	"condp/numerics/equation"
	"condp/schemas/manifest"
	"condp/schemas/spec"
)

// A search is a discovery, as the workers and as the manifest know it.
type search struct {
	stages.Discovery
	record  manifest.Discovery
	islands int
}

func newSearch(d stages.Discovery, settings spec.Discovery, seed int64) (s search, err error) {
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
	d := stages.Discovery{Cell: c.files, Learnt: stages.Learnt{Experiment: &e}, Parts: e.All(), Known: knownTo(c.Spec.Model, equation.Columns{Channels: e.Layout.Channels}, nil)}
	if len(settings.Methods) == 0 && e.New().Len() > 0 {
		d.Parts = e.New()
	}
	return newSearch(d, settings, seed)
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

// discover takes searches through their steps side by side, and records them.
func (r *run) discover(ctx context.Context, searches ...search) error {
	var sample, evolve, choose, explain, score, relate []job
	for _, s := range searches {
		if explain = append(explain, r.stage(stages.Explain, s, s.Parts, s.Explained)); s.Judged() {
			sample = append(sample, r.single(stages.SampleEnvironments, s, s.Sample()))
			evolve = append(evolve, r.stage(stages.Evolve, s, stages.Span{To: s.islands}, s.Island))
			choose = append(choose, r.single(stages.Choose, s, s.Choice()))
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
			score = append(score, r.scoringJob(stages.Scoring{Cell: s.Cell, Experiment: *s.Experiment, Refit: new(s.Refit()), Sample: r.manifest.Study}))
		}
		if s.record.Equations != "" && len(s.Known.Columns.Covariates) > 0 {
			relate = append(relate, r.single(stages.Relate, *s, s.Related()))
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

type discoveryStage func(beam.Scope, stages.Discovery, beam.PCollection)

// stage returns the job in which a stage writes a file for each of some numbers.
func (d driver) stage(stage discoveryStage, s search, numbers stages.Span, file func(int) string) job {
	return job{build: func(scope beam.Scope) { stage(scope, s.Discovery, d.spread(scope, numbers)) }, files: partsOf(numbers, file)}
}

func (d driver) single(stage discoveryStage, s search, file string) job {
	return d.stage(stage, s, stages.Span{To: 1}, func(int) string { return file })
}
