package stages

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"condp/internal/runs"
	"condp/internal/work"
	"condp/model/discovery"
	"condp/schemas/run"
	"condp/schemas/spec"
	"condp/schemas/table"
)

// concluded plants a choice, which is given as JSON, and the refit's verdict in each environment. STLSQ fits them all.
func concluded(t *testing.T, planted string, fits ...bool) (run.Discovery, []table.Alternative) {
	t.Helper()
	ctx, folder := t.Context(), run.Folder(t.TempDir())
	d := Discovery{Fitted: runs.Fitted{Run: folder, Keys: table.Cell{ID: "ude"}}, Name: "search", Settings: spec.Discovery{Methods: spec.Methods()}}
	var choice discovery.Choice
	var verdicts []table.Verdict
	for _, fit := range fits {
		verdicts = append(verdicts, table.Verdict{Method: spec.STLSQ, Fits: true}, table.Verdict{Method: spec.Refit, Fits: fit})
	}
	err := json.Unmarshal([]byte(planted), &choice)
	err = errors.Join(err, writeNote(ctx, d.note("choice")(0), choice), work.WriteAny(ctx, folder.Paths().Verdicts.PartOf("ude", 0), verdicts))
	record, concludeErr := d.Conclude(ctx, run.Discovery{})
	rows, readErr := work.ReadAny[table.Alternative](ctx, folder.Paths().Alternatives.PartOf("ude", 0))
	if err := errors.Join(err, concludeErr, readErr); err != nil {
		t.Fatal(err)
	}
	return record, rows
}

func TestADoubtfulLawIsMarked(t *testing.T) {
	record, rows := concluded(t, `{"Refit": {"Text": "x' = -x"}, "Exhausted": true, "Alternatives": [
		{"Equations": "x' = -x", "Cost": 7, "Probability": 0.6},
		{"Equations": "x' = -x^2", "Cost": 7.4, "Probability": 0.4, "Differs": ["x"], "Parting": "x = 12"}]}`, true, false)
	if len(rows) != 2 || rows[0].Rank != 1 || *rows[0].Fits || rows[0].Parting != nil ||
		rows[1].Rank != 2 || rows[1].Fits != nil || *rows[1].Parting != "x = 12" || !slices.Equal(rows[1].Differs, []string{"x"}) {
		t.Errorf("the alternatives are %+v", rows)
	}
	if *record.Fits || *record.Probability != 0.6 || !record.Exhausted || len(record.Caveats) != 3 {
		t.Fatalf("the record is %+v", record)
	}
	for i, want := range []string{"DOES NOT FIT", "do not decide", "budget ran out"} {
		if !strings.Contains(record.Caveats[i], want) {
			t.Errorf("the caveat %q lacks %q", record.Caveats[i], want)
		}
	}
}

func TestASoundLawHasNoCaveat(t *testing.T) {
	const choice = `{"Refit": {"Text": "x' = -x"}, "Alternatives": [{"Equations": "x' = -x", "Probability": 0.95}]}`
	if record, rows := concluded(t, choice, true, true, false); !*record.Fits || !*rows[0].Fits || record.Caveats != nil {
		t.Errorf("the record is %+v", record)
	}
	if record, rows := concluded(t, choice); record.Fits != nil || rows[0].Fits != nil || len(record.Caveats) != 1 {
		t.Errorf("with no verdict, the record is %+v", record)
	}
}

func TestAMissingRefitHasACause(t *testing.T) {
	if record, rows := concluded(t, `{"Sampled": ["e0"], "Exhausted": true}`); !strings.Contains(record.Failure, "budget") || len(rows) > 0 {
		t.Errorf("the record is %+v", record)
	}
}
