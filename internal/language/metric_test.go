package language

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"condp/internal/syntax"
)

var clinic = Scope{Quantities: []string{"conc", "half_life", "T (C)"}, Constants: []string{"half_life"}, Dated: true, Time: func(text string) (start, end float64, err error) {
	if text == "2026-04" {
		return 90, 120, nil
	}
	start, err = strconv.ParseFloat(strings.TrimPrefix(text, "2026-01-"), 64)
	return start, start, err
}}

func TestADateIsATimeAndNoSubtraction(t *testing.T) {
	metrics, err := ParseMetrics([]string{"a = area(conc, 2026-01-05 + 1, 2026-04) / max(half_life, 2)"}, clinic)
	if err != nil {
		t.Fatal(err)
	}
	if m := metrics[0].Measures; len(m) != 2 || m[0].Kind != Area || m[0].From != 6 || m[0].To != 120 || m[1].Kind != At {
		t.Errorf("the measures are %+v", m)
	}
}

func TestArithmeticIsNoDate(t *testing.T) {
	metrics, err := ParseMetrics([]string{"a = 1.5/24 + 0.5-10 + 1000 - 5"}, clinic)
	if err != nil || metrics[0].Expr.Eval(nil) != 985.5625 {
		t.Errorf("the metrics are %+v: %v", metrics, err)
	}
}

func TestMistakesInMetricsHaveTheirPlaces(t *testing.T) {
	for text, want := range map[string]string{
		"max(conc, 0, 1)":                     "column 1: a metric begins with its name",
		"a = max(con, 0, 1)":                  "column 9: there is no con; did you mean conc?",
		"a = aera(conc, 0, 1)":                "column 5: there is no function aera; did you mean area?",
		"a = AUC(conc, 0, 1)":                 "column 5: there is no function AUC; write area(x, from, to)",
		"a = max(conc)":                       "column 5: max is written as in max(conc, from, to)",
		"a = max(conc, 24)":                   "column 9: conc changes with time",
		"a = conc(24)":                        "column 5: conc is no function",
		"a = area(conc, 2, 1)":                "column 19: the second time must be later",
		"a = at(conc, first)":                 "column 14: a time must be a finite number",
		"a = area(conc > 1, 0, 1)":            "column 15: area cannot follow a switch",
		"a = 1 < at(conc, 1) < 2":             "column 21: comparisons cannot be chained",
		"a = time_above(conc, 1, 0, 2":        "column 15: this bracket is never closed",
		"a = max(T (C), 0, 1)":                "column 9: this name needs backticks; write `T (C)`",
		"a = time_above(conc, 2026-04, 0, 1)": "column 22: 2026-04 could be a date or arithmetic",
		"a = at(conc*half_life, 1)":           "column 13: half_life is both the model's and an earlier metric",
		"first = 2":                           "column 1: an earlier metric is called first",
	} {
		if _, err := ParseMetrics([]string{"first = 1", "half_life = 2", text}, clinic); err == nil || !strings.HasPrefix(err.Error(), "line 3, "+want) {
			t.Errorf("%s gives %v, and should give %s", text, err, want)
		}
	}
}

func TestOutputsAreBoundButMakeNothingToFit(t *testing.T) {
	const law = "conc' = -k*conc + g\ng = nn()\n"
	bound, err := bind(law+"output half = log(2)/k\noutput gain = g*half", patients)
	if err != nil || len(bound.Parameters) != 1 || len(bound.Parts) != 1 || !bound.Constant(bound.Outputs[0].Expr) || bound.Constant(bound.Outputs[1].Expr) {
		t.Fatalf("the law is %+v: %v", bound, err)
	}
	for line, want := range map[string]string{
		"output y = 2*q":  "only an output uses q",
		"output y = 2*K":  "there is no K; did you mean k?",
		"output k = 2":    "k is already a parameter",
		"output y = nn()": "a call of nn that nothing would fit",
		"output conc":     "an output is written as in",
	} {
		if _, err := bind(law+line, patients); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, and should give %s", line, err, want)
		}
	}
}

func FuzzMetrics(f *testing.F) {
	for _, seed := range []string{"a = time_above(conc, max(conc, 0, '9')/2, 2026-01-02, 2026-04) > half_life", "a = at(,)", "a = max()", "a", "", "`a` = at(t*nn(), (1))"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		metrics, err := ParseMetrics([]string{text}, clinic)
		if err != nil {
			if !errors.As(err, new(*syntax.Error)) || strings.Count(err.Error(), "\n") > 2 {
				t.Fatalf("the error is %q", err)
			}
			return
		}
		names := []string{"conc", "half_life", "T (C)", "t"}
		for _, m := range append(metrics[0].Measures, Measure{Curve: metrics[0].Expr}) {
			if _, err := Compile(append(m.Curve.Args[:0:0], m.Curve), names); err != nil {
				t.Fatal(err)
			}
			names = append(names, m.Name)
		}
	})
}
