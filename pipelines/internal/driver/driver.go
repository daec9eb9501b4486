// Package driver does what the commands share: it opens a run, plans its cells, submits the jobs
// whose results are missing, and commits them. It learns what is done from the run's files alone.
package driver

import (
	"path/filepath"
	"strings"

	"condp/internal/store"
	"condp/runners"
	"condp/schemas/fault"
	"condp/schemas/run"
)

const maxShards = 1024

// Options are those of package pipelines that every job needs.
type Options struct {
	Out       string
	Config    runners.Config
	Seed      int64
	Shards    int
	Overwrite bool
	Progress  Progress
}

// Progress hears what a command is doing, as in package pipelines.
type Progress interface {
	Note(line string)
	Warn(line string)
	Advance(step, detail string, fraction float64)
}

type silence struct{}

func (silence) Note(string)                     {}
func (silence) Warn(string)                     {}
func (silence) Advance(string, string, float64) {}

// A Driver submits the jobs of one command.
type Driver struct {
	Options
	Runner runners.Runner
	Claim  store.Claim // on the folder that it writes
}

// New checks the options. It contacts nothing.
func New(o Options) (Driver, error) {
	if o.Progress == nil {
		o.Progress = silence{}
	}
	if o.Out == "" {
		return Driver{}, fault.Inputf("--out is empty\nSay where to write.")
	}
	if o.Shards < 1 || o.Shards > maxShards {
		return Driver{}, fault.Inputf("--shards is %d, but must be from 1 to %d", o.Shards, maxShards)
	}
	if err := store.Check(o.Out); err != nil {
		return Driver{}, err
	}
	ClearAbandoned(o.Config.TempLocation)
	runner, err := runners.New(o.Config)
	if err == nil && runner.Warning != "" {
		o.Progress.Warn(runner.Warning)
	}
	return Driver{Options: o, Runner: runner}, fault.Input(err)
}

// Local returns a driver whose jobs run in this process, and say nothing.
func (d Driver) Local() Driver {
	d.Config, d.Progress = runners.Config{}, silence{}
	d.Runner, _ = runners.New(d.Config) // The default has no flags to be wrong.
	return d
}

// Reach returns a folder's path as the workers are to use it.
func (d Driver) Reach(folder string) (run.Folder, error) {
	switch err := store.Check(folder); {
	case err != nil:
		return "", err
	case d.Runner.Cloud && strings.HasPrefix(folder, "s3://"):
		return "", fault.Inputf("the workers of %s have no credentials for %s\nUse a folder on gs://.", d.Runner.Name, folder)
	case store.IsRemote(folder) || !d.Runner.Remote:
		return run.Folder(folder), nil
	case d.Runner.Cloud:
		return "", fault.Inputf("the workers of %s cannot see %s\nUse a folder on gs://.", d.Runner.Name, folder)
	}
	path, err := filepath.Abs(folder)
	return run.Folder(path), err
}
