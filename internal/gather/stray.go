package gather

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"condp/internal/calendar"
	"condp/internal/reader"
	"condp/model"
)

// A time is stray if it lies so many recordings' lengths from the rest of its own. Among several
// recordings, less will do for one that hardly any other shares.
const (
	strayLengths, rareStrayLengths = 100, 20
	// A rare stray is shared by one in so many recordings at most, or by none.
	rareOneIn = 20
	// fewestToCompare is how many recordings, or times of one, it takes to know the usual length.
	fewestToCompare = 3
)

// An Interval is the least and the greatest of some numbers.
type Interval struct {
	From, To float64
	Set      bool
}

// Add takes in a number.
func (i *Interval) Add(time float64) {
	if !i.Set {
		*i = Interval{time, time, true}
	}
	i.From, i.To = min(i.From, time), max(i.To, time)
}

// Merge takes in another.
func (i *Interval) Merge(other Interval) {
	if other.Set {
		i.Add(other.From)
		i.Add(other.To)
	}
}

// Length is 0 if it is not set.
func (i Interval) Length() float64 { return i.To - i.From }

// A suspect is a time that a gap parts from most of the others.
type suspect struct {
	Env, Traj string
	Time, Gap float64
	Others    Interval
}

// A TimeSurvey sums up when the recordings were measured, in bounded memory.
type TimeSurvey struct {
	Recordings int         // that have several times
	Longest    float64     // of those
	Spans      map[int]int // how many have a length with each binary exponent
	Gaps       map[int]int // and a widest gap
	Body       float64     // the longest that one lasts on the fuller side of its widest gap
	MostTimes  int
	Widest     suspect
	All        Interval // of those recordings' times

	Singles          Interval // of the other recordings' times
	Earliest, Latest suspect  // among those
}

// Add takes the next recording.
func (s *TimeSurvey) Add(t model.Trajectory) {
	times := decisiveTimes(t)
	if len(times) == 0 {
		return
	}
	all := Interval{times[0], times[len(times)-1], true}
	if len(times) == 1 {
		single := suspect{Env: t.Env, Traj: t.Name, Time: times[0]}
		s.Merge(TimeSurvey{Singles: all, Earliest: single, Latest: single})
		return
	}
	found := widestGap(times)
	found.Env, found.Traj = t.Env, t.Name
	s.Merge(TimeSurvey{
		Recordings: 1, Longest: all.Length(), Spans: map[int]int{math.Ilogb(all.Length()): 1}, Gaps: map[int]int{math.Ilogb(found.Gap): 1},
		Body: found.Others.Length(), MostTimes: len(times), Widest: found, All: all,
	})
}

// Merge adds the survey of some later recordings.
func (s *TimeSurvey) Merge(next TimeSurvey) {
	s.Singles.Merge(next.Singles)
	if next.Singles.Set && next.Singles.From == s.Singles.From {
		s.Earliest = next.Earliest
	}
	if next.Singles.Set && next.Singles.To == s.Singles.To {
		s.Latest = next.Latest
	}
	if s.Recordings == 0 {
		s.Spans, s.Gaps = map[int]int{}, map[int]int{}
	}
	s.Recordings += next.Recordings
	for exponent, count := range next.Spans {
		s.Spans[exponent] += count
	}
	for exponent, count := range next.Gaps {
		s.Gaps[exponent] += count
	}
	s.Longest, s.Body, s.MostTimes = max(s.Longest, next.Longest), max(s.Body, next.Body), max(s.MostTimes, next.MostTimes)
	s.All.Merge(next.All)
	if next.Widest.Gap > s.Widest.Gap {
		s.Widest = next.Widest
	}
}

// decisiveTimes returns the distinct times of t that a fit must reach: not those after its last
// measurement, which only ask for forecasts, nor a time 0 that only marks its start or its first dose.
func decisiveTimes(t model.Trajectory) []float64 {
	measured := t.Measured().Times
	if len(measured) == 0 {
		return nil
	}
	times := slices.Compact(slices.Clone(t.Times))
	last, _ := slices.BinarySearch(times, measured[len(measured)-1])
	if times[0] == 0 && measured[0] > 0 {
		return times[1 : last+1]
	}
	return times[:last+1]
}

// widestGap blames the side that has fewer of the ascending times, or else the later one.
func widestGap(times []float64) suspect {
	at := 1
	for i := 2; i < len(times); i++ {
		if times[i]-times[i-1] > times[at]-times[at-1] {
			at = i
		}
	}
	gap := times[at] - times[at-1]
	if 2*at < len(times) {
		return suspect{Time: times[at-1], Gap: gap, Others: Interval{times[at], times[len(times)-1], true}}
	}
	return suspect{Time: times[at], Gap: gap, Others: Interval{times[0], times[at-1], true}}
}

// stray returns the worst stray time, if there is one. Known is the length of a run's own recordings, or 0.
func (s *TimeSurvey) stray(known float64) (suspect, bool) {
	usual, limit := max(s.Body, known), float64(strayLengths)
	if s.Recordings >= fewestToCompare {
		usual = max(usual, s.medianSpan())
		if s.gapsBeyond(rareStrayLengths*usual) <= max(s.Recordings/rareOneIn, 1) {
			limit = rareStrayLengths
		}
	} else if known == 0 && s.MostTimes <= fewestToCompare {
		return suspect{}, false
	}
	if s.Widest.Gap > limit*usual {
		return s.Widest, true
	}
	for _, single := range []suspect{s.Earliest, s.Latest} {
		single.Others = s.All
		if s.Singles.Set && s.All.Set && max(s.All.From-single.Time, single.Time-s.All.To) > strayLengths*max(s.All.Length(), known) {
			return single, true
		}
	}
	return suspect{}, false
}

// medianSpan returns the median length, rounded down to a power of two.
func (s *TimeSurvey) medianSpan() float64 {
	shorter := 0
	for _, exponent := range slices.Sorted(maps.Keys(s.Spans)) {
		shorter += s.Spans[exponent]
		if 2*shorter > s.Recordings {
			return math.Ldexp(1, exponent)
		}
	}
	return 0
}

// gapsBeyond counts the recordings that have a gap of about such a length or more.
func (s *TimeSurvey) gapsBeyond(length float64) (count int) {
	for exponent, recordings := range s.Gaps {
		if exponent >= math.Ilogb(length) {
			count += recordings
		}
	}
	return count
}

// Check refuses a time that is far from all the others, as it would set the scale of time for every environment.
func (s *TimeSurvey) Check(source *reader.Source, known float64) error {
	stray, found := s.stray(known)
	if !found {
		return nil
	}
	format := calendar.Calendar(source.Mapping.Calendar).Format
	return &reader.Error{
		File: source.Name(), Column: source.Mapping.Time,
		Problem: fmt.Sprintf("trajectory %q of environment %q has the time %s, far from the others, which run from %s to %s",
			stray.Traj, stray.Env, format(stray.Time), format(stray.Others.From), format(stray.Others.To)),
		Advice: "Correct that row, or remove it. If the time is meant, add a row with no values halfway to it.",
	}
}
