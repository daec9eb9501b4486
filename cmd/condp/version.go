package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"condp/schemas/run"
)

func version() string {
	b := run.ThisBuild()
	return fmt.Sprintf("condp %s %s %s", b.Version, b.Go, b.Platform)
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the versions of condp and Go, and the platform",
		Args:  arguments(cobra.NoArgs),
		RunE: func(*cobra.Command, []string) error {
			return printText(version()+"\n", run.ThisBuild())
		},
	}
}
