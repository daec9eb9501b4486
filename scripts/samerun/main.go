// Samerun exits 0 only if two run folders hold the same bits, timings and manifests aside.
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"log"
	"maps"
	"os"
	"path"
	"slices"

	"condp/schemas/table"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: samerun RUN RUN")
	}
	a, errA := contents(os.Args[1])
	b, errB := contents(os.Args[2])
	if err := cmp.Or(errA, errB); err != nil {
		log.Fatal(err)
	}
	names := slices.Sorted(maps.Keys(a))
	if others := slices.Sorted(maps.Keys(b)); len(names) == 0 || !slices.Equal(names, others) {
		log.Fatalf("one folder has %v, and the other %v", names, others)
	}
	for _, name := range names {
		if !bytes.Equal(a[name], b[name]) {
			log.Fatalf("%s differs", name)
		}
	}
}

func contents(run string) (map[string][]byte, error) {
	files := map[string][]byte{}
	return files, fs.WalkDir(os.DirFS(run), ".", func(name string, entry fs.DirEntry, err error) error {
		switch file := path.Join(run, name); {
		case err != nil || entry.IsDir() || name == "manifest.json":
		case path.Dir(name) == "training" && path.Ext(name) == ".parquet":
			files[name], err = untimed(file, func(row *table.Round) { row.Seconds = 0 })
		case path.Dir(name) == "summary" && path.Ext(name) == ".parquet":
			files[name], err = untimed(file, func(row *table.Summary) { row.Seconds = nil })
		default:
			files[name], err = os.ReadFile(file)
		}
		return err
	})
}

func untimed[T any](file string, forget func(*T)) ([]byte, error) {
	rows, err := table.Read[T](context.Background(), file)
	if err != nil {
		return nil, err
	}
	for i := range rows {
		forget(&rows[i])
	}
	return json.Marshal(rows)
}
