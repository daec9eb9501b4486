package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/samber/lo"

	"condp/internal/store"
	"condp/internal/work"
	"condp/model"
	"condp/pipelines/internal/stages"
	"condp/schemas/table"
)

// Training describes that of a model on some parts of data.
func (r *Run) Training(keys table.Cell, settings model.Settings, data work.Source, parts work.Span) stages.Training {
	settings.Shards = r.Shards
	return stages.Training{Run: r.Folder, Cell: keys, Settings: settings, Seed: uint64(keys.Seed), Shards: r.Shards, Data: data, Parts: parts}
}

// Train carries out the trainings that are not yet in the training table, and enters them there.
func (r *Run) Train(ctx context.Context, all []stages.Training) error {
	var left []stages.Training
	for _, t := range all {
		done, err := store.Exists(ctx, r.Folder.Paths().Training.PartOf(t.Cell.ID, 0))
		if err == nil && !done {
			t.Settings.Rate, err = r.learningRate(ctx, t)
			left = append(left, t)
		}
		if err != nil {
			return err
		}
	}
	if err := r.converge(ctx, "training", left); err != nil {
		return err
	}
	for _, t := range left {
		if err := t.WriteHistory(ctx); err != nil {
			return err
		}
	}
	return nil
}

// converge takes trainings from their data to their checkpoints, side by side.
func (d Driver) converge(ctx context.Context, step string, trainings []stages.Training) error {
	trainings = slices.Clone(trainings)
	var summaries, deals []Job
	for i := range trainings {
		t := &trainings[i]
		t.Claim = d.Claim
		defer t.Release()
		summaries, deals = append(summaries, Chain(t.Summarise())), append(deals, Chain(t.Deal()))
	}
	if err := d.Do(ctx, "summarising", summaries...); err != nil {
		return err
	}
	if err := d.announceLimits(ctx, trainings); err != nil {
		return err
	}
	if err := d.Do(ctx, "sharding", deals...); err != nil {
		return err
	}
	return d.rounds(ctx, step, trainings)
}

// announceLimits tells the user of any data that some trainings leave out.
func (d Driver) announceLimits(ctx context.Context, trainings []stages.Training) error {
	var all []string
	for _, t := range trainings {
		if t.Trial {
			continue
		}
		limits, err := t.Limits(ctx)
		if err != nil {
			return err
		}
		all = append(all, limits...)
	}
	for _, limit := range lo.Uniq(all) {
		d.Progress.Note(limit)
	}
	return nil
}

// rounds submits jobs until the trainings end, as Beam has no loops.
func (d Driver) rounds(ctx context.Context, step string, trainings []stages.Training) error {
	statuses := make([]stages.Status, len(trainings))
	var clock countdown
	watch := func() (err error) {
		for i, t := range trainings {
			if statuses[i], err = t.Status(ctx); err != nil {
				return err
			}
		}
		d.advance(step, statuses, &clock)
		return nil
	}
	if err := watch(); err != nil {
		return err
	}
	for {
		var branches []func(beam.Scope)
		before := slices.Clone(statuses)
		for i, t := range trainings {
			if before[i].Done {
				t.Release()
				continue
			}
			if err := t.Prune(ctx, before[i].Round); err != nil {
				return err
			}
			branches = append(branches, func(s beam.Scope) {
				stages.Rounds(s, t, before[i].Round, max(d.Runner.Rounds/len(branches), 1), d.Runner.Serial)
			})
		}
		if len(branches) == 0 {
			return nil
		}
		if err := d.submit(ctx, branches, watch); err != nil {
			return err
		}
		if slices.Equal(before, statuses) {
			return errors.New("the job ended without finishing a round of training")
		}
	}
}

// advance tells the time that is left only of a stage. Which stages follow depends on its outcome, and their rounds differ a thousandfold in cost.
func (d Driver) advance(step string, statuses []stages.Status, clock *countdown) {
	if len(statuses) == 0 {
		return
	}
	going := lo.Reject(statuses, func(s stages.Status, _ int) bool { return s.Done })
	if len(going) == 0 {
		d.Progress.Advance(step, "", 1)
		return
	}
	slowest := slices.MinFunc(going, func(a, b stages.Status) int { return cmp.Compare(a.Fraction, b.Fraction) })
	detail := fmt.Sprintf("round %d %s", slowest.Round, slowest.Stage)
	if len(statuses) > 1 {
		detail = fmt.Sprintf("%d of %d done", len(statuses)-len(going), len(statuses))
	}
	if left := clock.left(slowest.Stage, slowest.RoundsLeft, time.Now()); left != "" {
		detail += ", up to " + left + " left in this stage"
	}
	fraction := lo.MeanBy(statuses, func(s stages.Status) float64 { return s.Fraction })
	d.Progress.Advance(step, detail, min(fraction, almost))
}
