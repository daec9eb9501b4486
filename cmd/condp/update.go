package main

import (
	"context"

	"github.com/spf13/cobra"

	"condp/pipelines"
)

func updateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "update RUN DATA... --out RUN2",
		Short:   "Take new rows into each environment's state, and say which need a look",
		Example: "  condp update runs/monday tuesday.csv --out runs/tuesday",
	}
	cmd.Long = cmd.Short + ". RUN2 is a whole run, which knows RUN's environments and any new ones, and keeps no history."
	var rebuild bool
	addOwn := func(*pipelineFlags) {
		cmd.Flags().BoolVar(&rebuild, "rebuild", false, "start the environments of DATA afresh, from those rows alone")
	}
	withBase(cmd, addOwn, func(ctx context.Context, from string, data pipelines.Data, o pipelines.Options) (pipelines.Outcome, error) {
		return pipelines.Update(ctx, from, data, rebuild, o)
	})
	return cmd
}

// addHealth names the environments that need a look.
func (s *sheet) addHealth(h *pipelines.Health) {
	if h == nil {
		return
	}
	s.add("\nTook in %s. %s", counted(int(h.Values), "value"), h.Headline)
	for _, kind := range []struct {
		status string
		envs   pipelines.Tally
	}{{"shifted", h.Shifted}, {"stale", h.Stale}, {"new", h.New}} {
		if kind.envs.Count > 0 {
			s.add("  %s\t%s", kind.status, kind.envs.String())
		}
	}
	if h.Refit {
		s.addParagraph([]string{h.Advice})
	}
}
