package runners_test

import (
	"fmt"

	"condp/runners"
)

func ExampleNew() {
	_, err := runners.New(runners.Config{Runner: "spark"})
	fmt.Println(err)
	_, err = runners.New(runners.Config{Runner: "dataflow", Region: "europe-west4"})
	fmt.Println(err)
	// Output:
	// there is no runner "spark": choose one of direct, prism, flink, dataflow
	// the dataflow runner needs --project, --staging-location
}
