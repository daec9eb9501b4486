package reader

import (
	"context"

	"condp/internal/store"
)

// Opener reaches the place where the user's files are kept, as [store.Opener] does.
type Opener interface {
	FileOpener
	// List returns the paths of a folder's entries, sorted. For a path that is
	// no folder it returns false.
	List(ctx context.Context, path string) (entries []string, folder bool, err error)
}

// A FileOpener is enough once the files have been listed.
type FileOpener interface {
	// Open opens a file, and returns its size in bytes.
	Open(ctx context.Context, path string) (store.File, int64, error)
}
