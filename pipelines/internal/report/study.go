package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"condp/internal/prose"
	"condp/internal/stats"
	"condp/schemas/run"
	"condp/schemas/table"
)

const (
	// oracle is told the true equations. It bounds the other models, and does not compete with them.
	oracle = "oracle"
	// literal is the paper's model to the letter.
	literal = "condp-paper"
)

// A study is a run of many cells. Its figures follow from what the sweeps vary, whatever their names.
type study struct {
	Run
	summary []table.Summary
	cells   map[string]run.Cell
	models  []string // in the order of their styles
	sweeps  []sweep
	main    []sweep // the one that stands for each system
}

// A sweep is its rows of the summary.
type sweep struct {
	name, system, vary string
	noisy              bool
	ratios             []float64
	rows               []table.Summary
}

func newStudy(r Run, summary []table.Summary) study {
	st := study{Run: r, summary: summary, cells: map[string]run.Cell{}, models: []string{"condp", "coda", "leads"}}
	for _, c := range r.Manifest.Cells {
		st.cells[c.ID] = c
	}
	st.models = lo.Union(st.models, pluck(summary, func(row table.Summary) string { return row.Model }))
	for _, rows := range lo.PartitionBy(summary, func(row table.Summary) string { return lo.FromPtr(row.Sweep) }) {
		first := rows[0]
		w := sweep{cmp.Or(lo.FromPtr(first.Sweep), lo.FromPtr(first.System)), lo.FromPtr(first.System), lo.FromPtr(first.Vary), isNoisy(st.cells[first.ID].Spec.Mask), nil, rows}
		w.ratios = slices.Compact(slices.Sorted(slices.Values(pluck(rows, func(row table.Summary) float64 { return orNaN(row.TrainRatio) }))))
		if slices.ContainsFunc(rows, func(row table.Summary) bool { return row.Error == nil }) {
			st.sweeps = append(st.sweeps, w)
		}
	}
	for _, sweeps := range lo.PartitionBy(where(st.sweeps, func(w sweep) bool { return w.vary == "" }), func(w sweep) string { return w.system }) {
		st.main = append(st.main, sweeps[max(slices.IndexFunc(sweeps, func(w sweep) bool { return w.name == w.system }), 0)])
	}
	return st
}

func (st study) chapters() []chapter {
	return []chapter{ready(st.tableOne()), st.sparseForecasts, ready(st.sparsity()), ready(st.ablations()), st.projections, ready(st.discoveries()), ready(st.allSweeps())}
}

// modelsOf returns those that any of the sweeps has.
func (st study) modelsOf(sweeps ...sweep) []string {
	return where(st.models, func(model string) bool {
		return slices.ContainsFunc(sweeps, func(w sweep) bool {
			return slices.ContainsFunc(w.rows, func(row table.Summary) bool { return row.Model == model })
		})
	})
}

// task returns the inductive one, unless the sweep has no new environments.
func (w sweep) task() string {
	if slices.ContainsFunc(w.rows, func(row table.Summary) bool { return lo.FromPtr(row.Task) == table.Inductive }) {
		return table.Inductive
	}
	return table.Transductive
}

// of returns a model's rows for a task, with those of its cells that failed.
func (w sweep) of(model, task string) []table.Summary {
	return where(w.rows, func(row table.Summary) bool { return row.Model == model && (row.Task == nil || *row.Task == task) })
}

func errorOf(row table.Summary) float64 { return orNaN(row.MSE) }

func incomplete(rows []table.Summary) bool {
	return slices.ContainsFunc(rows, func(row table.Summary) bool { return row.Error != nil || row.Failed > 0 })
}

// covers reports whether some rows have a score at each of the sweep's settings and seeds.
// Only then can their mean be compared with another model's.
func (w sweep) covers(rows []table.Summary) bool {
	type place struct {
		train, test, value float64
		seed               int64
	}
	places := func(rows []table.Summary) int {
		return len(lo.UniqBy(rows, func(row table.Summary) place {
			return place{lo.FromPtr(row.TrainRatio), lo.FromPtr(row.TestRatio), lo.FromPtr(row.Value), row.Seed}
		}))
	}
	return places(where(rows, func(row table.Summary) bool { return row.Error == nil })) == places(w.rows)
}

// partial reports whether a model was not run on the whole of a sweep, though nothing of it failed.
func (w sweep) partial(rows []table.Summary) bool {
	return len(rows) > 0 && !incomplete(rows) && !w.covers(rows)
}

// averaged writes the mean error of some cells, marked if it leaves out a failure.
func averaged(rows []table.Summary) string {
	text := exponential(stats.Mean(pluck(rows, errorOf)))
	if incomplete(rows) && text == prose.Absent {
		return "failed"
	} else if incomplete(rows) {
		return "*" + text
	}
	return text
}

type standing struct {
	model string
	error float64
}

// standings ranks the competing models that did the whole of a sweep.
func (st study) standings(w sweep, task string) (ranked []standing) {
	for _, model := range st.modelsOf(w) {
		if rows := w.of(model, task); model != oracle && w.covers(rows) && !incomplete(rows) {
			ranked = append(ranked, standing{model, stats.Mean(pluck(rows, errorOf))})
		}
	}
	slices.SortStableFunc(ranked, func(a, b standing) int { return cmp.Compare(a.error, b.error) })
	return ranked
}

func (st study) verdict() (v verdict) {
	v.Headline = fmt.Sprintf("The study has %s in %s.", prose.Count(len(st.cells), "cell"), prose.Count(len(st.sweeps), "sweep"))
	var winners []string
	won := map[string][]string{} // the systems of each
	for _, w := range st.main {
		ranked := st.standings(w, w.task())
		if len(ranked) == 0 {
			continue
		}
		const tiles = 4
		for _, s := range ranked[:min(len(ranked), max(tiles/len(st.main), 1))] {
			v.Numbers = append(v.Numbers, headlineNumber{prose.Number(s.error), fmt.Sprintf("%s on %s: %s mean squared error", s.model, w.system, w.task())})
		}
		if len(ranked) > 1 {
			if won[ranked[0].model] == nil {
				winners = append(winners, ranked[0].model)
			}
			won[ranked[0].model] = append(won[ranked[0].model], w.system)
			v.note("On %s the next is %s, with %s times the error.", w.system, ranked[1].model, prose.Digits(ranked[1].error/ranked[0].error, 2))
		}
		if i := slices.IndexFunc(ranked, func(s standing) bool { return s.model == literal }); i > 1 {
			v.note("The paper’s model to the letter, %s, is number %d of %d there.", literal, i+1, len(ranked))
		}
	}
	if len(winners) > 0 {
		v.Headline = strings.Join(pluck(winners, func(model string) string {
			return model + " has the lowest error on " + strings.Join(won[model], ", ")
		}), "; ") + "."
		v.Notes = []string{strings.Join(v.Notes, " ")}
	}
	if slices.ContainsFunc(st.sweeps, func(w sweep) bool { return incomplete(w.rows) }) {
		v.note("A * marks a mean that leaves out failed forecasts or cells. Such a model is not ranked.")
	}
	if slices.ContainsFunc(st.main, func(w sweep) bool {
		return slices.ContainsFunc(st.models, func(model string) bool { return w.partial(w.of(model, w.task())) })
	}) {
		v.note("A † marks a mean over only some of a sweep’s ratios or seeds. Such a model is not ranked.")
	}
	v.Notes = append(v.Notes, failedCellsNote(st.summary)...)
	return v
}
