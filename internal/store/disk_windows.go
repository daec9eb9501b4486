package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/windows"
)

func isFull(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL)
}

// whenFree calls do until no other handle is in its way. An open file cannot be replaced
// or deleted here, and our own readers and virus scanners open files for a moment.
func whenFree(do func() error) error {
	const longestPause = 2 * time.Second
	for pause := time.Millisecond; ; pause *= 2 {
		err := do()
		if !errors.Is(err, windows.ERROR_SHARING_VIOLATION) && !errors.Is(err, windows.ERROR_ACCESS_DENIED) {
			return err
		}
		if pause > longestPause {
			return fmt.Errorf("%w\nClose the file in any program that has it open, and repeat the command", err)
		}
		time.Sleep(pause)
	}
}

// closeAs closes a file and then renames it, which it could not be while open.
func closeAs(file *os.File, path string) error {
	if err := file.Close(); err != nil {
		return err
	}
	return whenFree(func() error { return os.Rename(file.Name(), path) })
}

// syncFolder does nothing: NTFS journals the changes to folders in their order.
func syncFolder(string) error { return nil }

// inherit does nothing: a new file takes the access list of its folder.
func inherit(*os.File, fs.FileInfo) {}

// hold does nothing, as the open handle is itself the mark that [isAbandoned] looks for.
func hold(*os.File) (held bool) { return true }

// isAbandoned reports whether no process has path open.
func isAbandoned(path string) bool {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return false
	}
	const unshared, flags = 0, windows.FILE_FLAG_BACKUP_SEMANTICS | windows.FILE_FLAG_OPEN_REPARSE_POINT
	handle, err := windows.CreateFile(name, windows.DELETE, unshared, nil, windows.OPEN_EXISTING, flags, 0)
	return err == nil && windows.CloseHandle(handle) == nil
}

// Unnamed returns a private temporary file, which is gone once it is closed or the process ends in any way.
func Unnamed() (*os.File, error) {
	const flags = os.O_RDWR | os.O_CREATE | os.O_EXCL | windows.O_FILE_FLAG_DELETE_ON_CLOSE
	return os.OpenFile(filepath.Join(os.TempDir(), "condp-"+rand.Text()), flags, 0o600)
}
