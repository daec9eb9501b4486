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
	Shared []int        // the columns that have a role, and so go with every well
	Wells  []int        // the columns that are environments
	Names  []column     // of all the file's columns
	Others []input.Role // those that are neither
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
	if s.Given.Layout != input.LayoutColumns {
		return nil
	}
	plates := slices.DeleteFunc(slices.Clone(s.Parts), s.isInRows)
	for _, want := range s.wells.names {
		has := func(p *Part) bool { return lookUp(p.Columns, want, true) != nil }
		if !slices.ContainsFunc(plates, has) {
			return &Error{File: s.Name(), Problem: fmt.Sprintf("there is no column %s to read as an environment", Quote(want)), Advice: "With --layout columns, give --state the names of columns, and --value that of the channel."}
		}
	}
	for _, p := range plates {
		if err := s.turnPlate(ctx, p); err != nil {
			return err
		}
	}
	if len(plates) > 1 && plates[0].Origin != plates[len(plates)-1].Origin {
		for _, p := range plates {
			p.EnvPrefix = p.stem() + "/"
		}
		s.notice("there are several files of columns, so each one's environments are named after it: FILE/COLUMN")
	}
	return nil
}

// isInRows reports whether a file is in the usual layout after all, as one of doses or a run's new file may be.
func (s *Source) isInRows(p *Part) bool {
	names := []string{roleEnv, s.Given.Env}
	if s.Given.Resolved {
		names = append(names, s.Given.States...)
	}
	return p.Layout != nil || slices.ContainsFunc(names, func(name string) bool { return lookUp(p.Columns, name, false) != nil })
}

func (s *Source) turnPlate(ctx context.Context, p *Part) error {
	m := s.Given
	m.Env, m.Keys = "", nil
	if err := p.bindKeys(m); err != nil {
		return err
	} else if p.Time < 0 {
		return p.lacks(key{role: roleTime, want: m.Time})
	}
	unused, err := s.chooseWells(ctx, p)
	if err != nil {
		return err
	}
	turned := &plate{Names: p.Columns}
	var columns []column
	for i, c := range p.Columns {
		switch {
		case p.isKey(i):
			turned.Shared, columns = append(turned.Shared, i), append(columns, c)
		case unused[i] == "":
			turned.Wells = append(turned.Wells, i)
		default:
			turned.Others = append(turned.Others, input.Role{Column: c.Header, Name: c.Name, Role: roleUnused, Reason: unused[i]})
			if unused[i] != notNamed && unused[i] != empty {
				s.noticeLeftOut(c.Name, unused[i])
			}
		}
	}
	if turned.Wells == nil {
		return &Error{File: p.Path, Problem: fmt.Sprintf("no column is an environment; the columns are %s", listColumns(p.Columns)), Advice: "Name some of them in --state."}
	}
	env, channel := cmp.Or(s.Given.Env, roleEnv), s.wells.channel
	p.Columns = append(columns, column{Header: env, Name: env}, column{Header: channel, Name: channel, Unit: p.Columns[turned.Wells[0]].Unit})
	p.Plate, p.Profiles = turned, make([]profile, len(p.Columns))
	return nil
}

// chooseWells reads the file once, and returns why each of its columns is no well, or "".
func (s *Source) chooseWells(ctx context.Context, p *Part) ([]string, error) {
	var end *tableEnd
	rows := 0
	err := p.scan(ctx, s.open, s.Given, func(t *table) { end = t.end }, func(cells []cell, row int) error {
		for i := range cells {
			p.Profiles[i].add(&cells[i], row)
		}
		rows++
		return nil
	})
	if err != nil {
		return nil, err
	}
	if rows == 0 {
		return nil, noRows(p.Path)
	}
	if end != nil && end.notes > 0 {
		s.notice("%s: skipped the rows from %d on, below the table", p.Path, end.notes)
	}
	unused := slices.Repeat([]string{notNamed}, len(p.Columns))
	if len(s.wells.names) == 0 {
		for i, c := range p.Columns {
			unused[i] = (&candidate{column: c, profile: p.Profiles[i], rows: rows}).whyNoWell()
		}
	}
	for _, want := range s.wells.names {
		i, err := findColumn(p.Path, p.Columns, want, true)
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
	values := c.Numbers + c.Censored + min(c.FormulaRow, 1)
	switch {
	case values+c.Words == 0:
		return empty
	case c.Name == "":
		return unnamed
	case values == 0:
		return words
	case c.Wholes == c.rows && !isMeasurementName(c.Name):
		return rowNumbers
	case instrumentName.MatchString(strings.ToLower(c.Name)):
		return instrument
	}
	return ""
}

// turn returns a visitor of the file's rows that gives visit a row for each well.
func (t *plate) turn(channel string, time int, visit func([]cell, int) error) func([]cell, int) error {
	row, begun := make([]cell, len(t.Shared)+2), false
	return func(cells []cell, number int) error {
		for i, column := range t.Shared {
			row[i] = cells[column]
		}
		// A reader that was stopped early fills the rest of its table with empty rows at this time.
		if begun && row[time].text == "0:00:00" && !slices.ContainsFunc(t.Wells, func(well int) bool { return !math.IsNaN(cells[well].numeral().value) }) {
			return nil
		}
		begun = true
		for _, well := range t.Wells {
			row[len(row)-2], row[len(row)-1] = textOf(t.Names[well].Name), cells[well]
			err := visit(row, number)
			if mistake, ok := errors.AsType[*Error](err); ok && mistake.Column == channel {
				mistake.Column = t.Names[well].Header
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}
