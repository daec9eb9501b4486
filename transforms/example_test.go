package transforms_test

import (
	"fmt"
	"log"

	"condp/schemas/spec"
	"condp/transforms"
)

func ExampleExperiment() {
	e, err := transforms.NewExperiment(transforms.Dataset{Run: "runs/lv"}, spec.Spec{
		System:   "lv",
		Training: spec.Group{Environments: 16, Trajectories: 10, TestTrajectories: 100},
		New:      spec.Group{Environments: 100, Trajectories: 2, TestTrajectories: 100},
		Sampling: spec.Sampling{Points: 30, Half: 10},
	}, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(e.Layout.Channels, e.Training(), e.New())
	// Output: [x y] {0 2} {2 12}
}
