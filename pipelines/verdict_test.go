package pipelines

import (
	"testing"

	"condp/internal/stages"
	"condp/schemas/table"
)

func TestOnlyAClearLeadIsBetter(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*stages.Comparison)
		want   string
	}{
		"clear":           {func(*stages.Comparison) {}, table.Better},
		"slight":          {func(c *stages.Comparison) { c.Model = 90 }, table.Unclear},
		"in few":          {func(c *stages.Comparison) { c.BeatsMeanCurve = 2 }, table.Unclear},
		"on few points":   {func(c *stages.Comparison) { c.Points = 4 }, table.Unclear},
		"none withheld":   {func(c *stages.Comparison) { *c = stages.Comparison{} }, table.Unclear},
		"beaten by one":   {func(c *stages.Comparison) { c.LastValue = 20 }, table.Worse},
		"often diverging": {func(c *stages.Comparison) { c.Failed = 5 }, table.Worse},
	} {
		sums := stages.Comparison{Environments: 4, Points: 40, Model: 25, LastValue: 400, MeanCurve: 100, BeatsLastValue: 4, BeatsMeanCurve: 3}
		if c.change(&sums); judge(sums).Verdict != c.want {
			t.Errorf("%s: got %s, want %s", name, judge(sums).Verdict, c.want)
		}
	}
}

func TestAValidationWithNoClearLeadIsAFinding(t *testing.T) {
	row := func(channel string, rmse float64) table.Validation {
		return table.Validation{Channel: channel, RMSE: &rmse, LastValueRMSE: new(4.0), MeanCurveRMSE: new(2.0)}
	}
	found := ""
	for _, finding := range shortfalls([]table.Validation{row("a", 1), row("b", 1.9), {Channel: "c", Verdict: table.Worse}}) {
		found += *finding.Channel
	}
	if found != "bc" {
		t.Errorf("the findings are of %q, want b and c", found)
	}
}
