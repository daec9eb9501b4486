package predict

import (
	"iter"
	"math"
	"slices"

	"condp/internal/calendar"
	"condp/internal/curve"
	"condp/model"
)

// A mesh is the times at which a model is asked, so as to follow it over some spans. Each three are one piece of a [curve.Path].
type mesh struct {
	times []float64 // as the path has them
	asked []float64 // a little to one side of those, at a jump. A middle that is NaN lies on a straight line
}

func (m *mesh) add(from, to float64) {
	middle := from + (to-from)/2
	m.times, m.asked = append(m.times, from, middle, to), append(m.asked, from, middle, to)
}

// follow covers a span of a trajectory that moves smoothly between its doses, the changes of its inputs, and any values to which
// it is set. So does what a draw adds to the solver's path, but that jumps at every value. gap is the data's mean one.
func (m *mesh) follow(q model.Query, from, to, gap float64) {
	const inGap, inSpan, afterDose = 2, 16, 8 // the fewest pieces
	const instant = 1e-7                      // of a gap
	aside := instant*gap + 4*(math.Nextafter(math.Abs(to), math.Inf(1))-math.Abs(to))
	breaks, fewest := slices.Clone(q.Context.InputTimes), 1.0
	if q.Exact {
		breaks = append(breaks, q.Context.Times...)
	}
	for d := range scheduleOf(q.Context).Given() {
		if d.Time >= to {
			break
		}
		breaks, fewest = append(breaks, d.Time, d.Time+d.Length()), afterDose
	}
	slices.Sort(breaks)
	var measured []float64
	if q.PathsFrom != nil {
		measured = q.Context.Measured().Times
	}
	for start, end := range stretches(from, to, breaks) {
		density := max(inGap/gap, inSpan/(to-from), fewest/(end-start))
		for first, last := range stretches(start, end, measured) {
			m.cover(first, last, math.Ceil((last-first)*density-instant), aside)
		}
	}
}

// stretches yields the ends of those into which some ascending times cut a span.
func stretches(from, to float64, cuts []float64) iter.Seq2[float64, float64] {
	return func(yield func(start, end float64) bool) {
		start := from
		for _, cut := range cuts[UpTo(cuts, from):UpTo(cuts, to)] {
			if cut > start && !yield(start, cut) {
				return
			}
			start = cut
		}
		if to > start {
			yield(start, to)
		}
	}
}

// cover adds so many even pieces, unless they would be mere instants. Their span's ends are asked for a little inside it.
func (m *mesh) cover(from, to, count, aside float64) {
	length, first := (to-from)/count, len(m.times)
	if count < 1 || length <= 4*aside {
		return
	}
	for k := 0.0; k < count; k++ {
		m.add(from+k*length, min(from+(k+1)*length, to))
	}
	last := len(m.times) - 1
	m.times[last], m.asked[first], m.asked[last] = to, from+aside, to-aside
}

// A ladder is the steps of a series, which has no value between them.
type ladder struct {
	calendar calendar.Calendar
	step     calendar.Step
	origin   float64
}

// around returns the steps from the last that is not after one time to the first that is not before another.
func (l ladder) around(from, to float64) (steps []float64) {
	near := calendar.Rounding * l.step.Length
	k := int(math.Floor((from-l.origin)/l.step.Length)) + 1
	for l.calendar.Add(l.origin, l.step, k+1) <= from+near {
		k++
	}
	for l.calendar.Add(l.origin, l.step, k) > from+near {
		k--
	}
	for ; len(steps) == 0 || steps[len(steps)-1] < to-near; k++ {
		steps = append(steps, l.calendar.Add(l.origin, l.step, k))
	}
	return steps
}

// inside narrows a span to its first and its last step, if it has any.
func (l ladder) inside(from, to float64) (first, last float64) {
	near := calendar.Rounding * l.step.Length
	steps := slices.DeleteFunc(l.around(from, to), func(time float64) bool { return time < from-near || time > to+near })
	if len(steps) == 0 {
		return from, to
	}
	return steps[0], steps[len(steps)-1]
}

// join covers a span with straight lines between some steps.
func (m *mesh) join(steps []float64) {
	for i, to := range steps[1:] {
		m.add(steps[i], to)
		m.asked[len(m.asked)-2] = math.NaN()
	}
}

// places returns the number of each time that is asked for among some ascending ones, or −1.
func (m *mesh) places(times []float64) []int {
	places := make([]int, len(m.asked))
	for i, time := range m.asked {
		places[i], _ = slices.BinarySearch(times, time)
		if math.IsNaN(time) {
			places[i] = -1
		}
	}
	return places
}

// path returns that of a draw, in the memory of an earlier one.
func (m *mesh) path(old curve.Path, places []int, draw []float64, width int) curve.Path {
	values := old.Values[:0]
	for i, place := range places {
		for c := range width {
			if place >= 0 {
				values = append(values, draw[place*width+c])
			} else {
				values = append(values, (draw[places[i-1]*width+c]+draw[places[i+1]*width+c])/2)
			}
		}
	}
	return curve.Path{Times: m.times, Values: values}
}
