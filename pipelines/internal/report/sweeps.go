package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/samber/lo"
	"gonum.org/v1/gonum/stat"

	"condp/internal/partfile"
	"condp/internal/stats"
	"condp/pipelines/internal/chart"
	"condp/schemas/table"
)

// mostPanels bounds a figure that has a panel for each sweep or cell.
const mostPanels = 12

const contextKey = "mask.context"

var (
	// families are CoNDP as it is here and as in the paper, each with its ablations.
	// Their errors are too far apart to share a panel.
	families = [][]string{{"condp", "condp" + partfile.Untuned}, {literal, literal + partfile.Untuned, "ndp", "np"}}
	// sparsityKeys are those of a spec that thin the data out.
	sparsityKeys = []string{"mask.train_ratio", "mask.test_ratio", "mask.drop_environments"}
)

// overRatios reports whether the ratio is all that a sweep varies.
func (w sweep) overRatios() bool { return w.vary == "" && len(w.ratios) > 1 }

// setting returns where a row stands along a sweep's axis.
func (w sweep) setting(row table.Summary) float64 {
	if w.vary != "" {
		return orNaN(row.Value)
	}
	return orNaN(row.TrainRatio)
}

// curves plots some models' means of a value against what a sweep varies.
func (st study) curves(w sweep, models []string, label string, value func(table.Summary) float64) chart.Panel {
	settings := slices.Compact(slices.Sorted(slices.Values(pluck(w.rows, w.setting))))
	const wide = 8 // the ratio of the ends of an axis that is better logarithmic
	p := chart.Panel{
		Title: w.name, Y: chart.Axis{Label: label, Log: true},
		X: chart.Axis{Label: cmp.Or(w.vary, "share of points kept, ρ"), Ticks: settings, Log: settings[0] > 0 && slices.Max(settings) > wide*settings[0]},
	}
	for _, model := range models {
		line, rows := chart.Series{Name: model, Style: chart.Distinct(slices.Index(st.models, model))}, w.of(model, w.task())
		for _, x := range thinned(settings, mostRows) {
			if y := stats.Mean(pluck(where(rows, func(row table.Summary) bool { return w.setting(row) == x }), value)); !math.IsNaN(y) {
				line.Add(x, y)
			}
		}
		p.Series = append(p.Series, line)
	}
	return p
}

func (st study) errorCurves(w sweep, models []string) chart.Panel {
	return st.curves(w, models, "mean squared error, "+w.task(), errorOf)
}

// rivals returns a sweep's models without the oracle and the ablations, unless that leaves none.
func (st study) rivals(w sweep) []string {
	all := st.modelsOf(w)
	if rivals := where(all, func(model string) bool {
		return model != oracle && !slices.Contains(slices.Concat(families...)[1:], model)
	}); len(rivals) > 0 {
		return rivals
	}
	return all
}

func figureOf(title string, panels []chart.Panel) chart.Figure {
	panels = panels[:min(len(panels), mostPanels)]
	return chart.Figure{Title: title, Columns: columnsFor(len(panels)), Panels: panels}
}

const meanOverSeeds = "A panel is named after its sweep, and a point is a mean over the seeds."

func (st study) sparsity() section {
	s := section{Title: "Figure 4: sparsity"}
	sweeps := where(st.sweeps, func(w sweep) bool { return w.overRatios() || slices.Contains(sparsityKeys, w.vary) })
	s.draw("figure-4", figureOf("Errors as the data thin out", pluck(sweeps, func(w sweep) chart.Panel { return st.errorCurves(w, st.rivals(w)) })), meanOverSeeds)
	return s
}

func (st study) ablations() section {
	var panels []chart.Panel
	for _, w := range st.sweeps {
		models := st.modelsOf(w)
		ablated := slices.ContainsFunc(models, func(model string) bool { return slices.Contains(families[1], model) })
		if w.vary != contextKey && (!w.overRatios() || !ablated) {
			continue
		}
		for i, family := range families {
			// Other models that were given a context of each size join the first family.
			if own := where(models, func(model string) bool {
				return slices.Contains(family, model) || i == 0 && w.vary == contextKey && !slices.Contains(families[1], model)
			}); len(own) > 0 {
				panels = append(panels, st.errorCurves(w, own))
			}
		}
	}
	s := section{Title: "Figure 5: ablations"}
	s.draw("figure-5", figureOf("Parts of the model, and the size of the context", panels),
		meanOverSeeds+" condp-paper is the paper’s model to the letter; ndp lacks its code, and np its differential equation too.")
	return s
}

func (st study) discoveries() section {
	const label = "summed error of the coefficients"
	value := func(row table.Summary) float64 { return orNaN(row.EquationError) }
	sweeps := where(st.sweeps, func(w sweep) bool { return w.vary == "" && !math.IsNaN(stats.Mean(pluck(w.rows, value))) })
	panels := pluck(where(sweeps, sweep.overRatios), func(w sweep) chart.Panel { return st.curves(w, st.rivals(w), label, value) })
	for _, w := range sweeps {
		if p := st.dots(w, label, value); len(p.Y.Names) > 0 && !w.overRatios() && (w.noisy || len(panels) == 0) {
			p.Series[0].Name = ""
			panels = append(panels, p)
		}
	}
	s := section{Title: "Figure 7: equations"}
	s.draw("figure-7", figureOf("Errors of the discovered equations", panels),
		"SINDy is run on each model’s forecasts. Its coefficients’ absolute errors are summed, and averaged over the new environments.")
	return s
}

// allSweeps draws the sweeps that no other figure does, and gives the numbers of all.
func (st study) allSweeps() section {
	const mostSweeps, mostSettings = 40, 12
	s := section{Title: "Every sweep"}
	others := where(st.sweeps, func(w sweep) bool {
		return w.vary != "" && w.vary != contextKey && !slices.Contains(sparsityKeys, w.vary)
	})
	s.draw("sweeps", figureOf("Other settings", pluck(others, func(w sweep) chart.Panel { return st.errorCurves(w, st.modelsOf(w)) })), meanOverSeeds)
	s.say("A ± gives the standard deviation over the seeds.")
	for _, w := range st.sweeps[:min(len(st.sweeps), mostSweeps)] {
		rows := slices.Clone(w.rows)
		slices.SortStableFunc(rows, func(a, b table.Summary) int { return cmp.Compare(w.setting(a), w.setting(b)) })
		heads := thinned(pluck(lo.PartitionBy(rows, w.heading), func(rows []table.Summary) string { return w.heading(rows[0]) }), mostSettings)
		g := grid{Caption: fmt.Sprintf("%s: %s mean squared error on %s", w.name, w.task(), w.system), Folded: len(st.sweeps) > 1, Names: 1, Head: append([]string{"model"}, heads...)}
		if w.vary != "" {
			g.Caption += ", by " + w.vary
		}
		for _, model := range st.modelsOf(w) {
			row, own := []entry{{Text: model}}, w.of(model, w.task())
			for _, head := range heads {
				seeds := where(own, func(row table.Summary) bool { return w.heading(row) == head })
				e := entry{Text: averaged(seeds)}
				if errors := where(pluck(seeds, errorOf), isNumber); len(errors) > 1 {
					e.Text += " ± " + exponential(stat.StdDev(errors, nil))
				}
				row = append(row, e)
			}
			g.Rows = append(g.Rows, row)
		}
		s.tabulate(g)
	}
	return s
}

// heading names a row's column in its sweep's table.
func (w sweep) heading(row table.Summary) string {
	ratios := describeRatios(orNaN(row.TrainRatio), orNaN(row.TestRatio))
	switch {
	case w.vary == "":
		return ratios
	case len(w.ratios) > 1 && w.vary != sparsityKeys[0]:
		return fmt.Sprint(w.setting(row), " at ", ratios)
	}
	return fmt.Sprint(w.setting(row))
}

// dots plots the mean of a value for each model that did the whole of a sweep, with the least at
// the top. Without noise the oracle's is mere rounding, which would crowd the others into a corner.
func (st study) dots(w sweep, label string, value func(table.Summary) float64) chart.Panel {
	var ranked []standing
	for _, model := range st.modelsOf(w) {
		rows := w.of(model, w.task())
		if v := stats.Mean(pluck(rows, value)); !math.IsNaN(v) && w.covers(rows) && (model != oracle || w.noisy) {
			ranked = append(ranked, standing{model, v})
		}
	}
	slices.SortStableFunc(ranked, func(a, b standing) int { return cmp.Compare(b.error, a.error) })
	ranked = ranked[max(len(ranked)-mostModels, 0):]
	p := chart.Panel{Title: w.name, X: chart.Axis{Label: label, Log: true}}
	ours := chart.Series{Name: "here", Style: chart.Style{Colour: chart.Blue, Marker: chart.Dot}}
	for i, s := range ranked {
		p.Y.Names = append(p.Y.Names, s.model)
		ours.Add(s.error, float64(i))
	}
	p.Series = []chart.Series{ours}
	return p
}

// mostModels is how many fit down the side of a panel.
const mostModels = 15
