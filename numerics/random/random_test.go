package random_test

import (
	"fmt"
	"testing"

	"condp/numerics/random"
)

func TestEveryPathGivesItsOwnKey(t *testing.T) {
	key, seen := random.NewKey(1, "a"), map[random.Key]bool{}
	for i, k := range []random.Key{
		key, random.NewKey(2, "a"), random.NewKey(1, "b"), key.At(0), key.At(1), key.At(0).At(1), key.At(1).At(0),
		key.With(""), key.With("ab"), key.With("ba"), key.With("a").With("b"),
	} {
		if seen[k] {
			t.Errorf("key %d repeats an earlier one", i)
		}
		seen[k] = true
	}
}

func ExampleStream() {
	key := random.NewKey(7, "mask").With("reactor-1")
	var s random.Stream
	s.Reset(key.At(0)).Float64()
	fmt.Println(s.Reset(key.At(1)).Float64() == key.At(1).Rand().Float64())
	// Output: true
}
