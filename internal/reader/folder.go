package reader

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"condp/internal/prose"
)

// A partition is a folder named key=value, which stands for a column that has that value in all the files below it.
type partition struct {
	Key, Value string
	Null       bool
}

func parsePartition(name string) (partition, bool) {
	key, value, ok := strings.Cut(name, "=")
	return partition{unescapePath(key), unescapePath(value), value == "__HIVE_DEFAULT_PARTITION__"}, ok && key != ""
}

func (p partition) cell() cell {
	if p.Null {
		return cell{}
	}
	return textOf(p.Value)
}

// unescapePath leaves a % that starts no escape, as Hive does.
func unescapePath(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

func trimSeparators(path string) string {
	return strings.TrimRightFunc(path, func(r rune) bool { return r < utf8.RuneSelf && os.IsPathSeparator(byte(r)) })
}

// splitPath returns a path's folder, with its closing separator, and its name. Unlike filepath.Dir, it leaves a URL whole.
func splitPath(path string) (folder, name string) {
	return filepath.Split(trimSeparators(path))
}

// tableRoot returns the folder above the partitions that a folder's path ends in, and their names.
func tableRoot(folder string) (root string, below []string) {
	for {
		parent, name := splitPath(folder)
		if _, ok := parsePartition(name); !ok {
			return folder, below
		}
		folder, below = parent, slices.Insert(below, 0, name)
	}
}

func partitionsOf(names []string) []partition {
	partitions := make([]partition, len(names))
	for i, name := range names {
		partitions[i], _ = parsePartition(name)
	}
	return partitions
}

// addParts adds the file at path, or the files in that folder.
func (s *Source) addParts(ctx context.Context, path string) error {
	entries, isFolder, err := s.list.List(ctx, path)
	if err != nil {
		return unreachable(path, err)
	}
	folder, name := splitPath(path)
	f, known := formatOf(path)
	if isFolder {
		folder, name = folder+name+"/", ""
	} else if !known {
		return &Error{
			File:    path,
			Problem: fmt.Sprintf("the extension %s is not one that can be read", Quote(extension(path))),
			Advice:  "Save the data as .csv, .tsv, .csv.gz, .xlsx, .parquet, .arrow, .feather, .ipc or .npz.",
		}
	}
	root, below := tableRoot(folder)
	var log *deltaLog
	if isFolder || f.folder {
		if log, err = s.logOf(ctx, root, path, isFolder && below == nil); err != nil {
			return err
		}
	}
	before := len(s.Parts)
	switch {
	case log != nil:
		err = s.addLogged(log, root, strings.Join(append(below, name), "/"), path)
	case isFolder:
		err = s.addFolder(ctx, path, entries, below)
	default:
		s.Parts = append(s.Parts, &Part{Path: path, Origin: path, Partitions: partitionsOf(below)})
	}
	for _, p := range s.Parts[before:] {
		p.Folder = folder
	}
	return err
}

func (s *Source) addFolder(ctx context.Context, path string, entries, partitions []string) error {
	before := len(s.Parts)
	skipped, err := s.addEntries(ctx, path, entries, partitions)
	if err != nil {
		return err
	}
	if len(s.Parts) == before {
		return &Error{
			File:    path,
			Problem: "the folder holds no Parquet or Arrow files",
			Advice:  fmt.Sprintf("Name other files one by one, as in %s/*.csv.", prose.ShellWord(trimSeparators(path))),
		}
	}
	if skipped != nil {
		s.notice("%s: skipped %s, as only Parquet and Arrow files are read from a folder", path, listNames(skipped))
	}
	return nil
}

// addEntries adds the files among a folder's entries and in its partitions, and returns the names of those that it cannot read.
func (s *Source) addEntries(ctx context.Context, origin string, entries, partitions []string) (skipped []string, err error) {
	for _, entry := range entries {
		name := filepath.Base(entry)
		_, partitioned := parsePartition(name)
		if strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !partitioned {
			continue
		}
		inner, nested, err := s.list.List(ctx, entry)
		f, _ := formatOf(entry)
		switch {
		case err != nil:
			return nil, unreachable(entry, err)
		case nested && partitioned:
			others, err := s.addEntries(ctx, origin, inner, append(slices.Clone(partitions), name))
			if err != nil {
				return nil, err
			}
			skipped = append(skipped, others...)
		case nested:
			return nil, &Error{File: origin, Problem: fmt.Sprintf("the folder holds another, %s, which is not named column=value", Quote(name)), Advice: "Give the folders that hold the Parquet or Arrow files themselves."}
		case f.folder:
			s.Parts = append(s.Parts, &Part{Path: entry, Origin: origin, Partitions: partitionsOf(partitions)})
		default:
			skipped = append(skipped, name)
		}
	}
	return skipped, nil
}

// logOf returns the files that count, if root is a Delta table. It refuses the other kinds of
// table that keep replaced files beside those that count. Path is what the user gave:
// root itself, or else something in it, which one may be allowed to read without looking around it.
func (s *Source) logOf(ctx context.Context, root, path string, isRoot bool) (*deltaLog, error) {
	if log, ok := s.logs[root]; ok {
		return log, nil
	}
	var failure error
	list := func(folder string) []string {
		entries, _, err := s.list.List(ctx, folder)
		if isRoot && strings.HasPrefix(folder, root) && !errors.Is(err, fs.ErrNotExist) {
			failure = errors.Join(failure, err)
		}
		return entries
	}
	iceberg := root + "metadata"
	if parent, name := splitPath(root); name == "data" {
		iceberg = parent + "metadata"
	}
	var log *deltaLog
	var kind string
	switch commits := list(root + "_delta_log"); {
	case len(commits) > 0:
		log, failure = readDeltaLog(ctx, s.open, path, commits)
	case len(list(root+".hoodie")) > 0:
		kind = "a Hudi table"
	case len(list(root+"_spark_metadata")) > 0:
		kind = "the output of a Spark stream"
	case slices.ContainsFunc(list(iceberg), func(entry string) bool { return strings.Contains(filepath.Base(entry), ".metadata.json") }):
		kind = "an Iceberg table"
	}
	if kind != "" {
		return nil, &Error{File: path, Problem: fmt.Sprintf("it belongs to %s, where only a log that cannot be read says which files count", kind), Advice: exportAdvice}
	}
	s.logs[root] = log
	return log, failure
}

const exportAdvice = "Read the table with its own tools, and write it to a new folder as plain Parquet."
