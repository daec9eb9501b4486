package report

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"condp/internal/experiment"
	"condp/internal/pool"
	"condp/internal/predict"
	"condp/pipelines/internal/chart"
	"condp/schemas/run"
	"condp/schemas/table"
)

func (st study) experiment(c run.Cell) (experiment.Experiment, error) {
	return experiment.New(st.Folder.Dataset(c.Dataset), c.Spec, uint64(c.Seed))
}

// sparseForecasts shows one trajectory as a few models forecast it from more and more points.
func (st study) sparseForecasts(ctx context.Context) (section, error) {
	const mostShown = 3 // models, and ratios
	s := section{Title: "Figure 3: forecasts"}
	for _, w := range st.main {
		cells := where(w.rows, func(row table.Summary) bool {
			c := st.cells[row.ID]
			return lo.FromPtr(row.Task) == w.task() && row.Model == c.Spec.Model.Name && c.Checkpoint != "" && row.Seed == w.rows[0].Seed
		})
		models := where(st.models, func(model string) bool {
			return slices.ContainsFunc(cells, func(row table.Summary) bool { return row.Model == model })
		})
		ratios := thinned(w.ratios, mostShown)
		var chosen []run.Cell
		for _, model := range models[:min(len(models), mostShown)] {
			for _, ratio := range ratios {
				if i := slices.IndexFunc(cells, func(row table.Summary) bool { return row.Model == model && orNaN(row.TrainRatio) == ratio }); i >= 0 {
					chosen = append(chosen, st.cells[cells[i].ID])
				}
			}
		}
		panels, err := pool.Fetch(ctx, chosen, st.firstForecast)
		if panels := slices.Concat(panels...); err != nil || len(panels) > 0 {
			f := figureOf("One trajectory of "+w.system+", by model and sparsity", panels)
			if len(ratios) > 1 {
				f.Columns = len(ratios)
			}
			s.draw("figure-3", f, "The first channel of the first test trajectory, in the first of the "+describeTask(w.task())+". A band may be too thin to see.")
			return s, err
		}
	}
	return s, nil
}

// firstForecast returns a panel, or none for a field.
func (st study) firstForecast(ctx context.Context, c run.Cell) ([]chart.Panel, error) {
	x, err := st.experiment(c)
	if err != nil || x.Layout.Grid.IsField() {
		return nil, err
	}
	part := x.New().From % x.All().To
	points, err := readScored(ctx, x, c.ID, part)
	if err != nil || len(points) == 0 {
		return nil, err
	}
	points, err = withContext(ctx, x, where(points, func(p point) bool { return p.Env == points[0].Env && p.Traj == points[0].Traj }))
	p := sketch{layout: x.Layout, level: predict.DefaultLevel, exact: true}.panel(points, x.Layout.Channels[0])
	p.Title = c.Spec.Model.Name + ", " + describeMask(c.Spec.Mask) + p.Title
	return []chart.Panel{p}, err
}

// projections shows the stored t-SNE maps, and how well the vectors on them tell the true parameters.
func (st study) projections(ctx context.Context) (section, error) {
	kinds := map[string]string{table.KindCode: "codes ξ", table.KindControl: "controls u"}
	name := func(c table.Cell, kind string) string {
		return fmt.Sprintf("%s on %s: %s", c.Model, lo.FromPtr(c.System), kinds[kind])
	}
	s := section{Title: "Figure 6: codes"}
	rows, err := readSample[table.Projection](ctx, st.Folder.Paths().Projections)
	if err != nil {
		return s, err
	}
	var panels []chart.Panel
	for _, cloud := range lo.PartitionBy(rows, func(row table.Projection) string { return row.ID + row.Kind }) {
		dots := chart.Series{Style: chart.Style{Colour: chart.Blue, Marker: chart.Dot}}
		for _, row := range cloud {
			dots.Add(row.X, row.Y)
		}
		p := chart.Panel{Title: name(cloud[0].Cell, cloud[0].Kind), X: chart.Axis{Label: "t-SNE 1"}, Y: chart.Axis{Label: "t-SNE 2"}, Series: []chart.Series{dots}}
		truths := st.Folder.Dataset(st.cells[cloud[0].ID].Dataset).Environments
		coloured, err := shaded(ctx, p, pluck(cloud, func(row table.Projection) string { return row.Env }), truths, 1)
		if err != nil {
			return s, err
		}
		panels = append(panels, append(coloured, p)[0])
	}
	s.draw("figure-6", figureOf("Codes and controls of new environments", panels), "Colour is a true parameter, which the model was never told.")

	fits, err := readSample[table.Predictability](ctx, st.Folder.Paths().Predictability)
	g := grid{Caption: "How well they tell the true parameters", Names: 2, Head: []string{"vectors", "R² of a linear regression, on environments that it did not see"}}
	for _, rows := range lo.PartitionBy(fits, func(row table.Predictability) string { return row.ID + row.Kind }) {
		g.add(name(rows[0].Cell, rows[0].Kind), strings.Join(pluck(rows, func(row table.Predictability) string { return fmt.Sprintf("%s %.2f", row.Name, row.R2) }), ", "))
	}
	s.tabulate(g)
	return s, err
}
