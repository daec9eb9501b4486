package reader

import (
	"fmt"
	"strconv"
	"strings"
)

// Error is a mistake in the user's files, or in the flags that describe them.
// Trying again will not help.
type Error struct {
	File    string // empty if no one file is at fault
	Row     int    // from 1: the line of a text file, else the row of data; 0 if none
	Column  string // empty if no one column is at fault
	Problem string // what is wrong, quoting the value
	Advice  string // what to do, as a sentence
}

// Error gives the place and the problem on one line, and the advice on a second.
func (e *Error) Error() string {
	var place []string
	if e.File != "" {
		place = append(place, e.File)
	}
	if e.Row > 0 {
		place = append(place, fmt.Sprintf("row %d", e.Row))
	}
	if e.Column != "" {
		place = append(place, "column "+Quote(e.Column))
	}
	text := e.Problem
	if len(place) > 0 {
		text = strings.Join(place, ", ") + ": " + text
	}
	if e.Advice != "" {
		text += "\n" + e.Advice
	}
	return text
}

// Mistake marks the error as the user's, for [condp/schemas/fault.IsInput].
func (*Error) Mistake() {}

// Quote makes any text short, and safe to print on one line.
func Quote(text string) string {
	const longest = 48
	if runes := []rune(text); len(runes) > longest {
		text = string(runes[:longest]) + "…"
	}
	return strconv.Quote(text)
}
