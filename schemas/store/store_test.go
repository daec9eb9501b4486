package store_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"condp/schemas/store"
)

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	folder := t.TempDir()
	path, full := store.Join(folder, "file"), errors.New("disk full")
	if err := store.WriteBytes(t.Context(), path, []byte("old")); err != nil {
		t.Fatal(err)
	}
	err := store.Write(t.Context(), path, func(w io.Writer) error {
		_, err := w.Write(make([]byte, 1<<20))
		if names, _ := store.List(t.Context(), folder); len(names) != 2 || !store.IsTemporary(names[0]) {
			t.Errorf("while writing, the folder holds %v", names)
		}
		return errors.Join(err, full)
	})
	if !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
	if content, err := store.Read(t.Context(), path); string(content) != "old" {
		t.Errorf("the file has %d bytes: %v", len(content), err)
	}
	if names, err := store.List(t.Context(), folder); !slices.Equal(names, []string{"file"}) {
		t.Errorf("the folder holds %v: %v", names, err)
	}
}

func ExampleJoin() {
	fmt.Println(store.Join("runs/lv/", "mse", "_SUCCESS"))
	// Output: runs/lv/mse/_SUCCESS
}
