package main

import (
	"encoding/json"
	"math"
	"regexp"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"condp/pipelines"
	"condp/schemas/table"
)

// oneObject is the command json PATTERN..., which requires stdout to be one object, which matches every pattern.
func oneObject(ts *testscript.TestScript, _ bool, patterns []string) {
	stdout := ts.ReadFile("stdout")
	ts.Check(json.Unmarshal([]byte(stdout), new(object)))
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(stdout) {
			ts.Fatalf("nothing matches %s", pattern)
		}
	}
}

func TestWhatIsNotFiniteIsNull(t *testing.T) {
	text, err := json.Marshal(objectOf(outcomeFigures(pipelines.Outcome{
		Parameters: []table.Estimate{{Lower: new(math.Inf(-1)), Upper: new(2.5)}},
		Findings:   &pipelines.Findings{ModelError: math.NaN()},
	})))
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"lower":null`, `"upper":2.5`, `"model_error":null`, `"methods":[]`} {
		workspace{T: t}.wantIn(string(text), want)
	}
}
