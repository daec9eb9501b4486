package pipelines

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"condp/internal/runs"
	"condp/pipelines/internal/driver"
	"condp/pipelines/internal/report"
	"condp/schemas/input"
	"condp/schemas/run"
	"condp/schemas/spec"
	"condp/schemas/table"
)

func TestRivalsShowWhereTheyDiffer(t *testing.T) {
	f := Findings{Methods: []Finding{{Method: spec.Refit, Fit: 1, Checked: 1}}, Fits: true, Probability: new(0.6), Undecided: true, Alternatives: []table.Alternative{
		{Equations: "x' = y\ny' = -x", Probability: 0.6},
		{Equations: "x' = y\ny' = -k*sin(x)\nshared k = 1.23456", Probability: 0.3, Differs: []string{"y"}, Parting: new("x = 12")},
		{Equations: "x' = tanh(y)\ny' = -x", Probability: 0.08, Differs: []string{"x"}},
		{Equations: "x' = 1\ny' = -x", Probability: 0.02, Differs: []string{"x"}},
	}}
	want := []report.Listing{
		{Caption: "A rival has the probability 0.3. A recording near x = 12 would tell the two apart.", Equations: []string{"y' = -1.235*sin(x)"}},
		{Caption: "A rival has the probability 0.08. No state was found at which the two clearly differ.", Equations: []string{"x' = tanh(y)"}},
	}
	if a := f.account(run.Discovery{}); !reflect.DeepEqual(a.Rivals, want) || !strings.Contains(a.Doubt, "do not decide") {
		t.Errorf("the account is %+v", a)
	}
}

func TestTheVerdictIsTheRefits(t *testing.T) {
	const law, environments = "x' = -x\n", 4
	for _, c := range []struct {
		fit  map[string]int // environments, by the methods that were judged
		want string
	}{
		{map[string]int{spec.Refit: 3, spec.STLSQ: 0}, "The recommended law fits in 3 of 4 environments."},
		{map[string]int{spec.Refit: 1, spec.STLSQ: 3}, "THIS LAW DOES NOT FIT: it fits only in 1 of 4 environments. The equations of stlsq do."},
		{map[string]int{spec.Refit: 0, spec.STLSQ: 2}, "NO EQUATION FITS. This law"},
		{nil, "The recommended law was not judged"},
	} {
		r := &driver.Run{Run: runs.Run{Folder: run.Folder(t.TempDir())}}
		r.Manifest.Discoveries = []run.Discovery{{Cell: "ude", Done: true, Equations: law}}
		var rows []table.Verdict
		for method, fit := range c.fit {
			for env := range environments {
				rows = append(rows, table.Verdict{Method: method, Env: fmt.Sprint(env), Equations: law, Fits: env < fit, Sampled: true})
			}
		}
		err := table.Write(t.Context(), r.Folder.Paths().Verdicts.PartOf("ude", 0), rows)
		f, readErr := findingsOf(t.Context(), r, "ude")
		if err := errors.Join(err, readErr); err != nil {
			t.Fatal(err)
		}
		if f.Fits != (c.fit[spec.Refit] == 3) || !strings.HasPrefix(f.Account.Verdict[0], c.want) {
			t.Errorf("with %v, Fits is %v and the verdict %q", c.fit, f.Fits, f.Account.Verdict)
		}
	}
}

// A flag that the printed command lacked would have the data read in another way.
func TestEachPartOfAMappingHasItsFlag(t *testing.T) {
	found := []string{"Keys", "Wells", "Levels", "Units", "Settled", "Resolved", "Calendar", "Pooled"} // by the reader or the fit, and not given
	for field := range reflect.TypeFor[input.Mapping]().Fields() {
		if slices.Contains(found, field.Name) {
			continue
		}
		var m input.Mapping
		fill(reflect.ValueOf(&m).Elem().FieldByIndex(field.Index))
		if flagsOf(m) == nil {
			t.Errorf("flagsOf leaves out %s", field.Name)
		}
	}
}

func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{"a": "b"}))
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Array:
		fill(v.Index(0))
	default:
		_, _ = fmt.Sscan("1", v.Addr().Interface()) // What cannot be read stays zero, and fails the test.
	}
}
