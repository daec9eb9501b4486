// Package reader reads users' recordings: CSV, TSV, xlsx, Parquet, Arrow IPC and
// NumPy .npz. [Open] decides what each column means, and [Source.Each] streams
// the rows. Every mistake in a file is reported as an [*Error].
package reader

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"condp/schemas/input"
)

// Row is the state of one trajectory at one time.
type Row struct {
	Env, Traj string
	Time      float64
	// Values has [input.Grid.Points] values for each channel; a field is flattened
	// channel, x, y. NaN is missing, and all of a row may be. The slice is
	// reused for the next row.
	Values []float64
	// Drivers has the dose, if the mapping names one, then the inputs, and then
	// the covariates, a category as the index of its level. It is reused too.
	Drivers []float64
	// Dose is set if the row has one.
	Dose *Dose
}

// Dose says where a dose was written, which tells one that is repeated from two that add up.
type Dose struct {
	File string // as the user gave it
	Row  int
	// Label is the row's name in the long form's channel column, and IsChannel tells whether it names one.
	Label     string
	IsChannel bool
}

// Layout is the arrangement of an .npz file.
type Layout struct {
	// Shape is that of X: env, traj, time, and then state or channel, x, y.
	Shape []int `json:"shape"`
	// Times is t, in the file's order.
	Times []float64 `json:"times"`
}

// Source is a set of files whose columns have been given their roles. It holds
// no file open. The slices that its methods return must not be changed.
type Source struct {
	open    Opener
	given   input.Mapping
	mapping input.Mapping
	wells   wellChoice
	parts   []*part
	roles   []input.Role
	notices []string
	hashes  []input.Hash

	logs       map[string]*deltaLog                   // by the folders that have been looked at
	clockSteps map[[2]string]map[clockKey]*clockSteps // by trajectory, if the times may be times of day

	clocks   bool              // the times are clock times without dates
	renamed  map[string]bool   // the keys of the given Rename that name something
	labels   map[string]column // the names in the long form's channel column
	labelled map[string]int    // the channel of each that is used
}

// Open surveys the files and folders at paths, and resolves m against them.
// A mapping that is already resolved keeps its channels and their order.
func Open(ctx context.Context, paths []string, m input.Mapping, open Opener) (*Source, error) {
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
	if err := checkDistinct(s.parts); err != nil {
		return nil, err
	}
	files := s.parts
	if err := s.resolve(ctx); err != nil {
		return nil, err
	}
	for _, p := range files {
		hash, err := hashFile(ctx, open, p.path)
		if err != nil {
			return nil, err
		}
		s.hashes = append(s.hashes, hash)
	}
	return s, nil
}

func newSource(m input.Mapping, open Opener) *Source {
	s := &Source{open: open, renamed: map[string]bool{}, logs: map[string]*deltaLog{}}
	s.given, s.wells = asRows(m)
	s.mapping = s.given
	return s
}

// resolve reads all the headers before any rows, so that a mistake in a flag is
// found at once.
func (s *Source) resolve(ctx context.Context) error {
	if err := s.dropEmptyParts(ctx); err != nil {
		return err
	}
	if err := s.resolveHeaders(ctx); err != nil {
		return err
	}
	seen, err := s.survey(ctx)
	if err != nil {
		return err
	}
	for _, p := range s.parts {
		p.releaseEvents(seen)
		if err := cmp.Or(p.checkFormulas(s.given), s.checkPooling(p, seen)); err != nil {
			return err
		}
	}
	if err := s.resolveTimes(seen); err != nil {
		return err
	}
	if err := s.resolveLevels(seen); err != nil {
		return err
	}
	s.mapping.Resolved = true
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
	for _, p := range s.parts {
		if err := s.readHeader(ctx, p); err != nil {
			return err
		}
	}
	if s.given.Channel == "" { // or else it may rename a channel, which only the rows name
		if err := s.resolveRename(); err != nil {
			return err
		}
	}
	if err := s.turnPlates(ctx); err != nil {
		return err
	}
	for _, p := range s.parts {
		if err := p.bindKeys(s.given); err != nil {
			return err
		}
		p.bindEvents(s.given)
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
func (s *Source) readHeader(ctx context.Context, p *part) error {
	return scan(ctx, s.open, p.path, s.given, func(t *table) {
		// Some programs write a partition's column in the files too.
		p.partitions = slices.DeleteFunc(p.partitions, func(by partition) bool {
			return t.layout != nil || slices.ContainsFunc(t.headers, func(header string) bool { return fold(header) == fold(by.key) })
		})
		p.headers = t.headers
		headers := slices.Clone(t.headers)
		for _, by := range p.partitions {
			headers = append(headers, by.key)
			s.notice("the column %s is read from the names of folders", quote(by.key))
		}
		var matched []string
		p.columns, matched = nameColumns(headers, s.given)
		for _, old := range matched {
			s.renamed[old] = true
		}
		for i, unit := range t.units[:min(len(t.units), len(t.headers))] {
			p.columns[i].unit = unit
		}
		p.grid, p.layout, p.semicolons, p.unitsRow = t.grid, t.layout, t.semicolons, t.unitsRow
		p.profiles = make([]profile, len(headers))
		if t.sheet != "" {
			s.notice("%s: read the sheet %s", p.path, quote(t.sheet))
		}
		if t.unitsRow > 0 {
			s.notice("%s: read row %d, below the header, as a row of units", p.path, t.unitsRow)
		}
		if t.titleRows > 0 {
			s.notice("%s: skipped %d row(s) above the header", p.path, t.titleRows)
		}
	}, nil)
}

func noRows(path string) *Error {
	return &Error{File: path, Problem: "there are columns, but no rows", Advice: "Export the data again, or leave this file out."}
}

// survey makes the first pass over the rows. An .npz file needs none, as all of
// its state is meant as state.
func (s *Source) survey(ctx context.Context) (*survey, error) {
	seen := newSurvey(s.given)
	hasRows := map[string]bool{}
	for _, p := range s.parts {
		if p.layout == nil {
			if err := p.scan(ctx, s.open, s.given, nil, seen.visitor(p)); err != nil {
				return nil, err
			}
		}
		// A label on several rows is a name, and programs write no totals.
		if f, _ := formatOf(p.path); p.totals == 1 && p.rows > 1 && !f.folder {
			return nil, &Error{File: p.path, Row: p.totalsRow, Problem: "this looks like a row of totals", Advice: "Remove the row."}
		}
		if p.starts > 1 && p.env < 0 && p.traj < 0 && p.channel < 0 && !Driven(s.given) {
			s.notice("%s is read as one trajectory, with %d replicates at its first time; if it holds several, name their column with --env or --traj", p.path, p.starts)
		}
		hasRows[p.origin] = hasRows[p.origin] || p.rows > 0 || p.layout != nil
	}
	for _, p := range s.parts {
		if !hasRows[p.origin] {
			return nil, noRows(p.origin)
		}
	}
	if a, b, found := alike(seen.envs); found {
		s.notice("%s and %s are read as two environments", quote(a), quote(b))
	}
	return seen, nil
}

// notice adds a notice, unless another part of a folder gave the same.
func (s *Source) notice(format string, args ...any) {
	if line := fmt.Sprintf(format, args...); !slices.Contains(s.notices, line) {
		s.notices = append(s.notices, line)
	}
}

// Name names the data in a message about no one file.
func (s *Source) Name() string {
	first := s.parts[0].origin
	if first != s.parts[len(s.parts)-1].origin {
		return first + " and the other files"
	}
	return first
}

// Mapping returns the resolved mapping, for a run to remember.
func (s *Source) Mapping() input.Mapping { return s.mapping }

// Channels returns the names of the channels, in the order of [Row.Values].
func (s *Source) Channels() []string { return s.mapping.States }

// Roles returns the role of each column, in the files' order.
func (s *Source) Roles() []input.Role { return s.roles }

// Notices returns what the user should be told about how the files were read,
// one line each.
func (s *Source) Notices() []string { return s.notices }

// Layout returns the arrangement of the input if that is a single .npz file,
// and nil otherwise.
func (s *Source) Layout() *Layout {
	if len(s.parts) > 1 {
		return nil
	}
	return s.parts[0].layout
}

// Hashes returns the hash of each file, a folder's parts included.
func (s *Source) Hashes() []input.Hash { return s.hashes }

// Each validates every row and passes it to yield, in the files' order. It
// stops at the first error, and returns one from yield or ctx as it is. It may
// be called more than once.
func (s *Source) Each(ctx context.Context, yield func(Row) error) error {
	covariates := constants{s.mapping, map[string][]float64{}}
	zeros, totals := s.newFillers(), new(eventTotals)
	for _, p := range s.parts {
		err := s.eachOf(ctx, p, totals, func(row Row, cells []cell, number int) error {
			if err := covariates.add(p, row, cells, number); err != nil {
				return err
			}
			zeros.add(p, row, number)
			return yield(row)
		})
		if err != nil {
			return err
		}
	}
	return cmp.Or(covariates.check(s.Name()), zeros.check())
}

// eachOf passes on the rows of one file, with their cells and their numbers.
func (s *Source) eachOf(ctx context.Context, p *part, totals *eventTotals, yield func(Row, []cell, int) error) error {
	m := s.mapping
	m.Resolved = s.given.Resolved // Advice differs for a run's mapping.
	rows := newRowMaker(p, m, s, totals)
	return p.scan(ctx, s.open, s.given, nil, func(cells []cell, number int) error {
		row, err := rows.build(cells, number)
		if err != nil {
			return err
		}
		if err := yield(row, cells, number); err != nil || row.Dose == nil {
			return err
		}
		return rows.repeat(row, cells, number, func(further Row) error { return yield(further, cells, number) })
	})
}
