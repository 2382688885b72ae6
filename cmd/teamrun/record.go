package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/cmd/teamrun/internal/record"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/internal/recording"
	"github.com/agentteam/agentteam/memory"
)

func recordCommand() *cobra.Command {
	var (
		flag storeFlag
		path string
	)
	cmd := &cobra.Command{
		Use:   "record RUN",
		Short: "Write a stored run as a recording, which plays back with no model",
		Example: "  teamrun record last -o testdata/refund.yaml\n" +
			"  teamrun run team.yaml --playback testdata/refund.yaml --recorded-tools",
		Args:              oneRun,
		ValidArgsFunction: flag.completeRuns,
		RunE: func(cmd *cobra.Command, args []string) error {
			return flag.withRun(cmd.Context(), args[0], func(store memory.Store, runID string) error {
				path = cmp.Or(path, strings.ReplaceAll(runID, `\`, "_")+".recording.yaml")
				if err := checkRecordingPath(path); err != nil {
					return err
				}
				made, err := record.Of(cmd.Context(), store, runID)
				if err != nil {
					return err
				}
				if err := made.Save(path); err != nil {
					return err
				}
				_, err = fmt.Println(plain.Line(path))
				return err
			})
		},
	}
	cmd.Flags().StringVarP(&path, "output", "o", "", "the `file` to write (default: RUN.recording.yaml)")
	flag.offer(cmd)
	return finishFlags(cmd)
}

// checkRecordingPath refuses, before anything is paid for, a place where a recording could not be
// saved, or would replace something else: the team's own file is only a slip away.
func checkRecordingPath(path string) error {
	if isOtherFile(path) {
		return usagef("%s exists and is not a recording; name another file", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return usagef("%w; name another file for the recording", err)
	}
	probe, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return usagef("%w; name another file for the recording", err)
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

func isOtherFile(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return err == nil
	}
	_, err = recording.Load(path)
	return info.Size() > 0 && errors.Is(err, recording.ErrOther)
}
