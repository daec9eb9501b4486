package gather

import (
	"fmt"
	"math"
	"slices"

	"condp/internal/calendar"
	"condp/internal/dataset"
	"condp/internal/reader"
)

// Clock times without dates are laid on one day. These are the signs that a
// recording ran on into the next, which is refused: nothing says how many days passed.

const daySeconds = 24 * 60 * 60

// clockSteps sums up the order in which a file has the clock times of a trajectory, in seconds.
type clockSteps struct {
	first, last float64
	// Steps from row to row. A long one would be no longer the other way round the clock.
	forward, back struct{ short, long, row int }
}

// clockKey sets apart the runs of rows that each start from the beginning: those of each file, and of each channel in the long form.
type clockKey struct {
	part    int
	channel string
}

// clockRows holds one trajectory's after another, if the times may be times of day.
type clockRows struct {
	source *reader.Source
	rows   []clockRow
}

type clockRow struct {
	place   place
	channel string
	time    float64
}

func (c *clockRows) add(row reader.Row) {
	if c.source.Clocks && !c.source.Elapsed {
		c.rows = append(c.rows, clockRow{placeOf(row), row.Label, row.Time})
	}
}

// runs sums up the rows in the order in which they were written, given how many units a day has.
func (c *clockRows) runs(whole float64) map[clockKey]*clockSteps {
	slices.SortFunc(c.rows, func(a, b clockRow) int { return a.place.compare(b.place) })
	runs := map[clockKey]*clockSteps{}
	for _, row := range c.rows {
		const ticks = 1e6 // Rounding to so many a second undoes that of the unit.
		key, seconds := clockKey{row.place.part, row.channel}, math.Round(row.time/whole*daySeconds*ticks)/ticks
		if runs[key] == nil {
			runs[key] = &clockSteps{first: seconds, last: seconds}
		}
		runs[key].add(seconds, row.place.row)
	}
	return runs
}

func (c *clockSteps) add(seconds float64, row int) {
	step, way := seconds-c.last, &c.forward
	if step < 0 {
		step, way = -step, &c.back
	}
	switch {
	case step == 0:
		return
	case step < daySeconds/2:
		way.short++
	default:
		way.long++
	}
	c.last, way.row = seconds, row
}

func (c *clockSteps) sorted() bool { return c.forward.row == 0 || c.back.row == 0 }

// turn returns a row at which times that are otherwise in order start again, or 0.
func (c *clockSteps) turn() int {
	const fewest = 3 // Fewer steps would too often be in order by chance.
	const rare = 4   // Shuffled rows step back about as often as forward.
	forward, back := c.forward.short+c.forward.long, c.back.short+c.back.long
	switch {
	case c.sorted():
		return 0
	case c.back.long > 0 && rare*c.back.short <= c.forward.short, back == 1 && forward >= fewest && c.last <= c.first:
		return c.back.row
	case c.forward.long > 0 && rare*c.forward.short <= c.back.short, forward == 1 && back >= fewest && c.last >= c.first: // The newest row comes first.
		return c.forward.row
	}
	return 0
}

// end refuses the trajectory whose rows have been added, if its clock times may run past midnight.
func (c *clockRows) end(t dataset.Trajectory) error {
	if len(c.rows) == 0 {
		return nil
	}
	times, whole := t.Times, calendar.Calendar(c.source.Mapping.Calendar).Day()
	runs := c.runs(whole)
	c.rows = c.rows[:0]
	if times[0] < 0 || times[len(times)-1] > whole {
		return nil
	}
	mistake := &reader.Error{Column: c.source.Mapping.Time, Advice: "Add the dates, or write elapsed hours as numbers."}
	sorted := true
	for key, steps := range runs {
		sorted = sorted && steps.sorted()
		if row := steps.turn(); row > 0 && (mistake.Row == 0 || row < mistake.Row) {
			mistake.File, mistake.Row = c.source.Parts[key.part].Path, row
		}
	}
	switch {
	case mistake.Row > 0:
		mistake.Problem = fmt.Sprintf("the clock times of environment %s start again here, so they may run past midnight", reader.Quote(t.Env))
		mistake.Advice += " If they are all of one day, sort the rows by time."
	case times[len(times)-1] < whole && splitsAtMidnight(slices.Compact(slices.Clone(times)), whole, sorted):
		mistake.Problem = fmt.Sprintf("the clock times of environment %s fall early and late in the day, so they may run past midnight", reader.Quote(t.Env))
	default:
		return nil
	}
	return mistake
}

// splitsAtMidnight reports whether distinct times of day lie closer together if the late ones come first.
// Rows that were sorted need stronger signs, as elapsed times start at 0:00 and thin out.
func splitsAtMidnight(times []float64, whole float64, sorted bool) bool {
	gaps := []float64{times[0] + whole - times[len(times)-1]}
	for i := 1; i < len(times); i++ {
		gaps = append(gaps, times[i]-times[i-1])
	}
	const rounding = 1 + 1e-9
	widest := slices.Max(gaps)
	at := slices.Index(gaps, widest)
	switch {
	case widest <= gaps[0]*rounding:
		return false
	case !sorted, widest > whole/2*rounding && times[0] > 0:
		return true
	}
	return at < len(gaps)-1 && widest > 2*rounding*slices.Max(slices.Delete(gaps, at, at+1))
}
