// Condp learns how a system moves from sparse recordings made in several
// environments, and forecasts new ones. Run "condp help" for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/samber/lo"
	"github.com/spf13/cobra"

	"condp/runners"
	"condp/schemas/fault"
)

// The exit codes.
const (
	exitFailed      = 1
	exitBadInput    = 2
	exitIncomplete  = 3
	exitInterrupted = 130
)

// incomplete is the error of a command that wrote its results, with failed forecasts among them.
type incomplete struct{ error }

func main() { os.Exit(execute()) }

// ballast is how many bytes the collector is led to count as live. They are never touched, and so take no memory. On a
// small heap, it would otherwise run after every few megabytes, and take a sixth of a short fit's time.
const ballast = 32 << 20

func execute() int {
	defer runtime.KeepAlive(make([]byte, ballast))
	runners.Init()
	ctx, stop := interruptible()
	defer stop()

	started := false
	root := &cobra.Command{
		Use:           "condp",
		Short:         "Learn dynamics from sparse recordings, and forecast new environments",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := configure(cmd); err != nil {
				return err
			}
			err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
			started = err == nil
			return err
		},
	}
	root.SetVersionTemplate("{{.Version}}\n")
	cobra.EnableCommandSorting = false
	root.AddCommand(runCommand(), specCommand(), simulateCommand(), inspectCommand(), fitCommand(), adaptCommand(), updateCommand(), forecastCommand(), validateCommand(), scoreCommand(), discoverCommand(), exportCommand(), reportCommand(), versionCommand())
	addScheduling(root)
	addCompletions(root)

	cmd, err := root.ExecuteContextC(ctx)
	code, message := ending(ctx, err)
	if err != nil && !started && code != exitInterrupted {
		code, message = exitBadInput, fmt.Sprintf("%s\nSee '%s --help'.", strings.TrimSpace(message), cmd.CommandPath())
		closing.asked = closing.asked || slices.Contains(os.Args, "--json") // which may follow the flag that was refused
	}
	const maxLines = 8 // that a user will read
	message = strings.Join(lo.Slice(strings.Split(message, "\n"), 0, maxLines), "\n")
	if err := closing.write(cmd, code, message); err != nil && code == 0 {
		code, message = exitFailed, err.Error()
	}
	if code != 0 {
		tell("condp: " + message)
	}
	return code
}

// ending returns the exit code and the message for a command's error.
func ending(ctx context.Context, err error) (int, string) {
	switch {
	case err == nil:
		return 0, ""
	case ctx.Err() != nil && errors.Is(err, runners.ErrLeftRunning):
		return exitInterrupted, "interrupted\n" + err.Error()
	case ctx.Err() != nil:
		return exitInterrupted, "interrupted\nThe same command again finishes the work."
	case fault.IsInput(err):
		return exitBadInput, err.Error()
	case errors.As(err, new(incomplete)):
		return exitIncomplete, err.Error()
	}
	return exitFailed, err.Error()
}

// interruptible returns a context that ends at Ctrl-C, SIGTERM or a hang-up.
func interruptible() (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() {
		// A terminal that closes hangs up twice, and ends the reader of a pipe. Neither may cut the tidying short.
		signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)
		stop() // a second Ctrl-C kills at once
	})
	return ctx, stop
}
