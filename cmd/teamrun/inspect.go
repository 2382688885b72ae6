package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/cmd/teamrun/internal/inspect"
	"github.com/agentteam/agentteam/memory"
)

func inspectCommand() *cobra.Command {
	var (
		flag    storeFlag
		options inspect.Options
		asJSON  bool
	)
	cmd := &cobra.Command{
		Use:   "inspect RUN",
		Short: "Show a run's agents, one agent's context, or the exact request of a step",
		Example: "  teamrun inspect last\n" +
			"  teamrun inspect RUN --agent reader\n" +
			"  teamrun inspect RUN --agent reader --step 12",
		Args:              oneRun,
		ValidArgsFunction: flag.completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			return flag.withRun(cmd.Context(), args[0], func(store memory.Store, runID string) error {
				view, err := inspect.Read(cmd.Context(), store, runID, options)
				switch {
				case err != nil && options != inspect.Options{} && !errors.Is(err, memory.ErrFormat):
					return usageError{err} // the run has no such agent or step
				case err != nil:
					return err
				case asJSON:
					return writeJSON(os.Stdout, view)
				}
				_, err = fmt.Print(view)
				return err
			})
		},
	}
	cmd.Flags().StringVar(&options.Agent, "agent", "", "show the ledger, facts and episodes of the agent at this `path`")
	cmd.Flags().IntVar(&options.Step, "step", 0, "show the request of the step with this `number`, from 1")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	flag.offer(cmd)
	return finishFlags(cmd)
}
