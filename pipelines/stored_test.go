package pipelines_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"condp/internal/partfile"
	"condp/internal/specfile"
	"condp/internal/store"
	"condp/pipelines"
	"condp/schemas/run"
	"condp/schemas/spec"
)

// A setting that is added to condp changes the digest in every name that it gives.
func TestAStudyKnowsItsCellsByTheirSettingsAndNotTheirNames(t *testing.T) {
	o, one := options(t, "direct"), pipelines.Selection{Seeds: 1}
	study(t, smallSpec(t), one, o)
	m, err := run.ReadManifest(t.Context(), o.Out)
	check(t, err)
	c := &m.Cells[0]
	names := strings.NewReplacer(c.ID, "older-cell", c.Dataset, "older-data", c.Checkpoint, "older-model")
	for path, content := range files(t, o.Out, nil) {
		check(t, os.Remove(filepath.Join(o.Out, path)))
		check(t, store.WriteBytes(t.Context(), filepath.Join(o.Out, names.Replace(path)), content))
	}
	c.ID, c.Dataset, c.Checkpoint, m.Files = "older-cell", "older-data", "older-model", nil
	check(t, m.Write(t.Context(), o.Out))

	outcome, err := pipelines.Run(t.Context(), specfile.Alone(smallSpec(t)), one, o)
	check(t, err)
	if !outcome.Unchanged {
		t.Error("the cell was done again")
	}
	study(t, smallSpec(t), pipelines.Selection{Seeds: 1, Models: []string{"gru"}}, o)
	m, err = run.ReadManifest(t.Context(), o.Out)
	check(t, err)
	if len(m.Cells) != 2 || m.Cells[1].Dataset != "older-data" {
		t.Errorf("another model does not share the dataset: %+v", m.Cells)
	}
}

func TestADiscoveryThatWasKilledBeforeItTidiedCanBeReplaced(t *testing.T) {
	o := options(t, "direct")
	dir := runSmall(t, o)
	quick := func(d *spec.Discovery) { d.Methods = []string{spec.STLSQ} }
	scratch, left := filepath.Join(o.Out, "_scratch"), filepath.Join(t.TempDir(), "left")
	o.Overwrite, o.Progress = true, atStep{"discovering", 1, func() { check(t, os.CopyFS(left, os.DirFS(scratch))) }}
	_, err := pipelines.Discover(t.Context(), quick, o)
	check(t, err)
	check(t, os.CopyFS(scratch, os.DirFS(left)))

	o.Progress = nil
	_, err = pipelines.Discover(t.Context(), quick, o)
	check(t, err)
	if rows, err := partfile.Count(t.Context(), string(dir.Paths().Coefficients)); rows == 0 {
		t.Errorf("the coefficients are gone: %v", err)
	}
}

// unlist lets a test change a run's files by hand.
func unlist(t *testing.T, dir string) {
	t.Helper()
	m, err := run.ReadManifest(t.Context(), dir)
	check(t, err)
	m.Files = nil
	check(t, m.Write(t.Context(), dir))
}

// atStep calls do when a step has come so far.
type atStep struct {
	step     string
	fraction float64
	do       func()
}

func (atStep) Note(string) {}
func (atStep) Warn(string) {}

func (a atStep) Advance(step, _ string, fraction float64) {
	if step == a.step && fraction == a.fraction {
		a.do()
	}
}
