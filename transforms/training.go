package transforms

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"condp/model"
	"condp/model/catalog"
	"condp/model/train"
	"condp/schemas/checkpoint"
	"condp/schemas/fault"
	"condp/schemas/store"
	"condp/schemas/table"
)

// A Training describes the training of one model. Its cell's ID names its files.
type Training struct {
	Run      Folder
	Cell     table.Cell
	Settings model.Settings
	Seed     uint64
	Shards   int
	Data     Source
	Parts    Span        // of Data
	Trial    bool        // only its validation loss is wanted, so its model stays in the scratch folder
	Claim    store.Claim // its token also keys the workers' caches
}

// Census returns the path of the file that [Summarise] writes.
func (t Training) Census() string { return string(t.Run.scratch(t.Cell.ID, "census.json")) }

// Windows returns the table that [Deal] fills for a shard.
func (t Training) Windows(shard int) table.Table {
	return t.Run.scratch(t.Cell.ID, "shard-"+strconv.Itoa(shard))
}

// Trained returns the path of the checkpoint that ends the training.
func (t Training) Trained() string {
	if t.Trial {
		return string(t.Run.scratch(t.Cell.ID, "trained"+checkpoint.Extension))
	}
	return t.Run.Checkpoint(t.Cell.ID)
}

// Outcome returns the progress with which a finished training ended.
func (t Training) Outcome(ctx context.Context) (progress train.Progress, err error) {
	_, err = checkpoint.Read(ctx, t.Trained(), checkpoint.Header{Progress: &progress})
	return progress, err
}

// states returns the folder of the checkpoints that are written along the way.
func (t Training) states() string { return string(t.Run.scratch(t.Cell.ID, "checkpoints")) }

func (t Training) state(round int) string {
	return store.Join(t.states(), fmt.Sprintf("%06d%s", round, checkpoint.Extension))
}

func (t Training) log(round int) string {
	return string(t.Run.scratch(t.Cell.ID, "rounds", fmt.Sprintf("%06d.json", round)))
}

// A Status says how far a training has come.
type Status struct {
	Round    int // the last that has a checkpoint
	Stage    string
	Fraction float64
	Done     bool
}

// A roundLog is written just before its round's checkpoint, so every checkpoint has one.
type roundLog struct {
	Status Status
	Rows   []table.Round
}

// Status reads how far the training has come. It may be called while a job runs.
func (t Training) Status(ctx context.Context) (Status, error) {
	if done, err := store.Exists(ctx, t.Trained()); done || err != nil {
		return Status{Fraction: 1, Done: done}, err
	}
	rounds, err := t.rounds(ctx)
	if len(rounds) == 0 || err != nil {
		return Status{}, err
	}
	var log roundLog
	err = store.ReadJSON(ctx, t.log(slices.Max(rounds)), &log)
	return log.Status, err
}

// rounds returns those that have a checkpoint.
func (t Training) rounds(ctx context.Context) ([]int, error) {
	names, err := store.List(ctx, t.states())
	var rounds []int
	for _, name := range names {
		if round, err := strconv.Atoi(strings.TrimSuffix(name, checkpoint.Extension)); err == nil {
			rounds = append(rounds, round)
		}
	}
	return rounds, err
}

// Prune deletes the checkpoints before a round. Call it only between jobs, as a
// runner may retry any round of the job in hand.
func (t Training) Prune(ctx context.Context, before int) error {
	rounds, err := t.rounds(ctx)
	for _, round := range rounds {
		if round < before {
			err = errors.Join(err, store.Remove(ctx, t.state(round)))
		}
	}
	return err
}

// A blueprint is all that is needed to build a model again.
type blueprint struct {
	settings model.Settings
	summary  model.Summary
	model    model.Model
}

func newBlueprint(settings model.Settings, summary model.Summary) (blueprint, error) {
	m, err := catalog.New(settings, summary)
	return blueprint{settings, summary, m}, fault.Input(err)
}

func (b blueprint) save(ctx context.Context, path string, progress train.Progress, arrays map[string][]float32) error {
	header := checkpoint.Header{Settings: b.settings, Summary: b.summary, Blocks: b.model.Blocks(), Progress: progress}
	return checkpoint.Write(ctx, path, header, arrays)
}

// load returns the state after a round. There is no checkpoint of round 0, as the seed gives it.
func (t Training) load(ctx context.Context, m model.Model, round int) (train.State, error) {
	if round == 0 {
		return train.Start(m, t.Seed), nil
	}
	var s train.State
	var blocks []model.Block
	var err error
	if s.Arrays, err = checkpoint.Read(ctx, t.state(round), checkpoint.Header{Blocks: &blocks, Progress: &s.Progress}); err != nil {
		return s, err
	}
	return s, checkBlocks(t.state(round), blocks, m)
}

func checkBlocks(path string, stored []model.Block, m model.Model) error {
	if !slices.Equal(stored, m.Blocks()) {
		return fault.Inputf("%s holds a model whose weights this version of condp lays out differently\n"+
			"Use the version that its manifest names, or train again.", path)
	}
	return nil
}
