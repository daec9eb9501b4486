package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// In the layout of columns each column is an environment, as each well is in a
// plate reader's export. Such a table is turned into the usual one as it is read.

// LayoutColumns is the [Mapping.Layout] in which each column is an environment.
const LayoutColumns = "columns"

// plate says how the columns of a file become rows.
type plate struct {
	shared []int    // the columns that have a role, and so go with every well
	wells  []int    // the columns that are environments
	names  []column // of all the file's columns
	others []Role   // those that are neither
}

// instrumentName matches what plate readers call the columns that they put beside the wells.
var instrumentName = regexp.MustCompile(`^(t ?[°º\x{fffd}]|(temp|temperature|cycle|kinetic read)\b)`)

// wellChoice is what the flags say of the wells.
type wellChoice struct {
	channel string   // that they measure
	names   []string // nil for all
}

// asRows returns the mapping of the table that a plate becomes.
func (m Mapping) asRows() (Mapping, wellChoice) {
	if m.Layout != LayoutColumns {
		return m, wellChoice{}
	}
	wells := wellChoice{m.Value, m.Wells}
	if m.Resolved {
		wells.channel = cmp.Or(m.Value, m.States[0])
	} else {
		wells = wellChoice{cmp.Or(m.Value, roleValue), m.States}
		m.States = []string{wells.channel}
	}
	m.Value, m.Wells = "", nil
	return m, wells
}

// turnPlates chooses the wells of each file in the layout of columns, and gives it the columns that it has once turned.
func (s *Source) turnPlates(ctx context.Context) error {
	var plates []*part
	for _, p := range s.parts {
		if s.given.Layout != LayoutColumns || s.isInRows(p) {
			continue
		}
		if err := s.turnPlate(ctx, p); err != nil {
			return err
		}
		plates = append(plates, p)
	}
	for _, want := range s.wells.names {
		has := func(p *part) bool { return lookUp(p.plate.names, want, true) != nil }
		if !slices.ContainsFunc(plates, has) {
			return &Error{File: s.Name(), Problem: fmt.Sprintf("there is no column %s to read as an environment", quote(want)), Advice: "With --layout columns, give --state the names of columns, and --value that of the channel."}
		}
	}
	if len(plates) > 1 && plates[0].origin != plates[len(plates)-1].origin {
		for _, p := range plates {
			p.envPrefix = p.stem() + "/"
		}
		s.notice("there are several files of columns, so each one's environments are named after it: FILE/COLUMN")
	}
	return nil
}

// isInRows reports whether a file is in the usual layout after all, as one of doses or a run's new file may be.
func (s *Source) isInRows(p *part) bool {
	names := []string{roleEnv, s.given.Env}
	if s.given.Resolved {
		names = append(names, s.given.States...)
	}
	return p.layout != nil || slices.ContainsFunc(names, func(name string) bool { return lookUp(p.columns, name, false) != nil })
}

func (s *Source) turnPlate(ctx context.Context, p *part) error {
	m := s.given
	m.Env = ""
	if err := p.bindKeys(m); err != nil {
		return err
	} else if p.time < 0 {
		return p.lacks(key{role: roleTime, want: m.Time})
	}
	channel, wells := s.wells.channel, s.wells.names
	profiles, rows := make([]profile, len(p.columns)), 0
	var end *tableEnd
	err := p.scan(ctx, s.open, m, func(t *table) { end = t.end }, func(cells []cell, row int) error {
		for i := range cells {
			profiles[i].add(&cells[i], row)
		}
		rows++
		return nil
	})
	if err != nil {
		return err
	}
	if end != nil && end.notes > 0 {
		s.notice("%s: skipped the rows from %d on, below the table", p.path, end.notes)
	}
	picked := map[int]bool{}
	for _, want := range wells {
		i, err := findColumn(p.path, p.columns, want, true)
		if err != nil {
			return err
		}
		picked[i] = true
	}
	turned := &plate{names: p.columns}
	var columns []column
	for i, c := range p.columns {
		unused := ""
		switch {
		case p.isKey(i):
			turned.shared, columns = append(turned.shared, i), append(columns, c)
			continue
		case len(wells) == 0:
			unused = (&candidate{column: c, profile: profiles[i], rows: rows}).whyNoWell()
		case !picked[i]:
			unused = notNamed
		}
		if unused == "" {
			turned.wells = append(turned.wells, i)
			continue
		}
		turned.others = append(turned.others, Role{Column: c.header, Name: c.name, Role: roleUnused, Reason: unused})
		if unused != notNamed && unused != empty {
			s.notice("left out the column %s: %s", quote(c.name), unused)
		}
	}
	if turned.wells == nil {
		return &Error{File: p.path, Problem: fmt.Sprintf("no column is an environment; the columns are %s", listColumns(p.columns)), Advice: "Name some of them in --state."}
	}
	env := cmp.Or(s.given.Env, roleEnv)
	p.columns = append(columns, column{header: env, name: env}, column{header: channel, name: channel, unit: p.columns[turned.wells[0]].unit})
	p.plate, p.profiles = turned, make([]profile, len(p.columns))
	return nil
}

// whyNoWell returns why the column is no environment by default, or "". A well may well be constant.
func (c *candidate) whyNoWell() string {
	switch {
	case c.numbers == 0 && c.words == 0 && c.censored == 0 && c.formulaRow == 0:
		return empty
	case c.name == "":
		return unnamed
	case c.numbers == 0 && c.censored == 0 && c.formulaRow == 0:
		return words
	case c.wholes == c.rows && !isMeasurementName(c.name):
		return rowNumbers
	case instrumentName.MatchString(strings.ToLower(c.name)):
		return instrument
	}
	return ""
}

// turn returns a visitor of the file's rows that gives visit a row for each well.
func (t *plate) turn(channel string, time int, visit func([]cell, int) error) func([]cell, int) error {
	row, begun := make([]cell, len(t.shared)+2), false
	return func(cells []cell, number int) error {
		for i, column := range t.shared {
			row[i] = cells[column]
		}
		// A reader that was stopped early fills the rest of its table with empty rows at this time.
		if begun && row[time].text == "0:00:00" && !slices.ContainsFunc(t.wells, func(well int) bool { return !math.IsNaN(cells[well].numeral().value) }) {
			return nil
		}
		begun = true
		for _, well := range t.wells {
			row[len(row)-2], row[len(row)-1] = textOf(t.names[well].name), cells[well]
			err := visit(row, number)
			if mistake, ok := errors.AsType[*Error](err); ok && mistake.Column == channel {
				mistake.Column = t.names[well].header
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

// tableEnd finds where a plate's table ends, and the reader's summaries begin. A nil one finds no end.
type tableEnd struct {
	time, width int // the table's time column, and how many it has
	last        int // its latest row
	notes       int // the first row below it, once that is known
}

// followsGap takes each row's number, and reports whether an empty row precedes it.
func (e *tableEnd) followsGap(row int) bool {
	if e == nil {
		return false
	}
	gap := row > e.last+1
	e.last = row
	return gap
}

// skipNotes returns io.EOF if this row, which follows a gap, has no time. No later one may then be a row of data.
func (e *tableEnd) skipNotes(record []string, row int, next func() ([]string, int, error)) error {
	timed := func(record []string) bool { return e.time < len(record) && isTime(record[e.time]) }
	if timed(record) {
		return nil
	}
	e.notes = row
	for {
		record, row, err := next()
		switch {
		case isQuoteError(err):
		case err != nil:
			return err
		case timed(record) && width(record) == e.width:
			return &Error{Row: row, Problem: fmt.Sprintf("the table ends before row %d, and this looks like a row of another", e.notes), Advice: "Keep one table in a file, with no notes among its rows."}
		}
	}
}
