package driver

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"

	"condp/internal/runs"
	"condp/internal/store"
	"condp/schemas/run"
)

// Borrow claims a folder that the workers can reach, for a command that has no run to work in: in the
// temp location, or else beside the output if they are remote. The caller deletes it with giveBack, even after an error.
func (d *Driver) Borrow(ctx context.Context, purpose string) (folder string, giveBack func() error, err error) {
	nothing := func() error { return nil }
	if !d.Runner.Remote && !store.IsRemote(d.Config.TempLocation) {
		if folder, giveBack, err = store.Borrow(cmp.Or(d.Config.TempLocation, os.TempDir())); err != nil {
			return "", nothing, err
		}
	} else {
		shared, err := d.sharedFolder(purpose)
		if err != nil {
			return "", nothing, err
		}
		folder, giveBack = string(shared), func() error { return store.RemoveAll(context.WithoutCancel(ctx), string(shared)) }
		if err := giveBack(); err != nil { // for a command that was killed
			return "", nothing, err
		}
	}
	d.Claim, err = store.Take(ctx, folder, "", store.Denied(d.Out))
	return folder, giveBack, err
}

// sharedFolder is named after the output and its purpose. No lock can tell whether a process on another
// machine has died, but the next command with that output clears what it has left.
func (d Driver) sharedFolder(purpose string) (run.Folder, error) {
	out := strings.TrimSuffix(filepath.ToSlash(d.Out), "/")
	beside, _ := path.Split(out)
	if d.Runner.Cloud {
		beside = d.Config.StagingLocation
	}
	if !store.IsRemote(out) {
		host, _ := os.Hostname()
		absolute, err := filepath.Abs(out)
		if err != nil {
			return "", err
		}
		out = host + ":" + absolute
	}
	return d.Reach(store.Join(cmp.Or(d.Config.TempLocation, beside, "."), "_condp-"+runs.Digest(out, purpose)))
}

// ClearAbandoned deletes what killed commands have left in some folders, and in the system's temporary one.
func ClearAbandoned(folders ...string) {
	for _, folder := range append(folders, os.TempDir()) {
		store.ClearAbandoned(folder)
	}
}
