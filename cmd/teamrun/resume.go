package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/internal/suggest"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/tools"
)

func resumeCommand() *cobra.Command {
	r := &runner{settings: newSettings()}
	var decisions decisionFlags
	cmd := &cobra.Command{
		Use:   "resume RUN",
		Short: "Go on with a run that was paused, stopped or killed",
		Long: "Go on with a run that was paused, stopped or killed. No finished call is repeated.\n\n" +
			"The run keeps its team, folder, model and limits. A flag changes a setting from here on.",
		Example: "  teamrun resume last\n" +
			"  teamrun resume RUN --approve all\n" +
			"  teamrun resume RUN --allow edit_file\n" +
			"  teamrun resume RUN --deny writer@2.1 --reason \"Leave go.mod alone\"\n" +
			"  teamrun resume RUN --answer \"The blue one\"\n" +
			"  teamrun resume RUN --max-cost 5",
		Args:              oneRun,
		ValidArgsFunction: r.store.completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			return r.store.withRun(cmd.Context(), args[0], func(store memory.Store, runID string) error {
				return r.resume(cmd.Context(), store, runID, &decisions)
			})
		},
	}
	cmd.Flags().StringArrayVar(&decisions.approve, "approve", nil, "allow the waiting call with this `KEY`, or \"all\"; may be repeated")
	cmd.Flags().StringArrayVar(&decisions.allow, "allow", nil, "allow every call of this `TOOL` for the rest of the run; may be repeated")
	cmd.Flags().StringArrayVar(&decisions.deny, "deny", nil, "refuse the waiting call with this `KEY`, or \"all\"; may be repeated")
	cmd.Flags().StringArrayVar(&decisions.answers, "answer", nil, "answer the waiting question with this `TEXT`, or one of several with KEY=TEXT; may be repeated")
	cmd.Flags().StringVar(&decisions.reason, "reason", "", "the `text` that tells the agent why a call was refused")
	r.settings.offer(cmd, slices.Concat(modelFlags, limitFlags)...)
	r.store.offer(cmd)
	r.output.offer(cmd)
	return finishFlags(cmd)
}

func (r *runner) resume(ctx context.Context, store memory.Store, runID string, flags *decisionFlags) error {
	run, err := team.Load(ctx, store, runID)
	if err != nil {
		return err
	}
	decisions, err := flags.match(run.Approvals)
	if err != nil {
		return err
	}
	if run.Status == memory.Done { // which needs no key and starts no server
		display, _ := r.output.display()
		return r.conclude(display, run, nil)
	}
	if err := r.settings.restore(ctx, store, run); err != nil {
		return err
	}
	return r.settings.withTeam(ctx, func(b *blueprint) error {
		guarded := guardedTools(b.Config, run.Approvals)
		for _, tool := range flags.allow {
			if !slices.Contains(guarded, tool) {
				return usagef("--allow takes a tool that needs approval: %w", suggest.Unknown("tool", tool, guarded))
			}
		}
		for approval, decision := range decisions {
			if err := agent.Decide(ctx, store, approval, decision); err != nil {
				return err
			}
		}
		for _, tool := range flags.allow {
			if err := agent.Allow(ctx, store, runID, tool); err != nil {
				return err
			}
		}
		return r.execute(ctx, b, store, team.Request{RunID: runID, Resume: true})
	})
}

// guardedTools returns the names of the tools that a team's own members need approval
// for, and of those that calls wait for, at any depth.
func guardedTools(cfg team.Config, waiting []memory.Approval) []string {
	var names []string
	add := func(list []tools.Tool) {
		for _, tool := range list {
			if tool.Guarded() {
				names = append(names, tool.Name)
			}
		}
	}
	for _, member := range cfg.Members {
		add(member.Tools)
		if member.Review != nil {
			add(member.Review.Tools)
		}
	}
	if cfg.Supervisor != nil {
		add(cfg.Supervisor.Tools)
	}
	_, calls := questionsAndCalls(waiting)
	for _, a := range calls {
		names = append(names, a.Tool)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
