package checkpoint_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"condp/internal/checkpoint"
	"condp/schemas/fault"
)

func ExampleWrite() {
	ctx, path := context.Background(), filepath.Join(os.TempDir(), fmt.Sprint("example-", os.Getpid(), ".ckpt"))
	arrays := map[string]checkpoint.Array{
		"weights": {Rows: 1, Cols: 2, Float32: []float32{0.1, float32(math.Inf(-1))}},
		"pi":      {Rows: 1, Cols: 1, Float64: []float64{math.Pi}},
		"none":    {},
	}
	if err := checkpoint.Write(ctx, path, checkpoint.Header{Progress: 12}, arrays); err != nil {
		log.Fatal(err)
	}
	var round int
	arrays, _, err := checkpoint.Read(ctx, path, checkpoint.Header{Progress: &round})
	fmt.Println(round, arrays, err, os.Remove(path))
	// Output: 12 map[none:{0 0 [] []} pi:{1 1 [] [3.141592653589793]} weights:{1 2 [0.1 -Inf] []}] <nil> <nil>
}

func TestAnyDamageIsRefusedByName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.ckpt")
	if err := checkpoint.Write(t.Context(), path, checkpoint.Header{}, map[string]checkpoint.Array{"weights": {Rows: 3, Cols: 1, Float32: []float32{1, 2, 3}}}); err != nil {
		t.Fatal(err)
	}
	whole, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	refused := func(content []byte, want string) {
		t.Helper()
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, _, err := checkpoint.Read(t.Context(), path, checkpoint.Header{}); !fault.IsInput(err) || !strings.Contains(err.Error(), path+want) {
			t.Errorf("reading %q gave %v", content, err)
		}
	}
	for i := range whole {
		refused(whole[:i], " is damaged")
		flipped := slices.Clone(whole)
		flipped[i] ^= 1
		refused(flipped, "")
	}
	whole[8] = 9
	refused(whole, " has format 9")
}

func TestArraysLargerThanTheFileAreRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.ckpt")
	for _, shape := range [][2]int{{2, 1}, {-1, -1}, {math.MaxInt, math.MaxInt}} {
		arrays := map[string]checkpoint.Array{"weights": {Rows: shape[0], Cols: shape[1], Float64: []float64{1}}}
		if err := checkpoint.Write(t.Context(), path, checkpoint.Header{}, arrays); err != nil {
			t.Fatal(err)
		}
		if _, _, err := checkpoint.Read(t.Context(), path, checkpoint.Header{}); !fault.IsInput(err) || !strings.Contains(err.Error(), `"weights" is cut short`) {
			t.Errorf("one value in the shape %v gave %v", shape, err)
		}
	}
}
