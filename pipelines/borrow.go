package pipelines

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"

	"condp/internal/stages"
	"condp/internal/store"
)

// borrow claims a folder that the workers can reach, for a command that has no run to work in: in the
// temp location, or else beside the output if they are remote. The caller deletes it with giveBack.
func (d *driver) borrow(ctx context.Context) (folder string, giveBack func() error, err error) {
	if !d.runner.Remote && !store.IsRemote(d.Runner.TempLocation) {
		if folder, giveBack, err = store.Borrow(cmp.Or(d.Runner.TempLocation, os.TempDir())); err != nil {
			return "", nil, err
		}
	} else {
		shared, err := d.sharedFolder()
		if err != nil {
			return "", nil, err
		}
		folder, giveBack = string(shared), func() error { return store.RemoveAll(context.WithoutCancel(ctx), string(shared)) }
		if err := giveBack(); err != nil { // for a command that was killed
			return "", nil, err
		}
	}
	d.claim, err = store.Take(ctx, folder, "", 0)
	return folder, giveBack, err
}

// sharedFolder is named after the output. No lock can tell whether a process on another
// machine has died, but the next command with that output clears what it has left.
func (d driver) sharedFolder() (stages.Folder, error) {
	out := strings.TrimSuffix(filepath.ToSlash(d.Out), "/")
	beside, _ := path.Split(out)
	if d.runner.Cloud {
		beside = d.Runner.StagingLocation
	}
	if !store.IsRemote(out) {
		host, _ := os.Hostname()
		absolute, err := filepath.Abs(out)
		if err != nil {
			return "", err
		}
		out = host + ":" + absolute
	}
	return d.reach(store.Join(cmp.Or(d.Runner.TempLocation, beside, "."), "_condp-"+digest(out)))
}

// clearAbandoned deletes what killed commands have left in some folders, and in the system's temporary one.
func clearAbandoned(folders ...string) {
	for _, folder := range append(folders, os.TempDir()) {
		store.ClearAbandoned(folder)
	}
}
