// Package runs reads a run: where its cells keep their files, whether those are whole, and what its model knows.
package runs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"condp/internal/experiment"
	"condp/internal/inventory"
	"condp/schemas/fault"
	"condp/schemas/run"
	"condp/schemas/table"
)

// A Run is a folder, and its manifest as that was last read or written.
type Run struct {
	Folder   run.Folder
	Manifest run.Manifest
}

// Open returns a run that a command has finished.
func Open(ctx context.Context, folder string) (Run, error) {
	m, err := run.ReadManifest(ctx, folder)
	switch {
	case errors.Is(err, run.ErrNoManifest):
		err = fault.Inputf("%s is not a condp run\nGive the folder that 'condp fit', 'adapt', 'update' or 'run' wrote.", folder)
	case err != nil:
	case m.State == run.Clearing:
		err = fault.Inputf("%s is being replaced by another run\nWait for the command that is doing so, or repeat it.", folder)
	case m.State != run.Finished:
		err = fault.Inputf("%s is not finished\nRepeat its 'condp %s' command to finish it.", folder, m.Command)
	}
	return Run{run.Folder(folder), m}, err
}

// Inventory tells the run's own files from others.
func (r *Run) Inventory() inventory.Inventory { return inventory.Of(r.Folder, r.Manifest) }

// Check refuses a finished run if some of its folders are not as it left them.
func (r *Run) Check(ctx context.Context, folders ...string) error {
	return r.UnlessReplaced(ctx, r.Inventory().Check(ctx, folders...))
}

// UnlessReplaced returns the error of reading a finished run, unless its models have been replaced meanwhile.
// Then neither that error nor what was read counts. A replacement changes the manifest before all else.
func (r *Run) UnlessReplaced(ctx context.Context, err error) error {
	now, unread := run.ReadManifest(ctx, string(r.Folder))
	if unread != nil {
		return cmp.Or(err, unread)
	}
	models := path.Base(r.Folder.Paths().Checkpoints)
	listed, was := now.Files[models], r.Manifest.Files[models]
	if now.State != run.Finished || Digest(now.Recipe, now.Build) != Digest(r.Manifest.Recipe, r.Manifest.Build) || was != nil && !maps.Equal(listed, was) {
		return fault.Inputf("another command changed %s while this one was reading it\nRepeat this one when that has finished.", r.Folder)
	}
	return err
}

// MeasuredCell returns the one cell of a run on the user's data.
func (r *Run) MeasuredCell() Fitted {
	m, name := r.Manifest, r.Manifest.Model.Name
	return Fitted{Run: r.Folder, Keys: table.Cell{Run: m.Name, Model: name, Seed: m.Seed, ID: name}, Trained: r.Folder.Checkpoint(name), Zone: m.Mapping.Calendar.Zone}
}

// A Simulated cell is one model on one simulated dataset, with the places of their files.
type Simulated struct {
	run.Cell
	Experiment experiment.Experiment
	Results    Fitted
}

// SimulatedCell finds the places of a cell's files.
func (r *Run) SimulatedCell(c run.Cell) (Simulated, error) {
	s := c.Spec
	e, err := experiment.New(r.Folder.Dataset(c.Dataset), s, uint64(c.Seed))
	keys := table.Cell{
		Run: r.Manifest.Name, System: &s.System, Model: s.Model.Name,
		TrainRatio: &s.Mask.TrainRatio, TestRatio: &s.Mask.TestRatio, Seed: c.Seed, ID: c.ID,
	}
	return Simulated{c, e, Fitted{Run: r.Folder, Keys: keys, Trained: r.Folder.Checkpoint(c.Checkpoint)}}, err
}

// TrainedCells returns the cells that have a model.
func (r *Run) TrainedCells() []run.Cell {
	return slices.DeleteFunc(slices.Clone(r.Manifest.Cells), func(c run.Cell) bool { return !c.Done || c.Checkpoint == "" })
}

// Recorded returns the manifest's record of a cell's discovery, or nil.
func (r *Run) Recorded(cell string) *run.Discovery {
	if i := slices.IndexFunc(r.Manifest.Discoveries, func(d run.Discovery) bool { return d.Cell == cell }); i >= 0 {
		return &r.Manifest.Discoveries[i]
	}
	return nil
}

// Knowledge returns a digest of the run's codes and states.
func (r *Run) Knowledge() string {
	p := r.Folder.Paths()
	return Digest(r.Manifest.Files[path.Base(string(p.Codes))], r.Manifest.Files[path.Base(string(p.States))])
}

// Digest is for naming, and for comparing within one build. A stored one is never compared with a new one.
func Digest(values ...any) string {
	text, _ := json.Marshal(values) // only a number that is not finite fails, and the checks refuse those
	return fmt.Sprintf("%.5x", sha256.Sum256(text))
}
