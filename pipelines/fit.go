package pipelines

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"condp/model"
	"condp/model/catalog"
	"condp/schemas/dataset"
	"condp/schemas/fault"
	"condp/schemas/manifest"
	"condp/schemas/spec"
	"condp/transforms"
)

// Models returns the names of the models that can be trained.
func Models() []string { return catalog.Names() }

// Fit trains a model on the user's data, and stores a code for each environment.
func Fit(ctx context.Context, data Data, settings spec.Model, o Options) (Outcome, error) {
	return learn(ctx, data, settings, o, func(s *sorted, informed model.Settings) (lesson, error) {
		return lesson{command: "fit", work: func(ctx context.Context, r *run, buckets transforms.Source, parts transforms.Span) error {
			if err := r.train(ctx, []transforms.Training{r.training(r.measuredCell().Keys, informed, buckets, parts)}); err != nil {
				return err
			}
			if err := r.announceMisfit(ctx, informed.Equations); err != nil {
				return err
			}
			return r.adaptTo(ctx, s, buckets, parts)
		}}, s.checkTrainable(ctx, informed)
	})
}

// A lesson is what a command that trains does with the user's data, once they are in buckets.
type lesson struct {
	command    string
	validation *manifest.Validation
	work       func(ctx context.Context, r *run, buckets transforms.Source, parts transforms.Span) error
}

// learn reads the data, has plan check them against the model's full settings, and carries out its lesson in a run.
func learn(ctx context.Context, data Data, settings spec.Model, o Options, plan func(*sorted, model.Settings) (lesson, error)) (Outcome, error) {
	d, err := newDriver(o)
	if err != nil {
		return Outcome{}, err
	}
	if err := cmp.Or(settings.Check(), catalog.Check(modelSettings(settings))); err != nil {
		return Outcome{}, fault.Input(err)
	}
	if settings.Equations != "" && !catalog.TraitsOf(settings.Name).Equations {
		return Outcome{}, fault.Inputf("the model %s cannot use equations\nUse --model ude or condp, or leave out --equations.", settings.Name)
	}
	return withData(ctx, d, data, func(s *sorted) (Outcome, error) {
		informed, law, err := withEquations(settings, s.columns(), s.layout.Log)
		if err != nil {
			return Outcome{}, err
		}
		l, err := plan(s, informed)
		if err != nil {
			return Outcome{}, fmt.Errorf("%s: %w", abridge(data.Paths, len(data.Paths)), err)
		}
		recipe := manifest.Recipe{
			Command: l.command, Seed: o.Seed, Shards: o.Shards, Model: &settings, Mapping: s.source.Mapping(), Data: s.identity(), Validation: l.validation,
		}
		return d.produce(ctx, recipe, s.source.Hashes(), func(ctx context.Context, r *run) error {
			s.announce(d.Progress)
			announceLaw(d.Progress, law)
			if m := s.source.Mapping(); m.Dose != "" && len(m.Log) > 0 && informed.Equations == nil {
				d.Progress.Warn(fmt.Sprintf("with --log, a dose multiplies %s, and does not add to it\nLeave out of --log any channel that doses add to.", abridge(m.Log, len(m.Log))))
			}
			buckets, parts, err := s.spill(ctx, r.folder.Measurements(), noExtra)
			if err != nil {
				return err
			}
			return l.work(ctx, r, buckets, parts)
		})
	})
}

// checkTrainable finds data that the model would refuse, before the output is touched.
func (s *sorted) checkTrainable(ctx context.Context, settings model.Settings) error {
	var summary model.Summary
	for env, err := range s.rows.Environments(ctx) {
		if err != nil {
			return err
		}
		summary.Merge(summarise(s.layout, env))
	}
	return s.checkSummary(summary, settings)
}

func summarise(layout dataset.Layout, env []dataset.Trajectory) model.Summary {
	trajectories := make([]model.Trajectory, len(env))
	for i, t := range env {
		trajectories[i] = transforms.Modelled(layout, t)
	}
	return model.Summarise(transforms.Shape(layout), trajectories)
}

func (s *sorted) checkSummary(summary model.Summary, settings model.Settings) error {
	var empty []string
	for c, moments := range summary.Channels {
		if moments.Count == 0 {
			empty = append(empty, s.layout.Channels[c])
		}
	}
	if len(empty) > 0 {
		return fault.Inputf("there is no value of %s\nName the channels that were measured with --state.", abridge(empty, len(empty)))
	}
	if dose := s.source.Mapping().Dose; dose != "" && summary.Doses.Count == 0 {
		return fault.Inputf("there is no dose in %s\nGive --dose the column of the amounts.", dose)
	}
	if _, err := json.Marshal(summary); err != nil {
		return fault.Inputf("the times or the values are so large that their variance overflows\nUse larger units.")
	}
	_, err := catalog.New(settings, summary)
	return fault.Input(err)
}
