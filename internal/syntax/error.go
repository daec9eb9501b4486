package syntax

import (
	"fmt"
	"strings"
	"unicode"
)

// An Error is a mistake in a text, and says how to mend it.
type Error struct {
	Line, Column int // from 1, in characters; zero if no one place is at fault
	Message      string

	Source string // the line
}

// Error gives the place and the message, and then the line with a mark under the place.
func (e *Error) Error() string {
	message := Printable(e.Message)
	if e.Line == 0 {
		return message
	}
	const reach = 50 // characters shown on each side
	line := []rune(Printable(e.Source))
	at := min(e.Column-1, len(line))
	from, to := max(0, at-reach), min(len(line), at+reach)
	return fmt.Sprintf("line %d, column %d: %s\n  %s\n  %s^", e.Line, e.Column, message, string(line[from:to]), strings.Repeat(" ", at-from))
}

// Printable keeps a text from moving a terminal's cursor.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}

// A Place is where a token stands. The zero place is nowhere.
type Place struct {
	Line, Column int
	Source       string
}

// Errorf returns an [*Error] at p.
func (p Place) Errorf(format string, args ...any) error {
	return &Error{p.Line, p.Column, fmt.Sprintf(format, args...), p.Source}
}
