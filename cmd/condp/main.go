// Condp learns how a system moves from sparse recordings made in several
// environments, and forecasts new ones. Run "condp help" for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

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

func execute() int {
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
			err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
			started = err == nil
			return err
		},
	}
	root.SetVersionTemplate("{{.Version}}\n")
	cobra.EnableCommandSorting = false
	root.AddCommand(runCommand(), specCommand(), simulateCommand(), inspectCommand(), fitCommand(), adaptCommand(), forecastCommand(), validateCommand(), scoreCommand(), discoverCommand(), reportCommand(), versionCommand())
	addCompletions(root)

	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil && errors.Is(err, runners.ErrLeftRunning):
		return fail(exitInterrupted, "interrupted\n"+err.Error())
	case ctx.Err() != nil:
		return fail(exitInterrupted, "interrupted\nThe same command again finishes the work.")
	case !started:
		return fail(exitBadInput, fmt.Sprintf("%s\nSee '%s --help'.", strings.TrimSpace(err.Error()), cmd.CommandPath()))
	case fault.IsInput(err):
		return fail(exitBadInput, err.Error())
	case errors.As(err, new(incomplete)):
		return fail(exitIncomplete, err.Error())
	}
	return fail(exitFailed, err.Error())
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

// fail prints a message, cut to what a user will read, and returns code.
func fail(code int, message string) int {
	const maxLines = 8
	lines := strings.Split(message, "\n")
	tell("condp: " + strings.Join(lines[:min(len(lines), maxLines)], "\n"))
	return code
}
