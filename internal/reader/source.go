// Package reader reads users' recordings: CSV, TSV, xlsx, Parquet, Arrow IPC and
// NumPy .npz. Every mistake in a file is reported as an [*Error].
//
// [Describe] reads the headers, and divides the files into splits. [Source.Survey] makes a first pass over
// a split, [Source.Resolve] decides from all the surveys what each column means, and [Source.Read] streams
// a split's rows. The two passes may be made anywhere, by a Source that has been through [Source.Encode].
package reader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"condp/internal/dosing"
	"condp/schemas/input"
)

// Row is the state of one trajectory at one time.
type Row struct {
	Env, Traj string
	Time      float64
	// Values has [input.Grid.Points] values for each channel; a field is flattened
	// channel, x, y. NaN is missing, unless package censor made it, and all of a row may be. The slice is
	// reused for the next row.
	Values []float64
	// Allowed is 0, or the range that LIMIT allows to an event record's value, written as a censored value.
	Allowed float64
	// Drivers has the dose, if the mapping names one, then the inputs, and then
	// the covariates, a category as the index of its level. It is reused too.
	Drivers []float64
	// Part and Number say where the row was written: in which of [Source.Parts], and on which of its rows.
	Part, Number int
	// Label is what the long form's channel column has, on a row with a dose or a clock time, and on an event record.
	Label string
	// An event record may be a dose, which then has a Regimen. That and all else follow any Reset.
	Regimen *dosing.Regimen
	Reset   bool
}

// Dosed reports whether a row that was read with m has a dose.
func (r Row) Dosed(m input.Mapping) bool {
	return r.Regimen != nil || m.Dose != "" && isDose(r.Drivers[0])
}

// Layout is the arrangement of an .npz file.
type Layout struct {
	// Shape is that of X: env, traj, time, and then state or channel, x, y.
	Shape []int `json:"shape"`
	// Times is t, in the file's order.
	Times []float64 `json:"times"`
}

// Source is a set of files, and what has been learnt about them. It holds no file open.
type Source struct {
	Given   input.Mapping
	Mapping input.Mapping // resolved, for a run to remember
	Parts   []*Part
	Splits  []Split
	Slots   map[string]int // numbers the folded names of the columns

	Roles   []input.Role // of each column, in the files' order
	Notices []string     // what the user should be told about how the files were read, one line each
	Hashes  []input.Hash // of each file, a folder's parts included

	Clocks   bool              // the times are clock times without dates
	Elapsed  bool              // and some are written as durations
	Numbered string            // the order in which times such as 201812 are dates, if they are
	Labels   map[string]column // the names in the long form's channel column
	Labelled map[string]int    // the channel of each that is used
	// Cancels is set if a dose of 0, on a row with no value, counts as one, so that it can cancel a stored dose.
	Cancels bool
	Route   string // the compartment of the first dose
	// Measured names the column of the measurements in event records, and Guessed is true if no flag said that they are such.
	Measured string
	Guessed  bool

	open    FileOpener
	list    Opener // only while the files are described
	wells   wellChoice
	logs    map[string]*deltaLog // by the folders that have been looked at
	renamed map[string]bool      // the keys of the given Rename that name something
}

// Open describes, surveys and resolves some files in this process.
func Open(ctx context.Context, paths []string, m input.Mapping, open Opener) (*Source, error) {
	s, err := Describe(ctx, paths, m, open)
	if err != nil {
		return nil, err
	}
	var all Survey
	for split := range s.Splits {
		seen, err := s.Survey(ctx, split)
		if err != nil {
			return nil, err
		}
		all.Merge(seen)
	}
	return s, s.Resolve(all.Condensed())
}

// Describe lists the files and folders at paths, and reads their headers, so that a mistake in
// a flag is found before any rows are read. A mapping that is already resolved keeps its channels and their order.
func Describe(ctx context.Context, paths []string, m input.Mapping, open Opener) (*Source, error) {
	if len(paths) == 0 {
		return nil, &Error{Problem: "no data were given", Advice: "Name a CSV, TSV, xlsx, Parquet, Arrow or .npz file."}
	}
	if err := checkMapping(m); err != nil {
		return nil, err
	}
	s := newSource(m, open)
	for _, path := range paths {
		if err := s.addParts(ctx, path); err != nil {
			return nil, err
		}
	}
	if err := checkDistinct(s.Parts); err != nil {
		return nil, err
	}
	err := s.dropEmptyParts(ctx)
	if err == nil {
		err = s.resolveHeaders(ctx)
	}
	if mistake, ok := errors.AsType[*Error](err); ok && slices.ContainsFunc(s.Parts, func(p *Part) bool { return p.Path == mistake.File }) {
		err = cmp.Or(verify(ctx, open, mistake.File), err) // Damage may be the cause.
	}
	if err != nil {
		return nil, err
	}
	s.divide()
	return s, nil
}

// Unfiled returns the source of rows that a program has made itself, under a resolved mapping. It has one part, and no splits.
func Unfiled(m input.Mapping) *Source {
	p := &Part{Channel: -1}
	for i, d := range driversOf(&m) {
		p.Columns, p.Drivers = append(p.Columns, column{Header: *d.name}), append(p.Drivers, i)
	}
	return &Source{Given: m, Mapping: m, Parts: []*Part{p}}
}

func newSource(m input.Mapping, open Opener) *Source {
	s := &Source{open: open, list: open, renamed: map[string]bool{}, logs: map[string]*deltaLog{}}
	s.Given, s.wells = asRows(m)
	s.Mapping = s.Given
	return s
}

// Resolve decides what the columns mean, from the merged and condensed surveys of all the splits.
func (s *Source) Resolve(seen *Survey) error {
	if err := s.takeIn(seen); err != nil {
		return err
	}
	if err := s.resolveRecords(seen); err != nil {
		return err
	}
	for _, p := range s.Parts {
		s.releaseEvents(p, seen)
		if err := cmp.Or(p.checkFormulas(s.Given), s.checkPooling(p, seen)); err != nil {
			return err
		}
	}
	s.resolveRoute()
	if err := s.resolveTimes(seen); err != nil {
		return err
	}
	if err := s.resolveLevels(seen); err != nil {
		return err
	}
	s.Mapping.Resolved = true
	if err := s.resolveChannels(seen); err != nil {
		return err
	}
	if err := s.resolveUnits(); err != nil {
		return err
	}
	return s.resolveLog()
}

// resolveHeaders decides all that the headers can.
func (s *Source) resolveHeaders(ctx context.Context) error {
	for _, p := range s.Parts {
		if err := s.readHeader(ctx, p); err != nil {
			return err
		}
	}
	if err := s.adoptRecords(); err != nil {
		return err
	}
	if s.Given.Channel == "" && !IsRecords(s.Given) { // or else it may rename a channel, which only the rows name
		if err := s.resolveRename(); err != nil {
			return err
		}
	}
	if err := s.turnPlates(ctx); err != nil {
		return err
	}
	s.findKeys()
	for _, p := range s.Parts {
		if err := p.bindKeys(s.Given); err != nil {
			return err
		}
		if p.Records {
			p.bindRecords(s.Given, s.Measured)
		} else {
			p.bindEvents(s.Given)
		}
		if err := s.checkAbsentKeys(p); err != nil {
			return err
		}
	}
	if err := s.resolveKeys(); err != nil {
		return err
	}
	if err := s.resolveDrivers(); err != nil {
		return err
	}
	return s.resolveGrid()
}

// readHeader fills in what p's header says.
func (s *Source) readHeader(ctx context.Context, p *Part) error {
	return scan(ctx, s.open, p.Path, s.Given, func(t *table) {
		// Some programs write a partition's column in the files too.
		p.Partitions = slices.DeleteFunc(p.Partitions, func(by partition) bool {
			return t.layout != nil || slices.ContainsFunc(t.headers, func(header string) bool { return fold(header) == fold(by.Key) })
		})
		p.Size, p.Headers, p.Groups = t.size, t.headers, t.groups
		headers := slices.Clone(t.headers)
		for _, by := range p.Partitions {
			headers = append(headers, by.Key)
			s.notice("the column %s is read from the names of folders", Quote(by.Key))
		}
		var matched []string
		p.Columns, matched = nameColumns(headers, s.Given)
		for _, old := range matched {
			s.renamed[old] = true
		}
		for i, unit := range t.units[:min(len(t.units), len(t.headers))] {
			p.Columns[i].Unit = unit
		}
		for i := range t.headers {
			p.Columns[i].Zone = t.zones[t.headers[i]]
		}
		p.Grid, p.Layout, p.Semicolons, p.UnitsRow = t.grid, t.layout, t.semicolons, t.unitsRow
		p.Profiles = make([]profile, len(headers))
		if t.sheet != "" {
			s.notice("%s: read the sheet %s", p.Path, Quote(t.sheet))
		}
		if t.unitsRow > 0 {
			s.notice("%s: read row %d, below the header, as a row of units", p.Path, t.unitsRow)
		}
		if t.titleRows > 0 {
			s.notice("%s: skipped %d row(s) above the header", p.Path, t.titleRows)
		}
	}, nil)
}

func noRows(path string) *Error {
	return &Error{File: path, Problem: "there are columns, but no rows", Advice: "Export the data again, or leave this file out."}
}

// takeIn gives each part and split what the survey found in it.
func (s *Source) takeIn(seen *Survey) error {
	for i, hash := range s.Hashes {
		s.Hashes[i].SHA256 = cmp.Or(hash.SHA256, seen.Hashes[hash.Path])
	}
	for i := 1; i < len(s.Splits); i++ {
		s.Splits[i].Repeats = s.Splits[i-1].Repeats + seen.Repeats[i-1]
	}
	hasRows := map[string]bool{}
	for i, p := range s.Parts {
		p.Tally = *seen.Tallies[i]
		// A label on several rows is a name, and programs write no totals.
		if f, _ := formatOf(p.Path); p.Totals == 1 && p.Rows > 1 && !f.folder {
			return &Error{File: p.Path, Row: p.TotalsRow, Problem: "this looks like a row of totals", Advice: "Remove the row."}
		}
		if p.Starts > 1 && p.Env < 0 && p.Traj < 0 && p.Channel < 0 && !Driven(s.Given) {
			s.notice("%s is read as one trajectory, with %d replicates at its first time; if it holds several, name their column with --env or --traj", p.Path, p.Starts)
		}
		hasRows[p.Origin] = hasRows[p.Origin] || p.Rows > 0 || p.Layout != nil
	}
	for _, p := range s.Parts {
		if !hasRows[p.Origin] {
			return noRows(p.Origin)
		}
	}
	if len(seen.Channels) > MaxColumns {
		return &Error{File: s.Name(), Column: s.Mapping.Channel, Problem: tooManyChannels, Advice: channelAdvice}
	}
	if names := seen.Alike; names != nil {
		s.notice("%s and %s are read as two environments", Quote(names[0]), Quote(names[1]))
	}
	return nil
}

// notice adds a notice, unless another part of a folder gave the same.
func (s *Source) notice(format string, args ...any) {
	if line := fmt.Sprintf(format, args...); !slices.Contains(s.Notices, line) {
		s.Notices = append(s.Notices, line)
	}
}

// Name names the data in a message about no one file.
func (s *Source) Name() string {
	first := s.Parts[0].Origin
	if first != s.Parts[len(s.Parts)-1].Origin {
		return first + " and the other files"
	}
	return first
}

// Layout returns the arrangement of the input if that is a single .npz file,
// and nil otherwise.
func (s *Source) Layout() *Layout {
	if len(s.Parts) > 1 {
		return nil
	}
	return s.Parts[0].Layout
}

// Rows returns how many there are, with those that ADDL stands for.
func (s *Source) Rows() (rows int) {
	for _, p := range s.Parts {
		rows += p.Rows + int(p.Repeats)
		if p.Layout != nil {
			rows += lo.Product(p.Layout.Shape[:npzKeys])
		}
	}
	return rows
}

// Each reads all the splits, in the files' order.
func (s *Source) Each(ctx context.Context, yield func(Row) error) error {
	for split := range s.Splits {
		if err := s.Read(ctx, split, yield); err != nil {
			return err
		}
	}
	return nil
}

// Read validates each row of a split on its own, and passes it to yield. It
// stops at the first error, and returns one from yield or ctx as it is.
func (s *Source) Read(ctx context.Context, split int, yield func(Row) error) error {
	return s.read(ctx, s.Splits[split], func(row Row, _ []cell) error { return yield(row) })
}

func (s *Source) read(ctx context.Context, split Split, yield func(Row, []cell) error) error {
	rows := s.newRowMaker(split)
	return rows.scan(ctx, s.open, s.Given, split.narrow, func(cells []cell, number int) error {
		if rows.isComment(cells) {
			return nil
		}
		row, err := rows.build(cells, number)
		if err != nil {
			return err
		}
		if err := yield(row, cells); err != nil || rows.Records || !row.Dosed(s.Mapping) {
			return err
		}
		return rows.repeat(row, cells, number, func(further Row) error { return yield(further, cells) })
	})
}
