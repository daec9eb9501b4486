package stages

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"maps"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"condp/internal/checkpoint"
	"condp/internal/predict"
	"condp/model"
	"condp/model/catalog"
	"condp/model/train"
	"condp/schemas/fault"
	"condp/schemas/run"
	"condp/schemas/table"
)

const keptRuns = "../../../cmd/condp/testdata/kept"

func eachKeptCheckpoint(t *testing.T, test func(path string)) {
	t.Helper()
	found := 0
	err := filepath.WalkDir(keptRuns, func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".ckpt" {
			found++
			test(path)
		}
		return err
	})
	if err != nil || found == 0 {
		t.Fatalf("%d checkpoints are kept: %v", found, err)
	}
}

// A field whose tag was changed would otherwise be read as zero.
func TestEveryFieldOfAKeptHeaderIsRead(t *testing.T) {
	eachKeptCheckpoint(t, func(path string) {
		var parts [5]json.RawMessage
		header := checkpoint.Header{Settings: &parts[0], Summary: &parts[1], Description: &parts[2], Blocks: &parts[3], Progress: &parts[4]}
		if _, _, err := checkpoint.Read(t.Context(), path, header); err != nil {
			t.Fatal(err)
		}
		var trained model.Trained
		for i, into := range []any{&trained.Settings, &trained.Summary, &trained.Description, new([]model.Block), new(train.Progress)} {
			decoder := json.NewDecoder(bytes.NewReader(parts[i]))
			decoder.DisallowUnknownFields()
			if err := decoder.Decode(into); err != nil && parts[i] != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	})
}

func TestKeptCheckpointsTellTheirCandidates(t *testing.T) {
	parts, err := filepath.Glob(keptRuns + "/*/kinds/*/candidates/*.parquet")
	if err != nil || len(parts) == 0 {
		t.Fatalf("no candidates are kept: %v", err)
	}
	for _, part := range parts {
		want, err := table.Read[table.Candidate](t.Context(), part)
		if err != nil {
			t.Fatal(err)
		}
		m, err := predict.Load(t.Context(), run.Folder(filepath.Join(part, "../..")).Checkpoint("condp"))
		if err != nil {
			t.Fatal(err)
		}
		again := Training{Run: run.Folder(t.TempDir()), Cell: want[0].Cell, Settings: model.Settings{Name: "condp"}}
		if err := again.writeCandidates(t.Context(), m); err != nil {
			t.Fatal(err)
		}
		if got, err := table.Read[table.Candidate](t.Context(), again.Run.Paths().Candidates.PartOf("condp", 0)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s holds %+v, and its checkpoint %+v: %v", part, want, got, err)
		}
	}
}

func TestBadArraysAreRefusedByName(t *testing.T) {
	spoilers := map[string]func(a model.Array) model.Array{
		"empty": func(model.Array) model.Array { return model.Array{} },
		"short": func(a model.Array) model.Array {
			return model.Array{Rows: a.Rows, Cols: a.Cols, Float32: a.Float32[:len(a.Float32)/2], Float64: a.Float64[:len(a.Float64)/2]}
		},
		"of the other precision": func(a model.Array) model.Array {
			return model.Array{Rows: a.Rows, Cols: a.Cols, Float32: make([]float32, len(a.Float64)), Float64: make([]float64, len(a.Float32))}
		},
	}
	eachKeptCheckpoint(t, func(path string) {
		whole, _, _, err := predict.Read(t.Context(), path)
		if err != nil {
			t.Fatal(err)
		}
		for name, array := range whole.Arrays {
			for how, spoil := range spoilers {
				spoilt := whole
				spoilt.Arrays = maps.Clone(whole.Arrays)
				spoilt.Arrays[name] = spoil(array)
				if _, err := catalog.Load(spoilt); err == nil || !strings.Contains(err.Error(), name) {
					t.Errorf("%s, with %s %s, gave %v", path, name, how, err)
				}
			}
		}
	})
}

func TestRoundOfOtherCandidatesIsRefused(t *testing.T) {
	dosed := model.Trajectory{Times: []float64{0, 1, 2}, Values: []float64{4, 2, 1}, DoseTimes: []float64{0}, Doses: []float64{1}}
	withEffort := func(effort float64) blueprint {
		b, err := newBlueprint(model.Settings{Name: "condp", Effort: effort}, model.Summarise(model.Shape{Channels: 1}, []model.Trajectory{dosed}))
		if err != nil {
			t.Fatal(err)
		}
		return b
	}
	path, fewer := filepath.Join(t.TempDir(), "round.ckpt"), withEffort(0.9)
	if err := fewer.writeState(t.Context(), path, train.Start(fewer.model, 0)); err != nil {
		t.Fatal(err)
	}
	if _, err := fewer.readState(t.Context(), path); err != nil {
		t.Error(err)
	}
	if _, err := withEffort(1).readState(t.Context(), path); !fault.IsInput(err) {
		t.Errorf("a model with one more candidate gave %v", err)
	}
}
