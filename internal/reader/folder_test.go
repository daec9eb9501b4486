package reader_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"condp/schemas/input"
)

type point struct {
	Time float64 `parquet:"time"`
	X    float64 `parquet:"x"`
}

func pointFile(x float64) string { return parquetFile([]point{{0, x}}) }

func (f files) wantRowsAt(t *testing.T, want string, paths ...string) {
	t.Helper()
	_, rows, err := f.read(input.Mapping{}, paths...)
	if got := strings.Join(rows, " | "); err != nil || got != want {
		t.Errorf("%q gave %s, %v\nwant %s", paths, got, err, want)
	}
}

func TestPartitions(t *testing.T) {
	f := files{
		"d/env=a%2Fb/traj=u/0.parquet": pointFile(4), "d/env=c/traj=v/0.parquet": pointFile(7), "d/_SUCCESS": "",
		"t/traj=u/0.parquet": pointFile(4), "t/traj=v/0.parquet": pointFile(7),
		"k=1/0.parquet": pointFile(4), "k=2/0.parquet": pointFile(7),
		"both/time=9/0.parquet":                         pointFile(4),
		"null/env=__HIVE_DEFAULT_PARTITION__/0.parquet": pointFile(4),
	}
	f.wantRowsAt(t, "a/b u 0 [4] | c v 0 [7]", "d")
	f.wantRowsAt(t, "c v 0 [7]", "d/env=c")
	for _, paths := range [][]string{{"t"}, {"t/traj=u", "t/traj=v"}, {"t/traj=u/0.parquet", "t/traj=v/0.parquet"}} {
		f.wantRowsAt(t, "t u 0 [4] | t v 0 [7]", paths...)
	}
	f.wantRowsAt(t, "both 0 0 [4]", "both")
	_, rows, err := f.read(input.Mapping{Covariates: []string{"k"}}, "k=1", "k=2")
	if got := fmt.Sprint(rows, err); got != "[k=1 0 0 [4] [1] k=2 0 0 [7] [2]] <nil>" {
		t.Errorf("got %s", got)
	}
	_, _, err = f.read(input.Mapping{}, "null")
	wantMistake(t, err, `"env"`, "missing")
}

func TestEmptyParts(t *testing.T) {
	f := files{"d/0.parquet": parquetFile([]struct{ Other int32 }{}), "d/1.parquet": pointFile(4), "d/2.arrow": arrowStream(timeAndX)}
	f.wantRowsAt(t, "d 0 0 [4]", "d")
	f.wantRowsAt(t, "1 0 0 [4]", "d/0.parquet", "d/1.parquet")
	_, _, err := f.read(input.Mapping{}, "d/2.arrow")
	wantMistake(t, err, "no rows")
}

// lake is a Delta table, in which the later versions follow one that adds old.parquet.
func lake(versions ...string) files {
	f := files{"d/old.parquet": pointFile(-1), "d/env=a b/new.parquet": pointFile(4), "d/env=a b/uncommitted.parquet": pointFile(-2)}
	for i, actions := range append([]string{`{"protocol":{"minReaderVersion":1}}` + "\n" + `{"add":{"path":"old.parquet"}}`}, versions...) {
		f[fmt.Sprintf("d/_delta_log/%020d.json", i)] = actions
	}
	return f
}

const replacement = `{"add":{"path":"env=a%20b/new.parquet","partitionValues":{"env":"a b"}}}
{"remove":{"path":"old.parquet"}}
`

func TestADeltaTableIsReadByItsLog(t *testing.T) {
	for _, path := range []string{"d", "d/env=a b", "d/env=a b/new.parquet"} {
		lake(replacement).wantRowsAt(t, "a b 0 0 [4]", path)
	}
	_, _, err := lake(replacement).read(input.Mapping{}, "d/old.parquet")
	wantMistake(t, err, "version 1 of its Delta table")
}

func TestTablesWhoseLogCannotBeHonoured(t *testing.T) {
	cleaned := lake(replacement, "")
	delete(cleaned, "d/_delta_log/00000000000000000001.json")
	beside := func(others files) files {
		f := files{"d/0.parquet": pointFile(4)}
		maps.Copy(f, others)
		return f
	}
	for phrase, f := range map[string]files{
		"lost version 1":   cleaned,
		"deletion vectors": lake(`{"add":{"path":"old.parquet","deletionVector":{"pathOrInlineDv":"v"}}}` + "\n" + `{"remove":{"path":"old.parquet"}}`),
		"outside":          lake(`{"add":{"path":"../e/0.parquet"}}`),
		"column mapping":   lake(`{"metaData":{"configuration":{"delta.columnMapping.mode":"name"}}}`),
		`feature "novel"`:  lake(`{"protocol":{"minReaderVersion":3,"readerFeatures":["novel"]}}`),
		"not a Delta log":  lake(replacement[:30]),
		"Hudi":             beside(files{"d/.hoodie/hoodie.properties": ""}),
		"Spark stream":     beside(files{"d/_spark_metadata/0": ""}),
		"Iceberg":          beside(files{"d/metadata/v1.metadata.json": ""}),
	} {
		_, _, err := f.read(input.Mapping{}, "d")
		wantMistake(t, err, phrase)
	}
	_, _, err := files{"d/data/k=1/0.parquet": pointFile(4), "d/metadata/v1.metadata.json": ""}.read(input.Mapping{}, "d/data/k=1")
	wantMistake(t, err, "Iceberg")
}

func FuzzDeltaLog(f *testing.F) {
	f.Add(replacement)
	f.Fuzz(func(t *testing.T, actions string) { wantRowsOrMistake(t, lake(actions), input.Mapping{}, "d") })
}
