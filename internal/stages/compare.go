package stages

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/predict"
	"condp/internal/store"
	"condp/schemas/dataset"
	"condp/schemas/output"
	"condp/schemas/table"
)

func init() { beam.RegisterDoFn(&compareFn{}) }

// A Comparison sums up how forecasts met the withheld values of one channel.
type Comparison struct {
	Environments, Points, Failed, Covered int64
	Model, LastValue, MeanCurve           float64 // squared errors, where the model did not fail
	Widths                                float64 // of the bands
	BeatsLastValue, BeatsMeanCurve        int64   // in how many environments
}

func (c *Comparison) add(row table.HeldOut) {
	if c.Points++; row.Mean == nil || row.Lower == nil || row.Upper == nil {
		c.Failed++
		return
	}
	square := func(forecast float64) float64 { return (forecast - row.Value) * (forecast - row.Value) }
	c.Model, c.LastValue, c.MeanCurve = c.Model+square(*row.Mean), c.LastValue+square(row.LastValue), c.MeanCurve+square(row.MeanCurve)
	if c.Widths += *row.Upper - *row.Lower; *row.Lower <= row.Value && row.Value <= *row.Upper {
		c.Covered++
	}
}

// close ends the sums of one environment.
func (c Comparison) close() Comparison {
	c.Environments = min(c.Points, 1)
	if c.Failed == 0 && c.Model < c.LastValue {
		c.BeatsLastValue = 1
	}
	if c.Failed == 0 && c.Model < c.MeanCurve {
		c.BeatsMeanCurve = 1
	}
	return c
}

// Merge adds other environments' sums to c.
func (c *Comparison) Merge(other Comparison) {
	c.Environments += other.Environments
	c.Points += other.Points
	c.Failed += other.Failed
	c.Covered += other.Covered
	c.Model += other.Model
	c.LastValue += other.LastValue
	c.MeanCurve += other.MeanCurve
	c.Widths += other.Widths
	c.BeatsLastValue += other.BeatsLastValue
	c.BeatsMeanCurve += other.BeatsMeanCurve
}

// Compare takes a PCollection<Batch> of the data's parts, and sets each withheld
// value beside its fold's forecast and the two naive ones. It writes those rows, and
// a Comparison for each channel.
func Compare(s beam.Scope, v Validation, parts beam.PCollection) {
	beam.ParDo0(s.Scope("Compare"), &compareFn{v}, parts)
}

// Comparisons returns the path of a part's sums, which have a row for each channel.
func (v Validation) Comparisons(part int) string { return scratch(v.Run, "_comparisons").Part(part) }

type compareFn struct{ Validation Validation }

func (f *compareFn) ProcessElement(ctx context.Context, parts Batch) error {
	return parts.eachMissing(ctx, f.Validation.Comparisons, f.Validation.compare)
}

func (v Validation) compare(ctx context.Context, part int) error {
	envs, err := v.Data.environments(ctx, part)
	if err != nil {
		return err
	}
	var rows []table.HeldOut
	sums := make([]Comparison, len(v.Data.Layout.Channels))
	for fold := range v.Folds {
		heldOut := v.heldOut(part, len(envs), fold)
		if len(heldOut) == 0 {
			continue
		}
		var answers []predict.Answer
		for a, err := range v.Forecasting(fold).Read(ctx, part) {
			if err != nil {
				return err
			}
			answers = append(answers, a)
		}
		curves, err := table.Read[curve](ctx, v.Curves(fold))
		if err != nil {
			return err
		}
		for _, i := range heldOut {
			own := make([]Comparison, len(sums))
			for _, t := range envs[i] {
				if len(answers) == 0 || answers[0].Env != t.Env || answers[0].Traj != t.Name {
					return store.Damaged(v.Forecasting(fold).Answers(part), errors.New("it answers other trajectories"))
				}
				v.eachWithheld(t, answers[0].Forecast, curves, func(channel int, row table.HeldOut) {
					row.Cell = v.Cell(fold).Keys
					own[channel].add(row)
					rows = append(rows, row)
				})
				answers = answers[1:]
			}
			for c := range sums {
				sums[c].Merge(own[c].close())
			}
		}
	}
	if err := table.Write(ctx, v.Run.Paths().Forecasts.PartOf(v.Keys.ID, part), rows); err != nil {
		return err
	}
	return table.Write(ctx, v.Comparisons(part), sums)
}

// eachWithheld visits the measurements of t that its fold was not shown. Where
// none of a channel was shown, the mean curve stands in for its last value.
func (v Validation) eachWithheld(t dataset.Trajectory, f output.Forecast, means []curve, visit func(channel int, row table.HeldOut)) {
	layout, shown := v.Data.Layout, v.Shown(t)
	forecasts, past := slices.Collect(output.Rows(f, layout.Channels, layout.Grid)), make([]curve, layout.Width())
	for j := range past {
		past[j] = v.curveOf(shown, j)
	}
	for i, value := range t.Values {
		if math.IsNaN(value) || !math.IsNaN(shown.Values[i]) {
			continue
		}
		time, j := t.Times[i/layout.Width()], i%layout.Width()
		asked, _ := slices.BinarySearch(f.Times, time)
		row := table.HeldOut{Row: forecasts[asked*layout.Width()+j], Value: value, MeanCurve: means[j].at(v.aligned(t, time))}
		if row.LastValue = row.MeanCurve; len(past[j].Times) > 0 {
			row.LastValue = past[j].at(math.Inf(1))
		}
		visit(j/layout.Grid.Points(), row)
	}
}
