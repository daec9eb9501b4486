package predict

import (
	"math"
	"slices"
	"sort"

	"condp/internal/censor"
	"condp/internal/dosing"
	"condp/model"
)

// A merger is a state with the rows of a file added.
type merger struct {
	State
	stored State  // as it was
	fresh  []bool // of each value, whether it is new or corrected
	later  int    // the first row that is later than all that the state had
	acted  bool   // a dose, an input or a covariate is new or corrected
	unused int    // values and doses that are too old to find their place
}

// merge adds the rows of t. Where both have values of a channel at one time, t's replace the state's, unless they are among them.
func (s State) merge(t model.Trajectory) merger {
	m := merger{State: s, stored: s}
	m.Env, m.Name, m.Covariates = t.Env, t.Name, t.Covariates
	if !s.Cut {
		m.Start = min(s.Start, t.Start)
	}
	m.mergeValues(s, t.Measured())
	m.Bounds = s.Bounds.Revised(t.Bounds)
	m.mergeDoses(t)
	m.mergeInputs(s, t)
	m.later = UpTo(m.Times, s.Last())
	m.acted = !sameActions(m.State, s)
	return m
}

// changed reports whether the file held anything that the state did not.
func (m merger) changed() bool { return m.acted || slices.Contains(m.fresh, true) }

// versions returns the state up to its last measurement: as it was, and with any late rows and corrections.
func (m merger) versions() (stored, corrected State) {
	last := m.stored.Last()
	return m.stored.before(len(m.stored.Times), last), m.before(m.later, last)
}

func sameActions(a, b State) bool {
	return slices.Equal(a.DoseTimes, b.DoseTimes) && slices.Equal(a.Doses, b.Doses) && slices.Equal(a.Regimens, b.Regimens) &&
		slices.Equal(a.InputTimes, b.InputTimes) && slices.Equal(a.Inputs, b.Inputs) && slices.Equal(a.Covariates, b.Covariates)
}

func sameRows(a, b State) bool {
	return sameActions(a, b) && slices.Equal(a.Times, b.Times) && slices.EqualFunc(a.Values, b.Values, censor.Same)
}

// rowsAt returns the range of the rows at a time.
func rowsAt(times []float64, time float64) (from, to int) {
	return sort.SearchFloat64s(times, time), UpTo(times, time)
}

func union(times ...[]float64) []float64 {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(times...))))
}

func (m *merger) mergeValues(s State, t model.Trajectory) {
	if len(t.Times) == 0 {
		m.fresh = make([]bool, len(s.Values))
		return
	}
	width := len(t.At(0))
	m.Times, m.Values, m.Z = nil, nil, nil
	for _, time := range union(s.Times, t.Times) {
		from, to := rowsAt(t.Times, time)
		given := t.Values[from*width : to*width]
		if s.Cut && time <= s.PastTime {
			m.unused += len(present(given, 0, 1))
			continue
		}
		from, to = rowsAt(s.Times, time)
		stored, first := s.Values[from*width:to*width], len(m.Values)
		blanks := slices.Repeat([]float64{math.NaN()}, max(len(given)-len(stored), 0))
		m.Values, m.Z = append(append(m.Values, stored...), blanks...), append(append(m.Z, s.Z[from*width:to*width]...), blanks...)
		m.fresh = append(m.fresh, make([]bool, len(m.Values)-first)...)
		for c := range min(width, len(given)) {
			if among(present(given, c, width), present(stored, c, width)) {
				continue
			}
			for i := c; first+i < len(m.Values); i += width {
				m.Values[first+i], m.Z[first+i] = math.NaN(), math.NaN()
				if i < len(given) {
					m.Values[first+i], m.fresh[first+i] = given[i], censor.Recorded(given[i])
				}
			}
		}
		// A correction may have left a replicate's row empty.
		for row := len(m.Values) - width; row >= first; row -= width {
			if len(present(m.Values[row:row+width], 0, 1)) > 0 {
				m.Times = append(m.Times, time)
				continue
			}
			m.Values, m.Z, m.fresh = slices.Delete(m.Values, row, row+width), slices.Delete(m.Z, row, row+width), slices.Delete(m.fresh, row, row+width)
		}
	}
}

// present returns the values that are not missing, from the first given and so far apart.
func present(values []float64, first, stride int) (all []float64) {
	for i := first; i < len(values); i += stride {
		if censor.Recorded(values[i]) {
			all = append(all, values[i])
		}
	}
	return all
}

// among reports whether each of some values is one of the others, which it uses up.
func among(values, others []float64) bool {
	for _, v := range values {
		i := slices.IndexFunc(others, func(other float64) bool { return censor.Same(v, other) })
		if i < 0 {
			return false
		}
		others[i] = math.NaN()
	}
	return true
}

// mergeDoses takes t's where both have some at one time. One of 0 cancels. Of those that a past stands for, only the repeats to come can change.
func (m *merger) mergeDoses(t model.Trajectory) {
	stored, given, measured := scheduleOf(m.Trajectory).Doses(), scheduleOf(t).Doses(), t.Measured().Times
	samePast := func(a, b dosing.Dose) bool { return a.Until(m.PastTime) == b.Until(m.PastTime) }
	var merged []dosing.Dose
	for _, time := range union(m.DoseTimes, t.DoseTimes) {
		from, to := rowsAt(m.DoseTimes, time)
		old := stored[from:to]
		from, to = rowsAt(t.DoseTimes, time)
		fresh := slices.DeleteFunc(given[from:to], isNothing)
		if _, found := slices.BinarySearch(measured, time); !found {
			m.stored.place(fresh, old)
		}
		switch {
		case from == to:
			fresh = old
		case m.Cut && time <= m.PastTime && !slices.EqualFunc(old, fresh, samePast):
			fresh, m.unused = old, m.unused+1
		}
		merged = append(merged, fresh...)
	}
	m.DoseTimes, m.Doses, m.Regimens = dosing.Collect(slices.DeleteFunc(merged, isNothing)).Parts()
}

func isNothing(d dosing.Dose) bool { return d.Amount == 0 && d.Steady == 0 }

// place puts some records of doses at one time where the old ones were among the rows of s, or else after those.
func (s State) place(fresh, old []dosing.Dose) {
	for i, d := range fresh {
		switch from, to := rowsAt(s.Times, d.Time); {
		case from == to || d.Follows == dosing.Unordered:
		case len(old) > 0:
			fresh[i].Follows = old[min(i, len(old)-1)].Follows
		default:
			fresh[i].Follows = to - from
		}
	}
}

// mergeInputs takes those of t from each of its rows on, until the state has a row of its own.
func (m *merger) mergeInputs(s State, t model.Trajectory) {
	n := inputsOf(t)
	if n == 0 {
		return
	}
	m.InputTimes, m.Inputs, m.InputsUntil = nil, nil, slices.Clone(t.InputsUntil)
	for j, until := range s.InputsUntil[:min(len(s.InputsUntil), len(t.InputsUntil))] {
		m.InputsUntil[j] = max(m.InputsUntil[j], until)
	}
	own := union(t.Times, t.InputTimes) // Those of event records change between the rows.
	for _, time := range union(s.InputTimes, s.Times, own) {
		from := s.Trajectory
		if _, given := slices.BinarySearch(own, time); given && !(s.Cut && time <= s.PastTime) {
			from = t
		} else if time < s.InputTimes[0] {
			continue
		}
		inputs := inputsAt(from, time)
		if m.Inputs == nil || !slices.Equal(inputs, m.Inputs[len(m.Inputs)-n:]) {
			m.InputTimes, m.Inputs = append(m.InputTimes, time), append(m.Inputs, inputs...)
		}
	}
}
