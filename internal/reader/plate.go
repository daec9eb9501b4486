package reader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"condp/schemas/input"
)

// In the layout of columns each column is an environment, as each well is in a
// plate reader's export. Such a table is turned into the usual one as it is read.

// plate says how the columns of a file become rows.
type plate struct {
	shared []int        // the columns that have a role, and so go with every well
	wells  []int        // the columns that are environments
	names  []column     // of all the file's columns
	others []input.Role // those that are neither
}

// instrumentName matches what plate readers call the columns that they put beside the wells.
var instrumentName = regexp.MustCompile(`^(t ?[°º\x{fffd}]|(temp|temperature|cycle|kinetic read)\b)`)

// wellChoice is what the flags say of the wells.
type wellChoice struct {
	channel string   // that they measure
	names   []string // nil for all
}

// asRows returns the mapping of the table that a plate becomes.
func asRows(m input.Mapping) (input.Mapping, wellChoice) {
	if m.Layout != input.LayoutColumns {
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
	if s.given.Layout != input.LayoutColumns {
		return nil
	}
	plates := slices.DeleteFunc(slices.Clone(s.parts), s.isInRows)
	for _, want := range s.wells.names {
		has := func(p *part) bool { return lookUp(p.columns, want, true) != nil }
		if !slices.ContainsFunc(plates, has) {
			return &Error{File: s.Name(), Problem: fmt.Sprintf("there is no column %s to read as an environment", quote(want)), Advice: "With --layout columns, give --state the names of columns, and --value that of the channel."}
		}
	}
	for _, p := range plates {
		if err := s.turnPlate(ctx, p); err != nil {
			return err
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
	unused, err := s.chooseWells(ctx, p)
	if err != nil {
		return err
	}
	turned := &plate{names: p.columns}
	var columns []column
	for i, c := range p.columns {
		switch {
		case p.isKey(i):
			turned.shared, columns = append(turned.shared, i), append(columns, c)
		case unused[i] == "":
			turned.wells = append(turned.wells, i)
		default:
			turned.others = append(turned.others, input.Role{Column: c.header, Name: c.name, Role: roleUnused, Reason: unused[i]})
			if unused[i] != notNamed && unused[i] != empty {
				s.noticeLeftOut(c.name, unused[i])
			}
		}
	}
	if turned.wells == nil {
		return &Error{File: p.path, Problem: fmt.Sprintf("no column is an environment; the columns are %s", listColumns(p.columns)), Advice: "Name some of them in --state."}
	}
	env, channel := cmp.Or(s.given.Env, roleEnv), s.wells.channel
	p.columns = append(columns, column{header: env, name: env}, column{header: channel, name: channel, unit: p.columns[turned.wells[0]].unit})
	p.plate, p.profiles = turned, make([]profile, len(p.columns))
	return nil
}

// chooseWells reads the file once, and returns why each of its columns is no well, or "".
func (s *Source) chooseWells(ctx context.Context, p *part) ([]string, error) {
	var end *tableEnd
	rows := 0
	err := p.scan(ctx, s.open, s.given, func(t *table) { end = t.end }, func(cells []cell, row int) error {
		for i := range cells {
			p.profiles[i].add(&cells[i], row)
		}
		rows++
		return nil
	})
	if err != nil {
		return nil, err
	}
	if rows == 0 {
		return nil, noRows(p.path)
	}
	if end != nil && end.notes > 0 {
		s.notice("%s: skipped the rows from %d on, below the table", p.path, end.notes)
	}
	unused := slices.Repeat([]string{notNamed}, len(p.columns))
	if len(s.wells.names) == 0 {
		for i, c := range p.columns {
			unused[i] = (&candidate{column: c, profile: p.profiles[i], rows: rows}).whyNoWell()
		}
	}
	for _, want := range s.wells.names {
		i, err := findColumn(p.path, p.columns, want, true)
		if err != nil {
			return nil, err
		} else if i >= 0 {
			unused[i] = ""
		}
	}
	return unused, nil
}

// whyNoWell returns why the column is no environment by default, or "". A well may well be constant.
func (c *candidate) whyNoWell() string {
	values := c.numbers + c.censored + min(c.formulaRow, 1)
	switch {
	case values+c.words == 0:
		return empty
	case c.name == "":
		return unnamed
	case values == 0:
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
