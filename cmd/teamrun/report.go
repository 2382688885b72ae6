package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team/report"
)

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
