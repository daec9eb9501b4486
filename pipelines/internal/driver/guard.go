package driver

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"condp/internal/store"
	"condp/schemas/fault"
	"condp/schemas/run"
)

// These checks keep a command from writing over what is not its own.

func checkEmpty(ctx context.Context, folder string) error {
	names, err := store.List(ctx, folder)
	if err != nil && store.IsRemote(folder) {
		return err
	} else if err != nil {
		return fault.Input(err)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return store.IsTemporary(name) || name == store.ClaimName })
	if len(names) > 0 {
		return fault.Inputf("%s is not a condp run, and holds other files, such as %s\nGive --out a new or empty folder.", folder, names[0])
	}
	return nil
}

func checkSame(folder string, earlier, now run.Recipe) error {
	changes, err := earlier.Changes(now)
	if err != nil || len(changes) == 0 {
		return err
	}
	const shown = 4
	if len(changes) > shown+1 {
		changes = append(changes[:shown], fmt.Sprintf("and %d more", len(changes)-shown))
	}
	return fault.Inputf("%s holds a different run:\n  %s\nUse another --out, or --overwrite to replace it.", folder, strings.Join(changes, "\n  "))
}

// CheckApart refuses an output that is one of the command's inputs, or a folder that holds one. Neither need exist yet.
func CheckApart(out string, inputs ...string) error {
	resolved := lineage(out)[0]
	for _, in := range inputs {
		if slices.ContainsFunc(lineage(in), func(path string) bool { return path == resolved || sameFile(out, path) }) {
			return fault.Inputf("--out %s would write over the input %s\nUse another --out.", out, in)
		}
	}
	return nil
}

// CheckOutsideRuns refuses a path within a folder that some run keeps its own files in.
func CheckOutsideRuns(ctx context.Context, flag, path string) error {
	paths := lineage(path)
	for i, parent := range paths[1:] {
		own := slices.ContainsFunc(run.Folder(parent).Paths().Subfolders, func(folder string) bool { return sameFile(folder, paths[i]) || folder == paths[i] })
		if !own {
			continue
		}
		if _, err := run.ReadManifest(ctx, parent); err == nil {
			return fault.Inputf("%s %s lies among the files of the run %s\nUse another %[1]s.", flag, path, parent)
		}
	}
	return nil
}

// lineage returns a path with its links followed, and then each folder that holds it. The path need not exist.
func lineage(path string) []string {
	if store.IsRemote(path) {
		path = strings.TrimSuffix(path, "/")
		if folder := path[:strings.LastIndex(path, "/")]; store.IsRemote(folder) {
			return append([]string{path}, lineage(folder)...)
		}
		return []string{path}
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	path, err := filepath.Abs(path)
	if err != nil || filepath.Dir(path) == path {
		return []string{filepath.ToSlash(path)}
	}
	folders := lineage(filepath.Dir(path))
	return append([]string{store.Join(folders[0], filepath.Base(path))}, folders...)
}

// sameFile compares files, and not their spellings, which links and letter case can vary.
func sameFile(a, b string) bool {
	if store.IsRemote(a) || store.IsRemote(b) {
		return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/")
	}
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
