package input

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// part is one file, and what has been learnt about it. A column is given by its
// index, which is -1 if the file lacks it.
type part struct {
	path   string
	origin string // the path that the user gave: the file, or its folder

	columns         []column
	env, traj, time int
	clock           int   // of the times of day that go with dates
	channel, value  int   // of the long form
	drivers         []int // by entry of [Row.Drivers]
	grid            Grid
	layout          *Layout
	semicolons      bool

	doses    int // how many rows have one
	rows     int
	profiles []profile // by column
	dating
	// start is the least time that is a number, and starts counts the rows that have it.
	start  float64
	starts int
	// totals counts the rows labelled as totals, of which totalsRow is one.
	totals, totalsRow int

	states    []int  // by channel
	envPrefix string // sets apart the environments of several .npz files
}

// stem is the name of the environment of a file that has no column for it.
func (p *part) stem() string {
	name := filepath.Base(p.origin)
	if _, ok := formatOf(name); ok {
		name = strings.TrimSuffix(name, filepath.Ext(name))
	}
	return norm.NFC.String(strings.TrimSpace(name))
}

// isKey reports whether a column has a role other than being a channel.
func (p *part) isKey(column int) bool {
	return column == p.env || column == p.traj || column == p.time || column == p.clock || column == p.channel || column == p.value || slices.Contains(p.drivers, column)
}

// addParts adds the file at path, or the files in that folder.
func (s *Source) addParts(ctx context.Context, path string) error {
	entries, folder, err := s.open.List(ctx, path)
	if err != nil {
		return unreachable(path, err)
	}
	if !folder {
		if _, ok := formatOf(path); !ok {
			return &Error{
				File:    path,
				Problem: fmt.Sprintf("the extension %s is not one that can be read", quote(filepath.Ext(path))),
				Advice:  "Save the data as .csv, .tsv, .xlsx, .parquet, .arrow, .feather, .ipc or .npz.",
			}
		}
		s.parts = append(s.parts, &part{path: path, origin: path})
		return nil
	}
	before := len(s.parts)
	var skipped []string
	for _, entry := range entries {
		name := filepath.Base(entry)
		if strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") {
			continue
		}
		if _, nested, err := s.open.List(ctx, entry); err != nil {
			return unreachable(entry, err)
		} else if nested {
			return &Error{File: path, Problem: fmt.Sprintf("the folder holds another, %s", quote(name)), Advice: "Give the folders that hold the Parquet or Arrow files themselves."}
		}
		if f, _ := formatOf(entry); f.folder {
			s.parts = append(s.parts, &part{path: entry, origin: path})
		} else {
			skipped = append(skipped, name)
		}
	}
	if len(s.parts) == before {
		return &Error{
			File:    path,
			Problem: "the folder holds no Parquet or Arrow files",
			Advice:  fmt.Sprintf("Name other files one by one, as in %s.", filepath.Join(path, "*.csv")),
		}
	}
	if skipped != nil {
		s.notice("%s: skipped %s, as only Parquet and Arrow files are read from a folder", path, listNames(skipped))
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

func hashFile(ctx context.Context, open Opener, path string) (_ Hash, err error) {
	file, size, err := open.Open(ctx, path)
	if err != nil {
		return Hash{}, unreachable(path, err)
	}
	defer closeInto(&err, file)
	const chunk = 16 << 20 // between two looks at ctx
	hash := sha256.New()
	for at := int64(0); at < size; at += chunk {
		if err := ctx.Err(); err != nil {
			return Hash{}, err
		}
		if _, err := io.Copy(hash, io.NewSectionReader(file, at, min(chunk, size-at))); err != nil {
			return Hash{}, err
		}
	}
	return Hash{Path: path, SHA256: hex.EncodeToString(hash.Sum(nil))}, nil
}
