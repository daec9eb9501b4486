package runners

import (
	"context"
	"flag"
	"fmt"
	"log"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/container/tools"
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/harness"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/harness/init" // makes beam.Init serve --worker
	beamlog "github.com/apache/beam/sdks/v2/go/pkg/beam/log"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/util/grpcx"
)

// Init readies Beam and silences its own log. Call it once, first in main: if a
// runner has started this process as a worker, it does that work and exits.
//
// It leaves log and slog as they were.
func Init() {
	has := func(prefix string) bool {
		return len(os.Args) > 1 && strings.HasPrefix(os.Args[1], "--") &&
			slices.ContainsFunc(os.Args[1:], func(arg string) bool { return strings.HasPrefix(arg, prefix) })
	}
	if has("--worker=") { // by the boot program of Beam's container
		flag.Parse()
	}
	logger, output, flags := slog.Default(), log.Writer(), log.Flags()
	beam.Init()                       // which takes over slog, and through it log
	if has("--provision_endpoint=") { // by prism or a task manager, with no container
		if err := work(os.Args[1:]); err != nil {
			fmt.Fprintln(os.Stderr, "condp worker:", err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	beamlog.SetLogger(silence{})
	slog.SetDefault(logger)
	log.SetOutput(output)
	log.SetFlags(flags)
}

type silence struct{}

func (silence) Log(context.Context, beamlog.Severity, int, string) {}

// work serves a runner until it hangs up.
func work(args []string) error {
	flags := flag.NewFlagSet("worker", flag.ContinueOnError)
	id, provisioner := flags.String("id", "", "the worker's name"), flags.String("provision_endpoint", "", "where to ask for the others")
	if err := flags.Parse(args); err != nil {
		return err
	}
	ctx := grpcx.WriteWorkerID(context.Background(), strings.Trim(*id, "'")) // prism quotes it, as if for a shell
	info, err := tools.ProvisionInfo(ctx, *provisioner)
	if err != nil {
		return err
	}
	return harness.MainWithOptions(ctx, info.GetLoggingEndpoint().GetUrl(), info.GetControlEndpoint().GetUrl(),
		harness.Options{RunnerCapabilities: info.GetRunnerCapabilities(), StatusEndpoint: info.GetStatusEndpoint().GetUrl()})
}
