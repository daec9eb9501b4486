package pipelines

import (
	"context"
	"slices"

	"condp/internal/dataset"
	"condp/internal/output"
	"condp/internal/predict"
	"condp/internal/runs"
	"condp/pipelines/internal/driver"
	"condp/pipelines/internal/stages"
	"condp/schemas/fault"
	"condp/transforms"
)

// standing returns what takes the place of data in a forecast from a run's states. It has their parts, and no source.
func standing(d driver.Driver, b runs.Base, known runs.Known, q Question) (*intake, error) {
	switch {
	case q.Horizon == 0 && q.Until == "":
		return nil, fault.Inputf("with no data, nothing says which times to forecast\nGive --horizon or --until, or a file of rows.")
	case q.Continue != "":
		return nil, fault.Inputf("--continue takes each environment of the data for a plan, and no data are given\nName a file of plans after the run.")
	case q.GivenUntil != "" || q.Codes == transforms.New:
		return nil, fault.Inputf("--given-until and --codes new are about data, and none are given\nLeave them out, or name a file after the run.")
	case !known.States:
		return nil, lackOfStates(b)
	}
	in := &intake{mapping: b.Mapping, layout: dataset.LayoutOf(b.Mapping), worker: d}
	in.First, in.Extent = make([]int, len(b.Index)), predict.Extent{Adds: true, Shows: true}
	return in, nil
}

// measuredOf returns the rows at hand of the first trajectory that was forecast.
func measuredOf(ctx context.Context, in *intake, f stages.Forecasting, first output.Forecast) (dataset.Trajectory, error) {
	if !f.Question.OnlyAhead {
		envs, err := in.staged().Environments(ctx, 0)
		if err != nil {
			return dataset.Trajectory{}, err
		}
		return envs[0][0], nil
	}
	states, err := predict.ReadStates(ctx, f.Known.Fitted.Run.Paths().States.Part(0), in.layout)
	i := slices.IndexFunc(states, func(s predict.State) bool { return s.Env == first.Env && s.Name == first.Traj })
	if i < 0 {
		return dataset.Trajectory{}, err
	}
	return dataset.Trajectory(states[i].Trajectory), nil
}
