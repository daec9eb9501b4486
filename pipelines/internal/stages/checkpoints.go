package stages

import (
	"context"
	"slices"

	"condp/internal/checkpoint"
	"condp/model"
	"condp/model/catalog"
	"condp/model/train"
	"condp/schemas/fault"
)

// writeTrained stores the model that a training ended with.
func (b blueprint) writeTrained(ctx context.Context, path string, progress train.Progress, weights []float32) error {
	t, err := catalog.Save(b.settings, b.summary, weights)
	if err != nil {
		return err
	}
	arrays := map[string]checkpoint.Array{}
	for name, a := range t.Arrays {
		arrays[name] = checkpoint.Array(a)
	}
	return checkpoint.Write(ctx, path, checkpoint.Header{Settings: t.Settings, Summary: t.Summary, Description: t.Description, Progress: progress}, arrays)
}

// writeState stores the trainer's flat arrays after a round, with the blocks that lay out their weights.
func (b blueprint) writeState(ctx context.Context, path string, s train.State) error {
	arrays := map[string]checkpoint.Array{}
	for name, values := range s.Arrays {
		arrays[name] = checkpoint.Array{Rows: len(values), Cols: 1, Float32: values}
	}
	return checkpoint.Write(ctx, path, checkpoint.Header{Settings: b.settings, Summary: b.summary, Blocks: b.model.Blocks(), Progress: s.Progress}, arrays)
}

// readState undoes writeState, if this build lays the model out in the same way.
func (b blueprint) readState(ctx context.Context, path string) (train.State, error) {
	s := train.State{Arrays: map[string][]float32{}}
	var blocks []model.Block
	arrays, _, err := checkpoint.Read(ctx, path, checkpoint.Header{Blocks: &blocks, Progress: &s.Progress})
	if err != nil {
		return s, err
	}
	if !slices.Equal(blocks, b.model.Blocks()) {
		return s, fault.Inputf("%s is of a training that another version of condp began\n"+
			"Finish it with the version that its manifest names, or start again with --overwrite.", path)
	}
	for name, a := range arrays {
		s.Arrays[name] = a.Float32
	}
	return s, nil
}
