package stages

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"condp/internal/reader"
	"condp/internal/store"
	"condp/internal/work"
)

// ErrUnreached means that a worker does not find a user's file as the driver did.
var ErrUnreached = errors.New("a worker cannot reach")

// Files is the path at which a driver describes a user's files to its workers.
type Files string

// A description is what that path holds.
type description struct {
	Source []byte
	Opener *remoteOpener // nil if the workers are in the driver's process
}

// Share describes the files, to workers that are in other processes if remote is set.
func (f Files) Share(ctx context.Context, source *reader.Source, remote bool) (err error) {
	var d description
	if d.Source, err = source.Encode(); err != nil {
		return err
	}
	if remote {
		d.Opener = &remoteOpener{Stamps: map[string]string{}}
		if d.Opener.Folder, err = os.Getwd(); err != nil {
			return err
		}
		for _, p := range source.Parts {
			d.Opener.Stamps[p.Path] = stamp(p.Path)
		}
	}
	return work.SaveResult(ctx, string(f), d)
}

// A knownFiles is a DoFn's copy of the description, which it reads once.
type knownFiles struct {
	once   sync.Once
	source *reader.Source
	err    error
}

func (k *knownFiles) get(ctx context.Context, f Files) (*reader.Source, error) {
	k.once.Do(func() {
		var d description
		d, k.err = work.LoadResult[description](ctx, string(f))
		if k.err != nil {
			return
		}
		var open reader.FileOpener = store.Opener{}
		if d.Opener != nil {
			open = d.Opener
		}
		k.source, k.err = reader.Decode(d.Source, open)
	})
	return k.source, k.err
}

// A remoteOpener opens the driver's files from another process. That may be on another machine, with other files under the same paths.
type remoteOpener struct {
	Folder string            // the driver's working one
	Stamps map[string]string // by path
}

// stamp tells a file on a disk from others at its path. It is empty for an object, or if there is no such file.
func stamp(path string) string {
	info, err := os.Stat(path)
	if store.IsRemote(path) || err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

func (o *remoteOpener) Open(ctx context.Context, path string) (store.File, int64, error) {
	whole := path
	if !store.IsRemote(path) && !filepath.IsAbs(path) {
		whole = o.Folder + string(filepath.Separator) + path // Cleaning it would undo a link before "..".
	}
	if stamp(whole) != o.Stamps[path] {
		return nil, 0, fmt.Errorf("%w %s", ErrUnreached, path)
	}
	file, size, err := store.Opener{}.Open(ctx, whole)
	if err != nil { // which is not wrapped, as it is no mistake of the user's
		return nil, 0, fmt.Errorf("%w %s (%s)", ErrUnreached, path, err.Error())
	}
	return file, size, nil
}
