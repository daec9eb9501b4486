package stages

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"io"

	"condp/internal/store"
	"condp/model"
	"condp/model/discovery"
	"condp/schemas/dataset"
	"condp/schemas/fault"
	"condp/schemas/run"
	"condp/schemas/spec"
)

// A Discovery describes the search for one cell's equations.
type Discovery struct {
	Cell     Cell
	Known    model.Equations
	Settings spec.Discovery
	Seed     uint64
	Parts    Span
	Name     string // of its scratch folder, which other settings do not share
	Learnt
}

// layout returns that of the data.
func (d Discovery) layout() dataset.Layout { return d.source(d.Parts.From).Layout }

// Judged reports whether the equations are to be simulated. Those of a field cannot be.
func (d Discovery) Judged() bool { return len(d.Settings.Methods) > 0 && !d.layout().Grid.IsField() }

// Check finds the user's mistakes in the settings. It returns how many genetic searches there will be.
func (d Discovery) Check() (islands int, err error) {
	if d.layout().Grid.IsField() {
		_, _, err := d.fieldRegression()
		return 0, err
	}
	search, err := d.search()
	if err != nil || !d.Settings.Uses(spec.Genetic) {
		return 0, err
	}
	return len(search.Parts()) * discovery.Islands, nil
}

func (d Discovery) search() (*discovery.Search, error) {
	s := d.Settings
	search, err := discovery.New(discovery.Settings{Known: d.Known, Degree: s.Degree, Threshold: s.Threshold, Add: s.Add, Forbid: s.Forbid, Effort: s.Effort})
	return search, fault.Input(err)
}

func (d Discovery) scratch(name string) string { return string(scratch(d.Cell.Run, d.Name, name)) }

// Sample returns the path of the file that [SampleEnvironments] writes.
func (d Discovery) Sample() string { return d.scratch("sample.gob") }

// Island returns the path of a file that [Evolve] writes.
func (d Discovery) Island(i int) string { return d.scratch(fmt.Sprintf("island-%05d.gob", i)) }

// Choice returns the path of the last file that [Choose] writes.
func (d Discovery) Choice() string { return d.scratch("choice.gob") }

// Explained returns the path of the last file that [Explain] writes for a part.
func (d Discovery) Explained(part int) string {
	if !d.Judged() {
		return d.Cell.coefficients(part)
	}
	return d.scratch(fmt.Sprintf("explained-%05d.gob", part))
}

// Related returns the path of the file that [Relate] writes.
func (d Discovery) Related() string { return d.Cell.Run.Paths().Trends.PartOf(d.Cell.Keys.ID, 0) }

// Refit returns the refitted equations as a model of their own, whose files are scratch.
func (d Discovery) Refit() Cell {
	keys := d.Cell.Keys
	keys.Model, keys.ID = keys.Model+run.Refitted, keys.ID+run.Refitted
	folder := run.Folder(d.scratch("refit"))
	return Cell{Run: folder, Keys: keys, Trained: folder.Checkpoint("refit")}
}

// Equations returns the text of the refitted equations once they are chosen, or "" if there are none.
func (d Discovery) Equations(ctx context.Context) (string, error) {
	c, err := readNote[choice](ctx, d.Choice())
	if err != nil || c.Refit == nil {
		return "", err
	}
	return c.Refit.Text, nil
}

// writeNote stores what one stage leaves for the next. Unlike JSON, gob can hold NaN.
func writeNote(ctx context.Context, path string, value any) error {
	return store.Write(ctx, path, func(w io.Writer) error { return gob.NewEncoder(w).Encode(value) })
}

func readNote[T any](ctx context.Context, path string) (value T, err error) {
	content, err := store.Read(ctx, path)
	if err == nil {
		if err = gob.NewDecoder(bytes.NewReader(content)).Decode(&value); err != nil {
			err = store.Damaged(path, err)
		}
	}
	return value, err
}
