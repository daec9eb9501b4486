package assess

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"condp/model"
)

// A miss is how far the model and the best naive forecast are off, at each of some points of an environment.
type miss struct {
	model, naive float64
	points       int
}

func validate(envs ...miss) Validated {
	var points []Point
	for e, m := range envs {
		p := Point{Env: strconv.Itoa(e), Mean: m.model, LastValue: 3 * m.naive, MeanCurve: 2 * m.naive, Seasonal: m.naive}
		points = append(points, slices.Repeat([]Point{p}, m.points)...)
	}
	return Validate("y", 0.95, Compare(points))
}

func TestOnlyAClearLeadIsBetter(t *testing.T) {
	win, loss, exact := miss{1, 2, 10}, miss{2, 1, 10}, miss{0, 0, 10}
	for name, c := range map[string]struct {
		envs     []miss
		want     string
		findings int
	}{
		"clear":                      {[]miss{win, win, win, loss}, better, 0},
		"slight":                     {[]miss{{1.9, 2, 40}}, unclear, 1},
		"in few":                     {[]miss{{0, 2, 10}, {1.01, 1, 10}}, unclear, 0},
		"on few points":              {[]miss{{1, 2, 4}}, unclear, 0},
		"none withheld":              {nil, unclear, 0},
		"beaten by the season":       {[]miss{{1.5, 1, 40}}, worse, 1},
		"often diverging":            {[]miss{win, win, win, {math.NaN(), 1, 5}}, worse, 1},
		"only in the largest":        {[]miss{{100, 1000, 10}, loss, loss, loss}, worse, 1},
		"in all but the largest":     {[]miss{{1050, 1000, 10}, win, win, win}, better, 0},
		"far off in one":             {[]miss{{1000, 1, 10}, win, win, win, win}, unclear, 1},
		"but for a constant":         {[]miss{win, win, {0.01, 0, 10}}, better, 0},
		"off a constant":             {[]miss{{0.01, 0, 10}}, worse, 1},
		"in most, by a little":       {[]miss{{0.99, 1, 10}, {0.99, 1, 10}, loss}, unclear, 1},
		"in all that are not steady": {[]miss{win, exact, exact}, better, 0},
	} {
		if got := validate(c.envs...); got.Verdict != c.want || len(got.Findings) != c.findings {
			t.Errorf("%s: got %s and %v, want %s and %d findings", name, got.Verdict, got.Findings, c.want, c.findings)
		}
	}
	if got := validate(miss{1, 4, 10}, miss{100, 400, 3}); got.Rival != "seasonal" || math.Abs(got.Ratio-0.25) > 1e-12 {
		t.Errorf("the error is %v times that of %s, want a quarter of the seasonal one", got.Ratio, got.Rival)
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
	naive, err := NewNaive(Naive{Calendar: daily}, model.Shape{Channels: 1}, func(visit func(model.Trajectory)) error {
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
	leading := []Validated{{Channel: "y", accuracy: accuracy{Points: 40}, Verdict: better}}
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
