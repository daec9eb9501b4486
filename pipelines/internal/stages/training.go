package stages

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"condp/internal/checkpoint"
	"condp/internal/store"
	"condp/internal/work"
	"condp/model"
	"condp/model/catalog"
	"condp/model/train"
	"condp/schemas/fault"
	"condp/schemas/run"
	"condp/schemas/table"
)

// A Training describes the training of one model. Its cell's ID names its files.
type Training struct {
	Run      run.Folder
	Cell     table.Cell
	Settings model.Settings
	Seed     uint64
	Shards   int
	Data     work.Source
	Parts    work.Span   // of Data
	Trial    bool        // only its validation loss is wanted, so its model stays in the scratch folder
	Claim    store.Claim // its token also keys the workers' caches
}

// Census returns the path of the file that [Training.Summarise] writes.
func (t Training) Census() string { return string(scratch(t.Run, t.Cell.ID, "census.json")) }

// Windows returns the table that [Training.Deal] fills for a shard.
func (t Training) Windows(shard int) table.Table {
	return scratch(t.Run, t.Cell.ID, "shard-"+strconv.Itoa(shard))
}

// Trained returns the path of the checkpoint that ends the training.
func (t Training) Trained() string {
	if t.Trial {
		return t.work().Checkpoint("trained")
	}
	return t.Run.Checkpoint(t.Cell.ID)
}

// Outcome returns the progress with which a finished training ended.
func (t Training) Outcome(ctx context.Context) (progress train.Progress, err error) {
	_, _, err = checkpoint.Read(ctx, t.Trained(), checkpoint.Header{Progress: &progress})
	return progress, err
}

// work returns the folder that has the checkpoints that are written along the way.
func (t Training) work() run.Folder { return run.Folder(scratch(t.Run, t.Cell.ID)) }

func (t Training) state(round int) string {
	return t.work().Checkpoint(fmt.Sprintf("%06d", round))
}

func (t Training) log(round int) string {
	return string(scratch(t.Run, t.Cell.ID, "rounds", fmt.Sprintf("%06d.json", round)))
}

// A Status says how far a training has come.
type Status struct {
	Round    int     `json:"Round"` // the last that has a checkpoint
	Stage    string  `json:"Stage"`
	Fraction float64 `json:"Fraction"`
	Done     bool    `json:"Done"`
	// RoundsLeft is the most that the stage still takes.
	RoundsLeft int `json:"RoundsLeft"`
}

// A roundLog is written just before its round's checkpoint, so every checkpoint has one.
type roundLog struct {
	Status Status     `json:"Status"`
	Rows   []shardLog `json:"Rows"`
}

// A shardLog is what a row of the training table has beside its keys.
type shardLog struct {
	Round          int64    `json:"Round"`
	Shard          int64    `json:"Shard"`
	Step           int64    `json:"Step"`
	Loss           *float64 `json:"Loss"`
	ValidationLoss *float64 `json:"ValidationLoss"`
	Seconds        float64  `json:"Seconds"`
	Stage          string   `json:"Stage"`
}

func (l shardLog) row(cell table.Cell) table.Round {
	return table.Round{
		Cell: cell, Round: l.Round, Shard: l.Shard, Step: l.Step, Stage: l.Stage,
		Loss: l.Loss, ValidationLoss: l.ValidationLoss, Seconds: l.Seconds,
	}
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
	names, err := store.List(ctx, t.work().Paths().Checkpoints)
	var rounds []int
	for _, name := range names {
		if round, err := strconv.Atoi(strings.TrimSuffix(name, path.Ext(name))); err == nil {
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
