package pipelines_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"condp/pipelines"
)

func ExampleSimulate() {
	ctx := context.Background()
	s, err := pipelines.LoadSpec(ctx, "lv", []string{"training.environments=2", "new.environments=1", "mask.train_ratio=1"})
	if err != nil {
		log.Fatal(err)
	}
	folder, err := os.MkdirTemp("", "lv")
	if err != nil {
		log.Fatal(err)
	}
	outcome, err := pipelines.Simulate(ctx, s, pipelines.Options{Out: folder, Shards: pipelines.DefaultShards})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(outcome.Tables[:2])
	// Output: [{environments 12} {dataset/train 1200}]
}

func ExamplePresets() {
	fmt.Println(pipelines.Presets())
	// Output: [go gs heat lv ns paper ude]
}
