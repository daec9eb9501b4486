package run_test

import (
	"fmt"
	"log"

	"condp/schemas/run"
	"condp/schemas/spec"
)

func ExampleRecipe_Changes() {
	before := run.Recipe{Command: "fit", Seed: 1 << 60, Model: &spec.Model{Width: 32}, Data: &run.Data{Rows: 9, Digest: "a"}}
	now := run.Recipe{Command: "fit", Seed: 1<<60 + 1, Model: &spec.Model{Width: 64}, Data: &run.Data{Rows: 9, Digest: "b"}}
	now.Mapping.Env = "site"
	changes, err := before.Changes(now)
	if err != nil {
		log.Fatal(err)
	}
	for _, change := range changes {
		fmt.Println(change)
	}
	// Output:
	// the data have changed, though not their number of rows
	// mapping.env was unset, and is now site
	// model.width was 32, and is now 64
	// seed was 1152921504606846976, and is now 1152921504606846977
}
