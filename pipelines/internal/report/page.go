package report

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"

	"github.com/samber/lo"

	"condp/internal/prose"
	"condp/model/assess"
	"condp/pipelines/internal/chart"
	"condp/schemas/run"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
)

// A page is all that a report shows. Its strings are plain text, which the template escapes.
type page struct {
	Name, Subtitle string
	Verdict        verdict
	Sections       []section
	Build          run.Build
}

// A verdict opens the page.
type verdict struct {
	assess.Verdict
	Numbers []headlineNumber
}

type headlineNumber struct{ Value, Label string }

func (v *verdict) note(format string, args ...any) {
	v.Notes = append(v.Notes, fmt.Sprintf(format, args...))
}

type section struct {
	Title  string
	Blocks []block
}

// A block has one of its fields set.
type block struct {
	Text   string
	Table  *grid
	Figure *figure
	Code   *listing
}

type figure struct {
	chart.Figure
	Name    string // of its file
	Caption string
}

// A grid is a table whose first few columns are names, and whose others are numbers.
type grid struct {
	Caption string
	Folded  bool // until its caption is clicked
	Names   int
	Head    []string
	Rows    [][]entry
}

type entry struct {
	Text         string
	Best, Quoted bool // the latter from elsewhere
}

func (g *grid) add(texts ...string) {
	g.Rows = append(g.Rows, pluck(texts, func(text string) entry { return entry{Text: prose.Clipped(text)} }))
}

// A listing may be folded, until its caption is clicked.
type listing struct {
	Listing
	Folded bool
}

func (s *section) list(caption string, lines []string, folded bool) {
	s.Blocks = append(s.Blocks, block{Code: &listing{Listing{caption, lines}, folded}})
}

func (s *section) say(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); text != "" {
		s.Blocks = append(s.Blocks, block{Text: text})
	}
}

func (s *section) tabulate(g grid) {
	if len(g.Rows) > 0 {
		s.Blocks = append(s.Blocks, block{Table: &g})
	}
}

func (s *section) draw(name string, f chart.Figure, caption string) {
	if len(f.Panels) > 0 {
		s.Blocks = append(s.Blocks, block{Figure: &figure{f, name, caption}})
	}
}

// columnsFor returns how many columns leave the fewest gaps among so many panels.
func columnsFor(panels int) int {
	if panels <= 2 || panels == 4 {
		return 2
	}
	return 3
}

func (p page) figures() (figures []*figure) {
	for _, s := range p.Sections {
		for _, b := range s.Blocks {
			if b.Figure != nil {
				figures = append(figures, b.Figure)
			}
		}
	}
	return figures
}

func (p page) render() ([]byte, error) {
	t, err := template.New("").Funcs(template.FuncMap{
		"style": func() template.CSS { return template.CSS(pageCSS) },
		"svg":   func(element string) template.HTML { return template.HTML(element) }, // chart has escaped its text
	}).Parse(pageHTML)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = t.Execute(&out, p)
	return out.Bytes(), err
}

// Class is how the verdict is coloured, and Word says the same.
func (v verdict) Class() string { return cmp.Or(v.Grade, "neutral") }

func (v verdict) Word() string { return lo.Capitalize(cmp.Or(v.Grade, "summary")) }
