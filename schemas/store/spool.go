package store

import (
	"bytes"
	"errors"
	"io"
	"os"
)

// spoolInMemory is more than any part of a run needs, so that only a user's own output reaches the disk.
const spoolInMemory = 32 << 20

// A spool holds an object until it is whole: in memory, or in a temporary file once it is large.
type spool struct {
	memory bytes.Buffer
	file   *os.File
	size   int64
}

func (s *spool) Write(p []byte) (n int, err error) {
	n, _ = s.memory.Write(p) // which never fails
	if s.size += int64(n); s.memory.Len() > spoolInMemory {
		err = s.flush()
	}
	return n, err
}

func (s *spool) flush() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "condp-upload-"); err != nil {
			return err
		}
	}
	_, err = s.memory.WriteTo(s.file)
	return err
}

// content returns all that was written.
func (s *spool) content() (*io.SectionReader, error) {
	if s.file == nil {
		return io.NewSectionReader(bytes.NewReader(s.memory.Bytes()), 0, s.size), nil
	}
	return io.NewSectionReader(s.file, 0, s.size), s.flush()
}

func (s *spool) discard() error {
	if s.file == nil {
		return nil
	}
	return errors.Join(s.file.Close(), os.Remove(s.file.Name()))
}
