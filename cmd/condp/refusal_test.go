package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"condp/schemas/run"
)

// A storedFile is one kind of file among the kept runs.
type storedFile struct {
	pattern string // the first match is changed
	command string // one that reads it
	newer   func(string) string
	summed  bool // it has a checksum
}

// replacing returns a function that replaces each match of a pattern.
func replacing(pattern, with string) func(string) string {
	return func(content string) string { return regexp.MustCompile(pattern).ReplaceAllString(content, with) }
}

// newerParquet also takes the checksum out, which its change would spoil.
func newerParquet(content string) string {
	return replacing(`(condp\.format\x18\x01)\d`, "${1}9")(strings.ReplaceAll(content, "condp-crc32c:", "condp-future:"))
}

var storedFiles = []storedFile{
	{"mixed/manifest.json", "forecast mixed mixed.csv --out got.csv", replacing(`"format": \d`, `"format": 9`), true},
	{"neural/manifest.json", "report neural", replacing(`"format": \d`, `"format": 9`), true},
	{"neural/checkpoints/*", "forecast neural neural.csv --out got.csv", replacing(`^CONDPCKP.`, "CONDPCKP\x09"), true},
	{"mixed/checkpoints/*", "adapt mixed mixed.csv --out adapted", replacing(`^CONDPCKP.`, "CONDPCKP\x09"), true},
	{"mixed/codes/*.parquet", "forecast mixed mixed.csv --out got.csv", newerParquet, true},
	{"mixed/hindcasts/*.parquet", "report mixed", newerParquet, true},
	{"neural/mse/*.parquet", "report neural", newerParquet, true},
	{"mixed/measurements/*.parquet", "discover mixed --overwrite", newerParquet, true},
	{"neural/dataset/train/*.parquet", "fit neural/dataset/train --out fitted", newerParquet, true},
	{"neural/dataset/targets/*.parquet", "score neural perfect.csv --model perfect", newerParquet, true},
	{"neural/dataset-arrow/tune/*.arrow", "inspect neural/dataset-arrow/tune", replacing(`(\x01\x00\x00\x00)\d\x00`, "${1}9\x00"), false},
	{"spec.toml", "simulate spec.toml --out simulated", replacing(`format = \d`, "format = 9\nnovelty = true"), false},
	{"washout.txt", "fit tanks.csv " + tanks + " --equations washout.txt --out fitted", replacing(`format \d`, "format 9"), false},
}

// wantRefusedAfter changes a file, and requires its command to refuse it by name, for a reason.
func (w workspace) wantRefusedAfter(f storedFile, change func(string) string, reason string) {
	w.Helper()
	w.must(os.RemoveAll(filepath.Join(w.folder, "kinds"))) // which no case reads, and which would be copied for each
	own := workspace{w.T, w.TempDir()}
	w.must(os.CopyFS(own.folder, os.DirFS(w.folder)))
	name := w.glob(f.pattern)[0]
	own.write(name, change(w.read(name)))
	own.wantRefused(f.command, name, reason)
}

func (w workspace) wantRefused(command, name, reason string) {
	w.Helper()
	_, stderr, code := w.try(command)
	_, message, _ := strings.Cut(filepath.ToSlash(stderr), "condp: ")
	if code != 2 || !strings.Contains(message, name) || !strings.Contains(message, reason) || strings.Count(message, "\n") > 8 {
		w.Errorf("condp %s: want exit code 2, %s and %q, but got %d:\n%s", command, name, reason, code, stderr)
	}
}

// unlist leaves runs without their lists of files, as the first release wrote them.
func (w workspace) unlist(runs ...string) {
	w.Helper()
	for _, name := range runs {
		folder := filepath.Join(w.folder, name)
		m, err := run.ReadManifest(w.Context(), folder)
		w.must(err)
		m.Files = nil
		w.must(m.Write(w.Context(), folder))
	}
}

func TestNewerFilesAreRefusedByName(t *testing.T) {
	eachKept(t, func(w workspace) {
		w.unlist("mixed", "neural") // as a newer run's list would agree with its files
		for _, f := range storedFiles {
			w.wantRefusedAfter(f, f.newer, "format 9")
		}
	})
}

func TestDamagedFilesAreRefusedByName(t *testing.T) {
	halved := func(content string) string { return content[:len(content)/2] }
	zeroed := func(content string) string { return halved(content) + strings.Repeat("\x00", len(content)/2) } // as by a power cut
	flipped := func(content string) string {
		changed := []byte(content)
		changed[len(changed)/3] ^= 4
		return string(changed)
	}
	eachKept(t, func(w workspace) {
		for _, f := range storedFiles {
			w.wantRefusedAfter(f, zeroed, "")
			if f.summed {
				w.wantRefusedAfter(f, halved, "")
				w.wantRefusedAfter(f, flipped, "damaged")
			}
		}
	})
}

func TestMissingFilesAreNamed(t *testing.T) {
	eachKept(t, func(w workspace) {
		for run, pattern := range map[string]string{"neural": "checkpoints/*", "mixed": "codes/*.parquet"} {
			name := w.glob(run + "/" + pattern)[0]
			w.must(os.Remove(filepath.Join(w.folder, name)))
			w.wantRefused("forecast "+run+" "+run+".csv --out got.csv", name, "")
		}
		name := w.glob("equations/measurements/*.parquet")[0]
		w.must(os.Remove(filepath.Join(w.folder, name)))
		w.wantRefused("discover equations --overwrite", name, "")
	})
}

func TestAnotherRunsModelIsRefusedWithNoListOfFiles(t *testing.T) {
	w := workspace{t, t.TempDir()}
	w.must(os.CopyFS(w.folder, os.DirFS("testdata/kept/v1")))
	w.condp("adapt kinds/bistable kinds/bistable.csv --out adapted")
	w.unlist("adapted")
	w.condp("forecast adapted kinds/bistable.csv --out got.csv")
	for _, c := range []struct{ run, other, command, reason string }{
		{"neural", "mixed", "forecast neural neural.csv --out got.csv", "channels"},
		{"neural", "mixed", "run spec.toml --out neural", "channels"},
		{"mixed", "kinds/forced", "fit tanks.csv " + tanks + " --set model.effort=0.4 --out mixed", "doses"},
		{"mixed", "equations", "adapt mixed mixed.csv --out again", "model"},
		{"kinds/drifting", "kinds/growing", "forecast kinds/drifting kinds/drifting.csv --out got.csv", "inputs"},
		{"kinds/forced", "kinds/bistable", "forecast kinds/forced kinds/forced.csv --out got.csv", "training"},
		{"adapted", "kinds/forced", "forecast adapted kinds/bistable.csv --out got.csv", "not the model that was adapted"},
	} {
		name := w.glob(c.run + "/checkpoints/*")[0]
		own := w.read(name)
		w.write(name, w.read(w.glob(c.other + "/checkpoints/*")[0]))
		w.wantRefused(c.command, name, c.reason)
		w.write(name, own)
	}
}

func TestAForecastOfTooManyRowsIsRefusedBeforeItStarts(t *testing.T) {
	w := workspace{t, t.TempDir()}
	w.must(os.CopyFS(filepath.Join(w.folder, "run"), os.DirFS("testdata/kept/v1/models/node")))
	var rows strings.Builder
	for env := range 300 {
		fmt.Fprintf(&rows, "%d,0,1,0.5\n", env)
	}
	w.write("many.csv", "env,time,x,v\n"+rows.String())
	// Each environment gains two million times of two channels, which is within its own limit.
	w.wantRefused("forecast run many.csv --until 2e6 --step 1 --out got.csv", "1.2e+09 rows", "at most 1e+09")
}
