package main

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/team"
)

// maxTask is more than any model's window holds.
const maxTask = 16 << 20

func runCommand() *cobra.Command {
	r := &runner{settings: newSettings()}
	var task string
	var attachments []string
	cmd := &cobra.Command{
		Use:   "run NAME|FILE",
		Short: "Run an example team or a team file",
		Example: "  teamrun run code-review --model offline --dir .\n" +
			"  teamrun run team.yaml --model qwen3 --base-url http://localhost:8080/v1\n" +
			"  git diff | teamrun run team.yaml --task - --json",
		Args:              oneArgument("an example's name or a team file (a task goes in --task)"),
		ValidArgsFunction: completeTeams,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if r.settings.source, err = findSource(args[0]); err != nil {
				return err
			}
			if task == "-" {
				if task, err = readTask(os.Stdin); err != nil {
					return err
				}
			}
			attached, err := readAttachments(attachments)
			if err != nil {
				return err
			}
			return r.settings.withTeam(cmd.Context(), func(b *blueprint) error {
				if task = cmp.Or(strings.TrimSpace(task), b.task); task == "" && b.Objective == "" {
					return usagef("there is nothing to do: give --task, or give the team an objective")
				}
				store, err := r.store.create(cmd.Context())
				if err != nil {
					return err
				}
				defer store.Close()
				return r.execute(cmd.Context(), b, store, team.Request{
					Task: strings.TrimSpace(task + attached.Text), Images: attached.Images, Files: attached.Files, Labels: r.settings.labels(),
				})
			})
		},
	}
	cmd.Flags().StringVar(&task, "task", "", "what to do, as `text`; \"-\" reads it from stdin")
	cmd.Flags().StringArrayVar(&attachments, "attach", nil, "a PDF, picture or text `file` that goes with the task; may be repeated")
	r.settings.offer(cmd, slices.Concat([]string{"dir", "trust"}, modelFlags, []string{"strategy", "policy"}, limitFlags)...)
	r.store.offer(cmd)
	r.output.offer(cmd)
	return finishFlags(cmd)
}

func readTask(in io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(in, maxTask+1))
	task := strings.TrimPrefix(string(data), "\uFEFF")
	switch {
	case err != nil:
		return "", err
	case len(data) > maxTask:
		return "", usagef("the task on stdin is over %d MiB; put the text in a file under --dir, where the team can read it in pages", maxTask>>20)
	case strings.ContainsRune(task, 0):
		return "", usagef("the task on stdin is not UTF-8 text; convert it first")
	case strings.TrimSpace(task) == "":
		return "", usagef("--task - reads the task from stdin, which was empty; pipe the text in, or give it as --task TEXT")
	}
	return task, nil
}
