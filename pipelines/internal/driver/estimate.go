package driver

import (
	"cmp"
	"fmt"

	"condp/internal/experiment"
	"condp/schemas/run"
)

// Rough costs in seconds on two 2 GHz cores: means over the models of the paper's study.
const (
	trainingPerChannel = 16.0
	trainingOnAGrid    = 200.0
	testingPerValue    = 6e-6 // adapting, scoring and discovering, for each value of a dataset
)

// estimate says what some cells will cost.
func estimate(cells []*run.Cell) string {
	datasets, trainings := map[string]bool{}, map[string]bool{}
	seconds := 0.0
	for _, c := range cells {
		e, err := experiment.New(run.Dataset{}, c.Spec, 0)
		if err != nil {
			continue
		}
		training := trainingPerChannel * float64(len(e.Layout.Channels))
		if e.Layout.Grid.IsField() {
			training = trainingOnAGrid
		}
		seconds += testingPerValue * float64(e.Values())
		if !trainings[c.Checkpoint] {
			seconds += training * cmp.Or(c.Spec.Model.Effort, 1)
		}
		datasets[c.Dataset], trainings[c.Checkpoint] = true, true
	}
	return fmt.Sprintf("To do: %d cells (datasets: %d, trainings: %d), in roughly %.0f min on two cores",
		len(cells), len(datasets), len(trainings), max(seconds/60, 1))
}
