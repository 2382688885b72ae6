package main

import (
	"cmp"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/internal/logid"
	"github.com/agentteam/agentteam/internal/textenc"
	"github.com/agentteam/agentteam/team"
)

// maxTask is more than any model's window holds.
const maxTask = 16 << 20

func runCommand() *cobra.Command {
	r := &runner{settings: newSettings()}
	var task, session string
	var attachments []string
	cmd := &cobra.Command{
		Use:   "run NAME|FILE",
		Short: "Run an example team or a team file",
		Example: "  teamrun run code-review --model offline --dir .\n" +
			"  teamrun run team.yaml --model qwen3 --base-url http://localhost:8080/v1\n" +
			"  teamrun run support.yaml --session ticket-17 --task \"Where is my order?\"\n" +
			"  git diff | teamrun run team.yaml --task - --json",
		Args:              oneArgument("an example's name or a team file (a task goes in --task)"),
		ValidArgsFunction: completeTeams,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if r.settings.source, err = findSource(args[0]); err != nil {
				return err
			}
			if !utf8.ValidString(task) {
				return usagef("--task is not valid UTF-8; set the terminal's encoding to UTF-8, or convert the text")
			}
			if task == "-" {
				if task, err = readTask(os.Stdin); err != nil {
					return err
				}
			}
			if cmd.Flags().Changed("session") {
				if err := checkSession(session); err != nil {
					return err
				}
				if strings.TrimSpace(task) == "" {
					return usagef("--session takes one turn, so give its message as --task; to go on with a turn, use: teamrun resume %s", shellWord(session))
				}
				if err := r.keepSessionsModel(cmd.Context(), session); err != nil {
					return err
				}
			}
			tape := &r.settings.tape
			if r.owner.scope != "" && tape.record+tape.playback != "" {
				return usagef("a recording does not hold what a scope knew, so --record and --playback do not go with --scope")
			}
			if err := tape.open(cmd); err != nil {
				return err
			}
			if tape.session {
				session = logid.NewRun()
			}
			attached, err := readAttachments(attachments)
			if err != nil {
				return err
			}
			return r.settings.withTeam(cmd.Context(), func(b *blueprint) error {
				task = cmp.Or(strings.TrimSpace(task), tape.nextTask(), b.task)
				if task == "" && b.Objective == "" {
					return usagef("there is nothing to do: give --task, or give the team an objective")
				}
				store, err := r.store.create(cmd.Context())
				if err != nil {
					return err
				}
				defer store.Close()
				err = r.execute(cmd.Context(), b, store, r.owned(team.Request{
					Task: strings.TrimSpace(task + attached.Text), Images: attached.Images, Files: attached.Files,
					RunID: session, Session: session != "",
				}))
				return tape.save(task, err)
			})
		},
	}
	cmd.Flags().StringVar(&task, "task", "", "what to do, as `text`; \"-\" reads it from stdin")
	cmd.Flags().StringVar(&session, "session", "", "take the next turn of the conversation with this `ID`, or begin it")
	cmd.Flags().StringArrayVar(&attachments, "attach", nil, "a PDF, picture or text `file` that goes with the task; may be repeated")
	r.owner.offer(cmd)
	r.settings.offer(cmd, teamFlags...)
	r.settings.tape.offer(cmd)
	r.store.offer(cmd)
	r.output.offer(cmd)
	return finishFlags(cmd)
}

func readTask(in io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(in, maxTask+1))
	if err != nil {
		return "", err
	}
	task, err := textenc.Default.Of(data).Decode(data)
	task = strings.TrimPrefix(task, textenc.Mark)
	switch {
	case len(data) > maxTask:
		return "", usagef("the task on stdin is over %d MiB; put the text in a file under --dir, where the team can read it in pages", maxTask>>20)
	case err != nil:
		return "", usagef("the task on stdin: %w; convert it first, as with: iconv -f WINDOWS-1252 -t UTF-8", err)
	case strings.ContainsRune(task, 0):
		return "", usagef("the task on stdin is not UTF-8 text; if it is UTF-16 with no byte-order mark, or UTF-32, convert it with iconv first")
	case strings.TrimSpace(task) == "":
		return "", usagef("--task - reads the task from stdin, which was empty; pipe the text in, or give it as --task TEXT")
	}
	return task, nil
}
