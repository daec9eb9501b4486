package reader

import (
	"fmt"
	"hash/maphash"
	"slices"
	"unicode"

	"condp/schemas/input"
)

// A file may lack a column that a run had, and may have others. It is refused
// where one of the others could be the missing one under a new name.

// checkAbsentKeys refuses a file that lacks its time, or lacks an env or traj column
// that has a name of the user's own and has any unknown column.
func (s *Source) checkAbsentKeys(p *part) error {
	if p.time < 0 {
		return p.lacks(key{role: roleTime, want: s.given.Time})
	}
	for _, k := range p.absentKeys(s.given) {
		if fold(k.want) != k.role && p.hasUnknownColumn(s.given) {
			return p.lacks(k)
		}
	}
	return nil
}

// absentKeys returns those that the mapping names and the file lacks.
func (p *part) absentKeys(m input.Mapping) []key {
	return slices.DeleteFunc(p.keys(m), func(k key) bool { return *k.column >= 0 || k.want == "" })
}

func (p *part) hasUnknownColumn(m input.Mapping) bool { return p.unknownColumns(m) != nil }

func (p *part) unknownColumns(m input.Mapping) (unknown []int) {
	for i := range p.columns {
		if !p.isKey(i) && !p.isNamedState(m, i) {
			unknown = append(unknown, i)
		}
	}
	return unknown
}

func (p *part) isNamedState(m input.Mapping, column int) bool {
	return slices.ContainsFunc(m.States, func(state string) bool { return lookUp(p.columns[column:column+1], state, !m.Resolved) != nil })
}

// grouping tells whether a column sorts rows into groups, as one of names does.
type grouping struct {
	seen    map[uint64]bool // hashes of the first values, each with its row's keys
	repeats int             // how many rows had one of those again
}

var groupingSeed = maphash.MakeSeed()

func (g *grouping) add(env, traj string, c *cell) {
	const enough = 1024
	hash := maphash.Comparable(groupingSeed, [3]string{env, traj, c.String()})
	if g.seen[hash] {
		g.repeats++
	} else if len(g.seen) < enough {
		g.seen[hash] = true
	}
}

// checkPooling lets a file do without a remembered env or traj column, unless
// an unknown one would split what is otherwise read as one trajectory.
func (s *Source) checkPooling(p *part, seen *survey) error {
	for _, k := range p.absentKeys(s.given) {
		for _, i := range p.unknownColumns(s.given) {
			if s.splitsRows(p, i, seen) {
				return &Error{
					File: p.path, Column: p.columns[i].header,
					Problem: fmt.Sprintf("the run does not know this column, and it could stand for %s, which the file lacks", quote(k.want)),
					Advice:  fmt.Sprintf("If it does, give --%s %s. If not, remove it or add a column %s.", k.role, shellWord(p.columns[i].name), quote(k.want)),
				}
			}
		}
		if k.role == roleEnv {
			s.notice("%s has no column %s, so it is one environment, %s", p.origin, quote(k.want), quote(p.stem()))
		} else {
			s.notice("%s has no column %s, so each environment has one trajectory", p.origin, quote(k.want))
		}
	}
	return nil
}

func (s *Source) splitsRows(p *part, column int, seen *survey) bool {
	c, g, name := &p.profiles[column], p.groupings[column], fold(p.columns[column].name)
	if g == nil || !seen.varying(name) || !isMeasurementName(name) {
		return false
	}
	trajectories := 1
	if p.env >= 0 || p.traj >= 0 {
		trajectories = len(seen.firsts)
	}
	switch {
	case labelName.MatchString(name), p.starts > trajectories*max(1, len(seen.channels)):
		return true
	case c.numbers+c.words < p.rows: // A name is never missing.
		return false
	case c.wholes == p.rows:
		return g.repeats >= len(g.seen)
	case c.words > c.dates+c.clocks:
		// A folder's parts may have one name each.
		return g.repeats > 0 || p.path != p.origin
	}
	return false
}

// checkMisspelling refuses a file that lacks a channel, and has an unknown column of measurements that could
// be it: any such column for a run, and one with nearly its name among files that are fitted together.
func (s *Source) checkMisspelling(p *part, seen *survey) error {
	if len(s.given.States) == 0 || s.isLong() || !slices.Contains(p.states, -1) {
		return nil
	}
	for _, i := range p.unknownColumns(s.mapping) {
		c := candidate{column: p.columns[i], profile: p.profiles[i], rows: p.rows}
		var absent []string
		for channel, name := range s.mapping.States {
			// A column that stands beside the channel in another file is not that channel.
			beside := func(other *part) bool { return other.states[channel] >= 0 && other.named(c.name) >= 0 }
			if p.states[channel] < 0 && !slices.ContainsFunc(s.parts, beside) {
				absent = append(absent, name)
			}
		}
		slip := slices.IndexFunc(absent, func(name string) bool { return isSlipOf(c.name, name) })
		// One value in a trajectory may be its start, and only several show a constant.
		unused := c.whyUnused(s.mapping.Grid.IsField(), slip >= 0 || seen.varying(c.name) || c.numbers <= len(seen.firsts))
		if (unused == "" || unused == countsRows) && (slip >= 0 || s.given.Resolved && absent != nil) {
			channel := absent[max(slip, 0)]
			return misspelt(p.path, c.header, c.name, channel, "add an empty column for "+quote(channel))
		}
	}
	return nil
}

func misspelt(path, column, name, channel, remedy string) *Error {
	return &Error{
		File: path, Column: column,
		Problem: fmt.Sprintf("%s is no channel, and could stand for %s", quote(name), quote(channel)),
		Advice:  fmt.Sprintf("If it is the same thing in the same unit, give --rename %s. If not, remove it or %s.", shellWord(name+"="+channel), remedy),
	}
}

// isSlipOf reports whether two names differ only in their unit, by two letters that are swapped, or by one
// that is left out. Names that differ otherwise, as STAT5A does from STAT5B and pSTAT5A, often do so on purpose.
func isSlipOf(a, b string) bool {
	x, y := []rune(withoutUnit(fold(a))), []rune(withoutUnit(fold(b)))
	before, long := 0, max(len(x), len(y)) >= 5
	for ; len(x) > 0 && len(y) > 0 && x[0] == y[0]; before++ {
		x, y = x[1:], y[1:]
	}
	for len(x) > 0 && len(y) > 0 && x[len(x)-1] == y[len(y)-1] {
		x, y = x[:len(x)-1], y[:len(y)-1]
	}
	rest := slices.Concat(x, y)
	swapped := len(x) == 2 && len(y) == 2 && x[0] == y[1] && x[1] == y[0]
	dropped := len(rest) == 1 && before > 0 && long
	return len(rest) == 0 || (swapped || dropped) && !slices.ContainsFunc(rest, unicode.IsDigit)
}
