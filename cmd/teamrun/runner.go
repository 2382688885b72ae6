package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/agentteam/agentteam/cmd/teamrun/internal/progress"
	"github.com/agentteam/agentteam/internal/plain"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/team"
)

var errInterrupted = errors.New("the run was interrupted")

// A runner is what run, chat and resume have in common.
type runner struct {
	settings *settings
	store    storeFlag
	output   outputFlags
	owner    ownerFlags
	chatting bool // so that a turn shows little more than its answer
}

// execute takes a request to its end, and reports it.
func (r *runner) execute(ctx context.Context, b *blueprint, store memory.Store, req team.Request) error {
	display, t, err := r.build(b, store)
	if err != nil {
		return err
	}
	return r.follow(ctx, display, t, b, store, req)
}

// build returns the team, and the display that shows its work and asks for its approvals.
func (r *runner) build(b *blueprint, store memory.Store) (*progress.Display, *team.AgentTeam, error) {
	display, attended := r.output.display()
	cfg := b.Config
	cfg.Store, cfg.Logger = store, display.Logger()
	if attended {
		cfg.Approver = display.Ask
	}
	r.settings.tape.attend(&cfg)
	t, err := team.New(cfg)
	if err != nil {
		return nil, nil, usageError{err}
	}
	return display, t, nil
}

func (r *runner) follow(ctx context.Context, display *progress.Display, t *team.AgentTeam, b *blueprint, store memory.Store, req team.Request) error {
	running, stop := interruptible(ctx, display)
	defer stop()
	defer display.Stop()
	started := false
	for event, err := range t.DoStream(running, req) {
		switch event.Kind {
		case team.RunStarted:
			started = true
			if err := r.begin(ctx, display, b, store, event.RunID, req); err != nil {
				return err
			}
		case team.RunFinished:
			if !started {
				return refusal(running, event.RunID, err)
			}
			if err != nil && running.Err() != nil {
				err = errInterrupted
			}
			display.Stop()
			if r.settings.tape.player != nil && running.Err() == nil {
				return r.followPlayback(display, event.Run, func(next team.Request) error { return r.follow(ctx, display, t, b, store, next) })
			}
			if req.Session && event.Run.Status == memory.Paused && !strings.HasSuffix(event.Run.Task, req.Task) {
				display.Notice("The turn before this message is paused. The message is saved, and is answered after it.")
			}
			return r.conclude(display, event.Run, err)
		default:
			display.Event(event.Event)
		}
	}
	return context.Cause(running)
}

// begin is called once the run is stored, and is this process's to work on.
func (r *runner) begin(ctx context.Context, display *progress.Display, b *blueprint, store memory.Store, runID string, req team.Request) error {
	if req.Resume || req.Session {
		if err := r.settings.amend(ctx, store, runID); err != nil {
			return err
		}
	}
	run, err := team.Load(ctx, store, runID)
	if err != nil {
		return err
	}
	verb := "Run"
	switch {
	case run.Turn > 0:
		verb = fmt.Sprintf("Turn %d of", run.Turn)
	case req.Resume:
		verb = "Resuming"
	}
	info := b.Model.Info()
	title := fmt.Sprintf("%s %s: %s on %s", verb, runID, r.settings.source.title(), info.Name)
	if path := r.settings.tape.playback; path != "" {
		title += ", played back from " + path
	} else if strings.Contains(info.Endpoint, "://") {
		title += " at " + info.Endpoint
	}
	if r.chatting {
		title = ""
	}
	display.Stop() // a turn may have come before it
	display.Start(run, title)
	return nil
}

// refusal explains why a run did not begin.
func refusal(running context.Context, runID string, err error) error {
	switch {
	case running.Err() != nil:
		return exitInterrupted
	case errors.Is(err, memory.ErrBusy):
		return fmt.Errorf("another process is working on the run %s; wait for it, or stop it first", runID)
	case errors.Is(err, team.ErrChanged):
		return usagef("%w; start a new run", err)
	}
	return err
}

// interruptible returns a context that the first Ctrl-C or SIGTERM ends. A second
// one ends the process, which loses only the calls in flight.
func interruptible(ctx context.Context, display *progress.Display) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		if _, ok := <-signals; !ok {
			return
		}
		go func() { // stderr may be blocked, and must not keep the second signal waiting
			display.Stop()
			display.Notice("Stopping. Press Ctrl-C again to quit at once.")
			cancel(errInterrupted)
		}()
		if _, ok := <-signals; ok {
			os.Exit(int(exitInterrupted))
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
	}
}

// conclude prints a run's answer, its table and what to do next, and returns its exit code.
func (r *runner) conclude(display *progress.Display, run *team.Result, cause error) (err error) {
	err = r.printAnswers(run)
	if !r.chatting {
		display.Summary(run)
	}

	resume := "teamrun resume " + shellWord(run.RunID) + r.store.argument()
	switch {
	case err != nil:
		return fmt.Errorf("writing the answer: %w; to print it again: %s", err, resume)
	case run.Status == memory.Done:
		return nil
	case run.Status == memory.Paused && !errors.Is(cause, errInterrupted):
		explainPause(display, run.Approvals, resume, r.chatting)
		return exitPaused
	case errors.Is(cause, errInterrupted):
		display.Notice("Interrupted. The work so far is saved. To go on:\n  " + resume)
		return exitInterrupted
	}
	display.Error("teamrun: " + withoutRepeats(run.Error))
	advice, code := r.settings.failureAdvice(run, cause, resume)
	display.Notice(advice)
	return code
}

// printAnswers prints a run's answer, after those of any turns that were finished on the way to it.
func (r *runner) printAnswers(run *team.Result) error {
	if r.output.json {
		return writeJSON(os.Stdout, runJSONOf(run))
	}
	for _, output := range run.Answers() {
		if answer := strings.TrimRight(plain.Text(output), "\n"); answer != "" {
			if _, err := fmt.Println(answer); err != nil {
				return err
			}
		}
	}
	return nil
}
