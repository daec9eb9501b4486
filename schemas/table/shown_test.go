package table_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A line of columns.txt is a table that a release's docs showed, and then each column with its type.
func TestShownColumnsRemain(t *testing.T) {
	current := map[[2]string]bool{}
	for _, s := range schemas(t) {
		for _, f := range s.schema.Fields() {
			current[[2]string{s.name, f.Name() + " " + typeOf(f)}] = true
		}
	}
	lists, err := filepath.Glob("../../cmd/condp/testdata/shown/*/columns.txt")
	if err != nil || len(lists) == 0 {
		t.Fatalf("no columns are listed: %v", err)
	}
	for _, list := range lists {
		content, err := os.ReadFile(list)
		check(t, err)
		for line := range strings.Lines(string(content)) {
			name, columns, _ := strings.Cut(strings.TrimSpace(line), ": ")
			for column := range strings.SplitSeq(columns, ", ") {
				if !current[[2]string{name, column}] {
					t.Errorf("%s has lost its column %s, which %s holds", name, column, list)
				}
			}
		}
	}
}
