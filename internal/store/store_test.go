package store_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"condp/internal/store"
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

func TestOnlyWhatNoProcessHoldsIsAbandoned(t *testing.T) {
	folder := t.TempDir()
	live, giveBack, err := store.Borrow(folder)
	if err != nil {
		t.Fatal(err)
	}
	dead := strings.Repeat("A", 26)
	kept := []string{store.Join(live, "data"), store.Join(folder, "_condp-mine", "data")}
	abandoned := []string{store.Join(folder, "_condp-"+dead, "data"), store.Join(folder, "_"+dead+".tmp")}
	for _, path := range slices.Concat(kept, abandoned) {
		if err := store.WriteBytes(t.Context(), path, []byte("secret")); err != nil {
			t.Fatal(err)
		}
	}
	err = store.Write(t.Context(), store.Join(folder, "output"), func(w io.Writer) error {
		_, err := w.Write(make([]byte, 1<<20))
		store.ClearAbandoned(folder)
		return err
	})
	if err != nil {
		t.Errorf("a write in progress was disturbed: %v", err)
	}
	for _, path := range slices.Concat(kept, abandoned) {
		if exists, _ := store.Exists(t.Context(), path); exists != slices.Contains(kept, path) {
			t.Errorf("%s exists: %v", path, exists)
		}
	}
	if err := giveBack(); err != nil {
		t.Error(err)
	}
}

func TestClearingDisturbsNoWriteAtAnyMoment(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a file is not held there while it is renamed")
	}
	folder := t.TempDir()
	ctx, stop := context.WithCancel(t.Context())
	var clearing sync.WaitGroup
	defer clearing.Wait()
	defer stop()
	clearing.Go(func() {
		for ctx.Err() == nil {
			store.ClearAbandoned(folder)
		}
	})
	for range 200 {
		if err := store.WriteBytes(ctx, store.Join(folder, "output"), []byte("whole")); err != nil {
			t.Fatal(err)
		}
	}
}

func TestOnlyAFileInAPathIsTakenForOne(t *testing.T) {
	file := store.Join(t.TempDir(), "file")
	if _, err := os.Stat(store.Join(file, "x.csv")); store.IsInFile(err) {
		t.Errorf("an absent folder is taken for a file: %v", err)
	}
	if err := store.WriteBytes(t.Context(), file, nil); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(store.Join(file, "x.csv")); !store.IsInFile(err) && runtime.GOOS != "windows" {
		t.Errorf("got %v", err)
	}
}
