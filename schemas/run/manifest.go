package run

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"runtime/debug"

	"condp/internal/checksum"
	"condp/internal/store"
	"condp/internal/version"
	"condp/schemas/fault"
	"condp/schemas/input"
	"condp/schemas/spec"
)

const program = "condp"

// ErrNoManifest means that a folder has no manifest of ours.
var ErrNoManifest = errors.New("no condp manifest")

// The states of a manifest, in the order in which a run passes through them.
const (
	Clearing = "clearing" // its files are being deleted, to make room for another run
	Running  = "running"
	Finished = "finished"
)

// A Manifest says how a run was made, and how far it has come.
type Manifest struct {
	Program string `json:"program"`
	Format  int    `json:"format"`
	Name    string `json:"name"` // the run key of its tables
	State   string `json:"state"`
	Recipe
	Inputs []input.Hash `json:"inputs,omitempty"`
	// Paths and Flags are the arguments with which 'condp fit' reads the data of this run. Older runs lack them.
	Paths []string `json:"paths,omitempty"`
	Flags []string `json:"flags,omitempty"`
	Codes []Bucket `json:"codes,omitempty"` // of a run on the user's data: one for each part of the codes table
	Cells []Cell   `json:"cells,omitempty"` // of a simulated run: all that have been asked for
	// Discoveries holds those of the cells whose equations were judged.
	Discoveries []Discovery `json:"discoveries,omitempty"`
	Build       Build       `json:"build"`
	// Files ties the run together. It has the seal of each part and checkpoint, by its folder within
	// the run and then by its name. It lacks a folder that is empty, or that a command is changing.
	Files map[string]map[string]string `json:"files,omitempty"`
}

// A Recipe is all that decides the results of a run's cells. Only the same recipe resumes a run.
type Recipe struct {
	Command string               `json:"command"`
	Seed    int64                `json:"seed"`
	Shards  int                  `json:"shards,omitempty"`
	Spec    *spec.Spec           `json:"spec,omitempty"`   // of a simulated run
	Sweeps  map[string]spec.Spec `json:"sweeps,omitempty"` // of a study file, in place of Spec
	Study   bool                 `json:"study,omitempty"`  // the datasets have names, and lie a level down
	Model   *spec.Model          `json:"model,omitempty"`  // of a run on the user's data
	Base    string               `json:"base,omitempty"`   // the SHA-256 of the checkpoint that was adapted
	Mapping input.Mapping        `json:"mapping,omitzero"`
	Data    *Data                `json:"data,omitempty"`

	Validation *Validation `json:"validation,omitempty"`
	Update     *Update     `json:"update,omitempty"`
}

// An Update says what a run has gone on from.
type Update struct {
	From    string `json:"from"` // a digest of the codes and the states
	Rebuild bool   `json:"rebuild,omitempty"`
}

// A Validation says what was withheld from its models. With none of Given, GivenUntil and
// Horizon, a held-out trajectory was shown its first few points.
type Validation struct {
	Folds      int      `json:"folds"`
	Given      *int     `json:"given,omitempty"` // how many of its measured times
	GivenUntil *float64 `json:"given_until,omitempty"`
	// TrainUntil is set if the environments share a clock. No fold then learns from anything later.
	TrainUntil *float64 `json:"train_until,omitempty"`
	Level      float64  `json:"level"`

	// In a backtest, each fold learns from all the environments up to one of the Origins, and forecasts Horizon steps on.
	Horizon int       `json:"horizon,omitempty"`
	Step    float64   `json:"step,omitempty"` // a typical one, if they are months
	Origins []float64 `json:"origins,omitempty"`
	FromEnd bool      `json:"from_end,omitempty"` // the origins count from each trajectory's last measurement
	Planned bool      `json:"planned,omitempty"`  // the forecasts were given the doses and inputs of their horizons
}

// Data identifies the user's rows, whatever their order and their files' format.
type Data struct {
	Rows   int64  `json:"rows"`
	Digest string `json:"digest"`
}

// A Bucket gives the least and the greatest name among a part's environments.
type Bucket struct {
	First string `json:"first"`
	Last  string `json:"last"`
}

// Build identifies the program that started a run.
type Build struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// release is the version that scripts/release gives the linker.
var release string

// ThisBuild describes the running program.
func ThisBuild() Build {
	b := Build{Version: release, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		b.Version = info.Main.Version
	}
	return b
}

// Write stores m in a run's folder, in the current format.
func (m Manifest) Write(ctx context.Context, folder string) error {
	m.Program, m.Format = program, version.Manifest
	compact, err := json.Marshal(struct {
		Manifest
		Checksum string `json:"checksum"` // of the compact form, so that spaces and line endings may change
	}{m, checksum.Blank})
	if err != nil {
		return err
	}
	if err := checksum.Fill(compact); err != nil {
		return err
	}
	return store.WriteJSON(ctx, Folder(folder).Paths().Manifest, json.RawMessage(compact))
}

// ReadManifest returns a folder's manifest, or [ErrNoManifest].
func ReadManifest(ctx context.Context, folder string) (Manifest, error) {
	path := Folder(folder).Paths().Manifest
	content, err := store.Read(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return Manifest{}, ErrNoManifest
	} else if store.IsInFile(err) {
		return Manifest{}, fault.Inputf("%s is a file, or lies in one, and a run is a folder", folder)
	} else if err != nil && store.IsRemote(path) {
		return Manifest{}, err
	} else if err != nil {
		return Manifest{}, fault.Input(err)
	}
	var compact bytes.Buffer
	if json.Compact(&compact, content) != nil {
		return Manifest{}, store.Damaged(path, errors.New("it is not JSON"))
	}
	// Decoding goes on past a field of the wrong type, so the program and the
	// format are known even when the rest is not understood.
	var m Manifest
	err = json.Unmarshal(content, &m)
	if m.Program != program {
		return Manifest{}, ErrNoManifest
	}
	if newer := version.Check(m.Format, version.Manifest); newer != nil {
		return Manifest{}, fault.Inputf("%s %w", path, newer)
	}
	err = cmp.Or(checksum.Verify(bytes.NewReader(compact.Bytes()), int64(compact.Len())), err)
	switch {
	case err != nil:
		return Manifest{}, store.Damaged(path, err)
	case m.State != Clearing && m.State != Running && m.State != Finished:
		return Manifest{}, store.Damaged(path, fmt.Errorf("its state is %q", m.State))
	case m.Spec == nil && m.Model == nil && m.Sweeps == nil:
		return Manifest{}, store.Damaged(path, errors.New("it has neither a spec nor a model"))
	}
	return m, nil
}
