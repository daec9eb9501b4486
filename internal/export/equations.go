package export

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"condp/internal/language"
)

// writeEquations declares each parameter with its fitted value, from which another fit then starts.
func writeEquations(b *bytes.Buffer, m Model) error {
	f := m.Members[0]
	system := *f.Equations
	system.Parameters = slices.Clone(system.Parameters)
	for k := range system.Parameters {
		system.Parameters[k].Start = m.Default.Values[0][k]
	}
	for _, text := range slices.Concat([]string{m.Title, "The parameters have the values of " + m.Default.whose() + "."}, m.notes()) {
		fmt.Fprintln(b, "#", strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }), " "))
	}
	b.WriteString(system.String())
	// A law that was found has the names of columns, and not every one of those can be spelt in equations.
	read, err := language.Parse(b.String())
	if err == nil {
		_, err = read.Bind(f.Columns)
	}
	if err != nil {
		return fmt.Errorf("these equations could not be read back: %w\nExport them as .py or .xml", err)
	}
	return nil
}
