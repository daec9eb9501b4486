package store

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"syscall"

	"github.com/samber/lo"
)

// Query engines skip names that start with an underscore.
var temporary = regexp.MustCompile(`^_[A-Z2-7]{26}\.tmp$`)

// IsTemporary reports whether a file's name is that of an unfinished [Write].
func IsTemporary(name string) bool { return temporary.MatchString(name) }

// IsInFile reports whether err means that one of a path's folders is a file.
// Windows uses the same code for a folder that is absent.
func IsInFile(err error) bool {
	return errors.Is(err, syscall.ENOTDIR) && !errors.Is(err, fs.ErrNotExist)
}

// disk is the local file system. It writes under a temporary name, and then renames. The content
// is synced before that and the folder after it, so a power cut keeps the order of the writes.
type disk struct{}

func (disk) write(ctx context.Context, path string, fill func(io.Writer) error, ready func() error) error {
	folder, denied := filepath.Dir(path), claimOf(ctx).Denied
	if err := makeFolder(folder, denied); err != nil {
		return writing(path, err)
	}
	file, err := createFor(path, denied)
	if err != nil {
		return writing(path, err)
	}
	hold(file)
	if err = writing(path, fillAndSync(file, fill)); err == nil {
		err = ready()
	}
	if err == nil {
		err = writing(path, closeAs(file, path))
	} else {
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return errors.Join(err, UnlessAbsent(os.Remove(file.Name())))
	}
	return writing(path, syncFolder(folder))
}

func fillAndSync(file *os.File, fill func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(file, 64<<10)
	if err := fill(buffer); err != nil {
		return err
	}
	if err := buffer.Flush(); err != nil {
		return err
	}
	return unlessUnsupported(file.Sync())
}

// unlessUnsupported lets pass a file system that cannot sync, as some mounted ones cannot.
func unlessUnsupported(err error) error {
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		return nil
	}
	return err
}

// makeFolder is os.MkdirAll, and syncs each folder that gains another.
func makeFolder(folder string, denied fs.FileMode) error {
	parent := filepath.Dir(folder)
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) || parent == folder {
		return err
	}
	if err := makeFolder(parent, 0); err != nil {
		return err
	}
	if err := os.Mkdir(folder, 0o777&^denied); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(parent)
}

// createFor returns a temporary file that is to become path. It is at no time open to more users than the file that it replaces.
func createFor(path string, denied fs.FileMode) (*os.File, error) {
	name, flags := filepath.Join(filepath.Dir(path), "_"+rand.Text()+".tmp"), os.O_WRONLY|os.O_CREATE|os.O_EXCL
	old, err := os.Stat(path)
	if err != nil {
		return os.OpenFile(name, flags, 0o666&^denied)
	}
	file, err := os.OpenFile(name, flags, 0o600)
	if err == nil {
		inherit(file, old)
	}
	return file, err
}

// Denied returns the permissions that new files must lack, to be as private as the most private of
// some files and folders. What is absent, or in an object store, denies nothing.
func Denied(paths ...string) (denied fs.FileMode) {
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		needed := fs.FileMode(0o044)
		if info.IsDir() {
			needed = 0o055
		}
		for _, users := range []fs.FileMode{0o070, 0o007} {
			if needed&users&^info.Mode() != 0 {
				denied |= users
			}
		}
	}
	return denied
}

// writing names the path in an error. It returns nil for nil.
func writing(path string, err error) error {
	switch {
	case err == nil:
		return nil
	case isFull(err):
		return fmt.Errorf("writing %s: %w\nFree some space, and repeat the command to resume", path, syscall.ENOSPC)
	}
	return fmt.Errorf("writing %s: %w", path, err)
}

func (disk) read(_ context.Context, path string) (content []byte, err error) {
	err = whenFree(func() error {
		content, err = os.ReadFile(path)
		return err
	})
	return content, err
}

func (disk) open(_ context.Context, path string) (File, int64, error) {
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

func (disk) exists(_ context.Context, path string) (bool, error) {
	_, err := os.Stat(path)
	return err == nil, UnlessAbsent(err)
}

func (disk) list(_ context.Context, folder string) ([]entry, error) {
	found, err := os.ReadDir(folder)
	entries := lo.Map(found, func(e fs.DirEntry, _ int) entry { return entry{e.Name(), e.IsDir()} })
	return entries, UnlessAbsent(err)
}

func (disk) remove(_ context.Context, path string) error {
	return UnlessAbsent(whenFree(func() error { return os.Remove(path) }))
}
