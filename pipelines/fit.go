package pipelines

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"condp/internal/predict"
	"condp/internal/prose"
	"condp/internal/stages"
	"condp/model"
	"condp/model/catalog"
	"condp/pipelines/internal/driver"
	"condp/schemas/dataset"
	"condp/schemas/fault"
	"condp/schemas/run"
	"condp/schemas/spec"
)

// Fit trains a model on the user's data, and stores a code for each environment.
func Fit(ctx context.Context, data Data, settings spec.Model, o Options) (Outcome, error) {
	return learn(ctx, data, settings, o, func(s *sorted, informed model.Settings) (lesson, error) {
		return lesson{command: "fit", work: func(ctx context.Context, r *driver.Run) error {
			if err := s.chooseHindcasts(ctx, r.Manifest.Seed); err != nil {
				return err
			}
			buckets, parts, err := s.spill(ctx, r.Folder.Paths().Measurements, noExtra)
			if err != nil {
				return err
			}
			if err := r.Train(ctx, []stages.Training{r.Training(r.MeasuredCell().Keys, informed, buckets, parts)}); err != nil {
				return err
			}
			return adaptTo(ctx, r, s, buckets, parts)
		}}, s.checkTrainable(ctx, informed)
	})
}

// A lesson is what a command that trains does with the user's data.
type lesson struct {
	command    string
	validation *run.Validation
	work       func(context.Context, *driver.Run) error
}

// learn reads the data, has plan check them against the model's full settings, and carries out its lesson in a run.
func learn(ctx context.Context, data Data, settings spec.Model, o Options, plan func(*sorted, model.Settings) (lesson, error)) (Outcome, error) {
	d, err := newDriver(o)
	if err != nil {
		return Outcome{}, err
	}
	settings = settings.Plain()
	if err := cmp.Or(settings.Check(), catalog.Check(driver.ModelSettings(settings))); err != nil {
		return Outcome{}, fault.Input(err)
	}
	if settings.Equations != "" && !catalog.TraitsOf(settings.Name).Equations {
		return Outcome{}, fault.Inputf("the model %s cannot use equations\nUse --model ude or condp, or leave out --equations.", settings.Name)
	}
	if settings.DoseOrder != "" && data.Mapping.Dose == "" {
		return Outcome{}, fault.Inputf("--dose-order is given, but no column holds doses\nName it with --dose.")
	}
	return withData(ctx, d, data, func(s *sorted) (Outcome, error) {
		if err := s.checkStrays(0); err != nil {
			return Outcome{}, err
		}
		if settings.Unnamed && s.count == 1 {
			settings.Name = modelOfOne(ctx, d)
		}
		informed, law, err := driver.WithEquations(settings, s.columns(), s.layout.Log)
		if err != nil {
			return Outcome{}, err
		}
		if err := s.settleFor(ctx, informed.Equations); err != nil {
			return Outcome{}, err
		}
		l, err := plan(s, informed)
		if fault.IsInput(err) && settings.Unnamed && settings.Name != driver.EquationsModel { // CoNDP's field has no place for much that equations can say.
			settings.Name, informed.Name = driver.EquationsModel, driver.EquationsModel
			l, err = plan(s, informed)
		}
		if err != nil {
			return Outcome{}, fmt.Errorf("%s: %w", prose.Abridge(data.Paths, len(data.Paths)), err)
		}
		recipe := run.Recipe{
			Command: l.command, Seed: o.Seed, Shards: o.Shards, Model: &settings, Mapping: s.mapping, Data: s.identity(), Validation: l.validation,
		}
		return produce(ctx, d, recipe, s.source.Hashes(), func(ctx context.Context, r *driver.Run) error {
			s.settle(r.Manifest.Mapping.Settled) // which another build may have chosen, if the run is resumed
			s.announce(d.Progress)
			announceLaw(d.Progress, law)
			return l.work(ctx, r)
		})
	})
}

// modelOfOne returns the default model for equations and one environment, in which CoNDP's field has nothing to
// vary with. A run that is to be continued keeps its own.
func modelOfOne(ctx context.Context, d driver.Driver) string {
	if m, err := run.ReadManifest(ctx, d.Out); err == nil && m.Model != nil && !d.Overwrite && catalog.TraitsOf(m.Model.Name).Equations {
		return m.Model.Name
	}
	return driver.EquationsModel
}

// settleFor chooses how a model with these equations, which may be nil, is to see the rows.
func (s *sorted) settleFor(ctx context.Context, known *model.Equations) (err error) {
	way := s.mapping.Settled
	// Equations are about the channel itself, whatever the data hold. A field that is learnt is about what it sees.
	if known == nil && len(s.mapping.Log) > 0 {
		way.Natural, err = s.dosed(ctx)
	} else if known != nil && s.mapping.Start == "" {
		way.Start, err = s.defaultStart(ctx, known.Text)
	}
	s.settle(way)
	return err
}

// dosed reports whether there are doses, or an input that could be their rate: it is 0 at times, and never less.
func (s *sorted) dosed(ctx context.Context) (bool, error) {
	if s.mapping.Dose != "" || len(s.mapping.Inputs) == 0 {
		return s.mapping.Dose != "", nil
	}
	summary, err := s.summarise(ctx)
	return slices.ContainsFunc(summary.Inputs, func(input model.Moments) bool { return input.Min == 0 && input.Max > 0 }), err
}

// checkTrainable finds data that the model would refuse, before the output is touched.
func (s *sorted) checkTrainable(ctx context.Context, settings model.Settings) error {
	summary, err := s.summarise(ctx)
	if err != nil {
		return err
	}
	return s.checkSummary(summary, settings)
}

func (s *sorted) summarise(ctx context.Context) (summary model.Summary, err error) {
	for env, err := range s.environments(ctx) {
		if err != nil {
			return summary, err
		}
		summary.Merge(summarise(s.layout, env))
	}
	return summary, nil
}

func summarise(layout dataset.Layout, env []dataset.Trajectory) model.Summary {
	trajectories := make([]model.Trajectory, len(env))
	for i, t := range env {
		trajectories[i] = predict.Modelled(layout, t)
	}
	return model.Summarise(predict.Shape(layout), trajectories)
}

func (s *sorted) checkSummary(summary model.Summary, settings model.Settings) error {
	var empty []string
	for c, moments := range summary.Channels {
		if moments.Count == 0 {
			empty = append(empty, s.layout.Channels[c])
		}
	}
	if len(empty) > 0 {
		return fault.Inputf("there is no value of %s\nName the channels that were measured with --state.", prose.Abridge(empty, len(empty)))
	}
	if dose := s.mapping.Dose; dose != "" && summary.Doses.Count == 0 {
		return fault.Inputf("there is no dose in %s\nGive --dose the column of the amounts.", dose)
	}
	if _, err := json.Marshal(summary); err != nil {
		return fault.Inputf("the times or the values are so large that their variance overflows\nUse larger units.")
	}
	_, err := catalog.New(settings, summary)
	return fault.Input(err)
}
