package pipelines

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A Tally counts environments or trajectories, and remembers the first few.
type Tally struct {
	Count int
	names []string
}

func (t *Tally) add(name string) {
	if t.Count++; len(t.names) < abridgeAfter {
		t.names = append(t.names, name)
	}
}

// String lists the first few names.
func (t Tally) String() string { return abridge(t.names, t.Count) }

// abridgeAfter is how many names a message lists.
const abridgeAfter = 8

// abridge lists the first few of a number of names, on one line. It quotes any that has a control character.
func abridge(names []string, total int) string {
	shown := slices.Clone(names[:min(total, abridgeAfter)])
	for i, name := range shown {
		if strings.ContainsFunc(name, unicode.IsControl) {
			shown[i] = strconv.Quote(name)
		}
	}
	if total <= abridgeAfter {
		return strings.Join(shown, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), total-abridgeAfter)
}
