package reader_test

import (
	"fmt"
	"strings"
	"testing"

	"condp/internal/reader"
	"condp/schemas/input"
)

var records = input.Mapping{Layout: reader.LayoutRecords}

func TestRecordsAsPeopleWriteThem(t *testing.T) {
	for _, content := range []string{
		"ID,TIME,AMT,DV,WT\n1,0,9,0,70\n1,2,0,4,71\n",
		"ID,TIME,AMT,DV\n1.0,0,9,0\n1.0000E+00,2,0,4\n",
		"id,Time,amt,dv,mdv\n1,0,9,5,1\n1,2,0,4,0\n",
		"# A \"study\", 2024\n#ID,TIME,AMT,DV\n# subject 1\n# again\n1,0,9,.\n#1,1,0,99\n@ a note\n# a \"quote\n1,2,0,4\n",
		"@ID,TIME,AMT,DV\n1,0,9,.\n@1,1,0,99\nC a note\n1,2,0,4\n",
		"C,ID,TIME,AMT,DV\n.,1,0,9,.\nC,1,1,0,99\nC,,,,\n,1,2,0,4\n",
		"CID,TIME,AMT,DV,EVID,SS,II\n1,0,9,0,1,0,0\n1,2,0,4,0,99,24\n",
		"ID  TIME AMT   DV\n 1   0    9    .\n 1   2    0    4 \n",
	} {
		run := files{"a.txt": content}.wantRows(t, records, "1 0 0 [NaN] [9] | 1 0 2 [4] [0]").Mapping
		if fmt.Sprint(run.States) != "[DV]" {
			t.Errorf("the channels of %q are %v", content, run.States)
		}
		files{"a.txt": content}.wantRows(t, run, "1 0 0 [NaN] [9] | 1 0 2 [4] [0]")
	}
}

func TestRecordsWithNoFlag(t *testing.T) {
	files{"a.csv": "ID,TIME,AMT,DV\n1,0,9,0\n1,2,0,4\n"}.wantRows(t, input.Mapping{}, "1 0 0 [NaN] [9] | 1 0 2 [4] [0]")
	for _, content := range []string{"ID,TIME,AMT,DV\n1,0,9,3\n1,2,0,4\n", "SUBJ,TIME,AMT,DV\n1,0,9,0\n1,2,0,4\n", "ID,TIME,AMT,EVID,CONC\n1,0,9,1,0\n1,2,0,0,4\n"} {
		files{"a.csv": content}.wantRefusal(t, input.Mapping{}, "--layout nonmem")
	}
	// With flags, the columns mean what those say.
	files{"a.csv": "ID,TIME,AMT,DV\n1,0,9,3\n1,2,0,4\n"}.wantRows(t, input.Mapping{Env: "ID", Dose: "AMT"}, "1 0 0 [3] [9] | 1 0 2 [4] [0]")
}

func TestQuantitiesOfRecords(t *testing.T) {
	f := files{"a.csv": "ID,TIME,AMT,DV,CMT,DVID\n1,0,9,0,1,0\n1,2,0,4,2,1\n1,2,0,7,3.0,1\n"}
	run := f.wantRows(t, records, "1 0 0 [NaN NaN] [9] | 1 0 2 [4 NaN] [0] | 1 0 2 [NaN 7] [0]").Mapping
	if got := fmt.Sprint(run.Channel, run.States); got != "CMT[DV2 DV3]" {
		t.Errorf("got %s", got)
	}
	files{"b.csv": "ID,TIME,AMT,DV,CMT\n1,2,0,7,3\n"}.wantRows(t, run, "1 0 2 [NaN 7] [0]")

	m := records
	m.States, m.Rename = []string{"effect"}, map[string]string{"DV3": "effect"}
	f.wantRows(t, m, "1 0 0 [NaN] [9] | 1 0 2 [NaN] [0] | 1 0 2 [7] [0]")
	m.States, m.Rename = []string{"DV"}, nil
	const pooled = "1 0 0 [NaN] [9] | 1 0 2 [4] [0] | 1 0 2 [7] [0]"
	f.wantRows(t, f.wantRows(t, m, pooled).Mapping, pooled)

	single := files{"a.csv": "ID,TIME,AMT,DV,CMT\n1,0,9,0,1\n1,2,0,4,2\n"}.wantRows(t, records, "1 0 0 [NaN] [9] | 1 0 2 [4] [0]").Mapping
	f.wantRefusal(t, single, `column "CMT"`, "one channel")
}

func TestRecordsThatCannotBeHonoured(t *testing.T) {
	for _, c := range []struct{ columns, row, phrase string }{
		{"AMT,EVID", "9,5", "is an event that cannot be read"},
		{"AMT,EVID", "9,0", "has an amount"},
		{"DOSE,EVID", "9,1", "no column has its amount"},
		{"AMT,RATE", "9,-3", "is no rate"},
		{"AMT,RATE", "-9,3", "negative"},
		{"AMT,RATE,EVID", "0,3,1", "no amount"},
		{"AMT,RATE,DUR", "9,3,2", "Keep one"},
		{"AMT,DUR", "9,-2", "is no duration"},
		{"AMT,TINF", "9,2", "TINF=DUR"},
		{"AMT,SS", "9,1", "no interval"},
		{"AMT,SS,II", "9,3,12", "no kind of steady state"},
		{"AMT,SS,EVID", "0,1,1", "constant infusion"},
		{"AMT,SS,RATE,II", "0,1,5,12", "constant infusion"},
		{"AMT,ADDL", "9,2", "no interval"},
		{"AMT,ADDL,II", "9,1.5,2", "whole number"},
		{"AMT,ADDL,II", "9,1e9,1e300", "out of scale"},
		{"AMT,CMT", "9,depot", "dose[1] -> gut"},
		{"AMT,CMT", "0,-2", "turns a compartment off"},
	} {
		files{"a.csv": fmt.Sprintf("ID,TIME,DV,%s\n1,0,.,%s\n", c.columns, c.row)}.wantRefusal(t, records, "a.csv, row 2", c.phrase)
	}
	m := records
	m.Covariates = []string{"F"}
	for content, phrase := range map[string]string{
		"ID,TIME,DV,F\n1,5,1,1\n1,2,1,1\n":           "goes back to 2",
		"ID,TIME,DV,F\n1,0,1,1\nC1,2,1,1\n":          "comment",
		"C,ID,TIME,DV,F\n0,1,0,1,1\n1,1,2,1,1\n":     "may or may not",
		"ID,TIME,DV,F\n1,0,1,a\n1,2,1,b\n":           "is constant",
		"ID,TIME,DV,F,AMT\n1,0,.,1,9\n1,0,.,0.5,9\n": "at the same time",
	} {
		files{"a.csv": content}.wantRefusal(t, m, "a.csv, row 3", phrase)
	}
}

func TestTimesOfRecordsGoBackOnlyBetweenBlocks(t *testing.T) {
	files{"a.csv": "ID,TIME,AMT,DV\n1,0,9,.\n1,5,9,.\n1,2,0,4\n"}.wantRows(t, records, "1 0 0 [NaN] [9] | 1 0 5 [NaN] [9] | 1 0 2 [4] [0]")
	files{"a.csv": "ID,TIME,AMT,DV\n1,0,9,.\n1,2,0,4\n1,0,9,.\n1,5,0,3\n"}.wantRefusal(t, records, "row 4", "--traj OCC")
	files{"a.csv": "ID,DATE,TIME,DV\n1,1,8:00,4\n1,2,9:00,3\n"}.wantRefusal(t, records, `"DATE"`, "days")
}

func FuzzRecords(f *testing.F) {
	f.Add("C,ID,TIME,EVID,AMT,CMT,SS,II,ADDL,RATE,DUR,DVID,WT,DV\n,1,0,4,9,1,1,12,3,-2,0,0,70,.\n,1,2,0,0,2,0,0,0,0,0,1,71,4\n,1,2,0,0,2,0,0,0,0,0,2,.,4\n,1,0,3,0,0,0,0,0,0,0,0,72,0\n")
	f.Add("#ID TIME AMT WT DV\n1 0 9 1 .\n1 0 0 2 3\n")
	f.Fuzz(func(t *testing.T, content string) {
		for _, m := range []input.Mapping{{}, records, {Layout: reader.LayoutRecords, Covariates: []string{"WT"}}} {
			if _, _, err := (files{"a.csv": content}).read(m); err != nil {
				wantMistake(t, err)
				if strings.Contains(err.Error(), "runtime error") {
					t.Fatal(err)
				}
			}
		}
	})
}
