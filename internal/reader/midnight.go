package reader

import (
	"fmt"
	"slices"
)

// Clock times without dates are laid on one day. These are the signs that a
// recording ran on into the next, which is refused: nothing says how many days passed.

const (
	daySeconds = 24 * 60 * 60
	halfDay    = daySeconds / 2
)

// clockSteps sums up the order in which a file has the clock times of a trajectory, in seconds.
type clockSteps struct {
	first, last float64
	// Steps from row to row. A long one would be no longer the other way round the clock.
	forward, back struct{ short, long, row int }
}

// clockKey sets apart the runs of rows that each start from the beginning: those of each file, and of each channel in the long form.
type clockKey struct {
	part    *part
	channel string
}

func (s *survey) noteClock(p *part, env, traj string, cells []cell, row int) {
	at, ok := parseStamp(cells[p.time].text)
	if !ok || at.valid != 0 {
		return
	}
	s.elapsed = s.elapsed || at.elapsed
	key, seconds := clockKey{part: p}, at.clock.Seconds()
	if p.channel >= 0 {
		key.channel = cells[p.channel].String()
	}
	runs := s.clockSteps[[2]string{env, traj}]
	if runs == nil {
		runs = map[clockKey]*clockSteps{}
		s.clockSteps[[2]string{env, traj}] = runs
	}
	if runs[key] == nil {
		runs[key] = &clockSteps{first: seconds, last: seconds}
	}
	runs[key].add(seconds, row)
}

func (c *clockSteps) add(seconds float64, row int) {
	step, way := seconds-c.last, &c.forward
	if step < 0 {
		step, way = -step, &c.back
	}
	switch {
	case step == 0:
		return
	case step < halfDay:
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

// CheckTimes refuses a trajectory's ascending times if they are clock times that may run past midnight.
func (s *Source) CheckTimes(env, traj string, times []float64) error {
	whole := Calendar(s.mapping.Calendar).Day()
	runs := s.clockSteps[[2]string{env, traj}]
	if runs == nil || times[0] < 0 || times[len(times)-1] > whole {
		return nil
	}
	mistake := &Error{File: s.Name(), Column: s.mapping.Time, Advice: "Add the dates, or write elapsed hours as numbers."}
	sorted := true
	for key, steps := range runs {
		sorted = sorted && steps.sorted()
		if row := steps.turn(); row > 0 && (mistake.Row == 0 || row < mistake.Row) {
			mistake.File, mistake.Row = key.part.path, row
		}
	}
	switch {
	case mistake.Row > 0:
		mistake.Problem = fmt.Sprintf("the clock times of environment %s start again here, so they may run past midnight", quote(env))
		mistake.Advice += " If they are all of one day, sort the rows by time."
	case times[len(times)-1] < whole && splitsAtMidnight(slices.Compact(slices.Clone(times)), whole, sorted):
		mistake.Problem = fmt.Sprintf("the clock times of environment %s fall early and late in the day, so they may run past midnight", quote(env))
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
