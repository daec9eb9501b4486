package reader

import (
	"fmt"
	"hash/fnv"
	"slices"
	"unicode"

	"condp/internal/prose"
	"condp/schemas/input"
)

// A file may lack a column that a run had, and may have others. It is refused
// where one of the others could be the missing one under a new name.

// checkAbsentKeys refuses a file that lacks its time, or lacks an env or traj column
// that has a name of the user's own and has any unknown column.
func (s *Source) checkAbsentKeys(p *Part) error {
	if p.Time < 0 {
		return p.lacks(key{role: roleTime, want: s.Given.Time})
	}
	for _, k := range p.absentKeys(s.Given) {
		if fold(k.want) != k.role && p.hasUnknownColumn(s.Given) {
			return p.lacks(k)
		}
	}
	return nil
}

// absentKeys returns those that the mapping names and the file lacks.
func (p *Part) absentKeys(m input.Mapping) []key {
	return slices.DeleteFunc(p.keys(m), func(k key) bool { return *k.column >= 0 || k.want == "" })
}

func (p *Part) hasUnknownColumn(m input.Mapping) bool { return p.unknownColumns(m) != nil }

func (p *Part) unknownColumns(m input.Mapping) (unknown []int) {
	for i := range p.Columns {
		if !p.isKey(i) && !p.isNamedState(m, i) {
			unknown = append(unknown, i)
		}
	}
	return unknown
}

func (p *Part) isNamedState(m input.Mapping, column int) bool {
	return slices.ContainsFunc(m.States, func(state string) bool { return lookUp(p.Columns[column:column+1], state, !m.Resolved) != nil })
}

// grouping tells whether a column sorts rows into groups, as one of names does.
type grouping struct {
	seen     map[uint64]bool // hashes of a split's first values, each with its row's keys
	Distinct int             // how many those are
	Repeats  int             // and how many rows had one of them again
}

func (g *grouping) add(env, traj string, c *cell) {
	const enough = 1024
	hash := hashOf(env, traj, c.String())
	if g.seen[hash] {
		g.Repeats++
	} else if g.Distinct < enough {
		g.seen[hash] = true
		g.Distinct++
	}
}

// hashOf gives the same in every process.
func hashOf(texts ...string) uint64 {
	hash := fnv.New64a()
	for _, text := range texts {
		hash.Write(append([]byte(text), 0))
	}
	return scatter(hash.Sum64())
}

// checkPooling lets a file do without a remembered env or traj column, unless
// an unknown one would split what is otherwise read as one trajectory.
func (s *Source) checkPooling(p *Part, seen *Survey) error {
	for _, k := range p.absentKeys(s.Given) {
		for _, i := range p.unknownColumns(s.Given) {
			if s.splitsRows(p, i, seen) {
				return &Error{
					File: p.Path, Column: p.Columns[i].Header,
					Problem: fmt.Sprintf("the run does not know this column, and it could stand for %s, which the file lacks", Quote(k.want)),
					Advice:  fmt.Sprintf("If it does, give --%s %s. If not, remove it or add a column %s.", k.role, prose.ShellWord(p.Columns[i].Name), Quote(k.want)),
				}
			}
		}
		if k.role == roleEnv {
			s.notice("%s has no column %s, so it is one environment, %s", p.Origin, Quote(k.want), Quote(p.stem()))
		} else {
			s.notice("%s has no column %s, so each environment has one trajectory", p.Origin, Quote(k.want))
		}
	}
	return nil
}

func (s *Source) splitsRows(p *Part, column int, seen *Survey) bool {
	c, g, name := &p.Profiles[column], p.Groupings[column], fold(p.Columns[column].Name)
	if g == nil || !s.varying(seen, name) || !isMeasurementName(name) {
		return false
	}
	trajectories := 1
	if p.Env >= 0 || p.Traj >= 0 {
		trajectories = seen.Trajectories
	}
	switch {
	case labelName.MatchString(name), p.Starts > trajectories*max(1, len(seen.Channels)):
		return true
	case c.Numbers+c.Words < p.Rows: // A name is never missing.
		return false
	case c.Wholes == p.Rows:
		return g.Repeats >= g.Distinct
	case c.Words > c.Dates+c.Clocks:
		// A folder's parts may have one name each.
		return g.Repeats > 0 || p.Path != p.Origin
	}
	return false
}

// checkMisspelling refuses a file that lacks a channel, and has an unknown column of measurements that could
// be it: any such column for a run, and one with nearly its name among files that are fitted together.
func (s *Source) checkMisspelling(p *Part, seen *Survey) error {
	if len(s.Given.States) == 0 || s.isLong() || !slices.Contains(p.States, -1) {
		return nil
	}
	for _, i := range p.unknownColumns(s.Mapping) {
		c := candidate{column: p.Columns[i], profile: p.Profiles[i], rows: p.Rows}
		var absent []string
		for channel, name := range s.Mapping.States {
			// A column that stands beside the channel in another file is not that channel.
			beside := func(other *Part) bool { return other.States[channel] >= 0 && other.named(c.Name) >= 0 }
			if p.States[channel] < 0 && !slices.ContainsFunc(s.Parts, beside) {
				absent = append(absent, name)
			}
		}
		slip := slices.IndexFunc(absent, func(name string) bool { return isSlipOf(c.Name, name) })
		// One value in a trajectory may be its start, and only several show a constant.
		unused := c.whyUnused(s.Mapping.Grid.IsField(), slip >= 0 || s.varying(seen, c.Name) || c.Numbers <= seen.Trajectories)
		if (unused == "" || unused == countsRows) && (slip >= 0 || s.Given.Resolved && absent != nil) {
			channel := absent[max(slip, 0)]
			return misspelt(p.Path, c.Header, c.Name, channel, "add an empty column for "+Quote(channel))
		}
	}
	return nil
}

func misspelt(path, column, name, channel, remedy string) *Error {
	return &Error{
		File: path, Column: column,
		Problem: fmt.Sprintf("%s is no channel, and could stand for %s", Quote(name), Quote(channel)),
		Advice:  fmt.Sprintf("If it is the same thing in the same unit, give --rename %s. If not, remove it or %s.", prose.ShellWord(name+"="+channel), remedy),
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
