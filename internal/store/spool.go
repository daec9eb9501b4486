package store

import (
	"bytes"
	"io"
	"os"
)

// spoolInMemory is more than any part of a run needs, so that only a user's own output reaches the disk.
const spoolInMemory = 32 << 20

// A spool holds a whole object: in memory, or once it is large in a file that cannot outlive the process.
type spool struct {
	memory bytes.Buffer
	file   *os.File
	size   int64
}

func (s *spool) Write(p []byte) (n int, err error) {
	n, _ = s.memory.Write(p) // which never fails
	s.size += int64(n)
	if s.memory.Len() > spoolInMemory {
		err = s.flush()
	}
	return n, err
}

func (s *spool) flush() (err error) {
	if s.file == nil {
		if s.file, err = Unnamed(); err != nil {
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

// Close drops the content, and leaves the spool empty.
func (s *spool) Close() error {
	file := s.file
	*s = spool{}
	if file == nil {
		return nil
	}
	return file.Close()
}
