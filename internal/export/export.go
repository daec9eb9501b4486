// Package export writes a model's [dynamics.Field] for other programs: as a Python module, as SBML, or as a file of
// equations. A user's names stay text in each: they are quoted, and only a cleaned one becomes an identifier.
package export

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"

	"condp/internal/dynamics"
)

// A Model is all that a file holds.
type Model struct {
	Title   string
	Notes   []string          // sentences about all the members
	Members []*dynamics.Field // several of a blend, the greatest share first
	Inputs  []float64         // a usual value of each
	// Default is the typical environment, or the one that was asked for. Only Python has the Environments too.
	Default      Environment
	Environments []Environment
}

// An Environment is what sets one apart, in the user's units.
type Environment struct {
	Name       string // empty for the typical one
	Covariates []float64
	Origin     float64     // the time at which its first trajectory starts
	First      []float64   // each channel's first value there
	Values     [][]float64 // of each member, as [dynamics.Field.Values] gives them
}

// whose names the owner of some values, for a sentence.
func (e Environment) whose() string {
	if e.Name == "" {
		return "the typical environment"
	}
	return fmt.Sprintf("the environment %q", e.Name)
}

// notes returns the model's and the members', each once.
func (m Model) notes() []string {
	notes := slices.Clone(m.Notes)
	for _, f := range m.Members {
		notes = lo.Union(notes, f.Notes)
	}
	return notes
}

// A Format is a kind of file.
type Format struct {
	Extension string
	// OnlyEquations is true if it cannot hold a network, a library of terms or a blend.
	OnlyEquations bool

	write   func(*bytes.Buffer, Model) error
	comment string // a line of it, with a verb for the text
}

// Formats are those that can be written.
var Formats = []Format{
	{".py", false, writePython, "# %s\n"},
	{".xml", true, writeSBML, "<!-- %s -->\n"},
	{".txt", true, writeEquations, "# %s\n"},
}

// FormatOf returns the one that a file's extension asks for.
func FormatOf(file string) (Format, bool) {
	i := slices.IndexFunc(Formats, func(f Format) bool { return strings.EqualFold(f.Extension, path.Ext(file)) })
	return Formats[max(i, 0)], i >= 0
}

// Holds reports whether the format has a place for some members.
func (f Format) Holds(members []*dynamics.Field) bool {
	return len(members) > 0 && (!f.OnlyEquations || len(members) == 1 && members[0].Equations != nil)
}

// Content returns the file of a model that the format holds.
func (f Format) Content(m Model) ([]byte, error) {
	var b bytes.Buffer
	if err := f.write(&b, m); err != nil {
		return nil, err
	}
	return append(b.Bytes(), f.seal(b.Bytes())...), nil
}

// seal returns a file's last line. Users edit such files, and one that they have is theirs.
func (f Format) seal(content []byte) []byte {
	sum := sha256.Sum256(content)
	return fmt.Appendf(nil, f.comment, fmt.Sprintf("Written by condp export, which replaces this file only while it is unchanged (%x).", sum[:4]))
}

// Wrote reports whether a file is just as [Format.Content] returned it.
func (f Format) Wrote(content []byte) bool {
	end := len(content) - len(f.seal(nil))
	return end >= 0 && bytes.Equal(content[end:], f.seal(content[:end]))
}
