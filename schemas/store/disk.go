package store

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"syscall"

	"condp/schemas/input"
)

// Query engines skip names that start with an underscore.
var temporary = regexp.MustCompile(`^_[A-Z2-7]{26}\.tmp$`)

// IsTemporary reports whether a file's name is that of an unfinished [Write].
func IsTemporary(name string) bool { return temporary.MatchString(name) }

// disk is the local file system. It writes under a temporary name, and then renames.
type disk struct{}

func (disk) write(_ context.Context, path string, fill func(io.Writer) error, ready func() error) error {
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return writing(path, err)
	}
	file, err := os.Create(filepath.Join(folder, "_"+rand.Text()+".tmp"))
	if err != nil {
		return writing(path, err)
	}
	buffer := bufio.NewWriterSize(file, 64<<10)
	if err = fill(buffer); err == nil {
		err = buffer.Flush()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		err = writing(path, err)
	} else if err = ready(); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, unlessAbsent(os.Remove(file.Name())))
	}
	return nil
}

func writing(path string, err error) error {
	if errors.Is(err, syscall.ENOSPC) {
		return fmt.Errorf("writing %s: %w\nFree some space, and repeat the command to resume", path, syscall.ENOSPC)
	}
	return fmt.Errorf("writing %s: %w", path, err)
}

func (disk) read(_ context.Context, path string) ([]byte, error) { return os.ReadFile(path) }

func (disk) open(ctx context.Context, path string) (input.File, int64, error) {
	return input.Local.Open(ctx, path)
}

func (disk) exists(_ context.Context, path string) (bool, error) {
	_, err := os.Stat(path)
	return err == nil, unlessAbsent(err)
}

func (disk) list(_ context.Context, folder string) ([]entry, error) {
	found, err := os.ReadDir(folder)
	entries := make([]entry, len(found))
	for i, e := range found {
		entries[i] = entry{e.Name(), e.IsDir()}
	}
	return entries, unlessAbsent(err)
}

func (disk) remove(_ context.Context, path string) error { return unlessAbsent(os.Remove(path)) }
