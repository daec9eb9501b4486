package run_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"condp/schemas/fault"
	"condp/schemas/input"
	"condp/schemas/run"
	"condp/schemas/spec"
)

// stored returns a manifest as it reads back, its text, and a function that reads another text in its place.
func stored(t *testing.T) (run.Manifest, []byte, func([]byte) (run.Manifest, error)) {
	t.Helper()
	folder := t.TempDir()
	path := filepath.Join(folder, "manifest.json")
	m := run.Manifest{Program: "condp", Format: 1, Name: "<ponds> \u2028 é", State: run.Finished}
	m.Model, m.Mapping = &spec.Model{Name: "condp"}, input.Mapping{States: []string{"algae"}, Log: []string{"algae"}}
	if err := m.Write(t.Context(), folder); err != nil {
		t.Fatal(err)
	}
	whole, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return m, whole, func(content []byte) (run.Manifest, error) {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return run.ReadManifest(t.Context(), folder)
	}
}

func TestNoDamageIsReadAsOtherSettings(t *testing.T) {
	want, whole, read := stored(t)
	for i := range whole {
		flipped := slices.Clone(whole)
		flipped[i] ^= 1
		for _, content := range [][]byte{whole[:i], flipped} {
			if got, err := read(content); !fault.IsInput(err) && !errors.Is(err, run.ErrNoManifest) && !reflect.DeepEqual(got, want) {
				t.Errorf("damage at byte %d gave %+v, %v", i, got, err)
			}
		}
	}
}

func TestLineEndingsMayChangeAndTheChecksumMayGo(t *testing.T) {
	want, whole, read := stored(t)
	if got, err := read(bytes.ReplaceAll(whole, []byte("\n"), []byte("\r\n"))); !reflect.DeepEqual(got, want) {
		t.Errorf("with other line endings: %+v, %v", got, err)
	}
	edited := bytes.Replace(whole, []byte("ponds"), []byte("lakes"), 1)
	if _, err := read(edited); !fault.IsInput(err) {
		t.Errorf("edited: %v", err)
	}
	if got, err := read(regexp.MustCompile(`condp-crc32c:\w+`).ReplaceAll(edited, nil)); err != nil || got.Name == want.Name {
		t.Errorf("edited, with an empty checksum: %+v, %v", got, err)
	}
}
