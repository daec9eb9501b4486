package runners

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/container/tools"
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/harness"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/util/hooks"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/util/grpcx"
)

// Init readies Beam and silences its logs. Call it once, first in main: if a
// runner has started this process as a worker, it does that work and exits.
func Init() {
	has := func(prefix string) bool {
		return len(os.Args) > 1 && strings.HasPrefix(os.Args[1], "--") &&
			slices.ContainsFunc(os.Args[1:], func(arg string) bool { return strings.HasPrefix(arg, prefix) })
	}
	if has("--worker=") { // by the boot program of Beam's container
		flag.Parse()
	}
	beam.Init()
	if has("--provision_endpoint=") { // by a task manager, with no container
		if err := work(os.Args[1:]); err != nil {
			fmt.Fprintln(os.Stderr, "condp worker:", err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	// A worker in this process would take over the logger, and outlive its job.
	hooks.DisableHook(harness.DefaultRemoteLoggingHook)
	slog.SetDefault(slog.New(slog.DiscardHandler))
}

// work serves a runner until it hangs up.
func work(args []string) error {
	flags := flag.NewFlagSet("worker", flag.ContinueOnError)
	id, provisioner := flags.String("id", "", "the worker's name"), flags.String("provision_endpoint", "", "where to ask for the others")
	if err := flags.Parse(args); err != nil {
		return err
	}
	ctx := grpcx.WriteWorkerID(context.Background(), *id)
	info, err := tools.ProvisionInfo(ctx, *provisioner)
	if err != nil {
		return err
	}
	return harness.MainWithOptions(ctx, info.GetLoggingEndpoint().GetUrl(), info.GetControlEndpoint().GetUrl(),
		harness.Options{RunnerCapabilities: info.GetRunnerCapabilities(), StatusEndpoint: info.GetStatusEndpoint().GetUrl()})
}
