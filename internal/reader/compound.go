package reader

import (
	"slices"
	"strings"
)

// Several columns may name an environment together. Its name is then their values, joined by slashes. A value's own
// slash or backslash gets a backslash before it, so that no two environments share a name, and a name gives its values back.

var keyEscaper = strings.NewReplacer(`\`, `\\`, "/", `\/`)

// KeysOf returns the values that an environment's name joins, or nil unless there are so many.
func KeysOf(env string, keys int) []string {
	var values []string
	var value []byte
	for i := 0; i < len(env); i++ {
		switch {
		case env[i] == '/':
			values, value = append(values, string(value)), value[:0]
			continue
		case env[i] == '\\' && i+1 < len(env):
			i++
		}
		value = append(value, env[i])
	}
	if len(values)+1 != keys {
		return nil
	}
	return append(values, string(value))
}

// findKeys takes --env for a list of columns, unless it is the name of one.
func (s *Source) findKeys() {
	m := s.Given
	if m.Keys != nil || !strings.Contains(m.Env, ",") {
		return
	}
	exists := func(name string) bool {
		return slices.ContainsFunc(s.Parts, func(p *Part) bool { return lookUp(p.Columns, name, !m.Resolved) != nil })
	}
	var keys []string
	for pieces := strings.Split(m.Env, ","); len(pieces) > 0; {
		n := len(pieces) // as a name in the list may have commas too
		for n > 1 && !exists(strings.Join(pieces[:n], ",")) {
			n--
		}
		keys, pieces = append(keys, tidy(strings.Join(pieces[:n], ","))), pieces[n:]
	}
	// A run's one column may have a comma, and be absent from these files.
	if len(keys) > 1 && !slices.Contains(keys, "") && slices.ContainsFunc(keys, exists) {
		s.Given.Keys, s.Mapping.Keys = keys, slices.Clone(keys)
	}
}

// envColumns returns the columns that name the file's environments, of which the first may be absent.
func (p *Part) envColumns() []int { return append([]int{p.Env}, p.MoreEnv...) }

func (p *Part) namesEnv(column int) bool {
	return column == p.Env || slices.Contains(p.MoreEnv, column)
}

// A joiner reads the name of an environment from its columns.
type joiner struct {
	columns []*namer
	values  []string
	name    string
}

func (j *joiner) read(cells []cell, row int) (string, error) {
	if len(j.columns) == 1 {
		return j.columns[0].read(cells, row)
	}
	changed := false
	for i, column := range j.columns {
		value, err := column.read(cells, row)
		if err != nil {
			return "", err
		}
		changed, j.values[i] = changed || value != j.values[i], value
	}
	if changed {
		j.name = keyEscaper.Replace(j.values[0])
		for _, value := range j.values[1:] {
			j.name += "/" + keyEscaper.Replace(value)
		}
	}
	return j.name, nil
}
