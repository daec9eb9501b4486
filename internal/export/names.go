package export

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"condp/internal/dynamics"
)

// A namer gives each name an identifier of its own.
type namer struct {
	ids   map[string]string
	taken map[string]int // how often each identifier was wanted
	greek bool           // those letters may stay
}

func newNamer(reserved string, greek bool) *namer {
	n := &namer{ids: map[string]string{}, taken: map[string]int{}, greek: greek}
	for word := range strings.FieldsSeq(reserved) {
		n.taken[word] = 1
	}
	return n
}

// id returns that of a name, which is the name itself if that is valid and free.
func (n *namer) id(name string) string {
	if n.ids[name] == "" {
		n.ids[name] = n.fresh(dynamics.Label(name))
	}
	return n.ids[name]
}

// declare gives some names their identifiers, and first those that need no cleaning, which a cleaned one might take.
func (n *namer) declare(names ...string) {
	for _, name := range names {
		if n.cleaned(name) == name && n.taken[name] == 0 {
			n.id(name)
		}
	}
	for _, name := range names {
		n.id(name)
	}
}

// fresh returns an identifier like some text, which no one else has.
func (n *namer) fresh(text string) string {
	wanted := n.cleaned(text)
	id := wanted
	for n.taken[id] > 0 {
		n.taken[wanted]++
		id = fmt.Sprint(wanted, "_", n.taken[wanted])
	}
	n.taken[id] = 1
	return id
}

// cleaned drops accents, and has an underscore for each run of other signs.
func (n *namer) cleaned(text string) string {
	unaccented := strings.Map(func(r rune) rune {
		if unicode.IsMark(r) {
			return -1
		}
		return r
	}, norm.NFKD.String(text))
	id := strings.Join(strings.FieldsFunc(unaccented, func(r rune) bool {
		plain := r == '_' || r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
		greek := n.greek && ('α' <= r && r <= 'ω' || 'Α' <= r && r <= 'Ω')
		return !plain && !greek
	}), "_")
	if id == "" || unicode.IsDigit(rune(id[0])) {
		return "v" + id
	}
	return id
}
