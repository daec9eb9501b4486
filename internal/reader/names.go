package reader

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
	"golang.org/x/text/unicode/norm"

	"condp/internal/prose"
	"condp/schemas/input"
)

// column is what a header says of a column.
type column struct {
	Header string // in the file
	Name   string // after renaming
	Unit   string // in the row of units
	Zone   string // that the file gives its timestamps
}

// tidy gives a header one spelling: composed accents, and single spaces.
func tidy(header string) string {
	return norm.NFC.String(strings.Join(strings.Fields(header), " "))
}

// fold returns the key under which names match.
func fold(name string) string { return strings.ToLower(tidy(norm.NFKC.String(name))) }

// withoutUnit turns "time (h)" and "time [h]" into "time".
func withoutUnit(name string) string {
	for _, brackets := range []string{"()", "[]"} {
		if i := strings.LastIndexByte(name, brackets[0]); i > 0 && strings.HasSuffix(name, brackets[1:]) {
			return strings.TrimSpace(name[:i])
		}
	}
	return name
}

// lookUp returns the columns that want names best: exactly, else in any letter
// case, else, if loose, without their unit. A column answers to both its names.
func lookUp(columns []column, want string, loose bool) []int {
	spellings := []func(string) string{tidy, fold}
	if loose {
		spellings = append(spellings, func(name string) string { return withoutUnit(fold(name)) })
	}
	for level, spell := range spellings {
		key := fold(want)
		if level == 0 {
			key = tidy(want)
		}
		var byName, byHeader []int
		for i, c := range columns {
			if spell(c.Name) == key {
				byName = append(byName, i)
			} else if c.Header != c.Name && spell(c.Header) == key {
				byHeader = append(byHeader, i)
			}
		}
		if key != "" && byName != nil {
			return byName
		} else if key != "" && byHeader != nil {
			return byHeader
		}
	}
	return nil
}

// nameColumns applies m.Rename, and returns the keys of it that matched too.
func nameColumns(headers []string, m input.Mapping) (columns []column, matched []string) {
	original := make([]column, len(headers))
	for i, header := range headers {
		header = tidy(header)
		original[i] = column{Header: header, Name: header}
	}
	columns = slices.Clone(original)
	for _, old := range slices.Sorted(maps.Keys(m.Rename)) {
		for _, i := range lookUp(original, old, !m.Resolved) {
			columns[i].Name = tidy(m.Rename[old])
			matched = append(matched, old)
		}
	}
	return columns, matched
}

// checkUnique refuses columns, or the long form's channels, that share a name.
func checkUnique(path, what string, columns []column) error {
	seen := map[string]string{}
	for _, c := range columns {
		if first, ok := seen[fold(c.Name)]; ok && c.Name != "" {
			advice := "Give each its own name in the file."
			if first != c.Header {
				advice = fmt.Sprintf("Names match in any letter case. Tell %s from %s with --rename.", Quote(first), Quote(c.Header))
			}
			return &Error{File: path, Problem: fmt.Sprintf("two %s are named %s", what, Quote(c.Name)), Advice: advice}
		}
		seen[fold(c.Name)] = c.Header
	}
	return nil
}

// CompareNames puts whole numbers first and by value, so that 2 precedes 10.
func CompareNames(a, b string) int {
	rank := func(name string) int {
		if n, err := strconv.Atoi(name); err == nil {
			return n
		}
		return math.MaxInt
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}

// listColumns names the first few columns, for a message.
func listColumns(columns []column) string {
	return listNames(lo.Map(columns, func(c column, _ int) string { return c.Name }))
}

func listNames(names []string) string {
	const most = 12
	return prose.List(names, most, Quote)
}
