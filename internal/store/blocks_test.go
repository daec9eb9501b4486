package store

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"
)

func TestAFooterCostsOnlyTheTail(t *testing.T) {
	content, fetched := make([]byte, 2*blockSize+100), 0
	if _, err := rand.NewChaCha8([32]byte{}).Read(content); err != nil {
		t.Fatal(err)
	}
	size := int64(len(content))
	b := &blocks{size: size, fetch: func(offset, length int64) ([]byte, error) {
		fetched += int(length)
		return content[offset : offset+length], nil
	}}
	if _, err := b.ReadAt(make([]byte, 1000), size-1000); err != nil || fetched != tailSize {
		t.Errorf("a footer cost %d bytes: %v", fetched, err)
	}
	if all, err := io.ReadAll(io.NewSectionReader(b, 0, size)); !bytes.Equal(all, content) || fetched != len(content) {
		t.Errorf("%d bytes were fetched for a copy of %d: %v", fetched, len(all), err)
	}
}
