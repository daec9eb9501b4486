package calendar

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
)

func dated(zone string) Calendar {
	return Calendar{Unit: "d", Origin: new(time.Date(2016, time.January, 1, 0, 0, 0, 0, time.UTC)), Zone: zone}
}

// timesOf reads dates, each perhaps with an hour and an offset.
func timesOf(t *testing.T, c Calendar, list string) (times []float64) {
	for _, text := range strings.Fields(list) {
		at, err := time.Parse("2006-01-02T15-07"[:len(text)], text)
		if err != nil {
			t.Fatal(err)
		}
		times = append(times, c.Since(at))
	}
	return times
}

func TestDatesGoOnByTheCalendar(t *testing.T) {
	const twoWeeks = "2024-01-01 2024-01-02 2024-01-03 2024-01-04 2024-01-05 2024-01-08 2024-01-09 2024-01-10 2024-01-11 2024-01-12"
	for name, c := range map[string]struct{ zone, run, seen, next string }{
		"months":             {seen: "2023-11-01 2023-12-01 2024-01-01", next: "2024-02-01 2024-03-01"},
		"months of 31 days":  {seen: "2023-07-01 2023-08-01 2023-09-01", next: "2023-10-01 2023-11-01"},
		"months with gaps":   {seen: "2023-01-01 2023-03-01 2023-06-01", next: "2023-07-01"},
		"month ends":         {seen: "2023-09-30 2023-10-31 2023-11-30", next: "2023-12-31 2024-01-31 2024-02-29"},
		"each 28th":          {seen: "2022-12-28 2023-01-28 2023-02-28", next: "2023-03-28"},
		"each 30th":          {seen: "2022-12-30 2023-01-30 2023-02-28", next: "2023-03-30"},
		"last working days":  {seen: "2023-07-31 2023-08-31 2023-09-29", next: "2023-10-31"},
		"quarter ends":       {seen: "2023-03-31 2023-06-30 2023-09-30", next: "2023-12-31 2024-03-31"},
		"years":              {seen: "2021-01-01 2022-01-01 2023-01-01", next: "2024-01-01 2025-01-01"},
		"four weeks":         {seen: "2023-01-05 2023-02-02 2023-03-02", next: "2023-03-30"},
		"weeks":              {seen: "2023-12-04 2023-12-11 2023-12-25", next: "2024-01-01"},
		"working days":       {seen: twoWeeks, next: "2024-01-15 2024-01-16 2024-01-17 2024-01-18 2024-01-19 2024-01-22"},
		"one working day":    {run: twoWeeks, seen: "2024-02-02", next: "2024-02-05"},
		"one working week":   {run: twoWeeks, seen: "2024-02-05 2024-02-06 2024-02-07 2024-02-08 2024-02-09", next: "2024-02-12"},
		"open on a weekend":  {run: twoWeeks, seen: "2024-02-01 2024-02-02 2024-02-03", next: "2024-02-04"},
		"a few, with gaps":   {run: "2024-01-01 2024-01-02", seen: "2024-02-01 2024-02-03 2024-02-05", next: "2024-02-06"},
		"weeks among days":   {run: twoWeeks, seen: "2024-01-01 2024-01-08 2024-01-15 2024-01-22 2024-01-29 2024-02-05", next: "2024-02-12"},
		"months among days":  {run: "2024-01-01 2024-01-02", seen: "2024-01-01 2024-02-01 2024-03-01", next: "2024-04-01"},
		"one month's end":    {run: "2023-01-31 2023-02-28", seen: "2023-04-30", next: "2023-05-31"},
		"hours":              {seen: "2024-01-01T05+00 2024-01-01T06+00 2024-01-01T07+00", next: "2024-01-01T08+00 2024-01-01T09+00"},
		"days into summer":   {zone: "Europe/Berlin", seen: "2024-03-28T00+01 2024-03-29T00+01 2024-03-30T00+01", next: "2024-03-31T00+01 2024-04-01T00+02"},
		"days out of summer": {zone: "Europe/Berlin", seen: "2024-10-26T06+02 2024-10-27T06+01 2024-10-28T06+01", next: "2024-10-29T06+01"},
		"hours out of it":    {zone: "Europe/Berlin", seen: "2024-10-26T23+02 2024-10-27T00+02 2024-10-27T01+02", next: "2024-10-27T02+02 2024-10-27T02+01"},
		"days of UTC":        {zone: "Europe/Berlin", seen: "2024-03-30T01+01 2024-03-31T01+01 2024-04-01T02+02 2024-10-26T02+02", next: "2024-10-27T02+02 2024-10-28T01+01"},
	} {
		dates := dated(c.zone)
		dates.Step = dates.StepOf(timesOf(t, dates, c.run))
		seen := timesOf(t, dates, c.seen)
		step, last := dates.StepFor(seen), seen[len(seen)-1]
		for i, want := range timesOf(t, dates, c.next) {
			if got := dates.Add(last, step, i+1); got != want {
				t.Errorf("%s: step %d of %+v leads to %s, not %s", name, i+1, step, dates.Format(got), dates.Format(want))
			}
			if back := dates.Add(want, step, -i-1); back != last && name != "last working days" {
				t.Errorf("%s: %d steps back lead to %s", name, i+1, dates.Format(back))
			}
		}
	}
}

func TestAStepIsFoundThroughGapsAndJitter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct{ start, step, missing, jitter float64 }{{0, 0.1, 0, 0}, {0, 0.25, 0.6, 0}, {1.7e9, 0.1, 0.2, 0}, {1.7e9, 60, 0.1, 2}} {
		var times []float64
		for i := range 200 {
			if random.Float64() >= c.missing {
				times = append(times, c.start+float64(i)*c.step+c.jitter*random.Float64())
			}
		}
		if got := (Calendar{}).StepOf(times); got != (Step{Length: c.step}) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestIrregularTimesHaveNoStep(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	scattered := make([]float64, 50)
	for i := range scattered {
		scattered[i] = 100 * random.Float64()
	}
	slices.Sort(scattered)
	for _, times := range [][]float64{scattered, {0, 0.5, 1, 2, 4, 8, 12, 24}, {0, 1}, {3}, nil} {
		for _, c := range []Calendar{{}, dated("")} {
			if step := c.StepFor(times); step.Regular() {
				t.Errorf("%v have the step %+v", times, step)
			}
		}
	}
}

func TestMissingDaysAreNoClosedDays(t *testing.T) {
	random, c := rand.New(rand.NewPCG(5, 6)), dated("")
	c.Step = Step{Length: 1}
	for range 1000 {
		var times []float64
		for day := range 20 {
			if random.Float64() > 0.2 {
				times = append(times, float64(day))
			}
		}
		if step := c.StepFor(times); step != c.Step {
			t.Errorf("%v have the step %+v", times, step)
		}
	}
}

func TestGapsAloneTellOnlyAPlainStep(t *testing.T) {
	for gaps, want := range map[[3]float64]Step{
		{1, 1, 1}: {Length: 1}, {28, 30.4, 31}: {Length: monthDays, Months: 1}, {90, 91.3, 92}: {Length: 3 * monthDays, Months: 3}, {1, 1.4, 3}: {},
	} {
		if c := dated("").WithGaps(gaps[0], gaps[1], gaps[2]); c.Step != want || !c.Dates {
			t.Errorf("%v give %+v", gaps, c)
		}
	}
}

func BenchmarkLocal(b *testing.B) {
	c := dated("Europe/Berlin")
	for b.Loop() {
		c.Local(3000.25)
	}
}

func BenchmarkStepFor(b *testing.B) {
	c, times := dated(""), floats.Span(make([]float64, 280), 0, 279)
	c.Step.Length = 1
	for b.Loop() {
		c.StepFor(times)
	}
}
