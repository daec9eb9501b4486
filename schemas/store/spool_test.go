package store

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"testing"
)

func TestALargeObjectWaitsOnTheDisk(t *testing.T) {
	for _, size := range []int64{0, 100, spoolInMemory + 100_000} {
		var s spool
		var want bytes.Buffer
		if _, err := io.CopyN(io.MultiWriter(&s, &want), rand.NewChaCha8([32]byte{}), size); err != nil {
			t.Fatal(err)
		}
		if s.memory.Len() > spoolInMemory || (s.file != nil) != (size > spoolInMemory) {
			t.Errorf("of %d bytes, %d are in memory", size, s.memory.Len())
		}
		content, err := s.content()
		got, readErr := io.ReadAll(content)
		if err := errors.Join(err, readErr, s.discard()); err != nil || !bytes.Equal(got, want.Bytes()) {
			t.Errorf("%d bytes came back as %d others: %v", size, len(got), err)
		}
		if s.file != nil {
			if _, err := os.Stat(s.file.Name()); err == nil {
				t.Error("the temporary file is left")
			}
		}
	}
}
