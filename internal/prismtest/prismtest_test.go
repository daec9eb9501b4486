package prismtest_test

import (
	"os/exec"
	"strings"
	"testing"
)

// These packages of Beam's listen on every interface.
var listeners = []string{"/pkg/beam/runners/prism", "/container/pool"}

func TestNoProgramOrTestLinksAServerOfBeams(t *testing.T) {
	linked, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-test", "condp/...").Output()
	if err != nil || !strings.Contains(string(linked), "/pkg/beam/runners/direct\n") {
		t.Fatalf("go list gave %v:\n%s", err, linked)
	}
	for _, name := range listeners {
		if strings.Contains(string(linked), name+"\n") {
			t.Errorf("%s is linked", name)
		}
	}
}
