package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agentteam/agentteam/agent"
	"github.com/agentteam/agentteam/cmd/teamrun/internal/progress"
	"github.com/agentteam/agentteam/internal/recording"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
)

// tapeFlags have a run recorded or played back.
type tapeFlags struct {
	record, playback string
	options          recording.Options

	recorder *recording.Recorder
	player   *recording.Player
	session  bool     // what is played back is one
	tasks    []string // those that are yet to be played back
	left     int      // of the playback's events, when it was last resumed
}

func (t *tapeFlags) offer(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&t.record, "record", "", "write the run to this `file`, for --playback")
	f.StringVar(&t.playback, "playback", "", "take the models' replies from this `file`, and fail if the run differs from it")
	f.BoolVar(&t.options.Tools, "recorded-tools", false, "with --playback, take the tools' results from the file too, and run no tool")
	f.BoolVar(&t.options.Approvals, "recorded-approvals", false, "with --playback, run what was approved in the recording without asking")
}

func (t *tapeFlags) open(cmd *cobra.Command) error {
	for _, name := range []string{"record", "playback"} {
		// An unset shell variable must not turn a test into a run that costs money.
		if f := cmd.Flags().Lookup(name); f.Changed && strings.TrimSpace(f.Value.String()) == "" {
			return usagef("--%s is empty; give a file, or leave it out", name)
		}
	}
	switch {
	case t.record != "" && t.playback != "":
		return usagef("give --record or --playback, not both")
	case t.record+t.playback != "" && cmd.Flags().Changed("session"):
		return usagef("--record and --playback take whole runs, and --session one turn; write the session with: teamrun record ID, and play that back")
	case t.playback == "" && t.options != (recording.Options{}):
		return usagef("--recorded-tools and --recorded-approvals go with --playback")
	case t.record != "":
		t.recorder = recording.NewRecorder()
		return checkRecordingPath(t.record)
	case t.playback == "":
		return nil
	}
	loaded, err := recording.Load(t.playback)
	if err == nil {
		t.player, err = recording.NewPlayer(loaded, t.options)
	}
	if err != nil {
		return usageError{err}
	}
	t.session, t.tasks = loaded.Session, t.player.Tasks()
	return nil
}

// nextTask returns the next task or message of the run that is played back, if there is one.
func (t *tapeFlags) nextTask() (task string) {
	if len(t.tasks) > 0 {
		task, t.tasks = t.tasks[0], t.tasks[1:]
	}
	return task
}

// playedModel returns the recorded model of a name. It refuses flags that ask for
// another, since the playback would pass and have tested nothing of them.
func (t *tapeFlags) playedModel(name string, flags modelChoice) (llm.Model, error) {
	recorded := t.player.ModelNames()
	at := slices.IndexFunc(recorded, func(r string) bool { return strings.EqualFold(r, name) })
	if at < 0 && flags.Name != "" {
		return nil, fmt.Errorf("the recording has the replies of %s, not of %s; leave out --model, or record the run again", strings.Join(recorded, " and "), name)
	}
	model := t.player.Model(recorded[max(at, 0)]) // the recorded run may have had another by a flag
	if window := model.Info().Window; flags.Window != 0 && flags.Window != window {
		return nil, fmt.Errorf("the recording was made with a window of %d tokens, not %d; leave out --window, or record the run again", window, flags.Window)
	}
	return model, nil
}

// attend keeps a playback from giving up while a person decides.
func (t *tapeFlags) attend(cfg *team.Config) {
	ask := cfg.Approver
	if t.player == nil || ask == nil {
		return
	}
	cfg.Approver = func(ctx context.Context, approval memory.Approval) (agent.Decision, error) {
		ctx, done := t.player.Busy(ctx)
		defer done()
		return ask(ctx, approval)
	}
}

// after returns what the recorded run was asked next, once a playback has got to where it ended for a while.
func (t *tapeFlags) after(run *team.Result) (next team.Request, ok bool) {
	if t.player == nil {
		return next, false
	}
	before := t.left
	t.left = t.player.Left()
	switch {
	case t.left == 0 || t.left == before || run.Status == memory.Paused:
		return next, false
	case len(t.tasks) > 0:
		return team.Request{RunID: run.RunID, Session: true, Task: t.nextTask()}, true
	}
	return team.Request{RunID: run.RunID, Resume: true}, run.Status != memory.Done
}

// save writes the recording, if one was asked for, however the run has ended. It passes on the run's error.
func (t *tapeFlags) save(task string, outcome error) error {
	if t.recorder == nil {
		return outcome
	}
	made, err := t.recorder.Finish(task)
	if err != nil {
		return cmp.Or(outcome, err) // why nothing began says more
	}
	if err := made.Save(t.record); err != nil {
		return fmt.Errorf("%w; to write it from the store: teamrun record last", err)
	}
	return outcome
}

// inReachOfTools reports whether tools that run in dir can come upon the file that is played back.
func (t *tapeFlags) inReachOfTools(dir string) bool {
	path, err := filepath.Abs(t.playback)
	if err != nil || t.options.Tools {
		return false
	}
	within, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(within)
}

// followPlayback goes on as the recorded run did, or else reports how the playback has ended.
func (r *runner) followPlayback(display *progress.Display, run *team.Result, goOn func(team.Request) error) error {
	tape := &r.settings.tape
	if next, ok := tape.after(run); ok {
		return goOn(next)
	}
	if err := r.printAnswers(run); err != nil {
		return fmt.Errorf("writing the answer: %w", err)
	}
	display.Summary(run)
	if difference := tape.player.Err(); difference != nil {
		display.Error("teamrun: " + difference.Error())
		display.Notice("If the change is meant, record the run again. If not, give the flags that the recorded run had.")
		if tape.inReachOfTools(r.settings.dir) {
			display.Notice("The recording is in the folder that the tools work in. If the difference is that they found it, move it out of --dir.")
		}
		if !tape.options.Tools {
			display.Notice("Tools ran for real. --recorded-approvals takes the approvals from the recording, and --recorded-tools the results too.")
		}
		return exitDiffers
	}
	if run.Status == memory.Done {
		return nil
	}
	display.Notice("The run ends as the recorded one did: " + withoutRepeats(run.Error))
	if run.Status == memory.Paused {
		return exitPaused
	}
	return exitFailed
}
