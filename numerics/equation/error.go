package equation

import (
	"fmt"
	"strings"
	"unicode"
)

// An Error is a mistake in a text, and says how to mend it.
type Error struct {
	Line, Column int // from 1, in characters; zero if no one place is at fault
	Message      string

	source string // the line
}

// Error gives the place and the message, and then the line with a mark under the place.
func (e *Error) Error() string {
	message := printable(e.Message)
	if e.Line == 0 {
		return message
	}
	const reach = 50 // characters shown on each side
	line := []rune(printable(e.source))
	at := min(e.Column-1, len(line))
	from, to := max(0, at-reach), min(len(line), at+reach)
	return fmt.Sprintf("line %d, column %d: %s\n  %s\n  %s^", e.Line, e.Column, message, string(line[from:to]), strings.Repeat(" ", at-from))
}

// printable keeps a text from moving a terminal's cursor.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}

// A place is where a token stands. The zero place is nowhere.
type place struct {
	line, column int
	source       string
}

func (p place) errorf(format string, args ...any) error {
	return &Error{p.line, p.column, fmt.Sprintf(format, args...), p.source}
}

// list joins the first few names, for a message.
func list(names []string) string {
	const most = 8
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, Quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}
