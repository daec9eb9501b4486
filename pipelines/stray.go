package pipelines

import (
	"fmt"
	"maps"
	"math"
	"slices"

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

// An interval is the least and the greatest of some times.
type interval struct {
	from, to float64
	set      bool
}

func (i *interval) add(time float64) {
	if !i.set {
		*i = interval{time, time, true}
	}
	i.from, i.to = min(i.from, time), max(i.to, time)
}

func (i interval) length() float64 { return i.to - i.from }

// A suspect is a time that a gap parts from most of the others.
type suspect struct {
	env, traj string
	time, gap float64
	others    interval
}

// A timeSurvey sums up when the recordings were measured, in bounded memory.
type timeSurvey struct {
	recordings int         // that have several times
	longest    float64     // of those
	spans      map[int]int // how many have a length with each binary exponent
	gaps       map[int]int // and a widest gap
	body       float64     // the longest that one lasts on the fuller side of its widest gap
	mostTimes  int
	widest     suspect
	all        interval // of those recordings' times

	singles          interval // of the other recordings' times
	earliest, latest suspect  // among those
}

func (s *timeSurvey) add(t model.Trajectory) {
	times := decisiveTimes(t)
	switch len(times) {
	case 0:
		return
	case 1:
		s.singles.add(times[0])
		if times[0] == s.singles.from {
			s.earliest = suspect{env: t.Env, traj: t.Name, time: times[0]}
		}
		if times[0] == s.singles.to {
			s.latest = suspect{env: t.Env, traj: t.Name, time: times[0]}
		}
		return
	}
	found, last := widestGap(times), len(times)-1
	found.env, found.traj = t.Env, t.Name
	if s.recordings++; s.recordings == 1 {
		s.spans, s.gaps = map[int]int{}, map[int]int{}
	}
	s.spans[math.Ilogb(times[last]-times[0])]++
	s.gaps[math.Ilogb(found.gap)]++
	s.longest, s.body, s.mostTimes = max(s.longest, times[last]-times[0]), max(s.body, found.others.length()), max(s.mostTimes, len(times))
	s.all.add(times[0])
	s.all.add(times[last])
	if found.gap > s.widest.gap {
		s.widest = found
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
		return suspect{time: times[at-1], gap: gap, others: interval{times[at], times[len(times)-1], true}}
	}
	return suspect{time: times[at], gap: gap, others: interval{times[0], times[at-1], true}}
}

// stray returns the worst stray time, if there is one. Known is the length of a run's own recordings, or 0.
func (s *timeSurvey) stray(known float64) (suspect, bool) {
	usual, limit := max(s.body, known), float64(strayLengths)
	if s.recordings >= fewestToCompare {
		usual = max(usual, s.medianSpan())
		if s.gapsBeyond(rareStrayLengths*usual) <= max(s.recordings/rareOneIn, 1) {
			limit = rareStrayLengths
		}
	} else if known == 0 && s.mostTimes <= fewestToCompare {
		return suspect{}, false
	}
	if s.widest.gap > limit*usual {
		return s.widest, true
	}
	for _, single := range []suspect{s.earliest, s.latest} {
		single.others = s.all
		if s.singles.set && s.all.set && max(s.all.from-single.time, single.time-s.all.to) > strayLengths*max(s.all.length(), known) {
			return single, true
		}
	}
	return suspect{}, false
}

// medianSpan returns the median length, rounded down to a power of two.
func (s *timeSurvey) medianSpan() float64 {
	shorter := 0
	for _, exponent := range slices.Sorted(maps.Keys(s.spans)) {
		if shorter += s.spans[exponent]; 2*shorter > s.recordings {
			return math.Ldexp(1, exponent)
		}
	}
	return 0
}

// gapsBeyond counts the recordings that have a gap of about such a length or more.
func (s *timeSurvey) gapsBeyond(length float64) (count int) {
	for exponent, recordings := range s.gaps {
		if exponent >= math.Ilogb(length) {
			count += recordings
		}
	}
	return count
}

// checkStrays refuses a time that is far from all the others, as it would set the scale of time for every environment.
func (s *sorted) checkStrays(known float64) error {
	stray, found := s.times.stray(known)
	if !found {
		return nil
	}
	format := reader.Calendar(s.mapping.Calendar).Format
	return &reader.Error{
		File: s.source.Name(), Column: s.mapping.Time,
		Problem: fmt.Sprintf("trajectory %q of environment %q has the time %s, far from the others, which run from %s to %s",
			stray.traj, stray.env, format(stray.time), format(stray.others.from), format(stray.others.to)),
		Advice: "Correct that row, or remove it. If the time is meant, add a row with no values halfway to it.",
	}
}
