// Package staged holds the options that only a command gives to the transforms. A user's pipeline passes them
// an element for each row, and gets one for each result. A command keeps both in files, a part at a time, as
// that costs about half as much, can be resumed, and has room for grids, regimens, draws and metrics.
package staged

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/dataset"
	"condp/internal/predict"
	"condp/internal/runs"
	"condp/internal/work"
	"condp/model"
)

// Options are what a transforms.Option sets.
type Options struct {
	Rejects  *beam.PCollection
	Question predict.Question

	// A command's environments are a PCollection<work.Batch>, of the parts of its Input.
	// Adapt then writes to the input's run, and Forecast to the Answers. Both emit nothing but the batches that are Done.
	Input   *Input
	Answers *Answers
	Done    *beam.PCollection
}

// A Part is the trajectories of each of some environments, which are sorted by name.
type Part struct {
	Number   int
	Stored   [][]dataset.Trajectory
	Modelled [][]model.Trajectory // the same, as a model sees them
}

// An Input is a model and some data, which the driver has checked. The model's run need not be finished.
type Input struct {
	Known    runs.Known
	Data     work.Source  // unless the question is only of what lies ahead of the states
	Contexts *work.Source // more evidence to adapt to, with the same parts and environments; nil for none
}
