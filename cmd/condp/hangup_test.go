//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
)

func TestAHangUpInterruptsUnlessItIsIgnored(t *testing.T) {
	// A child would otherwise inherit the nohup of the tests themselves.
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, syscall.SIGHUP)
	defer signal.Stop(caught)

	for line, want := range map[string]int{
		"exec condp run lv --out run --set model.effort=100":               exitInterrupted,
		"trap '' HUP; exec condp run lv --out run --set model.effort=0.01": 0,
	} {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
		cmd.Dir = t.TempDir()
		pipe, err := cmd.StderrPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			t.Fatal(err)
		}
		progress := bufio.NewReader(pipe)
		if _, err := progress.ReadString('\n'); err != nil {
			t.Fatal(err)
		}
		if err := cmd.Process.Signal(syscall.SIGHUP); err != nil {
			t.Fatal(err)
		}
		said, _ := io.ReadAll(progress)
		err = cmd.Wait()
		if cmd.ProcessState.ExitCode() != want || strings.Contains(string(said), "interrupted") != (want != 0) {
			t.Errorf("%s gave %v:\n%s", line, err, said)
		}
	}
}
