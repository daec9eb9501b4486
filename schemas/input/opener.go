package input

import (
	"context"
	"io"
	"os"
	"path/filepath"
)

// Opener reaches the place where the user's files are kept.
type Opener interface {
	// List returns the paths of a folder's entries, sorted. For a path that is
	// no folder it returns false.
	List(ctx context.Context, path string) (entries []string, folder bool, err error)
	// Open opens a file, and returns its size in bytes.
	Open(ctx context.Context, path string) (File, int64, error)
}

// File is an open file. Parquet, Arrow and .npz need random access.
type File interface {
	io.ReaderAt
	io.Closer
}

// Local is the [Opener] of this machine's files.
var Local Opener = local{}

type local struct{}

func (local) List(_ context.Context, path string) ([]string, bool, error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return nil, false, err
	}
	entries, err := os.ReadDir(path)
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = filepath.Join(path, entry.Name())
	}
	return paths, true, err
}

func (local) Open(_ context.Context, path string) (File, int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	return file, info.Size(), nil
}
