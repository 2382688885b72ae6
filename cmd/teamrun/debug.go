package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/cmd/teamrun/internal/inspect"
	"github.com/agentteam/agentteam/cmd/teamrun/internal/replay"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/report"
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

func reportCommand() *cobra.Command {
	var (
		flag storeFlag
		path string
	)
	cmd := &cobra.Command{
		Use:               "report RUN",
		Short:             "Write a run as one HTML file that works offline",
		Args:              oneRun,
		ValidArgsFunction: flag.completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			return flag.withRun(cmd.Context(), args[0], func(store memory.Store, runID string) error {
				if path == "" {
					path = strings.ReplaceAll(runID, `\`, "_") + ".html"
				}
				if err := writeReport(cmd.Context(), path, store, runID); err != nil {
					return err
				}
				_, err := fmt.Println(plain.Line(path))
				return err
			})
		},
	}
	cmd.Flags().StringVarP(&path, "output", "o", "", "the `file` to write (default: RUN.html)")
	flag.offer(cmd)
	return finishFlags(cmd)
}

// writeReport writes a file that only its owner can read, since it holds whole transcripts.
func writeReport(ctx context.Context, path string, store memory.Store, runID string) (err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return usagef("%w; name another file with -o", err)
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		if err := file.Chmod(0o600); err != nil { // one that was there already keeps its mode
			return err
		}
	}
	w := bufio.NewWriter(file)
	return errors.Join(report.Write(ctx, w, store, runID), w.Flush())
}

func replayCommand() *cobra.Command {
	var (
		flag   storeFlag
		model  string
		window int
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "replay FILE|RUN...",
		Short: "Compare the strategies on recorded conversations, with no model and no key",
		Example: "  teamrun replay conversation.json\n" +
			"  teamrun replay last --model gpt-4o --window 32000",
		Args: func(cmd *cobra.Command, args []string) error {
			return oneArgument("files of messages, or runs' ids")(cmd, args[:min(len(args), 1)])
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			info, err := replayModel(model, window)
			if err != nil {
				return err
			}
			conversations, err := readConversations(cmd.Context(), &flag, args)
			if err != nil {
				return err
			}
			comparison, err := replay.Compare(cmd.Context(), conversations, replay.Options{Model: info})
			switch {
			case err != nil:
				return err
			case asJSON:
				return writeJSON(os.Stdout, comparison)
			}
			return comparison.Write(os.Stdout)
		},
	}
	cmd.Flags().StringVar(&model, "model", "", "take the window and the prices of the model with this `name`")
	cmd.Flags().IntVar(&window, "window", 0, "the window in `tokens` (default: the model's, or 128000)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	flag.offer(cmd)
	return finishFlags(cmd)
}

func replayModel(name string, window int) (info llm.Info, err error) {
	if name != "" {
		info = llm.Lookup(name)
	}
	switch {
	case window < 0:
		return info, usagef("--window is %d; give a positive value, or leave it out", window)
	case window > 0:
		info.Window, info.Assumed = window, false
	case info.Assumed:
		return info, usagef("the model table has no %q; check the name, or state its window with --window", name)
	}
	return info, nil
}

// readConversations takes each name for a file or, if there is no such file, for a run.
func readConversations(ctx context.Context, flag *storeFlag, names []string) (all []replay.Conversation, err error) {
	for _, name := range names {
		conversation, err := replay.ReadFile(name)
		switch {
		case err == nil:
			all = append(all, conversation)
			continue
		case !errors.Is(err, fs.ErrNotExist) || looksLikeFile(name):
			return nil, usageError{err}
		}
		if err := flag.withRun(ctx, name, func(store memory.Store, runID string) error {
			conversations, err := replay.ReadRun(ctx, store, runID)
			all = append(all, conversations...)
			return err
		}); err != nil {
			return nil, err
		}
	}
	return all, nil
}
