package language

import (
	"math"
	"slices"

	"condp/internal/syntax"
)

var keywords = []string{"parameter", "shared", "hidden", noiseWord, correlatedWord, outputWord}

// declare reads a line that begins with a keyword other than noise, correlated and output:
//
//	parameter|shared NAME [= START] [in [LOWER, UPPER]], ...
//	hidden NAME, ...
func (s *System) declare(tokens []token) error {
	keyword, r := tokens[0].text, &reader{tokens: tokens[1:]}
	for more := true; more && r.err == nil; more = r.accept(",") {
		name := r.tokens[0]
		r.expect(name.kind == word, "a name")
		if r.err != nil {
			break
		}
		if keyword == "hidden" {
			s.Hidden = append(s.Hidden, name.text)
			continue
		}
		p := r.parameter(name)
		p.Shared = keyword == "shared"
		switch {
		case r.err != nil:
		case !(p.Lower < p.Upper):
			return name.Errorf("the bounds of %s must ascend; to fix its value, write %s = %s on a line of its own", name, name, syntax.Numeral(p.Lower))
		case p.Start < p.Lower || p.Start > p.Upper || math.IsInf(p.Start, 0):
			return name.Errorf("%s cannot start at %s; choose a number between its bounds", name, syntax.Numeral(p.Start))
		case slices.ContainsFunc(s.Parameters, func(q Parameter) bool { return q.Name == p.Name }):
			return name.Errorf("%s is declared twice; say it all at once, as in: shared %s = 1 in [0, 10]", name, name)
		case len(s.Parameters) == maxParameters:
			return name.Errorf("there are more than %d parameters; write numbers for some", maxParameters)
		}
		s.Parameters = append(s.Parameters, p)
	}
	r.expect(r.tokens[0].kind == end, "a comma or the end of the line")
	return r.err
}

// A reader walks a declaration, and keeps its first mistake.
type reader struct {
	tokens []token // never empty, as the line's end stays
	err    error
}

func (r *reader) accept(text string) bool {
	if r.tokens[0].text != text {
		return false
	}
	r.tokens = r.tokens[1:]
	return true
}

// expect passes the next token if it is as wanted.
func (r *reader) expect(ok bool, wanted string) {
	if t := r.tokens[0]; !ok && r.err == nil {
		r.err = t.Errorf("%s belongs here, not %s; a full declaration is: parameter k = 1 in [0, 10], or the same after shared", wanted, t)
	} else if ok && t.kind != end {
		r.tokens = r.tokens[1:]
	}
}

func (r *reader) parameter(name token) Parameter {
	p := NewParameter(name.text)
	p.at = name.Place
	if r.accept("=") {
		p.Start = r.number()
	}
	if r.accept("in") {
		r.expect(r.tokens[0].is("["), `"["`)
		p.Lower = r.number()
		r.expect(r.tokens[0].is(","), "a comma")
		p.Upper = r.number()
		r.expect(r.tokens[0].is("]"), `"]"`)
	}
	return p
}

func (r *reader) number() float64 {
	factor := 1.0
	if r.accept("-") {
		factor = -1
	}
	if r.accept("inf") {
		return factor * math.Inf(1)
	}
	t := r.tokens[0]
	r.expect(t.kind == number, "a number")
	return factor * t.value
}
