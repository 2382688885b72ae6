package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/cmd/teamrun/internal/progress"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/internal/secrets"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
)

func runsCommand() *cobra.Command {
	var (
		store  storeFlag
		asJSON bool
		doomed string
	)
	cmd := &cobra.Command{
		Use:   "runs",
		Short: "List the stored runs, newest first, or delete one",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("delete") {
				return deleteRun(cmd.Context(), &store, doomed)
			}
			return listRuns(cmd.Context(), &store, asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a list of the objects that run --json prints")
	cmd.Flags().StringVar(&doomed, "delete", "", "delete this `RUN` for good")
	_ = cmd.RegisterFlagCompletionFunc("delete", store.completeRuns) // the flag exists
	store.offer(cmd)
	return finishFlags(cmd)
}

func deleteRun(ctx context.Context, flag *storeFlag, name string) error {
	return flag.withRun(ctx, name, func(store memory.Store, runID string) error {
		if name != runID && name != lastRun { // a script that deletes job-1 twice must not delete job-10
			return usagef("there is no run %q; to delete %q, give its whole id", name, runID)
		}
		if err := store.Delete(ctx, runID); err != nil {
			return refusal(ctx, runID, err)
		}
		fmt.Fprintln(os.Stderr, "Deleted", plain.Line(runID))
		return nil
	})
}

// listRuns prints the runs that can be read, and then fails if any could not.
func listRuns(ctx context.Context, flag *storeFlag, asJSON bool) error {
	store, err := flag.open(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	ids, err := store.Runs(ctx)
	if err != nil {
		return err
	}
	redactor, err := redact.New(redact.Config{})
	if err != nil {
		return err
	}

	var unread []error
	objects, rows := []runJSON{}, [][]string{{"RUN", "STARTED", "STATUS", "TEAM", "TOKENS", "COST", "TASK"}}
	for _, id := range ids {
		switch run, err := team.Load(ctx, store, id); {
		case errors.Is(err, team.ErrUnknownRun): // a lone agent's, or deleted just now
		case err != nil:
			unread = append(unread, fmt.Errorf("the run %s: %w", id, err))
		case asJSON:
			objects = append(objects, runJSONOf(run))
		default:
			found := secrets.Of(store, id, false)
			if err := found.Sync(ctx); err != nil {
				unread = append(unread, fmt.Errorf("the run %s: %w", id, err))
				continue
			}
			status, task := string(run.Status), redactor.Sharing(&found.Known).String(run.Task)
			if run.Status == memory.Running {
				status = "partial (not ended)"
			}
			rows = append(rows, []string{
				plain.Line(id), run.Started.Local().Format("Jan 02 15:04"), plain.Line(status),
				plain.Line(source{name: cmp.Or(run.Labels[labelTeam], "-")}.title()),
				plain.Number(run.Spend.Total()), progress.Cost(run.Spend), plain.Line(plain.Opening(task, 40)),
			})
		}
	}
	switch {
	case asJSON:
		err = writeJSON(os.Stdout, objects)
	case len(rows) > 1:
		err = printTable("llllrrl", rows)
	case len(unread) == 0:
		fmt.Fprintf(os.Stderr, "There are no runs in %s.\n", flag.name())
	}
	return errors.Join(append(unread, err)...)
}

func printTable(align string, rows [][]string) error {
	_, err := fmt.Println(strings.Join(progress.Table(align, rows), "\n"))
	return err
}
