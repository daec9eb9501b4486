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
	for _, p := range s.parts {
		for i, col := range p.columns {
			if p.isKey(i) {
				continue
			}
			c := byName[fold(col.name)]
			if c == nil {
				c = &candidate{column: col, countsEach: true}
				byName[fold(col.name)], all = c, append(all, c)
			}
			c.merge(p.profiles[i])
			c.rows += p.rows
			c.certain = c.certain || p.layout != nil
			c.countsEach = c.countsEach && (p.rows == 0 || p.profiles[i].counts(p.rows))
		}
	}
	return all
}

// whyUnused returns why the column is no channel by default, or "".
func (c *candidate) whyUnused(field, varies bool) string {
	name, counts := fold(c.name), c.wholes > 0 && c.countsEach || c.counts(c.rows)
	switch {
	case strings.HasPrefix(name, "__index_level_"), c.wholes > 0 && c.wholes == c.rows && rowNumberName.MatchString(name):
		return rowNumbers
	case c.numbers+c.words+c.censored+c.lists == 0:
		return empty
	case name == "":
		return unnamed
	case c.lists > 0:
		return ""
	case c.mostly(c.clocks):
		return clockTimes
	case !c.numeric():
		return words
	case field:
		return notField
	case counts && counterName.MatchString(name):
		return rowNumbers
	case counts:
		return countsRows
	case !varies && c.words+c.censored == 0:
		return constant
	}
	return ""
}

// resolveChannels decides the channels, and finds them in each file.
func (s *Source) resolveChannels(seen *survey) error {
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
	if len(s.given.States) > 0 {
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
	s.mapping.States = make([]string, len(chosen))
	for i, c := range chosen {
		if s.mapping.States[i] = c.name; strings.ContainsRune(c.name, utf8.RuneError) {
			return notUTF8(s.parts[0].path, 0, "", c.name)
		}
	}
	s.listRoles(columns)
	for _, p := range s.parts {
		if err := s.bindChannels(p); err != nil {
			return err
		}
	}
	for _, p := range s.parts {
		if err := s.checkMisspelling(p, seen); err != nil {
			return err
		}
	}
	return s.bindLabels(seen)
}

// resolveLog finds the channels that are to be on a log scale, and lists them in their order.
func (s *Source) resolveLog() error {
	m := &s.mapping
	var channels []column
	for _, name := range m.States {
		c := column{header: name, name: name}
		if i := slices.IndexFunc(s.roles, func(r input.Role) bool { return r.Role == roleState && r.Name == name }); i >= 0 {
			c.header = s.roles[i].Column
		}
		channels = append(channels, c)
	}
	m.Log = nil
	for _, want := range s.given.Log {
		i, err := findColumn("", channels, want, true)
		if err != nil {
			return err
		} else if i < 0 {
			return &Error{Problem: fmt.Sprintf("--log names %s, which is no channel", quote(want)), Advice: fmt.Sprintf("Choose among %s.", listNames(m.States))}
		}
		m.Log = append(m.Log, m.States[i])
	}
	m.Log = slices.DeleteFunc(slices.Clone(m.States), func(name string) bool { return !slices.Contains(m.Log, name) })
	return nil
}

// whyUnnamed is why a column is unused when the mapping names the channels.
func (s *Source) whyUnnamed() string {
	if s.given.Resolved {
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
	path := s.parts[0].origin
	for _, want := range s.given.States {
		i, err := findColumn(path, columns, want, !s.given.Resolved)
		switch {
		case err != nil:
			return nil, err
		case i < 0 && s.given.Resolved:
			chosen = append(chosen, &candidate{column: column{name: want}})
			continue
		case i < 0 && s.isLong():
			return nil, &Error{File: path, Column: s.mapping.Channel, Problem: fmt.Sprintf("it has no channel %s, but %s", quote(want), listColumns(columns)), Advice: "Give --state some of those."}
		case i < 0:
			return nil, cmp.Or(garbled(path, columns, want), &Error{
				File:    path,
				Problem: fmt.Sprintf("there is no column %s; besides those with other roles there are [%s]", quote(want), listColumns(columns)),
				Advice:  "Give --state some of those.",
			})
		case all[i].unused == "":
			return nil, &Error{Column: want, Problem: "it is in --state twice", Advice: "Name each channel once."}
		}
		all[i].unused = ""
		c := *all[i]
		if s.given.Resolved {
			c.name = want // The run's spelling stays.
		}
		chosen = append(chosen, &c)
	}
	return chosen, nil
}

func (s *Source) defaultChannels(all []*candidate, seen *survey) ([]*candidate, error) {
	for _, c := range all {
		if !c.certain {
			c.unused = c.whyUnused(s.mapping.Grid.IsField(), seen.varying(c.name))
		}
	}
	if err := s.checkCounts(all); err != nil {
		return nil, err
	}
	// A doubtful channel is better than none.
	for _, tolerated := range []string{"", countsRows, constant, rowNumbers} {
		var chosen []*candidate
		for _, c := range all {
			if c.unused == tolerated && (tolerated != rowNumbers || isMeasurementName(c.name)) {
				if tolerated != "" {
					s.notice("kept the column %s, as there is no other channel, though %s", quote(c.name), tolerated)
				}
				if c.wholes > 0 && c.wholes == c.numbers && labelName.MatchString(fold(c.name)) {
					s.notice("the column %s is read as a channel; if it labels the rows, name it in --env or --traj, or the channels in --state", quote(c.name))
				}
				c.unused, chosen = "", append(chosen, c)
			}
		}
		if chosen != nil {
			return chosen, nil
		}
	}
	p := s.parts[0]
	if s.mapping.Grid.IsField() {
		return nil, &Error{
			File:    p.origin,
			Problem: fmt.Sprintf("the grid is %s, and no column holds lists of numbers", s.mapping.Grid),
			Advice:  "Store a field in an .npz file, or in Parquet or Arrow with a list column for each channel; or leave out --grid.",
		}
	}
	return nil, &Error{
		File:    p.origin,
		Problem: fmt.Sprintf("no column holds measurements; the columns are %s", listColumns(p.columns)),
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
		File: s.Name(), Column: usable[i].header,
		Problem: "it holds each whole number from 0 or 1 up once, so it could be a channel or number the rows",
		Advice:  "Name the channels with --state, with or without this one.",
	}
}

func isMeasurementName(name string) bool {
	return !rowNumberName.MatchString(fold(name)) && !strings.HasPrefix(name, "__index_level_")
}

// bindChannels finds the channels among the columns of p.
func (s *Source) bindChannels(p *part) error {
	if p.channel >= 0 {
		return nil
	}
	byName, wide := map[string]int{}, !s.isLong()
	for i, c := range p.columns {
		if !p.isKey(i) && wide {
			byName[fold(c.header)] = i
		}
	}
	for i, c := range p.columns {
		if !p.isKey(i) && wide {
			byName[fold(c.name)] = i
		}
	}
	var absent []string
	for _, name := range s.mapping.States {
		i, ok := byName[fold(name)]
		if !ok {
			i, absent = -1, append(absent, name)
		}
		p.states = append(p.states, i)
	}
	// Doses may have a file of their own, and a forecast may rest on drivers alone.
	drives := slices.ContainsFunc(p.drivers, func(column int) bool { return column >= 0 })
	if len(absent) == len(p.states) && (!drives || s.given.Resolved && p.hasUnknownColumn(s.given)) {
		if !wide {
			return p.lacks(key{role: roleChannel, want: s.mapping.Channel})
		}
		return &Error{
			File:    p.path,
			Problem: fmt.Sprintf("it has none of the channels %s; its columns are %s", listNames(absent), listColumns(p.columns)),
			Advice:  "Give the columns the channels' names, in the file or with --rename old=new.",
		}
	}
	if absent != nil {
		s.notice("%s has no column for %s, read as missing", p.origin, listNames(absent))
	}
	return nil
}

// listRoles records each column's role, with a notice for those left out unasked.
func (s *Source) listRoles(all []*candidate) {
	unused := map[string]string{}
	for _, c := range all {
		unused[fold(c.name)] = c.unused
		if c.unused != "" && c.unused != notNamed && c.unused != notTrained && c.unused != notValue {
			s.noticeLeftOut(c.name, c.unused)
		}
	}
	listed := map[[2]string]bool{}
	list := func(role input.Role) {
		if id := [2]string{fold(role.Column), role.Role}; !listed[id] {
			listed[id], s.roles = true, append(s.roles, role)
		}
	}
	for _, p := range s.parts {
		keys := append(p.keys(s.given), p.optional(s.given)...)
		for _, column := range p.events {
			keys = append(keys, key{role: roleEvent, column: &column})
		}
		for i, c := range p.columns {
			if p.plate != nil && i == p.env {
				for _, well := range p.plate.wells {
					list(input.Role{Column: p.plate.names[well].header, Name: p.plate.names[well].name, Role: roleEnv})
				}
				continue
			}
			role := input.Role{Column: c.header, Name: c.name, Role: roleState, Reason: unused[fold(c.name)]}
			if role.Reason != "" {
				role.Role = roleUnused
			}
			for _, k := range keys {
				if *k.column == i {
					list(input.Role{Column: c.header, Name: c.name, Role: k.role})
				}
			}
			if !p.isKey(i) {
				list(role)
			}
		}
		if p.plate != nil {
			for _, role := range p.plate.others {
				list(role)
			}
		}
	}
}

func (s *Source) noticeLeftOut(name, reason string) {
	s.notice("left out the column %s: %s", quote(name), reason)
}
