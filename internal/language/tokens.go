package language

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"condp/internal/syntax"
)

type kind uint8

const (
	end kind = iota // of the line
	number
	word
	sign
)

type token struct {
	kind  kind
	text  string // a word's is without its backticks
	value float64
	syntax.Place
}

func (t token) is(signs ...string) bool {
	return t.kind == sign && slices.Contains(signs, t.text)
}

func (t token) compares() bool { return t.is("<", "<=", ">", ">=") }

func (t token) String() string {
	switch t.kind {
	case end:
		return "the end of the line"
	case word:
		return syntax.Quote(t.text)
	}
	return `"` + t.text + `"`
}

// The groups are in the order of the kinds.
var tokenPattern = regexp.MustCompile(`^(?:[\s\pZ]+|((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(` + syntax.OperatorPattern + "|" + syntax.NamePattern + "|`(?:[^`]|``)+`" + `)|(->|\*\*|[<>]=?|[-+*/^(),'=\[\]]))`)

// lookalikes are what a word processor, or another language, has for our signs.
var lookalikes = map[rune]string{'−': "-", '–': "-", '×': "*", '·': "*", '⋅': "*", '÷': "/", '’': "'", '′': "'", '{': "(", '}': ")", '→': "->", ':': "=", '≤': "<=", '≥': ">="}

// tokenise splits a line, up to any comment. The last token is its end.
func tokenise(line string, lineNumber int) ([]token, error) {
	return tokeniseWith(line, lineNumber, nil)
}

// tokeniseWith takes what matches a pattern of times, if there is one, for a number whose value is NaN.
func tokeniseWith(line string, lineNumber int, times *regexp.Regexp) ([]token, error) {
	var tokens []token
	at := syntax.Place{Line: lineNumber, Column: 1, Source: line}
	if utf8.RuneCountInString(line) > maxLine {
		return nil, at.Errorf("the line is longer than %d characters; name parts of it on lines of their own, such as uptake = v*x/(k + x)", maxLine)
	}
	for rest := line; rest != "" && rest[0] != '#'; {
		if times != nil && times.MatchString(rest) {
			text := times.FindString(rest)
			tokens = append(tokens, token{kind: number, text: text, value: math.NaN(), Place: at})
			rest, at.Column = rest[len(text):], at.Column+utf8.RuneCountInString(text)
			continue
		}
		match := tokenPattern.FindStringSubmatch(rest)
		if match == nil {
			return nil, stray(at, rest)
		}
		t := token{text: match[0], Place: at}
		switch {
		case match[number] != "":
			var err error
			if t.value, err = strconv.ParseFloat(t.text, 64); err != nil {
				return nil, at.Errorf("the number is too large; the largest is about 1.8e308")
			}
			t.kind = number
		case match[word] != "":
			if i := strings.IndexAny(t.text, "²³"); i > 0 && t.text[0] != '`' {
				return nil, at.Errorf("write a power with ^, as in %s^2", t.text[:i])
			}
			if t.text[0] == '`' {
				t.text = strings.ReplaceAll(t.text[1:len(t.text)-1], "``", "`")
			}
			t.kind, t.text = word, norm.NFC.String(t.text)
			if utf8.RuneCountInString(t.text) > maxName {
				return nil, at.Errorf("the name is longer than %d characters; shorten it, and a column's with --rename", maxName)
			}
		case match[sign] != "":
			t.kind, t.text = sign, strings.Replace(t.text, "**", "^", 1)
		}
		if t.kind != end {
			tokens = append(tokens, t)
		}
		rest, at.Column = rest[len(match[0]):], at.Column+utf8.RuneCountInString(match[0])
	}
	return append(tokens, token{Place: at}), nil
}

func stray(at syntax.Place, rest string) error {
	r, _ := utf8.DecodeRuneInString(rest)
	switch {
	case lookalikes[r] != "":
		return at.Errorf("%q is not a sign of the equations; write %s", r, lookalikes[r])
	case r == '`':
		return at.Errorf("this backtick opens no name; write one before the name and one after it")
	case r == ';':
		return at.Errorf("write each equation on a line of its own, with no semicolon")
	case r == '&' || r == '|':
		return at.Errorf(joining)
	}
	return at.Errorf("%q has no meaning here; the operators are + - * / ^, and a name with other signs goes in `backticks`", r)
}
