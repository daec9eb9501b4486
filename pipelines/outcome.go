package pipelines

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"condp/schemas/table"
	"condp/transforms"
)

// An Outcome describes a finished run.
type Outcome struct {
	Folder    string
	Unchanged bool // the run was finished already
	Tables    []TableSize
	Scores    []Score

	// Terms counts the discovered coefficients that have a true value, and
	// TermError is their mean absolute error.
	Terms     int
	TermError float64
}

// TableSize gives a table's path within its run, and its number of rows.
type TableSize struct {
	Name string
	Rows int64
}

// A Score is one model's result on one task. Its means are over the target
// values whose forecasts did not fail, and NaN if all did.
type Score struct {
	Model, Task    string
	Environments   int
	MSE, Coverage  float64
	Points, Failed int64
}

// Failed returns how many scored values have no forecast.
func (o Outcome) Failed() (values int64) {
	for _, s := range o.Scores {
		values += s.Failed
	}
	return values
}

func (r *run) describe(ctx context.Context) (Outcome, error) {
	f, o := r.folder, Outcome{Folder: r.Out}
	for _, t := range []table.Table{
		f.Scores(), f.Coefficients(), f.Forecasts(), f.Training(), f.Embeddings(), f.Codes(), f.Environments(),
		f.Dataset(transforms.Train), f.Dataset(transforms.Tune), f.Dataset(transforms.Test), f.Dataset(transforms.Targets),
	} {
		if committed, err := t.Committed(); err != nil {
			return o, err
		} else if !committed {
			continue
		}
		rows, err := t.Count(ctx)
		if err != nil {
			return o, err
		}
		o.Tables = append(o.Tables, TableSize{strings.TrimPrefix(strings.TrimPrefix(string(t), r.Out), "/"), rows})
	}
	err := cmp.Or(
		table.Each(ctx, f.Scores(), o.addScore),
		table.Each(ctx, f.Coefficients(), o.addCoefficient),
	)
	for i := range o.Scores {
		s := &o.Scores[i]
		s.MSE /= float64(s.Points - s.Failed)
		s.Coverage /= float64(s.Points - s.Failed)
	}
	o.TermError /= float64(max(o.Terms, 1))
	return o, err
}

func (o *Outcome) addScore(row table.Score) {
	i := slices.IndexFunc(o.Scores, func(s Score) bool { return s.Model == row.Model && s.Task == row.Task })
	if i < 0 {
		i, o.Scores = len(o.Scores), append(o.Scores, Score{Model: row.Model, Task: row.Task})
	}
	s := &o.Scores[i]
	s.Environments++
	s.Points += row.Points
	s.Failed += row.Failed
	if row.MSE != nil && row.Coverage != nil {
		s.MSE += *row.MSE * float64(row.Points-row.Failed)
		s.Coverage += *row.Coverage * float64(row.Points-row.Failed)
	}
}

func (o *Outcome) addCoefficient(row table.Coefficient) {
	if row.AbsError != nil {
		o.Terms++
		o.TermError += *row.AbsError
	}
}
