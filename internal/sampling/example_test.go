package sampling_test

import (
	"fmt"

	"condp/internal/sampling"
)

func ExampleSpaced() {
	fmt.Println(sampling.Spaced([]string{"a", "b", "c", "d", "e", "f", "g", "h", "i"}, 3))
	// Output: [b e h]
}
