package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/cmd/teamrun/internal/progress"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/internal/secrets"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/history"
	"github.com/agentteam/agentteam/team/runs"
)

// taskWidth is how much of its task a run's row shows.
const taskWidth = 40

func runsCommand() *cobra.Command {
	var (
		store  storeFlag
		list   listFlags
		doomed string
	)
	cmd := &cobra.Command{
		Use:   "runs",
		Short: "List the stored runs, newest first, or delete one",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("delete") {
				if slices.ContainsFunc([]string{"scope", "label", "limit", "after"}, cmd.Flags().Changed) {
					return usagef("--delete takes one run, whatever the other flags select; to delete a scope, use: teamrun scope delete")
				}
				return deleteRun(cmd.Context(), &store, doomed)
			}
			if list.json && !cmd.Flags().Changed("limit") {
				list.limit = 0 // a script would not notice that there are more
			}
			return listRuns(cmd.Context(), &store, &list)
		},
	}
	cmd.Flags().Var(&list.scope, "scope", "list only the runs of this scope")
	cmd.Flags().Var(&list.labels, "label", "list only the runs with this label; may be repeated")
	cmd.Flags().IntVar(&list.limit, "limit", memory.DefaultPage, "list this many `runs`, or 0 for all; --json lists all unless it is given")
	cmd.Flags().StringVar(&list.after, "after", "", "go on from this `place`, which the page before gave")
	cmd.Flags().BoolVar(&list.json, "json", false, "print a list of the objects that run --json prints")
	cmd.Flags().StringVar(&doomed, "delete", "", "delete this `RUN` for good")
	_ = cmd.RegisterFlagCompletionFunc("delete", store.completeRuns) // the flag exists
	store.offer(cmd)
	return finishFlags(cmd)
}

// listFlags say which runs to list, and how.
type listFlags struct {
	scope  scopeFlag
	labels labelsFlag
	limit  int
	after  string
	json   bool
}

// find returns the runs that the flags select, as one page of any size.
func (f *listFlags) find(ctx context.Context, store memory.Store) (found memory.RunPage, err error) {
	if f.limit < 0 {
		return found, usagef("--limit is %d; give a positive number, or 0 for all", f.limit)
	}
	q := memory.RunQuery{Scope: string(f.scope), AllScopes: f.scope == "", Labels: f.labels, After: f.after}
	for wanted := cmp.Or(f.limit, math.MaxInt); len(found.IDs) < wanted; q.After = found.Next {
		q.Limit = min(wanted-len(found.IDs), memory.MaxPage)
		page, err := memory.ListRuns(ctx, store, q)
		if errors.Is(err, memory.ErrRunQuery) {
			return found, usageError{err}
		}
		found = memory.RunPage{IDs: append(found.IDs, page.IDs...), Next: page.Next}
		if err != nil || page.Next == "" {
			return found, err
		}
	}
	return found, nil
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
func listRuns(ctx context.Context, flag *storeFlag, list *listFlags) error {
	store, err := flag.open(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	page, err := list.find(ctx, store)
	if err != nil {
		return err
	}
	redactor, err := redact.New(redact.Config{})
	if err != nil {
		return err
	}

	var unread []error
	objects, rows := []runs.Summary{}, [][]string{{"RUN", "STARTED", "STATUS", "SCOPE", "TEAM", "TOKENS", "COST", "TASK"}}
	for _, id := range page.IDs {
		switch run, err := team.Load(ctx, store, id); {
		case errors.Is(err, team.ErrUnknownRun): // a lone agent's, or deleted just now
		case err != nil:
			unread = append(unread, fmt.Errorf("the run %s: %w", id, err))
		case list.json:
			objects = append(objects, runJSONOf(run))
		default:
			row, err := runRow(ctx, store, redactor, run)
			if err != nil {
				unread = append(unread, fmt.Errorf("the run %s: %w", id, err))
				continue
			}
			rows = append(rows, row)
		}
	}
	switch {
	case list.json:
		err = writeJSON(os.Stdout, objects)
	case len(rows) > 1:
		err = printRuns(rows)
	case len(unread) > 0 || page.Next != "":
	case list.scope != "" || len(list.labels) > 0 || list.after != "":
		fmt.Fprintf(os.Stderr, "There are no such runs in %s.\n", flag.name())
	default:
		fmt.Fprintf(os.Stderr, "There are no runs in %s.\n", flag.name())
	}
	if page.Next != "" {
		fmt.Fprintln(os.Stderr, "There are more. For the next page, repeat the command with: --after", page.Next)
	}
	return errors.Join(append(unread, err)...)
}

// runRow describes a run. A session has its newest turn's status and task, and the spend of all its turns.
func runRow(ctx context.Context, store memory.Store, redactor *redact.Redactor, run *team.Result) ([]string, error) {
	found := secrets.Of(store, run.RunID, false)
	if err := found.Sync(ctx); err != nil {
		return nil, err
	}
	spend, err := history.Spend(ctx, store, run)
	if err != nil {
		return nil, err
	}
	status, task := string(run.Status), redactor.Sharing(&found.Known).String(run.Task)
	if run.Status == memory.Running {
		status = "partial (not ended)"
	}
	return []string{
		plain.Line(run.RunID), run.Started.Local().Format("Jan 02 15:04"), plain.Line(status), plain.Line(run.Scope),
		plain.Line(source{name: cmp.Or(run.Labels[labelTeam], "-")}.title()),
		plain.Number(spend.Total()), progress.Cost(spend), plain.Line(plain.Opening(task, taskWidth)),
	}, nil
}

// printRuns leaves out the column of scopes if no run has one.
func printRuns(rows [][]string) error {
	align, at := "lllllrrl", slices.Index(rows[0], "SCOPE")
	if !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[at] != "" }) {
		align = align[:at] + align[at+1:]
		for i := range rows {
			rows[i] = slices.Delete(rows[i], at, at+1)
		}
	}
	return printTable(align, rows)
}
