package pipelines

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"condp/schemas/fault"
	"condp/schemas/manifest"
	"condp/schemas/store"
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

func checkSame(folder string, earlier, now manifest.Recipe) error {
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

// checkApart refuses an output that would replace one of the command's inputs.
func checkApart(out string, inputs ...string) error {
	target, err := resolve(out)
	if err != nil {
		return nil //nolint:nilerr // What does not exist yet holds no input.
	}
	for _, in := range inputs {
		path, err := resolve(in)
		if err != nil {
			return fault.Input(err)
		}
		if path == target || strings.HasPrefix(path, target+"/") {
			return fault.Inputf("--out %s would write over the input %s\nUse another --out.", out, in)
		}
	}
	return nil
}

func resolve(path string) (string, error) {
	if store.IsRemote(path) {
		return strings.TrimSuffix(path, "/"), nil
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	path, err = filepath.EvalSymlinks(path)
	return filepath.ToSlash(path), err
}

func sameFile(a, b string) bool {
	first, errA := resolve(a)
	second, errB := resolve(b)
	return errA == nil && errB == nil && first == second
}
