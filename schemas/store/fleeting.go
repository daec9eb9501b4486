//go:build !windows

package store

import (
	"errors"
	"os"
)

// createFleeting opens a private temporary file with no name, so that even a kill leaves nothing of it.
func createFleeting() (*os.File, error) {
	file, err := os.CreateTemp("", "condp-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
