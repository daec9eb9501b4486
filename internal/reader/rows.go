package reader

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"condp/internal/censor"
	"condp/schemas/input"

	"golang.org/x/text/unicode/norm"
)

// namer reads the names in a file's env or traj column.
type namer struct {
	part   *Part
	column int
	prefix string
	// literal is set for one key of several, in which text such as NA or N/A is a category like any other.
	literal bool
	// name is that of the cell last, or of every row if there is no column.
	// Neighbouring rows mostly share it.
	name string
	last cell
}

func (p *Part) namers() (env *joiner, traj *namer) {
	env = &joiner{values: make([]string, 1+len(p.MoreEnv))}
	for _, column := range p.envColumns() {
		env.columns = append(env.columns, &namer{part: p, column: column, prefix: p.EnvPrefix, name: p.stem(), literal: len(p.MoreEnv) > 0})
	}
	return env, &namer{part: p, column: p.Traj, name: "0"}
}

func (n *namer) read(cells []cell, row int) (string, error) {
	if n.column < 0 {
		return n.name, nil
	}
	c := &cells[n.column]
	if c.kind != nullCell && c.kind == n.last.kind && c.text == n.last.text && c.integer == n.last.integer && c.number == n.last.number {
		return n.name, nil
	}
	name, err := n.part.label(cells, row, n.column)
	if name == "" && n.literal && c.kind == textCell {
		name = c.text
	}
	if err != nil {
		return "", err
	} else if name == "" {
		return "", n.part.Mistake(row, n.column, fmt.Sprintf("the name is missing (%s)", Quote(c.String())), "Fill it in on every row, without merging cells, and remove any totals or notes.")
	}
	if n.part.Records {
		name = wholeName(name)
	}
	// The copy lets go of the row that the name is a part of.
	n.last, n.name = *c, strings.Clone(n.prefix+name)
	return n.name, nil
}

// label reads a cell as a name, which is empty if it is missing.
func (p *Part) label(cells []cell, row, column int) (string, error) {
	c := &cells[column]
	name := c.String()
	switch {
	// Other letter cases are names: Na is sodium.
	case name == "." || name == "NA" || name == "NaN" || isNotAvailable(name):
		return "", nil
	case c.kind == formulaCell:
		return "", uncomputed(p.Path, row, p.Columns[column].Header)
	case c.kind == listCell || name == nestedCell.text:
		return "", p.Mistake(row, column, "a list or a structure is no name", "Use a column of text or numbers.")
	case len(name) > MaxNameBytes:
		return "", p.Mistake(row, column, fmt.Sprintf("the name %s is longer than the limit of %d bytes", Quote(name), MaxNameBytes), "Shorten it.")
	case strings.ContainsRune(name, utf8.RuneError):
		return "", notUTF8(p.Path, row, p.Columns[column].Header, name)
	}
	return norm.NFC.String(name), nil
}

func notUTF8(path string, row int, column, text string) *Error {
	return &Error{File: path, Row: row, Column: column, Problem: Quote(text) + " is not valid UTF-8", Advice: "Save the file in UTF-8: in Excel, as CSV UTF-8. Or name its encoding, as in --encoding windows-1252."}
}

// Mistake returns the error for a cell.
func (p *Part) Mistake(row, column int, problem, advice string) *Error {
	return &Error{File: p.Path, Row: row, Column: p.Columns[column].Header, Problem: problem, Advice: advice}
}

// rowMaker validates the cells of one file, and makes Rows of them.
type rowMaker struct {
	*Part
	mapping       input.Mapping
	envs          *joiner
	trajs         *namer
	fileMarks     marks
	source        *Source
	index         int     // of the part
	repeats       float64 // how many doses ADDL has stood for, in all the files so far
	flagged       int     // the only column that EVID and MDV speak of, or -1 for all
	logged        []bool
	values, known []float64
}

func (s *Source) newRowMaker(split Split) *rowMaker {
	p, m := s.Parts[split.Part], s.Mapping
	m.Resolved = s.Given.Resolved // Advice differs for a run's mapping.
	r := &rowMaker{Part: p, mapping: m, source: s, index: split.Part, repeats: split.Repeats, flagged: p.named(measuredDV), logged: m.Logged()}
	if p.Records || !slices.Contains(p.States, r.flagged) {
		r.flagged = -1
	}
	r.values, r.known = make([]float64, len(m.States)*m.Grid.Points()), make([]float64, len(p.Drivers))
	r.envs, r.trajs = p.namers()
	for _, column := range p.Profiles {
		if column.numeric() {
			r.fileMarks |= column.Marks
		}
	}
	return r
}

func (r *rowMaker) build(cells []cell, row int) (out Row, err error) {
	if out.Env, err = r.envs.read(cells, row); err != nil {
		return out, err
	}
	if out.Traj, err = r.trajs.read(cells, row); err != nil {
		return out, err
	}
	time, err := r.timeOf(cells, row)
	if err != nil {
		return out, err
	}
	out.Time, out.Values, out.Drivers = positiveZero(time), r.values, r.known
	if err := r.readDrivers(out.Drivers, cells, row); err != nil {
		return out, err
	}
	out.Part, out.Number = r.index, row
	dosed := out.Dosed(r.mapping)
	if r.Channel >= 0 && (dosed || r.source.Clocks || r.Records) {
		if out.Label, err = r.channelOf(cells, row); err != nil {
			return out, err
		}
	}
	if r.Records {
		err = r.readRecord(&out, cells, row)
	} else if len(r.Events) > 0 {
		err = r.checkEvent(cells, row, dosed)
	}
	if err != nil {
		return out, err
	}
	if r.Channel >= 0 {
		err = r.readLong(out.Values, cells, row)
	} else {
		err = r.readWide(cells, row)
	}
	if err == nil && r.Records {
		err = r.readCensoring(&out, cells, row)
	}
	return out, err
}

// readWide fills the values of a row that has a column for each channel.
func (r *rowMaker) readWide(cells []cell, row int) (err error) {
	points, unmeasured := r.mapping.Grid.Points(), r.isUnmeasured(cells)
	for channel, column := range r.States {
		dst := r.values[channel*points:][:points]
		switch {
		case column < 0 || cells[column].kind == nullCell, unmeasured && (r.flagged < 0 || r.flagged == column):
			fillMissing(dst)
		case r.mapping.Grid.IsField():
			err = r.snapshot(dst, channel, cells, row, column)
		default:
			dst[0], err = r.measurement(channel, cells, row, column)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func fillMissing(values []float64) {
	for i := range values {
		values[i] = math.NaN()
	}
}

// measurement reads a channel's cell, which may be censored.
func (r *rowMaker) measurement(channel int, cells []cell, row, column int) (float64, error) {
	side, n := censor.None, cells[column].numeral()
	if n.word {
		side, n = parseLimit(cells[column].text)
	}
	if text := cells[column].text; n.word && isCensored(text) {
		return 0, r.Mistake(row, column, Quote(text)+" is a limit with no number", "Write the limit itself, as in <0.5 or >1000. The value then counts by the probability of that range.")
	}
	x, err := r.settled(n, cells, row, column)
	if err == nil && x <= 0 && r.logged != nil && r.logged[channel] {
		return 0, r.Mistake(row, column, fmt.Sprintf("%s is not positive, and the channel %s is on a log scale", Quote(cells[column].String()), Quote(r.mapping.States[channel])),
			"If it was too small to measure, write the least that could be, as in <0.01. Or fit without this channel in --log.")
	}
	return censor.New(side, x), err
}

func (r *rowMaker) number(cells []cell, row, column int) (float64, error) {
	return r.settled(cells[column].numeral(), cells, row, column)
}

// settled returns the value of a cell's numeral, or what is wrong with it.
func (r *rowMaker) settled(n numeral, cells []cell, row, column int) (float64, error) {
	x, settled := convention{column: r.Profiles[column].Marks, file: r.fileMarks, semicolons: r.Semicolons}.settle(n)
	if settled && !n.word && !math.IsInf(x, 0) {
		return censor.Plain(x), nil
	}
	text := cells[column].String()
	problem, advice := "is not a number", "Correct it, or leave the cell empty if it is missing. A column that is no channel can be left out with --state."
	switch {
	case cells[column].kind == formulaCell:
		return 0, uncomputed(r.Path, row, r.Columns[column].Header)
	case !settled:
		problem = fmt.Sprintf("could mean %v or %v", x, math.Round(x*1000))
		advice = "Save the numbers with one decimal mark and no thousands separator, or with other than three decimals."
	case !n.word:
		problem, advice = "is infinite", "Correct it, or leave the cell empty if it is missing."
	case column == r.Time:
		advice = "Write the times all as plain numbers, or all as dates like 2024-03-31 08:30, and remove any totals or notes."
	case isPlaceholder(text):
		advice = "If it means that the value is missing, leave the cell empty or write NA. If it was too small to measure, write the limit, as in <0.5."
	case isCensored(text):
		problem, advice = "is a limit, and only a channel's values can be censored", "Write the number itself. A covariate may also be a category, if most of its cells are text."
	}
	return 0, r.Mistake(row, column, Quote(text)+" "+problem, advice)
}

// snapshot copies one channel of a field to dst.
func (r *rowMaker) snapshot(dst []float64, channel int, cells []cell, row, column int) error {
	c := &cells[column]
	if c.kind != listCell || len(c.list) != len(dst) {
		found := fmt.Sprintf("the list has %d values", len(c.list))
		if c.kind != listCell {
			found = Quote(c.String()) + " is no list"
		}
		err := gridMismatch(r.mapping, fmt.Sprintf("%s, and a channel of the grid %s has %d values", found, r.mapping.Grid, len(dst)))
		return r.Mistake(row, column, err.Problem, err.Advice)
	}
	for i, x := range c.list {
		dst[i] = censor.Plain(x)
		if math.IsInf(x, 0) {
			return r.Mistake(row, column, fmt.Sprintf("value %d of the list is %v", i+1, x), "Correct it, or make it null or NaN, which is missing.")
		} else if x <= 0 && r.logged != nil && r.logged[channel] {
			return r.Mistake(row, column, fmt.Sprintf("value %d of the list is %v, and the channel is on a log scale", i+1, x), "Make it null or NaN, which is missing, or fit without this channel in --log.")
		}
	}
	return nil
}
