package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// harmless replaces a character that a terminal would obey rather than show.
func harmless(r rune) rune {
	if unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
		return unicode.ReplacementChar
	}
	return r
}

// harmlessLines is like harmless, but keeps line breaks and tabs.
func harmlessLines(r rune) rune {
	if r == '\n' || r == '\t' {
		return r
	}
	return harmless(r)
}

// tell prints a message, which may quote a user's files, on stderr.
func tell(message string) { fmt.Fprintln(os.Stderr, strings.Map(harmlessLines, message)) }

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// dataOutput returns stdout for a user's data: as they are for a file or a pipe, and harmless for a terminal.
func dataOutput() io.Writer {
	if !isTerminal(os.Stdout) {
		return os.Stdout
	}
	return transform.NewWriter(os.Stdout, runes.Map(harmlessLines))
}
