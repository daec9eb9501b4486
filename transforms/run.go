package transforms

import (
	"context"
	"fmt"

	"condp/internal/calendar"
	"condp/internal/dataset"
	"condp/internal/gather"
	"condp/internal/predict"
	"condp/internal/runs"
	"condp/internal/staged"
	"condp/internal/store"
)

// A fitted is the model of a run and the question that it is put, as a worker holds them.
type fitted struct {
	known    runs.Known
	layout   dataset.Layout
	question predict.Question
	input    *staged.Input // nil unless the environments are a command's

	// For a user's:
	run   *runs.Run
	model *predict.Model
	rows  gather.LongForm
}

// openRun takes the run that a command has opened for its input. If there is none, it opens the finished one at path in the same way.
func openRun(ctx context.Context, path string, input *staged.Input, q predict.Question) (*fitted, error) {
	if input != nil {
		return &fitted{known: input.Known, layout: input.Data.Layout, question: q, input: input}, nil
	}
	if err := store.Check(path); err != nil {
		return nil, err
	}
	r, err := runs.Open(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("as this worker sees it, %w", err)
	}
	b, err := r.TrainedBase(ctx, "")
	if err != nil {
		return nil, err
	}
	if b.Mapping.Grid.IsField() {
		return nil, fmt.Errorf("%s was fitted to a field, and a measurement has no place on a grid", path)
	}
	q.Calendar = calendar.Calendar(b.Mapping.Calendar)
	f := &fitted{layout: dataset.LayoutOf(b.Mapping), question: q, run: &r, rows: gather.NewLongForm(b.Mapping)}
	if f.known, err = b.Recollect(ctx, q.Codes); err != nil {
		return nil, err
	}
	f.model, err = b.Fitted.Load(ctx)
	return f, r.UnlessReplaced(ctx, err)
}
