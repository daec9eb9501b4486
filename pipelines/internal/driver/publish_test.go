package driver

import (
	"strings"
	"testing"

	"condp/internal/language"
	"condp/internal/runs"
	"condp/schemas/run"
)

func TestCaveatsStayComments(t *testing.T) {
	r := Run{Run: runs.Run{Folder: "run"}}
	files := r.publications(run.Discovery{Cell: "ude", Equations: "x' = -x\n", Caveats: []string{"one\ny' = 1\r\\input{z}"}})
	if system, err := language.Parse(files["run/equations.txt"]); err != nil || len(system.Rates) != 1 {
		t.Errorf("%v in:\n%s", err, files["run/equations.txt"])
	}
	if tex := files["run/equations.tex"]; !strings.HasPrefix(tex, "% one y' = 1 \\input{z}\n\\begin{align*}") {
		t.Errorf("the LaTeX is:\n%s", tex)
	}
}

func TestTheFirstReleasesFilesAreOurs(t *testing.T) {
	r, records := Run{Run: runs.Run{Folder: "run"}}, []run.Discovery{{Cell: "ude", Equations: "x' = -x\n"}}
	for path, content := range map[string]string{
		"run/equations.txt": "# Refitted from the cell ude.\nx' = -x\n",
		"run/equations.tex": "\\begin{align*}\n  \\frac{d}{dt} x &= -x\n\\end{align*}\n",
	} {
		if !r.wrote(records, path, content) {
			t.Errorf("%s is taken for the user's", path)
		}
	}
}
