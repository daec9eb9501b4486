package runners_test

import (
	"fmt"

	"condp/runners"
)

func ExampleLookup() {
	_, err := runners.Lookup("spark")
	fmt.Println(err)
	// Output: there is no runner "spark": choose one of direct, prism
}
