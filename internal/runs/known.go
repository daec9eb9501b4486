package runs

import (
	"context"

	"condp/internal/dataset"
	"condp/internal/experiment"
	"condp/internal/predict"
	"condp/internal/work"
	"condp/model"
	"condp/schemas/run"
	"condp/schemas/table"
)

// Known is a trained model, and what a forecast may use of its run's own environments.
type Known struct {
	Fitted Fitted
	Index  []run.Bucket // of the run's codes
	Learnt *Learnt      // nil unless the policy is Auto, and the run has kept its data
	States bool         // the run has them, and data may go on from them
}

// Recollect returns what a forecast may use under a policy, and checks those files.
func (b Base) Recollect(ctx context.Context, policy predict.Policy) (k Known, err error) {
	k = Known{Fitted: b.Fitted, Index: b.Index}
	if policy == predict.New {
		return k, nil
	}
	if err := b.Run.Check(ctx, string(b.Folder.Paths().Codes)); err != nil {
		return k, err
	}
	k.States, err = b.HasStates(ctx)
	if err != nil || policy != predict.Auto {
		return k, err
	}
	for _, t := range b.Learnt.tables() {
		if kept, err := t.Committed(ctx); err != nil || !kept {
			return k, err
		}
		if err := b.Run.Check(ctx, string(t)); err != nil {
			return k, err
		}
	}
	k.Learnt = &b.Learnt
	return k, nil
}

// Forecaster returns that of a question, with k's model.
func (k Known) Forecaster(m *predict.Model, layout dataset.Layout, q predict.Question) predict.Forecaster {
	stored := predict.Stored{Folder: k.Fitted.Run, Keys: k.Fitted.Keys, Trained: k.Fitted.Trained, Index: k.Index, States: k.States}
	if k.Learnt != nil {
		stored.Learnt = func(ctx context.Context, part int) ([][]model.Trajectory, error) {
			return k.Learnt.Source(part).Modelled(ctx, part)
		}
	}
	return predict.Forecaster{Model: m, Layout: layout, Question: q, Stored: stored}
}

// Learnt says where a run keeps the data that its codes were tuned on.
type Learnt struct {
	Measurements work.Source            // of a run on the user's data
	Experiment   *experiment.Experiment // of a simulated one
}

// tables returns those that hold them.
func (l Learnt) tables() []table.Table {
	if l.Experiment == nil {
		return []table.Table{l.Measurements.Table}
	}
	return []table.Table{l.Experiment.Dataset.Train.Parquet, l.Experiment.Dataset.Tune.Parquet}
}

// Source returns the table that holds a part's measurements.
func (l Learnt) Source(part int) work.Source {
	if l.Experiment == nil {
		return l.Measurements
	}
	return l.Experiment.Source(l.Experiment.Learning(part))
}
