package driver

import (
	"context"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/stages"
	"condp/model"
	"condp/model/catalog"
	"condp/numerics/equation"
	"condp/schemas/run"
	"condp/schemas/spec"
)

// A Search is a discovery, as the workers and as the manifest know it.
type Search struct {
	stages.Discovery
	Record  run.Discovery
	islands int
}

func NewSearch(d stages.Discovery, settings spec.Discovery, seed int64) (s Search, err error) {
	settings.Methods = slices.DeleteFunc(spec.Methods(), func(method string) bool { return !slices.Contains(settings.Methods, method) })
	s.Record = run.Discovery{Cell: d.Cell.Keys.ID, Settings: settings, Seed: seed}
	d.Settings, d.Seed, d.Name = settings, uint64(seed), "discovery-"+digest(s.Record)
	s.Discovery = d
	s.islands, err = d.Check()
	return s, err
}

// KnownTo returns the equations that a model was given.
func KnownTo(m spec.Model, columns equation.Columns, logged []bool) model.Equations {
	known := model.Equations{Columns: columns, Logged: logged}
	if catalog.TraitsOf(m.Name).Equations {
		known.Text = m.Equations
	}
	return known
}

func SimulatedSearch(c Cell, settings spec.Discovery, seed int64) (Search, error) {
	e := c.Experiment
	d := stages.Discovery{Cell: c.Results, Learnt: stages.Learnt{Experiment: &e}, Parts: e.All(), Known: KnownTo(c.Spec.Model, equation.Columns{Channels: e.Layout.Channels}, nil)}
	if len(settings.Methods) == 0 && e.New().Len() > 0 {
		d.Parts = e.New()
	}
	return NewSearch(d, settings, seed)
}

// Recorded returns the manifest's record of a cell's discovery, or nil.
func (r *Run) Recorded(cell string) *run.Discovery {
	if i := slices.IndexFunc(r.Manifest.Discoveries, func(d run.Discovery) bool { return d.Cell == cell }); i >= 0 {
		return &r.Manifest.Discoveries[i]
	}
	return nil
}

// record enters a discovery in the manifest, in place of any other of its cell.
func (r *Run) record(d run.Discovery) {
	if earlier := r.Recorded(d.Cell); earlier != nil {
		*earlier = d
	} else {
		r.Manifest.Discoveries = append(r.Manifest.Discoveries, d)
	}
}

// discover takes searches through their steps side by side, and records them.
func (r *Run) discover(ctx context.Context, searches ...Search) error {
	var sample, evolve, choose, explain, score, relate []Job
	for _, s := range searches {
		if explain = append(explain, r.stage(stages.Explain, s, s.Parts, s.Explained)); s.Judged() {
			sample = append(sample, r.single(stages.SampleEnvironments, s, s.Sample()))
			evolve = append(evolve, r.stage(stages.Evolve, s, stages.Span{To: s.islands}, s.Island))
			choose = append(choose, r.single(stages.Choose, s, s.Choice()))
		}
	}
	if err := r.InTurn(ctx, Step{"probing", sample}, Step{"evolving", evolve}, Step{"choosing", choose}, Step{"discovering", explain}); err != nil {
		return err
	}
	for i := range searches {
		s := &searches[i]
		if !s.Judged() {
			continue
		}
		var err error
		if s.Record.Equations, err = s.Equations(ctx); err != nil {
			return err
		}
		if s.Record.Equations != "" && s.Experiment != nil {
			score = append(score, r.scoringJob(stages.Scoring{Cell: s.Cell, Experiment: *s.Experiment, Refit: new(s.Refit()), Sample: r.Manifest.Study}))
		}
		if s.Record.Equations != "" && len(s.Known.Columns.Covariates) > 0 {
			relate = append(relate, r.single(stages.Relate, *s, s.Related()))
		}
	}
	if err := r.InTurn(ctx, Step{"rescoring", score}, Step{"relating", relate}); err != nil {
		return err
	}
	for _, s := range searches {
		if s.Record.Done = true; len(s.Settings.Methods) > 0 {
			r.record(s.Record)
		}
	}
	return nil
}

type discoveryStage func(beam.Scope, stages.Discovery, beam.PCollection)

// stage returns the job in which a stage writes a file for each of some numbers.
func (d Driver) stage(stage discoveryStage, s Search, numbers stages.Span, file func(int) string) Job {
	return Job{Build: func(scope beam.Scope) { stage(scope, s.Discovery, d.Spread(scope, numbers)) }, Files: PartsOf(numbers, file)}
}

func (d Driver) single(stage discoveryStage, s Search, file string) Job {
	return d.stage(stage, s, stages.Span{To: 1}, func(int) string { return file })
}

// Rediscover replaces a cell's equations in a finished run, or goes on from where that was stopped.
func (r *Run) Rediscover(ctx context.Context, s Search) error {
	if earlier := r.Recorded(s.Record.Cell); earlier == nil || digest(earlier) != digest(s.Record) {
		if err := r.withdraw(ctx, r.Manifest.Discoveries, ""); err != nil {
			return err
		}
		// The record is blank while the tables hold what no settings account for.
		r.record(run.Discovery{Cell: s.Record.Cell})
		if err := r.Amend(ctx); err != nil {
			return err
		}
		if err := r.discardDiscovery(ctx, s.Record.Cell); err != nil {
			return err
		}
		r.record(s.Record)
	}
	if err := r.Amend(ctx); err != nil {
		return err
	}
	if !s.Judged() {
		r.Progress.Note("A field's equations come from STLSQ alone, and are not simulated.")
	}
	if err := r.discover(ctx, s); err != nil {
		return err
	}
	if s.Experiment != nil {
		if err := r.Summarise(ctx); err != nil {
			return err
		}
	}
	return r.Commit(ctx)
}
