package reader

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"condp/schemas/input"

	"golang.org/x/text/unicode/norm"
)

// part is one file, and what has been learnt about it. A column is given by its
// index, which is -1 if the file lacks it.
type part struct {
	path   string
	origin string // the path that the user gave: the file, or its folder
	folder string // that folder, or else the file's

	headers    []string    // the file's own, when it was first opened
	partitions []partition // the columns that its folders stand for, which follow its own
	plate      *plate      // set if its columns are environments, and columns are those that it has once turned

	columns         []column
	env, traj, time int
	clock           int            // of the times of day that go with dates
	channel, value  int            // of the long form
	drivers         []int          // by entry of [Row.Drivers]
	events          map[string]int // those that it has, by NONMEM's names
	unitsRow        int
	grid            input.Grid
	layout          *Layout
	semicolons      bool

	rows      int
	profiles  []profile         // by column
	groupings map[int]*grouping // of the unknown columns, if it lacks a remembered key
	dating
	// start is the least time that is a number, and starts counts the rows that have it.
	start  float64
	starts int
	// totals counts the rows labelled as totals, of which totalsRow is one.
	totals, totalsRow int

	states    []int  // by channel
	envPrefix string // sets apart the environments of several .npz files
}

// home returns the path that names the environment of a file that has no column for it: the
// one that the user gave, or the folder that is partitioned by trajectory, time or channel.
func (p *part) home() string {
	home := p.origin
	for folder := p.folder; ; {
		parent, name := splitPath(folder)
		by, ok := parsePartition(name)
		column := slices.IndexFunc(p.columns, func(c column) bool { return fold(c.header) == fold(by.key) })
		if !ok || column < 0 || !slices.Contains([]int{p.traj, p.time, p.clock, p.channel}, column) {
			return home
		}
		home, folder = parent, parent
	}
}

// stem is the name of that environment.
func (p *part) stem() string {
	name := filepath.Base(p.home())
	if _, ok := formatOf(name); ok {
		name = strings.TrimSuffix(name, extension(name))
	}
	return norm.NFC.String(strings.TrimSpace(name))
}

// isKey reports whether a column has a role other than being a channel.
func (p *part) isKey(column int) bool {
	for _, event := range p.events {
		if column == event {
			return true
		}
	}
	return column == p.env || column == p.traj || column == p.time || column == p.clock || column == p.channel || column == p.value || slices.Contains(p.drivers, column)
}

// columnOf returns the column that holds a channel's values.
func (p *part) columnOf(channel int) int {
	if p.channel >= 0 {
		return p.value
	}
	return p.states[channel]
}

// scan is like the function of that name, and gives visit a cell for each of p.columns.
func (p *part) scan(ctx context.Context, open Opener, m input.Mapping, start func(*table), visit func([]cell, int) error) error {
	if p.plate != nil {
		visit = p.plate.turn(p.columns[len(p.columns)-1].header, p.time, visit)
	}
	var replaced bool
	begin := func(t *table) {
		replaced = !slices.Equal(t.headers, p.headers)
		if start != nil {
			start(t)
		}
	}
	var row []cell
	return scan(ctx, open, p.path, m, begin, func(cells []cell, number int) error {
		if replaced {
			return &Error{File: p.path, Problem: "its columns changed while it was being read", Advice: "Repeat the command once nothing else writes to it."}
		}
		if len(p.partitions) == 0 {
			return visit(cells, number)
		}
		row = append(row[:0], cells...)
		for _, by := range p.partitions {
			row = append(row, by.value)
		}
		return visit(row, number)
	})
}

// dropEmptyParts passes over the Parquet and Arrow files that have no rows, unless all are
// such. Programs write one for a shard that got nothing, often with other columns or none.
func (s *Source) dropEmptyParts(ctx context.Context) error {
	var kept []*part
	errRow := errors.New("there is a row")
	for _, p := range s.parts {
		err := errRow
		if f, _ := formatOf(p.path); f.folder && len(s.parts) > 1 {
			err = scan(ctx, s.open, p.path, s.given, nil, func([]cell, int) error { return errRow })
		}
		if errors.Is(err, errRow) {
			kept = append(kept, p)
		} else if err != nil {
			return err
		}
	}
	hasRows := map[string]bool{}
	for _, p := range kept {
		hasRows[p.origin] = true
	}
	for _, p := range s.parts {
		if !hasRows[p.origin] {
			s.notice("%s has no rows", p.origin)
		}
	}
	if kept != nil {
		s.parts = kept
	}
	return nil
}

// checkDistinct refuses a file that is given twice, whose rows would pass for replicates.
func checkDistinct(parts []*part) error {
	seen := map[string]bool{}
	for _, p := range parts {
		path := filepath.Clean(p.path)
		if seen[path] {
			return &Error{File: p.path, Problem: "the file is given twice", Advice: "Give each file once."}
		}
		seen[path] = true
	}
	return nil
}

func hashFile(ctx context.Context, open Opener, path string) (_ input.Hash, err error) {
	file, size, err := open.Open(ctx, path)
	if err != nil {
		return input.Hash{}, unreachable(path, err)
	}
	defer closeInto(&err, file)
	const chunk = 16 << 20 // between two looks at ctx
	hash := sha256.New()
	for at := int64(0); at < size; at += chunk {
		if err := ctx.Err(); err != nil {
			return input.Hash{}, err
		}
		if _, err := io.Copy(hash, io.NewSectionReader(file, at, min(chunk, size-at))); err != nil {
			return input.Hash{}, err
		}
	}
	return input.Hash{Path: path, SHA256: hex.EncodeToString(hash.Sum(nil))}, nil
}
