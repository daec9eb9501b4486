package driver

import (
	"context"
	"slices"

	"condp/internal/runs"
	"condp/model"
	"condp/model/catalog"
	"condp/numerics/equation"
	"condp/pipelines/internal/stages"
	"condp/schemas/run"
	"condp/schemas/spec"
)

// A Search is a discovery, as the workers and as the manifest know it.
type Search struct {
	stages.Discovery
	Record run.Discovery
}

// NewSearch checks the settings of a search for equations.
func NewSearch(d stages.Discovery, settings spec.Discovery, seed int64) (s Search, err error) {
	settings.Methods = slices.DeleteFunc(spec.Methods(), func(method string) bool { return !slices.Contains(settings.Methods, method) })
	s.Record = run.Discovery{Cell: d.Fitted.Keys.ID, Settings: settings, Seed: seed}
	d.Settings, d.Seed, d.Name = settings, uint64(seed), "search-"+runs.Digest(s.Record)
	s.Discovery = d
	_, err = d.Stages()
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

// SimulatedSearch returns the search of a cell on simulated data.
func SimulatedSearch(c runs.Simulated, settings spec.Discovery, seed int64) (Search, error) {
	e := c.Experiment
	d := stages.Discovery{Fitted: c.Results, Learnt: runs.Learnt{Experiment: &e}, Parts: e.All(), Known: KnownTo(c.Spec.Model, equation.Columns{Channels: e.Layout.Channels}, nil)}
	if len(settings.Methods) == 0 && e.New().Len() > 0 {
		d.Parts = e.New()
	}
	return NewSearch(d, settings, seed)
}

// record enters a discovery in the manifest, in place of any other of its cell.
func (r *Run) record(d run.Discovery) {
	if earlier := r.Recorded(d.Cell); earlier != nil {
		*earlier = d
	} else {
		r.Manifest.Discoveries = append(r.Manifest.Discoveries, d)
	}
}

// discover takes searches through their stages side by side, and records them.
func (r *Run) discover(ctx context.Context, searches ...Search) error {
	var jobs []Job
	for _, s := range searches {
		s.Sample = r.Manifest.Study
		chain, err := s.Stages()
		if err != nil {
			return err
		}
		jobs = append(jobs, Chain(chain...))
	}
	err := r.Do(ctx, "discovering", jobs...)
	for i := 0; i < len(searches) && err == nil; i++ {
		searches[i].Record, err = searches[i].Conclude(ctx, searches[i].Record)
	}
	if err != nil {
		return err
	}
	for _, s := range searches {
		if len(s.Settings.Methods) > 0 {
			s.Record.Done = true
			r.record(s.Record)
		}
		if s.Record.Failure != "" && r.Manifest.Study { // whose closing lines have no equations
			r.Progress.Warn("no law was refitted in the cell " + s.Record.Cell + ": " + s.Record.Failure)
		}
	}
	return nil
}

// Rediscover replaces a cell's equations in a finished run, or goes on from where that was stopped.
func (r *Run) Rediscover(ctx context.Context, s Search) error {
	if earlier := r.Recorded(s.Record.Cell); earlier == nil || runs.Digest(earlier) != runs.Digest(s.Record) {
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
	if err := r.discover(ctx, s); err != nil {
		return err
	}
	if s.Learnt.Experiment != nil {
		if err := r.Summarise(ctx); err != nil {
			return err
		}
	}
	return r.Commit(ctx)
}
