package assess

import (
	"math"
	"testing"

	"condp/model"
)

func TestOnlyAClearLeadIsBetter(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*Comparison)
		want   string
	}{
		"clear":           {func(*Comparison) {}, better},
		"slight":          {func(c *Comparison) { c.Model = 90 }, unclear},
		"in few":          {func(c *Comparison) { c.BeatsMeanCurve = 2 }, unclear},
		"on few points":   {func(c *Comparison) { c.Points = 4 }, unclear},
		"none withheld":   {func(c *Comparison) { *c = Comparison{} }, unclear},
		"beaten by one":   {func(c *Comparison) { c.LastValue = 20 }, worse},
		"often diverging": {func(c *Comparison) { c.Failed = 5 }, worse},
	} {
		sums := Comparison{Environments: 4, Points: 40, Model: 25, LastValue: 400, MeanCurve: 100, BeatsLastValue: 4, BeatsMeanCurve: 3}
		c.change(&sums)
		if got := Validate("y", 0.95, sums).Verdict; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAValidationWithNoClearLeadIsAFinding(t *testing.T) {
	for c, want := range map[Comparison]int{
		{Points: 1, Model: 1, LastValue: 16, MeanCurve: 4}:         0,
		{Points: 1, Model: 1.9 * 1.9, LastValue: 16, MeanCurve: 4}: 1,
		{Points: 1, Failed: 1}:                                     1,
	} {
		if found := Validate("y", 0.95, c).Findings; len(found) != want {
			t.Errorf("%+v has the findings %v", c, found)
		}
	}
}

func TestTheMeanCurveOfManyTimesStaysSmallAndTrue(t *testing.T) {
	waves := []model.Trajectory{{Start: 0}, {Start: 100}}
	for i := range waves {
		for step := range 5 * maxKnots {
			since := float64(step) / maxKnots
			waves[i].Times = append(waves[i].Times, waves[i].Start+since)
			waves[i].Values = append(waves[i].Values, float64(1+2*i)*math.Sin(since))
		}
	}
	naive, err := NewNaive(1, true, false, func(visit func(model.Trajectory)) error {
		visit(waves[0])
		visit(waves[1])
		return nil
	})
	if err != nil || len(naive.Means[0].Times) > maxKnots+2 {
		t.Fatal(naive, err)
	}
	for time := 0.0; time < 4.9; time += 0.37 {
		if got, want := naive.Means[0].at(time), 2*math.Sin(time); math.Abs(got-want) > 1e-3 {
			t.Errorf("at %v: got %v, want %v", time, got, want)
		}
	}
}

func TestHonestBandsThatWereCutAtZeroLookHonest(t *testing.T) {
	const n, middle = 10_000, 1.0
	c := newCalibration(0.95)
	for i := range n {
		truth := max(middle+math.Sqrt2*math.Erfinv(2*(float64(i)+0.5)/n-1), 0)
		c.add(Point{Mean: middle, SD: 1, Lower: 0, Upper: middle + 1.959964, Truth: truth})
	}
	for i, level := range levels {
		want := level
		if halfWidth(level) > middle { // a band that reaches zero also holds all that was raised to it
			want = (1 + level) / 2
		}
		if got := c.held()[i]; math.Abs(got-want) > 0.001 {
			t.Errorf("bands of %v hold %v, want %v", level, got, want)
		}
	}
}

func TestAVerdictIsNeverGoodInSpiteOfADoubt(t *testing.T) {
	figures, sound := []Figures{{Channel: "y", Residuals: 50, FarOverNaive: 0.2}}, Outcome{Error: 0.001, Coverage: 0.95, Points: 40}
	narrow, slip := Outcome{Error: 0.001, Coverage: 0.5, Points: 40}, []Finding{{Check: model.Outlier, Env: "a"}}
	hindcasts := func(o Outcome) Evidence { return Evidence{Level: 0.95, Model: []Outcome{o}, Variance: 1} }
	leading := []Validated{{Channel: "y", Points: 40, Verdict: better}}
	for name, c := range map[string]struct {
		Verdict
		want string
	}{
		"a sound fit":              {JudgeFit(&Assessment{Channels: figures}, hindcasts(sound)), good},
		"no diagnostics":           {JudgeFit(nil, hindcasts(sound)), ""},
		"too few values":           {JudgeFit(&Assessment{}, hindcasts(sound)), ""},
		"a slip":                   {JudgeFit(&Assessment{Channels: figures, Findings: slip}, hindcasts(sound)), mixed},
		"narrow bands":             {JudgeFit(&Assessment{Channels: figures}, hindcasts(narrow)), mixed},
		"a pattern":                {JudgeFit(&Assessment{Channels: figures, Findings: []Finding{{Check: model.Patterned}}}, hindcasts(sound)), poor},
		"close scores":             {JudgeScores("m", "tests", []Outcome{sound}, hindcasts(sound), nil), good},
		"close scores and a doubt": {JudgeScores("m", "tests", []Outcome{sound}, hindcasts(sound), nil, "A cell failed."), mixed},
		"failed forecasts":         {JudgeScores("m", "tests", []Outcome{{Points: 4, Failed: 4}}, hindcasts(sound), nil), poor},
		"a lead":                   {JudgeValidation(leading, "mean", nil), good},
		"a lead and a slip":        {JudgeValidation(leading, "mean", slip), mixed},
	} {
		if c.Grade != c.want {
			t.Errorf("%s: the grade is %q, want %q: %s", name, c.Grade, c.want, c.Headline)
		}
	}
}
