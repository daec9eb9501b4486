package reader_test

import (
	"testing"

	"condp/schemas/input"
)

const export = "Reader\tmine\n\nTime\tT° 600\tA1\tA2\tA3\n0:00:00\t37\t0.5\t0.25\t\n1:30:00\t37.5\t0.75\t0.25\t\n0:00:00\t\t\t\t\n\nResults\nMax V\t1\t2\t3\t4\n"

var wells = input.Mapping{Layout: input.LayoutColumns, Value: "od"}

func TestEachColumnIsAnEnvironment(t *testing.T) {
	source := files{"p.txt": export}.wantRows(t, wells, "A1 0 0 [0.5] | A2 0 0 [0.25] | A1 0 1.5 [0.75] | A2 0 1.5 [0.25]")
	wantNotice(t, source, "skipped the rows from 8 on")
	wantNotice(t, source, `left out the column "T° 600"`)

	// A run reads other wells, and the usual layout too.
	run := source.Mapping
	files{"q.csv": "time,B7\n2,9\n"}.wantRows(t, run, "B7 0 2 [9]")
	files{"q.csv": "env,time,od\nB7,2,9\n"}.wantRows(t, run, "B7 0 2 [9]")

	m := wells
	m.States, m.Inputs, m.Rename = []string{"control"}, []string{"T° 600"}, map[string]string{"a2": "control"}
	files{"p.txt": export}.wantRows(t, m, "control 0 0 [0.25] [37] | control 0 1.5 [0.25] [37.5]")

	files{"p.csv": "time,A1\n0,4\n", "q.csv": "time,A1\n0,7\n"}.wantRows(t, wells, "p/A1 0 0 [4] | q/A1 0 0 [7]")
	workbook(false, [][]any{{"time", "A1"}, {0, 4}, {}, {1, 7}, {}, {"End time", "noon", "today"}}).wantRows(t, wells, "A1 0 0 [4] | A1 0 1 [7]")
}

func TestBadPlates(t *testing.T) {
	for content, phrase := range map[string]string{
		"time,A1,A2\n0,1,2\n1,3,OVRFLW\n":         `row 3, column "A2": "OVRFLW"`,
		"time,A1\n0,1\n\nGFP\n\ntime,A1\n0,500\n": "row 7: the table ends before row 4",
		"time,note\n0,fine\n":                     "no column is an environment",
		"time,A1,A2\n":                            "no rows",
		"when,A1\n0,1\n":                          "--time",
	} {
		files{"p.csv": content}.wantRefusal(t, wells, phrase)
	}
	for phrase, m := range map[string]input.Mapping{
		`no column "H12"`: {Layout: input.LayoutColumns, States: []string{"A1", "H12"}},
		"Leave out --env": {Layout: input.LayoutColumns, Env: "A1"},
		"--layout is":     {Layout: "diagonal"},
	} {
		files{"p.txt": export}.wantRefusal(t, m, phrase)
	}
}
