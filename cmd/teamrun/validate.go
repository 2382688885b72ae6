package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/team"
)

func validateCommand() *cobra.Command {
	s := newSettings()
	s.dry, s.trust = true, true // nothing that needs consent is started, read or sent
	cmd := &cobra.Command{
		Use:               "validate FILE|NAME",
		Short:             "Check a team and print each member's budget, with no key and nothing started",
		Args:              oneArgument("a team file or an example's name"),
		ValidArgsFunction: completeTeams,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if s.source, err = findSource(args[0]); err != nil {
				return err
			}
			if err := s.withTeam(cmd.Context(), printBudgets); err != nil || s.source.file == nil {
				return err
			}
			needs := s.source.file.Needs()
			if len(needs) > 0 {
				fmt.Println("\nTo run it takes --trust, because it asks to:")
			}
			for _, need := range needs {
				fmt.Println("  -", need)
			}
			return nil
		},
	}
	s.offer(cmd, "dir", "model", "window", "strategy", "policy")
	return finishFlags(cmd)
}

func printBudgets(b *blueprint) error {
	t, err := team.New(b.Config)
	if err != nil {
		return usageError{err}
	}
	if err := t.Fits(b.task); err != nil {
		return usageError{err}
	}
	budgets, err := t.Budgets()
	if err != nil {
		return usageError{err}
	}
	rows := [][]string{{"MEMBER", "MODEL", "STRATEGY", "WINDOW", "OUTPUT", "USABLE", "HISTORY", "TOOL RESULT"}}
	assumed := false
	for _, m := range budgets {
		window := plain.Number(m.Window)
		if m.Model.Assumed {
			window, assumed = "*"+window, true
		}
		rows = append(rows, []string{
			plain.Line(m.Role), plain.Line(m.Model.Name), m.Strategy, window,
			plain.Number(m.OutputReserve), plain.Number(m.Usable), plain.Number(m.Segments.History), plain.Number(m.ToolResult),
		})
	}
	err = printTable("lllrrrrr", rows)
	if assumed {
		fmt.Fprintln(os.Stderr, "* assumed: the model table has no such model. Its server may tell its window, or state it with --window.")
	}
	return err
}
