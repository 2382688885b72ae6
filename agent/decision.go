package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agentteam/agentteam/internal/host"
	"github.com/agentteam/agentteam/internal/journal"
	"github.com/agentteam/agentteam/memory"
)

// A Decision answers a [memory.Approval]. The zero value denies the call, or declines its question.
type Decision struct {
	Approve bool   `json:"approve"`
	Reason  string `json:"reason,omitempty"` // the model reads it if the call is denied

	Answer string `json:"answer,omitempty"` // to the approval's Question

	// Always, with Approve, allows every undecided call of that tool, by any agent,
	// for the rest of the run.
	Always bool `json:"always,omitempty"`
}

func (d Decision) check(approval memory.Approval) error {
	switch isQuestion := approval.Question != ""; {
	case d.Always && !d.Approve:
		return errors.New("a decision with Always must approve the call")
	case approval.Key == "":
		return errors.New("the approval names no call")
	case !isQuestion && d.Answer != "":
		return fmt.Errorf("the call %s has asked no question; approve it or deny it", approval.Key)
	case isQuestion && (d.Always || strings.TrimSpace(d.Answer) == "" && (d.Approve || d.Answer != "")):
		return fmt.Errorf("the call %s has asked a question; give it an answer, or decline it", approval.Key)
	}
	return nil
}

// Decide saves a decision, which takes effect when the run goes on. A call is
// decided once: a different second decision is an error. If the call no longer waits,
// the error is [ErrNotWaiting].
func Decide(ctx context.Context, store memory.Store, approval memory.Approval, d Decision) error {
	if err := d.check(approval); err != nil {
		return err
	}
	d.Answer = validText(d.Answer)
	d.Approve = d.Approve || d.Answer != ""
	if err := checkWaiting(ctx, store, approval); err != nil {
		return err
	}
	standing, err := rule(ctx, store, approval, host.Ruling{Decision: host.Decision(d)})
	switch {
	case err != nil:
		return err
	case standing.Withdrawn:
		return fmt.Errorf("%w: %s was cancelled by a newer message", ErrNotWaiting, approval.Key)
	case standing.Approve != d.Approve:
		return fmt.Errorf("the call %s has already been decided the other way", approval.Key)
	case standing.Answer != d.Answer:
		return fmt.Errorf("the question of %s already has another answer", approval.Key)
	case d.Always:
		return Allow(ctx, store, approval.Log.Run, approval.Tool)
	}
	return nil
}

// Decide saves a decision on one of the session's approvals. Resume goes on from it.
func (s *Session) Decide(ctx context.Context, approval memory.Approval, d Decision) error {
	return Decide(ctx, s.store, approval, d)
}

// Allow lets every agent of a run call the tool of that name without approval from
// now on. A call that was denied stays denied.
func Allow(ctx context.Context, store memory.Store, run, tool string) error {
	return journal.Append(ctx, store, host.AllowancesOf(run), tool)
}
