package reader

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Delta table keeps the files that it has replaced. Its log has a file of JSON
// actions for each version, which add and remove them: see Delta's PROTOCOL.md.

// deltaLog is the state of a table after some versions.
type deltaLog struct {
	version  int
	files    map[deltaKey]deltaFile
	protocol deltaProtocol
	metadata deltaMetadata
}

// deltaKey identifies a file. One version may remove it, and add it again with rows deleted.
type deltaKey struct {
	path    string
	deleted deletionVector
}

type deletionVector struct {
	Place  string `json:"pathOrInlineDv"`
	Offset int64  `json:"offset"`
}

type deltaFile struct {
	Path       string            `json:"path"`
	Partitions map[string]string `json:"partitionValues"`
	Deleted    deletionVector    `json:"deletionVector"`
}

func (f *deltaFile) key() deltaKey { return deltaKey{unescapePath(f.Path), f.Deleted} }

type deltaProtocol struct {
	Reader   int      `json:"minReaderVersion"`
	Features []string `json:"readerFeatures"`
}

type deltaMetadata struct {
	Configuration map[string]string `json:"configuration"`
}

// harmlessFeatures change nothing in how a file is read, or are refused only where they are used.
var harmlessFeatures = []string{"columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "v2Checkpoint", "vacuumProtocolCheck"}

var commitName = regexp.MustCompile(`^\d{20}\.json$`)

// readDeltaLog replays the entries of _delta_log, which are sorted. Table is the path to blame.
func readDeltaLog(ctx context.Context, open FileOpener, table string, entries []string) (*deltaLog, error) {
	log := &deltaLog{version: -1, files: map[deltaKey]deltaFile{}}
	latest := 0
	for _, entry := range entries {
		name := filepath.Base(entry)
		number, _, _ := strings.Cut(name, ".")
		if commitName.MatchString(name) || strings.Contains(name, ".checkpoint.") {
			latest = max(latest, atoi(number))
		}
		if commitName.MatchString(name) && atoi(number) == log.version+1 {
			if err := log.replay(ctx, open, entry); err != nil {
				return nil, err
			}
		}
	}
	obstacle := log.obstacle()
	if log.version < latest {
		obstacle = fmt.Sprintf("has lost version %d from its log, and its checkpoints cannot be read", log.version+1)
	}
	if obstacle != "" {
		return nil, &Error{File: table, Problem: "the Delta table " + obstacle, Advice: exportAdvice}
	}
	return log, nil
}

// replay applies the next version.
func (l *deltaLog) replay(ctx context.Context, open FileOpener, path string) (err error) {
	file, size, err := open.Open(ctx, path)
	if err != nil {
		return unreachable(path, err)
	}
	defer closeInto(&err, file)
	l.version++
	return decode(path, format{name: "a Delta log"}, func() error {
		const longest = 16 << 20 // An action may hold a schema, or the statistics of each column.
		lines := bufio.NewScanner(io.NewSectionReader(file, 0, size))
		lines.Buffer(nil, longest)
		for lines.Scan() {
			if err := l.apply(lines.Bytes()); err != nil {
				return err
			}
		}
		return lines.Err()
	})
}

func (l *deltaLog) apply(line []byte) error {
	if len(line) == 0 {
		return nil
	}
	var action struct {
		Add      *deltaFile     `json:"add"`
		Remove   *deltaFile     `json:"remove"`
		Protocol *deltaProtocol `json:"protocol"`
		Metadata *deltaMetadata `json:"metaData"`
	}
	if err := json.Unmarshal(line, &action); err != nil {
		return err
	}
	switch {
	case action.Add != nil:
		l.files[action.Add.key()] = *action.Add
	case action.Remove != nil:
		delete(l.files, action.Remove.key())
	case action.Protocol != nil:
		l.protocol = *action.Protocol
	case action.Metadata != nil:
		l.metadata = *action.Metadata
	}
	return nil
}

// obstacle says why the table's rows are not simply those of its files, or returns "".
func (l *deltaLog) obstacle() string {
	const newestReader = 3
	if l.protocol.Reader > newestReader {
		return fmt.Sprintf("needs a reader of version %d", l.protocol.Reader)
	}
	for _, feature := range l.protocol.Features {
		if !slices.Contains(harmlessFeatures, feature) {
			return fmt.Sprintf("uses the feature %s, which cannot be read", Quote(feature))
		}
	}
	if cmp.Or(l.metadata.Configuration["delta.columnMapping.mode"], "none") != "none" {
		return "uses column mapping, which cannot be read"
	}
	for key := range l.files {
		if key.deleted.Place != "" || !filepath.IsLocal(key.path) || strings.Contains(key.path, ":/") {
			return "uses deletion vectors or files outside its folder, which cannot be read"
		}
	}
	return ""
}

// addLogged adds the files that count in the Delta table at root. The user gave origin, whose
// path within the table is inside: that of a file, of a partition with a closing slash, or "".
func (s *Source) addLogged(log *deltaLog, root, inside, origin string) error {
	_, name := filepath.Split(inside)
	var parts []*Part
	for key, file := range log.files {
		if key.path != inside && (name != "" || !strings.HasPrefix(key.path, inside)) {
			continue
		}
		p := &Part{Path: root + key.path, Origin: origin}
		for _, column := range slices.Sorted(maps.Keys(file.Partitions)) {
			p.Partitions = append(p.Partitions, partition{Key: column, Value: file.Partitions[column]})
		}
		if _, ok := formatOf(p.Path); !ok {
			return &Error{File: p.Path, Problem: "the Delta table lists this file, which is not named as Parquet", Advice: exportAdvice}
		}
		parts = append(parts, p)
	}
	if parts == nil {
		return &Error{File: origin, Problem: fmt.Sprintf("nothing here counts in version %d of its Delta table, the latest", log.version), Advice: "Give the folder that holds _delta_log, and check that the table has rows."}
	}
	slices.SortFunc(parts, func(a, b *Part) int { return strings.Compare(a.Path, b.Path) })
	s.Parts = append(s.Parts, parts...)
	s.notice("%s is a Delta table, read as of version %d", cmp.Or(strings.TrimSuffix(root, "/"), "."), log.version)
	return nil
}
