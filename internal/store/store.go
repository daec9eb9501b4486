// Package store reads and writes the files of a run: on a disk, or under gs:// or
// s3://. A file is whole or absent.
package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/samber/lo"

	"condp/schemas/fault"
)

// A system holds files. What is absent gives fs.ErrNotExist.
type system interface {
	// write calls ready once the content is complete, and publishes it only if that succeeds.
	write(ctx context.Context, path string, fill func(io.Writer) error, ready func() error) error
	read(ctx context.Context, path string) ([]byte, error)
	open(ctx context.Context, path string) (File, int64, error)
	exists(ctx context.Context, path string) (bool, error)
	// list returns a folder's entries, sorted by name. An absent folder has none.
	list(ctx context.Context, folder string) ([]entry, error)
	// remove deletes a file or an empty folder, if it is there.
	remove(ctx context.Context, path string) error
}

type entry struct {
	name   string
	folder bool
}

var schemes = map[string]system{"gs": objects{gcs{}}, "s3": objects{s3Service{}}}

// IsRemote reports whether a path is in an object store.
func IsRemote(path string) bool { return strings.Contains(path, "://") }

// Check refuses a path that no system serves.
func Check(path string) error {
	scheme, rest, remote := strings.Cut(path, "://")
	switch {
	case !remote:
		return nil
	case schemes[scheme] == nil:
		return fault.Inputf("%s is not a place that condp can reach\nGive a local path, or one that starts with gs:// or s3://.", path)
	case rest == "" || rest[0] == '/' || strings.Contains(rest, "//"):
		return fault.Inputf("%s is not of the form %s://bucket/path", path, scheme)
	}
	return nil
}

// systemOf returns the system of a path that Check has passed.
func systemOf(path string) system {
	if scheme, _, remote := strings.Cut(path, "://"); remote && schemes[scheme] != nil {
		return schemes[scheme]
	}
	return disk{}
}

// Join appends names to a folder's path. Unlike [filepath.Join], it leaves a scheme intact.
func Join(folder string, names ...string) string {
	return strings.TrimSuffix(folder, "/") + "/" + strings.Join(names, "/")
}

// Write replaces the file at path with what fill writes, and makes its folder if need be.
func Write(ctx context.Context, path string, fill func(io.Writer) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return claimOf(ctx).write(ctx, systemOf(path), path, fill)
}

// WriteBytes replaces the file at path with content.
func WriteBytes(ctx context.Context, path string, content []byte) error {
	return Write(ctx, path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// WriteJSON replaces the file at path with value as indented JSON.
func WriteJSON(ctx context.Context, path string, value any) error {
	return Write(ctx, path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	})
}

// Read returns a file's content.
func Read(ctx context.Context, path string) ([]byte, error) { return systemOf(path).read(ctx, path) }

// ReadJSON decodes a file into value.
func ReadJSON(ctx context.Context, path string, value any) error {
	content, err := Read(ctx, path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, value); err != nil {
		return Damaged(path, err)
	}
	return nil
}

// Damaged returns the error for a file of ours whose content cannot be trusted.
func Damaged(path string, cause error) error {
	return fault.Inputf("%s is damaged: %w\nRestore it from a copy, or make the run again.", path, cause)
}

// Exists reports whether there is a file at path.
func Exists(ctx context.Context, path string) (bool, error) { return systemOf(path).exists(ctx, path) }

// List returns the sorted names in a folder. An absent folder has none.
func List(ctx context.Context, folder string) ([]string, error) {
	entries, err := systemOf(folder).list(ctx, folder)
	return lo.Map(entries, func(e entry, _ int) string { return e.name }), err
}

// Remove deletes some files, in their order. An absent one is no error.
// No later write can outlast them in a power cut.
func Remove(ctx context.Context, paths ...string) error {
	folders := map[string]bool{}
	for _, path := range paths {
		if err := claimOf(ctx).Check(ctx); err != nil {
			return err
		}
		if err := systemOf(path).remove(ctx, path); err != nil {
			return err
		}
		if !IsRemote(path) {
			folders[filepath.Dir(filepath.Clean(path))] = true
		}
	}
	for folder := range folders {
		if err := syncFolder(folder); err != nil {
			return err
		}
	}
	return nil
}

// RemoveAll deletes a folder and all that it holds.
func RemoveAll(ctx context.Context, folder string) error {
	return Sweep(ctx, folder, func(string) bool { return true })
}

// Sweep deletes the files under folder whose names match, and the folders
// that this leaves empty. It follows no link below folder.
func Sweep(ctx context.Context, folder string, matches func(name string) bool) error {
	entries, err := systemOf(folder).list(ctx, folder)
	if err != nil {
		return err
	}
	var files []string
	for _, e := range entries {
		if e.folder {
			err = errors.Join(err, Sweep(ctx, Join(folder, e.name), matches))
		} else if matches(e.name) {
			files = append(files, Join(folder, e.name))
		}
	}
	if err := errors.Join(err, Remove(ctx, files...)); err != nil || IsRemote(folder) {
		return err
	}
	if info, err := os.Lstat(filepath.Clean(folder)); err != nil || !info.IsDir() { // a link is the user's
		return UnlessAbsent(err)
	}
	if left, err := List(ctx, folder); err != nil || len(left) > 0 {
		return err
	}
	return Remove(ctx, folder)
}

// Tail returns up to so many of a file's last bytes, and its size.
func Tail(ctx context.Context, path string, most int64) (tail []byte, size int64, err error) {
	file, size, err := Opener{}.Open(ctx, path)
	if err != nil {
		return nil, 0, err
	}
	tail = make([]byte, min(most, size))
	_, err = io.ReadFull(io.NewSectionReader(file, size-int64(len(tail)), most), tail)
	return tail, size, errors.Join(err, file.Close())
}

// File is an open file. Parquet, Arrow and .npz need random access.
type File interface {
	io.ReaderAt
	io.Closer
}

// Opener reaches a user's files on every system.
type Opener struct{}

// List returns the paths of a folder's entries, or false for a file.
func (Opener) List(ctx context.Context, path string) ([]string, bool, error) {
	if !IsRemote(path) {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			return nil, false, err
		}
		names, err := List(ctx, path)
		for i, name := range names {
			names[i] = filepath.Join(path, name)
		}
		return names, true, err
	}
	if file, err := Exists(ctx, path); file || err != nil {
		return nil, false, err
	}
	names, err := List(ctx, path)
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	}
	for i, name := range names {
		names[i] = Join(path, name)
	}
	return names, true, err
}

// Open opens a file, and returns its size.
func (Opener) Open(ctx context.Context, path string) (File, int64, error) {
	return systemOf(path).open(ctx, path)
}

// UnlessAbsent returns err, or nil if that only says that a file does not exist.
func UnlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
