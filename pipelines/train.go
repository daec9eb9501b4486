package pipelines

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/model"
	"condp/schemas/spec"
	"condp/schemas/table"
	"condp/transforms"
)

// train fits the run's model to some parts of data, and writes the training table.
func (r *run) train(ctx context.Context, settings spec.Model, data transforms.Source, parts transforms.Span) error {
	history := r.folder.Training()
	if done, err := history.Committed(); done || err != nil {
		return err
	}
	t := transforms.Training{
		Run: r.folder, Cell: r.cell(), Settings: modelSettings(settings), Seed: uint64(r.Seed), Shards: r.Shards,
		Data: data, Parts: parts, Attempt: rand.Text(),
	}
	defer t.Release()
	err := r.do(ctx, job{
		step:  "summarising",
		build: func(s beam.Scope) { transforms.Summarise(s, t, r.spread(s, parts)) },
		files: []string{t.Census()},
	})
	if err != nil {
		return err
	}
	err = r.do(ctx, job{
		step:  "dealing",
		build: func(s beam.Scope) { transforms.Deal(s, t, r.spread(s, parts)) },
		files: partsOf(parts, t.Windows(t.Shards-1).Part),
	})
	if err != nil {
		return err
	}
	if err := r.rounds(ctx, t); err != nil {
		return err
	}
	if err := t.WriteHistory(ctx); err != nil {
		return err
	}
	return history.Commit(ctx)
}

// rounds submits jobs until the training ends, as Beam has no loops.
func (r *run) rounds(ctx context.Context, t transforms.Training) error {
	var status transforms.Status
	watch := func() (err error) {
		if status, err = t.Status(ctx); err != nil {
			return err
		}
		if status.Done {
			r.Progress.Advance("training", "", 1)
		} else {
			r.Progress.Advance("training", fmt.Sprintf("round %d %s", status.Round, status.Stage), min(status.Fraction, almost))
		}
		return nil
	}
	if err := watch(); err != nil {
		return err
	}
	for !status.Done {
		after := status.Round
		if err := t.Prune(after); err != nil {
			return err
		}
		err := r.submit(ctx, func(s beam.Scope) {
			transforms.Rounds(s, t, after, r.runner.Rounds, r.spread(s, transforms.Span{To: t.Shards}))
		}, watch)
		if err != nil {
			return err
		}
		if !status.Done && status.Round == after {
			return errors.New("the job ended without finishing a round of training")
		}
	}
	return nil
}

// adapt runs a pipeline that tunes a code for each environment of parts, and indexes the codes.
func (r *run) adapt(ctx context.Context, parts transforms.Span, build func(beam.Scope)) error {
	cell := r.cell().Model
	err := r.do(ctx, job{
		step:    "adapting",
		build:   build,
		files:   partsOf(parts, r.folder.Codes().PartsOf(cell)),
		commits: []table.Table{r.folder.Codes()},
	})
	if err != nil {
		return err
	}
	r.manifest.Codes, err = transforms.IndexCodes(ctx, r.folder, cell, parts.To)
	return err
}

func modelSettings(m spec.Model) model.Settings {
	return model.Settings{Name: m.Name, CodeSize: m.CodeSize, Width: m.Width, Hidden: m.Hidden, Effort: m.Effort, Rate: m.Rate}
}
