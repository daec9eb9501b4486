package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"condp/internal/partfile"
	"condp/internal/prismtest"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"condp": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			portable := prismtest.OrDirect()
			env.Setenv("PRISM_OR_DIRECT", portable.Runner)
			env.Setenv("ENDPOINT", portable.Endpoint)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":    exits,
			"await":    await,
			"columns":  columns,
			"json":     oneObject,
			"unescape": unescape,
		},
	})
}

// exits CODE ARGS... runs condp, and requires that exit code and a short message.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	var exit *exec.ExitError
	if err := ts.Exec("condp", args[1:]...); !errors.As(err, &exit) || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
	_, message, ok := strings.Cut(ts.ReadFile("stderr"), "condp: ")
	if !ok || strings.Count(message, "\n") > 8 || strings.Contains(message, "goroutine") {
		ts.Fatalf("the message is missing, or too long")
	}
}

// await PATH waits for a command in the background to write a file.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for range 100_000 { // bounded only so that a command that has died cannot hang the test
		if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
			return
		}
		time.Sleep(time.Millisecond)
	}
	ts.Fatalf("%s was never written", args[0])
}

// columns PART prints the names of a Parquet file's columns.
func columns(ts *testscript.TestScript, _ bool, args []string) {
	file, err := partfile.Open(context.Background(), ts.MkAbs(args[0]))
	ts.Check(err)
	var names []string
	for _, field := range file.Schema().Fields() {
		names = append(names, field.Name())
	}
	_, err = fmt.Fprintln(ts.Stdout(), strings.Join(names, " "))
	ts.Check(err)
}

// unescape FILE turns each \e and \n in a file into the control character.
func unescape(ts *testscript.TestScript, _ bool, args []string) {
	text := strings.NewReplacer(`\e`, "\x1b", `\n`, "\n").Replace(ts.ReadFile(args[0]))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
}
