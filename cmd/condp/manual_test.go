package main

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// elsewhere holds the manual's commands that .ci/run runs itself.
var elsewhere = map[string]bool{"go install ./cmd/condp": true, "go test ./...": true}

var (
	shellComment = regexp.MustCompile(` +#.*`)
	number       = regexp.MustCompile(`\d+(\.\d+)?(e[+-]\d+)?`)
)

// wording leaves out a text's spacing, and its numbers, which vary with the CPU.
func wording(text string) string {
	return strings.Join(strings.Fields(number.ReplaceAllString(text, "0")), " ")
}

// follow runs the commands in a page's sh blocks. A text block is an excerpt of what the last block printed.
func (w workspace) follow(page string) {
	printed, commands := "", 0
	for _, block := range fence.FindAllStringSubmatch(repository(w.T).read(page), -1) {
		lines := strings.Split(strings.ReplaceAll(strings.TrimSpace(block[2]), "\\\n", ""), "\n")
		switch block[1] {
		case "sh":
			printed = ""
			for _, line := range lines {
				line = shellComment.ReplaceAllString(line, "")
				if !elsewhere[line] {
					printed += w.typed(line)
					commands++
				}
			}
		case "text":
			for _, line := range lines {
				if line != "…" && !strings.Contains(wording(printed), wording(line)) {
					w.Errorf("%s shows %q, but the command printed:\n%s", page, line, printed)
				}
			}
		}
	}
	if commands == 0 {
		w.Errorf("%s has no command", page)
	}
}

// typed runs a line of the manual.
func (w workspace) typed(line string) string {
	arguments, ok := strings.CutPrefix(strings.TrimPrefix(line, "go run ./cmd/"), "condp ")
	if !ok {
		w.Fatalf("this test cannot run %q", line)
	}
	if strings.HasPrefix(arguments, "run ") {
		arguments += " --set model.effort=0.05" // a preset's accuracy is not at stake here
	}
	return w.condp(arguments)
}

// wantCoefficient requires the number in front of a term of an equation to be near its true value.
func (w workspace) wantCoefficient(equations, pattern string, truth float64) {
	w.Helper()
	match := regexp.MustCompile("(?m)^" + pattern + "$").FindStringSubmatch(equations)
	if match == nil {
		w.Fatalf("nothing matches %s in:\n%s", pattern, equations)
	}
	if found, err := strconv.ParseFloat(match[1], 64); err != nil || math.Abs(found/truth-1) > 0.05 {
		w.Errorf("found %s, where the truth is %v", match[0], truth)
	}
}

func TestManual(t *testing.T) {
	t.Parallel()
	w := withExamples(t)

	w.follow("docs/tutorial.md")
	equations := w.read("runs/ponds/equations.txt")
	w.wantCoefficient(equations, `algae' = k\d\*algae - ([\d.]+)\*algae\*fleas`, 0.2)
	w.wantCoefficient(equations, `fleas' = -k\d\*fleas \+ ([\d.]+)\*algae\*fleas`, 0.05)

	w.follow("README.md") // which finds the tutorial's work done
	w.wantIn(w.read("runs/lv/report.html"), "<svg")
}

func TestTheFleetGuide(t *testing.T) {
	t.Parallel()
	w := withExamples(t)
	w.follow("docs/fleet.md")
	w.wantIn(w.read("runs/pumps-2/report.html"), "1 needs a look: 1 stale") // as the forecast has followed the shift
	w.wantIn(w.read("runs/pumps-1/report.html"), "need a look", "north/p3", "2026-04-02", "west/p1")
}

// withExamples returns a new workspace that has a copy of the examples, as a guide's reader does.
func withExamples(t *testing.T) workspace {
	w := workspace{t, t.TempDir()}
	w.must(os.CopyFS(filepath.Join(w.folder, "examples"), os.DirFS("../../examples")))
	return w
}

func TestThePopulationGuide(t *testing.T) {
	t.Parallel()
	w := withExamples(t)
	w.follow("docs/populations.md")
	w.wantIn(repository(t).read("docs/populations.md"), w.read("examples/trial/base.txt"), w.read("examples/trial/regimens.csv"))
	w.wantIn(w.read("runs/base/report.html"), "all 60 environments", "share of DV below the limit", "time after the last dose", "effect on CL")
	const fit = "fit examples/trial/events.csv --layout nonmem --covariate WT,SEX --equations "
	printed := w.condp(fit + "examples/trial/weight.txt --out runs/weight")
	w.wantCoefficient(printed, `typical +CL +([\d.]+) .*`, 5)
	w.wantCoefficient(printed, `typical +V +([\d.]+) .*`, 50)
	w.wantCoefficient(printed, `proportional-noise +DV +([\d.]+) .*`, 0.15)
	if !regexp.MustCompile(`(?m)^2 .*\n3 `).MatchString(printed) {
		t.Errorf("the subjects are not in natural order:\n%s", printed)
	}

	// The likelihood of an idle covariate is near a parabola, so its interval ends two standard errors of 0.064 above -0.006.
	w.write("sex.txt", strings.Replace(w.read("examples/trial/base.txt"), "CL*DV", "CL*(1 + male*`SEX=M`)*DV", 1)+"shared male = 0.1\n")
	if idle := w.condp(fit + "sex.txt --out runs/sex"); !regexp.MustCompile(`typical +male .* to 0\.1[23]`).MatchString(idle) {
		t.Errorf("the interval is cut short:\n%s", idle)
	}

	// A model that lacks the absorption must look wrong, as the right one must not.
	w.must(os.WriteFile(filepath.Join(w.folder, "bolus.txt"), []byte("a' = -CL*DV\nDV = a/V\nnoise DV = proportional\nparameter CL = 3 in [0, inf], V = 30 in [0, inf]"), 0o600))
	w.condp(fit + "bolus.txt --set model.objective=simulation --out runs/bolus")
	for run, limits := range map[string][2]int{"weight": {0, 8}, "bolus": {12, 100}} {
		said := regexp.MustCompile(`points, (\d+) are outside`).FindStringSubmatch(w.read("runs/" + run + "/report.html"))
		if outside, err := strconv.Atoi(said[1]); err != nil || outside < limits[0] || outside > limits[1] {
			t.Errorf("the predictive check of %s has %s points outside their bands", run, said[1])
		}
	}
}

func TestGoPageQuotesItsProgram(t *testing.T) {
	w := repository(t)
	program, quotes := w.read("examples/program/main.go")+w.read("examples/pipeline/main.go"), 0
	for _, block := range fence.FindAllStringSubmatch(w.read("docs/go.md"), -1) {
		if block[1] == "go" {
			w.wantIn(program, block[2])
			quotes++
		}
	}
	if quotes == 0 {
		t.Error("docs/go.md has no Go")
	}
}
