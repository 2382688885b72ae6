package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/examples/teams"
)

func listCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the example teams",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			var rows [][]string
			for _, example := range teams.All() {
				rows = append(rows, []string{example.Name, example.Description})
			}
			return printTable("ll", rows)
		},
	}
}

// completeTeams offers the shell the examples' names. Where none matches, it offers files.
func completeTeams(_ *cobra.Command, args []string, typed string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, example := range teams.All() {
		if len(args) == 0 && strings.HasPrefix(example.Name, typed) {
			names = append(names, cobra.CompletionWithDesc(example.Name, example.Description))
		}
	}
	return names, cobra.ShellCompDirectiveDefault
}
