//go:build unix

package store

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

func isFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

// whenFree calls do. Here an open file can be replaced or deleted.
func whenFree(do func() error) error { return do() }

// closeAs renames a file and then closes it, so that it is held for as long as it has its temporary name.
func closeAs(file *os.File, path string) error {
	return errors.Join(os.Rename(file.Name(), path), file.Close())
}

// syncFolder makes the changes to a folder's entries last.
func syncFolder(path string) error {
	folder, err := os.Open(path)
	if errors.Is(err, fs.ErrPermission) { // one may write to a folder that one may not read
		return nil
	} else if err != nil {
		return UnlessAbsent(err)
	}
	return errors.Join(unlessUnsupported(folder.Sync()), folder.Close())
}

// inherit gives a private file the group and the permissions of another, as far as the file system lets it.
func inherit(file *os.File, old fs.FileInfo) {
	mode := old.Mode().Perm()
	if file.Chown(-1, int(old.Sys().(*syscall.Stat_t).Gid)) != nil {
		mode &^= 0o070 // which would now be another group's
	}
	_ = file.Chmod(mode) // or it stays private
}

// hold marks a file or a folder as in use until it is closed, or the process ends in any way.
// Where there are no locks, nothing is ever found abandoned.
func hold(file *os.File) (held bool) {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
}

// isAbandoned reports whether path is this user's, and no process holds it.
func isAbandoned(path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() && hold(file)
}

// Unnamed returns a private temporary file, which is gone once it is closed or the process ends in any way.
func Unnamed() (*os.File, error) {
	file, err := os.CreateTemp("", "condp-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
