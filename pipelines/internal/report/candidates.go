package report

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/samber/lo"

	"condp/internal/prose"
	"condp/schemas/table"
)

// candidateSection lists the forms that a model tried while it sized itself, the chosen ones first.
func (r Run) candidateSection(ctx context.Context) (section, error) {
	s := section{Title: "The model’s form"}
	writers := r.Cell.Trainings[:min(len(r.Cell.Trainings), mostFolds)]
	rows, err := readAll[table.Candidate](ctx, r.Folder.Paths().Candidates, writers...)
	if len(rows) == 0 {
		return s, err
	}
	if len(writers) == 1 {
		s.say("%s", Choice(rows))
	}
	s.say("Forecasts average the forms with a share, which are in bold. " +
		"The error is the ranked probability score of held-out forecasts, in the channels’ standard deviations. " +
		"A form whose likelihood ruled it out has none. " +
		"That of a neural field which lost by far is flattered, as it had seen those values.")
	for _, tried := range lo.PartitionBy(rows, func(row table.Candidate) string { return row.ID }) {
		g := grid{Caption: "Forms that were tried", Names: 2, Head: []string{"terms", "hidden states", "code size", "weights", "error", "share"}}
		if len(writers) > 1 {
			g.Caption, g.Folded = fmt.Sprint(g.Caption, " in fold ", slices.Index(writers, tried[0].ID)+1), true
		}
		slices.SortStableFunc(tried, func(a, b table.Candidate) int {
			return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(lo.FromPtrOr(a.Error, math.Inf(1)), lo.FromPtrOr(b.Error, math.Inf(1))))
		})
		for i, c := range tried {
			g.add(c.Terms, strings.TrimSpace(prose.Whole(c.Hidden)+" "+c.Wiring), prose.Whole(c.CodeSize), prose.Whole(c.Weights), number(c.Error), prose.Percent(c.Share))
			for j := range g.Rows[i] {
				g.Rows[i][j].Best = c.Share > 0
			}
		}
		s.tabulate(g)
	}
	return s, nil
}

// Choice says in a line which kind of field one training chose among some forms, and why. With none, the neural field was not challenged.
func Choice(tried []table.Candidate) string {
	const terms = "libraries of terms"
	best, winner := map[string]float64{}, ""
	for _, c := range tried {
		kind := terms
		switch c.Terms {
		case "neural", "latent":
			kind = "the " + c.Terms + " field"
		case "law":
			kind = "a sparse law"
		case "series":
			kind = "the series model"
			if c.Wiring != "" {
				kind += " (cycles: " + c.Wiring + ")"
			}
		}
		if least, known := best[kind]; c.Error != nil && (!known || *c.Error < least) {
			best[kind] = *c.Error
		}
		if c.Share > 0 {
			winner = kind
		}
	}
	var rivals []string
	for _, kind := range slices.Sorted(maps.Keys(best)) {
		if kind != winner {
			rivals = append(rivals, fmt.Sprintf("%.3g for %s", best[kind], kind))
		}
	}
	listed := strings.Replace(strings.Join(rivals, " and "), " and ", ", ", max(len(rivals)-2, 0))
	switch {
	case winner == "":
		return "Chose the neural field, as it left too little unexplained for another to gain."
	case tried[0].Terms == "law":
		return "Chose a sparse law, as it leaves nothing but noise. ‘condp discover’ writes it down, beside its rivals."
	case rivals == nil && tried[0].Terms == "series":
		return fmt.Sprintf("Chose %s, as the data clearly follow the calendar, which no other kind knows.", winner)
	case rivals == nil:
		return fmt.Sprintf("Chose %s, as no other kind of field suits these data.", winner)
	case best[winner] > slices.Min(slices.Collect(maps.Values(best))):
		return fmt.Sprintf("Chose %s, as no other kind was clearly better on held-out data: an error of %.3g, against %s.", winner, best[winner], listed)
	}
	return fmt.Sprintf("Chose %s, for the least error on held-out data: %.3g, against %s.", winner, best[winner], listed)
}
