package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/cmd/teamrun/internal/replay"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
)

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
	cmd.Flags().IntVar(&window, "window", 0, "the window in `tokens` (default: the model's, or "+strconv.Itoa(replay.DefaultWindow)+")")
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
