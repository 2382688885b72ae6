package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/cmd/teamrun/internal/progress"
	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/textenc"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
)

func chatCommand() *cobra.Command {
	r := &runner{settings: newSettings(), chatting: true}
	var session string
	cmd := &cobra.Command{
		Use:   "chat NAME|FILE",
		Short: "Hold a conversation with a team",
		Long: "Hold a conversation with a team. Each line is a message, and Ctrl-D ends the chat.\n\n" +
			"The conversation is stored, and --session goes on with it. Limits count for each message.",
		Example: "  teamrun chat support.yaml\n" +
			"  teamrun chat support.yaml --session ticket-17",
		Args:              oneArgument("an example's name or a team file"),
		ValidArgsFunction: completeTeams,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if r.settings.source, err = findSource(args[0]); err != nil {
				return err
			}
			if !cmd.Flags().Changed("session") {
				session = logid.NewRun()
			}
			if err := checkSession(session); err != nil {
				return err
			}
			if err := r.keepSessionsModel(cmd.Context(), session); err != nil {
				return err
			}
			return r.settings.withTeam(cmd.Context(), func(b *blueprint) error {
				store, err := r.store.create(cmd.Context())
				if err != nil {
					return err
				}
				defer store.Close()
				return r.chat(cmd.Context(), b, store, session)
			})
		},
	}
	cmd.Flags().StringVar(&session, "session", "", "go on with the conversation with this `ID`, or begin it (default: a new one)")
	r.owner.offer(cmd)
	r.settings.offer(cmd, teamFlags...)
	r.store.offer(cmd)
	r.output.offer(cmd)
	return finishFlags(cmd)
}

func checkSession(id string) error {
	if id == lastRun {
		return usagef(`"last" means the newest run to other commands; choose another id for --session`)
	}
	if err := logid.Check("id in --session", id); err != nil {
		return usageError{err}
	}
	return nil
}

// chat takes a turn for each line of the input. A turn that fails or pauses does not end it,
// and the exit code is the last turn's.
func (r *runner) chat(ctx context.Context, b *blueprint, store memory.Store, session string) error {
	display, t, err := r.build(b, store)
	if err != nil {
		return err
	}
	if !r.output.quiet {
		display.Notice(fmt.Sprintf("Session %s: %s on %s. Ctrl-D ends the chat.", session, r.settings.source.title(), b.Model.Info().Name))
	}
	var last error
	for {
		message, err := nextMessage(display)
		if errors.Is(err, io.EOF) {
			return last
		}
		if err != nil {
			return err
		}
		last = r.follow(ctx, display, t, b, store, r.owned(team.Request{RunID: session, Session: true, Task: message}))
		if last != nil && !errors.Is(last, exitFailed) && !errors.Is(last, exitPaused) {
			return last
		}
	}
}

// nextMessage returns the next line that says something.
func nextMessage(display *progress.Display) (string, error) {
	for {
		line, err := display.ReadLine(isTerminal(os.Stdin) && isTerminal(os.Stderr))
		if err != nil {
			return "", err
		}
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", usagef("a message is not UTF-8 text; set the terminal's encoding to UTF-8, or convert the text")
		}
		if message := strings.TrimSpace(strings.TrimPrefix(line, textenc.Mark)); message != "" {
			return message, nil
		}
	}
}
