package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/cmd/teamrun/internal/check"
	"github.com/agentteam/agentteam/cmd/teamrun/internal/progress"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/teamfile"
)

func checkCommand() *cobra.Command {
	s, asJSON := newSettings(), false
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Make a few small calls to a model, and say what works and what it cost",
		Long: "Try text, parallel tool calls, a compaction, a typed result and a cache hit on a model,\n" +
			"with real calls of about 15,000 tokens in all. Nothing is stored. The exit code is 1 unless all work.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := s.check(); err != nil {
				return err
			}
			model, err := s.openModel(teamfile.ModelSpec{})
			if err != nil {
				return usageError{err}
			}
			return checkModel(cmd.Context(), model, asJSON)
		},
	}
	s.offer(cmd, modelFlags...)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the results as one JSON object")
	return finishFlags(cmd)
}

// A checkReport is what check prints with --json.
type checkReport struct {
	Model   llm.Info       `json:"model"`
	Results []check.Result `json:"results"`
	Calls   int            `json:"calls"`
	Spend   memory.Spend   `json:"spend"`
}

func checkModel(ctx context.Context, model llm.Model, asJSON bool) error {
	checker, err := check.New(ctx, model)
	if err != nil {
		return err
	}
	report := checkReport{Model: checker.Info}
	if !asJSON {
		printModel(checker.Info)
	}
	for result := range checker.Run(ctx) {
		if !asJSON {
			report.printResult(result)
		}
		report.Results = append(report.Results, result)
		report.Calls += result.Calls
		report.Spend = report.Spend.Add(result.Spend)
	}
	if asJSON {
		err = writeJSON(os.Stdout, report)
	} else {
		cost := progress.Cost(report.Spend)
		if report.Spend.Unpriced {
			cost = "price unknown"
		}
		_, err = fmt.Printf("\n%d calls, %s tokens, %s\n", report.Calls, plain.Number(report.Spend.Total()), cost)
	}
	if err == nil && slices.ContainsFunc(report.Results, func(r check.Result) bool { return r.Status != check.Works }) {
		return exitFailed
	}
	return err
}

func printModel(info llm.Info) {
	name := info.Name
	if info.Endpoint != "" {
		name += " at " + info.Endpoint
	}
	fmt.Printf("%s, with a window of %s tokens\n\n", plain.Line(name), plain.Number(info.Window))
}

// printResult prints a trial's line, and those of its warnings that no earlier one had.
func (r *checkReport) printResult(result check.Result) {
	const layout = "%-14s  %-9s  %s\n"
	fmt.Printf(layout, result.Name, result.Status, plain.Line(result.Detail))
	for _, warning := range result.Warnings {
		if !slices.ContainsFunc(r.Results, func(earlier check.Result) bool { return slices.Contains(earlier.Warnings, warning) }) {
			fmt.Printf(layout, "", "warning", plain.Line(warning))
		}
	}
}
