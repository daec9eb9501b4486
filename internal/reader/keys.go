package reader

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"condp/schemas/input"
)

// The values of Role.Role. The first three are also the default names of the
// key columns, and the names of their flags.
const (
	roleEnv    = "env"
	roleTraj   = "traj"
	roleTime   = "time"
	roleState  = "state"
	roleUnused = "unused"

	roleClock     = "clock"
	roleChannel   = "channel"
	roleValue     = "value"
	roleDose      = "dose"
	roleInput     = "input"
	roleCovariate = "covariate"
	roleEvent     = "event"
)

// key is a column that says where a row belongs.
type key struct {
	role   string
	want   string // the name in the mapping, if any
	column *int
}

func (p *part) keys(m input.Mapping) []key {
	return []key{{roleTime, m.Time, &p.time}, {roleEnv, m.Env, &p.env}, {roleTraj, m.Traj, &p.traj}}
}

// bindKeys finds a file's key columns: first those that the mapping names, and
// then the defaults among the rest.
func (p *part) bindKeys(m input.Mapping) error {
	if err := checkUnique(p.path, "columns", p.columns); err != nil {
		return err
	}
	p.clock, p.channel, p.value, p.drivers = -1, -1, -1, slices.Repeat([]int{-1}, len(driversOf(&m)))
	p.env, p.traj, p.time = -1, -1, -1
	for _, k := range p.keys(m) {
		i, err := findColumn(p.path, p.columns, k.want, !m.Resolved)
		if err != nil {
			return err
		} else if i >= 0 && p.isKey(i) {
			return p.twoRoles(i, k.role)
		}
		*k.column = i
	}
	for _, k := range p.keys(m) {
		if *k.column >= 0 {
			continue
		} else if k.want != "" && !m.Resolved {
			return p.lacks(k)
		}
		i, err := findColumn(p.path, p.columns, k.role, !m.Resolved)
		if err != nil {
			return err
		} else if i >= 0 && !p.isKey(i) {
			*k.column = i
		}
	}
	return p.bindDrivers(m)
}

func (p *part) twoRoles(column int, role string) *Error {
	return &Error{File: p.path, Column: p.columns[column].name, Problem: "it is given two roles", Advice: fmt.Sprintf("Give --%s a column of its own.", role)}
}

func (p *part) lacks(k key) *Error {
	if k.want == "" {
		k.want = k.role
	}
	if err := garbled(p.path, p.columns, k.want); err != nil {
		return err
	}
	return &Error{
		File:    p.path,
		Problem: fmt.Sprintf("there is no column %s; the columns are %s", quote(k.want), listColumns(p.columns)),
		Advice:  fmt.Sprintf("Name the %s column with --%[1]s.", k.role),
	}
}

// garbled blames the encoding if the column that was not found could be one whose header is not UTF-8.
func garbled(path string, columns []column, want string) *Error {
	for _, c := range columns {
		if strings.ContainsRune(c.header, utf8.RuneError) && utf8.RuneCountInString(want) < len(want) {
			return notUTF8(path, 0, "", c.header)
		}
	}
	return nil
}

// findColumn returns the one column that want names, or -1.
func findColumn(path string, columns []column, want string, loose bool) (int, error) {
	switch found := lookUp(columns, want, loose); len(found) {
	case 0:
		return -1, nil
	case 1:
		return found[0], nil
	default:
		return -1, &Error{
			File:    path,
			Problem: fmt.Sprintf("%s could be %s or %s", quote(want), quote(columns[found[0]].name), quote(columns[found[1]].name)),
			Advice:  "Give the name in full, as with --time or --state.",
		}
	}
}

// resolveKeys records the names of the key columns, and checks that the files
// agree on the unit of time and do not name their environments alike by chance.
func (s *Source) resolveKeys() error {
	m := &s.mapping
	arrays := 0
	for _, p := range slices.Backward(s.parts) {
		for i, name := range []*string{&m.Time, &m.Env, &m.Traj} {
			if column := *p.keys(s.given)[i].column; column >= 0 && (!s.given.Resolved || *name == "") {
				*name = p.columns[column].name
			}
		}
		if p.layout != nil {
			arrays++
		}
	}
	stems := map[string]string{}
	for _, p := range s.parts {
		if name := p.columns[p.time].name; fold(name) != fold(m.Time) && !s.given.Resolved {
			return &Error{
				File:    p.path,
				Problem: fmt.Sprintf("time is %s here, and %s in %s", quote(name), quote(m.Time), s.parts[0].path),
				Advice:  "Use one unit of time, and one name for it, in all the files.",
			}
		}
		if p.layout != nil && arrays > 1 {
			p.envPrefix = p.stem() + "/"
		} else if p.env >= 0 {
			continue
		}
		if other, ok := stems[p.stem()]; ok && other != p.home() {
			return &Error{
				File:    p.origin,
				Problem: fmt.Sprintf("it and %s would both give an environment the name %s", other, quote(p.stem())),
				Advice:  "Rename one of them, or name a column of environments with --env.",
			}
		}
		stems[p.stem()] = p.home()
	}
	if arrays > 1 {
		s.notice("there are several .npz files, so each one's environments are named after it: FILE/0, FILE/1, …")
	}
	return nil
}

// resolveRename records the renamings under the files' own spelling, so that a
// run does not apply them to a column in another unit.
func (s *Source) resolveRename() error {
	if s.given.Resolved || len(s.given.Rename) == 0 {
		return nil
	}
	for _, old := range slices.Sorted(maps.Keys(s.given.Rename)) {
		if !s.renamed[old] || tidy(s.given.Rename[old]) == "" {
			return &Error{
				File:    s.parts[0].origin,
				Problem: fmt.Sprintf("%s cannot be renamed %s; the columns are %s", quote(old), quote(s.given.Rename[old]), listColumns(s.parts[0].columns)),
				Advice:  "Write --rename old=new, with the old name as in the file.",
			}
		}
	}
	s.mapping.Rename = map[string]string{}
	columns := slices.Collect(maps.Values(s.labels))
	for _, p := range s.parts {
		columns = append(columns, p.columns...)
	}
	for _, c := range columns {
		if c.name != c.header {
			s.mapping.Rename[c.header] = c.name
		}
	}
	return nil
}
