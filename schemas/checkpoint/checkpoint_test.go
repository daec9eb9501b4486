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

	"condp/schemas/checkpoint"
	"condp/schemas/fault"
)

func Example() {
	ctx, path := context.Background(), filepath.Join(os.TempDir(), fmt.Sprint("example-", os.Getpid(), checkpoint.Extension))
	arrays := map[string][]float32{"weights": {0.1, float32(math.Inf(-1))}, "none": {}}
	if err := checkpoint.Write(ctx, path, checkpoint.Header{Progress: 12}, arrays); err != nil {
		log.Fatal(err)
	}
	var round int
	arrays, err := checkpoint.Read(ctx, path, checkpoint.Header{Progress: &round})
	fmt.Println(round, arrays, err, os.Remove(path))
	// Output: 12 map[none:[] weights:[0.1 -Inf]] <nil> <nil>
}

func TestAnyDamageIsRefusedByName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model.ckpt")
	if err := checkpoint.Write(t.Context(), path, checkpoint.Header{}, map[string][]float32{"weights": {1, 2, 3}}); err != nil {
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
		if _, err := checkpoint.Read(t.Context(), path, checkpoint.Header{}); !fault.IsInput(err) || !strings.Contains(err.Error(), path+want) {
			t.Errorf("reading %q gave %v", content, err)
		}
	}
	for i := range whole {
		refused(whole[:i], " is damaged")
		flipped := slices.Clone(whole)
		flipped[i] ^= 1
		refused(flipped, "")
	}
	whole[8] = 2
	refused(whole, " has format 2")
}
