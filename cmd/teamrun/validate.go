package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/policy"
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
			if s.source.file == nil {
				return s.withTeam(cmd.Context(), printBudgets)
			}
			needs := s.source.file.Needs()
			if s.source, err = withoutServers(s.source); err != nil {
				return err
			}
			if err := s.withTeam(cmd.Context(), printBudgets); err != nil {
				return err
			}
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

// withoutServers returns a checked file that can be built without starting an MCP
// server. It has no tools either, on which no budget depends.
func withoutServers(src source) (source, error) {
	if len(src.file.Needs()) == 0 {
		return src, nil
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), src.text)
	var doc map[string]any
	if err = cmp.Or(err, yaml.Unmarshal([]byte(strings.ReplaceAll(text, "\r\n", "\n")), &doc)); err != nil {
		return src, usageError{err}
	}
	if _, has := doc["mcp_servers"]; !has {
		return src, nil
	}
	delete(doc, "mcp_servers")
	dropTools(doc)
	data, err := json.Marshal(doc)
	if err != nil {
		return src, usageError{err}
	}
	return parseTeamFile(src.name, string(data))
}

func dropTools(node any) {
	switch node := node.(type) {
	case []any:
		for _, member := range node {
			dropTools(member)
		}
	case map[string]any:
		delete(node, "tools")
		delete(node, "auto_approve")
		for _, key := range []string{"members", "supervisor", "review", "team"} {
			dropTools(node[key])
		}
	}
}

func printBudgets(b *blueprint) error {
	if _, err := team.New(b.Config); err != nil {
		return usageError{err}
	}
	members := slices.Clip(b.Members)
	if b.Supervisor != nil {
		members = append(members, *b.Supervisor)
	}
	rows := [][]string{{"MEMBER", "MODEL", "STRATEGY", "WINDOW", "OUTPUT", "USABLE", "HISTORY", "TOOL RESULT"}}
	assumed := false
	for _, m := range members {
		if m.Team != nil { // its members were checked, but a built team does not show them
			rows = append(rows, []string{plain.Line(m.Role), "(a team)"})
			continue
		}
		info := cmp.Or(m.Model, b.Model).Info()
		budget, err := policy.Config{
			OutputReserve:    cmp.Or(m.Context.OutputReserve, b.Context.OutputReserve),
			Segments:         cmp.Or(m.Context.Segments, b.Context.Segments),
			ToolResultTokens: cmp.Or(m.Context.ToolResultTokens, b.Context.ToolResultTokens),
		}.Budget(info)
		if err != nil {
			return usagef("%s: %w", m.Role, err)
		}
		window := plain.Number(budget.Window)
		if info.Assumed {
			window, assumed = "*"+window, true
		}
		rows = append(rows, []string{
			plain.Line(cmp.Or(m.Role, "supervisor")), plain.Line(info.Name), plain.Line(cmp.Or(m.Context.Strategy, b.Context.Strategy, policy.Smart)), window,
			plain.Number(budget.OutputReserve), plain.Number(budget.Usable), plain.Number(budget.Segments.History), plain.Number(budget.ToolResult),
		})
	}
	err := printTable("lllrrrrr", rows)
	if assumed {
		fmt.Fprintln(os.Stderr, "* assumed: the model table has no such model. Its server may tell its window, or state it with --window.")
	}
	return err
}
