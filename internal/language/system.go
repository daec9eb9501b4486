// Package language reads differential equations from text, and evaluates and
// differentiates them. The text is data: it is parsed into trees, and never run.
//
// [Parse] reads a file into a [System], and [System.Bind] matches its names to a
// dataset's columns, which gives a [Law]. [Compile] turns expressions into a
// [Program], and [Expand] into named terms.
package language

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/samber/lo"

	"condp/internal/prose"
	"condp/internal/syntax"
	"condp/numerics/equation"
)

// A System is a file of equations, as it was written.
type System struct {
	Rates       []Line      // x' = ...
	Definitions []Line      // conc = ...: observed if it names a channel, and a shorthand in any case
	Derived     []Line      // output half_life = ...: forecast, but never measured
	Initials    []Line      // x(0) = ...
	Doses       []DoseLine  // F*dose[2] -> x after lag over span
	Noise       []Noise     // noise y = log
	Hidden      []string    // hidden x: states that are meant to match no column
	Parameters  []Parameter // those that a line declares

	blocks [][]token // the names on each line "correlated", while the text is read
}

// A Line ties an expression to a name.
type Line struct {
	Name string
	Expr *equation.Expr

	at syntax.Place // of the name
}

// A Parameter is a number to be fitted.
type Parameter struct {
	Name         string
	Shared       bool    // by all environments
	Start        float64 // NaN if none is given
	Lower, Upper float64 // infinite if none is given
	Block        int     // the number of the line "correlated" that names it, from 1; or 0

	at syntax.Place
}

// NewParameter returns a parameter of each environment, with no start and no bounds.
func NewParameter(name string) Parameter {
	return Parameter{Name: name, Start: math.NaN(), Lower: math.Inf(-1), Upper: math.Inf(1)}
}

// format is the version of the language. A text may name its own, on a line such as "format 1".
const format = 1

// Parse reads a file of equations. Its error is an [*syntax.Error].
func Parse(text string) (*System, error) {
	if len(text) > maxBytes {
		return nil, syntax.Place{}.Errorf("the equations are longer than %d bytes; is this the right file?", maxBytes)
	}
	if !utf8.ValidString(text) {
		return nil, syntax.Place{}.Errorf("the equations are not UTF-8 text; save them as that")
	}
	s := new(System)
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		tokens, err := tokenise(strings.TrimSuffix(line, "\r"), i+1)
		if err == nil && len(tokens) > 1 {
			err = s.read(tokens)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(s.Rates) == 0 {
		return nil, syntax.Place{}.Errorf("there is no equation; write a line for each state, such as x' = -k*x + nn()")
	}
	if err := s.correlate(); err != nil {
		return nil, err
	}
	return s, nil
}

// States returns the names of the states, in the order of their lines.
func (s *System) States() []string { return namesOf(s.Rates) }

// Outputs returns what the system would have measured, were there no data to say:
// the states that are not declared hidden, and the definitions that no line uses.
func (s *System) Outputs() []string {
	names := slices.DeleteFunc(s.States(), func(name string) bool { return slices.Contains(s.Hidden, name) })
	for _, d := range s.Definitions {
		if !s.uses(d.Name) {
			names = append(names, d.Name)
		}
	}
	return names
}

func (s *System) uses(name string) bool {
	return slices.ContainsFunc(s.lines(), func(l Line) bool { return l.Expr.Uses(name) })
}

// HasNetwork reports whether any line has an unknown part.
func (s *System) HasNetwork() bool {
	return slices.ContainsFunc(s.lines(), func(l Line) bool { return l.Expr.Find(isNetwork) != nil })
}

// HasSwitch reports whether any line has an operation whose value can jump.
func (s *System) HasSwitch() bool {
	switches := func(e *equation.Expr) bool { return e.Op.Switches() }
	return slices.ContainsFunc(s.lines(), func(l Line) bool { return l.Expr.Find(switches) != nil })
}

func (s *System) lines() []Line {
	return slices.Concat(s.Rates, s.Definitions, s.Initials, s.doseParts())
}

func isNetwork(e *equation.Expr) bool { return e.Op == syntax.Network }

func namesOf(lines []Line) []string {
	return lo.Map(lines, func(l Line, _ int) string { return l.Name })
}

// read adds a line that is not blank.
func (s *System) read(tokens []token) error {
	at := func(i int) token { return tokens[min(i, len(tokens)-1)] }
	first, arrow := tokens[0], slices.IndexFunc(tokens, func(t token) bool { return t.is("->") })
	switch {
	case arrow >= 0:
		return s.readDose(tokens, arrow)
	case first.kind != word:
	case first.text == "format" && at(1).kind == number && at(2).kind == end:
		if at(1).value > format {
			return at(1).Errorf("these equations have format %s, and this condp reads up to %d; use a newer condp", at(1).text, format)
		}
		return nil
	case at(1).is("'") && at(2).is("="):
		return add(&s.Rates, first, tokens[3:])
	case at(1).is("'") && at(2).is("'"):
		return at(2).Errorf("only first derivatives can be written; add a state, as in %s' = v and v' = ...", first)
	case at(1).is("'"):
		return at(2).Errorf(`"=" must follow %s'`, first)
	case at(1).is("="):
		return add(&s.Definitions, first, tokens[2:])
	case at(1).is("(") && at(2).kind == number && at(3).is(")") && at(4).is("="):
		if at(2).value != 0 {
			return at(2).Errorf("only the value at a trajectory's start can be given; write %s(0)", first)
		}
		return add(&s.Initials, first, tokens[5:])
	case at(1).is("/") && at(2).text == "dt" && len(first.text) > 1 && first.text[0] == 'd':
		return first.Errorf("write a derivative as %s'", syntax.Quote(first.text[1:]))
	case first.text == noiseWord:
		return s.readNoise(tokens)
	case first.text == outputWord:
		return s.readOutput(tokens)
	case first.text == correlatedWord:
		return s.readCorrelated(tokens)
	case slices.Contains(keywords, first.text):
		return s.declare(tokens)
	case at(1).kind == word && prose.Nearest(first.text, keywords) != "":
		return first.Errorf("no line begins with %s; did you mean %s?", first, prose.Nearest(first.text, keywords))
	}
	return first.Errorf("a line is one of: x' = ..., x(0) = ..., name = ..., dose -> x, parameter k, shared k, correlated j, k, hidden x, noise x = log, output y = ...; a name with spaces or signs goes in `backticks`")
}

func add(lines *[]Line, name token, tokens []token) error {
	if i := slices.Index(namesOf(*lines), name.text); i >= 0 {
		return name.Errorf("line %d already gives this for %s; keep one of the two", (*lines)[i].at.Line, name)
	}
	if len(*lines) == maxParameters {
		return name.Errorf("there are more than %d lines of this kind; simplify the equations", maxParameters)
	}
	e, err := expression(tokens)
	*lines = append(*lines, Line{name.text, e, name.Place})
	return err
}
