package prismtest_test

import (
	"os/exec"
	"strings"
	"testing"
)

// These packages of Beam's listen on every interface.
var listeners = []string{"/pkg/beam/runners/prism", "/container/pool"}

// Beam's ptest links prism, so only the tests of the transforms may import it. They choose the direct runner.
func TestNoProgramOrTestLinksAServerOfBeams(t *testing.T) {
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-test", "-f", "{{.ImportPath}} {{join .Deps \" \"}} ", "condp/...").Output()
	if err != nil || !strings.Contains(string(listing), "/pkg/beam/runners/direct ") {
		t.Fatalf("go list gave %v:\n%s", err, listing)
	}
	for line := range strings.Lines(string(listing)) {
		user, linked, _ := strings.Cut(line, " ")
		for _, name := range listeners {
			if strings.Contains(linked, name+" ") && user != "condp/transforms.test" && user != "condp/transforms_test" {
				t.Errorf("%s links %s", user, name)
			}
		}
	}
}
