package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/agentteam/agentteam/internal/redact"
	"github.com/agentteam/agentteam/internal/seat"
	"github.com/agentteam/agentteam/llm"
	"github.com/agentteam/agentteam/memory"
	"github.com/agentteam/agentteam/policy"
)

// work runs the loop until it ends, and logs how it ended.
func (s *Session) work(ctx context.Context, emit func(Event)) (*Result, error) {
	if done := s.log.Outcome; done != nil && done.Status == memory.Done && s.inbox.empty() {
		return &Result{RunID: s.ID(), Outcome: *done}, nil
	}
	if s.seat.Timeout > 0 {
		var stop func()
		ctx, stop = s.deadline.start(ctx, s.seat.Timeout)
		defer stop()
	}
	if len(s.agent.config.Hooks) > 0 {
		ctx = redact.NewContext(ctx, s.agent.redactor.OrDefault().Sharing(&s.seat.Secrets.Known))
	}
	s.emit, s.repairs, s.repeats = emit, 0, repeats{}
	s.announce(Event{Kind: Started})

	var result *Result
	err := s.agent.aroundAgent(ctx, s.seat.Log, func(ctx context.Context) (*Result, error) {
		var err error
		result, err = s.finish(ctx, seat.Recovered(func() error { return s.loop(ctx) }))
		return result, err
	})
	if result == nil { // a hook refused
		return s.finish(ctx, err)
	}
	return result, err
}

// loop is the agent. It returns nil once the log ends in an answer.
func (s *Session) loop(ctx context.Context) error {
	if err := s.loadDraft(ctx); err != nil {
		return err
	}
	crashed := s.log.Outcome == nil && s.awaitsModel()
	if err := s.begin(ctx); err != nil {
		return err
	}
	if err := s.countCrash(ctx, crashed); err != nil {
		return err
	}
	if s.inbox.hasMessage() {
		s.draft = draft{} // the user has moved on
	}
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		if s.log.HasOpenCalls() {
			if err := s.answerCalls(ctx); err != nil {
				return err
			}
		}
		if err := s.fetchMail(ctx); err != nil {
			return err
		}
		if s.hasMail() {
			if err := s.readInbox(ctx); err != nil {
				return err
			}
			continue
		}
		if !s.awaitsModel() {
			return nil
		}
		if limit := s.agent.config.Limits.Steps; s.log.Totals.Steps-s.log.Earlier.Steps >= limit {
			return &policy.LimitError{Limit: "steps", Value: strconv.Itoa(limit)}
		}
		if err := s.readAnswers(ctx); err != nil {
			return err
		}
		if !s.draft.open {
			if err := s.readBoard(ctx); err != nil {
				return err
			}
		}
		if err := s.offerCurrentTools(ctx); err != nil {
			return err
		}
		if err := s.step(ctx); err != nil {
			return err
		}
	}
}

// awaitsModel reports whether it is the model's turn.
func (s *Session) awaitsModel() bool {
	return s.log.Task != nil && !s.log.HasOpenCalls() && (s.log.Answer() == nil || s.draft.open)
}

// hasMail reports whether the inbox has something that can be read now. Nothing
// comes between the parts of one answer.
func (s *Session) hasMail() bool { return !s.draft.open && !s.inbox.empty() }

// output returns the answer, or else the newest words of the work so far.
func (s *Session) output(ctx context.Context, answered bool) (string, error) {
	action := s.log.LastAction()
	switch {
	case s.draft.open:
		return s.draft.text, nil
	case action == nil || action[0].Pos < s.log.Request:
		return "", nil
	case !answered:
		return s.whole(ctx, action[0]), nil
	}
	text := action[0].Message.Text
	if action[0].Cut {
		e, err := memory.At(context.WithoutCancel(ctx), s.seat.Store, s.seat.Log, action[0].Pos)
		if e == nil {
			return "", fmt.Errorf("reading the answer: %w", cmp.Or(err, memory.ErrFormat))
		}
		text = e.Words()
	}
	if value, err := s.agent.config.Output.read(text); err == nil {
		return value, nil
	}
	return text, nil // it was accepted under another Output
}

// finish logs the outcome of a loop that ended with err.
func (s *Session) finish(ctx context.Context, err error) (*Result, error) {
	s.helpers.wait()
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if errors.Is(err, llm.ErrOverflow) {
		s.gate = nil // what it has learnt may be what is wrong, and must not bar the next request
	}
	output, unread := s.output(ctx, err == nil)
	err = cmp.Or(err, unread)
	outcome := memory.Outcome{Status: statusAfter(ctx, err), Output: output, Totals: s.log.Totals}
	outcome.Totals.Spend = outcome.Totals.Spend.Add(s.unlogged)
	if err != nil {
		if p, ok := errors.AsType[*pause](err); ok {
			outcome.Approvals = p.approvals
		}
		err = s.redactor().Error(err)
		outcome.Error = err.Error()
	}

	// After a conflict the log is another writer's, and so is the place in the pool.
	if !errors.Is(err, memory.ErrConflict) {
		if saveErr := s.leave(ctx, &outcome); saveErr != nil {
			err = s.redactor().Error(saveErr)
			outcome.Status, outcome.Error = memory.Stopped, err.Error()
		}
	}
	s.logOutcome(&outcome)
	return &Result{RunID: s.ID(), Outcome: outcome}, err
}

func (s *Session) leave(ctx context.Context, outcome *memory.Outcome) error {
	if s.seat.Pool != nil {
		if err := s.seat.Pool.Leave(ctx, s.seat.Log.Agent); err != nil {
			return err
		}
	}
	// A process that died in a call may have left a hold behind.
	if err := s.seat.Account.Settle(ctx, s.seat.Log.Agent, s.spent()); err != nil {
		return err
	}
	saved := *outcome
	return s.log.Append(ctx, memory.Entry{Kind: memory.KindOutcome, Outcome: &saved, Spend: s.takeSpend()})
}

func statusAfter(ctx context.Context, err error) memory.Status {
	switch {
	case err == nil:
		return memory.Done
	case errors.Is(err, ErrPaused):
		return memory.Paused
	case errors.Is(err, ErrDeadline):
		return memory.Failed
	case ctx.Err() != nil || seat.Halts(err):
		return memory.Stopped
	}
	return memory.Failed
}

// logged returns the message at a position, or nil if the store fails.
func (s *Session) logged(ctx context.Context, pos int) *memory.Entry {
	if e, _ := memory.At(context.WithoutCancel(ctx), s.seat.Store, s.seat.Log, pos); e != nil && e.Message != nil {
		return e
	}
	return nil
}

// whole returns an item's uncut text, or else what the prompt shows.
func (s *Session) whole(ctx context.Context, item memory.Item) string {
	if item.Cut {
		if e := s.logged(ctx, item.Pos); e != nil {
			return e.Words()
		}
	}
	return item.Message.Text
}
