// Package pipelines holds condp's commands. Each checks its input, opens a run,
// and submits the Beam jobs whose results that run still lacks.
//
// Call runners.Init before any of them. Errors that are the user's satisfy fault.IsInput.
package pipelines

import (
	"path/filepath"

	"condp/internal/stages"
	"condp/internal/store"
	"condp/runners"
	"condp/schemas/fault"
)

const (
	// DefaultShards is fixed, as the number of shards changes the result.
	DefaultShards = 4
	maxShards     = 1024
)

// Options are what every command takes.
type Options struct {
	Out       string
	Runner    runners.Config
	Seed      int64
	Shards    int
	Cell      string   // which cell of an earlier run to read; needed only if it has several
	Overwrite bool     // replace an earlier run in Out, rather than resume it; let a forecast replace any file
	Progress  Progress // nil says nothing
}

// Progress hears what a command is doing, from one goroutine at a time.
type Progress interface {
	// Note passes on a line of information.
	Note(line string)
	// Warn passes on a line that the user should not miss.
	Warn(line string)
	// Advance says how much of a step is done, from 0 to 1, and what it is at.
	Advance(step, detail string, fraction float64)
}

type silence struct{}

func (silence) Note(string)                     {}
func (silence) Warn(string)                     {}
func (silence) Advance(string, string, float64) {}

// A driver submits the jobs of one command.
type driver struct {
	Options
	runner runners.Runner
	claim  store.Claim // on the folder that it writes
}

func newDriver(o Options) (driver, error) {
	if o.Progress == nil {
		o.Progress = silence{}
	}
	if o.Out == "" {
		return driver{}, fault.Inputf("--out is empty\nSay where to write.")
	}
	if o.Shards < 1 || o.Shards > maxShards {
		return driver{}, fault.Inputf("--shards is %d, but must be from 1 to %d", o.Shards, maxShards)
	}
	if err := store.Check(o.Out); err != nil {
		return driver{}, err
	}
	clearAbandoned(o.Runner.TempLocation)
	runner, err := runners.New(o.Runner)
	return driver{Options: o, runner: runner}, fault.Input(err)
}

// reach returns a folder's path as the workers are to use it.
func (d driver) reach(folder string) (stages.Folder, error) {
	if err := store.Check(folder); err != nil || store.IsRemote(folder) || !d.runner.Remote {
		return stages.Folder(folder), err
	}
	if d.runner.Cloud {
		return "", fault.Inputf("the workers of %s cannot see %s\nUse a folder on gs://.", d.runner.Name, folder)
	}
	path, err := filepath.Abs(folder)
	return stages.Folder(path), err
}
