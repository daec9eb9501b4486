package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// mayImport lists, for each area, the others that it may use.
var mayImport = map[string][]string{
	"cmd":        {"pipelines", "transforms", "model", "numerics", "schemas", "runners", "internal"},
	"pipelines":  {"transforms", "model", "numerics", "schemas", "runners", "internal"},
	"transforms": {"model", "numerics", "schemas", "internal"},
	"model":      {"numerics", "internal"},
	"numerics":   {"internal"},
	"schemas":    {"internal"},
	"runners":    {},
}

// The model and the numerics know nothing of Beam or files.
var storage = []string{"github.com/apache", "github.com/parquet-go", "io/fs", "net", "os", "path", "condp/internal/store", "condp/internal/predict", "condp/internal/reader", "condp/internal/gather", "condp/internal/shuffle", "condp/internal/work", "condp/internal/runs", "condp/internal/staged"}

func TestImportsRunOneWay(t *testing.T) {
	root := os.DirFS("../..")
	for area, allowed := range mayImport {
		err := fs.WalkDir(root, area, func(file string, _ fs.DirEntry, err error) error {
			if err != nil || path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") {
				return err
			}
			parsed, err := parser.ParseFile(token.NewFileSet(), "../../"+file, nil, parser.ImportsOnly)
			if err != nil {
				return err
			}
			for _, spec := range parsed.Imports {
				imported := strings.Trim(spec.Path.Value, `"`)
				under := func(prefix string) bool { return strings.HasPrefix(imported+"/", prefix+"/") }
				upwards := under("condp") && !under("condp/"+area) && !slices.Contains(allowed, strings.Split(imported, "/")[1])
				impure := (area == "model" || area == "numerics") && slices.ContainsFunc(storage, under)
				if upwards || impure {
					t.Errorf("%s imports %s", file, imported)
				}
			}
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	}
}
