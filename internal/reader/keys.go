package reader

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"condp/schemas/input"

	"github.com/samber/lo"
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

func (p *Part) keys(m input.Mapping) []key {
	keys := []key{{roleTime, m.Time, &p.Time}, {roleEnv, lo.FirstOr(m.Keys, m.Env), &p.Env}, {roleTraj, m.Traj, &p.Traj}}
	for i := range p.MoreEnv {
		keys = append(keys, key{roleEnv, m.Keys[i+1], &p.MoreEnv[i]})
	}
	return keys
}

// bindKeys finds a file's key columns: first those that the mapping names, and
// then the defaults among the rest.
func (p *Part) bindKeys(m input.Mapping) error {
	if err := checkUnique(p.Path, "columns", p.Columns); err != nil {
		return err
	}
	p.Clock, p.Channel, p.Value, p.Drivers = -1, -1, -1, slices.Repeat([]int{-1}, len(driversOf(&m)))
	p.Env, p.Traj, p.Time, p.MoreEnv = -1, -1, -1, slices.Repeat([]int{-1}, max(len(m.Keys)-1, 0))
	for _, k := range p.keys(m) {
		i, err := findColumn(p.Path, p.Columns, k.want, !m.Resolved)
		if err != nil {
			return err
		} else if i >= 0 && p.isKey(i) {
			return p.twoRoles(i, k.role)
		}
		*k.column = i
	}
	if slices.Max(p.envColumns()) < 0 { // One column may have the joined names.
		p.MoreEnv = nil
	}
	for _, k := range p.keys(m) {
		if *k.column >= 0 {
			continue
		} else if k.want != "" && !m.Resolved || k.role == roleEnv && len(p.MoreEnv) > 0 {
			return p.lacks(k)
		}
		i, err := findColumn(p.Path, p.Columns, k.role, !m.Resolved)
		if err != nil {
			return err
		} else if i >= 0 && !p.isKey(i) {
			*k.column = i
		}
	}
	return p.bindDrivers(m)
}

func (p *Part) twoRoles(column int, role string) *Error {
	return &Error{File: p.Path, Column: p.Columns[column].Name, Problem: "it is given two roles", Advice: fmt.Sprintf("Give --%s a column of its own.", role)}
}

func (p *Part) lacks(k key) *Error {
	if k.want == "" {
		k.want = k.role
	}
	if err := garbled(p.Path, p.Columns, k.want); err != nil {
		return err
	}
	return &Error{
		File:    p.Path,
		Problem: fmt.Sprintf("there is no column %s; the columns are %s", Quote(k.want), listColumns(p.Columns)),
		Advice:  fmt.Sprintf("Name the %s column with --%[1]s.", k.role),
	}
}

// garbled blames the encoding if the column that was not found could be one whose header is not UTF-8.
func garbled(path string, columns []column, want string) *Error {
	for _, c := range columns {
		if strings.ContainsRune(c.Header, utf8.RuneError) && utf8.RuneCountInString(want) < len(want) {
			return notUTF8(path, 0, "", c.Header)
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
			Problem: fmt.Sprintf("%s could be %s or %s", Quote(want), Quote(columns[found[0]].Name), Quote(columns[found[1]].Name)),
			Advice:  "Give the name in full, as with --time or --state.",
		}
	}
}

// resolveKeys records the names of the key columns, and checks that the files
// agree on the unit of time and do not name their environments alike by chance.
func (s *Source) resolveKeys() error {
	m := &s.Mapping
	arrays := 0
	for _, p := range slices.Backward(s.Parts) {
		for i, name := range []*string{&m.Time, &m.Env, &m.Traj} {
			if column := *p.keys(s.Given)[i].column; column >= 0 && (!s.Given.Resolved || *name == "") {
				*name = p.Columns[column].Name
			}
		}
		if len(p.MoreEnv) > 0 && !s.Given.Resolved {
			m.Keys = lo.Map(p.envColumns(), func(column, _ int) string { return p.Columns[column].Name })
			m.Env = strings.Join(m.Keys, ",")
		}
		if p.Layout != nil {
			arrays++
		}
	}
	stems := map[string]string{}
	for _, p := range s.Parts {
		if name := p.Columns[p.Time].Name; fold(name) != fold(m.Time) && !s.Given.Resolved {
			return &Error{
				File:    p.Path,
				Problem: fmt.Sprintf("time is %s here, and %s in %s", Quote(name), Quote(m.Time), s.Parts[0].Path),
				Advice:  "Use one unit of time, and one name for it, in all the files.",
			}
		}
		if p.Layout != nil && arrays > 1 {
			p.EnvPrefix = p.stem() + "/"
		} else if p.Env >= 0 {
			continue
		}
		if other, ok := stems[p.stem()]; ok && other != p.home() {
			return &Error{
				File:    p.Origin,
				Problem: fmt.Sprintf("it and %s would both give an environment the name %s", other, Quote(p.stem())),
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
	if s.Given.Resolved || len(s.Given.Rename) == 0 {
		return nil
	}
	for _, old := range slices.Sorted(maps.Keys(s.Given.Rename)) {
		if !s.renamed[old] || tidy(s.Given.Rename[old]) == "" {
			return &Error{
				File:    s.Parts[0].Origin,
				Problem: fmt.Sprintf("%s cannot be renamed %s; the columns are %s", Quote(old), Quote(s.Given.Rename[old]), listColumns(s.Parts[0].Columns)),
				Advice:  "Write --rename old=new, with the old name as in the file.",
			}
		}
	}
	s.Mapping.Rename = map[string]string{}
	columns := slices.Collect(maps.Values(s.Labels))
	for _, p := range s.Parts {
		columns = append(columns, p.Columns...)
	}
	for _, c := range columns {
		if c.Name != c.Header {
			s.Mapping.Rename[c.Header] = c.Name
		}
	}
	return nil
}
