package experiment_test

import (
	"fmt"
	"log"

	"condp/internal/experiment"
	"condp/schemas/run"
	"condp/schemas/spec"
)

func ExampleExperiment() {
	s := spec.Default()
	s.System = "lv"
	s.Training = spec.Group{Environments: 16, Trajectories: 10, TestTrajectories: 100}
	s.New = spec.Group{Environments: 100, Trajectories: 2, TestTrajectories: 100}
	s.Sampling.Points, s.Sampling.Half = 30, 10
	e, err := experiment.New(run.Folder("runs/lv").Dataset(""), s, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(e.Layout.Channels, e.Training(), e.New())

	s.Mask.TrainRatio = 0
	_, err = experiment.New(run.Folder("runs/lv").Dataset(""), s, 1)
	fmt.Println(err)
	// Output:
	// [x y] {0 2} {2 12}
	// mask.train_ratio is 0, but must be above 0 and at most 1
}
