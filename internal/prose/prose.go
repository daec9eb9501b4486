// Package prose writes lists, counts and numbers for people to read.
package prose

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/samber/lo"
)

// MostNames is how many names a message lists.
const MostNames = 8

// Abridge lists the first few of a number of names, on one line. It quotes any that has a control character.
func Abridge(names []string, total int) string {
	shown := slices.Clone(names[:min(total, MostNames)])
	for i, name := range shown {
		if strings.ContainsFunc(name, unicode.IsControl) {
			shown[i] = strconv.Quote(name)
		}
	}
	if total <= MostNames {
		return strings.Join(shown, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), total-MostNames)
}

// List quotes at most so many names, and counts the rest.
func List(names []string, most int, quote func(string) string) string {
	quoted := lo.Map(lo.Slice(names, 0, most), func(name string, _ int) string { return quote(name) })
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}

// A Tally counts things, and remembers the names of the first few in [Natural] order.
type Tally struct {
	Count int
	Names []string
}

// Add counts one.
func (t *Tally) Add(name string) { t.Merge(Tally{1, []string{name}}) }

// Merge counts some more.
func (t *Tally) Merge(more Tally) {
	names := slices.Concat(t.Names, more.Names)
	slices.SortFunc(names, Natural)
	t.Count, t.Names = t.Count+more.Count, names[:min(len(names), MostNames)]
}

// ShellWord quotes a name or a path in a command that the user may copy.
func ShellWord(name string) string {
	return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
}

var bareWord = regexp.MustCompile(`^[\w./-][\w./,:=@+-]*$`)

// ShellCommand writes a command that the user may copy, and quotes only the words that need it.
func ShellCommand(words ...string) string {
	words = slices.Clone(words)
	for i, word := range words {
		if !bareWord.MatchString(word) {
			words[i] = ShellWord(word)
		}
	}
	return strings.Join(words, " ")
}
