package store

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

var borrowed = regexp.MustCompile(`^_condp-[A-Z2-7]{26}$`)

// Borrow makes a private folder within another on a disk. The caller deletes
// it with giveBack; if the process is killed first, [ClearAbandoned] does.
func Borrow(within string) (path string, giveBack func() error, err error) {
	path = filepath.Join(within, "_condp-"+rand.Text())
	if err := makeFolder(path, 0o077); err != nil {
		return "", nil, writing(path, err)
	}
	folder, err := os.Open(path)
	if err != nil {
		return "", nil, err
	}
	hold(folder)
	return path, func() error { return errors.Join(folder.Close(), os.RemoveAll(path)) }, nil
}

// ClearAbandoned deletes from a folder on a disk what this user's killed processes were writing, or had
// borrowed. It does what it can, and leaves the rest to a later call.
func ClearAbandoned(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, e := range entries {
		path := filepath.Join(folder, e.Name())
		if (IsTemporary(e.Name()) || borrowed.MatchString(e.Name())) && !isStarting(path) && isAbandoned(path) {
			_ = os.RemoveAll(path)
		}
	}
}

// isStarting reports whether a file or a folder is empty and new, so that its maker may be about to hold it.
func isStarting(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || time.Since(info.ModTime()) > time.Minute {
		return false
	}
	if !info.IsDir() {
		return info.Size() == 0
	}
	entries, _ := os.ReadDir(path)
	return len(entries) == 0
}
