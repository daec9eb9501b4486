// Package store reads and writes the files of a run. A file is whole or absent:
// it is written under a temporary name, and then renamed.
package store

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local" // serves paths with no scheme

	"condp/schemas/fault"
)

// Check refuses a path that no file system serves.
func Check(path string) error {
	if strings.Contains(path, "://") {
		return fault.Inputf("%s is not a local path\nGive a folder on this machine.", path)
	}
	return nil
}

// Join appends names to a folder's path. Unlike [filepath.Join], it leaves a scheme intact.
func Join(folder string, names ...string) string {
	return strings.TrimSuffix(folder, "/") + "/" + strings.Join(names, "/")
}

// Query engines skip names that start with an underscore.
var temporary = regexp.MustCompile(`^_[A-Z2-7]{26}\.tmp$`)

// IsTemporary reports whether a file's name is that of an unfinished [Write].
func IsTemporary(name string) bool { return temporary.MatchString(name) }

// Write replaces the file at path with what fill writes, and makes its folder if need be.
func Write(ctx context.Context, path string, fill func(io.Writer) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return using(ctx, path, func(files filesystem.Interface) error {
		folder, _ := filepath.Split(path)
		draft := folder + "_" + rand.Text() + ".tmp"
		file, err := files.OpenWrite(ctx, draft)
		if err != nil {
			return err
		}
		buffer := bufio.NewWriterSize(file, 64<<10)
		if err = fill(buffer); err == nil {
			err = buffer.Flush()
		}
		if err = errors.Join(err, file.Close()); err != nil {
			return errors.Join(fmt.Errorf("writing %s: %w", path, err), Remove(draft))
		}
		return filesystem.Rename(ctx, files, draft, path)
	})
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
func Read(ctx context.Context, path string) (content []byte, err error) {
	err = using(ctx, path, func(files filesystem.Interface) error {
		content, err = filesystem.Read(ctx, files, path)
		return err
	})
	return content, err
}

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
func Exists(path string) (bool, error) {
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// List returns the sorted names in a folder. An absent folder has none.
func List(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

// Remove deletes a file, or a folder and all that it holds. An absent path is no error.
func Remove(path string) error { return os.RemoveAll(path) }

// Sweep deletes the files under folder whose names match, in order of name, and
// the folders that this leaves empty. It follows no link below folder.
func Sweep(folder string, matches func(name string) bool) error {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for _, entry := range entries {
		path := Join(folder, entry.Name())
		if entry.IsDir() {
			err = Sweep(path, matches)
		} else if matches(entry.Name()) {
			err = os.Remove(path)
		}
		if err != nil {
			return err
		}
	}
	if left, err := List(folder); err != nil || len(left) > 0 {
		return err
	}
	return os.Remove(folder)
}

func using(ctx context.Context, path string, use func(filesystem.Interface) error) error {
	files, err := filesystem.New(ctx, path)
	if err != nil {
		return err
	}
	return errors.Join(use(files), files.Close())
}
