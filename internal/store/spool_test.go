package store

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"testing"
)

func TestALargeObjectWaitsInAFileWithNoName(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	for _, size := range []int64{0, 100, spoolInMemory + 100_000} {
		var s spool
		var want bytes.Buffer
		if _, err := io.CopyN(io.MultiWriter(&s, &want), rand.NewChaCha8([32]byte{}), size); err != nil {
			t.Fatal(err)
		}
		if s.memory.Len() > spoolInMemory || (s.file != nil) != (size > spoolInMemory) {
			t.Errorf("of %d bytes, %d are in memory", size, s.memory.Len())
		}
		if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
			t.Errorf("a kill would leave %v: %v", left, err)
		}
		content, err := s.content()
		got, readErr := io.ReadAll(content)
		if err := errors.Join(err, readErr, s.Close()); err != nil || !bytes.Equal(got, want.Bytes()) {
			t.Errorf("%d bytes came back as %d others: %v", size, len(got), err)
		}
	}
}
