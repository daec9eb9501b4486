package report

import (
	"context"
	"fmt"

	"github.com/samber/lo"

	"condp/internal/prose"
	"condp/schemas/table"
)

// addPopulation lays out the typical values, the spreads, the correlations and the noises.
func (r Run) addPopulation(ctx context.Context, s *section) error {
	rows, err := readAll[table.Population](ctx, r.Folder.Paths().Population, r.Cell.Keys.ID)
	g := grid{Caption: "The population", Names: 2, Head: []string{"kind", "name", "value", "standard error", "95% interval", "shrinkage"}}
	if len(rows) > mostRows {
		g.Caption, g.Folded = fmt.Sprintf("The population: the first %d of %d rows", mostRows, len(rows)), true
	}
	for _, row := range rows[:min(len(rows), mostRows)] {
		interval, shrinkage := prose.Absent, prose.Absent
		if row.Lower != nil && row.Upper != nil {
			interval = prose.Number(*row.Lower) + " to " + prose.Number(*row.Upper)
		}
		if row.Shrinkage != nil {
			shrinkage = fmt.Sprintf("%.0f%%", 100**row.Shrinkage)
		}
		g.add(row.Kind+lo.Ternary(row.OfLog, " of log", ""), row.Name, prose.Number(row.Value), number(row.SD), interval, shrinkage)
	}
	s.tabulate(g)
	return err
}
