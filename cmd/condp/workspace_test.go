package main

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A workspace is a folder in which a test runs condp.
type workspace struct {
	*testing.T
	folder string
}

func (w workspace) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w workspace) read(name string) string {
	w.Helper()
	content, err := os.ReadFile(filepath.Join(w.folder, name))
	w.must(err)
	return string(content)
}

func (w workspace) write(name, content string) {
	w.Helper()
	w.must(os.WriteFile(filepath.Join(w.folder, name), []byte(content), 0o600))
}

// glob returns the names that match a pattern, of which there must be some.
func (w workspace) glob(pattern string) []string {
	w.Helper()
	names, err := fs.Glob(os.DirFS(w.folder), pattern)
	if err != nil || len(names) == 0 {
		w.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return names
}

var argument = regexp.MustCompile(`'[^']*'|\S+`)

// try runs condp with arguments that spaces separate, unless they are in single quotes.
func (w workspace) try(arguments string) (stdout, stderr string, code int) {
	var out, errs bytes.Buffer
	words := argument.FindAllString(arguments, -1)
	for i, word := range words {
		words[i] = strings.Trim(word, "'")
	}
	cmd := exec.CommandContext(w.Context(), "condp", words...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = w.folder, &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil {
		w.Fatal(err)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

// condp is like try, for a command that must succeed.
func (w workspace) condp(arguments string) string {
	w.Helper()
	stdout, stderr, code := w.try(arguments)
	if code != 0 {
		w.Fatalf("condp %s: exit code %d\n%s", arguments, code, stderr)
	}
	return stdout
}

func (w workspace) wantIn(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Errorf("there is no %q in:\n%.2000s", part, text)
		}
	}
}
