package report

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/floats"

	"condp/internal/prose"
	"condp/internal/stats"
	"condp/pipelines/internal/chart"
	"condp/schemas/table"
)

// mapSection places the environments by the first two principal components of their codes.
func (r Run) mapSection(ctx context.Context) (section, error) {
	const mostLabelled, mostParameters = 30, 3
	type codeEntry struct {
		Env   string  `parquet:"env"`
		Kind  string  `parquet:"kind"`
		Value float64 `parquet:"value"`
	}
	s := section{Title: "Map of the environments"}
	entries, err := readSample[codeEntry](ctx, r.Folder.Paths().Embeddings, r.Cell.Keys.ID)
	if err != nil {
		return s, err
	}
	codes := lo.PartitionBy(where(entries, func(e codeEntry) bool { return e.Kind == table.KindCode }), func(e codeEntry) string { return e.Env })
	slices.SortFunc(codes, func(a, b []codeEntry) int { return prose.Natural(a[0].Env, b[0].Env) })
	var envs []string
	var vectors [][]float64
	for _, code := range thinned(codes, mostDots) {
		if v := pluck(code, func(e codeEntry) float64 { return e.Value }); len(v) == len(codes[0]) && table.Finite(floats.Norm(v, 2)) != nil {
			envs, vectors = append(envs, code[0].Env), append(vectors, v)
		}
	}
	p, ok := principal(vectors)
	if !ok {
		return s, nil
	}
	if len(envs) <= mostLabelled {
		p.Series[0].Labels = envs
	}
	f, caption := chart.Figure{Title: "Codes of " + prose.Count(len(envs), "environment")}, "Environments that move alike should lie close together."
	if x := r.Cell.Experiment; x != nil {
		f.Panels, err = shaded(ctx, p, envs, x.Dataset.Environments, mostParameters)
		if len(f.Panels) > 0 {
			caption += " Colour is a true parameter, which the model was never told."
		}
	}
	if len(f.Panels) == 0 {
		f.Panels = []chart.Panel{p}
	}
	f.Columns = columnsFor(len(f.Panels))
	s.draw("environments", f, caption)
	return s, err
}

// principal plots vectors along their two main directions, unless they are all alike.
func principal(vectors [][]float64) (p chart.Panel, ok bool) {
	coordinates, shares := stats.Components(vectors)
	if shares == nil {
		return p, false
	}
	component := func(i int) (chart.Axis, []float64) {
		if i >= len(shares) {
			return chart.Axis{Label: "environment, in order of name", Whole: true}, floats.Span(make([]float64, len(vectors)), 1, float64(len(vectors)))
		}
		return chart.Axis{Label: fmt.Sprintf("component %d (%s of the variance)", i+1, prose.Percent(shares[i]))}, coordinates[i]
	}
	dots := chart.Series{Style: chart.Style{Colour: chart.Blue, Marker: chart.Dot}}
	p.X, dots.X = component(0)
	p.Y, dots.Y = component(1)
	p.Series = []chart.Series{dots}
	return p, true
}

// shaded returns a copy of a panel of dots for each of the first few true parameters that vary among their environments.
func shaded(ctx context.Context, p chart.Panel, envs []string, truths table.Table, most int) (panels []chart.Panel, err error) {
	rows, err := readAll[table.Parameter](ctx, truths)
	for _, parameter := range lo.PartitionBy(rows, func(row table.Parameter) string { return row.Name }) {
		values := map[string]float64{}
		for _, row := range parameter {
			values[row.Env] = row.Value
		}
		dots := p.Series[0]
		dots.Shades = pluck(envs, func(env string) float64 {
			if v, known := values[env]; known {
				return v
			}
			return math.NaN()
		})
		if len(panels) < most && slices.Min(dots.Shades) < slices.Max(dots.Shades) {
			p.Series, p.Shading = []chart.Series{dots}, chart.Sequential("true "+parameter[0].Name, dots.Shades)
			panels = append(panels, p)
		}
	}
	return panels, err
}
