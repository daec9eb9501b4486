package pipelines

import (
	"testing"

	"condp/schemas/table"
	"condp/transforms"
)

func TestOnlyAClearLeadIsBetter(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*transforms.Comparison)
		want   string
	}{
		"clear":           {func(*transforms.Comparison) {}, table.Better},
		"slight":          {func(c *transforms.Comparison) { c.Model = 90 }, table.Unclear},
		"in few":          {func(c *transforms.Comparison) { c.BeatsMeanCurve = 2 }, table.Unclear},
		"on few points":   {func(c *transforms.Comparison) { c.Points = 4 }, table.Unclear},
		"none withheld":   {func(c *transforms.Comparison) { *c = transforms.Comparison{} }, table.Unclear},
		"beaten by one":   {func(c *transforms.Comparison) { c.LastValue = 20 }, table.Worse},
		"often diverging": {func(c *transforms.Comparison) { c.Failed = 5 }, table.Worse},
	} {
		sums := transforms.Comparison{Environments: 4, Points: 40, Model: 25, LastValue: 400, MeanCurve: 100, BeatsLastValue: 4, BeatsMeanCurve: 3}
		if c.change(&sums); judge(sums).Verdict != c.want {
			t.Errorf("%s: got %s, want %s", name, judge(sums).Verdict, c.want)
		}
	}
}
