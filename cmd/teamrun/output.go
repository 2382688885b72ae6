package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mattn/go-colorable"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/agentteam/agentteam/cmd/teamrun/internal/progress"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
	"github.com/agentteam/agentteam/team/runs"
)

// outputFlags say how a run is shown.
type outputFlags struct {
	json, quiet bool
	log         string
}

func (o *outputFlags) offer(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.json, "json", false, "print the result as one JSON object")
	choiceVar(cmd.Flags(), &o.log, "log", "progress as plain lines or as json (default: a live table on a terminal)", "plain", "json")
	cmd.Flags().BoolVarP(&o.quiet, "quiet", "q", false, "show no progress, only errors and questions")
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// display returns the display for stderr, and whether a person is there to answer it.
func (o *outputFlags) display() (d *progress.Display, attended bool) {
	cfg := progress.Config{Out: os.Stderr, Answers: os.Stdin, JSON: o.log == "json", Quiet: o.quiet}
	if isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb" {
		cfg.Out, cfg.Color = colorable.NewColorableStderr(), os.Getenv("NO_COLOR") == ""
		if o.log == "" {
			cfg.Size = terminalSize
		}
	}
	return progress.New(cfg), isTerminal(os.Stdin) && isTerminal(os.Stderr) && !cfg.JSON
}

func terminalSize() (width, height int) {
	const usualWidth, usualHeight = 80, 24
	width, height, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil || width == 0 { // a new pseudo-terminal has no size
		return usualWidth, usualHeight
	}
	return width, height
}

// runJSONOf returns what --json prints.
func runJSONOf(run *team.Result) runs.Summary {
	summary := runs.Summarise(run)
	if run.Status == memory.Running {
		summary.Status, summary.Error = memory.Partial, "the run has not ended: it is in progress, or its process died"
	}
	return summary
}

// writeJSON prints what --json asks for.
func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(progress.JSONWriter(w))
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func printTable(align string, rows [][]string) error {
	_, err := fmt.Println(strings.Join(progress.Table(align, rows), "\n"))
	return err
}
