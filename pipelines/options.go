// Package pipelines holds condp's commands. Each checks its input, opens a run,
// and submits the Beam jobs whose results that run still lacks.
//
// Call runners.Init before any of them. Errors that are the user's satisfy fault.IsInput.
package pipelines

import (
	"condp/pipelines/internal/driver"
	"condp/runners"
)

// DefaultShards is fixed, as the number of shards changes the result.
const DefaultShards = 4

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

func newDriver(o Options) (driver.Driver, error) {
	return driver.New(driver.Options{Out: o.Out, Config: o.Runner, Seed: o.Seed, Shards: o.Shards, Overwrite: o.Overwrite, Progress: o.Progress})
}
