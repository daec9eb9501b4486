package store

import (
	"context"
	"errors"
	"io"
	"testing"
)

// late is a disk on which another command claims the folder between a write's check and its end.
type late struct {
	disk
	intrude func()
}

func (l late) write(ctx context.Context, path string, fill func(io.Writer) error, ready func() error) error {
	return l.disk.write(ctx, path, fill, func() error {
		defer l.intrude()
		return ready()
	})
}

func TestAWriteThatOutlivesItsClaimStaysOnlyForTheSameWork(t *testing.T) {
	for work, stays := range map[string]bool{"mine": true, "other": false} {
		folder := t.TempDir()
		path := Join(folder, "part")
		claim, err := Take(t.Context(), folder, "mine", 0)
		if err != nil {
			t.Fatal(err)
		}
		ctx := claim.Guard(t.Context())
		err = claim.write(ctx, late{intrude: func() { _, _ = Take(ctx, folder, work, 0) }}, path, func(io.Writer) error { return nil })
		if exists, _ := Exists(ctx, path); !errors.Is(err, ErrTakenOver) || exists != stays {
			t.Errorf("for %s work: got %v, and the file exists: %v", work, err, exists)
		}
		for _, err := range []error{WriteBytes(ctx, Join(folder, "next"), nil), Remove(ctx, path), claim.Release(ctx)} {
			if !errors.Is(err, ErrTakenOver) {
				t.Errorf("a change under a lost claim gave %v", err)
			}
		}
	}
}

func TestAWorkerThatCannotSeeTheFolderSaysSo(t *testing.T) {
	claim := Claim{Folder: Join(t.TempDir(), "elsewhere"), Token: "t"}
	if err := claim.Check(t.Context()); !errors.Is(err, ErrUnseen) {
		t.Errorf("got %v", err)
	}
}
