package reader

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"condp/schemas/input"
)

// Why a column is unused. Each completes "the column was left out: …".
const (
	unnamed    = "it has no name"
	empty      = "it is empty"
	words      = "it is text"
	clockTimes = "it holds clock times, which --clock would add to dates"
	rowNumbers = "it numbers the rows"
	countsRows = "it counts as row numbers do"
	instrument = "it is the plate reader's own"
	constant   = "it never changes within a trajectory"
	notField   = "it is not a list of the grid's values"
	notNamed   = "it is not in --state"
	notValue   = "the measurements are in the --value column"
	notTrained = "it is not a channel of the run"
)

// rowNumberName matches what R, pandas, polars and people call a column of row
// numbers. The name matters, as the numbers of a filtered table have gaps.
var rowNumberName = regexp.MustCompile(`^(|#|index|level_0|\.\.\.1|unnamed: \d+|row[ _.]?(names?|n[or]|num|number|id|index)?)$`)

// counterName matches what else they call it, which is believed of a column that does count the rows.
var counterName = regexp.MustCompile(`^((obs|observation|record|line|sample|seq|sequence|serial|entry|point|reading|measurement|step|frame|cycle)[ _.]?)?(|id|i|idx|index|n[or]\.?|num|number|#)$`)

// labelName matches what people and NONMEM call a column of numbers that label the rows.
var labelName = regexp.MustCompile(`^(id|rep|replicate|run|trial|subject|batch|evid|mdv|cmt|dvid|occ)$`)

// candidate is a column that is no key, over all the files that have it.
type candidate struct {
	column
	profile
	rows       int
	countsEach bool   // it numbers the rows of each file
	certain    bool   // an .npz file or the long form has it, so it is a channel
	unused     string // why, if it is
}

// candidates returns the columns that could be channels, in the files' order.
func (s *Source) candidates() []*candidate {
	var all []*candidate
	byName := map[string]*candidate{}
	for _, p := range s.Parts {
		for i, col := range p.Columns {
			if p.isKey(i) {
				continue
			}
			c := byName[fold(col.Name)]
			if c == nil {
				c = &candidate{column: col, countsEach: true}
				byName[fold(col.Name)], all = c, append(all, c)
			}
			c.merge(p.Profiles[i])
			c.rows += p.Rows
			c.certain = c.certain || p.Layout != nil
			c.countsEach = c.countsEach && (p.Rows == 0 || p.Profiles[i].counts(p.Rows))
		}
	}
	return all
}

// whyUnused returns why the column is no channel by default, or "".
func (c *candidate) whyUnused(field, varies bool) string {
	name, counts := fold(c.Name), c.Wholes > 0 && c.countsEach || c.counts(c.rows)
	switch {
	case strings.HasPrefix(name, "__index_level_"), c.Wholes > 0 && c.Wholes == c.rows && rowNumberName.MatchString(name):
		return rowNumbers
	case c.Numbers+c.Words+c.Censored+c.Lists == 0:
		return empty
	case name == "":
		return unnamed
	case c.Lists > 0:
		return ""
	case c.mostly(c.Clocks):
		return clockTimes
	case !c.numeric():
		return words
	case field:
		return notField
	case counts && counterName.MatchString(name):
		return rowNumbers
	case counts:
		return countsRows
	case !varies && c.Words+c.Censored == 0:
		return constant
	}
	return ""
}

// resolveChannels decides the channels, and finds them in each file.
func (s *Source) resolveChannels(seen *Survey) error {
	columns := s.candidates()
	all := columns
	var chosen []*candidate
	var err error
	if s.isLong() {
		for _, c := range columns {
			c.unused = notValue
		}
		if all, err = s.longCandidates(seen); err != nil {
			return err
		}
		if err := s.resolveRename(); err != nil {
			return err
		}
	}
	if len(s.Given.States) > 0 {
		chosen, err = s.namedChannels(all)
	} else {
		chosen, err = s.defaultChannels(all, seen)
	}
	if err != nil {
		return err
	}
	if err := s.checkShape(chosen); err != nil {
		return err
	}
	s.Mapping.States = make([]string, len(chosen))
	for i, c := range chosen {
		s.Mapping.States[i] = c.Name
		if strings.ContainsRune(c.Name, utf8.RuneError) {
			return notUTF8(s.Parts[0].Path, 0, "", c.Name)
		}
	}
	s.listRoles(columns)
	for _, p := range s.Parts {
		if err := s.bindChannels(p); err != nil {
			return err
		}
	}
	for _, p := range s.Parts {
		if err := s.checkMisspelling(p, seen); err != nil {
			return err
		}
	}
	return s.bindLabels(seen)
}

// resolveLog finds the channels that are to be on a log scale, and lists them in their order.
func (s *Source) resolveLog() error {
	m := &s.Mapping
	var channels []column
	for _, name := range m.States {
		c := column{Header: name, Name: name}
		if i := slices.IndexFunc(s.Roles, func(r input.Role) bool { return r.Role == roleState && r.Name == name }); i >= 0 {
			c.Header = s.Roles[i].Column
		}
		channels = append(channels, c)
	}
	m.Log = nil
	for _, want := range s.Given.Log {
		i, err := findColumn("", channels, want, true)
		if err != nil {
			return err
		} else if i < 0 {
			return &Error{Problem: fmt.Sprintf("--log names %s, which is no channel", Quote(want)), Advice: fmt.Sprintf("Choose among %s.", listNames(m.States))}
		}
		m.Log = append(m.Log, m.States[i])
	}
	m.Log = slices.DeleteFunc(slices.Clone(m.States), func(name string) bool { return !slices.Contains(m.Log, name) })
	return nil
}

// whyUnnamed is why a column is unused when the mapping names the channels.
func (s *Source) whyUnnamed() string {
	if s.Given.Resolved {
		return notTrained
	}
	return notNamed
}

func (s *Source) namedChannels(all []*candidate) ([]*candidate, error) {
	columns := make([]column, len(all))
	for i, c := range all {
		columns[i], c.unused = c.column, s.whyUnnamed()
	}
	var chosen []*candidate
	path := s.Parts[0].Origin
	for _, want := range s.Given.States {
		i, err := findColumn(path, columns, want, !s.Given.Resolved)
		switch {
		case err != nil:
			return nil, err
		case i < 0 && s.Given.Resolved:
			chosen = append(chosen, &candidate{column: column{Name: want}})
			continue
		case i < 0 && s.isLong():
			return nil, &Error{File: path, Column: s.Mapping.Channel, Problem: fmt.Sprintf("it has no channel %s, but %s", Quote(want), listColumns(columns)), Advice: "Give --state some of those."}
		case i < 0:
			return nil, cmp.Or(garbled(path, columns, want), &Error{
				File:    path,
				Problem: fmt.Sprintf("there is no column %s; besides those with other roles there are [%s]", Quote(want), listColumns(columns)),
				Advice:  "Give --state some of those.",
			})
		case all[i].unused == "":
			return nil, &Error{Column: want, Problem: "it is in --state twice", Advice: "Name each channel once."}
		}
		all[i].unused = ""
		c := *all[i]
		if s.Given.Resolved {
			c.Name = want // The run's spelling stays.
		}
		chosen = append(chosen, &c)
	}
	return chosen, nil
}

func (s *Source) defaultChannels(all []*candidate, seen *Survey) ([]*candidate, error) {
	for _, c := range all {
		if !c.certain {
			c.unused = c.whyUnused(s.Mapping.Grid.IsField(), s.varying(seen, c.Name))
		}
	}
	if err := s.checkCounts(all); err != nil {
		return nil, err
	}
	// A doubtful channel is better than none.
	for _, tolerated := range []string{"", countsRows, constant, rowNumbers} {
		var chosen []*candidate
		for _, c := range all {
			if c.unused == tolerated && (tolerated != rowNumbers || isMeasurementName(c.Name)) {
				if tolerated != "" {
					s.notice("kept the column %s, as there is no other channel, though %s", Quote(c.Name), tolerated)
				}
				if c.Wholes > 0 && c.Wholes == c.Numbers && labelName.MatchString(fold(c.Name)) {
					s.notice("the column %s is read as a channel; if it labels the rows, name it in --env or --traj, or the channels in --state", Quote(c.Name))
				}
				c.unused, chosen = "", append(chosen, c)
			}
		}
		if chosen != nil {
			return chosen, nil
		}
	}
	p := s.Parts[0]
	if s.Mapping.Grid.IsField() {
		return nil, &Error{
			File:    p.Origin,
			Problem: fmt.Sprintf("the grid is %s, and no column holds lists of numbers", s.Mapping.Grid),
			Advice:  "Store a field in an .npz file, or in Parquet or Arrow with a list column for each channel; or leave out --grid.",
		}
	}
	return nil, &Error{
		File:    p.Origin,
		Problem: fmt.Sprintf("no column holds measurements; the columns are %s", listColumns(p.Columns)),
		Advice:  "Add a column of plain numbers, or name one with --state to see why it is not read as such.",
	}
}

// checkCounts refuses a column that holds 1…n under a name that says nothing, unless nothing else could be a channel.
func (s *Source) checkCounts(all []*candidate) error {
	usable := slices.DeleteFunc(slices.Clone(all), func(c *candidate) bool { return c.unused != "" && c.unused != constant && c.unused != countsRows })
	i := slices.IndexFunc(usable, func(c *candidate) bool { return c.unused == countsRows })
	if i < 0 || len(usable) == 1 {
		return nil
	}
	return &Error{
		File: s.Name(), Column: usable[i].Header,
		Problem: "it holds each whole number from 0 or 1 up once, so it could be a channel or number the rows",
		Advice:  "Name the channels with --state, with or without this one.",
	}
}

func isMeasurementName(name string) bool {
	return !rowNumberName.MatchString(fold(name)) && !strings.HasPrefix(name, "__index_level_")
}

// bindChannels finds the channels among the columns of p.
func (s *Source) bindChannels(p *Part) error {
	if p.Channel >= 0 {
		return nil
	}
	byName, wide := map[string]int{}, !s.isLong()
	for i, c := range p.Columns {
		if !p.isKey(i) && wide {
			byName[fold(c.Header)] = i
		}
	}
	for i, c := range p.Columns {
		if !p.isKey(i) && wide {
			byName[fold(c.Name)] = i
		}
	}
	var absent []string
	for _, name := range s.Mapping.States {
		i, ok := byName[fold(name)]
		if !ok {
			i, absent = -1, append(absent, name)
		}
		p.States = append(p.States, i)
	}
	// Doses may have a file of their own, and a forecast may rest on drivers alone.
	drives := slices.ContainsFunc(p.Drivers, func(column int) bool { return column >= 0 })
	if len(absent) == len(p.States) && (!drives || s.Given.Resolved && p.hasUnknownColumn(s.Given)) {
		if !wide {
			return p.lacks(key{role: roleChannel, want: s.Mapping.Channel})
		}
		return &Error{
			File:    p.Path,
			Problem: fmt.Sprintf("it has none of the channels %s; its columns are %s", listNames(absent), listColumns(p.Columns)),
			Advice:  "Give the columns the channels' names, in the file or with --rename old=new.",
		}
	}
	if absent != nil {
		s.notice("%s has no column for %s, read as missing", p.Origin, listNames(absent))
	}
	return nil
}

// listRoles records each column's role, with a notice for those left out unasked.
func (s *Source) listRoles(all []*candidate) {
	unused := map[string]string{}
	for _, c := range all {
		unused[fold(c.Name)] = c.unused
		if c.unused != "" && c.unused != notNamed && c.unused != notTrained && c.unused != notValue {
			s.noticeLeftOut(c.Name, c.unused)
		} else if c.unused != "" && IsRecords(s.Given) {
			unused[fold(c.Name)] = notFlagged
		}
	}
	listed := map[[2]string]bool{}
	list := func(role input.Role) {
		if id := [2]string{fold(role.Column), role.Role}; !listed[id] {
			listed[id], s.Roles = true, append(s.Roles, role)
		}
	}
	for _, p := range s.Parts {
		keys := append(p.keys(s.Given), p.optional(s.Given)...)
		for _, column := range p.Events {
			if column != p.dose(s.Given) && column != p.Channel {
				keys = append(keys, key{role: roleEvent, column: &column})
			}
		}
		for i, c := range p.Columns {
			if p.Plate != nil && i == p.Env {
				for _, well := range p.Plate.Wells {
					list(input.Role{Column: p.Plate.Names[well].Header, Name: p.Plate.Names[well].Name, Role: roleEnv})
				}
				continue
			}
			role := input.Role{Column: c.Header, Name: c.Name, Role: roleState, Reason: unused[fold(c.Name)]}
			if role.Reason != "" {
				role.Role = roleUnused
			}
			for _, k := range keys {
				if *k.column == i {
					list(input.Role{Column: c.Header, Name: c.Name, Role: k.role})
				}
			}
			if !p.isKey(i) {
				list(role)
			}
		}
		if p.Plate != nil {
			for _, role := range p.Plate.Others {
				list(role)
			}
		}
	}
}

func (s *Source) noticeLeftOut(name, reason string) {
	s.notice("left out the column %s: %s", Quote(name), reason)
}
