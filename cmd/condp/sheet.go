package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/samber/lo"
)

// A sheet gathers a command's closing lines. Tabs separate the columns.
type sheet []string

// add appends a line. Only its format may hold tabs and line breaks, as its strings may be from a user's files.
func (s *sheet) add(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = strings.Map(harmless, text)
		}
	}
	*s = append(*s, fmt.Sprintf(format, args...))
}

func (s *sheet) addRow(head string, cells []string) {
	s.add("%s"+strings.Repeat("\t%s", len(cells)), lo.ToAnySlice(append([]string{head}, cells...))...)
}

// print aligns the columns, and is then [printText].
func (s *sheet) print(figures any) error {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	if _, err := fmt.Fprintln(w, strings.Join(*s, "\n")); err != nil {
		return err
	}
	if err := w.Flush(); err != nil {
		return err
	}
	return printText(text.String(), figures)
}

// printText prints a command's result. With --json it keeps the figures of that text instead, which are a struct or an object.
func printText(text string, figures any) error {
	if closing.asked {
		closing.figures = objectOf(figures)
		return nil
	}
	_, err := fmt.Print(text)
	return err
}

// counted gives a number with its noun, whose plural must end in s.
func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
