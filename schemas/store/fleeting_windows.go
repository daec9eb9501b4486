package store

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// createFleeting opens a temporary file that Windows deletes with its last handle, so that even a kill leaves nothing of it.
func createFleeting() (*os.File, error) {
	return os.OpenFile(filepath.Join(os.TempDir(), "condp-"+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
